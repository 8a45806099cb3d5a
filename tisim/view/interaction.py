"""The window's loop: takes keys and the mouse, steps, and draws."""

import functools
import itertools
import math
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

from PIL import Image

from tisim.backend.window import Event, Window
from tisim.errors import InputError
from tisim.view import files
from tisim.view.buttons import Button
from tisim.view.display import Display, Extras
from tisim.view.look import AXES, COLORINGS
from tisim.view.painter import Rect
from tisim.view.players import Live, Player
from tisim.view.readouts import brief
from tisim.view.slider import Slider, value_at

SMALLEST_WINDOW = (560, 360)

_STEPPING_SECONDS, _IDLE_SECONDS, _NOTICE_SECONDS = 0.05, 0.1, 4.0
_FRAME_SECONDS = {True: 1 / 60, False: 1 / 20}  # at least, for a run and for anything else
_MOST_STEPS = 10_000
_DEGREES_PER_PIXEL, _ZOOM_PER_PIXEL = 0.35, 0.006
_KEY_DEGREES, _KEY_PIXELS, _KEY_ZOOM = 5, 20, 1.12
_ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
_REPEATING = (*_ARROWS, "i", "o", "n")


def large_enough(size: tuple[int, int]) -> tuple[int, int]:
    return max(size[0], SMALLEST_WINDOW[0]), max(size[1], SMALLEST_WINDOW[1])


