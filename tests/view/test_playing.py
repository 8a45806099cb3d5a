"""Playing off screen: files, trajectories, sliders, and the promise that looking changes nothing."""

import dataclasses
import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import tisim as ts
from tests.cases import bits
from tests.view.pixels import PLAIN, hue, tinted
from tisim.backend.language import ti
from tisim.cli import main
from tisim.formats import append_frame
from tisim.scenarios.solids import ARGON, HEAT, IRON, warm_argon, warm_iron
from tisim.view import recording, steering

TURNS = ([2, 0, 0], [0, 2, 0], [0, -2, 0])  # red, green and violet


@pytest.fixture
def turning(tmp_path):
    with (path := tmp_path / "turning.extxyz").open("w") as file:
        for step, moment in enumerate(TURNS):
            append_frame(file, ts.crystal("Fe", "bcc", a=2.8665, repeat=2, moment=moment), {"step": step})
    return path


def compiled():
    """Without the copy of velocities that any second dynamics needs."""
    kernels = ti.lang.impl.get_runtime().kernels
    return sum(len(kernel.compiled_kernels) for kernel in kernels if kernel.func.__name__ != "adopt_velocities")


def test_no_way_of_looking_changes_a_trajectory(tmp_path):
    with ts.Simulation(warm_iron(), IRON, seed=1) as sim:
        for color in ("species", "spin", "speed", "energy", "stress", "structure", "defect"):
            viewer = ts.Viewer(sim, HEAT, every=7, color=color, defects=True, reference=warm_iron(), **PLAIN)
            viewer.image()
            viewer.save_frames(tmp_path / color, 3)
        watched = bits(sim)
    sim = ts.Simulation(warm_iron(), IRON, seed=1)
    sim.run(HEAT, 7 * 14)
    assert bits(sim) == watched


def test_a_watched_relaxation_is_that_of_minimize(tmp_path):
    with ts.Simulation(warm_argon(), ARGON) as sim:
        paths = ts.Viewer(sim, ts.FIRE(), every=7, **PLAIN).save_frames(tmp_path)
        watched = bits(sim)
    sim = ts.Simulation(warm_argon(), ARGON)
    assert len(paths) == 1 + np.ceil(sim.minimize().steps / 7) > 2
    assert bits(sim) == watched


def test_the_field_slider_turns_the_spins_and_compiles_nothing():
    sim = ts.Simulation(warm_iron(), IRON + ts.Zeeman((0, 0, 0)), seed=1)
    damped = dataclasses.replace(HEAT, thermostat=ts.Langevin(0), spin_bath=ts.SpinLangevin(10, alpha=0.5))
    with ts.Viewer(sim, damped)._playing() as player:
        lattice, spins, field = player.sliders
        player.advance(5)
        before = compiled()
        for slider, value in ((lattice, 50), (spins, 0), (field, -500)):
            slider.write(value)
            assert slider.read() == value
        player.advance(400)
    assert (sim.dynamics.thermostat.temperature, sim.dynamics.spin_bath.temperature) == (50, 0)
    assert sim.state.magnetization[2] < -2
    assert compiled() == before


def test_sliders_take_over_from_schedules_and_compile_nothing():
    sim = ts.Simulation(warm_argon(), ARGON, seed=1)
    squeezed = ts.Dynamics(5 * ts.fs, ts.Bussi(ts.Ramp(20, 30, 1)), barostat=ts.Barostat(pressure=0, tau=0.1))
    with ts.Viewer(sim, squeezed)._playing() as player:
        temperature, pressure = player.sliders
        player.advance(100)
        assert temperature.read() == pytest.approx(25)
        before = compiled()
        temperature.write(70)
        pressure.write(1.0)
        player.advance(200)
        assert (sim.state.temperature, sim.state.pressure) == pytest.approx((70, 1), rel=0.2)
        assert compiled() == before
        player.reset()
    assert (sim.state.step, sim.state.volume, sim.dynamics) == (0, pytest.approx(warm_argon().volume), squeezed)
    with pytest.raises(ts.InputError, match="field slider needs a uniform Zeeman"):
        ts.Viewer(sim, sliders={"field": (0, 1)}).save("never.gif", 1)


