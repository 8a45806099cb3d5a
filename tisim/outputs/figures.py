"""What every `plot` method shares."""

import contextlib
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tisim.errors import InputError
from tisim.parallel.launch import world

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PlotPath = str | os.PathLike[str] | None


@contextlib.contextmanager
def stacked_panels(count: int, path: PlotPath) -> Iterator[tuple["Figure", Any]]:
    """A figure and its axes, one above another. With a `path` it is saved there at the end; without, it is pyplot's."""
    size = (7.0, max(4.0, 1.0 + 2.2 * count))
    if path is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=size, layout="constrained")
    else:
        from matplotlib.figure import Figure

        figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(count, sharex=True, squeeze=False)[:, 0]
    for axes in panels:
        axes.grid(alpha=0.3)
    yield figure, panels
    if path is not None:
        try:
            world().on_first(f"writing {path}", lambda: figure.savefig(path, dpi=150))
        except (OSError, ValueError) as error:
            raise InputError(f"cannot save the plot as {path}: {error}") from error
