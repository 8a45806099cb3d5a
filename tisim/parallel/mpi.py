"""Messages between ranks. No call blocks within MPI, so a rank that waits can rest, and can hear that another left."""

import os
import pickle
import socket
import time
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from tisim.errors import BackendError, InputError
from tisim.parallel.leaving import Leaving
from tisim.parallel.ranks import Ranks, Value

_EAGER_SECONDS = 1e-3  # of a wait; after that the rank sleeps between looks
_NAP_SHARE, _LONGEST_NAP = 0.03, 5e-3


class MPIRanks(Ranks):
    def __init__(self, launched: int) -> None:
        if MPI.COMM_WORLD.size != launched:
            raise BackendError(
                f"{launched} ranks were started, but mpi4py's {MPI.get_vendor()[0]} sees {MPI.COMM_WORLD.size}; "
                "use the mpirun of that library"
            )
        self._comm, self._leaving = MPI.COMM_WORLD.Dup(), Leaving(MPI.COMM_WORLD.Dup())
        self._unfinished: list[list[MPI.Request]] = []  # MPI may write to their buffers after an error, too
        self.rank, self.size = self._comm.rank, self._comm.size
        own = socket.gethostname(), os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
        places = self.gathered("starting", own)
        self.place_on_node = sum(node == own[0] for node, _ in places[: self.rank])
        self.sharing_cores = places.count(own)

    def gathered(self, what: str, value: Value) -> list[Value]:
        packed = pickle.dumps((what, value), pickle.HIGHEST_PROTOCOL)
        lengths = self.stacked(np.array(len(packed), np.int64))
        received = np.empty(lengths.sum(), np.uint8)
        self._wait([self._comm.Iallgatherv(packed, [received, lengths])])
        calls = [pickle.loads(part.data) for part in np.split(received, np.cumsum(lengths)[:-1])]
        for other, (its_call, _) in enumerate(calls):
            if its_call != calls[0][0]:
                raise InputError(
                    f"the ranks have gone different ways: rank 0 is {calls[0][0]}, and rank {other} is {its_call}. "
                    "All must make the same calls, also to read the state or to write a file, except within "
                    "`with tisim.parallel.alone():`"
                )
        return [its_value for _, its_value in calls]

    def on_first(self, what: str, action: Callable[[], Value]) -> Value:
        from tisim.parallel.launch import alone

        self.gathered(what, None)  # or a late rank might find the file that is about to be made
        outcome: tuple[Any, Exception | None] = None, None
        if self.rank == 0:
            try:
                with alone():
                    outcome = action(), None
            except Exception as error:
                outcome = None, error
        shared = self.gathered(what, outcome)[0]
        if failure := outcome[1] or shared[1]:
            raise failure
        result: Value = shared[0]
        return result

    def say_last(self, message: str, error: BaseException | None = None) -> None:
        self._leaving.note(message + "\n", error)

    def check_same(self, what: str, parts: dict[str, Any]) -> None:
        digests = self.gathered(what, {name: zlib.crc32(part) for name, part in parts.items()})
        for other, its_digests in enumerate(digests):
            if differing := [name for name in parts if its_digests[name] != digests[0][name]]:
                raise InputError(
                    f"ranks 0 and {other} differ in {differing[0]}, and they share one Simulation. Give random "
                    "numbers a seed; for a Simulation on each rank, use `with tisim.parallel.alone():`"
                )

    def stacked(self, values: NDArray[Any]) -> NDArray[Any]:
        """A row from each rank."""
        rows = np.empty((self.size, *values.shape), values.dtype)
        self._wait([self._comm.Iallgather(values, rows)])
        return rows

    def add_up(self, integers: NDArray[np.int64]) -> None:
        """In place."""
        self._wait([self._comm.Iallreduce(MPI.IN_PLACE, integers)])

    def exchange(self, outgoing: Sequence[NDArray[Any]], incoming: Sequence[NDArray[Any]]) -> Callable[[], None]:
        """Starts to send an array to each rank, and to fill one from each. Returns the call that waits for the end."""
        requests = [self._comm.Irecv(part, other) for other, part in enumerate(incoming) if part.size]
        requests += [self._comm.Isend(part, other) for other, part in enumerate(outgoing) if part.size]
        return lambda: self._wait(requests)

    def _wait(self, requests: list[MPI.Request]) -> None:
        started = time.perf_counter()
        self._unfinished.append(requests)
        while not MPI.Request.Testall(requests):
            if (waited := time.perf_counter() - started) < _EAGER_SECONDS:
                getattr(os, "sched_yield", int)()
            else:
                self._leaving.check_company()
                time.sleep(min(_NAP_SHARE * waited, _LONGEST_NAP))
        self._unfinished.pop()
        self._leaving.calls += 1
