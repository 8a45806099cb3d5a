"""The first rank writes for all, and a checkpoint loads on any number of them."""

import json
import signal
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tests.parallel.launching import ended, printed_by, started
from tests.parallel.scenarios import drifting
from tisim.scenarios.solids import HEAT, IRON, warm_iron

pytestmark = pytest.mark.full

GO_ON = """
import tisim as ts
ts.init("cpu", "double", threads=1)
files = [ts.Trajectory("run.extxyz", 5, overwrite=True)]
sim = ts.Simulation.load("run.ckpt", outputs=files)
sim.run(sim.dynamics, 10, outputs=[*files, ts.Checkpoint("run.ckpt", 10)])
"""


def test_a_run_goes_from_one_process_to_three_ranks_to_two_and_back(tmp_path):
    system = drifting(warm_iron((9, 7, 5)))
    with ts.Simulation(system, IRON, seed=7) as sim:
        sim.run(HEAT, 10, outputs=[ts.Trajectory(tmp_path / "run.extxyz", 5), ts.Checkpoint(tmp_path / "run.ckpt", 10)])
        expected = [state.snapshot() for state in sim.iterate(HEAT, 30, every=5)]
    for ranks in (3, 2):
        printed_by(started(ranks, "-c", GO_ON, folder=tmp_path))
    with ts.Simulation.load(tmp_path / "run.ckpt") as sim:
        assert sim.state.step == 30
        sim.run(sim.dynamics, 10)
        for name in ("positions", "velocities", "moments"):
            # The spins' rounds are planned anew on loading, and stop at an error of 1e-8.
            assert_allclose(getattr(sim.state, name), getattr(expected[-1], name), rtol=0, atol=1e-6)
    for frame, snapshot in enumerate(expected[:4], start=3):
        assert_allclose(ts.read(tmp_path / "run.extxyz", frame).positions, snapshot.positions, rtol=0, atol=1e-6)
    assert (tmp_path / "run.extxyz").read_text().count("Lattice") == 7


def command(ranks, folder, arguments):
    return started(ranks, "-m", "tisim", *arguments.split(), "--arch=cpu", "--precision=double", folder=folder)


def log_in(folder):
    return np.genfromtxt(folder / "log.csv", delimiter=",", skip_header=1)


def test_the_command_runs_and_resumes_on_ranks(tmp_path):
    printed_by(command(1, tmp_path, "run --steps 20 --every 5 --seed 3 --out one"))
    assert printed_by(command(2, tmp_path, "run --steps 10 --every 5 --seed 3")).count("1,024 atoms") == 1
    printed_by(command(3, tmp_path, "run --resume --steps 20"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["one", "tisim-run"]
    assert_allclose(log_in(tmp_path / "tisim-run"), log_in(tmp_path / "one"), rtol=1e-6, atol=1e-6)
    record = json.loads((tmp_path / "tisim-run" / "run.json").read_text())
    assert (record["ranks"], record["resumed"][0]["ranks"]) == (2, 3)


def test_the_command_relaxes_on_ranks(tmp_path):
    ts.write(tmp_path / "iron.extxyz", warm_iron((6, 5, 4)).replace(moments=None))
    printed_by(command(2, tmp_path, "relax iron.extxyz --out out"))
    with ts.Simulation(ts.read(tmp_path / "out" / "relaxed.extxyz"), ts.EAM.builtin("Fe")) as sim:
        assert np.linalg.norm(sim.state.forces, axis=1).max() < 1e-3


def test_a_signal_stops_all_ranks_at_one_step_with_a_checkpoint(tmp_path):
    process, log = command(2, tmp_path, "run --steps 1000000000 --every 7 --out out"), tmp_path / "out" / "log.csv"
    while process.poll() is None and not (log.exists() and log.read_text().count("\n") > 3):
        time.sleep(0.2)
    process.send_signal(signal.SIGTERM)
    printed = ended(process)[1]
    assert printed.count("tisim: stopped; to go on") == 1, printed
    assert 0 <= ts.Simulation.load(tmp_path / "out" / "run.ckpt").state.step - log_in(log.parent)[-1, 0] < 7
