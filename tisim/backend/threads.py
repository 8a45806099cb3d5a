"""Keeps the CPU backend's threads apart.

They sleep between loops, and Linux tends to wake them on one core, where they take turns. Each gets cores of its own.
"""

import contextlib
import os
from collections.abc import Iterator

_TASKS = "/proc/self/task"


@contextlib.contextmanager
def kept_apart(workers: int) -> Iterator[None]:
    """Around Taichi's start, whose last new threads are its workers."""
    if not os.path.isdir(_TASKS) or not 1 < workers <= len(cores := sorted(os.sched_getaffinity(0))):
        yield
        return
    before = _threads()
    yield
    for number, thread in enumerate([one for one in _threads() if one not in before][-workers:]):
        with contextlib.suppress(OSError):  # a sandbox may forbid it, which costs only speed
            os.sched_setaffinity(thread, cores[number * len(cores) // workers : (number + 1) * len(cores) // workers])


def _threads() -> list[int]:
    """Oldest first."""
    return [int(name) for name in os.listdir(_TASKS)]
