"""A counting sort of the atoms by cell, and by id within a cell, so that the order never depends on thread timing."""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.lists.topology import tier_of
from tisim.kernels.scope import MOST_TIERS
from tisim.kernels.stages import Threads

CELL_BITS = 16  # a cell is found from this many leading bits of a coordinate


@func
def triple(field: Template, row: Value) -> Any:
    return ti.Vector([field[row, axis] for axis in ti.static(range(3))])


@func
def grid_of(s: Template, tier: Value) -> Any:
    return triple(s.status.grid, tier)


@func
def cell_of(s: Template, tier: Value, position: Value) -> Any:
    # A sparse box is folded onto a smaller grid; the multiplication wraps.
    folded = position * ti.cast(triple(s.status.folds, tier), s.block.fraction)
    leading = ti.cast(folded >> (s.block.fraction_bits - CELL_BITS), ti.i32) + (1 << (CELL_BITS - 1))
    return (leading * grid_of(s, tier)) >> CELL_BITS


@func
def flat(s: Template, tier: Value, cell: Value) -> Any:
    grid = grid_of(s, tier)
    return s.status.first_cell[tier] + (cell[0] * grid[1] + cell[1]) * grid[2] + cell[2]


@func
def flat_cell_of(s: Template, store: Template, i: Value) -> Any:
    tier = tier_of(s, store.species[i])
    return flat(s, tier, cell_of(s, tier, store.position[i]))


@func
def chunk_count(s: Template) -> Any:
    """The prefix sum goes by chunks of cells. It covers one cell more than the grids, whose start ends the last."""
    return s.status.first_cell[MOST_TIERS] // s.cells.chunk + 1


PER_CHUNK = Threads(chunk_count, lambda block: block.cells.chunks)


@func
def count_atom(s: Template, i: Value) -> None:
    s.cells.ticket[i] = ti.atomic_add(s.cells.count[flat_cell_of(s, s.atoms, i)], 1)


@func
def total_chunk(s: Template, chunk: Value) -> None:
    total = 0
    for k in range(s.cells.chunk):
        total += s.cells.count[chunk * s.cells.chunk + k]
    s.cells.chunk_total[chunk] = total


@func
def start_cells(s: Template, chunk: Value) -> None:
    start = 0
    for earlier in range(chunk):
        start += s.cells.chunk_total[earlier]
    for group in range(s.cells.chunk // 8):
        first = chunk * s.cells.chunk + group * 8
        counts = [s.cells.count[first + k] for k in ti.static(range(8))]
        for k in ti.static(range(8)):
            s.cells.start[first + k] = start
            start += counts[k]


@func
def enrol_within(s: Template, i: Value, cell: Value) -> None:
    s.cells.member[s.cells.start[cell] + s.cells.ticket[i]] = s.atoms.id[i]
    s.cells.count[cell] = 0  # for the next sort


@func
def enrol_atom(s: Template, i: Value) -> None:
    enrol_within(s, i, flat_cell_of(s, s.atoms, i))


@func
def copy_atom(source: Template, i: Value, target: Template, k: Value) -> None:
    values = [member[i] for member in ti.static(source.members)]
    for m in ti.static(range(len(source.members))):
        target.members[m][k] = values[m]


@func
def sort_within(s: Template, i: Value, cell: Value) -> Any:
    """Copies an atom to its place in `built`, and returns that."""
    own_id, place = s.atoms.id[i], s.cells.start[cell]
    for k in range(s.cells.start[cell], s.cells.start[cell + 1]):
        place += ti.select(s.cells.member[k] < own_id, 1, 0)
    copy_atom(s.atoms, i, s.built, place)
    if ti.static(s.has.places):
        s.cells.place_of_id[own_id] = place
    if s.status.is_relaxing[None]:  # FIRE's memory waits where forces and virials will be
        s.work.force[place] = s.work.last_force[i]
        if s.fire.moves_spins[None] > 0:
            rate, force = s.work.spin_rate[i], s.work.spin_force[i]
            s.work.virial[place] = ti.Vector([rate[0], rate[1], rate[2], force[0], force[1], force[2]])
    return place


@func
def adopt_order(s: Template, i: Value) -> None:
    copy_atom(s.built, i, s.atoms, i)
    if s.status.is_relaxing[None]:
        s.work.last_force[i] = s.work.force[i]
        if s.fire.moves_spins[None] > 0:
            of_spin = s.work.virial[i]
            s.work.spin_rate[i], s.work.spin_force[i] = of_spin[:3], of_spin[3:]


@func
def sort_atom(s: Template, i: Value) -> None:
    sort_within(s, i, flat_cell_of(s, s.atoms, i))
