import csv
import json

import ase.io
import numpy as np
import pytest

from tests import peer
from tests.cases import warm_argon
from tisim.cli import main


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
