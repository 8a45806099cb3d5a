import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tisim as ts
from tests.analysis.lammps_computes import lammps_with
from tisim import analysis
from tisim.scenarios.solids import mixed, warm_iron


def walk(frames, atoms=300):
    """Steps of variance 0.25 Å² on each axis, far from the origin."""
    steps = np.random.default_rng(0).normal(0, 0.5, (frames, atoms, 3))
    return 1e4 + np.random.default_rng(1).uniform(0, 12, (atoms, 3)) + steps.cumsum(axis=0)


@pytest.mark.portable
@pytest.mark.parametrize(("max_lag", "origin_every"), [(None, 1), (4, 1), (7, 3), (2, 5), (None, None), (50, 2)])
def test_displacements_over_origins_and_lags(max_lag, origin_every, double):
    positions = walk(14)
    frames = (ts.System("Ar", one) for one in positions)
    result = analysis.msd(frames, interval=0.5, max_lag=max_lag, origin_every=origin_every)
    lags = range(min(max_lag or 13, 13) + 1)
    squares = [((positions[lag:] - positions[: 14 - lag])[:: origin_every or 14] ** 2).mean(axis=1) for lag in lags]
    assert_allclose(result.time, 0.5 * np.array(lags))
    assert_array_equal(result.origins, [len(one) for one in squares])
    assert_allclose(result.components, [one.mean(axis=0) for one in squares], rtol=1e-10 if double else 1e-6)
    assert_allclose(result.values, result.components.sum(axis=1))


def test_displacements_without_drift_are_those_of_lammps():
    system = mixed(warm_iron(), ["Al", "W"])
    system = system.replace(velocities=system.velocities + 2 * system.types[:, None])
    commands = "compute it all msd com yes\nthermo_style custom step c_it[4]\nfix move all nve\ntimestep 0.01"
    with lammps_with(system, 1.0, commands) as engine:
        engine.command("run 300")
        expected = engine.numpy.extract_compute("it", 0, 1).copy()
    frames = [system.replace(positions=system.positions + time * system.velocities) for time in np.arange(13) / 4]
    result = analysis.msd(frames, interval=0.25, remove_drift=True)
    assert_allclose([*result.components[-1], result.values[-1]], expected, rtol=1e-10)

    wrapped = [frame.wrap() for frame in frames]
    assert_allclose(analysis.msd(wrapped, interval=0.25, remove_drift=True, unwrap=True).values, result.values)
    with pytest.warns(UserWarning, match="unwrap=True"):
        analysis.msd(wrapped, interval=0.25)

    heavy = analysis.msd(frames, interval=0.25, group=ts.select(species="W"))
    assert_allclose(heavy.values, (system.velocities[system.types == 1] ** 2).sum(axis=1).mean() * heavy.time**2)


def test_a_random_walk_has_its_diffusion_coefficient_and_frames_are_let_go():
    alive = weakref.WeakSet()

    def frames():
        for positions in walk(60, 2000):
            assert len(alive) <= 2
            alive.add(frame := ts.System("Ar", positions * [1, 1, 0]))
            yield frame

    result = analysis.msd(frames(), interval=0.1, max_lag=10)
    assert_allclose(result.diffusion_coefficient(axes="xy"), 0.25 / 0.1 / 2, rtol=0.02)
    assert_allclose(result.diffusion_coefficient(start=0.2, end=1.0), 0.25 / 0.1 / 3, rtol=0.02)
    with pytest.raises(ts.InputError, match="end at 1 ps"):
        result.diffusion_coefficient(end=2)


@pytest.mark.portable
def test_turning_velocities_and_spins(double):
    phases, rate, times = np.linspace(0, 5, 90), 3.0, 0.02 * np.arange(25)
    is_magnetic = (np.arange(90) % 3 > 0)[:, None]
    cones = [np.column_stack([np.cos(phases + rate * t), np.sin(phases + rate * t), np.ones(90)]) for t in times]
    frames = [ts.System("Fe", np.zeros((90, 3)), velocities=2 * cone, moments=is_magnetic * cone) for cone in cones]
    tolerance = 1e-12 if double else 1e-6

    velocities = analysis.velocity_autocorrelation(frames, interval=0.02)
    assert_allclose(velocities.values, 4 * (np.cos(rate * times) + 1), rtol=tolerance)
    exact = 4 / 3 * (np.sin(rate * 0.4) / rate + 0.4)
    assert_allclose(velocities.diffusion_coefficient(end=0.4), exact, rtol=(rate * 0.02) ** 2 / 12)
    spins = analysis.spin_autocorrelation(frames, interval=0.02)
    assert_allclose(spins.values, (np.cos(rate * times) + 1) / 2, rtol=tolerance)
