"""Cuts the frame into a grid of domains, one for each rank.

A region is a row of three lower bounds and three widths, in ticks along the frame's edges. Like the frame it wraps.
"""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tisim.checks import Floats

TICK_BITS = 28  # the leading bits of a coordinate; few enough that a widened region cannot overflow
TICKS = 1 << TICK_BITS

Regions = NDArray[np.int32]


def ticks_of(fractions: NDArray[Any]) -> NDArray[np.int32]:
    return np.asarray((fractions >> (np.iinfo(fractions.dtype).bits - TICK_BITS)) + TICKS // 2, np.int32)


def lie_in(ticks: NDArray[np.int32], region: Regions) -> NDArray[np.bool_]:
    return np.asarray((((ticks - region[:3]) & (TICKS - 1)) < region[3:]).all(axis=1))


class Decomposition:
    """The grid with the least surface, cut so that the slabs along each axis hold equally many of the given atoms."""

    def __init__(self, ranks: int, ticks: NDArray[np.int32], widths: Floats) -> None:
        divisors = [number for number in range(1, ranks + 1) if ranks % number == 0]
        shapes = (shape for shape in itertools.product(divisors, repeat=3) if math.prod(shape) == ranks)
        # Of equals, the one that cuts the first axis most: atoms are stored by slabs along it.
        self.shape = np.array(max(shapes, key=lambda shape: (-round(_surface(shape, widths), 9), shape)))
        self._widths = widths
        cuts = [_cuts(ticks[:, axis], slabs) for axis, slabs in enumerate(self.shape)]
        places = np.array(list(np.ndindex(*self.shape)))
        self._lows = np.column_stack([cuts[axis][places[:, axis]] for axis in range(3)])
        self._highs = np.column_stack([cuts[axis][places[:, axis] + 1] for axis in range(3)])

    def regions(self, margin: float) -> Regions:
        """Each rank's domain, widened by at least so many Å, or narrowed if they are negative."""
        ticks = np.minimum(np.ceil(abs(margin) / self._widths * TICKS) + 2, TICKS).astype(int)
        ticks *= int(np.sign(margin)) * (self.shape > 1)
        return np.column_stack([self._lows - ticks, self._highs - self._lows + 2 * ticks]).astype(np.int32)


def _cuts(ticks: NDArray[np.int32], slabs: int) -> NDArray[np.int64]:
    """Each is as far before its next atom as the face is, so that a crystal's slabs stay equal when its planes blur."""
    firsts = np.arange(1, slabs) * len(ticks) // slabs
    lasts = np.maximum(firsts - 1, 0)
    ordered = np.partition(ticks, [0, *lasts, *firsts]) if slabs > 1 else ticks
    inner = ordered[firsts] - np.minimum(ordered[0], (ordered[firsts] - ordered[lasts]) // 2)
    return np.array([0, *np.sort(inner), TICKS], np.int64)


def _surface(shape: tuple[int, ...], widths: Floats) -> float:
    """Over the volume. An axis that is not cut needs no ghosts."""
    return float(sum(slabs / width for slabs, width in zip(shape, widths, strict=True) if slabs > 1))
