import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tisim.scenarios.solids import ARGON, IRON, mixed, warm_argon, warm_iron


@pytest.mark.parametrize(("system", "model", "dt"), [(warm_iron, IRON, 1), (warm_argon, ARGON, 20)])
def test_the_energy_error_falls_as_the_square_of_the_step(system, model, dt):
    def error(parts):
        log = ts.Simulation(system(), model).run(ts.Dynamics(dt * ts.fs / parts), 40 * parts, every=2 * parts)
        return np.abs(log["total_energy"] - log["total_energy"][0]).max()

    assert error(1) / error(2) == pytest.approx(4, rel=0.15)


@pytest.mark.portable
def test_a_rigid_lattice_keeps_energy_moment_and_spin_lengths(double):
    system = warm_iron()
    sim = ts.Simulation(system, IRON)
    log = sim.run(ts.Dynamics(1 * ts.fs, move_atoms=False), 20, every=10)
    assert np.abs(sim.state.moments - system.moments).max() > 0.5
    assert (sim.state.positions == system.positions).all()
    assert np.ptp(log["energy_exchange"]) / len(system) < (1e-9 if double else 2e-7)
    assert np.ptp(log["magnetization_z"]) < (1e-8 if double else 2e-6)
    assert_allclose(np.linalg.norm(sim.state.moments, axis=1), 2.2, rtol=1e-6)


def test_frozen_spins_stay_while_atoms_move():
    system = warm_iron()
    sim = ts.Simulation(system, IRON)
    log = sim.run(ts.Dynamics(0.5 * ts.fs, move_spins=False), 50)
    assert (sim.state.moments == system.moments).all()
    assert np.ptp(log["total_energy"]) < 1e-3 * np.ptp(log["kinetic_energy"])


@pytest.mark.full
@pytest.mark.portable
@pytest.mark.usefixtures("hardware")
def test_drift_over_ten_picoseconds():
    iron = ts.crystal("Fe", "bcc", a=2.8665, repeat=6, moment=(0, 0, 2.2))
    sim = ts.Simulation(iron, IRON, seed=1)
    sim.run(ts.Dynamics(1 * ts.fs, ts.Langevin(300, friction=10), ts.SpinLangevin(300, alpha=0.1)), 1000, every=1000)
    log = sim.run(ts.Dynamics(0.5 * ts.fs), duration=10, every=100)
    drift = 10 * np.polyfit(log["time"], log["total_energy"] / len(iron), 1)[0]
    stray = np.abs(np.linalg.norm(sim.state.moments, axis=1) / 2.2 - 1).max()
    print(f"drift {drift:.1e} eV/atom in 10 ps; spin lengths within {stray:.1e}")
    assert abs(drift) < 1e-5
    assert stray < 1e-6


@pytest.mark.portable
@pytest.mark.parametrize("restore", [False, True])
def test_removing_momentum(restore, double):
    system = mixed(warm_argon(), ["Ar", "Ne"])
    system = system.replace(velocities=system.velocities + np.array([2, 0, -1]))
    sim = ts.Simulation(system, ARGON)
    sim.run(ts.Dynamics(2 * ts.fs), 1)
    kept, masses = sim.state.velocities, system.masses
    sim.close()
    expected = kept - masses @ kept / masses.sum()
    if restore:
        expected *= np.sqrt((masses @ kept**2).sum() / (masses @ expected**2).sum())

    sim = ts.Simulation(system, ARGON)
    sim.run(ts.Dynamics(2 * ts.fs, remove_momentum=True, restore_kinetic_energy=restore), 1)
    assert_allclose(sim.state.velocities, expected, rtol=0, atol=1e-12 if double else 5e-6)


def test_momentum_stays_zero_under_a_bath_when_removed():
    sim = ts.Simulation(warm_argon(), ARGON, seed=1)
    sim.run(ts.Dynamics(5 * ts.fs, ts.Langevin(80), remove_momentum=True), 50, every=50)
    assert np.abs(sim.state.momentum).max() < 1e-9
    assert sim.state.temperature == pytest.approx(2 * sim.state.kinetic_energy / (3 * 255 * ts.kB))


def test_a_drifting_crystal_is_stopped_not_heated():
    crystal = ts.crystal("Ar", "fcc", a=5.3, repeat=4).replace(velocities=(3, 0, 0))
    sim = ts.Simulation(crystal, ARGON)
    sim.run(ts.Dynamics(1 * ts.fs, remove_momentum=True, restore_kinetic_energy=True), 1)
    assert sim.state.kinetic_energy < 1e-12
