"""A block: all the fields that one simulation needs, for one size class.

Kernels are compiled for a block, and Taichi cannot free fields without discarding every kernel. So blocks are pooled,
and whatever grows is an ndarray instead.
"""

import math
import weakref
from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np

from tisim.backend.language import ti
from tisim.backend.runtime import Backend, types_of
from tisim.errors import BackendError
from tisim.fields import budget
from tisim.fields.record import TAICHI_TYPES, Record, Shapes, dense
from tisim.kernels.baths.grid import MOST_LINKS_A_CELL
from tisim.kernels.fire import HISTORY, HISTORY_ROWS
from tisim.kernels.reduce import MOST_COLUMNS, blocks_for
from tisim.kernels.roles import MOST_BATHS
from tisim.kernels.scope import MOST_TIERS, Layout, Scope, Weights
from tisim.kernels.stages import MOST_STAGES, Phase
from tisim.kernels.thermostats import MOST_LINKS

_MOST_BLOCKS = 400  # Taichi corrupts memory past 512 trees, some of which may be the user's
_PADDING = 96  # or fields a power of two apart would compete for the same cache sets

_BATON: Shapes = dict.fromkeys(
    ("step", "phase", "substep", "round", "builds", "prunes", "kick_owed", "scaling_owed"), ()
)
_STATUS: Shapes = {
    **_BATON,
    # Written by the host.
    "atoms": (),
    "species": (),
    "seed": (2,),
    "first_step": (2,),  # the step from which the baton counts
    "steps": (),  # and at which it stops
    "steps_since_epoch": (2,),
    "is_stepping": (),
    "is_adaptive": (),
    "coupling_words": (),
    **dict.fromkeys(("observing", "is_relaxing", "wants_details", "reports_tension", "takes_middle_steps"), ()),
    **dict.fromkeys(("slow_every", "after_slow", "rigging", "widest_special", "excludes_groups"), ()),
    "first_phase": (),
    "fewest_substeps": (),
    "restores_kinetic_energy": (),
    "removes_momentum": (),
    "conserved_axes": (),
    "baths": (),
    "rescaling_baths": (),
    "momentum_column": (),
    "bath_column": (),
    "holds_pressure": (),
    "moves_box": (),
    "barostat_bath": (),
    "barostat_scales_velocities": (),
    "roles_differ": (),
    "common_roles": (),
    "regions": (),
    "first_header": (),
    "dropped_classes": (),
    "has_open_axis": (),
    "images": (3,),
    "open_axes": (3,),
    # Written by the device.
    "builds_wanted": (),
    "prunes_wanted": (),
    "overflowed": (),
    "cut_short": (),
    "fault": (),
    "uncoloured": (),
    "heat_substeps": (),
    "dipole_rounds": (),
}
_BY_BATH = (MOST_BATHS + 1,)
_STATUS_TABLES: Shapes = {
    "links": _BY_BATH,
    "bath_constraints": _BY_BATH,
    "box_modes": (6,),
    "after": (len(Phase),),
    "row_capacity": (MOST_TIERS,),
    "first_row": (MOST_TIERS,),
    "first_word": (MOST_TIERS,),
    "first_cell": (MOST_TIERS + 1,),
    "grid": (MOST_TIERS, 3),
    "folds": (MOST_TIERS, 3),
    "reach": (MOST_TIERS**2, 3),  # from an atom of one tier into the grid of another
    "row_needed": (MOST_TIERS,),
    # Taichi may turn an atomic on a plain value into one by every thread, also in a stage that is not due.
    **dict.fromkeys(("spin_plan", "heat_plan", "colours", "fault_atom"), (1,)),
}
_SETTINGS_TABLES: Shapes = {
    **dict.fromkeys(("lattice_kT", "velocity_decay", "kick_share", "renewal", "inverse_tau2", "owed_scale"), _BY_BATH),
    **dict.fromkeys(("spin_kT", "alpha", "stretch_rate", "spin_noise", "bath_substeps"), _BY_BATH),
    **dict.fromkeys(("contraction_per_field", "contraction_per_curvature", "log_tolerance"), _BY_BATH),
    **dict.fromkeys(("friction", "inverse_tau"), _BY_BATH),
    "electron_source": (1,),
    "box_targets": (6,),
    "range2": (MOST_TIERS**2,),
    "weights": (len(Weights), 4),
}
_SETTINGS: Shapes = {
    "frame": (3, 3),
    "inverse_frame": (3, 3),
    "inverse_volume": (),
    "epoch": (),
    "surely_nearest2": (),
    "largest_strain": (),
    "half_skin2": (),
    "longest_move2": (),
    "dt": (),
    "owed_drift": (3,),
    "exchange_offset": (),
    **dict.fromkeys(("slow_weight", "inner_skin", "inner_range2", "half_inner_skin2"), ()),
    **dict.fromkeys(("pruned_frame", "pruned_inverse_frame"), (3, 3)),
    **dict.fromkeys(("longest_dt", "max_move", "pace_per_field"), ()),  # for an adaptive step
    # For a box that moves.
    **dict.fromkeys(("next_frame", "built_frame", "built_inverse_frame", "velocity_map"), (3, 3)),
    **dict.fromkeys(("least_widths", "most_widths"), (3,)),
    **dict.fromkeys(
        ("next_inverse_volume", "frames_per_box", "skin", "list_range", "box_mobility", "strain_start"), ()
    ),
}
# What adds up over many steps, and so is kept as precisely as totals are.
_BATHS: Shapes = {"frame": (3, 3), "next_frame": (3, 3), **dict.fromkeys(("heat", "stopped", "time", "last_dt"), ())}
# The integers and the reals of `kernels.baths`. Some of the integers are places in `cell_values`.
_GRID: Shapes = {
    "shape": (3,),
    **dict.fromkeys(("cells", "slots", "links", "has_electrons", "source_numbers"), ()),
    **dict.fromkeys(("weights", "weight_count", "hold_steps", "held_forces", "stopping_tables", "stopping_points"), ()),
}
_MEDIUM: Shapes = {
    **dict.fromkeys(("to_box", "edges"), (3, 3)),
    "shift": (3,),
    **dict.fromkeys(("kT_scale", "conductance", "atoms_per_cell", "threshold"), ()),
}
_FIRE: Shapes = {
    # Written by the host.
    **dict.fromkeys(("alpha_start", "finc", "fdec", "falpha", "nmin", "is_second", "moves_spins", "max_move"), ()),
    **dict.fromkeys(("spin_length", "cell_length", "cell_weight", "norm_tolerance", "energy_tolerance"), ()),
    "tolerances": (3,),
    "first_energy_change": (),
    "loose_axes": (3,),  # of a band: 1 where the whole system can slide
    # Written by the device.
    **dict.fromkeys(("dt", "alpha", "downhill", "stiffness", "moved2"), ()),
    **dict.fromkeys(("mixing", "moving"), (2,)),
    **dict.fromkeys(("cell_rate", "cell_force"), (6,)),
}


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
        self.status = Record(self._builder, np.int32, _STATUS, _STATUS_TABLES, slots)
        self.settings = Record(self._builder, self.types.real, _SETTINGS, _SETTINGS_TABLES, slots)
        self.baths = Record(wide, self.types.total, _BATHS, {"chain": (*_BY_BATH, MOST_LINKS)}, slots)
        self.fire = Record(self._builder, self.types.real, _FIRE, slots=slots)
        self.grid = Record(
            self._builder, np.int32, _GRID, {"link_steps": (MOST_LINKS_A_CELL, 3), "bath_kinds": _BY_BATH}, slots
        )
        self.medium = Record(
            self._builder, self.types.real, _MEDIUM, {"link_shares": (MOST_LINKS_A_CELL,), "friction": _BY_BATH}, slots
        )
        if slots:  # which of them a launch is for, and how far apart their parts of each of a scope's arrays are
            self.roster = Record(
                self._builder, np.int32, {"count": ()}, {"order": (slots,), "strides": (len(Scope._fields),)}
            )
        self.history = ti.field(self.total)
        dense(wide, (*self._front, HISTORY_ROWS, len(HISTORY))).place(self.history)
        self.batons = [
            Group(**{name: getattr(self.status, name) for name in _BATON}),
            *(Record(self._builder, np.int32, _BATON, slots=slots) for _ in range(MOST_STAGES - 1)),
        ]
        self.atoms, self.built = self._particle_store(), self._particle_store()
        self.work, self.cells = self._work_space(), self._cell_tables()
        self.sum_blocks = blocks_for(capacity, 1 if slots else layout.warp)  # replicas fill a GPU as it is
        self.partial_sums, self.totals = ti.field(self.total), ti.field(self.total)
        dense(wide, (*self._front, MOST_COLUMNS * self.sum_blocks + _PADDING)).place(self.partial_sums)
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
        dense(self._builder, (*self._front, length + _PADDING)).place(field)
        return field

    def _vectors(self, dtype: Any, length: int, components: int = 3) -> Any:
        field = ti.Vector.field(components, dtype)
        for axis in range(components):  # a node for each component makes it a structure of arrays
            dense(self._builder, (*self._front, length + _PADDING)).place(field.get_scalar_field(axis))
        return field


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
        budget.check_more(backend, f"the fields for {places:,} atoms", extent)
        self._made.append(Block(backend, capacity, layout, slots))
        budget.book(backend, self._made[-1], extent)
        return self._made[-1]

    def give_back(self, block: Block) -> None:
        self._free[block.capacity, block.layout, block.slots].add(self._made.index(block))


_pools: weakref.WeakKeyDictionary[Backend, Pool] = weakref.WeakKeyDictionary()


def pool_of(backend: Backend) -> Pool:
    return _pools.setdefault(backend, Pool())
