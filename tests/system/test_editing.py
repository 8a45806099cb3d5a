import numpy as np
import pytest
from ase.geometry import find_mic
from scipy.spatial import cKDTree

from tests.system.boxes import PERIODICITIES, random_system, translations
from tisim.errors import InputError
from tisim.system import Sphere, System, crystal, select

CARRIED = ("species", "masses", "velocities", "moments", "charges")
SKEWED = np.array([[6.0, 0, 0], [2, 7, 0], [-1, 3, 8]])
RING = System("C", np.outer(range(4), (1, 0, 0)), 4, bonds=[[0, 1], [1, 2], [2, 3], [3, 0]])


def chains(seed=0, periodic=True):
    """Five chains of six atoms, with bonds of 1 Å, wrapped into the box so that its faces split them."""
    rng = np.random.default_rng(seed)
    steps = rng.normal(size=(5, 6, 3)) + 1
    positions = rng.random((5, 1, 3)) @ SKEWED + np.cumsum(steps / np.linalg.norm(steps, axis=2)[..., None], axis=1)
    return System(
        rng.choice(["C", "N", "O"], 30),
        positions.reshape(-1, 3),
        SKEWED,
        periodic,
        masses=rng.uniform(1, 9, 30),
        velocities=rng.normal(size=(30, 3)),
        moments=rng.normal(size=(30, 3)),
        charges=rng.normal(size=30),
        molecules=np.arange(30) // 6,
        bonds=[[k, k + 1] for k in range(30) if k % 6 < 5],
    ).wrap()


def assert_intact_chains(system, count):
    first, second = system.bonds.T
    assert len(first) == 5 * count
    np.testing.assert_allclose(
        find_mic(system.positions[second] - system.positions[first], system.box, system.periodic)[1], 1
    )
    np.testing.assert_array_equal(system.molecules[first], system.molecules[second])
    assert np.unique(system.molecules, return_counts=True)[1].tolist() == [6] * count


def assert_carried(system, *parts):
    for name in CARRIED:
        np.testing.assert_array_equal(getattr(system, name), np.concatenate([getattr(part, name) for part in parts]))


@pytest.mark.parametrize("periodic", [True, (True, False, True)])
def test_repeat(periodic):
    system = chains(periodic=periodic)
    repeated, atoms = system.repeat((3, 2, 1)), system.replace(bonds=None).to_ase() * (3, 2, 1)
    np.testing.assert_allclose(repeated.positions, atoms.positions)
    np.testing.assert_allclose(repeated.box, atoms.cell)
    assert repeated.periodic == system.periodic
    assert_carried(repeated, *[system] * 6)
    assert_intact_chains(repeated, 30)


def test_an_endless_chain_stays_one_molecule():
    longer = RING.repeat((2, 2, 1))
    along_x = np.argsort(longer.positions[:, 1], kind="stable").reshape(2, 8)
    assert sorted(longer.bonds.tolist()) == sorted(
        np.dstack([along_x, np.roll(along_x, -1, 1)]).reshape(-1, 2).tolist()
    )
    assert longer.molecules[along_x].tolist() == [[0] * 8, [1] * 8]


def test_plain_atoms_get_no_molecule_numbers():
    iron = crystal("Fe", "bcc", a=3)
    assert not iron.repeat(2).join(iron).molecules.any()


def test_cut():
    system, kept = chains(), [1, 2, 4, 5, 6, 7]
    part = system.cut(select(indices=kept))
    for name in (*CARRIED, "positions", "molecules"):
        np.testing.assert_array_equal(getattr(part, name), getattr(system, name)[kept])
    assert part.bonds.tolist() == [[0, 1], [2, 3], [4, 5]]
    assert (part.box.tolist(), part.periodic) == (SKEWED.tolist(), system.periodic)
    assert system.cut(~select(species="N")).labels == ("C", "O")


def test_join_in_one_box():
    first, second = chains(0), chains(1)
    joined = first.join(second)
    np.testing.assert_array_equal(joined.positions, np.vstack([first.positions, second.positions]))
    assert_carried(joined, first, second)
    assert_intact_chains(joined, 10)


def test_molecules_are_made_whole_for_another_box():
    joined = chains(0, periodic=False).replace(box=40, periodic=True).join(chains(1))
    assert joined.volume == pytest.approx(40**3)
    assert_intact_chains(joined, 10)
    assert System("H", [[0, 0, 0]]).join(RING).periodic == (True, True, True)


@pytest.mark.parametrize("periodic", [True, False])
@pytest.mark.parametrize("axis", range(3))
def test_stacked_molecules(axis, periodic):
    first, second = chains(0, periodic), chains(1, periodic)
    stack = first.join(second, axis=axis, gap=1.5)
    area = np.linalg.norm(np.cross(*np.delete(SKEWED, axis, 0)))
    assert stack.volume == pytest.approx(2 * first.volume + 1.5 * area * (1 + periodic))
    assert_carried(stack, first, second)
    assert_intact_chains(stack, 10)


