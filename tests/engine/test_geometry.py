"""Lists in any box, against sums over all pairs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import tisim as ts
from tests.cases import all_pairs
from tisim.scenarios.solids import ARGON, IRON, SHEAR, moving, rattled, strained, warm_argon, warm_iron

ROTATION = Rotation.from_rotvec([0.3, -1.1, 0.7]).as_matrix()


def brute_force(system):
    i, _, d = all_pairs(system, ARGON.cutoff)
    r2 = (d**2).sum(axis=1)
    sixth = (ARGON.sigma**2 / r2) ** 3
    forces = np.zeros((len(system), 3))
    np.add.at(forces, i, -24 * ARGON.epsilon * ((2 * sixth**2 - sixth) / r2)[:, None] * d)
    return forces


def escaped(system):
    positions = system.positions.copy()
    positions[:2] = (1e5, 0, 0), (1e5 + 3.5, 1, 0)
    return system.replace(positions=positions)


def scattered_over_images(system):
    shifts = np.random.default_rng(0).integers(-3, 4, (len(system), 3)) @ system.box
    return system.replace(positions=system.positions + shifts)


SYSTEMS = {
    "cubic": lambda: warm_argon(6),
    "on the faces": lambda: moving(ts.crystal("Ar", "fcc", a=5.3, repeat=4), 1.5),
    "outside the box": lambda: scattered_over_images(warm_argon()),
    "rotated and left-handed": lambda: strained(warm_argon(5), SHEAR @ ROTATION @ np.diag([1, 1, -1])),
    "needlessly skewed": lambda: warm_argon().replace(box=np.array([[1, 0, 0], [3, 1, 0], [-2, 4, 1]]) * 21.2),
    "thin": lambda: warm_argon((1, 2, 9)),
    "slab": lambda: strained(warm_argon(), SHEAR).replace(periodic=(True, False, True)),
    "cluster": lambda: escaped(warm_argon().replace(box=None)),
    "in a vast box": lambda: warm_argon().replace(box=1000),
}


@pytest.mark.portable
@pytest.mark.parametrize("name", SYSTEMS)
def test_forces_after_several_builds(name, double):
    sim = ts.Simulation(SYSTEMS[name](), ARGON)
    log = sim.run(ts.Dynamics(20 * ts.fs), 14, every=14)
    assert sim.list_statistics().builds > 2
    assert_allclose(sim.state.forces, brute_force(sim.snapshot()), rtol=0, atol=1e-9 if double else 2e-6)
    assert np.ptp(log["total_energy"]) < 0.02 * np.ptp(log["kinetic_energy"])


@pytest.mark.portable
def test_positions_come_back_unwrapped(double):
    system = ts.System("Ar", [(1, 2, 3)], 20, velocities=(300, -170, 0))
    sim = ts.Simulation(system, ARGON)
    sim.run(ts.Dynamics(10 * ts.fs), 20, every=20)
    assert_allclose(sim.state.positions, [(61, -32, 3)], atol=1e-12 if double else 1e-5)


def test_a_primitive_cell_equals_its_repeat():
    edges = 1.42 * np.array([[-1, 1, 1], [1, -1, 1], [1, 1, -1]]) @ SHEAR
    primitive = ts.System("Fe", [(0.3, 0.2, 0.1)], edges, moments=(0, 1, 2))
    model, found = ts.EAM.builtin("Fe") + ts.Exchange.builtin("Fe", offset=False), []
    for system in (primitive, ts.System.from_ase(primitive.to_ase().repeat(6))):
        with ts.Simulation(system, model) as sim:
            state = sim.state
            found.append(
                [*np.divide(list(state.energies.values()), len(system)), *state.stress.flat, *state.magnetic_fields[0]]
            )
    assert_allclose(*found, rtol=1e-10, atol=1e-10)


def test_results_turn_with_the_frame():
    system = strained(warm_iron(), SHEAR)
    turned = strained(system, ROTATION).replace(velocities=system.velocities @ ROTATION)
    stresses = [ts.Simulation(one, IRON).state.stress for one in (system, turned)]
    assert_allclose(ROTATION.T @ stresses[0] @ ROTATION, stresses[1], atol=1e-10)


@pytest.mark.full
@pytest.mark.portable
@pytest.mark.usefixtures("hardware")
def test_a_large_crystal_equals_the_small_one_that_it_repeats(double):
    small = rattled(ts.crystal("Ar", "fcc", a=5.3, repeat=4))
    large = ts.System.from_ase(small.to_ase().repeat(7))
    velocities = []
    for system in (small, large):
        with ts.Simulation(system, ARGON) as sim:
            sim.run(ts.Dynamics(20 * ts.fs), 30, every=30)
            velocities.append(sim.state.velocities)
    assert_allclose(velocities[1], np.tile(velocities[0], (7**3, 1)), atol=1e-9 if double else 1e-4)


@pytest.mark.portable
def test_a_box_too_large_for_the_precision_is_refused(double):
    with pytest.raises(ts.InputError, match="periodic=False"):
        ts.Simulation(warm_argon().replace(box=1e16 if double else 1e7), ARGON).verify()


def test_an_absurd_cutoff_is_refused_at_once():
    with pytest.raises(ts.InputError, match="images"):
        ts.Simulation(warm_argon(1), ts.LennardJones(1, 1, 500))
