"""The panel beside the picture."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tisim.view import painter as style
from tisim.view.coloring import Legend
from tisim.view.legends import legend_height, paint_legend
from tisim.view.painter import FINE, Color, Painter, Rect
from tisim.view.readouts import Chart, brief, unit_shown
from tisim.view.slider import Slider, paint_slider

PANEL_WIDTH = 300

_MARGIN, _GAP, _LINE, _SLIDER = 18, 10, 19, 38
_CHART_HEIGHTS = (52, 210)
_CURVE_COLORS = ((255, 176, 82), (96, 176, 255), (112, 214, 150), (240, 120, 170), (190, 160, 255), (230, 220, 110))


@dataclass(frozen=True)
class Contents:
    title: str
    lines: Sequence[tuple[str, str, str]]
    notes: Sequence[str]
    charts: Sequence[Chart]
    sliders: Sequence[Slider]
    legend: Legend


def paint_panel(painter: Painter, area: Rect, contents: Contents) -> list[tuple[Rect, Slider]]:
    """Returns where the sliders' tracks are. Charts get the room that is left, and none if that is too little."""
    painter.fill(area, style.PANEL)
    left, width, top = area.left + _MARGIN, area.width - 2 * _MARGIN, area.top + _MARGIN - 4
    if contents.title:
        top += painter.paragraph(Rect(left, top, width, 0), contents.title, style.TEXT, 16, bold=True) + _GAP
    # Sliders come before whatever changes in height, so that they stay under the pointer.
    tracks = []
    for slider in contents.sliders:
        tracks.append((paint_slider(painter, Rect(left, top, width, _SLIDER), slider), slider))
        top += _SLIDER + 2
    names = [name for chart in contents.charts for name in chart.curves]
    colors = dict(zip(names, itertools.cycle(_CURVE_COLORS)))
    for name, label, value in contents.lines:
        painter.text(left, top, label, colors.get(name, style.FAINT))
        painter.text(left + width, top, value, align=1)
        top += _LINE
    for note in contents.notes:
        top += painter.paragraph(Rect(left, top, width, 0), note, style.NOTICE) + 1

    legend_top = max(top, area.bottom - _MARGIN + 6 - legend_height(contents.legend))
    paint_legend(painter, Rect(left, legend_top, width, 0), contents.legend)
    room = legend_top - top - _GAP - _LINE
    charts = contents.charts[: max(room, 0) // (_CHART_HEIGHTS[0] + _GAP)]
    for chart in charts:
        height = min(room // len(charts) - _GAP, _CHART_HEIGHTS[1])
        _paint_chart(painter, Rect(left, top + _GAP, width, height), chart, colors)
        top += height + _GAP
    if charts:
        painter.text(left, top + 3, brief(charts[0].x[0]), style.FAINT, 11)
        painter.text(left + width, top + 3, f"{brief(charts[0].x[-1])} {charts[0].x_unit}", style.FAINT, 11, align=1)
    return tracks


def _paint_chart(painter: Painter, area: Rect, chart: Chart, colors: dict[str, Color]) -> None:
    painter.fill(area, style.WELL, 4)
    values = np.array(list(chart.curves.values()))
    heights = np.log(np.maximum(values, 1e-12)) if chart.is_logarithmic else values
    # The curves keep clear of the labels above and below them.
    ys = area.height - 16 - (heights - heights.min()) / (np.ptp(heights) or 1) * (area.height - 32)
    xs = 4 + (chart.x - chart.x[0]) / (np.ptp(chart.x) or 1) * (area.width - 8)
    for name, y in zip(chart.curves, ys, strict=True):
        with painter.smoothly(area, colors[name]) as draw:
            draw.line((FINE * np.column_stack([xs, y])).ravel().tolist(), 255, 5)
        painter.dot(area.left + xs[-1], area.top + y[-1], 6, colors[name])
    unit = unit_shown(next(iter(chart.curves)))
    painter.text(area.left + 5, area.top + 1, f"{brief(values.max())} {unit}", style.FAINT, 11)
    painter.text(area.left + 5, area.bottom - 15, brief(values.min()), style.FAINT, 11)
