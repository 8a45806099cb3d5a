"""Dynamics and Monte Carlo under terms beyond linear exchange, against closed forms and each other."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import tisim as ts
from tests.cases import GYROMAGNETIC, MU_B, G, bits, free_atoms
from tisim.scenarios.solids import ARGON, IRON, LONG_IRON, magnetic_alloy, moving, rattled, warm_iron
from tisim.scenarios.terms import DENSE_LANDAU, MAGNETIC_PAIRS

FS = 1 * ts.fs


def nonlinear(strength=1.0):
    return (
        ts.Exchange(
            "j*exp(2.5 - r)", 3.5, convention="lammps", offset=True, j={p: 9 * j for p, j in MAGNETIC_PAIRS.items()}
        )
        + ts.Biquadratic("k*(3.5 - r)^2", 3.5, offset=True, k=0.004 * strength)
        + ts.DMI("d*(3.5 - r)^2", 3.5, d=0.004 * strength)
        + ts.Anisotropy(0.02 * strength, axis=(1, 2, 3))
    )


def test_terms_that_are_not_linear_keep_the_step_reversible_and_of_second_order():
    system = moving(magnetic_alloy(), 1.0)

    def energy_error(parts):
        sim = ts.Simulation(system, nonlinear(4))
        log = sim.run(ts.Dynamics(2 * FS / parts, spin_substeps=6), 20 * parts, every=2 * parts)
        assert np.abs(sim.state.moments - system.moments).max() > 1
        sim.state.velocities, sim.state.moments = -sim.state.velocities, -sim.state.moments
        sim.run(sim.dynamics, 20 * parts, every=1000)
        assert_allclose(sim.state.positions, system.positions, atol=1e-7)
        assert_allclose(-sim.state.moments, system.moments, atol=1e-5)
        return np.ptp(log["total_energy"])

    assert energy_error(1) / energy_error(2) == pytest.approx(4, rel=0.15)


@pytest.mark.portable(costly=True)
def test_a_rigid_lattice_keeps_its_energy_under_them():
    sim = ts.Simulation(magnetic_alloy(), nonlinear())
    log = sim.run(ts.Dynamics(FS, move_atoms=False), 10, every=2)
    assert np.ptp(log["potential_energy"]) < 1e-3 * np.ptp(log["energy_exchange"])


def test_sublattices_with_moments_one_to_four_reach_the_bath_and_agree_with_monte_carlo():
    system = rattled(ts.crystal(["Fe", "Ni"], "B2", a=2.9, repeat=4, moment={"Fe": (0, 0, 4), "Ni": (0, 0, -1)}))
    bath = ts.Dynamics(2 * FS, spin_bath=ts.SpinLangevin(200, alpha=0.3), move_atoms=False)
    record = {
        name: lambda state, name=name: state.of(ts.select(species=name)).spin_temperature for name in system.labels
    }
    energies = []
    for dynamics, steps, every in ((bath, 2000, 5), (ts.MonteCarlo(200), 1000, 2)):
        with ts.Simulation(system, nonlinear(), seed=1) as sim:
            sim.run(dynamics, steps // 5, every=steps)
            log = sim.run(dynamics, steps, every=every, record=record)
        for name in system.labels:  # the mean of a ratio is too high by about 1/N
            assert log.mean(name).value == pytest.approx(200, rel=0.03)
        energies.append(log.mean("potential_energy", blocks=10))
    assert abs(energies[0].value - energies[1].value) < 4 * np.hypot(energies[0].error, energies[1].error)


@pytest.mark.parametrize(
    "dynamics",
    [
        ts.MonteCarlo(900, vary_lengths=True),
        ts.Dynamics(FS, spin_bath=ts.LongitudinalLangevin(900, rate=58.8), move_atoms=False),
    ],
    ids=["sweeps", "bath"],
)
def test_free_moments_sample_the_landau_well(dynamics):
    sim = ts.Simulation(free_atoms(4096, moments=(0, 0, 2.2)), LONG_IRON, seed=1)
    sim.run(dynamics, 200, every=200)
    s = np.linspace(0, 3, 3001)
    weights = s**2 * np.exp((0.744824 * s**2 - 0.345295 * s**4 + 0.00790205 * s**6) / (ts.kB * 900))
    below = integrate.cumulative_trapezoid(weights, initial=0)
    lengths = np.linalg.norm(sim.state.moments, axis=1) / G
    assert stats.kstest(lengths, lambda x: np.interp(x, s, below / below[-1])).pvalue > 1e-3


def test_forces_follow_lengths_that_change_in_a_dense_landau_well():
    sim = ts.Simulation(warm_iron(), IRON + DENSE_LANDAU, seed=1)
    electrons = ts.Electrons(900, cells=1, friction=0)
    log = sim.run(ts.Dynamics(0.25 * FS, electrons=electrons), 100, every=10)
    assert np.ptp(log["total_energy"]) < 1e-3 * np.ptp(log["energy_landau"])
    sim.run(ts.Dynamics(FS, electrons=electrons, move_atoms=False), 5)
    forces, snapshot = sim.state.forces, sim.snapshot()
    sim.close()
    assert_allclose(forces, ts.Simulation(snapshot, IRON + DENSE_LANDAU).state.forces, atol=1e-11)


def test_spin_transfer_and_a_field_in_space_and_time_turn_free_spins():
    system, start, time = free_atoms(2, moments=(2 * np.sin(2.0), 0, 2 * np.cos(2.0))), 2.0, 0.2
    model = ts.SpinTransfer((0, 0, 1), damping_like=20, field_like=5) + ts.Zeeman((0, 0, "b*z*t"), b=10)
    sim = ts.Simulation(system, model)
    sim.run(ts.Dynamics(0.2 * FS, move_atoms=False), duration=time, every=1000)
    turned = GYROMAGNETIC * (5 * time + 10 * system.positions[:, 2] * time**2 / 2)
    polar = np.full(2, 2 * np.arctan(np.tan(start / 2) * np.exp(-GYROMAGNETIC * 20 * time)))
    expected = np.column_stack([np.sin(polar) * np.cos(turned), np.sin(polar) * np.sin(turned), np.cos(polar)])
    assert_allclose(sim.state.moments, 2 * expected, atol=5e-5)


def test_listed_bonds_move_spins_as_the_same_exchange_by_distance_does():
    cell = ts.crystal("Fe", "bcc", a=2.8665)
    corners = [(0, 1, (-a, -b, -c), 0.01) for a in (0, 1) for b in (0, 1) for c in (0, 1)]
    system = warm_iron().replace(velocities=None, positions=ts.crystal("Fe", "bcc", a=2.8665, repeat=4).positions)
    listed = ts.BondExchange(ts.BondExchange.bonds(cell, corners, convention="tb2j"), system)

    def after(model, dynamics):
        with ts.Simulation(system, model, seed=1) as sim:
            sim.run(dynamics, 10)
            return sim.state.moments

    by_distance = ts.Exchange("j", 2.6, convention="lammps", offset=False, j=0.02)
    for dynamics in (ts.Dynamics(FS, move_atoms=False), ts.MonteCarlo(500)):
        assert_allclose(after(listed, dynamics), after(by_distance, dynamics), atol=1e-7)


@pytest.mark.portable
def test_sweeps_draw_the_langevin_function_and_spare_pinned_spins():
    system, pinned = free_atoms(4096, moments=(0, 2, 0)), ts.select(indices=[7])
    sim = ts.Simulation(system, IRON + ts.Zeeman((0, 0, 300)), seed=1)
    log = sim.run(ts.MonteCarlo(400, pinned=pinned), 2)
    x, along = 2 * MU_B * 300 / (ts.kB * 400), sim.state.moments[:, 2] / 2
    assert abs(along.mean() - (1 / np.tanh(x) - 1 / x)) < 4 * stats.sem(along)
    assert sim.state.moments[7].tolist() == [0, 2, 0]
    assert (log["step"][-1], log["time"][-1]) == (2, 0)


def test_looking_does_not_change_the_sweeps():
    def after(every):
        with ts.Simulation(warm_iron(), IRON, seed=1) as sim:
            sim.run(ts.MonteCarlo(900), 12, every=every)
            return bits(sim)

    assert after(12) == after(1)


DRIVEN = IRON + ts.SpinTransfer((0, 0, 1), damping_like=1)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ts.Simulation(warm_iron(), ARGON).run(ts.MonteCarlo(1), 1), "MonteCarlo moves only spins"),
        (lambda: ts.Simulation(warm_iron(), IRON).run(ts.MonteCarlo(1), duration=1), "time stands still"),
        (lambda: ts.Simulation(warm_iron(), IRON).run(ts.MonteCarlo(1, vary_lengths=True), 1), "Landau"),
        (lambda: ts.Simulation(warm_iron(), DRIVEN).run(ts.MonteCarlo(1), 1), "SpinTransfer.* has none"),
        (lambda: ts.Simulation(warm_iron(), DRIVEN).minimize(move_spins=True), "SpinTransfer.* has none"),
    ],
)
def test_what_cannot_be_sampled_is_refused(make, cause):
    with pytest.raises(ts.InputError, match=cause):
        make()
