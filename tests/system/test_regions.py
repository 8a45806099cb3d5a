import numpy as np
import pytest

from tests.system.boxes import PERIODICITIES, disguised, random_system, translations
from tisim.errors import InputError
from tisim.system import Block, Cylinder, Sphere, System, crystal


def in_cylinder(offsets, axis, radius, length=np.inf):
    axis = np.array(axis) / np.linalg.norm(axis)
    return (np.linalg.norm(np.cross(offsets, axis), axis=-1) <= radius) & (np.abs(offsets @ axis) <= length / 2)


@pytest.mark.parametrize("periodic", PERIODICITIES)
def test_bounded_regions_hold_the_atoms_with_an_image_inside(periodic):
    rng, counts = np.random.default_rng(PERIODICITIES.index(periodic)), np.zeros((3, 2), int)
    for _ in range(4):
        system = random_system(rng, periodic, 100)
        center, axis, half = rng.random(3) @ system.box, rng.normal(size=3), rng.uniform(0.5, 3, 3)
        radius, length = rng.uniform(1, 3), rng.uniform(3, 12)
        offsets = system.positions[:, None] + translations(system, 6) - center
        for count, (region, inside) in zip(
            counts,
            [
                (Sphere(center, radius), np.linalg.norm(offsets, axis=2) <= radius),
                (Block(center - half, center + half), (np.abs(offsets) < half).all(axis=2)),
                (Cylinder(center, axis, radius / 2, length), in_cylinder(offsets, axis, radius / 2, length)),
            ],
            strict=True,
        ):
            expected = inside.any(axis=1)
            np.testing.assert_array_equal(region.mask(system), expected)
            np.testing.assert_array_equal(region.mask(disguised(system, rng)), expected)
            count += expected.sum(), (~expected).sum()  # noqa: PLW2901
    assert counts.all()


@pytest.mark.parametrize("periodic", [(True, True, True), (True, True, False), (False, True, False), (False,) * 3])
@pytest.mark.parametrize("direction", [(0, 0, 1), (0, 1, 0), (1, 1, 1), (1, -2, 0)])
def test_an_endless_cylinder_along_a_lattice_direction(periodic, direction):
    system = random_system(np.random.default_rng(1), periodic, 200)
    axis, radius = direction @ system.box, 0.7 if any(periodic) else 3
    expected = in_cylinder(system.positions[:, None] + translations(system, 6) - 1, axis, radius).any(axis=1)
    assert 0 < expected.sum() < len(system)
    np.testing.assert_array_equal(Cylinder((1, 1, 1), axis, radius).mask(system), expected)


def test_an_endless_cylinder_does_not_wind_through_a_slightly_sheared_box():
    system = crystal("Fe", "sc", a=1, repeat=8)
    sheared = system.replace(box=[[8, 0, 0], [0, 8, 0], [0.01, 0, 8]])
    assert Cylinder((0, 0, 0), "z", 1.2).mask(sheared).sum() == 5 * 8


def test_blocks_share_out_a_crystals_planes_despite_rounding():
    system = crystal("Fe", "bcc", a=0.7, repeat=10)
    system = system.replace(positions=system.positions + 0.1 - 7 - 0.1)
    layers = [Block((None, None, k * 0.7), (None, None, (k + 1) * 0.7)).mask(system) for k in range(10)]
    assert np.sum(layers, axis=1).tolist() == [200] * 10
    assert (np.sum(layers, axis=0) == 1).all()


def test_a_spheres_surface_is_inside():
    assert Sphere((0, 0, 0), 2.87).mask(crystal("Fe", "bcc", a=2.87, repeat=5)).sum() == 1 + 8 + 6


@pytest.mark.parametrize(("periodic", "below", "above"), [(True, [0, 2], [1, 3]), (False, [0, 3], [1, 2])])
def test_an_unbounded_side_ends_at_a_periodic_face(periodic, below, above):
    system = System("Fe", [[0, 0, z] for z in (1, 9, 21, -1)], 10, periodic)
    assert Block(high=(None, np.inf, 5)).indices(system).tolist() == below
    assert Block((-np.inf, None, 5), None).indices(system).tolist() == above


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("edge_order", [[0, 1, 2], [2, 0, 1]])
def test_a_layer_in_a_tilted_box_reaches_through_its_own_faces_only(axis, edge_order):
    box = np.array([[10, 0, 0], [3.1, 10, 0], [-2.3, 4.7, 10]])
    inside = np.random.default_rng(0).random((300, 3)) @ box
    low, high = [None] * 3, [None] * 3
    low[axis], high[axis] = -1, 1
    system = System("Fe", inside + [5, -3, 2] @ box, box[edge_order])
    np.testing.assert_array_equal(Block(low, high).mask(system), (inside[:, axis] + 1) % 10 < 2)


@pytest.mark.parametrize("huge", [1e3, 1e9, 1e30])
@pytest.mark.parametrize("periodic", [True, (True, True, False)])
def test_huge_regions(huge, periodic):
    system = crystal("Fe", "sc", a=1, repeat=6, periodic=periodic)
    assert Block((-huge, -huge, 0), (huge, huge, 2)).mask(system).sum() == 72
    assert Cylinder((0, 0, 0), "x", 0.5, huge).mask(system).sum() == 6
    assert Sphere((0, 0, 0), huge).mask(system).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Block((0, 0, 2), (1, 1, 2)), "along z"),
        (lambda: Block(0, 1), "three coordinates"),
        (lambda: Block((0, np.nan, 0)), "low must be"),
        (lambda: Block(high=(0, -np.inf, 0)), "high must be"),
        (lambda: Sphere((0, 0), 1), "center"),
        (lambda: Sphere((0, 0, 0), -1), "radius"),
        (lambda: Cylinder((0, 0, 0), (0, 0, 0), 1), "direction"),
        (lambda: Cylinder((0, 0, 0), "w", 1), "axis"),
        (lambda: Cylinder((0, 0, 0), "x", 1, 0), "length"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_an_unbounded_side_tells_of_atoms_that_lie_beside_their_box():
    centred = crystal("Ar", "fcc", a=5.3, repeat=(2, 2, 8)).translate((0, 0, -21.2))
    with pytest.warns(UserWarning, match="shifted from it along z"):
        Block(low=(None, None, 15)).mask(centred)
    assert Block((1, None, 15), (None, None, 21)).mask(centred).sum() == 12
