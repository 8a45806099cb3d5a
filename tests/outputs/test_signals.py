import json
import signal

import pytest

import tisim as ts
from tests.cases import bits
from tisim.scenarios.solids import ARGON, warm_argon

DYNAMICS = ts.Dynamics(10 * ts.fs, ts.Langevin(300))


@pytest.mark.parametrize(("number", "raised"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)])
def test_a_signal_ends_a_run_cleanly(number, raised, tmp_path):
    def send(state):
        if state.step == 6:
            signal.raise_signal(number)
        return 0

    with ts.Simulation(warm_argon(), ARGON, seed=1) as sim:
        sim.run(DYNAMICS, 30)
        expected = bits(sim)
    handler, sim = signal.getsignal(number), ts.Simulation(warm_argon(), ARGON, seed=1)
    outputs = [ts.LogFile(tmp_path / "log.csv", 1), ts.Checkpoint(tmp_path / "a.ckpt", 1000)]
    with pytest.raises(raised):
        sim.run(DYNAMICS, 30, every=3, record={"send": send}, outputs=outputs)
    assert signal.getsignal(number) == handler
    assert len((tmp_path / "log.csv").read_text().splitlines()) == 2 + sim.state.step == 9
    assert ts.Simulation.load(tmp_path / "a.ckpt").state.step == 7
    sim.run(DYNAMICS, 23)
    assert bits(sim) == expected


def test_a_second_ctrl_c_does_not_wait():
    def hang(state):
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)
        pytest.fail("it went on")

    with pytest.raises(KeyboardInterrupt):
        ts.Simulation(warm_argon(), ARGON).run(DYNAMICS, 5, until=hang)


def test_a_profile_counts_families_and_changes_nothing(tmp_path):
    with ts.Simulation(warm_argon(), ARGON, seed=1) as sim:
        sim.run(DYNAMICS, 30, every=10)
        expected = bits(sim)
    sim = ts.Simulation(warm_argon(), ARGON, seed=1)
    with ts.Profile() as profile:
        sim.run(DYNAMICS, 30, every=10)
    assert bits(sim) == expected
    assert profile.families["reports"].calls == 4
    assert profile.families["forces and motion"].calls >= 30
    assert 0 < sum(family.seconds for family in profile.families.values()) < profile.seconds
    assert "neighbour lists" in str(profile)
    profile.save(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert len(events) == sum(family.calls for family in profile.families.values())
    assert all(event["ph"] == "X" and event["dur"] > 0 <= event["ts"] for event in events)
