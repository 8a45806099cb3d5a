"""A block for one rank's atoms and their ghosts."""

from typing import Any, cast

import numpy as np

from tisim.backend import Backend
from tisim.backend.language import ti
from tisim.fields import budget
from tisim.fields.block import Block, Group
from tisim.fields.pool import pool_of
from tisim.fields.record import Record

_HALO = {
    "system_atoms": (),
    "first_ghost": (),  # these two are before the sort, among atoms of which some have gone
    "unsorted": (),
    "inland": (6,),  # the region whose atoms have no ghost for a neighbour
    "lacks_partner": (),
}
_SHARED = ("batons", "history", "totals")  # besides the records


class Cargo:
    """Per-atom fields that travel together. Each number goes as a word of the size of a coordinate."""

    def __init__(self, block: "DomainBlock", fields: list[Any]) -> None:
        self.word, self.sorted_to = block.fraction, block.sorted_to
        self.fields = [
            scalar
            for field in fields
            for scalar in (map(field.get_scalar_field, range(field.n)) if hasattr(field, "n") else [field])
        ]
        self.are_real = [field.dtype == block.real for field in self.fields]


class DomainBlock(Block):
    """It borrows from blocks: the records of `home`, and the rest from `room`, so that it can outgrow the first.

    With `ids`, bonds find their atoms through a table for so many in the whole system.
    """

    has_ghosts = True

    def __init__(self, home: Block, room: Block, ids: int) -> None:
        vars(self).update(vars(room))
        vars(self).update({name: one for name, one in vars(home).items() if isinstance(one, Record) or name in _SHARED})
        self._builder = ti.FieldsBuilder()
        self.halo = Record(self._builder, np.int32, _HALO)
        self.sorted_to = self._scalars(ti.i32, self.capacity)
        self.inner_length = self._scalars(ti.i32, self.capacity * self.layout.lanes)
        self.cells = Group(**room.cells.named | {"place_of_id": self._scalars(ti.i32, ids)})
        self._builder.finalize()
        work = self.work
        self._named = self.atoms.named | work.named
        self._named |= {f"midpoint {k}": work.midpoints[k] for k in range(2)}
        self._named |= {f"midlength {k}": work.midlengths[k] for k in range(2)}
        self._cargoes: dict[tuple[str, ...], Cargo] = {}

    def cargo(self, *names: str) -> Cargo:
        """Always the same one, since kernels are compiled for it."""
        if names not in self._cargoes:
            self._cargoes[names] = Cargo(self, [self._named[name] for name in names])
        return self._cargoes[names]


def domain_block(backend: Backend, home: Block, room: Block, ids: int) -> DomainBlock:
    pool = pool_of(backend)
    if (home, room, ids) not in pool.annexes:
        extent = budget.Extent.of(room.capacity * (1 + room.layout.lanes) + ids, 4)
        annex = budget.allocated(backend, "the fields of a domain", extent, lambda: DomainBlock(home, room, ids))
        pool.annexes[home, room, ids] = annex
    return cast(DomainBlock, pool.annexes[home, room, ids])
