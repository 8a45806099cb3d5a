import csv

import ase.io
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tisim.scenarios.solids import ARGON, HEAT, IRON, warm_argon, warm_iron


def test_files_carry_on_through_several_runs(tmp_path):
    sim = ts.Simulation(warm_iron(), IRON, seed=1)
    outputs = [ts.Trajectory(tmp_path / "a.extxyz", every=4), ts.LogFile(tmp_path / "a.csv", every=2)]
    sim.run(HEAT, 4, outputs=outputs)
    log = sim.run(HEAT, 4, every=2, outputs=outputs)

    frames = ase.io.read(tmp_path / "a.extxyz", ":")
    assert [frame.info["step"] for frame in frames] == [0, 4, 8]
    assert_allclose(frames[-1].positions, sim.state.positions, atol=1e-8)
    assert_allclose(frames[-1].get_initial_magnetic_moments(), sim.state.moments, atol=1e-8)
    assert frames[-1].get_kinetic_energy() == pytest.approx(sim.state.kinetic_energy, rel=1e-6)
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert [row["step"] for row in rows] == ["0", "2", "4", "6", "8"]
    assert_allclose([float(row["spin_temperature (K)"]) for row in rows[2:]], log["spin_temperature"], rtol=1e-11)


def test_an_earlier_file_is_replaced_only_when_asked(tmp_path):
    path = tmp_path / "a.extxyz"
    path.write_text("earlier")
    with pytest.raises(ts.InputError, match="overwrite=True"):
        ts.Trajectory(path, every=1)
    assert path.read_text() == "earlier"
    ts.Simulation(warm_argon(), ARGON).run(ts.Dynamics(ts.fs), 1, outputs=[ts.Trajectory(path, 1, overwrite=True)])
    assert len(ase.io.read(path, ":")) == 2


@pytest.mark.parametrize(("name", "cause"), [("a.txt", "must end in"), ("nowhere/a.xyz", "no folder")])
def test_a_bad_path_is_refused_before_the_run(tmp_path, name, cause):
    with pytest.raises(ts.InputError, match=cause):
        ts.Trajectory(tmp_path / name, every=1)


def test_a_plot_has_a_panel_for_each_unit(tmp_path):
    log = ts.Simulation(warm_iron(), IRON).run(HEAT, 4)
    figure = log.plot("temperature", "magnetization_norm", "spin_temperature", path=tmp_path / "a.png")
    assert [len(axes.lines) for axes in figure.axes] == [2, 1]
    assert figure.axes[0].get_ylabel() == "temperature (K)"
    assert (figure.axes[1].lines[0].get_ydata() == log["magnetization_norm"]).all()
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(ts.InputError, match=r"no 'temp'; it has .*temperature"):
        log.plot("temp")


def test_the_progress_bar_shows_speed_and_time_left(capsys):
    sim = ts.Simulation(warm_argon(), ARGON)
    sim.run(ts.Dynamics(ts.fs), 20)
    assert capsys.readouterr() == ("", "")
    sim.run(ts.Dynamics(ts.fs), 20, progress=True)
    shown = capsys.readouterr().err
    assert all(part in shown for part in ("20/20", "steps/s", "left"))
