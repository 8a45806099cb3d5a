"""Holds Ctrl-C and SIGTERM back until a step has ended."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

from tisim.parallel.launch import world


@contextlib.contextmanager
def held_back() -> Iterator[Callable[[], bool]]:
    """Gives a call that says whether one has come, to any rank. It takes effect on leaving, and a second one at once.

    Where SIGTERM would have killed the process, it raises SystemExit, so that `finally` clauses run.
    """
    caught: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.getsignal(number) for number in numbers}
    handlers = {number: one for number, one in handlers.items() if one not in (signal.SIG_IGN, None)}

    def take_effect(number: int) -> None:
        caught.clear()
        handler = handlers[signal.Signals(number)]
        if not callable(handler):
            raise SystemExit(128 + number)
        handler(number, None)

    def hold(number: int, _: Any) -> None:
        if caught:
            take_effect(number)
        caught.append(number)

    def has_come() -> bool:
        seen = [number for own in world().gathered("running", caught[:1]) for number in own]
        if seen and not caught:
            caught.append(seen[0])
        return bool(seen)

    for number in handlers:
        signal.signal(number, hold)
    try:
        yield has_come
        has_come()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if caught:
        take_effect(caught[0])
