import csv
import errno
import hashlib
import json
import signal
import subprocess
import sys
import time
import warnings

import ase.io
import numpy as np
import pytest

import tisim as ts
from tests import peer
from tests.cases import rms
from tisim.cli import main
from tisim.engine.descent import Descent
from tisim.scenarios.solids import rattled, warm_argon, warm_iron


@pytest.fixture
def tisim(backend, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: main([*line.split(), "--arch", backend.arch, "--precision", backend.precision])


def columns(path):
    rows = list(csv.DictReader(path.read_text().splitlines()))
    return {name: np.array([float(row[name]) for row in rows]) for name in rows[0]}


def test_run_heats_iron(tisim, tmp_path):
    assert tisim("run --steps 130 --every 50 --seed 1") == 0
    log = columns(tmp_path / "tisim-run" / "log.csv")
    assert log["step"].tolist() == [0, 50, 100, 130]
    assert log["temperature (K)"][0] == 0 < log["temperature (K)"][-1]
    assert log["magnetization_norm (muB)"][-1] < 2.0
    frames = ase.io.read(tmp_path / "tisim-run" / "trajectory.extxyz", ":")
    assert [frame.info["step"] for frame in frames] == [0, 50, 100, 130]
    assert (tmp_path / "tisim-run" / "plot.png").exists()

    assert tisim("run --steps 1 --out tisim-run") == 1
    assert tisim("run --steps 1") == 0
    assert len(columns(tmp_path / "tisim-run" / "log.csv")["step"]) == 4
    assert len(columns(tmp_path / "tisim-run-2" / "log.csv")["step"]) == 2


def test_run_on_a_data_file_that_lammps_wrote(tisim, tmp_path):
    potential, lammps = peer.POTENTIALS / "Fe_mm.eam.fs", peer.lammps()
    lammps.commands_string(f"""
        units metal
        lattice bcc 2.8553
        region box block 0 5 0 5 0 5
        create_box 1 box
        create_atoms 1 box
        pair_style eam/fs
        pair_coeff * * {potential} Fe
        run 0
        write_data {tmp_path}/my.data""")
    assert tisim(f"run my.data --potential {potential} --temperature 600 --steps 1500 --seed 1 --out out") == 0
    log = columns(tmp_path / "out" / "log.csv")
    assert log["potential_energy (eV)"][0] == pytest.approx(lammps.get_thermo("pe"), rel=1e-10)
    assert log["temperature (K)"][-80:].mean() == pytest.approx(600, rel=0.06)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run missing.data", "missing.data"),
        ("run argon.extxyz", "--potential"),
        ("run --potential Fe.eam", "needs a structure"),
        ("run --temperature -5", "temperature"),
        ("run --steps -1", "--steps"),
        ("run --resume", "no checkpoint"),
        ("relax argon.extxyz --pressure 1", "--cell"),
        ("relax argon.extxyz --out argon.extxyz/out", "argon.extxyz is a file"),
        ("relax argon.txt", "give --format as"),
        ("relax argon.extxyz --format data --species Ar", "not a header line"),
        ("relax argon.extxyz --species Ar", "--species is for"),
        ("bench water", "'water'"),
    ],
)
def test_an_error_is_one_line_and_leaves_no_folder(tisim, tmp_path, capsys, line, cause):
    warm_argon().to_ase().write(tmp_path / "argon.extxyz")
    assert tisim(line) == 1
    error = capsys.readouterr().err
    assert error.startswith("tisim: error: ")
    assert cause in error
    assert error.count("\n") == 1
    assert not (tmp_path / "tisim-run").exists()


@pytest.mark.quick
def test_info_names_one_default(capsys):
    assert main(["info"]) == 0
    assert capsys.readouterr().out.count("the default") == 1


@pytest.mark.parametrize("workload", ["lj", "eam", "spin"])
def test_bench_checks_its_physics_and_runs_lammps(tisim, capsys, workload):
    assert tisim(f"bench {workload} --cells 6 --seconds 0.01 --json") == 0
    record = json.loads(capsys.readouterr().out)
    assert record["physics"]
    assert record["lammps_setting"]


def test_the_bench_with_electrons_keeps_its_energy_and_reaches_room_temperature(tisim, capsys):
    assert tisim("bench spin-electrons --cells 4 --seconds 0.01") == 0
    assert "longitudinal temperature" in capsys.readouterr().out


