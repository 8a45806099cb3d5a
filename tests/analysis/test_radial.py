import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tisim as ts
from tests.analysis.lammps_computes import lammps_with
from tests.cases import all_pairs
from tisim import analysis
from tisim.scenarios.solids import SHEAR, canted, mixed, rattled, strained, warm_iron

IRON, CHROMIUM = ts.select(species="Fe"), ts.select(species="Cr")


@pytest.mark.portable
def test_total_and_partial_distributions_are_those_of_lammps():
    system = mixed(warm_iron(5), ["Cr", "Fe", "Fe"])
    commands = "compute it all rdf 40 * * 1 2 2 2\nfix used all ave/time 1 1 1 c_it[*] mode vector"
    with lammps_with(system, 6.5, commands) as engine:
        expected = engine.numpy.extract_compute("it", 0, 2).copy()
    # LAMMPS leaves an atom itself out of the mean density of its partners.
    cases = [
        ({}, 1 - 1 / len(system)),
        ({"group": CHROMIUM, "partners": IRON}, 1),
        ({"group": IRON}, 1 - 1 / IRON.mask(system).sum()),
    ]
    for k, (groups, others) in enumerate(cases):
        result = analysis.rdf(system, cutoff=6.5, bins=40, **groups)
        assert_allclose(result.r, expected[:, 0])
        assert_allclose(result.g, others * expected[:, 1 + 2 * k], rtol=1e-10)
        assert_allclose(result.coordination, expected[:, 2 + 2 * k], rtol=1e-10)


@pytest.mark.parametrize("periodic", [True, (True, False, True)])
def test_a_skewed_cell_thinner_than_the_cutoff(periodic):
    system = strained(rattled(ts.crystal("Fe", "bcc", a=2.87, repeat=(1, 2, 3), periodic=periodic)), SHEAR)
    counts, edges = np.histogram(np.linalg.norm(all_pairs(system, 8.0)[2], axis=1), 31, (0, 8))
    ideal = len(system) ** 2 / system.volume * 4 / 3 * np.pi * np.diff(edges**3)
    assert_allclose(analysis.rdf(system, cutoff=8, bins=31).g, counts / ideal, rtol=1e-12)


def test_one_atom_sees_the_shells_of_its_own_images():
    result = analysis.rdf(ts.System("Cu", [[0, 0, 0]], 1.8 * (1 - np.eye(3))), cutoff=5.3, bins=53)
    assert np.unique(result.coordination).tolist() == [0, 12, 18, 42, 54]


def test_frames_are_averaged():
    frames = [rattled(warm_iron(5), seed=seed) for seed in (4, 5)]
    each = [analysis.rdf(frame, cutoff=5, bins=20).g for frame in frames]
    assert_allclose(analysis.rdf(iter(frames), cutoff=5, bins=20).g, np.mean(each, axis=0))


@pytest.mark.portable
def test_spin_correlation_is_the_mean_alignment_of_magnetic_pairs(double):
    system = canted(warm_iron(5), width=1.5)
    system = system.replace(moments=system.moments * (np.arange(len(system)) % 4)[:, None])
    i, j, d = all_pairs(system, 6.0)
    lengths = np.linalg.norm(system.moments, axis=1)
    both = lengths[i] * lengths[j] > 0
    i, j, bins = i[both], j[both], (np.linalg.norm(d[both], axis=1) * 2).astype(int)
    counts = np.bincount(bins, minlength=12)
    sums = np.bincount(bins, (system.moments[i] * system.moments[j]).sum(axis=1) / (lengths[i] * lengths[j]), 12)

    result = analysis.spin_correlation(system, cutoff=6, bins=12)
    assert_array_equal(result.pairs, counts)
    assert_allclose(result.values, sums / np.where(counts, counts, np.nan), atol=1e-13 if double else 3e-7, rtol=0)
    assert result.values.tobytes() == analysis.spin_correlation(system, cutoff=6, bins=12).values.tobytes()


def test_an_antiferromagnet_alternates_by_shell():
    system = ts.crystal(["Fe", "Cr"], "B2", a=2.87, repeat=5, moment=[(0, 0, 2), (0, 0, -1)])
    result = analysis.spin_correlation(system, cutoff=4.9, bins=49)
    assert_allclose(result.values[result.pairs > 0], [-1, 1, 1, -1])
    assert result.pairs.sum() == len(system) * (8 + 6 + 12 + 24)
