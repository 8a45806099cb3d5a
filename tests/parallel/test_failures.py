"""Whatever goes wrong, all ranks end, and one of them says why. None of these compiles a step."""

import os
import subprocess
import sys
import textwrap

import pytest

from tests.parallel.launching import ROOT, ended, printed_by, started

START = """
import time
import numpy as np
import tisim as ts
rank = ts.parallel.rank()
argon = ts.crystal("Ar", "fcc", a=5.3, repeat=4)
model = ts.LennardJones(0.0104, 3.4, 7.5)
"""


def script(ranks, folder, body):
    return started(ranks, "-c", START + textwrap.dedent(body), folder=folder)


def failure(ranks, folder, body):
    status, printed = ended(script(ranks, folder, body))
    assert status != 0, printed
    assert printed.count("Traceback") == 1, printed
    return printed


def test_an_error_on_one_rank_stops_the_others_with_its_message(tmp_path):
    body = """
        if rank == 1:
            raise ValueError("no more" + " tea")
        ts.write("argon.extxyz", argon)
    """
    printed = failure(2, tmp_path, body)
    assert printed.startswith("On rank 1:")
    assert printed.endswith("ValueError: no more tea\n")
    assert not list(tmp_path.iterdir())


@pytest.mark.full
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("ts.Simulation(argon, model, seed=-1)", "seed must"),
        ("time.sleep(3600) if rank else 1 / 0", "ZeroDivisionError"),
        ("rank or ts.Simulation(argon, model, seed=1).state.forces", "has ended, and rank 0 still needs it"),
        ("ts.write(f'{rank}.extxyz', argon)", "rank 0 is writing 0.extxyz, and rank 1 is writing 1.extxyz"),
        ("ts.Simulation(argon, model, seed=rank).state.forces", "ranks 0 and 1 differ in the seed"),
        (
            "ts.Simulation(argon.replace(velocities=(rank, 0, 0)), model).state.forces",
            "differ in the System's velocities",
        ),
        ("ts.Simulation(argon, ts.LennardJones(1 + rank, 3, 7)).state.forces", "differ in the model"),
        ("ts.Simulation(argon, model).run(ts.Dynamics(0.001, ts.Langevin(9 + rank)), 1)", "differ in the Dynamics"),
        ("ts.Simulation(argon, model).minimize(0.1 + rank)", "differ in what to relax, or how far"),
    ],
    ids=[
        "on all",
        "the others are busy",
        "the others have left",
        "other calls",
        "seed",
        "system",
        "model",
        "bath",
        "goal",
    ],
)
def test_ranks_that_part_ways_never_hang(tmp_path, body, message):
    assert failure(3, tmp_path, body).count(message) == 1


@pytest.mark.full
def test_an_error_on_one_rank_ends_a_run_and_keeps_its_frames(tmp_path):
    body = """
        sim = ts.Simulation(argon, model)
        record = {"share": lambda state: 1 / ((state.step, rank) != (6, 1))}
        sim.run(ts.Dynamics(0.001), 10**9, every=2, record=record, outputs=[ts.LogFile("log.csv", 2)])
    """
    assert failure(2, tmp_path, body).count("ZeroDivisionError") == 1
    assert [line.split(",")[0] for line in (tmp_path / "log.csv").read_text().splitlines()] == ["step", "0", "2", "4"]


def test_what_cannot_be_split_is_refused_by_name_and_runs_alone(tmp_path):
    body = """
        salt = argon.replace(charges=np.resize([1, -1], len(argon)))
        iron = ts.crystal("Fe", "bcc", a=2.87, repeat=4, moment=(0, 0, 2))
        ball = ts.Sphere((9, 9, 9), 5, follow=True)
        attempts = [
            lambda: ts.Simulation(salt, ts.Coulomb(7)),
            lambda: ts.Simulation(salt.replace(periodic=False), ts.Coulomb(None)),
            lambda: ts.Simulation(argon, model + ts.Angles([(0, 1, 2)], k=1, theta0=2)),
            lambda: ts.Simulation(argon, model + ts.Constraints([(0, 1)], 3.75)),
            lambda: ts.Simulation(iron, ts.Exchange.builtin("Fe")).run(ts.MonteCarlo(300), 1),
            lambda: ts.Replicas([argon] * 2, model),
            lambda: ts.Simulation(argon, model).run(ts.Dynamics(0.001, ts.QuantumLangevin(9, group=ball)), 1),
        ]
        for attempt in attempts:
            try:
                attempt()
            except ts.InputError as error:
                rank or print(error)
        with ts.parallel.alone():
            attempts[0]()
            ts.write(f"{rank}.extxyz", argon)
    """
    lines = printed_by(script(2, tmp_path, body)).splitlines()
    names = (
        "coulomb term, which has an Ewald mesh",
        "no cutoff",
        "angles term",
        "Constraints",
        "MonteCarlo",
        "Replicas",
        "QuantumLangevin",
    )
    for line, name in zip(lines, names, strict=True):
        assert name in line
        assert "cannot be split among 2 MPI ranks" in line
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0.extxyz", "1.extxyz"]


@pytest.mark.full
def test_a_simulation_runs_only_among_the_ranks_that_made_it(tmp_path):
    body = """
        def show_refusal(action):
            try:
                action()
            except ts.InputError as error:
                rank or print(error)
        split = ts.Simulation(argon, model)
        with ts.parallel.alone():
            own = ts.Simulation(argon, model)
            show_refusal(lambda: split.run(ts.Dynamics(0.001), 1))
        show_refusal(own.minimize)
    """
    first, second = printed_by(script(2, tmp_path, body)).splitlines()
    assert "split among 2 ranks, so it cannot run within" in first
    assert "was made within" in second


@pytest.mark.full
@pytest.mark.parametrize(
    ("arguments", "message"),
    [("run missing.data", "missing.data"), ("run --stepz", "--stepz"), ("run --view", "window"), ("bench", "bench")],
)
def test_the_command_fails_with_one_line(tmp_path, arguments, message):
    status, printed = ended(started(2, "-m", "tisim", *arguments.split(), folder=tmp_path))
    assert status != 0
    [line] = printed.splitlines()
    assert line.startswith("tisim: error: ")
    assert message in line


@pytest.mark.full
@pytest.mark.parametrize(
    ("hide", "message"), [("sys.modules['mpi4py'] = None", 'pip install "tisim[mpi]"'), ("", "use the mpirun of")]
)
def test_ranks_without_a_fitting_library_say_so(hide, message):
    """Or each would run the whole simulation, and write the same files."""
    pytest.importorskip("mpi4py")
    command = [sys.executable, "-c", f"import sys\n{hide}\nimport tisim\ntisim.init('cpu')"]
    environment = os.environ | {"OMPI_COMM_WORLD_SIZE": "2"}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert message in done.stderr
