import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import cKDTree

import tisim as ts
from tisim import analysis
from tisim.scenarios.solids import SHEAR, rattled, strained

IRON = ts.crystal("Fe", "bcc", a=2.87, repeat=6)


def with_frenkel_pairs(reference, pairs):
    """The system, its vacancies, and its doubly occupied sites."""
    left, joined = np.random.default_rng(1).choice(len(reference), (2, pairs), replace=False)
    positions = reference.positions.copy()
    positions[left], positions[joined] = positions[joined] + 0.5, positions[joined] - 0.5
    return rattled(reference.replace(positions=positions), 0.06), np.sort(left), np.sort(joined)


def shuffled(system):
    order = np.random.default_rng(2).permutation(len(system))
    return system.replace(positions=system.positions[order], species=system.species[order])


def nearest_sites(system, reference):
    steps = itertools.product(*([-1, 0, 1] if wraps else [0] for wraps in reference.periodic))
    images = np.concatenate([reference.positions + step @ reference.box for step in np.array(list(steps))])
    distances, indices = cKDTree(images).query(system.wrap().positions)
    return indices % len(reference), distances


def assert_defects(result, vacancies, interstitials):
    assert_array_equal(result.vacancies, vacancies)
    assert_array_equal(result.interstitials, interstitials)


@pytest.mark.portable
def test_each_atom_goes_to_its_nearest_site_however_far_it_flew(double):
    slab = ts.crystal("Fe", "bcc", a=2.87, repeat=(12, 12, 4), periodic=(True, True, False))
    positions = rattled(slab, 0.7).positions.copy()
    positions[:40] += np.random.default_rng(3).normal(0, 40, (40, 3))
    system = slab.replace(positions=positions)
    sites, distances = nearest_sites(system, slab)
    occupancy = np.bincount(sites, minlength=len(slab))

    result = analysis.wigner_seitz(system, slab, drift=False)
    assert_array_equal(result.sites, sites)
    assert_allclose(result.distances, distances, atol=1e-10 if double else 2e-5)
    assert_array_equal(result.occupancy, occupancy)
    assert_defects(result, np.flatnonzero(occupancy == 0), np.flatnonzero(occupancy > 1))
    for limit in (1.5, 20):
        near = analysis.wigner_seitz(system, slab, drift=False, max_distance=limit)
        assert_array_equal(near.sites, np.where(distances <= limit, sites, -1))


@pytest.mark.parametrize("shift", [(0, 0, 0), (1.3, -0.9, 0.4), (8.61, 8.61, 0), (40.3, -7.7, 101.0)])
@pytest.mark.parametrize("pairs", [1, 70])
def test_drift_and_strain_make_no_defects(shift, pairs):
    system, vacancies, interstitials = with_frenkel_pairs(IRON, pairs)
    moved = strained(system.translate(shift), 1.05 * SHEAR)
    for same in (moved, moved.wrap()):
        assert_defects(analysis.wigner_seitz(same, IRON), vacancies, interstitials)
    assert_defects(analysis.wigner_seitz(moved, IRON, drift=shift), vacancies, interstitials)
    assert len(analysis.wigner_seitz(moved, IRON, drift=shift, strain=False).vacancies) > pairs


@pytest.mark.parametrize(
    ("species", "structure", "a", "shift"),
    [
        ("Fe", "bcc", 2.87, (0.7, 0.6, -0.7)),
        ("Mg", "hcp", 3.2, (0.1, 1.5, 0.3)),
        ("Si", "diamond", 5.43, (1.0, 1.0, 1.0)),
        (["Fe", "Al"], "B2", 2.9, (1.2, 1.1, 1.2)),
    ],
)
def test_drift_is_found_for_atoms_in_any_order(species, structure, a, shift):
    reference = ts.crystal(species, structure, a=a, repeat=5)
    system, vacancies, interstitials = with_frenkel_pairs(reference, len(reference) // 12)
    result = analysis.wigner_seitz(shuffled(system.translate(shift).wrap()), reference)
    assert_defects(result, vacancies, interstitials)
    assert_allclose(result.drift, shift, atol=0.02)
    assert not len(result.antisites)


def test_atoms_that_moved_up_in_the_order_are_no_drift():
    system = IRON.cut(~ts.select(indices=[4, 9])).join(ts.System("Fe", IRON.positions[[100, 300]] + 0.4))
    assert_defects(analysis.wigner_seitz(system, IRON), [4, 9], [100, 300])


@pytest.mark.parametrize("periodic", [False, (True, True, False)])
@pytest.mark.parametrize("stretches", [False, True])
def test_open_axes_with_drift_an_escaped_atom_and_another_box(periodic, stretches):
    reference = ts.crystal("Fe", "bcc", a=2.87, repeat=(5, 5, 12), periodic=periodic)
    system = rattled(reference, 0.05).cut(~ts.select(indices=[250])).join(ts.System("Fe", [[3, 3, 1e6]]))
    system = system.strain((0, 0, 0.1)) if stretches else system.replace(box=system.box * [1, 1, 2])
    result = analysis.wigner_seitz(shuffled(system.translate((0.4, -0.6, 23.0))), reference, max_distance=5)
    assert_defects(result, [250], [])
    assert (result.sites < 0).sum() == 1


def test_a_slab_that_slid_is_not_shifted_by_a_layer():
    reference = ts.crystal("Si", "diamond", a=5.43, repeat=(3, 3, 8), periodic=(True, True, False))
    for x in (2.5, 2.6, 2.7):
        system = shuffled(rattled(reference, 0.15).translate((x, 0, 7)))
        assert_defects(analysis.wigner_seitz(system, reference), [], [])


def test_antisites_clusters_and_counts_by_frame():
    reference = ts.crystal(["Fe", "Al"], "B2", a=3, repeat=6)

    def at(*points):
        return cKDTree(reference.positions).query(3 * np.array(points))[1]

    gone = at((0, 0, 0), (5, 0, 0), (5.5, 5.5, 5.5), (3, 3, 3))  # three of them meet across faces
    crowded, swapped = at((2, 2, 0), (2, 2, 0), (2.5, 2.5, 0.5), (0, 3, 3)), at((1, 4, 1))
    species = reference.species.copy()
    species[swapped] = "Cr"
    extra = ts.System("Fe", reference.positions[crowded] + 0.6 * np.array([[1], [-1], [1], [1]]))
    system = reference.replace(species=species).cut(~ts.select(indices=gone)).join(extra)

    result = analysis.wigner_seitz([reference, system], reference)
    assert_defects(result, np.sort(gone), np.unique(crowded))
    assert_array_equal(result.antisites, swapped)
    assert (result.vacancy_clusters.tolist(), result.interstitial_clusters.tolist()) == ([3, 1], [3, 1])
    assert {name: counts.tolist() for name, counts in result.counts.items()} == {
        "vacancies": [0, 4],
        "interstitials": [0, 4],
        "antisites": [0, 1],
    }
    assert analysis.wigner_seitz(system, reference, cluster_cutoff=1).vacancy_clusters.tolist() == [1] * 4
    assert analysis.wigner_seitz(reference, reference).vacancy_clusters.tolist() == []


@pytest.mark.full
def test_a_million_atoms():
    reference = ts.crystal("Fe", "bcc", a=2.87, repeat=80)
    system, vacancies, interstitials = with_frenkel_pairs(reference, 5000)
    assert_defects(analysis.wigner_seitz(system.translate((9, 1, 2)).strain(0.02), reference), vacancies, interstitials)
