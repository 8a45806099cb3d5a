"""A real window, under Xvfb and whatever Vulkan driver there is."""

import dataclasses
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import tisim as ts
from tests.cases import bits
from tests.view.desktop import Screen, User
from tests.view.pixels import center, drawn, hue
from tisim.cli import main
from tisim.formats import append_frame
from tisim.scenarios.solids import HEAT, IRON, warm_iron

SMALL = {"size": (760, 520)}


@pytest.fixture
def screen(monkeypatch, tmp_path):
    screen = Screen()
    monkeypatch.setenv("DISPLAY", screen.name)
    monkeypatch.chdir(tmp_path)
    yield screen
    screen.close()


def test_a_dragged_slider_heats_the_running_simulation(screen):
    ordered = ts.crystal("Fe", "bcc", a=2.8665, repeat=4, moment=(2.2, 0, 0))
    sim = ts.Simulation(ordered, IRON, seed=1)
    cold = dataclasses.replace(HEAT, thermostat=ts.Langevin(10, friction=20), spin_bath=ts.SpinLangevin(10, alpha=0.3))
    viewer = ts.Viewer(sim, cold, every=20, sliders={"temperature": (0, 4000)}, **SMALL)

    def script(user):
        user.until(lambda: sim.state.step >= 40)
        assert hue(user.atoms())[0] > 0.5  # +x is red
        user.slide("bath temperature", 0.75)
        user.until(lambda: abs(sim.dynamics.thermostat.temperature - 3000) < 20)
        heated_at = sim.state.step
        user.until(lambda: sim.state.step > heated_at + 400)
        assert hue(user.atoms())[0] < 0.43

    User(viewer).during(viewer.show, script)
    assert sim.dynamics.spin_bath.temperature == sim.dynamics.thermostat.temperature
    assert sim.state.temperature > 2000
    assert sim.state.magnetization_norm < 1


@pytest.mark.portable(costly=True)
def test_pausing_stepping_and_resetting_leave_the_trajectory_as_it_was(screen, tmp_path):
    with ts.Simulation(warm_iron(), IRON, seed=1) as sim:
        sim.run(HEAT, 3)
        viewer = ts.Viewer(sim, every=2, **SMALL)

        def script(user):
            first = user.settled()
            assert sim.state.step == 3
            user.sees_change(lambda: user.press("n"))
            assert sim.state.step == 4
            user.slide("bath temperature", 1)
            user.click("Pause")
            user.until(lambda: sim.state.step > 8)
            user.press("space", "r")
            user.until(lambda: sim.state.step == 3 and np.array_equal(user.atoms(), first))
            user.press("space")
            user.until(lambda: sim.state.step > 8)

        User(viewer).during(lambda: viewer.show(paused=True), script)
        watched, steps = bits(sim), sim.state.step
    sim = ts.Simulation(warm_iron(), IRON, seed=1)
    sim.run(HEAT, steps)
    assert bits(sim) == watched
    assert not list(tmp_path.iterdir())  # such as imgui.ini


