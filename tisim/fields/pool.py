"""Lends out blocks. Kernels are compiled for one, and Taichi cannot free its fields without discarding every kernel."""

import weakref
from collections import defaultdict
from typing import Any

from tisim.backend.runtime import Backend
from tisim.errors import BackendError
from tisim.fields import budget
from tisim.fields.block import Block
from tisim.kernels.scope import Layout

_MOST_BLOCKS = 400  # Taichi corrupts memory past 512 trees, some of which may be the user's


class Pool:
    """The blocks of one backend."""

    def __init__(self) -> None:
        self._made: list[Block] = []
        self.annexes: dict[Any, Block] = {}  # those that add a tree to some of these
        self._free: defaultdict[tuple[int, Layout, int], set[int]] = defaultdict(set)

    def take(self, backend: Backend, capacity: int, layout: Layout, slots: int = 0) -> Block:
        free = self._free[capacity, layout, slots]
        if free:
            oldest = min(free)  # it has the most kernels compiled
            free.remove(oldest)
            return self._made[oldest]
        if len(self._made) + len(self.annexes) >= _MOST_BLOCKS:
            raise BackendError(f"at most {_MOST_BLOCKS} Simulations can be open at once; close() those that are done")
        places = capacity * max(slots, 1)
        extent = budget.extent_of_fields(backend, places, layout.lanes)
        what = f"the fields for {places:,} atoms"
        self._made.append(budget.allocated(backend, what, extent, lambda: Block(backend, capacity, layout, slots)))
        return self._made[-1]

    def give_back(self, block: Block) -> None:
        self._free[block.capacity, block.layout, block.slots].add(self._made.index(block))


_pools: weakref.WeakKeyDictionary[Backend, Pool] = weakref.WeakKeyDictionary()


def pool_of(backend: Backend) -> Pool:
    return _pools.setdefault(backend, Pool())
