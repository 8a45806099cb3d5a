"""Finds out whether this process is one of several. One by itself never imports mpi4py."""

import contextlib
import functools
import importlib.util
import os
import secrets
from collections.abc import Iterator

from tisim.errors import BackendError, InputError
from tisim.parallel.ranks import Ranks

_SIZES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE")  # as Open MPI sets it, and as MPICH, Intel MPI and Slurm's PMI do
_ALONE = Ranks()
_apart: list[None] = []  # an entry for each `alone` that is open


def rank() -> int:
    """This process's number, from 0."""
    return world().rank


def size() -> int:
    """How many processes share each Simulation."""
    return world().size


@contextlib.contextmanager
def alone() -> Iterator[None]:
    """Within it a rank acts as the only process: it simulates by itself, and writes its own files."""
    _apart.append(None)
    try:
        yield
    finally:
        _apart.pop()


def fresh_seed() -> int:
    """The same on every rank."""
    return world().on_first("drawing a seed", lambda: secrets.randbits(32))


def check_alone(what: str) -> None:
    """Refuses what only one process can do."""
    if size() > 1:
        raise refusal(what, size())


def refusal(what: str, ranks: int) -> InputError:
    return InputError(
        f"{what} cannot be split among {ranks} MPI ranks; leave out mpirun, or give each rank work of its own within "
        "`with tisim.parallel.alone():`"
    )


def world() -> Ranks:
    """The ranks that act together now."""
    return _ALONE if _apart else launched()


@functools.cache
def launched() -> Ranks:
    """All that were started, also within `alone`."""
    if (count := _launched_count()) == 1:
        return _ALONE
    if importlib.util.find_spec("mpi4py") is None:
        raise BackendError(f'running on {count} ranks needs mpi4py: pip install "tisim[mpi]"')
    from tisim.parallel.mpi import MPIRanks

    return MPIRanks(count)


def _launched_count() -> int:
    names = (*_SIZES, *["SLURM_STEP_NUM_TASKS"] * ("PMIX_RANK" in os.environ))
    return next((int(os.environ[name]) for name in names if name in os.environ), 1)


if _launched_count() > 1 and importlib.util.find_spec("mpi4py"):
    launched()  # from here on, an error on any rank stops them all
