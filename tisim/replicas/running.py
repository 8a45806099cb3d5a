"""The course of a run of replicas."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tisim import checks
from tisim.dynamics import Dynamics
from tisim.engine.session import Session
from tisim.engine.state import State
from tisim.errors import InputError, InstabilityError
from tisim.outputs import Log, Output, signals
from tisim.outputs.cadence import Cadence
from tisim.outputs.output import flushed
from tisim.outputs.progress import progress_bar
from tisim.outputs.quantities import row_of
from tisim.outputs.statistics import ensemble_of
from tisim.replicas import lockstep
from tisim.replicas.results import ReplicaLog, ReplicaState
from tisim.running import Run

_Recorders = Mapping[str, Callable[[Any], Any]]
_SECONDS_BETWEEN_LOOKS = 1.0  # longer than for one system, as each look goes through all replicas


class ReplicaRun(Run):
    """The first replica's run, which takes the others along."""

    def __init__(
        self,
        sessions: Sequence[Session],
        dynamics: Sequence[Dynamics],
        steps: int | None,
        duration: float | None,
        cadence: Cadence | None,
        until: Callable[[Any], object] | None = None,
    ) -> None:
        lockstep.read(sessions)
        super().__init__(sessions[0], dynamics[0], steps, duration, cadence, until)
        self._sessions, self._own_dynamics = sessions, dynamics
        self._use(self._steps or 0)

    def logs(self, recorders: _Recorders, outputs: Sequence[Sequence[Output]], *, progress: bool | None) -> ReplicaLog:
        sessions, files = self._sessions, [file for share in outputs for file in share]
        if not self._dynamics.dt and any(file._cadence.interval for file in files):
            raise InputError("time stands still under MonteCarlo, so its outputs need every=, not interval=")
        for session, share in zip(sessions, outputs, strict=True):
            for file in share:
                file._join(session, share)
        cadences = [(one, file._cadence) for one, share in zip(sessions, outputs, strict=True) for file in share]
        rows: list[list[dict[str, Any]]] = []  # each for all replicas
        atoms = len(sessions) * len(self._session.base)
        try:
            with (
                signals.held_back() as is_signalled,
                flushed(files),
                progress_bar(self._steps, atoms, show=progress) as show,
            ):
                for _ in self._stops_for(cadences):
                    is_stopped = is_signalled()
                    has_row = self._has_row() or not self._taken or is_stopped
                    if has_row:
                        rows.append(self._rows(recorders, rows[0][0] if rows else None))
                    for session, share in zip(sessions, outputs, strict=True):
                        for file in share:
                            if file._wants(State(session)):
                                file.write(State(session))
                    if is_stopped or (has_row and self._is_over()):
                        break
                    if self._taken:
                        show(self._taken)
        except (InstabilityError, KeyboardInterrupt) as error:
            vars(error)["log"] = ReplicaLog([Log([row[k] for row in rows]) for k in range(len(sessions))])
            raise
        return ReplicaLog([Log([row[k] for row in rows], ensemble_of(one)) for k, one in enumerate(sessions)])

    def states(self) -> Iterator[ReplicaState]:
        stops = self._stops_for([])
        while True:
            with signals.held_back():
                if next(stops, None) is None:
                    return
            if self._taken and self._has_row():
                lockstep.read(self._sessions)
                yield ReplicaState([session.frozen() for session in self._sessions])

    def _use(self, steps: int) -> None:
        for session, dynamics in zip(self._sessions, self._own_dynamics, strict=True):
            with lockstep.naming_of(session):
                session.use(dynamics, steps)

    def _rows(self, recorders: _Recorders, first: dict[str, Any] | None) -> list[dict[str, Any]]:
        lockstep.read(self._sessions, load=True)
        rows = []
        for session in self._sessions:
            with lockstep.naming_of(session):
                rows.append(row_of(State(session)))
        for name, function in recorders.items():
            value = function(ReplicaState(self._sessions))
            shape = np.shape(first[name]) if first else np.shape(np.array(value, object))[1:]
            for row, own in zip(
                rows, checks.finite_array(f"the recorded {name!r}", value, (len(rows), *shape)), strict=True
            ):
                row[name] = own
        return rows

    def _is_over(self) -> bool:
        until: Any = self._until
        answer = until is not None and until(ReplicaState(self._sessions))
        if np.size(answer) != 1:
            raise InputError("until must answer true or false for all replicas at once; use .any() or .all()")
        return bool(answer)

    def _stops_for(self, others: Sequence[tuple[Session, Cadence]]) -> Iterator[int]:
        """Each of the other cadences goes by its replica, whose step may differ from the first one's."""
        first = self._session
        yield first.step
        while left := self._steps_left():
            if any(one.dynamics != own for one, own in zip(self._sessions, self._own_dynamics, strict=True)):
                self._use(0)  # the caller has run another meanwhile
            due = (cadence.steps_until(one.step, one.clock) for one, cadence in ((first, self._cadence), *others))
            stride, started = int(min(left, first.stride, *due)), time.perf_counter()
            for session in self._sessions:
                with lockstep.naming_of(session):
                    session.check_ahead(stride)
            lockstep.advance(self._sessions, stride, Session.advance)
            affordable = stride * _SECONDS_BETWEEN_LOOKS / (time.perf_counter() - started)
            first.stride = int(np.clip(affordable, 1, 16 * max(stride, first.stride // 16)))
            self._taken += stride
            yield first.step
