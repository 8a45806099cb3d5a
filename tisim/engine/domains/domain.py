"""One rank's part of a system, loaded on its device."""

import dataclasses
import math
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tisim.backend.runtime import types_of
from tisim.checks import Floats
from tisim.engine.device import Loaded, Part
from tisim.fields import layout
from tisim.fields.block import Block
from tisim.fields.domain import DomainBlock, domain_block
from tisim.fields.frame import Frame
from tisim.fields.pool import pool_of
from tisim.fields.tiers import Tiers
from tisim.kernels import transfer
from tisim.kernels.domains import halos
from tisim.kernels.domains.lists import GHOSTS, OWNED
from tisim.parallel.decomposition import Decomposition, lie_in, ticks_of
from tisim.system import System

if TYPE_CHECKING:
    from tisim.parallel.mpi import MPIRanks

_HEADROOM = 1.1  # for the atoms that will come
_OF_FIRE = ("last_force", "spin_rate", "spin_force")


class _OwnedAndGhosts(Tiers):
    """All species share one tier, and the ghosts get the next. The frame is folded, so that cells cover one domain."""

    def __init__(self, frame: Frame, ranges: Floats, population: NDArray[Any], domains: NDArray[Any]) -> None:
        ranges = np.full_like(ranges, ranges.max())
        super().__init__(frame, ranges, population)
        self.ranges[OWNED, GHOSTS] = self.ranges[OWNED, OWNED]
        one_domain = dataclasses.replace(frame, edges=frame.edges / domains[:, None])
        self._domains, self._of_one_domain = domains, Tiers(one_domain, ranges, population)

    def grids(self, most_cells: int) -> dict[str, Any]:
        grids = self._of_one_domain.grids(max(1, most_cells // 2))
        grids["folds"] *= self._domains
        for table in ("grid", "folds", "reach"):
            grids[table][GHOSTS] = grids[table][OWNED]
        return grids | {"first_cell": np.cumsum([0, *grids["grid"].prod(axis=1)])}


class Domain(Loaded):
    """`count` is still that of the whole system. Whatever reads per-atom values gathers them from all ranks."""

    block: DomainBlock

    def __init__(self, ranks: "MPIRanks", *arguments: Any) -> None:
        self.ranks = ranks
        super().__init__(*arguments)

    @property
    def owned(self) -> int:
        return int(self.status["atoms"])

    @property
    def whole_atom(self) -> tuple[str, ...]:
        """The names of all that goes with an atom to another rank."""
        return (*self.block.atoms.named, *_OF_FIRE * self.status["is_relaxing"])

    def read(self, names: Sequence[str], count: int) -> NDArray[Any]:
        """The words of the first so many atoms."""
        words = self.words_for(names, count)
        if count:
            halos.pack_first(self.block.cargo(*names), words)
        return words

    def write(self, names: Sequence[str], words: NDArray[Any], first: int = 0, *, is_sorted: bool = False) -> None:
        if len(words):
            halos.unpack(self.block.cargo(*names), first, is_sorted, words)

    def words_for(self, names: Sequence[str], count: int) -> NDArray[Any]:
        return np.empty((count, len(self.block.cargo(*names).fields)), self.block.types.fraction)

    def make_room(self, places: int, *, keep: int) -> None:
        """Moves the first atoms into a larger block if there are too few places. The lists must then be built anew."""
        if places <= self.block.capacity:
            return
        words, lanes = self.read(self.whole_atom, keep), self.block.layout.lanes
        self._borrow(places)
        self.write(self.whole_atom, words)
        self.size_rows([length * lanes // self.block.layout.lanes for length in self.status["row_capacity"]])

    def own(self, atoms: int) -> None:
        """Sets their number, and sees that rows and columns have room for them."""
        self.status.set(atoms=atoms)
        if atoms > self.room:
            self.room = math.ceil(_HEADROOM * atoms)
            self._allocate_columns()
            self.size_rows(self.status["row_capacity"])

    def clear_descent(self) -> None:
        self.write(_OF_FIRE, np.zeros_like(self.words_for(_OF_FIRE, self.owned)))

    def deferred_positions(self) -> Callable[[], Floats]:
        words = self._in_order("reading positions", self.read(("position", "image"), self.owned))
        frame, deformation = self.frame, self.deformation()
        return lambda: frame.decode(words[:, :3], words[:, 3:], deformation)

    def column_start(self, column: int) -> int:
        return column * self.owned

    def columns(self, first: int, number: int) -> Floats:
        values = np.empty((number, self.owned), self.block.types.real)
        if self.owned:
            transfer.read_columns(self.arrays["columns"], self.column_start(first), values.reshape(-1))
        return self._in_order(f"reading column {first} of the state", values.T).T.astype(np.float64)

    def gathered(self, value: Part) -> list[Part]:
        return self.ranks.gathered("reading the lists", value)

    def _in_order(self, what: str, rows: NDArray[Any]) -> NDArray[Any]:
        """From a row for each owned atom, one for each of the system's."""
        whole = np.empty((self.count, *rows.shape[1:]), rows.dtype)
        for ids, part in self.ranks.gathered(what, (self._ids(), rows)):
            whole[ids] = part
        return whole

    def _ids(self) -> NDArray[Any]:
        return self.read(("id",), self.owned)[:, 0]

    def _tiers_for(self, ranges: Floats) -> Tiers:
        ticks = ticks_of(self.frame.encode(self.system.positions, types_of(self.backend).fraction)[0])
        self.decomposition = Decomposition(self.ranks.size, ticks, self.frame.least_widths)
        own, near = (self.decomposition.regions(margin)[self.ranks.rank] for margin in (0, self.frame.list_range))
        self._first_atoms, self._first_places = np.flatnonzero(lie_in(ticks, own)), int(lie_in(ticks, near).sum())
        self.room = math.ceil(_HEADROOM * len(self._first_atoms)) + 1
        return _OwnedAndGhosts(self.frame, ranges, np.bincount(self.system.types), self.decomposition.shape)

    def _room_by_tier(self) -> NDArray[Any]:
        return np.where(self._tiers.atoms, self.room, 0)

    def _take_block(self) -> None:
        self.searches_all_pairs = layout.searches_all_pairs(self.backend.arch, self.count)
        self._borrowed: list[Block] = []
        self.release = weakref.finalize(self, _give_back, pool_of(self.backend).give_back, self._borrowed)
        self.arrays = {}
        self._borrow(self._first_places)

    def _borrow(self, places: int) -> None:
        capacity, pool = layout.capacity_for(math.ceil(_HEADROOM * places) + 1), pool_of(self.backend)
        arrangement = layout.layout_for(self.backend.arch, capacity)
        self._check_room(capacity, arrangement)
        self._borrowed.append(pool.take(self.backend, capacity, arrangement))
        ids = layout.capacity_for(self.count if self.features.places else 1)
        self.block = domain_block(self.backend, self._borrowed[0], self._borrowed[-1], ids)

    def _write_roles(self, words: NDArray[np.int32]) -> None:
        self.write(("roles",), words[self._ids(), None].astype(self.block.types.fraction))

    def _write_atoms(self, system: System, ids: NDArray[Any], kinds: NDArray[Any]) -> None:
        own, block = self._first_atoms, self._borrowed[0]
        self.status.set(atoms=len(own))
        if len(own):
            parts = (array[own] for array in self._atom_arrays(system, ids, kinds))
            transfer.write_atoms(block.atoms, block.cells.place_of_id, *parts)
            self.write(("id",), own[:, None].astype(block.types.fraction))


def _give_back(to_pool: Callable[[Block], None], blocks: list[Block]) -> None:
    for block in blocks:
        to_pool(block)