def test_keys_and_the_mouse_change_the_picture(screen, tmp_path):
    viewer = ts.Viewer(ts.crystal("Fe", "bcc", a=2.8665, repeat=4, moment=(0, 2.2, 0)), box=False, **SMALL)
    (tmp_path / "tisim-0001.png").write_text("mine")

    def script(user):
        first = user.settled()
        assert hue(first).argmax() == 1  # +y is green
        panned = user.sees_change(lambda: user.drag((200, 250), (230, 240), button=2))
        assert center(drawn(panned)) - center(drawn(first)) == pytest.approx([30, -10], abs=3)
        smaller = user.sees_change(lambda: user.drag((200, 250), (200, 365), button=3))
        assert drawn(smaller).sum() / drawn(first).sum() == pytest.approx(0.25, abs=0.04)
        user.press("f")
        user.until(lambda: np.array_equal(user.atoms(), first))
        user.sees_change(lambda: user.drag((200, 250), (280, 250)))
        assert viewer._display.camera.azimuth == pytest.approx(0, abs=0.5)
        user.press("s", "c")
        user.until(lambda: hue(user.atoms()).argmax() == 2)  # bcc is blue
        whole = center(drawn(user.atoms()))[0]
        user.press("x", "x")
        user.until(lambda: center(drawn(user.atoms()))[0] < whole - 30)
        user.press("p")
        user.until((tmp_path / "tisim-0002.png").exists)
        user.press("d")
        user.until(lambda: not drawn(user.atoms())[:-90].any())  # above the axes
        user.xdotool("windowsize", user.window, 900, 600)
        user.until(lambda: user.layout.atoms.width == 600)

    User(viewer).during(viewer.show, script)
    assert Image.open(tmp_path / "tisim-0002.png").size == SMALL["size"]
    assert (tmp_path / "tisim-0001.png").read_text() == "mine"


def test_the_frame_slider_goes_through_a_trajectory(screen):
    with open("turning.extxyz", "w") as file:
        for moment in ([2, 0, 0], [0, 2, 0], [0, -2, 0]):
            append_frame(file, ts.crystal("Fe", "bcc", a=2.8665, repeat=2, moment=moment), {})
    viewer = ts.Viewer("turning.extxyz", **SMALL)

    def script(user):
        for share, channel in ((1, 2), (0.5, 1), (0, 0)):
            user.slide("frame", share)
            user.until(lambda channel=channel: hue(user.atoms()).argmax() == channel)

    User(viewer).during(lambda: viewer.show(paused=True), script)


def test_the_command_leaves_the_same_files_with_a_window(screen, backend, tmp_path):
    command = f"run --steps 40 --every 10 --seed 1 --arch {backend.arch} --precision {backend.precision} --out".split()
    assert main([*command, "plain"]) == main([*command, "watched", "--view"]) == 0
    for name in ("log.csv", "trajectory.extxyz"):
        assert (tmp_path / "watched" / name).read_bytes() == (tmp_path / "plain" / name).read_bytes()


def test_a_display_that_dies_leaves_the_simulation_whole(screen):
    sim = ts.Simulation(warm_iron(), IRON, seed=1)
    viewer = ts.Viewer(sim, HEAT, **SMALL)
    with pytest.raises(ts.BackendError, match=f"window on the display {screen.name} was lost"):
        User(viewer).during(viewer.show, lambda _: screen.close())
    step = sim.state.step
    with pytest.raises(ts.BackendError, match=rf"no window could be opened on the display {screen.name}.*\.save\("):
        sim.show()
    assert sim.run(HEAT, 2)["step"][-1] == step + 2


@pytest.mark.skipif(sys.platform != "linux", reason="only X has DISPLAY")
def test_no_display_is_named_and_leaves_no_files(monkeypatch, tmp_path, capsys):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ts.BackendError, match=r"DISPLAY is not set.*--headless"):
        ts.Simulation(warm_iron(), IRON).show(HEAT)
    assert main(["run", "--view"]) == 1
    assert "DISPLAY" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_without_vulkan_a_window_is_refused_and_a_file_is_drawn(screen, backend, tmp_path):
    script = f"""
import tisim as ts
ts.init("cpu", "{backend.precision}")
viewer = ts.Viewer(ts.crystal("Fe", "bcc", a=2.8665))
try:
    viewer.show()
except ts.BackendError as error:
    print(error)
viewer.save("picture.png")
"""
    hidden = dict.fromkeys(("VK_ICD_FILENAMES", "VK_DRIVER_FILES"), str(tmp_path / "none.json"))
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | hidden, capture_output=True, text=True, check=True
    )
    assert "needs a Vulkan driver" in done.stdout
    assert drawn(Image.open("picture.png"))[:, :800].any()
