"""The same seed gives the same bits, whatever the host does."""

import itertools

import numpy as np
import pytest

import tisim as ts
from tests.cases import bits
from tisim.engine import device
from tisim.engine.device import Loaded
from tisim.engine.launches import guesses, joined, queue
from tisim.fields.tiers import Tiers
from tisim.scenarios.solids import ARGON, IRON, moving, warm_argon, warm_iron

STEPS = 16
CASES = {
    "iron": (
        moving(warm_iron(), 14.0),
        IRON,
        ts.Dynamics(3 * ts.fs, ts.Langevin(9000, friction=10), ts.SpinLangevin(900, alpha=0.1)),
    ),
    "argon": (moving(warm_argon(), 4.0), ARGON, ts.Dynamics(10 * ts.fs, ts.Langevin(900), remove_momentum=True)),
}

pytestmark = pytest.mark.portable


@pytest.fixture(scope="module", params=CASES)
def case(request):
    system, model, dynamics = CASES[request.param]
    with ts.Simulation(system, model, seed=7) as sim:
        sim.run(dynamics, STEPS, every=STEPS)
        assert sim.list_statistics().builds > 2
        return (lambda seed=7: ts.Simulation(system, model, seed)), dynamics, bits(sim)


def test_reporting_and_splitting_change_nothing(case):
    make, dynamics, expected = case
    sim = make()
    assert np.isfinite(sim.state.forces).all()
    sim.run(dynamics, 5, every=1)
    sim.snapshot()
    sim.run(dynamics, 0)
    list(sim.iterate(ts.Dynamics(**vars(dynamics)), 4, every=3))
    sim.run(dynamics, STEPS - 9, every=5)
    assert bits(sim) == expected


def test_another_seed_gives_another_trajectory(case):
    make, dynamics, expected = case
    sim = make(seed=8)
    sim.run(dynamics, STEPS, every=STEPS)
    assert bits(sim) != expected


@pytest.mark.parametrize("name", CASES)
def test_rows_that_overflow_in_mid_run(name, monkeypatch):
    """A crystal implodes, so its rows keep growing. They are the only storage that can overflow."""
    system, model, dynamics = CASES[name]
    inwards = (system.positions.mean(axis=0) - system.positions) * 0.4 / (STEPS * dynamics.dt)
    system = system.replace(box=3 * system.box, velocities=inwards)
    size_rows, grown_at, results = Loaded.size_rows, [], []

    def record_growth(loaded, length):
        if loaded.status["overflowed"]:
            grown_at.append(loaded.status["first_step"][0] + loaded.status["step"])
        size_rows(loaded, length)

    monkeypatch.setattr(Loaded, "size_rows", record_growth)
    monkeypatch.setattr(device, "_ROW_GROWTH", 1.0)
    for room in (200, 1):
        assert not grown_at
        monkeypatch.setattr(Tiers, "expected_row_lengths", lambda *_, room=room: [room] * 3)
        with ts.Simulation(system, model, seed=7) as sim:
            sim.run(dynamics, STEPS, every=STEPS)
            results.append(bits(sim))
    assert grown_at[0] == 0
    assert grown_at[-1] > 0
    assert results[0] == results[1]


def test_wrong_guesses_of_the_host_change_nothing(case, monkeypatch):
    """Too few spin rounds are queued, and rebuilds are offered seldom."""
    make, dynamics, expected = case
    half_step = guesses._spin_half_step
    monkeypatch.setattr(guesses, "_spin_half_step", lambda loaded, baths: half_step(loaded, baths)[:1])
    joined_half, lengths = joined.half_step, itertools.cycle([1, 2])
    monkeypatch.setattr(joined, "half_step", lambda *given, **named: joined_half(*given, **named)[: next(lengths)])
    monkeypatch.setattr(queue, "_rebuild_gap", lambda *_: (5, 1.0))
    sim = make()
    sim.run(dynamics, STEPS, every=STEPS)
    assert bits(sim) == expected


def test_an_interrupt_stops_between_steps(case, monkeypatch):
    make, dynamics, expected = case
    sim = make()
    sim.run(dynamics, 2)
    stepping = sim._session.engine._queue
    parts = stepping._parts

    def interrupt():
        monkeypatch.undo()
        raise KeyboardInterrupt

    def interrupted_parts():
        return parts()._replace(rebuild=[*parts().rebuild, interrupt])

    monkeypatch.setattr(stepping, "_parts", interrupted_parts)
    with pytest.raises(KeyboardInterrupt):
        sim.run(dynamics, 100, every=100)
    assert sim.state.step == 3
    sim.run(dynamics, STEPS - 3, every=STEPS)
    assert bits(sim) == expected
