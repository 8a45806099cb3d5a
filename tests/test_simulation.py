import re
from pathlib import Path

import ase.io
import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tests.cases import bits
from tisim.kernels.stages import run_on_four, run_on_two
from tisim.scenarios.solids import ARGON, HEAT, IRON, warm_argon, warm_iron

VERLET = ts.Dynamics(5 * ts.fs)


def test_the_readme_example(tmp_path, monkeypatch):
    example = re.search(r"```python\n(.*?)```", (Path(__file__).parents[1] / "README.md").read_text(), re.DOTALL)[1]
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(example, names)
    assert names["log"]["spin_temperature"][-20:].mean() == pytest.approx(600, rel=0.05)
    assert [frame.info["step"] for frame in ase.io.read("iron.extxyz", ":")] == [0, 500, 1000, 1500, 2000]


def test_rows_fall_on_multiples_and_on_both_ends():
    sim = ts.Simulation(warm_argon(), ARGON)
    assert sim.run(VERLET, 7, every=5)["step"].tolist() == [0, 5, 7]
    log = sim.run(ts.Dynamics(10 * ts.fs), duration=0.09, every=5)
    assert log["step"].tolist() == [7, 10, 15, 16]
    assert_allclose(log["time"], [0.035, 0.065, 0.115, 0.125])


def test_until_ends_a_run_at_a_row():
    log = ts.Simulation(warm_argon(), ARGON).run(VERLET, until=lambda state: state.step >= 7, every=3)
    assert log["step"].tolist() == [0, 3, 6, 9]


def test_samples_stay_as_they_were():
    sim = ts.Simulation(warm_argon(), ARGON)
    samples, seen = [], []
    for sample in sim.iterate(VERLET, 5, every=2):
        samples.append(sample)
        seen.append((sim.state.time, sim.state.total_energy, sim.state.positions.tolist(), sim.state.forces.tolist()))
    sim.close()
    assert [sample.step for sample in samples] == [2, 4, 5]
    assert [(one.time, one.total_energy, one.positions.tolist(), one.forces.tolist()) for one in samples] == seen
    with pytest.raises(ts.InputError, match="sample cannot be changed"):
        samples[0].velocities = (0, 0, 0)


def test_an_edit_gives_what_a_fresh_simulation_would():
    sim = ts.Simulation(warm_iron(), IRON, seed=3)
    sim.run(HEAT, 5)
    sim.state.positions = sim.state.positions * 1.01
    before = sim.state.positions
    sim.state.box = sim.state.box * 1.01
    assert (sim.state.positions == before).all()
    edited = sim.snapshot()
    sim.run(HEAT, 5)
    expected = bits(sim)
    sim.close()

    fresh = ts.Simulation(edited, IRON, seed=3)
    fresh.state.step = 5
    fresh.run(HEAT, 5)
    assert bits(fresh) == expected


def test_changing_the_dynamics_keeps_the_velocities():
    sim = ts.Simulation(warm_iron(), IRON, seed=3)
    sim.run(HEAT, 5)
    before = sim.state.velocities
    sim.run(ts.Dynamics(1e-12), 1)
    assert_allclose(sim.state.velocities, before, atol=1e-8)


def test_noise_goes_on_past_32_bit_steps():
    def velocities(first, parts):
        sim = ts.Simulation(warm_iron(), IRON, seed=3)
        sim.state.step = first
        for steps in parts:
            sim.run(HEAT, steps, every=2**40)
        assert sim.state.step == first + 6
        return sim.state.velocities.tolist()

    assert velocities(2**32 - 3, [6]) == velocities(2**32 - 3, [4, 2]) != velocities(2**33 - 3, [6])


def test_drawn_velocities_and_degrees_of_freedom():
    system = warm_argon()
    sim = ts.Simulation(system, ARGON, seed=1)
    sim.draw_velocities(80)
    first = sim.state.velocities
    assert sim.state.kinetic_energy == pytest.approx(1.5 * len(system) * ts.kB * 80)
    assert sim.state.temperature == pytest.approx(80)
    assert np.abs(sim.state.momentum).max() < 1e-10
    sim.run(VERLET, 0)
    assert sim.state.temperature == pytest.approx(80 * 256 / 255)
    sim.draw_velocities(80)
    assert sim.state.temperature == pytest.approx(80)
    assert abs(np.corrcoef(first.ravel(), sim.state.velocities.ravel())[0, 1]) < 0.2


def test_scalars_of_a_known_crystal():
    system = ts.crystal("Fe", "bcc", a=2.8665, repeat=4, moment=(0, 0, 2.2))
    state = ts.Simulation(system.replace(moments=system.moments * (np.arange(128) % 2)[:, None]), IRON).state
    assert state.density == pytest.approx(7.874, abs=1e-3)
    assert_allclose(state.magnetization, (0, 0, 2.2))


def test_other_sizes_and_parameters_compile_nothing():
    def run(repeat, epsilon, temperature):
        with ts.Simulation(warm_argon(repeat), ts.LennardJones(epsilon, 3.4, 7.5)) as sim:
            sim.run(ts.Dynamics(epsilon / 5, ts.Langevin(temperature)), 2)
        return [len(kernel._primal.compiled_kernels) for kernel in (run_on_two, run_on_four)]

    assert run(4, 0.01, 50) == run(7, 0.02, 90)


def test_two_live_simulations_do_not_disturb_each_other():
    first, second = (ts.Simulation(warm_argon(), ARGON) for _ in range(2))
    for sim, steps in ((first, 3), (second, 8), (first, 5)):
        sim.run(VERLET, steps)
    assert_allclose(first.state.velocities, second.state.velocities, atol=1e-12)


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda sim: sim.run(VERLET), "either steps or a duration"),
        (lambda sim: sim.run(VERLET, 5, duration=1), "either steps or a duration"),
        (lambda sim: sim.run(VERLET, 2.5), "whole number"),
        (lambda sim: sim.run(VERLET, 5, every=0), "every must be at least 1"),
        (lambda sim: sim.run(100, 5), "expected a Dynamics"),
        (lambda sim: sim.run(VERLET, 5, outputs="a.extxyz"), "Trajectory"),
        (lambda sim: sim.iterate(VERLET, -1), "steps must be at least 0"),
        (lambda sim: setattr(sim.state, "positions", np.zeros((3, 3))), r"shape \(256, 3\)"),
        (lambda sim: setattr(sim.state, "velocities", np.full((256, 3), np.nan)), "finite"),
        (lambda sim: setattr(sim, "model", IRON), "no functions for the species 'Ar'"),
        (lambda sim: sim.draw_velocities(-1), "at least 0"),
        (lambda sim: ts.Simulation(sim.snapshot().to_ase(), ARGON), "from_ase"),
        (lambda sim: ts.Simulation(sim.snapshot(), ARGON, seed=-1), "seed"),
    ],
)
def test_bad_arguments_are_refused_and_lose_nothing(act, cause):
    sim = ts.Simulation(warm_argon(), ARGON)
    sim.run(VERLET, 1)
    before = bits(sim)
    with pytest.raises(ts.InputError, match=cause):
        act(sim)
    assert bits(sim) == before


def test_edits_that_would_do_nothing_fail_aloud():
    sim = ts.Simulation(warm_argon(), ARGON)
    with pytest.raises(ValueError, match="read-only"):
        sim.state.positions[0] += 1
    with pytest.raises(AttributeError):
        sim.state.position = 0
    with pytest.raises(AttributeError):
        sim.state.temperature = 300
    sim.close()
    with pytest.raises(ts.InputError, match="closed"):
        sim.run(VERLET, 1)
