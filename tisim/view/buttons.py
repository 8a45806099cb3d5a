"""The window's row of buttons."""

from collections.abc import Sequence
from dataclasses import dataclass

from tisim.view import painter as style
from tisim.view.painter import Painter, Rect, width_of

_HEIGHT = 26


@dataclass(frozen=True)
class Button:
    key: str
    label: str
    is_on: bool = False


def laid_out(buttons: Sequence[Button], width: int) -> tuple[list[tuple[Rect, Button]], int]:
    """Their places in rows of this width, and the height of those."""
    places, left, top = [], 6, 6
    for button in buttons:
        length = width_of(button.label, 12) + width_of(button.key, 11) + 19
        if left + length > width:
            left, top = 6, top + _HEIGHT + 4
        places.append((Rect(left, top, length, _HEIGHT), button))
        left += length + 4
    return places, top + _HEIGHT + 6 if buttons else 0


def paint_buttons(painter: Painter, area: Rect, places: Sequence[tuple[Rect, Button]]) -> None:
    painter.fill(area, style.PANEL)
    for place, button in places:
        painter.fill(place, style.RULE if button.is_on else style.WELL, 4)
        length = painter.text(place.left + 7, place.top + 6, button.label, size=12)
        painter.text(place.left + 12 + length, place.top + 7, button.key, style.ACCENT, 11)
