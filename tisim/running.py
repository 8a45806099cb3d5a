"""The course of a run: where it stops, and what it records there."""

import abc
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from tisim import checks
from tisim.checkpoints import Checkpoint
from tisim.dynamics import Dynamics
from tisim.engine.readout.state import State
from tisim.engine.session import Session
from tisim.errors import InputError, TisimError
from tisim.outputs import Log, Output, signals
from tisim.outputs.cadence import Cadence
from tisim.outputs.output import flushed
from tisim.outputs.progress import progress_bar
from tisim.outputs.quantities import row_of
from tisim.outputs.statistics import ensemble_of
from tisim.parallel.launch import world

Seen = TypeVar("Seen")
Logged = TypeVar("Logged")
_Recorders = Mapping[str, Callable[[Any], Any]]

_DEFAULT_ROWS = 100
_NO_TIME = "time stands still under MonteCarlo, so count sweeps: use steps= and every=, not duration= or interval="


class Course(abc.ABC, Generic[Seen, Logged]):
    """Checks its arguments, and gives each session its dynamics. The first session's step and clock set the pace.

    `Seen` is the state that users' functions get, and `Logged` the log.
    """

    seconds_between_looks = 0.25

    def __init__(
        self,
        sessions: Sequence[Session],
        shares: Sequence[Dynamics],
        steps: int | None,
        duration: float | None,
        cadence: Cadence | None,
        until: Callable[[Seen], object] | None = None,
    ) -> None:
        session, dynamics = sessions[0], shares[0]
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
        self._sessions, self._shares = sessions, shares
        self._session, self._dynamics, self._until = session, dynamics, until
        self._cadence = cadence or Cadence(_DEFAULT_ROWS if steps is None else max(1, int(steps) // _DEFAULT_ROWS))
        self._taken = 0
        self._use(self._steps or 0)

    def logged(self, recorders: _Recorders, outputs: Sequence[Sequence[Output]], *, progress: bool | None) -> Logged:
        """`outputs` are by session."""
        files = self._joined(outputs)
        rows: list[Any] = []
        try:
            with (
                signals.held_back() as is_signalled,
                flushed([file for _, file in files]),
                progress_bar(self._steps, len(self._sessions) * len(self._session.base), show=progress) as show_done,
            ):
                for _ in self._stops([(session, file._cadence) for session, file in files]):
                    is_stopped = is_signalled()
                    has_row = self._has_row() or not self._taken or is_stopped
                    if has_row:
                        rows.append(self._row(recorders, rows[0] if rows else None))
                    for session, file in files:
                        if file._wants(State(session)) or (is_stopped and isinstance(file, Checkpoint)):
                            file.write(State(session))
                    if is_stopped or (has_row and self._is_over()):
                        break
                    if self._taken:
                        show_done(self._taken)
        except (TisimError, KeyboardInterrupt) as error:
            vars(error)["log"] = self._log(rows, [None] * len(self._sessions))
            raise
        return self._log(rows, [ensemble_of(session) for session in self._sessions])

    def samples(self) -> Iterator[Seen]:
        stops = self._stops([])
        while True:
            with signals.held_back():
                if next(stops, None) is None:
                    return
            if self._taken and self._has_row():
                yield self._state(frozen=True)

    @abc.abstractmethod
    def _use(self, steps: int) -> None: ...

    @abc.abstractmethod
    def _advance(self, steps: int) -> None: ...

    @abc.abstractmethod
    def _state(self, *, frozen: bool = False) -> Seen: ...

    @abc.abstractmethod
    def _row(self, recorders: _Recorders, first: Any) -> Any: ...

    @abc.abstractmethod
    def _log(self, rows: Sequence[Any], ensembles: Sequence[Any]) -> Logged: ...

    def _joined(self, outputs: Sequence[Sequence[Output]]) -> list[tuple[Session, Output]]:
        if not self._dynamics.dt and any(file._cadence.interval for share in outputs for file in share):
            raise InputError(_NO_TIME)
        files = []
        for session, share in zip(self._sessions, outputs, strict=True):
            ordered = sorted(share, key=lambda file: isinstance(file, Checkpoint))  # it notes where the others are
            for file in ordered:
                file._join(session, ordered)
                files.append((session, file))
        return files

    def _is_over(self) -> bool:
        if self._until is None:
            return False
        answer: Any = self._until(self._state())
        if np.size(answer) != 1:
            raise InputError("until must answer true or false, not with an array; use .any() or .all()")
        return any(world().gathered("asking `until`", bool(answer)))

    def _has_row(self) -> bool:
        return not self._steps_left() or self._cadence.is_due(self._session.step, self._session.clock)

    def _steps_left(self) -> float:
        """At least."""
        if self._steps is not None:
            return self._steps - self._taken
        if self._end_time == math.inf:
            return math.inf
        return max(0, math.ceil((self._end_time - self._session.time) / self._dynamics.dt))

    def _stops(self, others: Sequence[tuple[Session, Cadence]]) -> Iterator[int]:
        """Yields the step at the start, whenever a cadence is due for its session, at the end, and now and then."""
        first = self._session
        yield first.step
        while left := self._steps_left():
            if any(one.dynamics != share for one, share in zip(self._sessions, self._shares, strict=True)):
                self._use(0)  # the caller has run another meanwhile
            due = (cadence.steps_until(one.step, one.clock) for one, cadence in ((first, self._cadence), *others))
            stride, started = int(min(left, first.stride, *due)), time.perf_counter()
            self._advance(stride)
            seconds = max(world().gathered("running", time.perf_counter() - started))  # all ranks take one stride
            affordable = stride * self.seconds_between_looks / seconds
            first.stride = int(np.clip(affordable, 1, 16 * max(stride, first.stride // 16)))
            self._taken += stride
            yield first.step


class Run(Course[State, Log]):
    """That of one session."""

    def _use(self, steps: int) -> None:
        self._session.use(self._dynamics, steps)

    def _advance(self, steps: int) -> None:
        self._session.advance(steps)

    def _state(self, *, frozen: bool = False) -> State:
        return State(self._session.frozen() if frozen else self._session)

    def _row(self, recorders: _Recorders, first: dict[str, Any] | None) -> dict[str, Any]:
        return row_of(self._state(), recorders, first)

    def _log(self, rows: Sequence[dict[str, Any]], ensembles: Sequence[Any]) -> Log:
        return Log(rows, *ensembles)
