import numpy as np
import pytest

from tisim.parallel.decomposition import TICKS, Decomposition, lie_in

pytestmark = pytest.mark.quick

TICKS_OF_ATOMS = (np.random.default_rng(0).beta(2, 5, (6000, 3)) * TICKS).astype(np.int32)


@pytest.mark.parametrize(
    ("ranks", "widths", "shape"),
    [(2, (9, 9, 9), (2, 1, 1)), (4, (9, 9, 90), (1, 1, 4)), (6, (5, 25, 30), (1, 2, 3)), (64, (9, 9, 9), (4, 4, 4))],
)
def test_the_grid_has_the_least_surface(ranks, widths, shape):
    assert tuple(Decomposition(ranks, TICKS_OF_ATOMS, np.array(widths, float)).shape) == shape


@pytest.mark.parametrize("ranks", [3, 64])
def test_each_atom_has_one_owner_who_sees_all_within_the_margin(ranks):
    widths, margin = np.array([50.0, 45.0, 40.0]), 3.0
    grid = Decomposition(ranks, TICKS_OF_ATOMS, widths)
    owned, near, inland = (
        np.array([lie_in(TICKS_OF_ATOMS, region) for region in grid.regions(width)]) for width in (0, margin, -margin)
    )
    assert (owned.sum(axis=0) == 1).all()
    assert np.abs(owned.mean(axis=1) * ranks - 1).max() < 0.35
    for atom in range(0, len(TICKS_OF_ATOMS), 20):
        apart = (TICKS_OF_ATOMS - TICKS_OF_ATOMS[atom]) / TICKS
        neighbours, rank = np.linalg.norm((apart - np.rint(apart)) * widths, axis=1) <= margin, owned[:, atom].argmax()
        assert near[rank, neighbours].all()
        assert owned[rank, neighbours].all() or not inland[rank, atom]
    assert inland.any()
    assert not near.all(axis=1).any()


@pytest.mark.parametrize("offset", [0, 0.5])
def test_a_large_crystal_is_shared_equally_also_once_it_is_warm(offset):
    planes = ((np.indices((64,) * 3).reshape(3, -1).T + offset) * TICKS / 64).astype(np.int32)
    warm = planes + np.random.default_rng(1).normal(0, TICKS / 640, planes.shape).astype(np.int32)
    shares = [lie_in(warm, region).mean() for region in Decomposition(2, planes, np.full(3, 99.0)).regions(0)]
    assert shares == pytest.approx([0.5, 0.5], abs=1e-3)
