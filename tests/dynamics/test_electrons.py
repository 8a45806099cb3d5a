"""The grid of electron temperatures, and the baths that act after the kick."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import constants

import tisim as ts
from tests.cases import bits, free_atoms
from tisim.fields.grid import laplacian
from tisim.scenarios.solids import ARGON, IRON, LONG_IRON, mixed, strained, warm_argon, warm_iron

FS = 1 * ts.fs


def idle(temperature, **options):
    """Electrons that leave the atoms alone."""
    return ts.Dynamics(FS, electrons=ts.Electrons(temperature, friction=0, **options))


def energy_at(temperature, beta=2e-4):
    return 3 * ts.kB / beta * np.log(np.cosh(beta * temperature))


@pytest.mark.parametrize(
    "model", [IRON, pytest.param(LONG_IRON, marks=pytest.mark.portable)], ids=["fixed", "variable"]
)
def test_the_total_energy_is_conserved_with_empty_cells_in_a_skewed_box(model, double):
    system = warm_iron()
    system = strained(system.replace(box=system.box * [[1], [1], [2]]), [[1, 0, 0], [0.05, 1, 0], [0, 0.04, 1]])
    sim = ts.Simulation(system, model, seed=1)
    electrons = ts.Electrons(4000, cells=(2, 3, 8), friction=20)
    log = sim.run(ts.Dynamics(0.25 * FS, electrons=electrons), 200 if double else 20, every=10)
    assert np.ptp(log["total_energy"]) < 1e-3 * np.ptp(log["electron_energy"])
    assert (sim.state.electron_temperatures[:, :, 5:7] == 0).all()
    assert log["electron_temperature"][0] == pytest.approx(4000)
    assert log["electron_temperature"][-1] < 3990
    assert_allclose(sim.state.momentum, system.masses @ system.velocities, atol=1e-6 if double else 0.02)
    assert (np.ptp(np.linalg.norm(sim.state.moments, axis=1)) > 0.1) == (model is LONG_IRON)


@pytest.mark.portable
@pytest.mark.usefixtures("hardware")
def test_spins_and_electrons_trade_energy_without_loss_to_rounds_or_rounding(double):
    sim = ts.Simulation(warm_iron(), IRON, seed=1)
    dynamics = ts.Dynamics(
        FS if double else 0.03 * FS, electrons=ts.Electrons(900, cells=1, alpha=0.1), move_atoms=False
    )
    log = sim.run(dynamics, 200 if double else 1000, every=50)
    assert np.ptp(log["electron_energy"]) > 0.1
    assert np.ptp(log["total_energy"]) < (1e-6 if double else 5e-5)


@pytest.mark.parametrize("tilt", [0, 1.3])
def test_a_wave_of_heat_decays_at_the_rate_of_the_conductivity(tilt):
    system = strained(free_atoms(4096), [[1, 0, 0], [tilt, 1, 0], [0, 0, 1]])
    x, y, _ = np.indices((16, 16, 1)) / 16
    wave = np.cos(2 * np.pi * (x + y))
    sim = ts.Simulation(system, ARGON)
    sim.run(idle(2000 + wave, cells=(16, 16, 1), conductivity=0.1), duration=0.2, every=1000)
    capacity = 3 * constants.k * np.tanh(0.4) / 30e-10**3  # J/(m³ K)
    q = 2 * np.pi * np.linalg.inv(system.box) @ (1, 1, 0) * 1e10
    rate = -np.log(2 * np.mean(sim.state.electron_temperatures * wave)) / 0.2e-12
    assert rate == pytest.approx(0.1 * (q @ q) / capacity, rel=0.025)  # sixteen cells a wave fall 1.3% short


@pytest.mark.quick
def test_the_stencil_is_exact_for_quadratics_and_never_negative():
    for box in np.random.default_rng(0).normal(size=(20, 3, 3)):
        steps, weights = laplacian(box, (3, 4, 5))
        vectors = steps / (3, 4, 5) @ box
        assert (weights > 0).all()
        assert_allclose(vectors.T * weights @ vectors, np.eye(3), atol=1e-8)


@pytest.mark.parametrize(
    ("source", "deposited"),
    [("4 * t * z / 480", np.array([0.25, 0.75]) * 0.02), (ts.Table([0, 1], [0.3, 0.3]), 0.03), (0.5, 0.05)],
)
def test_a_source_deposits_its_integral(source, deposited):
    sim = ts.Simulation(free_atoms(4096), ARGON)
    log = sim.run(idle(300, cells=(1, 1, 2), conductivity=0, source=source), duration=0.1, every=50)
    assert_allclose(energy_at(sim.state.electron_temperatures.ravel()) - energy_at(300), deposited, rtol=1e-9)
    assert np.ptp(log["conserved_energy"]) < 1e-8


def test_equal_electrons_go_on_and_others_start_afresh():
    sim, electrons = ts.Simulation(warm_argon(), ARGON, seed=1), ts.Electrons(900, cells=2, friction=50)
    sim.run(ts.Dynamics(FS, electrons=electrons), 20)
    cooled = sim.state.electron_temperatures
    sim.state.velocities = 2 * sim.state.velocities
    sim.run(ts.Dynamics(2 * FS, electrons=electrons), 0)
    assert cooled.max() < 800
    assert (sim.state.electron_temperatures == cooled).all()
    sim.run(ts.Dynamics(FS, electrons=ts.Electrons(cooled.mean(), cells=2)), 0)
    assert sim.state.electron_temperatures == pytest.approx(cooled.mean())
    sim.run(ts.Dynamics(FS), 1)
    assert sim.state.electron_energy == 0


def test_a_local_bath_spares_each_cell_and_heats_the_motion_within():
    system = mixed(free_atoms(4096), ["Ar", "Ne"])
    system = system.replace(positions=system.positions + 15, velocities=system.positions // 120 * 5)
    sim = ts.Simulation(system, ARGON, seed=1)
    sim.run(ts.Dynamics(FS, ts.LocalLangevin(500, friction=500, cells=4)), 20, every=20)
    corner = (system.positions >= 360).all(axis=1)
    masses, cells = system.masses[corner], sim.state.cell_temperatures()
    assert_allclose(masses @ sim.state.velocities[corner] / masses.sum(), 15, rtol=1e-8)
    assert (cells.atoms == 64).all()
    assert cells.lattice.mean() == pytest.approx(500, rel=4 * np.sqrt(2 / (3 * 63 * 64)))


def test_cells_have_the_temperatures_of_their_atoms():
    sim = ts.Simulation(warm_iron(), LONG_IRON)
    cells, positions = sim.state.cell_temperatures((1, 1, 3)), sim.state.positions
    middle = sim.state.of(ts.select(mask=np.abs(positions[:, 2] / sim.state.box[2, 2] - 0.5) < 1 / 6))
    assert cells.atoms[0, 0, 1] == middle.count
    assert cells.spin[0, 0, 1] == pytest.approx(middle.spin_temperature)
    assert cells.longitudinal[0, 0, 1] == pytest.approx(middle.longitudinal_temperature)


def test_a_quench_is_a_steepest_descent():
    system = warm_argon().replace(velocities=None)
    sim = ts.Simulation(system, ARGON)
    pull = sim.state.forces / system.masses[:, None] * constants.e / constants.atomic_mass * 1e-4
    sim.run(ts.Dynamics(40 * FS, ts.Quench()), 1)
    assert_allclose(sim.state.positions - system.positions, pull * (40 * FS) ** 2 / 2, atol=1e-9)
    log = sim.run(sim.dynamics, 50, every=1)
    assert (np.diff(log["potential_energy"]) < 0).all()
    assert not log["kinetic_energy"].any()


def test_looking_changes_nothing():
    def after(every):
        with ts.Simulation(warm_iron(), LONG_IRON, seed=1) as sim:
            sim.run(ts.Dynamics(FS, electrons=ts.Electrons(900, cells=3), max_move=0.005), 40, every=every)
            return bits(sim), sim.state.time, sim.state.electron_temperatures.tobytes()

    assert after(40) == after(3)


def use(dynamics, model=IRON, system=None):
    ts.Simulation(system or warm_iron(), model).run(dynamics, 1)


ELECTRONS, QUANTUM = ts.Electrons(300, cells=2), ts.QuantumLangevin(300)
STRETCHING = ts.Dynamics(FS, spin_bath=ts.LongitudinalLangevin(300, rate=50))


@pytest.mark.quick
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ts.Electrons(300, cells=(2, 2)), "three whole numbers"),
        (lambda: ts.Electrons(np.ones((2, 2, 3)), cells=2), r"shape \(2, 2, 2\)"),
        (lambda: ts.Electrons(300, cells=2, alpha=0.1, rate=3), "not both"),
        (lambda: ts.Electrons(300, cells=2, source="power*t"), "power"),
        (lambda: ts.Dynamics(FS, ts.Langevin(300), electrons=ELECTRONS), "bring their own baths"),
        (lambda: ts.Dynamics(FS, QUANTUM, electrons=ELECTRONS), "QuantumLangevin does not combine with electrons"),
        (lambda: ts.Dynamics(FS, QUANTUM, max_move=0.1), "QuantumLangevin does not combine with the adaptive step"),
        (lambda: ts.QuantumLangevin("300*t"), "cannot follow a schedule"),
        (lambda: ts.Dynamics(FS, ts.LocalLangevin(9, cells=3), electrons=ELECTRONS), "the same cells"),
        (lambda: use(ts.Dynamics(FS, electrons=ts.Electrons(300, cells=1000))), "4,096 cells"),
        (lambda: use(idle(1, cells=1), system=warm_iron().replace(box=None, periodic=False)), "with a box"),
        (lambda: use(STRETCHING), "need a Landau term"),
        (lambda: use(STRETCHING, LONG_IRON + ts.Exchange.bethe_slater(1, 1, 1, 3, offset=True)), "for unit vectors"),
        (lambda: use(STRETCHING, LONG_IRON + ts.Exchange.builtin("Fe", offset=False)), "the same offset"),
    ],
)
def test_what_cannot_work_is_refused(make, cause):
    with pytest.raises(ts.InputError, match=cause):
        make()


def test_cells_too_fine_for_the_step_are_warned_of():
    with pytest.warns(UserWarning, match="spreads more slowly"):
        ts.Simulation(warm_argon(), ARGON).run(idle(1, cells=4), 1)


def test_a_film_that_lies_beside_its_grid_is_told():
    film = ts.crystal("Ar", "fcc", a=5.3, repeat=(3, 3, 8)).replace(periodic=(True, True, False))
    sim = ts.Simulation(film.translate((0, 0, -21.2)), ts.LennardJones(0.0104, 3.4, 7.5))
    with pytest.warns(UserWarning, match="beyond it along z"):
        sim.iterate(ts.Dynamics(0.001, electrons=ts.Electrons(300, cells=(1, 1, 8))), 0)
