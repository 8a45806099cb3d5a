"""The course of a run of replicas."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tisim import checks
from tisim.engine.readout.state import State
from tisim.engine.session import Session
from tisim.outputs import Log
from tisim.outputs.quantities import row_of
from tisim.replicas import lockstep
from tisim.replicas.results import ReplicaLog, ReplicaState
from tisim.running import Course

_Rows = list[dict[str, Any]]  # one for each replica


class ReplicaRun(Course[ReplicaState, ReplicaLog]):
    seconds_between_looks = 1.0  # each look goes through all replicas

    def _use(self, steps: int) -> None:
        lockstep.read(self._sessions)
        for session, dynamics in zip(self._sessions, self._shares, strict=True):
            with lockstep.naming_of(session):
                session.use(dynamics, steps)

    def _advance(self, steps: int) -> None:
        for session in self._sessions:
            with lockstep.naming_of(session):
                session.check_ahead(steps)
        lockstep.advance(self._sessions, steps, Session.advance)

    def _state(self, *, frozen: bool = False) -> ReplicaState:
        lockstep.read(self._sessions)
        return ReplicaState([session.frozen() for session in self._sessions] if frozen else self._sessions)

    def _row(self, recorders: Mapping[str, Callable[[Any], Any]], first: _Rows | None) -> _Rows:
        lockstep.read(self._sessions, load=True)
        rows = []
        for session in self._sessions:
            with lockstep.naming_of(session):
                rows.append(row_of(State(session)))
        for name, function in recorders.items():
            value = function(self._state())
            shape = np.shape(first[0][name]) if first else np.shape(np.array(value, object))[1:]
            values = checks.finite_array(f"the recorded {name!r}", value, (len(rows), *shape))
            for row, own in zip(rows, values, strict=True):
                row[name] = own
        return rows

    def _log(self, rows: Sequence[_Rows], ensembles: Sequence[Any]) -> ReplicaLog:
        return ReplicaLog([Log([row[k] for row in rows], ensemble) for k, ensemble in enumerate(ensembles)])
