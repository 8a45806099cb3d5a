"""Refuses storage that the device could not index or hold, before any of it is allocated."""

import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeVar

import numpy as np

from tisim.backend.language import forgetting_failed_fields
from tisim.backend.memory import memory_of
from tisim.backend.runtime import Backend, types_of
from tisim.errors import BackendError, InputError

Storage = TypeVar("Storage")

MOST_WORDS = 2**31 - 1  # Taichi's indices have 32 bits
_COUNTS_BYTES = ("vulkan", "metal")  # in those 32 bits
_SURELY_FITS = 2**26  # bytes; asking a driver for its memory takes a process

_held: weakref.WeakKeyDictionary[Backend, weakref.WeakKeyDictionary[object, int]] = weakref.WeakKeyDictionary()


class Extent(NamedTuple):
    """Of one array, or of a block's fields."""

    words: int  # that one index runs over
    size: int  # in bytes

    @classmethod
    def of(cls, words: int, word_size: int) -> "Extent":
        return cls(int(words), int(words) * word_size)


def extent_of_fields(backend: Backend, places: int, lanes: int) -> Extent:
    """Those of a `Block` with so many places for atoms in all."""
    real, fraction = (np.dtype(one).itemsize for one in (types_of(backend).real, types_of(backend).fraction))
    of_atom, of_row = 22 * 4 + 30 * real + 9 * fraction, 4 * 4 + 11 * real
    return Extent(places * lanes, places * (of_atom + lanes * of_row))


def check_room(backend: Backend, whose: str, parts: Mapping[str, Extent]) -> None:
    """For all that a system needs, if it had the device to itself."""
    for name, extent in parts.items():
        _check_indices(backend, f"the {name} of {whose}", extent)
    if (size := sum(extent.size for extent in parts.values())) > _SURELY_FITS and size > memory_of(backend):
        shares = ", ".join(f"{name} {_gigabytes(extent.size)}" for name, extent in parts.items() if extent.size)
        raise InputError(
            f"{whose} need {_gigabytes(size)} ({shares}), and the {backend.arch} device has "
            f"{_gigabytes(memory_of(backend))}; use fewer atoms or a shorter cutoff"
        )


def allocated(backend: Backend, what: str, extent: Extent, allocate: Callable[[], Storage]) -> Storage:
    """One more part, beside what is held already. It counts as held for as long as it lives."""
    _check_indices(backend, what, extent)
    books = _held.setdefault(backend, weakref.WeakKeyDictionary())
    held = sum(books.values())
    if held + extent.size > _SURELY_FITS and held + extent.size > memory_of(backend):
        raise InputError(
            f"{what} need {_gigabytes(extent.size)}, and tisim already holds {_gigabytes(held)} of the {backend.arch} "
            f"device's {_gigabytes(memory_of(backend))}; close() the Simulations that are done, or use fewer atoms"
        )
    try:
        with forgetting_failed_fields():
            storage = allocate()
    except RuntimeError as error:
        raise BackendError(
            f"{what} need {_gigabytes(extent.size)}, which the {backend.arch} device could not give; see whether "
            "other programs are using its memory, or use fewer atoms"
        ) from error
    books[storage] = extent.size
    return storage


def size_of(backend: Backend, parts: Iterable[object]) -> int:
    """In bytes, of what `allocated` has returned."""
    return sum(_held[backend][part] for part in parts)


def _check_indices(backend: Backend, what: str, extent: Extent) -> None:
    if extent.words > MOST_WORDS:
        raise InputError(f"{what} need {extent.words:,} words, and the limit is {MOST_WORDS:,}")
    if backend.arch in _COUNTS_BYTES and extent.size > MOST_WORDS:
        raise InputError(
            f"{what} need {extent.size:,} bytes, and on {backend.arch} the limit is {MOST_WORDS:,}; use cuda or cpu"
        )


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:.3g} GB"