def test_each_layer_of_a_stack_keeps_to_its_side():
    layer = System("Fe", [[1, 1, -1], [1, 1, 9]], 4)
    assert layer.join(layer, axis="z", gap=1).positions[:, 2].tolist() == [3, 1, 8, 6]


def test_sigma5_bicrystal():
    a = 2.8665
    left = crystal("Fe", "bcc", a=a, repeat=(2, 1, 3), orient=[[3, 1, 0], [-1, 3, 0], [0, 0, 1]])
    right = crystal("Fe", "bcc", a=a, repeat=(2, 1, 3), orient=[[3, -1, 0], [1, 3, 0], [0, 0, 1]])
    both = left.join(right, axis="x")
    np.testing.assert_allclose(both.box, np.diag([4 * np.sqrt(10), np.sqrt(10), 3]) * a)
    assert len(both) == 240
    tree = cKDTree(both.wrap().positions, boxsize=both.box.diagonal())
    assert tree.query(both.positions * (-1, 1, 1))[0].max() < 1e-9
    assert tree.query(both.positions * (1, -1, 1))[0].max() > 0.5
    # Each (310) plane holds 2 atoms a period, and the planes either side of a boundary are 2a/√10 apart.
    assert len(both.remove_overlaps(2.0)) == 240 - 2 * 2 * 3


def test_translate_and_wrap():
    system = random_system(np.random.default_rng(0), (True, False, True))
    moved, atoms = system.translate((1, -20, 3)), system.to_ase()
    atoms.translate((1, -20, 3))
    np.testing.assert_allclose(moved.positions, atoms.positions)
    np.testing.assert_allclose(moved.wrap().positions, atoms.get_positions(wrap=True))
    assert System("Fe", [[-1e-17, 3 - 1e-15, 3]], 3).wrap().positions.tolist() == [[0, 0, 0]]


@pytest.mark.parametrize(
    ("strain", "box"),
    [
        (0.5, np.diag([3, 3, 3])),
        ((0.5, 0, -0.25), np.diag([3, 2, 1.5])),
        ([[0, 0.5, 0], [0, 0, 0], [0, 0, 0]], [[2, 0, 0], [1, 2, 0], [0, 0, 2]]),
    ],
)
def test_strain(strain, box):
    strained = crystal("Fe", "bcc", a=2).strain(strain)
    np.testing.assert_allclose(strained.box, box)
    np.testing.assert_allclose(strained.positions, [[0, 0, 0], np.sum(box, axis=0) / 2])


@pytest.mark.parametrize("periodic", PERIODICITIES)
def test_overlaps_are_removed_in_order(periodic):
    system, kept = random_system(np.random.default_rng(3), periodic), []
    images = system.positions[:, None] + translations(system, 5)
    for atom, position in enumerate(system.positions):
        if (np.linalg.norm(images[kept] - position, axis=2) >= 2).all():
            kept.append(atom)
    assert len(kept) < len(system)
    np.testing.assert_array_equal(system.remove_overlaps(2).positions, system.positions[kept])


def test_overlapping_molecules_go_whole():
    positions = np.outer([0, 1, 2.2, 3.2, 4.4, 5.4], (1, 0, 0))
    dimers = System("N", positions, molecules=[9, 9, 2, 2, 5, 5], bonds=[[0, 1], [2, 3], [4, 5]])
    left = dimers.remove_overlaps(1.5, molecules=True)
    assert (left.molecules.tolist(), left.bonds.tolist()) == ([9, 9, 5, 5], [[0, 1], [2, 3]])


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda: RING.replace(box=None).repeat(2), "no box"),
        (lambda: RING.repeat(0), "at least 1"),
        (lambda: RING.repeat(10**6), r"2\*\*28"),
        (lambda: RING.cut([0, 1]), "must be a selection"),
        (lambda: RING.cut(Sphere((2, 2, 2), 1)), "no atoms"),
        (lambda: RING.join([RING]), "takes a System"),
        (lambda: RING.join(RING, gap=1), "needs an axis"),
        (lambda: RING.join(RING, axis=3), "axis"),
        (lambda: RING.join(RING, axis="y", gap=-4), "leaves no box"),
        (lambda: RING.join(RING, axis="x"), "own periodic image"),
        (lambda: RING.join(RING.replace(box=None), axis="z"), "need a box"),
        (lambda: RING.join(RING.replace(periodic=False), axis="z"), "periodic alike"),
        (lambda: RING.join(RING.replace(box=(4, 5, 4)), axis="z"), "same y edge"),
        (lambda: RING.join(RING.replace(box=np.diag([4, 4, -4])), axis="z"), "opposite sides"),
        (lambda: RING.translate(1), "shift"),
        (lambda: RING.strain((-2, -2, 0)), "flatten or mirror"),
        (lambda: RING.strain(np.zeros(6)), "3×3"),
        (lambda: RING.strain(np.nan), "finite"),
        (lambda: RING.remove_overlaps(0), "positive"),
        (lambda: RING.remove_overlaps(4.5), "own image"),
        (lambda: RING.remove_overlaps(1, molecules=True), "molecule numbers"),
    ],
)
def test_bad_arguments(edit, message):
    with pytest.raises(InputError, match=message):
        edit()
