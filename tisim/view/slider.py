"""A slider: how it looks, and which value a place on its track stands for."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from tisim.view import painter as style
from tisim.view.painter import Painter, Rect
from tisim.view.readouts import brief


@dataclass(frozen=True)
class Slider:
    label: str
    low: float
    high: float
    read: Callable[[], float]
    write: Callable[[float], None]
    unit: str = ""
    is_whole: bool = False
    is_logarithmic: bool = False


def value_at(slider: Slider, track: Rect, x: float) -> float:
    """Rounded to about what a pixel can tell."""
    share = min(max((x - track.left) / track.width, 0), 1)
    if slider.is_logarithmic:
        return float(round(slider.low * (slider.high / slider.low) ** share))
    digits = 0 if slider.is_whole else 2 - math.floor(math.log10((slider.high - slider.low) / 2))
    return min(max(round(slider.low + share * (slider.high - slider.low), digits), slider.low), slider.high)


def paint_slider(painter: Painter, area: Rect, slider: Slider) -> Rect:
    """Returns where its track is."""
    value, track = slider.read(), Rect(area.left, area.top + 15, area.width, 22)
    painter.text(area.left, area.top, slider.label, style.FAINT)
    painter.text(area.right, area.top, f"{brief(value)} {slider.unit}".strip(), align=1)
    low, here, high = (math.log(one) if slider.is_logarithmic else one for one in (slider.low, value, slider.high))
    filled = round(track.width * min(max((here - low) / (high - low), 0), 1))
    painter.fill(Rect(track.left, track.top + 9, track.width, 4), style.RULE, 2)
    painter.fill(Rect(track.left, track.top + 9, filled, 4), style.ACCENT, 2)
    painter.dot(track.left + filled, track.top + 11, 14, style.TEXT)
    return track
