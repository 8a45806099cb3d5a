"""Free spins and free atoms, against closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import constants, stats

import tisim as ts
from tests.cases import GYROMAGNETIC, MU_B, free_atoms
from tisim.scenarios.solids import ARGON, IRON


@pytest.mark.parametrize("alpha", [0, 0.3])
def test_precession_and_damping(alpha):
    lengths, field, time, start = np.array([0.5, 2.2, 0]), 50.0, 0.4, 2.0
    system = free_atoms(3, moments=np.outer(lengths, (np.sin(start), 0, np.cos(start))))
    sim = ts.Simulation(system, ts.Zeeman((0, 0, field)))
    bath = ts.SpinLangevin(0, alpha=alpha) if alpha else None
    sim.run(ts.Dynamics(1 * ts.fs, spin_bath=bath, move_atoms=False), duration=time, every=1000)
    turned = GYROMAGNETIC * field * time
    polar = 2 * np.arctan(np.tan(start / 2) * np.exp(-alpha * turned))
    direction = np.sin(polar) * np.cos(turned), np.sin(polar) * np.sin(turned), np.cos(polar)
    assert_allclose(sim.state.moments, np.outer(lengths, direction), atol=2e-5)


def test_unequal_moments_each_follow_the_langevin_function():
    lengths, field, temperature = np.resize([1.0, 4.0], 4096), 300.0, 400.0
    sim = ts.Simulation(free_atoms(4096, moments=np.outer(lengths, (0, 0, 1))), ts.Zeeman((0, 0, field)), seed=1)
    dynamics = ts.Dynamics(1 * ts.fs, spin_bath=ts.SpinLangevin(temperature, alpha=0.3), move_atoms=False)
    sim.run(dynamics, 300, every=300)
    along = np.mean([sample.moments[:, 2] / lengths for sample in sim.iterate(dynamics, 600, every=100)], axis=0)
    for length in (1.0, 4.0):
        x, values = length * MU_B * field / (ts.kB * temperature), along[lengths == length]
        assert abs(values.mean() - (1 / np.tanh(x) - 1 / x)) < 4 * stats.sem(values)


def test_spins_in_no_field_diffuse_and_stay_finite():
    sim = ts.Simulation(free_atoms(4096, moments=(0, 0, 2.2)), IRON, seed=1)
    sim.run(ts.Dynamics(1 * ts.fs, spin_bath=ts.SpinLangevin(300, alpha=0.1), move_atoms=False), 100, every=100)
    rate = 2 * 0.1 * GYROMAGNETIC * ts.kB * 300 / (2.2 * MU_B)
    along = sim.state.moments[:, 2] / 2.2
    assert abs(along.mean() - np.exp(-rate * 0.1)) < 4 * stats.sem(along)
    assert sim.state.spin_temperature == 0


@pytest.mark.portable
def test_the_lattice_bath_gives_independent_maxwell_velocities_at_any_friction():
    masses = np.resize([4.0, 200.0], 4096)
    sim = ts.Simulation(free_atoms(4096, masses=masses), ARGON, seed=1)
    sim.run(ts.Dynamics(2 * ts.fs, ts.Langevin(500, friction=1000)), 8, every=8)
    widths = np.sqrt(constants.k * 500 / (masses * constants.atomic_mass)) / 100
    scaled = sim.state.velocities / widths[:, None]
    assert stats.kstest(scaled.ravel(), "norm").pvalue > 1e-3
    assert_allclose(np.cov(np.hstack([scaled[::2], scaled[1::2]]).T), np.eye(6), atol=4 * np.sqrt(2 / 2048))


def test_friction_is_a_rate():
    sim = ts.Simulation(free_atoms(2, velocities=(1, 2, 3)), ARGON)
    sim.run(ts.Dynamics(5 * ts.fs, ts.Langevin(0, friction=4)), duration=0.25)
    assert_allclose(sim.state.velocities[0], np.exp(-1) * np.array([1, 2, 3]), rtol=1e-12)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ts.Dynamics(0), "dt must be positive"),
        (lambda: ts.Dynamics("1 fs"), "dt must be a finite number"),
        (lambda: ts.Langevin(-1), "temperature must be at least 0"),
        (lambda: ts.SpinLangevin(300, alpha=-0.1), "alpha must be positive"),
        (lambda: ts.Dynamics(1e-3, ts.SpinLangevin(300)), "thermostat must be a Langevin"),
        (lambda: ts.Dynamics(1e-3, ts.Langevin(300), move_atoms=False), "thermostat has no effect"),
        (lambda: ts.Dynamics(1e-3, restore_kinetic_energy=True), "unless remove_momentum"),
        (lambda: ts.Dynamics(1e-3, move_atoms=False, move_spins=False), "nothing would move"),
        (
            lambda: ts.Simulation(free_atoms(2), ARGON).run(ts.Dynamics(1e-3, None, ts.SpinLangevin(1)), 1),
            "magnetic term",
        ),
    ],
)
def test_bad_dynamics_are_refused(make, cause):
    with pytest.raises(ts.InputError, match=cause):
        make()
