"""Puts a whole picture together: the atoms, the panel, and any buttons."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from PIL import Image

from tisim.view.buttons import Button, laid_out, paint_buttons
from tisim.view.camera import Camera
from tisim.view.legends import paint_axes
from tisim.view.look import Look
from tisim.view.moment import Moment
from tisim.view.painter import FAINT, NOTICE, Painter, Rect
from tisim.view.panel import PANEL_WIDTH, Contents, paint_panel
from tisim.view.players import Player
from tisim.view.readouts import Readouts
from tisim.view.scene import Composer
from tisim.view.slider import Slider
from tisim.view.tracer import Tracer

_MOUSE_HELP = "drag: left turns, right zooms, middle pans"


@dataclass(frozen=True)
class Extras:
    """What a window shows, and a file does not."""

    buttons: Sequence[Button] = ()
    sliders: Sequence[Slider] = ()
    lines: Sequence[tuple[str, str, str]] = ()
    note: str = ""


@dataclass(frozen=True)
class Layout:
    """Where things are in the last picture."""

    atoms: Rect
    buttons: Sequence[tuple[Rect, Button]] = ()
    sliders: list[tuple[Rect, Slider]] = field(default_factory=list)


class Display:
    def __init__(
        self, look: Look, camera: Camera, readouts: Readouts, first: Moment, title: str, *, has_panel: bool
    ) -> None:
        self.look, self.camera, self.title = look, camera, title
        self.layout = Layout(Rect(0, 0, 0, 0))
        self._readouts, self._has_panel = readouts, has_panel
        self._composer, self._tracer = Composer(look, first), Tracer()

    def picture(self, player: Player, size: tuple[int, int], extras: Extras | None = None) -> Image.Image:
        extras, (width, height) = extras or Extras(), size
        measured = player.measured()
        if self.look.reference is not None:
            measured["vacancies"] = len(player.moment.defects(self.look.reference).vacancies)
        self._readouts.take(player.moment, measured)
        scene = self._composer.scene(player.moment)
        width -= PANEL_WIDTH * self._has_panel
        buttons, top = laid_out(extras.buttons, width)
        self.layout = Layout(Rect(0, top, width, height - top), buttons)

        painter, room = Painter(Image.new("RGB", size)), (width, height - top)
        self.camera.follow(scene.outline, scene.spacing / 2, room)
        painter.image.paste(self._tracer.picture(scene.shapes, self.camera, room, scene.spacing), (0, top))
        paint_buttons(painter, Rect(0, 0, width, top), buttons)
        if buttons:
            painter.text(width - 10, height - 22, _MOUSE_HELP, FAINT, 11, align=1)
        if self._has_panel:
            notes = [scene.thinning, "only defects are shown" * self.look.defects, player.note, extras.note]
            paint_axes(painter, 6, height - 4, self.camera.axes)
            lines, sliders = [*self._readouts.lines(), *extras.lines], [*player.sliders, *extras.sliders]
            contents = Contents(
                self.title, lines, list(filter(None, notes)), self._readouts.charts(), sliders, scene.legend
            )
            self.layout.sliders.extend(paint_panel(painter, Rect(width, 0, PANEL_WIDTH, height), contents))
        elif scene.thinning:
            painter.text(10, top + 8, scene.thinning, NOTICE)
        return painter.image
