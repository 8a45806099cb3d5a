import numpy as np
import pytest

from tests.system.boxes import PERIODICITIES, disguised, random_system, translations
from tisim.errors import InputError
from tisim.system import System, crystal
from tisim.system.pairs import close_pairs


def in_order(i, j, separation):
    return np.column_stack([i, j, separation])[np.lexsort([separation @ (1, np.e, np.pi), j, i])]


@pytest.mark.parametrize("periodic", PERIODICITIES)
@pytest.mark.parametrize("distance", [3, 7])
def test_pairs_are_those_of_brute_force(periodic, distance):
    rng = np.random.default_rng(PERIODICITIES.index(periodic))
    system = random_system(rng, periodic, 14)
    separations = (system.positions - system.positions[:, None])[:, :, None] + translations(system, 7)
    lengths = np.linalg.norm(separations, axis=3)
    close = (lengths > 0) & (lengths < distance)
    assert close.any()
    expected = in_order(*np.nonzero(close)[:2], separations[close])
    for same in (system, disguised(system, rng)):
        i, j, separation = close_pairs(same, distance)
        np.testing.assert_array_equal(np.column_stack([i, j]), expected[:, :2])
        np.testing.assert_allclose(in_order(i, j, separation), expected, atol=1e-9)


def test_one_atom_sees_the_shells_of_its_lattice():
    _, _, separation = close_pairs(System("Cu", [[0, 0, 0]], 1 - np.eye(3)), 2.9)
    assert np.bincount(np.rint((separation**2).sum(axis=1) / 2).astype(int)).tolist() == [0, 12, 6, 24, 12]


@pytest.mark.parametrize("box", [None, 6])
def test_an_escaped_atom_has_no_pairs(box):
    positions = np.vstack([crystal("Fe", "sc", a=1, repeat=6).positions, [1e5, -1e5, 1e5]])
    i, _, _ = close_pairs(System("Fe", positions, box, (box is not None, box is not None, False)), 1.1)
    assert (len(i), i.max()) == (2 * (3 * 180 if box is None else 2 * 216 + 180), 215)


def test_coincident_atoms_are_a_pair_and_the_distance_itself_is_too_far():
    i, j, _ = close_pairs(System("Fe", [[0, 0, 0], [0, 0, 0], [2, 0, 0]]), 2)
    assert (i.tolist(), j.tolist()) == ([0, 1], [1, 0])


def test_a_distance_of_very_many_boxes_is_refused():
    with pytest.raises(InputError, match="too many periodic images"):
        close_pairs(System("Fe", [[0, 0, 0]], 1), 1e6)
