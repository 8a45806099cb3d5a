"""A block: all the fields that one simulation needs, for one size class. Whatever grows is an ndarray instead."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from tisim.backend.language import ti
from tisim.backend.runtime import Backend, types_of
from tisim.fields import shapes
from tisim.fields.record import TAICHI_TYPES, Record, dense
from tisim.kernels.reduce import MOST_COLUMNS, blocks_for
from tisim.kernels.relaxing.fire import HISTORY, HISTORY_ROWS
from tisim.kernels.scope import PADDING, Layout, Scope
from tisim.kernels.stages import MOST_STAGES


class Group:
    """Fields by name, and all of them as `members` and `named`."""

    def __init__(self, **members: Any) -> None:
        vars(self).update(members, members=list(members.values()), named=members)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class Block:
    """With `slots` it is for so many replicas, each of this capacity, and every field has their axis in front."""

    has_ghosts = False  # see `fields.domain`

    def __init__(self, backend: Backend, capacity: int, layout: Layout, slots: int = 0) -> None:
        self.slots, self._front = slots, (slots,) if slots else ()
        self.capacity, self.layout, self.types = capacity, layout, types_of(backend)
        self.real, self.fraction = TAICHI_TYPES[self.types.real], TAICHI_TYPES[self.types.fraction]
        self.total = TAICHI_TYPES[self.types.total]
        self.fraction_bits = np.iinfo(self.types.fraction).bits
        self.limits_loops = backend.arch == "vulkan"  # a software driver does
        self.turn = 2.0**self.fraction_bits  # coordinate units along one edge of the frame

        self._builder = ti.FieldsBuilder()
        # Taichi's Vulkan backend does not align fields, so a 64-bit one can overlap a 32-bit one of the same tree.
        wide = ti.FieldsBuilder() if backend.arch == "vulkan" else self._builder
        self.status = Record(self._builder, np.int32, shapes.STATUS, shapes.STATUS_TABLES, slots)
        self.settings = Record(self._builder, self.types.real, shapes.SETTINGS, shapes.SETTINGS_TABLES, slots)
        self.baths = Record(wide, self.types.total, shapes.BATHS, shapes.BATHS_TABLES, slots)
        self.fire = Record(self._builder, self.types.real, shapes.FIRE, slots=slots)
        self.grid = Record(self._builder, np.int32, shapes.GRID, shapes.GRID_TABLES, slots)
        self.medium = Record(self._builder, self.types.real, shapes.MEDIUM, shapes.MEDIUM_TABLES, slots)
        if slots:  # which of them a launch is for, and how far apart their parts of each of a scope's arrays are
            self.roster = Record(
                self._builder, np.int32, {"count": ()}, {"order": (slots,), "strides": (len(Scope._fields),)}
            )
        self.history = ti.field(self.total)
        dense(wide, (*self._front, HISTORY_ROWS, len(HISTORY))).place(self.history)
        self.batons = [
            Group(**{name: getattr(self.status, name) for name in shapes.BATON}),
            *(Record(self._builder, np.int32, shapes.BATON, slots=slots) for _ in range(MOST_STAGES - 1)),
        ]
        self.atoms, self.built = self._particle_store(), self._particle_store()
        self.work, self.cells = self._work_space(), self._cell_tables()
        self.sum_blocks = blocks_for(capacity, 1 if slots else layout.warp)  # replicas fill a GPU as it is
        self.partial_sums, self.totals = ti.field(self.total), ti.field(self.total)
        dense(wide, (*self._front, MOST_COLUMNS * self.sum_blocks + PADDING)).place(self.partial_sums)
        dense(wide, (*self._front, MOST_COLUMNS)).place(self.totals)
        self._builder.finalize()
        if wide is not self._builder:
            wide.finalize()

    def _particle_store(self) -> Group:
        """All per-atom state. What is declared here is sorted with its atom."""
        return Group(
            id=self._scalars(ti.i32, self.capacity),
            tag=self._scalars(ti.i32, self.capacity),
            species=self._scalars(ti.i32, self.capacity),
            kind=self._scalars(ti.i32, self.capacity),  # its type in a force field
            mass=self._scalars(self.real, self.capacity),
            charge=self._scalars(self.real, self.capacity),
            roles=self._scalars(ti.i32, self.capacity),
            position=self._vectors(self.fraction, self.capacity),
            image=self._vectors(ti.i32, self.capacity),
            velocity=self._vectors(self.real, self.capacity),
            moment=self._vectors(self.real, self.capacity),
            moment_length=self._scalars(self.real, self.capacity),
        )

    def _work_space(self) -> Group:
        rows = self.capacity * self.layout.lanes
        noise, *midpoints = (self._vectors(self.real, self.capacity) for _ in range(3))
        return Group(
            row_length=self._scalars(ti.i32, rows),
            outer_length=self._scalars(ti.i32, rows),
            bonded_met=self._scalars(ti.i32, rows),
            pruned=self._vectors(self.fraction, self.capacity),
            partner_count=self._scalars(ti.i32, rows),
            density=self._scalars(self.real, rows),
            stiffness=self._scalars(self.real, rows),
            force=self._vectors(self.real, rows),
            virial=self._vectors(self.real, rows, 6),
            embedding_slope=self._scalars(self.real, self.capacity),
            field_noise=noise,
            midpoints=midpoints,
            midlengths=[self._scalars(self.real, self.capacity) for _ in range(2)],
            colour=self._scalars(ti.i32, self.capacity),
            undamped=noise,  # between the spins' moves
            # A relaxation borrows those, and a sort then carries them along.
            last_force=noise,
            spin_rate=midpoints[0],
            spin_force=midpoints[1],
        )

    def _cell_tables(self) -> Group:
        """There are at most as many cells as places for atoms, so a cell can never overflow."""
        chunk = 8 * math.ceil(math.sqrt(self.capacity) / 32)
        chunks = self.capacity // chunk + 1
        return Group(
            chunk=chunk,
            chunks=chunks,
            chunk_total=self._scalars(ti.i32, chunks),
            count=self._scalars(ti.i32, chunks * chunk),
            start=self._scalars(ti.i32, chunks * chunk),
            ticket=self._scalars(ti.i32, self.capacity),
            place_of_id=self._scalars(ti.i32, self.capacity),
            member=self._scalars(ti.i32, self.capacity),
        )

    def _scalars(self, dtype: Any, length: int) -> Any:
        field = ti.field(dtype)
        dense(self._builder, (*self._front, length + PADDING)).place(field)
        return field

    def _vectors(self, dtype: Any, length: int, components: int = 3) -> Any:
        field = ti.Vector.field(components, dtype)
        for axis in range(components):  # a node for each component makes it a structure of arrays
            dense(self._builder, (*self._front, length + PADDING)).place(field.get_scalar_field(axis))
        return field
