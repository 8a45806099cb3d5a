"""Atoms on the sites of a reference crystal."""

from tisim.backend.language import Array, kernel, ti
from tisim.kernels.analysis.flat import vector_in
from tisim.kernels.analysis.nearest import FAR


@kernel
def scan_sites(sites: Array, points: Array, images: Array, length: int, best: Array, distances2: Array):
    """For points beyond the reach of any list: the nearest site of each run of `length` sites."""
    for run, point in ti.ndrange(best.shape[0], best.shape[1]):
        nearest, least = 0, FAR * FAR
        for image in range(images.shape[0]):
            position = ti.Vector([points[point, axis] + images[image, axis] for axis in ti.static(range(3))])
            for site in range(run * length, ti.min((run + 1) * length, sites.shape[0] // 3)):
                distance2 = (position - vector_in(sites, 0, site)).norm_sqr()
                if distance2 < least:
                    nearest, least = site, distance2
        best[run, point], distances2[run, point] = nearest, least


@kernel
def count_occupants(site_of: Array, species: Array, site_species: Array, occupancy: Array, foreigners: Array):
    for atom in range(site_of.shape[0]):
        site = site_of[atom]
        if site >= 0:
            ti.atomic_add(occupancy[site], 1)
            if species[atom] != site_species[site]:
                ti.atomic_add(foreigners[site], 1)
