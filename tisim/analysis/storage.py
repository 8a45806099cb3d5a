"""The number types and the device arrays of analyses."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tisim import backend, checks
from tisim.backend.language import DeviceArray
from tisim.backend.runtime import Types, types_of
from tisim.checks import Floats
from tisim.fields.arrays import copied_to_device
from tisim.kernels import transfer
from tisim.kernels.analysis.tallies import LIMB_BITS

LONGEST_RUN = 8192  # of atoms in one thread; software Vulkan ends a thread's loops after 65,535 turns

_MOST_BINS = 1_000_000
_MOST_COPIES, _TALLIES_WORTH_COPYING = 64, 2**16


def checked_bins(bins: Any) -> int:
    return checks.integer("bins", bins, at_least=1, at_most=_MOST_BINS)


def types() -> Types:
    """It also starts the backend, which any kernel needs first."""
    return types_of(backend.current())


def reals(values: NDArray[Any]) -> NDArray[Any]:
    """A kernel's own copy, since Taichi writes its arguments back."""
    return np.array(values, types().real, order="C")


def reals_on_device(values: NDArray[Any], what: str) -> DeviceArray:
    return copied_to_device(np.ascontiguousarray(values, types().real).ravel(), what)


def part_of(array: DeviceArray, dtype: Any, first: int, length: int) -> NDArray[Any]:
    values = np.empty(length, dtype)
    transfer.read_columns(array, first, values)
    return values


class Tallies:
    """The host's side of `kernels.analysis.tallies`: bins with a count and some sums each, in several copies."""

    def __init__(self, bins: int, sums: int) -> None:
        self.limbs = np.dtype(types().real).itemsize // 4
        self.copies = min(_MOST_COPIES, 1 << (_TALLIES_WORTH_COPYING // (bins * (1 + sums) + 1)).bit_length())
        self._shape = (self.copies, bins, 1 + sums, self.limbs, 2)
        self.words = int(np.prod(self._shape))

    def decode(self, words: NDArray[np.int32]) -> tuple[NDArray[np.int64], Floats]:
        low, high = np.moveaxis(words.reshape(self._shape).sum(axis=0, dtype=np.int64), -1, 0)
        limbs = (high << 32) + low
        return limbs[:, 0, 0], limbs[:, 1:] @ 2.0 ** (-LIMB_BITS * np.arange(1, self.limbs + 1))
