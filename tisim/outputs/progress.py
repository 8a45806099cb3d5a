"""The progress bar."""

import contextlib
import time
from collections.abc import Callable, Iterator

from tisim.parallel import rank


@contextlib.contextmanager
def progress_bar(steps: int | None, atoms: int, *, show: bool | None) -> Iterator[Callable[[int], None]]:
    """Gives a function that takes the number of steps done. With `show=None` it draws only on a terminal."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    if rank() or not (console.is_terminal if show is None else show):
        yield lambda done: None
        return
    bar = progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[speed]}"),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=console,
        refresh_per_second=4,
        transient=show is None,
    )
    task = bar.add_task("compiling", total=steps, speed="")
    first: list[tuple[int, float]] = []  # speed is counted from the end of compiling

    def update(done: int) -> None:
        if not first:
            first.append((done, time.perf_counter()))
        rate = (done - first[0][0]) / max(time.perf_counter() - first[0][1], 1e-9)
        speed = f"{rate:,.0f} steps/s, {rate * atoms / 1e6:,.2f} M atom-steps/s" if rate else ""
        bar.update(task, completed=done, description="running", speed=speed)

    with bar:
        yield update


@contextlib.contextmanager
def status_line(activity: str, *, show: bool | None) -> Iterator[Callable[[str], None]]:
    """Like `progress_bar`, for work of unknown length. Gives a function that takes the news."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = progress.SpinnerColumn(), progress.TextColumn("{task.description}"), progress.TimeElapsedColumn()
    hidden = rank() > 0 or not (console.is_terminal if show is None else show)
    with progress.Progress(*columns, console=console, transient=show is None, disable=hidden) as line:
        task = line.add_task("compiling", total=None)
        yield lambda news: line.update(task, description=f"{activity}: {news}")
