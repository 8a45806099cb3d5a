"""What a terminal shows of work in progress."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tisim.parallel import rank


@contextlib.contextmanager
def progress_bar(steps: int | None, atoms: int, *, show: bool | None) -> Iterator[Callable[[int], None]]:
    """Gives a function that takes the number of steps done. With `show=None` it draws only on a terminal."""
    from rich.progress import BarColumn, MofNCompleteColumn, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), "{task.fields[speed]}", TimeRemainingColumn(), "left"
    first: list[tuple[int, float]] = []  # speed is counted from the end of compiling

    def update(done: int) -> None:
        if not first:
            first.append((done, time.perf_counter()))
        rate = (done - first[0][0]) / max(time.perf_counter() - first[0][1], 1e-9)
        speed = f"{rate:,.0f} steps/s, {rate * atoms / 1e6:,.2f} M atom-steps/s" if rate else ""
        redraw(completed=done, description="running", speed=speed)

    with _line(columns, steps, show=show) as redraw:
        yield update


@contextlib.contextmanager
def status_line(activity: str, *, show: bool | None) -> Iterator[Callable[[str], None]]:
    """Like `progress_bar`, for work of unknown length. Gives a function that takes the news."""
    from rich.progress import TimeElapsedColumn

    with _line([TimeElapsedColumn()], None, show=show) as redraw:
        yield lambda news: redraw(description=f"{activity}: {news}")


@contextlib.contextmanager
def _line(columns: Sequence[Any], total: int | None, *, show: bool | None) -> Iterator[Callable[..., None]]:
    """A spinner and a description, and then these columns. Gives a function that takes new values by name."""
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn

    console = Console(stderr=True)
    if rank() or not (console.is_terminal if show is None else show):
        yield lambda **_: None
        return
    line = Progress(
        SpinnerColumn(), "{task.description}", *columns, console=console, refresh_per_second=4, transient=show is None
    )
    task = line.add_task("compiling", total=total, speed="")
    with line:
        yield functools.partial(line.update, task)
