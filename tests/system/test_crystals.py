import numpy as np
import pytest
from ase.build import bulk
from ase.lattice.cubic import BodyCenteredCubic, Diamond, FaceCenteredCubic, SimpleCubic
from scipy.spatial import cKDTree

from tisim.errors import InputError
from tisim.system import crystal

ASE_LATTICES = {"sc": SimpleCubic, "bcc": BodyCenteredCubic, "fcc": FaceCenteredCubic, "diamond": Diamond}
ORIENTATIONS = [
    [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    [[1, -1, 0], [1, 1, -2], [1, 1, 1]],
    [[3, 1, 0], [-1, 3, 0], [0, 0, 1]],
    [[1, 2, 3], [1, 1, -1], [-5, 4, -1]],
]


def assert_same_sites(system, atoms):
    np.testing.assert_allclose(system.box, atoms.cell, atol=1e-9)
    assert len(system) == len(atoms)
    distances, _ = cKDTree(system.positions, boxsize=system.box.diagonal()).query(atoms.positions)
    assert distances.max() < 1e-9


@pytest.mark.parametrize("orient", ORIENTATIONS)
@pytest.mark.parametrize("structure", ASE_LATTICES)
def test_cubic_crystals_are_ases(structure, orient):
    atoms = ASE_LATTICES[structure]("Fe", directions=orient, latticeconstant=3.0, size=(2, 1, 3))
    assert_same_sites(crystal("Fe", structure, a=3, repeat=(2, 1, 3), orient=orient), atoms)


def test_the_default_cell_is_the_cube():
    assert_same_sites(crystal("Cu", "fcc", a=3.6, repeat=2), bulk("Cu", a=3.6, cubic=True) * 2)


def test_ideal_hcp_has_twelve_nearest_neighbours_and_repeats_every_second_layer():
    system = crystal("Mg", "hcp", a=3, repeat=4)
    distances, _ = cKDTree(system.positions, boxsize=system.box.diagonal()).query(system.positions, k=21)
    expected = [0] + [3] * 12 + [3 * np.sqrt(2)] * 6 + [3 * np.sqrt(8 / 3)] * 2
    np.testing.assert_allclose(distances, np.tile(expected, (256, 1)), atol=1e-12)


@pytest.mark.parametrize("orient", [None, *ORIENTATIONS[1:]])
def test_b2_has_only_unlike_nearest_neighbours(orient):
    system = crystal(("Fe", "Al"), "B2", a=3, repeat=2, orient=orient, moment={"Fe": (0, 0, 2)})
    distances, neighbours = cKDTree(system.positions, boxsize=system.box.diagonal()).query(system.positions, k=9)
    np.testing.assert_allclose(distances[:, 1:], 1.5 * np.sqrt(3))
    assert (system.species[neighbours[:, 1:]] != system.species[:, None]).all()
    assert (system.moments[:, 2] == 2 * (system.species == "Fe")).all()


def test_l10_is_layered_fcc():
    system = crystal(("Fe", "Pt"), "L10", a=4, c=3)
    assert system.species.tolist() == ["Fe", "Pt", "Pt", "Fe"]
    assert system.positions.tolist() == [[0, 0, 0], [0, 2, 1.5], [2, 0, 1.5], [2, 2, 0]]


def test_options_reach_the_system():
    system = crystal("A", "bcc", a=1, mass=3, moment=(1, 0, 0), periodic=(True, False, True))
    assert (system.masses.tolist(), system.moments.tolist()) == ([3, 3], [[1, 0, 0]] * 2)
    assert system.periodic == (True, False, True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"structure": "bct"}, "one of"),
        ({"structure": "B2"}, "two species"),
        ({"species": "A"}, "give mass="),
        ({"a": 0}, "positive"),
        ({"c": 3}, "takes no c"),
        ({"repeat": 0}, "at least 1"),
        ({"repeat": (2, 2)}, "or three"),
        ({"repeat": 10**9}, r"2\*\*28"),
        ({"moment": 2.2}, "vector"),
        ({"orient": [[1, 1, 0], [0, 1, 0], [0, 0, 1]]}, "not perpendicular"),
        ({"orient": [[0, 0, 0], [0, 1, 0], [0, 0, 1]]}, "non-zero"),
        ({"structure": "hcp", "orient": np.eye(3)}, "cubic"),
    ],
)
def test_bad_arguments(change, message):
    with pytest.raises(InputError, match=message):
        crystal(**{"species": "Fe", "structure": "bcc", "a": 2.87, **change})