def test_a_quench_is_left_out_of_the_temperature_slider():
    sim, quenched = ts.Simulation(warm_iron(), IRON), ts.Dynamics(ts.fs, ts.Quench(), ts.SpinLangevin(0))
    sim._session.use(quenched)
    [slider] = steering.sliders_of(sim._session, quenched, {})
    slider.write(300)
    assert sim.dynamics == dataclasses.replace(quenched, spin_bath=ts.SpinLangevin(300))


def test_monte_carlo_is_steered_and_counts_sweeps():
    sim = ts.Simulation(warm_iron(), IRON, seed=1)
    with ts.Viewer(sim, ts.MonteCarlo(100))._playing() as player:
        player.sliders[0].write(5000)
        player.advance(20)
        assert (player.moment.step, player.moment.time) == (20, None)
    assert sim.dynamics == ts.MonteCarlo(5000)
    assert sim.state.magnetization_norm < 1


def test_a_file_is_visited_in_any_order_with_few_frames_in_memory(turning, monkeypatch):
    monkeypatch.setattr(recording, "_ATOMS_KEPT", 1)
    turning.write_text(turning.read_text() + "16\n")
    with pytest.warns(UserWarning, match="last frame is left out"):
        frames = recording.Recording(turning, {})
    assert len(frames) == 3
    for place in (2, 0, 1, 1, 2, 1):
        assert frames.seek(place).system.moments[0].tolist() == TURNS[place]
    assert len(frames._kept) == 1


def test_the_command_writes_a_png_a_gif_and_frames_but_replaces_nothing_unasked(turning, tmp_path, backend, capsys):
    def view(*words):
        return main(["view", str(turning), "--arch", backend.arch, "--precision", backend.precision, *map(str, words)])

    def channel(image):
        return hue(np.array(image.convert("RGB"))[:, :820]).argmax()

    for out, more in (("last.png", ["--frame", -1]), ("all.gif", []), ("frames", [])):
        assert view("--out", tmp_path / out, *more) == 0
        assert view("--out", tmp_path / out) == 1
        assert "pass --overwrite" in capsys.readouterr().err
    assert channel(Image.open(tmp_path / "last.png")) == 2
    with Image.open(tmp_path / "all.gif") as film:
        assert [film.seek(number) or channel(film) for number in range(film.n_frames)] == [0, 1, 2]
    (tmp_path / "frames" / "notes.txt").touch()
    assert view("--out", tmp_path / "frames", "--every", 2, "--overwrite") == 0
    first, last, _ = sorted((tmp_path / "frames").iterdir())
    assert (channel(Image.open(first)), channel(Image.open(last))) == (0, 2)


def test_films_that_cannot_be_made_are_refused_before_a_step(tmp_path, turning):
    sim = ts.Simulation(warm_iron(), IRON)
    for viewer, name, frames, message in (
        (ts.Viewer(sim, HEAT), "a.gif", None, "how many frames"),
        (ts.Viewer(sim, HEAT), "a.png", 2, "holds one picture"),
        (ts.Viewer(sim, HEAT), "a.mp4", 2, "must end in"),
        (ts.Viewer(sim, HEAT), "nowhere/a.gif", 2, "no folder"),
        (ts.Viewer(turning), "a.gif", 4, "only 3 frames"),
    ):
        with pytest.raises(ts.InputError, match=message):
            viewer.save(tmp_path / name, frames)
    assert sim.state.step == 0


def test_a_system_and_a_log_show_themselves_in_a_notebook():
    from matplotlib import pyplot

    def shown(thing):
        return np.array(Image.open(io.BytesIO(thing._repr_png_())).convert("RGB"))

    pair, figures = ts.System(["O", "N"], [[0, 0, 0], [0, 0, 3]], bonds=[[0, 1]]), pyplot.get_fignums()
    rows = [np.argwhere(tinted(shown(pair), channel))[:, 0].mean() for channel in (0, 2)]
    assert rows[0] > rows[1] + 100
    iron = warm_iron()
    assert (shown(iron) != shown(iron.replace(moments=None))).any()
    assert tinted(shown(ts.Simulation(iron, IRON).run(HEAT, 5)), 2).sum() > 300  # the curves
    assert pyplot.get_fignums() == figures


def test_importing_tisim_leaves_the_viewer_alone():
    script = "import sys, tisim; print('tisim.view' in sys.modules, 'matplotlib' in sys.modules, tisim.Viewer.__name__)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "False", "Viewer"]