class Interaction:
    """Without a `stride`, a run takes as many steps between pictures as fit a twentieth of a second."""

    def __init__(self, display: Display, player: Player, stride: int | None, *, paused: bool) -> None:
        self._display, self._look, self._camera, self._player = display, display.look, display.camera, player
        self._is_run = isinstance(player, Live)
        self._stride, self._adapts = stride or 1, stride is None and self._is_run
        self._is_paused, self._is_open = paused, True
        self._drag: Callable[[Event, float, float], None] | None = None
        self._pointer = (0.0, 0.0)
        self._picture = Image.new("RGB", (1, 1))
        self._notice, self._notice_until = "", 0.0
        self._recent: deque[tuple[float, int]] = deque(maxlen=10)  # the time of a frame, and the step

    def run(self, window: Window, *, closes_when_over: bool) -> None:
        is_stale = True
        while self._is_open:
            started = time.perf_counter()
            if is_stale:
                self._picture = self._display.picture(self._player, large_enough(window.size), self._extras())
                window.show(self._picture.size, self._picture.tobytes())
            if closes_when_over and self._player.is_over:
                return
            events = window.events(0 if self._is_playing else _IDLE_SECONDS)
            for event, following in itertools.pairwise([*events, None]):
                if event and not (following and event.kind == following.kind == "move"):
                    self._take(event)
            is_stale = bool(events) or self._is_playing
            if self._notice and time.monotonic() > self._notice_until:
                self._notice, is_stale = "", True
            if self._is_playing and self._is_open:
                self._play()
                time.sleep(max(0, started + _FRAME_SECONDS[self._is_run] - time.perf_counter()))
            else:
                self._recent.clear()

    @property
    def _is_playing(self) -> bool:
        return not (self._is_paused or self._player.is_over)

    def _play(self) -> None:
        started = time.perf_counter()
        self._player.advance(self._stride)
        now = time.perf_counter()
        self._recent.append((now, self._player.moment.step or 0))
        if self._adapts:
            factor = min(max(_STEPPING_SECONDS / (now - started), 0.5), 2) ** 0.5
            self._stride = min((math.ceil if factor > 1.1 else round)(self._stride * factor), _MOST_STEPS)

    def _extras(self) -> Extras:
        look, player, system = self._look, self._player, self._player.moment.system
        offered = [
            (Button("space", "Pause", self._is_paused), True),
            (Button("n", "Step"), True),
            (Button("r", "Reset"), player.can_reset),
            (Button("c", "Colour"), True),
            (Button("x", "Cut", look.cut is not None), True),
            (Button("d", "Defects", look.defects), True),
            (Button("a", "Atoms", look.atoms), True),
            (Button("s", "Spins", look.spins), player.moment.is_magnetic),
            (Button("s", "Dipoles", look.spins), player.moment.is_polarizable and not player.moment.is_magnetic),
            (Button("b", "Bonds", look.bonds), len(system.bonds)),
            (Button("e", "Box", look.box), system.box is not None),
            (Button("f", "Frame"), True),
            (Button("p", "Photo"), True),
        ]
        sliders = []
        if self._is_run:
            stride = Slider(
                "steps a frame", 1, _MOST_STEPS, lambda: self._stride, self._fix_stride, is_logarithmic=True
            )
            sliders.append(stride)
        if look.cut is not None:
            sliders.append(Slider("cut at", 0, 1, lambda: look.cut_at, functools.partial(setattr, look, "cut_at")))
        buttons = [button for button, applies in offered if applies]
        return Extras(buttons, sliders, [("speed", "speed", self._speed())], self._notice)

    def _speed(self) -> str:
        if not self._is_playing or len(self._recent) < 2:
            return "paused" if self._is_paused else "–"
        (then, old_step), (now, step) = self._recent[0], self._recent[-1]
        frames = f"{(len(self._recent) - 1) / (now - then):.1f} frames/s"
        return f"{brief((step - old_step) / (now - then))} steps/s, {frames}" if self._is_run else frames

    def _fix_stride(self, steps: float) -> None:
        self._stride, self._adapts = int(steps), False

    def _take(self, event: Event) -> None:
        x, y = event.x * self._picture.width, event.y * self._picture.height
        if event.kind == "closed":
            self._is_open = False
        elif event.kind == "key" or (event.kind == "repeat" and event.name in _REPEATING):
            self._press(event.name, shift=event.shift)
        elif event.kind == "press":
            self._pointer, self._drag = (x, y), self._grab(event, x, y)
        if self._drag and event.kind in ("press", "move"):
            self._drag(event, x, y)
        elif event.kind == "release":
            self._drag = None

    def _grab(self, event: Event, x: float, y: float) -> Callable[[Event, float, float], None] | None:
        layout = self._display.layout
        for track, slider in layout.sliders:
            if Rect(track.left - 10, track.top, track.width + 20, track.height).holds(x, y):
                return functools.partial(_slide, slider, track)
        for place, button in layout.buttons:
            if place.holds(x, y):
                self._press(button.key)
        return functools.partial(self._move_camera, event.name) if layout.atoms.holds(x, y) else None

    def _move_camera(self, button: str, event: Event, x: float, y: float) -> None:
        right, down, self._pointer = x - self._pointer[0], y - self._pointer[1], (x, y)
        if button == "RMB":
            self._camera.zoom(math.exp(-_ZOOM_PER_PIXEL * down))
        elif button == "MMB" or event.shift:
            self._camera.pan(right, down)
        else:
            self._camera.orbit(-_DEGREES_PER_PIXEL * right, _DEGREES_PER_PIXEL * down)

    def _press(self, key: str, *, shift: bool = False) -> None:
        toggles = {"d": "defects", "a": "atoms", "s": "spins", "b": "bonds", "e": "box"}
        actions: dict[str, Callable[[], None]] = {
            "space": lambda: setattr(self, "_is_paused", not self._is_paused),
            "n": self._step,
            "r": self._reset,
            "c": self._next_coloring,
            "x": self._next_cut,
            "f": self._camera.frame,
            "p": self._photograph,
            "i": lambda: self._camera.zoom(_KEY_ZOOM),
            "o": lambda: self._camera.zoom(1 / _KEY_ZOOM),
        }
        if key in actions:
            actions[key]()
        elif key in toggles:
            setattr(self._look, toggles[key], not getattr(self._look, toggles[key]))
        elif key in _ARROWS and shift:
            self._camera.pan(*(_KEY_PIXELS * way for way in _ARROWS[key]))
        elif key in _ARROWS:
            self._camera.orbit(-_KEY_DEGREES * _ARROWS[key][0], _KEY_DEGREES * _ARROWS[key][1])
        elif key in ("q", "Escape"):
            self._is_open = False

    def _step(self) -> None:
        self._is_paused = True
        if not self._player.is_over:
            self._player.advance(1)

    def _reset(self) -> None:
        if self._player.can_reset:
            self._player.reset()
            self._recent.clear()
        else:
            self._tell("a run that writes files cannot be reset")

    def _next_coloring(self) -> None:
        place = COLORINGS.index(self._look.color) + 1
        following = (*COLORINGS[place:], *COLORINGS[:place])
        self._look.color = next(color for color in following if not self._look.lack_for(color, self._player.moment))

    def _next_cut(self) -> None:
        cuts = [None, *AXES.values()]
        self._look.cut = cuts[(cuts.index(self._look.cut) + 1) % len(cuts)] if self._look.cut in cuts else None

    def _photograph(self) -> None:
        path = next(path for number in itertools.count(1) if not (path := Path(f"tisim-{number:04}.png")).exists())
        try:
            files.save_png(path, self._display.picture(self._player, self._picture.size), overwrite=False)
        except InputError as error:  # a folder that cannot be written is no reason to end a run
            self._tell(str(error))
        else:
            self._tell(f"saved {path}")

    def _tell(self, notice: str) -> None:
        self._notice, self._notice_until = notice, time.monotonic() + _NOTICE_SECONDS


def _slide(slider: Slider, track: Rect, _: Event, x: float, __: float) -> None:
    slider.write(value_at(slider, track, x))
