"""Point defects, by the Wigner–Seitz cells of a reference crystal."""

import functools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tisim import checks
from tisim.analysis.alignment import drift_of, unstrained
from tisim.analysis.results import Result, draw_by_frame
from tisim.analysis.samples import Source, sample_of, samples_of, times_of
from tisim.analysis.sites import Sites
from tisim.checks import Floats, frozen
from tisim.engine.readout.state import State
from tisim.errors import InputError
from tisim.fields.atomics import whole_atomics
from tisim.formats import Frame
from tisim.kernels.analysis.sites import count_occupants
from tisim.system import System
from tisim.system.arguments import Integers
from tisim.system.pairs import close_pairs_once

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CLUSTER_SPACINGS = 1.3  # second neighbours in bcc, first in fcc


@dataclass(frozen=True, eq=False)
class Defects(Result):
    """Of the last frame, but for `counts` and `time`.

    Attributes:
        vacancies: the sites with no atom, as indices into the reference.
        interstitials: those with more than one.
        antisites: those with one, of another species than the reference has there.
        occupancy: the number of atoms on each site.
        sites: each atom's site, or -1 beyond `max_distance`.
        distances: from each atom to its site, in Å; infinite if it has none.
        drift: the shift that was taken out, in Å.
        counts: "vacancies", "interstitials" (atoms in excess) and "antisites" in each frame.
        time: of each frame, in ps, or None if they have none.
    """

    vacancies: Integers
    interstitials: Integers
    antisites: Integers
    occupancy: NDArray[np.int32]
    sites: Integers
    distances: Floats
    drift: Floats
    counts: dict[str, Integers]
    time: Floats | None
    _reference: System
    _cluster_cutoff: float

    @functools.cached_property
    def vacancy_clusters(self) -> Integers:
        """The number of vacancies in each cluster, largest first."""
        return self._cluster_sizes(self.vacancies)

    @functools.cached_property
    def interstitial_clusters(self) -> Integers:
        """The number of atoms in excess in each cluster, largest first."""
        return self._cluster_sizes(self.interstitials)

    def _cluster_sizes(self, sites: Integers) -> Integers:
        from scipy.sparse import coo_matrix, csgraph

        if not len(sites):
            return frozen(np.zeros(0, np.int64))
        reference = self._reference
        defects = System("X", reference.positions[sites], reference.box, reference.periodic, masses=1.0)
        i, j, _ = close_pairs_once(defects, self._cluster_cutoff)
        links = coo_matrix((np.ones(len(i)), (i, j)), shape=(len(sites), len(sites)))
        sizes = np.bincount(csgraph.connected_components(links, directed=False)[1], abs(self.occupancy[sites] - 1))
        return frozen(-np.sort(-sizes.astype(np.int64)))

    def _draw(self, axes: "Axes") -> None:
        draw_by_frame(axes, self.time, self.counts, "defects")


def wigner_seitz(
    system: Source,
    reference: System | State | Frame,
    *,
    drift: bool | ArrayLike = True,
    strain: bool = True,
    max_distance: float | None = None,
    cluster_cutoff: float | None = None,
) -> Defects:
    """Gives each atom to the nearest site of a reference, and finds the sites with none or several.

    Args:
        reference: the crystal without defects. It need not have as many atoms, nor in the same order.
        drift: whether to find and take out a rigid shift of the crystal; or that shift, in Å.
        strain: whether to deform the box back into the reference's first.
        max_distance: an atom farther than this from every site, in Å, such as a sputtered one, takes none.
        cluster_cutoff: defects nearer than this, in Å, are in one cluster. The default is 1.3 times the distance
            between nearest sites.
    """
    crystal, strain = sample_of(reference, "reference").system, checks.flag("strain", strain)
    finds_drift = isinstance(drift, bool | np.bool_) and bool(drift)
    shift = np.zeros(3) if isinstance(drift, bool | np.bool_) else checks.finite_array("drift", drift, (3,))
    limit = math.inf if max_distance is None else checks.positive("max_distance", max_distance)
    linked = None if cluster_cutoff is None else checks.positive("cluster_cutoff", cluster_cutoff)
    sites, counts, times = Sites(crystal), [], []
    for sample in samples_of(system):
        atoms = sample.system
        if atoms.periodic != crystal.periodic:
            raise InputError(f"the system has periodic={atoms.periodic}, but the reference has {crystal.periodic}")
        positions, species = unstrained(atoms, crystal) if strain else atoms.positions, _species_in(crystal, atoms)
        if finds_drift:
            shift = drift_of(positions, species, sites)
        site_of, distances = sites.nearest(positions - shift, limit)
        occupancy, foreigners = np.zeros(len(crystal), np.int32), np.zeros(len(crystal), np.int32)
        with whole_atomics():
            count_occupants(site_of.astype(np.int32), species, crystal.types.astype(np.int32), occupancy, foreigners)
        empty, crowded = np.flatnonzero(occupancy == 0), np.flatnonzero(occupancy > 1)
        wrong = np.flatnonzero((occupancy == 1) & (foreigners == 1))
        counts.append([len(empty), (occupancy[crowded] - 1).sum(), len(wrong)])
        times.append(sample.time)
    by_kind = dict(zip(("vacancies", "interstitials", "antisites"), frozen(np.array(counts)).T, strict=True))
    linked = linked or _CLUSTER_SPACINGS * sites.spacing
    return Defects(
        empty, crowded, wrong, occupancy, site_of, distances, shift, by_kind, times_of(times), crystal, linked
    )


def _species_in(reference: System, system: System) -> NDArray[Any]:
    """Each atom's index into the reference's labels, or -1."""
    places = [reference.labels.index(label) if label in reference.labels else -1 for label in system.labels]
    return np.array(places, np.int32)[system.types]
