from collections import Counter

import numpy as np
import pytest
from ase.cluster import Icosahedron
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

import tisim as ts
from tests.analysis.lammps_computes import per_atom
from tests.cases import all_pairs
from tisim import analysis
from tisim.scenarios.solids import SHEAR, rattled, strained


def damaged(structure, a, repeat, width):
    system = rattled(ts.crystal("Cu", structure, a=a, repeat=repeat), width)
    return system.cut(~ts.select(indices=[3, 77, 150]))


def names_of(result):
    return np.array(result.names)[result.structures]


@pytest.mark.portable
@pytest.mark.parametrize(("structure", "a", "neighbors"), [("fcc", 3.6, 12), ("bcc", 2.87, 8), ("bcc", 2.87, 32)])
def test_centrosymmetry_is_that_of_lammps(structure, a, neighbors, double):
    system = damaged(structure, a, 6 if structure == "bcc" else 4, 0.1)
    expected = per_atom(system, 6.0, f"centro/atom {neighbors}")
    values = analysis.centrosymmetry(system, neighbors=neighbors).values
    assert_allclose(values, expected, rtol=1e-10 if double else 2e-5)


def test_centrosymmetry_of_corners_and_of_an_atom_that_flew_away():
    cube = rattled(ts.crystal("Cu", "fcc", a=3.6, repeat=4), 0.05)
    system = cube.join(ts.System("Cu", [[45, 45, 45]])).replace(box=80)
    for cutoff in (None, 3.0):
        expected = per_atom(system, cutoff or 9.0, "centro/atom fcc")
        assert expected[-1] == 0 and expected[:-1].all() == (cutoff is None)
        for same in (system, system.replace(box=None)):
            assert_allclose(analysis.centrosymmetry(same, neighbors=12, cutoff=cutoff).values, expected, rtol=1e-9)


@pytest.mark.portable
@pytest.mark.parametrize(("structure", "a", "cutoff"), [("fcc", 3.6, 3.07), ("hcp", 2.55, 3.07), ("bcc", 2.87, 3.46)])
def test_common_neighbours_within_a_fixed_cutoff_are_those_of_lammps(structure, a, cutoff):
    system = damaged(structure, a, (6, 5, 5), 0.12)
    expected = np.array(["", "fcc", "hcp", "bcc", "icosahedral", "other"])[
        per_atom(system, 2 * cutoff, f"cna/atom {cutoff}").astype(int)
    ]
    assert 0.1 < (expected == structure).mean() < 0.9
    assert_array_equal(names_of(analysis.common_neighbors(system, cutoff=cutoff)), expected)


@pytest.mark.portable
def test_the_cutoff_adapts_to_each_of_several_crystals():
    grains = {"fcc": (3.6, 5), "bcc": (3.3, 6), "hcp": (3.2, (6, 4, 4))}
    parts = [ts.crystal("Cu", name, a=a, repeat=repeat, periodic=False) for name, (a, repeat) in grains.items()]
    parts.append(ts.System("Cu", Icosahedron("Cu", 3).positions))
    system = ts.System("Cu", np.concatenate([part.positions + 30 * k for k, part in enumerate(parts)]))
    found = np.split(names_of(analysis.common_neighbors(rattled(system, 0.04))), np.cumsum([len(p) for p in parts]))
    for name, part, names in zip([*grains, "icosahedral"], parts, found, strict=False):
        distances = np.linalg.norm(part.positions[:, None] - part.positions, axis=2)
        shells = (distances < 1.25 * distances[distances > 0].min()).sum(axis=1) - 1
        is_inside = shells == (14 if name == "bcc" else 12)
        if name == "icosahedral":
            is_inside = np.linalg.norm(part.positions - part.positions.mean(axis=0), axis=1) < 0.1
        assert_array_equal(names, np.where(is_inside, name, "other"))


def stukowski(vectors):
    """For one atom's neighbours in order of distance."""
    patterns = {"fcc": {(4, 2, 1): 12}, "hcp": {(4, 2, 1): 6, (4, 2, 2): 6}, "bcc": {(4, 4, 4): 6, (6, 6, 6): 8}}
    for scales in ([1] * 12, [2 / 3**0.5] * 8 + [1] * 6):
        shell = vectors[: len(scales)]
        cutoff = (1 + 2**0.5) / 2 * (np.linalg.norm(shell, axis=1) * scales).mean()
        bonded, signatures = squareform(pdist(shell) < cutoff), Counter()
        for common in bonded:
            bonds = bonded[np.ix_(common, common)]
            chains = np.linalg.matrix_power(bonds | np.eye(len(bonds), dtype=bool), len(bonds)) @ bonds.sum(axis=1)
            signatures[common.sum(), bonds.sum() // 2, chains.max(initial=0) // 2] += 1
        for name, pattern in patterns.items():
            if signatures == pattern:
                return name
    return "other"


@pytest.mark.parametrize(("structure", "a"), [("fcc", 3.6), ("hcp", 2.55), ("bcc", 2.87)])
def test_the_adaptive_cutoff_in_a_hot_crystal(structure, a):
    system = damaged(structure, a, 5 if structure == "bcc" else 4, 0.15)
    i, _, d = all_pairs(system, 4.6)
    expected = [
        stukowski(own[np.linalg.norm(own, axis=1).argsort()]) for own in (d[i == k] for k in range(len(system)))
    ]
    assert 0.1 < expected.count(structure) / len(system) < 0.9
    assert names_of(analysis.common_neighbors(system)).tolist() == expected


def test_a_stacking_fault_is_two_layers_of_hcp():
    a, height = 2.55, 2.55 * (2 / 3) ** 0.5
    box = np.array([[a, 0, 0], [a / 2, a * 3**0.5 / 2, 0], [0, 0, 11 * height]])
    positions = [("ABC".index(layer) / 3, "ABC".index(layer) / 3, k / 11) for k, layer in enumerate("ABCABCBCABC")]
    result = analysis.common_neighbors(ts.System("Cu", positions @ box, box))
    assert names_of(result).tolist() == ["fcc"] * 5 + ["hcp"] * 2 + ["fcc"] * 4


def test_frames_are_counted_and_averaged():
    crystal = strained(ts.crystal("Fe", "bcc", a=2.87, repeat=2), SHEAR)
    gas = rattled(crystal, 2.0)
    result = analysis.common_neighbors([crystal, gas])
    assert result.counts["bcc"].tolist() == [16, 0]
    assert result.fractions == {"other": 0.5, "fcc": 0, "hcp": 0, "bcc": 0.5, "icosahedral": 0}
    alone = analysis.centrosymmetry(gas, neighbors=8).values
    assert_allclose(analysis.centrosymmetry([crystal, gas], neighbors=8).values, alone / 2)


def test_too_few_atoms_for_any_structure():
    assert analysis.common_neighbors(ts.System("Cu", [[0, 0, 0], [0, 0, 30]])).fractions["other"] == 1
