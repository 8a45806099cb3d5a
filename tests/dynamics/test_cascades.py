"""The adaptive step, recoils and electronic stopping."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tests.cases import GYROMAGNETIC, free_atoms
from tisim.scenarios.solids import ARGON, IRON, warm_argon, warm_iron
from tisim.units import EV_PER_U_A2_PS2

FS = 1 * ts.fs
STOPPING = ts.ElectronicStopping(([0, 2e4], [30, 30]), threshold=10)


@pytest.mark.portable
def test_no_step_of_a_recoil_is_too_long_the_first_included(double):
    sim = ts.Simulation(warm_iron(), IRON)
    sim.knock_on(5, 10_000, (1, 1, 1.2))
    assert sim.state.atom_kinetic_energies[5] == pytest.approx(10_000)
    before, energy, time = sim.state.positions, sim.state.total_energy, 0.0
    for state in sim.iterate(ts.Dynamics(FS, max_move=0.02), 150 if double else 5, every=1):
        assert 0.015 < np.linalg.norm(state.positions - before, axis=1).max() < 0.02001
        assert state.time == pytest.approx(time + state.dt, rel=1e-6)
        assert abs(state.total_energy - energy) < 10
        before, time = state.positions, state.time


def test_under_its_ceiling_the_step_is_the_ordinary_one():
    def after(**options):
        with ts.Simulation(warm_argon(), ARGON, seed=1) as sim:
            sim.run(ts.Dynamics(5 * FS, ts.NoseHoover("90 + 900*t"), **options), 30)
            return sim.state.positions, sim.state.time

    for adaptive, fixed in zip(after(max_move=1), after(), strict=True):
        assert_allclose(adaptive, fixed, atol=1e-10)


def test_spin_fields_limit_the_step():
    sim = ts.Simulation(free_atoms(2, moments=(2, 0, 0)), IRON + ts.Zeeman((0, 0, 5000)))
    sim.run(ts.Dynamics(FS, max_move=0.1, max_turn=0.05), 3)
    assert sim.state.dt == pytest.approx(0.05 / (GYROMAGNETIC * 5000))


def test_on_a_rigid_lattice_the_step_follows_a_rising_field():
    system = free_atoms(2, moments=(2, 0, 0), velocities=(900, 0, 0))
    sim = ts.Simulation(system, IRON + ts.Zeeman((0, 0, ts.Ramp(0, 5000, duration=0.05))))
    log = sim.run(ts.Dynamics(FS, move_atoms=False, max_turn=0.05), duration=0.04, every=1)
    assert_allclose(1 / log["dt"][1:], np.maximum(1 / FS, GYROMAGNETIC * 1e5 * log["time"][:-1] / 0.05))
    assert log["time"][-2] < 0.04 <= log["time"][-1]
    angle = GYROMAGNETIC * 1e5 * sim.state.time**2 / 2
    assert_allclose(sim.state.moments[0], (2 * np.cos(angle), 2 * np.sin(angle), 0), atol=3e-3)
    assert_allclose(sim.state.positions, system.positions, atol=1e-6)


def test_baths_strain_and_durations_follow_the_adaptive_clock():
    sim = ts.Simulation(free_atoms(2, velocities=(100, 0, 0)), ARGON)
    strain = ts.Deform(rate={"yy": 0.05})
    dynamics = ts.Dynamics(10 * FS, ts.Langevin(0, friction=4), deform=strain, max_move=0.1)
    log = sim.run(dynamics, duration=0.25, interval=0.05)
    late = log["time"] - 0.05 * np.arange(6)
    assert (late[1:] >= 0).all()
    assert (late[1:] < log["dt"][1:]).all()
    assert sim.state.velocities[0, 0] == pytest.approx(100 * np.exp(-4 * sim.state.time), rel=1e-9)
    assert sim.state.box[1, 1] == pytest.approx(480 * (1 + 0.05 * sim.state.time), rel=1e-9)


@pytest.mark.parametrize("electrons", [None, ts.Electrons(300, cells=1, friction=0)])
def test_stopping_takes_its_power_over_the_path_down_to_the_threshold(electrons):
    system = free_atoms(2).replace(species=["Fe", "Ni"])
    sim = ts.Simulation(system, ARGON)
    for atom in range(2):
        sim.knock_on(atom, 1000, (1, 0, 0))
    tables = {"Fe": ([0, 2000], [30, 30]), "Ni": ([0, 500, 1000], [0, 5, 10])}
    stopping = ts.ElectronicStopping(tables, threshold=100)
    dynamics = ts.Dynamics(FS, electrons=electrons, stopping=stopping, max_move=0.05)
    first = sim.run(dynamics, 200, every=200)
    paths, energies = (sim.state.positions - system.positions)[:, 0], sim.state.atom_kinetic_energies
    assert_allclose(energies, [1000 - 30 * paths[0], 1000 * np.exp(-0.01 * paths[1])], rtol=1e-3)
    log = sim.run(dynamics, 1000, every=1000)
    assert 98 < sim.state.atom_kinetic_energies[0] <= 100
    assert log["stopping_loss"][-1] == pytest.approx(2000 - sim.state.kinetic_energy)
    assert log["conserved_energy"][-1] == pytest.approx(first["conserved_energy"][0])
    assert (log["total_energy"][-1] == pytest.approx(first["total_energy"][0])) == bool(electrons)


def recoil(energy, dynamics):
    sim = ts.Simulation(free_atoms(2), ARGON)
    sim.state.velocities = [(np.sqrt(2 * energy / (55.845 * EV_PER_U_A2_PS2)), 0, 0), (0, 0, 0)]
    sim.run(dynamics, 1)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ts.Dynamics(FS, max_turn=0.1), "unless max_move"),
        (lambda: recoil(1, ts.Dynamics(FS, max_move=50)), "max_move can be at most"),
        (lambda: recoil(3e4, ts.Dynamics(FS, stopping=STOPPING)), "table ends at 20000 eV"),
        (lambda: ts.ElectronicStopping(([50, 90], [1, 2]), threshold=10), "above the threshold"),
        (
            lambda: recoil(1, ts.Dynamics(FS, stopping=ts.ElectronicStopping({"W": [[0, 9], [1, 2]]}, threshold=1))),
            "'Fe'",
        ),
        (lambda: ts.Simulation(free_atoms(2), ARGON).knock_on(2, 100, (1, 0, 0)), "atom must be at most 1"),
        (lambda: ts.Simulation(free_atoms(2), ARGON).knock_on(0, 100, (0, 0, 0)), "must not be zero"),
    ],
)
def test_bad_input_is_refused(make, cause):
    with pytest.raises(ts.InputError, match=cause):
        make()
