"""The public face of the viewer."""

import contextlib
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from tisim import checks
from tisim.backend.window import Window
from tisim.dynamics import FIRE, Dynamics
from tisim.engine.readout.state import State
from tisim.engine.session import Session
from tisim.errors import InputError
from tisim.formats.saving import new_path
from tisim.formats.text import PathLike, as_path
from tisim.outputs import Output
from tisim.outputs.output import checked_outputs
from tisim.outputs.quantities import Recorders, checked_recorders
from tisim.system import Selection, System, appearance
from tisim.view import files
from tisim.view.camera import Camera
from tisim.view.display import Display
from tisim.view.interaction import SMALLEST_WINDOW, Interaction, large_enough
from tisim.view.look import Look
from tisim.view.moment import Moment
from tisim.view.players import Live, Player, Relaxing, Replay
from tisim.view.readouts import Readouts
from tisim.view.recording import Recording
from tisim.view.steering import checked_ranges

_LARGEST_SIDE = 8192
_FASTEST_GIF = 50  # frames a second; browsers slow a faster one down


class Viewer:
    """Draws a simulation, a system or a trajectory, in a window or to files.

    Playing a Simulation moves it on exactly as `run` or `minimize` would.

    Args:
        source: a Simulation, a System or a state, a list of systems or states, or the path of a file.
        dynamics: for a Simulation; by default its last. A `FIRE()` relaxes it instead, to 1e-3 eV/Å.
        every: steps between pictures, or frames of a trajectory. By default 1, but a run takes as many steps as keep a
            window lively, and 10 off screen.
        frame: of a trajectory, the first to show; negative numbers count from the end.
        color: "species", "spin", "speed", "energy", "stress", "structure", or with a reference "defect".
        limits: the values at the ends of the colour scale. By default they follow the atoms'.
        atoms: whether they are drawn. So too `bonds`, `box`, and `spins`, which also stands for induced dipoles.
        highlight: atoms that are never cut away, and are drawn large among the others.
        scale: a factor on the size of balls, arrows and bonds.
        cut: hides the atoms beyond a plane with this normal: "x", "y", "z" or a vector.
        cut_at: where the plane lies, as a share of the system's extent along the normal.
        defects: shows only the atoms that are not of the commonest crystal structure; or with a `reference`, only
            vacancies, interstitials, antisites and atoms far from their sites.
        reference: the crystal without defects.
        max_atoms: more are thinned out to so many. By default 60,000 on the CPU, and 300,000 on a GPU.
        azimuth: of the eye, in degrees from the x axis.
        elevation: and from the xy plane.
        zoom: 1 frames the whole system.
        size: width and height in pixels, with the panel.
        panel: whether to show the numbers, charts, sliders and legend.
        title: of the panel and the window.
        plot: the names of the log's columns to chart.
        record: more numbers for the panel, as in `Simulation.run`.
        sliders: ranges for "temperature", "field" and "pressure". By default they reach twice the first value.
        outputs: files that a run writes on the way.
        reading: options for a file, as in `read`: format, species, atom_style, periodic, like and spin_columns.
    """

    def __init__(
        self,
        source: Any,
        dynamics: Dynamics | FIRE | None = None,
        *,
        every: int | None = None,
        frame: int = 0,
        color: str | None = None,
        limits: tuple[float, float] | None = None,
        atoms: bool = True,
        spins: bool = True,
        bonds: bool = True,
        box: bool = True,
        scale: float = 1.0,
        cut: str | ArrayLike | None = None,
        cut_at: float = 0.5,
        defects: bool = False,
        reference: System | None = None,
        max_atoms: int | None = None,
        highlight: Selection | None = None,
        azimuth: float = appearance.AZIMUTH,
        elevation: float = appearance.ELEVATION,
        zoom: float = 1.0,
        size: tuple[int, int] = (1120, 700),
        panel: bool = True,
        title: str = "",
        plot: Sequence[str] | None = None,
        record: Recorders | None = None,
        sliders: Mapping[str, tuple[float, float]] | None = None,
        outputs: Iterable[Output] = (),
        reading: Mapping[str, Any] | None = None,
    ) -> None:
        self._every = None if every is None else checks.integer("every", every, at_least=1)
        self._size = _checked_size(size, has_panel=checks.flag("panel", panel))
        self._ranges, self._outputs = checked_ranges(sliders), checked_outputs(outputs)
        self._take_source(source, dynamics, reading)
        count = 1 if self._session else len(self._recording)
        frame = checks.integer("frame", frame, at_least=-count, at_most=count - 1) % count
        first = Moment.of(State(self._session)) if self._session else self._recording.seek(frame)
        if color is None:
            of_defects = "structure" if reference is None else "defect"
            color = of_defects if defects else "spin" if first.is_magnetic else "species"
        look = Look(
            color, limits, atoms, spins, bonds, box, scale, cut, cut_at, defects, reference, max_atoms, highlight
        )
        if lack := look.lack_for(color, first):
            raise InputError(f"color={color!r} needs {lack}")
        if not isinstance(title, str):
            raise InputError(f"title must be text, not {title!r}")
        if abs(checks.number("elevation", elevation)) > 90:
            raise InputError(f"elevation must be from -90 to 90 degrees, not {elevation}")
        camera = Camera(checks.number("azimuth", azimuth), float(elevation), checks.positive("zoom", zoom))
        self._display = Display(look, camera, Readouts(plot, checked_recorders(record)), first, title, has_panel=panel)

    def show(self, steps: int | None = None, *, paused: bool = False) -> None:
        """Opens the window, and returns when it is closed, or after so many steps.

        Raises:
            BackendError: if there is no display or no Vulkan driver, or if the window is lost.
        """
        steps, paused = self._checked_steps(steps), checks.flag("paused", paused)
        with Window(self._display.title or "tisim", large_enough(self._size)) as window, self._playing(steps) as player:
            interaction = Interaction(self._display, player, self._every, paused=paused)
            interaction.run(window, closes_when_over=steps is not None)

    def image(self) -> NDArray[np.uint8]:
        """The present picture, as rows of RGB pixels."""
        return np.array(self._still())

    def save(self, path: PathLike, frames: int | None = None, *, fps: float = 20, overwrite: bool = False) -> None:
        """Writes the present picture as a .png, or plays and writes a .gif. It needs no display and no Vulkan.

        Args:
            frames: of a GIF, the present one first. A run needs it; anything else is played to its end by default.
            fps: frames a second in a GIF.
        """
        suffix = as_path(path).suffix.lower()
        if suffix not in (".png", ".gif"):
            raise InputError(f"{path}: a picture's name must end in .png or .gif; save_frames fills a folder")
        path = new_path(path, overwrite=overwrite)
        if checks.positive("fps", fps) > _FASTEST_GIF:
            raise InputError(f"a GIF can have {_FASTEST_GIF} frames a second, not {fps:g}")
        if suffix == ".gif":
            with self._film(frames) as pictures:
                files.save_gif(path, pictures, fps, overwrite=overwrite)
        elif frames is None:
            files.save_png(path, self._still(), overwrite=overwrite)
        else:
            raise InputError("a PNG holds one picture; for frames write a .gif, or use save_frames")

    def save_frames(self, folder: PathLike, frames: int | None = None, *, overwrite: bool = False) -> list[Path]:
        """Plays as for a GIF, writes frame_00000.png and so on into a folder, and returns their paths."""
        folder = files.checked_folder(folder, overwrite=overwrite)
        with self._film(frames) as pictures:
            return files.save_numbered(folder, pictures)

    def _repr_png_(self) -> bytes:
        return files.png_of(self._still())

    def _take_source(self, source: Any, dynamics: Any, reading: Any) -> None:
        is_simulation = isinstance(getattr(source, "_session", None), Session) and not isinstance(source, State)
        self._session: Session | None = source._session if is_simulation else None
        if not isinstance(reading, Mapping | None):
            raise InputError(f'reading must be a dict of options, such as {{"species": ["Fe"]}}, not {reading!r}')
        if self._session is None:
            if dynamics is not None:
                raise InputError(f"only a Simulation can run a dynamics, not a {type(source).__name__}")
            self._recording = Recording(source, reading or {})
        elif reading:
            raise InputError("reading is for the path of a file, not for a Simulation")
        if not isinstance(dynamics, Dynamics | FIRE | None):
            raise InputError(f"expected a Dynamics, such as Dynamics(dt=1 * ts.fs), or a FIRE, not {dynamics!r}")
        self._dynamics = dynamics or (self._session.dynamics if self._session else None)
        for name, given in (("sliders", self._ranges), ("outputs", self._outputs)):
            if given and not isinstance(self._dynamics, Dynamics):
                raise InputError(f"{name} are for a Simulation that runs a Dynamics")

    def _checked_steps(self, steps: Any) -> int | None:
        if steps is not None and self._dynamics is None:
            raise InputError("steps are for a Simulation with a dynamics, as in sim.show(dynamics, steps)")
        return None if steps is None else checks.integer("steps", steps)

    @contextlib.contextmanager
    def _playing(self, steps: int | None = None) -> Iterator[Player]:
        session, dynamics = self._session, self._dynamics
        if session is None or dynamics is None:
            player: Player = self._standing()
            player.note = "no dynamics to run; pass one to show()" if session else ""
        elif isinstance(dynamics, FIRE):
            player = Relaxing(session, dynamics, steps)
        else:
            player = Live(session, dynamics, steps, self._outputs, self._ranges)
        try:
            yield player
        finally:
            player.close()
            if session and isinstance(player, Live):  # the sliders stay where they were left
                self._dynamics = session.dynamics

    def _standing(self) -> Player:
        return Replay(self._recording if self._session is None else Recording(State(self._session), {}))

    def _still(self) -> Image.Image:
        with self._playing() if isinstance(self._dynamics, FIRE) else contextlib.nullcontext() as relaxing:
            return self._display.picture(relaxing or self._standing(), self._size)

    @contextlib.contextmanager
    def _film(self, frames: int | None) -> Iterator[Iterator[Image.Image]]:
        """A relaxation that ends early leaves its last picture standing."""
        frames = None if frames is None else checks.integer("frames", frames, at_least=1)
        if frames is None and isinstance(self._dynamics, Dynamics):
            raise InputError("a run has no end, so say how many frames to draw")
        if frames and self._dynamics is None:
            ahead = 0 if self._session else len(self._recording) - 1 - self._recording.place
            if frames > (most := 1 + math.ceil(ahead / (self._every or 1))):
                raise InputError(f"there {'is only one frame' if most == 1 else f'are only {most} frames'} to draw")

        def pictures(player: Player) -> Iterator[Image.Image]:
            drawn = 0
            while not drawn or (drawn < frames if frames else not player.is_over):
                if drawn and not player.is_over:
                    player.advance(self._every or player.usual_stride)
                drawn += 1
                yield self._display.picture(player, self._size)

        with self._playing() as player:
            yield pictures(player)


def _checked_size(size: Any, *, has_panel: bool) -> tuple[int, int]:
    sides, smallest = checks.finite_array("size", size, (2,)).tolist(), SMALLEST_WINDOW if has_panel else (16, 16)
    width, height = (
        checks.integer(f"the {name}{' with a panel' * has_panel}", side, at_least=least, at_most=_LARGEST_SIDE)
        for name, side, least in zip(("width", "height"), sides, smallest, strict=True)
    )
    return width, height