def test_relax(tisim, tmp_path, capsys):
    crystal = rattled(ts.crystal("Fe", "bcc", a=2.9, repeat=5))
    ts.write(tmp_path / "a.extxyz", crystal)
    line = f"relax a.extxyz --potential {peer.POTENTIALS / 'Fe_mm.eam.fs'}"
    assert tisim(f"{line} --cell --out out --profile") == 0
    assert ase.io.read(tmp_path / "out" / "relaxed.extxyz").get_volume() == pytest.approx((5 * 2.85532) ** 3, rel=1e-4)
    assert columns(tmp_path / "out" / "history.csv")["fmax (eV/A)"][-1] < 1e-3
    record = json.loads((tmp_path / "out" / "run.json").read_text())
    assert record["inputs"]["structure"]["sha256"] == hashlib.sha256((tmp_path / "a.extxyz").read_bytes()).hexdigest()
    assert "FIRE" in capsys.readouterr().out
    assert json.loads((tmp_path / "out" / "trace.json").read_text())["traceEvents"]
    assert tisim(f"{line} --max-steps 3") == 1
    assert "not relaxed after 3 steps" in capsys.readouterr().err
    assert (tmp_path / "tisim-relax" / "relaxed.extxyz").exists()


def test_a_warning_from_writing_is_not_taken_for_the_shortfall(tisim, tmp_path, monkeypatch, capsys):
    ts.write(tmp_path / "a.extxyz", rattled(ts.crystal("Fe", "bcc", a=2.8553, repeat=5)))
    monkeypatch.setattr(ts, "write", lambda *_, **__: warnings.warn("names are cut", stacklevel=1))
    assert tisim(f"relax a.extxyz --potential {peer.POTENTIALS / 'Fe_mm.eam.fs'} --max-steps 3") == 1
    warning, error = capsys.readouterr().err.splitlines()
    assert warning == "tisim: warning: names are cut"
    assert error.startswith("tisim: error: not relaxed after 3 steps")


def test_a_stopped_relaxation_leaves_its_progress(tisim, tmp_path, monkeypatch, capsys):
    crystal, descend = rattled(ts.crystal("Fe", "bcc", a=2.8553, repeat=5)), Descent.descend

    def interrupted(self, steps):
        if steps:
            signal.raise_signal(signal.SIGINT)
        descend(self, steps)

    monkeypatch.setattr(Descent, "descend", interrupted)
    ts.write(tmp_path / "a.extxyz", crystal)
    assert tisim(f"relax a.extxyz --potential {peer.POTENTIALS / 'Fe_mm.eam.fs'} --out out") == 130
    assert "relaxed.extxyz is as far as it got" in capsys.readouterr().err
    assert rms(ts.read(tmp_path / "out" / "relaxed.extxyz").positions - crystal.positions) > 0.05
    assert json.loads((tmp_path / "out" / "run.json").read_text())["converged"] is False


def results_in(folder):
    return [(folder / name).read_bytes() for name in ("log.csv", "trajectory.extxyz")]


@pytest.mark.parametrize("mishap", ["SIGTERM", "a full disk", pytest.param("SIGKILL", marks=pytest.mark.full)])
def test_resume_loses_and_doubles_nothing(tisim, tmp_path, mishap, monkeypatch, backend):
    ts.write(tmp_path / "a.extxyz", warm_iron())
    line = f"run a.extxyz --temperature 900 --steps {3000 if mishap == 'SIGKILL' else 70} --every 7 --seed 3"
    assert tisim(f"{line} --out whole") == 0
    if mishap == "SIGKILL":
        command = [sys.executable, "-m", "tisim", *line.split(), f"--precision={backend.precision}", "--arch=cpu"]
        log = tmp_path / "tisim-run" / "log.csv"
        with subprocess.Popen(command) as process:
            while process.poll() is None and not (log.exists() and log.read_bytes().count(b"\n") > 200):
                time.sleep(0.01)
            process.kill()
        assert process.returncode == -signal.SIGKILL
    else:
        write = ts.LogFile.write

        def troubled(self, state):
            write(self, state)
            if state.step == 35 and mishap == "SIGTERM":
                signal.raise_signal(signal.SIGTERM)
            elif state.step == 35:
                self.flush()
                self.path.write_bytes(self.path.read_bytes()[:-20])
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:
            patch.setattr(ts.LogFile, "write", troubled)
            assert tisim(line) == (143 if mishap == "SIGTERM" else 1)
    assert results_in(tmp_path / "tisim-run") != results_in(tmp_path / "whole")
    assert tisim("run --resume --temperature 5") == 1
    assert tisim(f"{line} --resume") == 0
    assert results_in(tmp_path / "tisim-run") == results_in(tmp_path / "whole")
    assert tisim("run --resume --steps 9") == 1
    assert tisim("run --resume") == 0
    assert results_in(tmp_path / "tisim-run") == results_in(tmp_path / "whole")


@pytest.mark.quick
def test_a_wrong_option_is_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["run", "--steps", "many"])
    assert (
        capsys.readouterr().err == "tisim: error: argument --steps: invalid int value: 'many'; see tisim run --help\n"
    )
