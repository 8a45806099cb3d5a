"""Text and smooth lines on a picture."""

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

Color = tuple[int, int, int]

PANEL: Color = (17, 20, 28)
WELL: Color = (27, 32, 44)
RULE: Color = (56, 64, 84)
FAINT: Color = (143, 153, 174)
TEXT: Color = (232, 236, 244)
ACCENT: Color = (96, 176, 255)
NOTICE: Color = (255, 203, 107)

FINE = 3  # smooth lines are drawn so many times larger


class Rect(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom


class Painter:
    def __init__(self, image: Image.Image) -> None:
        self.image, self._draw = image, ImageDraw.Draw(image)

    def text(
        self, x: float, y: float, text: str, color: Color = TEXT, size: int = 13, align: float = 0, bold: bool = False
    ) -> int:
        """`y` is the top, and `align` the share of the text that lies left of `x`. It returns the width."""
        mask = _lettering(text, size, bold)
        self.image.paste(color, (round(x - align * mask.width), round(y)), mask)
        return mask.width

    def paragraph(self, area: Rect, text: str, color: Color, size: int = 13, bold: bool = False) -> int:
        """Breaks lines between words, and returns the height."""
        lines = broken(text, area.width, size, bold)
        for number, line in enumerate(lines):
            self.text(area.left, area.top + number * (size + 5), line, color, size, bold=bold)
        return len(lines) * (size + 5)

    def fill(self, area: Rect, color: Color, radius: int = 0) -> None:
        if area.width > 0 and area.height > 0:
            self._draw.rounded_rectangle((area.left, area.top, area.right - 1, area.bottom - 1), radius, color)

    def dot(self, x: float, y: float, diameter: int, color: Color) -> None:
        self.image.paste(color, (round(x - diameter / 2), round(y - diameter / 2)), disc(diameter))

    @contextlib.contextmanager
    def smoothly(self, area: Rect, color: Color) -> Iterator[ImageDraw.ImageDraw]:
        """What is drawn with 255, in units of 1/`FINE` pixel from the area's corner, appears in this colour."""
        mask = Image.new("L", (FINE * area.width, FINE * area.height))
        yield ImageDraw.Draw(mask)
        self.image.paste(color, (area.left, area.top), mask.reduce(FINE))


def width_of(text: str, size: int = 13, bold: bool = False) -> int:
    return _lettering(text, size, bold).width


@functools.lru_cache(maxsize=64)
def broken(text: str, width: int, size: int = 13, bold: bool = False) -> tuple[str, ...]:
    lines: list[str] = []
    for word in text.split():
        if lines and width_of(f"{lines[-1]} {word}", size, bold) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return tuple(lines)


@functools.cache
def disc(diameter: int) -> Image.Image:
    mask = Image.new("L", (FINE * diameter, FINE * diameter))
    ImageDraw.Draw(mask).ellipse((0, 0, mask.width - 1, mask.height - 1), 255)
    return mask.reduce(FINE)


@functools.lru_cache(maxsize=512)
def _lettering(text: str, size: int, bold: bool) -> Image.Image:
    font = _font(size, bold)
    mask = Image.new("L", (int(font.getlength(text)) + 1, size + 5))
    ImageDraw.Draw(mask).text((0, 0), text, 255, font)
    return mask


@functools.cache
def _font(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    """Matplotlib's own, which is on every machine and has Greek."""
    import matplotlib

    path = Path(matplotlib.get_data_path(), "fonts", "ttf", f"DejaVuSans{'-Bold' * bold}.ttf")
    return ImageFont.truetype(str(path), size, layout_engine=ImageFont.Layout.BASIC)
