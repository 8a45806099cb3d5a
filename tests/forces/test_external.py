import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tests.cases import bits
from tisim.scenarios.solids import ARGON, warm_argon

UNIT_MASS = ts.ReducedUnits().mass  # with which a force of 1 eV/Å gives 1 Å/ps²


def far_apart(count=3):
    return ts.System("A", np.outer(np.arange(count), (50, 0, 0)) + 5, masses=UNIT_MASS)


def test_constant_forces_for_each_atom_and_for_a_group():
    forces = np.array([(1, 0, 0), (0, 2, 0), (0, 0, -3)])
    model = ts.ExternalForce(forces) + ts.ExternalForce((0, 0, 1), group=ts.select(indices=[0]))
    sim = ts.Simulation(far_apart(), model)
    log = sim.run(ts.Dynamics(0.01), duration=4)
    assert_allclose(
        sim.state.positions, far_apart().positions + 8 * (forces + np.outer((1, 0, 0), (0, 0, 1))), atol=1e-9
    )
    assert np.ptp(log["total_energy"]) < 1e-9
    assert sim.state.temperature == pytest.approx(2 * sim.state.kinetic_energy / (9 * ts.kB))


@pytest.mark.portable
def test_a_force_follows_the_clock_through_a_change_of_step():
    sim = ts.Simulation(far_apart(), ts.ExternalForce(("a*t", 0, "cos(t)"), a=[1, 2, 3]))
    sim.run(ts.Dynamics(0.02), 10, every=4)
    sim.run(ts.Dynamics(0.01), 10, every=100)
    assert_allclose(sim.state.forces, [(0.3 * a, 0, np.cos(0.3)) for a in (1, 2, 3)], atol=1e-6)
    assert_allclose(sim.state.velocities, [(0.045 * a, 0, np.sin(0.3)) for a in (1, 2, 3)], atol=1e-5)


def test_time_is_the_same_however_a_run_is_split():
    def after(parts):
        with ts.Simulation(far_apart(), ts.ExternalForce(("a*t", 0, "cos(t)"), a=[1, 2, 3])) as sim:
            for steps in parts:
                sim.run(ts.Dynamics(0.013), steps, every=100)
            return bits(sim)

    assert after([30]) == after([7, 1, 22])


def test_a_moving_wall_throws_an_atom_back():
    wall = ts.Wall("k/2 * min(r, 0)**2", 0, point=(0, 0, 0), normal=(0, 0, 2), speed=1, k=400)
    sim = ts.Simulation(far_apart(1).replace(velocities=(0, 0, -4)), wall)
    sim.run(ts.Dynamics(0.002), duration=2)
    assert_allclose(sim.state.velocities, [(0, 0, 6)], atol=0.01)


def test_an_atom_behind_a_hard_wall_is_an_error():
    sim = ts.Simulation(far_apart(), ts.Wall("1/r**9", 3, point=(20, 0, 0), normal=(1, 0, 0)))
    with pytest.raises(ts.InstabilityError, match=r"atom 0 .*in front of the wall"):
        sim.run(ts.Dynamics(0.002), 1)


@pytest.mark.portable
def test_a_two_dimensional_fluid_stays_in_its_plane():
    sites = np.column_stack([*np.unravel_index(np.arange(400), (20, 20)), np.zeros(400)]) * 3.9
    sim = ts.Simulation(ts.System("Ar", sites, (78, 78, 1), (True, True, False)), ARGON, seed=1)
    sim.draw_velocities(60, axes="xy")
    log = sim.run(ts.Dynamics(10 * ts.fs, ts.Langevin(60, friction=50), fixed=ts.Fixed(axes="z")), 20, every=5)
    assert np.abs(sim.state.positions[:, 2]).max() < 1e-7
    assert not sim.state.velocities[:, 2].any()
    assert sim.state.kinetic_energy == pytest.approx(400 * ts.kB * sim.state.temperature)
    assert log["temperature"].mean() == pytest.approx(60, rel=0.1)
    assert sim.verify()


def test_fixed_atoms_keep_their_places_and_the_rest_its_energy():
    system, bottom = warm_argon(), ts.Block((None, None, -1), (None, None, 4))
    held = ts.select(region=bottom).mask(system)
    sim = ts.Simulation(system, ARGON)
    log = sim.run(ts.Dynamics(5 * ts.fs, fixed=bottom), 100)
    assert_allclose(sim.state.positions[held], system.positions[held], atol=1e-12)
    assert np.ptp(log["total_energy"]) < 2e-3 * np.ptp(log["kinetic_energy"])
    assert sim.state.kinetic_energy == pytest.approx(1.5 * (~held).sum() * ts.kB * sim.state.temperature)
    with pytest.raises(ts.InputError, match="remove_momentum does not combine"):
        sim.run(ts.Dynamics(5 * ts.fs, fixed=bottom, remove_momentum=True), 1)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ts.ExternalForce((1, 2)), r"shape \(3,\)"),
        (lambda: ts.ExternalForce((1, 2, 3), k=1), "k= is not an option"),
        (lambda: ts.ExternalForce(("r", 0, 0)), "unknown name 'r'"),
        (lambda: ts.Simulation(far_apart(), ts.ExternalPotential("k*x", k=[1, 2])), "2 values of k for 3 atoms"),
        (lambda: ts.Wall("r", 1, point=(0, 0, 0), normal=(0, 0, 0)), "normal"),
        (lambda: ts.Fixed(axes="w"), "x, y and z"),
        (lambda: ts.Dynamics(1e-3, fixed=[0, 1]), "fixed"),
    ],
)
def test_bad_arguments_are_refused(make, cause):
    with pytest.raises(ts.InputError, match=cause):
        make()
