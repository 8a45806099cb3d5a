"""The course of a run: where it stops, and what it records there."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tisim import checks
from tisim.checkpoints import Checkpoint
from tisim.dynamics import Dynamics
from tisim.engine.session import Session
from tisim.engine.state import State
from tisim.errors import InputError, InstabilityError
from tisim.outputs import Log, Output, signals
from tisim.outputs.cadence import Cadence
from tisim.outputs.output import flushed
from tisim.outputs.progress import progress_bar
from tisim.outputs.quantities import Recorders, row_of
from tisim.outputs.statistics import ensemble_of
from tisim.parallel.launch import world

_DEFAULT_ROWS = 100
_SECONDS_BETWEEN_LOOKS = 0.25
_NO_TIME = "time stands still under MonteCarlo, so count sweeps: use steps= and every=, not duration= or interval="


class Run:
    """Checks its arguments, and makes the dynamics the session's."""

    def __init__(
        self,
        session: Session,
        dynamics: Dynamics,
        steps: int | None,
        duration: float | None,
        cadence: Cadence | None,
        until: Callable[[State], object] | None = None,
    ) -> None:
        if not isinstance(dynamics, Dynamics):
            raise InputError(f"expected a Dynamics, such as Dynamics(dt=1 * ts.fs), not {dynamics!r}")
        if until is not None and not callable(until):
            raise InputError(f"until must be a function of the state, not {until!r}")
        if (steps is not None and duration is not None) or (steps is None and duration is None and until is None):
            raise InputError("give a run either steps or a duration (or until, to end it on a condition)")
        duration = None if duration is None else checks.number("duration", duration, at_least=0)
        if not dynamics.dt and (duration is not None or (cadence and cadence.interval)):
            raise InputError(_NO_TIME)
        self._end_time = math.inf  # only an adaptive step needs it
        if duration and dynamics._adapts:
            self._end_time = session.time + duration - 1e-6 * dynamics.dt
            cadence = cadence or Cadence(interval=duration / _DEFAULT_ROWS)
        elif duration is not None:
            steps = round(duration / dynamics.dt)
        self._steps = None if steps is None else checks.integer("steps", steps)
        self._session, self._dynamics, self._until = session, dynamics, until
        self._cadence = cadence or Cadence(_DEFAULT_ROWS if steps is None else max(1, int(steps) // _DEFAULT_ROWS))
        self._taken = 0
        session.use(dynamics, self._steps or 0)

    def logged(self, recorders: Recorders, outputs: Sequence[Output], *, progress: bool | None) -> Log:
        session, state = self._session, State(self._session)
        if not self._dynamics.dt and any(output._cadence.interval for output in outputs):
            raise InputError(_NO_TIME)
        checkpoints = [output for output in outputs if isinstance(output, Checkpoint)]
        outputs = [output for output in outputs if output not in checkpoints] + checkpoints  # they note the others
        for output in outputs:
            output._join(session, outputs)
        rows: list[dict[str, Any]] = []
        try:
            with contextlib.ExitStack() as stack:
                is_signalled = stack.enter_context(signals.held_back())
                stack.enter_context(flushed(outputs))
                show_done = stack.enter_context(progress_bar(self._steps, len(session.base), show=progress))
                for _ in self._stops([output._cadence for output in outputs]):
                    is_stopped = is_signalled()
                    has_row = self._has_row() or not self._taken or is_stopped
                    if has_row:
                        rows.append(row_of(state, recorders, rows[0] if rows else {}))
                    for output in outputs:
                        if output._wants(state) or (is_stopped and output in checkpoints):
                            output.write(state)
                    if is_stopped or (has_row and self._until is not None and _is_met(self._until(state))):
                        break
                    if self._taken:
                        show_done(self._taken)
        except (InstabilityError, KeyboardInterrupt) as error:
            vars(error)["log"] = Log(rows)
            raise
        return Log(rows, ensemble_of(session))

    def samples(self) -> Iterator[State]:
        stops = self._stops([])
        while True:
            with signals.held_back():
                if next(stops, None) is None:
                    return
            if self._taken and self._has_row():
                yield State(self._session.frozen())

    def _has_row(self) -> bool:
        return not self._steps_left() or self._cadence.is_due(self._session.step, self._session.clock)

    def _steps_left(self) -> float:
        """At least."""
        if self._steps is not None:
            return self._steps - self._taken
        if self._end_time == math.inf:
            return math.inf
        return max(0, math.ceil((self._end_time - self._session.time) / self._dynamics.dt))

    def _stops(self, others: Sequence[Cadence]) -> Iterator[int]:
        """Yields the step at the start, whenever a cadence is due, at the end, and a few times a second."""
        session = self._session
        yield session.step
        while left := self._steps_left():
            if session.dynamics != self._dynamics:  # the caller has run another meanwhile
                session.use(self._dynamics)
            due = (cadence.steps_until(session.step, session.clock) for cadence in (self._cadence, *others))
            stride, started = int(min(left, session.stride, *due)), time.perf_counter()
            session.advance(stride)
            seconds = max(world().gathered("running", time.perf_counter() - started))  # all ranks take one stride
            affordable = stride * _SECONDS_BETWEEN_LOOKS / seconds
            session.stride = int(np.clip(affordable, 1, 16 * max(stride, session.stride // 16)))
            self._taken += stride
            yield session.step


def _is_met(answer: Any) -> bool:
    if np.size(answer) != 1:
        raise InputError("until must answer true or false, not with an array; use .any() or .all()")
    return any(world().gathered("asking `until`", bool(answer)))
