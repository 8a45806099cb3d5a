import numpy as np
import pytest
from ase.build import bulk
from ase.lattice.cubic import BodyCenteredCubic, Diamond, FaceCenteredCubic, SimpleCubic
from scipy.spatial import cKDTree

from tisim.errors import InputError
from tisim.system import crystal
from tisim.system.pairs import close_pairs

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


def test_rock_salt_is_fcc_with_a_basis():
    system = crystal(("Na", "Cl"), "fcc", a=5.6, basis=[[0, 0, 0], [0.5, 0, 0]], repeat=2)
    atoms = bulk("NaCl", "rocksalt", a=5.6, cubic=True) * 2
    assert_same_sites(system, atoms)
    _, nearest = cKDTree(system.positions, boxsize=11.2).query(atoms.positions)
    assert system.species[nearest].tolist() == atoms.get_chemical_symbols()


@pytest.mark.parametrize("orient", [None, *ORIENTATIONS[1:]])
def test_an_antiferromagnet_has_opposite_nearest_neighbours(orient):
    moment = [[0, 0, 0.6], [0, 0, -0.6]]
    system = crystal("Cr", "sc", a=2, basis=[[0, 0, 0], [0.5, 0.5, 0.5]], moment=moment, orient=orient)
    i, j, _ = close_pairs(system, 1.8)
    assert len(i) == 8 * len(system)
    np.testing.assert_allclose(system.moments[i, 2] * system.moments[j, 2], -0.36)


def test_any_lattice_vectors():
    atoms = bulk("ZnO", "wurtzite", a=3.25, c=5.2, u=0.38)
    system = crystal(list(atoms.symbols), atoms.cell / 3.25, a=3.25, basis=atoms.get_scaled_positions(), repeat=2)
    np.testing.assert_allclose(system.box, 2 * atoms.cell.array)
    gaps = (system.positions[:, None] - (atoms * 2).positions) @ np.linalg.inv(system.box)
    same_place = np.abs(gaps - np.rint(gaps)).max(axis=2) < 1e-9
    assert system.species[np.nonzero(same_place.T)[1]].tolist() == (atoms * 2).get_chemical_symbols()


def test_orienting_a_triclinic_crystal_only_rotates_it():
    vectors, basis = np.array([[1, 0.1, 0], [0.3, 1.1, 0.2], [-0.2, 0.1, 0.9]]), [[0, 0, 0], [0.31, 0.17, 0.43]]
    orient = np.array([[1, 1, 0], [-1, 2, 1], [0, -1, 3]])
    system = crystal(("Fe", "O"), vectors, a=3, basis=basis, orient=orient)
    rotation = np.linalg.solve(system.box, 3 * orient @ vectors)
    np.testing.assert_allclose(rotation @ rotation.T, np.eye(3), atol=1e-12)
    assert np.linalg.det(rotation) > 0
    assert not np.triu(system.box, 1).any()
    cells = system.positions @ rotation @ np.linalg.inv(3 * vectors) - np.array(basis)[system.types]
    np.testing.assert_allclose(cells, np.rint(cells), atol=1e-12)
    assert len(system) == 2 * round(np.linalg.det(orient))
    assert not len(close_pairs(system, 0.1)[0])


@pytest.mark.parametrize(
    ("orient", "lengths"),
    [
        ([[0, 0, 0, 1], [1, 1, -2, 0], [-1, 1, 0, 0]], [np.sqrt(8 / 3), 1, np.sqrt(3)]),
        ([[1, -2, 1, 0], [1, 0, -1, 1], [1, 1, -2, -3]], [1, np.sqrt(3 + 8 / 3), np.sqrt(1 + 8 / 3)]),
    ],
)
def test_hcp_in_other_orientations(orient, lengths):
    system = crystal("Mg", "hcp", a=1, orient=orient)
    np.testing.assert_allclose(np.linalg.norm(system.box, axis=1), lengths)
    i, _, separation = close_pairs(system, 1.3)
    assert np.bincount(i).tolist() == [12] * len(system)
    np.testing.assert_allclose(np.linalg.norm(separation, axis=1), 1)


@pytest.mark.parametrize(
    ("mixture", "counts"),
    [
        ({"Fe": 0.9, "Cr": 0.1}, {"Cr": 25, "Fe": 225}),
        ({"Fe": 0.7018, "Cr": 0.1972, "Ni": 0.101}, {"Cr": 49, "Fe": 176, "Ni": 25}),
        ({"Fe": 249, "Cr": 1}, {"Cr": 1, "Fe": 249}),
        ({"Fe": 1, "Cr": 0}, {"Fe": 250}),
    ],
)
def test_a_mixture_has_exact_counts(mixture, counts):
    system = crystal(mixture, "bcc", a=3, repeat=5, moment={"Fe": (0, 0, 2)}, mass={"Cr": 50})
    assert dict(zip(system.labels, np.bincount(system.types), strict=True)) == counts
    assert ((system.moments[:, 2] == 2) == (system.species == "Fe")).all()
    assert ((system.masses == 50) == (system.species == "Cr")).all()


def test_a_mixture_is_random_and_follows_its_seed():
    first, again, other = (crystal({"Fe": 0.5, "Cr": 0.5}, "bcc", a=2, repeat=8, seed=seed) for seed in (1, 1, 2))
    assert (first.types == again.types).all()
    assert (first.types == other.types).mean() == pytest.approx(0.5, abs=0.05)
    i, j, _ = close_pairs(first, 1.8)
    assert (first.types[i] == first.types[j]).mean() == pytest.approx(0.5, abs=0.03)


def test_a_mixture_on_one_sublattice():
    system = crystal(({"Fe": 0.75, "Co": 0.25}, "Al"), "B2", a=2, repeat=2)
    assert sorted(system.species[system.positions[:, 0] % 2 == 0]) == ["Co"] * 2 + ["Fe"] * 6
    assert (system.species == "Al").sum() == 8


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
        ({"structure": "hcp", "orient": np.eye(3)}, "four indices"),
        ({"structure": "hcp", "orient": np.eye(3, 4)}, "sum to zero"),
        ({"structure": np.eye(3), "orient": [[1, 0, 0], [0, 1, 0], [1, 1, 0]]}, "one plane"),
        ({"structure": np.ones((3, 3))}, "volume"),
        ({"structure": None}, "a name or three lattice vectors"),
        ({"structure": "hcp", "basis": [[0, 0, 0]]}, "own basis"),
        ({"basis": [[0, 0, 0], [0.5, 0.5, 0.5]]}, "sites 0 and 1 .* coincide"),
        ({"basis": [[0.1, 0, 0]], "orient": -np.eye(3)}, "left-handed"),
        ({"moment": [[0, 0, 1], [0, 0, -1]]}, "basis="),
        ({"species": ("Fe", "Cr")}, "random alloy is a dict"),
        ({"species": {"Fe": 0.9, "Cr": 0.2}}, "sum to 1"),
        ({"species": {}}, "sum to 1"),
        ({"species": {"Fe": 1.1, "Cr": -0.1}}, "at least 0"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_arguments(change, message):
    with pytest.raises(InputError, match=message):
        crystal(**{"species": "Fe", "structure": "bcc", "a": 2.87, **change})
