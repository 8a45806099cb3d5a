import csv

import ase.io
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import tisim as ts
from tests.cases import MU_B, free_atoms
from tisim.scenarios.solids import ARGON, HEAT, IRON, warm_argon, warm_iron


def test_rows_and_frames_by_time_and_for_a_group(tmp_path):
    sim, some = ts.Simulation(warm_argon(), ARGON), ts.select(indices=[3, 9])
    frames = ts.Trajectory(tmp_path / "a.xyz", interval=0.02, group=some)
    assert sim.run(ts.Dynamics(2 * ts.fs), duration=0.03, interval=0.01, outputs=[frames])["step"].tolist() == [
        0,
        5,
        10,
        15,
    ]
    assert sim.run(ts.Dynamics(3 * ts.fs), 10, interval=0.01, outputs=[frames])["step"].tolist() == [15, 19, 22, 25]
    written = ase.io.read(frames.path, ":")
    assert [frame.info["time"] for frame in written] == pytest.approx([0, 0.02, 0.042, 0.06])
    assert_allclose(written[-1].positions, sim.state.positions[[3, 9]], atol=1e-8)


def test_the_log_takes_tensors_groups_and_functions(tmp_path):
    sim, top = ts.Simulation(warm_iron(), IRON, seed=1), ts.Block((None, None, 5), None)
    record = {"top": lambda s: s.of(top).magnetization, "fastest": lambda s: np.abs(s.velocities).max()}
    log = sim.run(HEAT, 4, every=2, record=record, outputs=[ts.LogFile(tmp_path / "a.csv", 2, record=record)])
    state, members = sim.state, top.mask(warm_iron())
    assert (log["stress"][-1] == state.stress).all()
    assert (log["stress_yz"][-1], log["box_by"][-1]) == (state.stress[1, 2], state.box[1, 1])
    assert log["enthalpy"][-1] == pytest.approx(state.total_energy + state.pressure * state.volume / 160.21766)
    assert log["top_z"][-1] == pytest.approx(state.moments[members, 2].mean())
    last = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))[-1]
    assert [float(last[name]) for name in ("stress_yz (GPa)", "top_z", "fastest")] == pytest.approx(
        [log[name][-1] for name in ("stress_yz", "top_z", "fastest")]
    )

    part, rest = state.of(top), state.of(~top)
    assert part.count == members.sum()
    assert part.potential_energy + rest.potential_energy == pytest.approx(state.potential_energy)
    assert part.temperature == pytest.approx(2 * state.atom_kinetic_energies[members].mean() / (3 * ts.kB))
    assert_allclose(part.force, -rest.force, atol=1e-10)
    assert_allclose(part.center_of_mass, state.positions[members].mean(axis=0))


def test_a_recorded_name_may_begin_like_one_of_the_logs():
    log = ts.Simulation(warm_argon(), ARGON).run(ts.Dynamics(ts.fs), 1, record={"stress_ratio": lambda s: 0.5})
    assert log["stress_ratio"].tolist() == [0.5, 0.5]
    assert (log.units["stress_ratio"], log.units["stress_xy"]) == ("", "GPa")


def test_block_errors_allow_for_correlation():
    memory, rows = 0.9, 40_000
    series = 5 + lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=rows))
    series[:100] += 1000
    log = ts.Log([{"time": 0.01 * k, "x": value} for k, value in enumerate(series)])
    mean, error = log.mean("x", discard=1.0, blocks=100)
    assert error == pytest.approx(1 / (1 - memory) / np.sqrt(rows), rel=0.25)
    assert abs(mean - 5) < 3 * error


def test_the_heat_capacity_of_an_ideal_gas_at_constant_volume_and_pressure():
    gas = ts.crystal("Ar", "fcc", a=20, repeat=2)
    sim, bath = ts.Simulation(gas, ts.SoftHarmonic(0, 3), seed=1), ts.Langevin(300, friction=100)
    barostat = ts.Barostat(pressure=20 * ts.bar, tau=0.1)
    for dynamics, expected in (
        (ts.Dynamics(2 * ts.fs, bath), 48),
        (ts.Dynamics(2 * ts.fs, bath, barostat=barostat), 81),
    ):
        value, error = sim.run(dynamics, 10_000, every=10).heat_capacity(discard=0.5)
        assert abs(value / ts.kB - expected) < 3 * error / ts.kB < 0.35 * expected


def test_the_susceptibility_of_free_spins():
    field, temperature = 600.0, 400.0
    sim = ts.Simulation(free_atoms(200, moments=(0, 0, 2)), ts.Zeeman((0, 0, field)), seed=1)
    log = sim.run(ts.Dynamics(ts.fs, None, ts.SpinLangevin(temperature, alpha=0.5), move_atoms=False), 8000, every=10)
    x = 2 * MU_B * field / (ts.kB * temperature)
    expected = 2 * x / field * (x**-2 - np.sinh(x) ** -2)
    value, error = log.susceptibility(discard=0.2)
    assert abs(value - expected) < 3 * error < 0.3 * expected


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda sim: sim.run(ts.Dynamics(ts.fs), 40).heat_capacity(), "needs a run in equilibrium"),
        (lambda sim: sim.run(ts.Dynamics(ts.fs, ts.Langevin(9)), 40).susceptibility(), "spin_bath"),
        (lambda sim: sim.run(ts.Dynamics(ts.fs), 40).mean("pressure", discard=1), "0 rows are too few"),
        (lambda sim: sim.run(ts.Dynamics(ts.fs), 4, every=1, interval=1), "not both"),
        (lambda sim: sim.run(ts.Dynamics(ts.fs), 4, record={"x": lambda s: [0] * (s.step + 1)}), "shape"),
        (lambda sim: sim.run(ts.Dynamics(ts.fs), 4, until=lambda s: s.forces > 0), "not with an array"),
        (lambda sim: sim.run(ts.Dynamics(ts.fs), 4, record=["volume"]), "dict of names and functions"),
        (lambda sim: sim.run(ts.Dynamics(ts.fs), 4, record={"volume": len}), "its own 'volume'"),
        (lambda sim: sim.run(ts.Dynamics(ts.fs), 4, record={"box_cz": len}), "its own 'box_cz'"),
        (lambda sim: sim.run(ts.Dynamics(ts.fs), 4, record={"energy_top": len}), "begin with 'energy_'"),
        (lambda sim: sim.run(ts.Dynamics(ts.fs), 4, record={"x": lambda s: np.nan}), "recorded 'x'"),
    ],
)
def test_what_cannot_be_measured_is_refused(act, cause):
    with pytest.raises(ts.InputError, match=cause):
        act(ts.Simulation(warm_argon(), ARGON))
