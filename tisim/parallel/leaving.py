"""How ranks end: together, with one message, whichever of them failed.

A rank that ends, for any reason, tells the others how many calls it has shared with them. One that waits in a later
call would wait for ever, and raises instead.
"""

import atexit
import os
import sys
import time
import traceback
from types import TracebackType
from typing import NamedTuple

from mpi4py import MPI

from tisim.errors import BackendError

_PATIENCE = 5.0  # seconds that a rank which has failed gives the others, who may be busy with something else
_NAP = 5e-3


class _Farewell(NamedTuple):
    calls: int
    has_message: bool
    was_deserted: bool


class _Deserted(BackendError):
    """Another rank has failed, and will say why."""


class Leaving:
    def __init__(self, comm: MPI.Intracomm) -> None:
        self.calls = 0
        self._comm, self._message, self._was_deserted = comm, "", False
        self._heard: dict[int, _Farewell] = {}
        sys.excepthook = self._note_uncaught
        atexit.register(self._leave)

    def note(self, message: str, error: BaseException | None) -> None:
        if not isinstance(error, _Deserted):
            self._message = message

    def check_company(self) -> None:
        """Raises if a rank has left before the call that is under way."""
        self._listen()
        gone = [other for other, farewell in self._heard.items() if farewell.calls <= self.calls]
        if not gone:
            return
        self._was_deserted = True
        if failed := self._with_messages():
            raise _Deserted(f"rank {failed[0]} has ended with an error")
        raise BackendError(
            f"rank {gone[0]} has ended, and rank {self._comm.rank} still needs it. All must make the same calls, also "
            "to read the state or to write a file, except within `with tisim.parallel.alone():`"
        )

    def _note_uncaught(self, _: type[BaseException], error: BaseException, __: TracebackType | None) -> None:
        self.note(f"On rank {self._comm.rank}:\n" + "".join(traceback.format_exception(error)), error)

    def _with_messages(self) -> list[int]:
        return sorted(other for other, farewell in self._heard.items() if farewell.has_message)

    def _listen(self) -> None:
        status = MPI.Status()
        while message := self._comm.improbe(status=status):
            self._heard[status.source] = message.recv()

    def _leave(self) -> None:
        if MPI.Is_finalized():  # by the script itself
            sys.stderr.write(self._message)
            return
        comm, started = self._comm, time.monotonic()
        own = self._heard[comm.rank] = _Farewell(self.calls, bool(self._message), self._was_deserted)
        sending = [comm.isend(own, other) for other in range(comm.size) if other != comm.rank]
        while not MPI.Request.Testall(sending) or len(self._heard) < comm.size:
            time.sleep(_NAP)
            self._listen()
            if own.has_message and time.monotonic() - started > _PATIENCE * (1 + (not self._speaks())):
                self._speak()
                comm.Abort(1)
        if self._speaks():
            self._speak()
        if any(farewell.was_deserted for farewell in self._heard.values()):
            sys.stdout.flush()
            comm.Barrier()
            os._exit(1)  # MPI cannot be finalised while a call is under way

    def _speaks(self) -> bool:
        return self._with_messages()[:1] == [self._comm.rank]

    def _speak(self) -> None:
        sys.stdout.flush()
        sys.stderr.write(self._message)
        sys.stderr.flush()
