"""The one reduction: columns of per-atom values are summed per block and then over blocks, in a fixed order."""

import functools
from collections.abc import Callable
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels import teams
from tisim.kernels.lists.rows import tiled
from tisim.kernels.stages import Stage, Threads

MOST_COLUMNS = 73


def blocks_for(capacity: int, warp: int) -> int:
    """A power of two that makes both stages about equally short, if a warp shares the second."""
    return max(64, 1 << (capacity * max(warp // 2, 1)).bit_length() // 2)


@func
def slot_of(s: Template, i: Value) -> Any:
    """An atom's place among values that are not sorted. A domain has no room for every id, and sorts them itself."""
    if ti.static(s.block.has_ghosts):
        return i
    return s.atoms.id[i]


@func
def put(s: Template, column: Value, place: Value, value: Value) -> None:
    s.columns[column * s.status.atoms[None] + place] = value


@func
def put_vector(s: Template, first_column: Value, place: Value, values: Value) -> None:
    for k in ti.static(range(values.n)):
        put(s, first_column + k, place, values[k])


@func
def stored_vector(s: Template, first_column: Template, count: Template, place: Value) -> Any:
    return ti.Vector([s.columns[(first_column + k) * s.status.atoms[None] + place] for k in ti.static(range(count))])


@func
def strided_sum(s: Template, values: Template, first: Value, count: Value, stride: Template, is_max: Value) -> Any:
    """Or their maximum. A GPU thread waits for each load in turn unless several are issued together."""
    together = ti.static(4 * s.layout.unroll if s.layout.unroll > 1 else 1)
    total, largest = ti.cast(0, s.block.total), 0.0
    for group in range(count // together):
        loaded = ti.Vector([values[first + (group * together + k) * stride] for k in ti.static(range(together))])
        total += ti.cast(loaded, s.block.total).sum()
        largest = ti.max(largest, ti.cast(loaded.max(), float))
    for k in range(count // together * together, count):
        total += ti.cast(values[first + k * stride], s.block.total)
        largest = ti.max(largest, ti.cast(values[first + k * stride], float))
    return ti.select(is_max, ti.cast(largest, s.block.total), total)


@functools.cache
def summing_stages(
    columns: Callable[..., Any],
    blocks_due: Callable[..., Any],
    totals_due: Callable[..., Any],
    advance: Callable[..., Any] | None,
    maxima: int = 0,
) -> tuple[Stage, Stage]:
    """Stages that leave the sums of the first `columns(s)` columns in `block.totals`.

    The first `maxima` of them hold no negative values, and get their maximum instead.
    """

    @func
    def sum_block(s: Template, thread: Value) -> None:
        atoms, tile, blocks = s.status.atoms[None], ti.static(s.layout.tile), ti.static(s.block.sum_blocks)
        length, column = (atoms + (blocks - 1)) // blocks, thread // blocks
        first = tiled(tile, thread & (blocks - 1), length)
        count = ti.math.clamp((atoms - first + (tile - 1)) // tile, 0, length)
        is_max = ti.static(maxima > 0) and column < maxima
        s.block.partial_sums[thread] = strided_sum(s, s.columns, column * atoms + first, count, tile, is_max)

    @func
    def sum_column(s: Template, thread: Value) -> None:
        blocks, warp = ti.static(s.block.sum_blocks, s.layout.warp)
        column, member = thread // warp, thread & (warp - 1)
        is_max = ti.static(maxima > 0) and column < maxima
        total = strided_sum(s, s.block.partial_sums, column * blocks + member, blocks // warp, warp, is_max)
        for bit in ti.static(range(warp.bit_length() - 1)):
            other = teams.swapped(total, ti.static(1 << bit))
            total = ti.select(is_max, ti.max(total, other), total + other)
        if member == 0:
            s.block.totals[column] = total

    @func
    def member_count(s: Template) -> Any:
        return columns(s) * s.layout.warp

    @func
    def block_count(s: Template) -> Any:
        return columns(s) * s.block.sum_blocks

    return (
        Stage(sum_block, Threads(block_count, lambda block: MOST_COLUMNS * block.sum_blocks), blocks_due, advance),
        Stage(sum_column, Threads(member_count, lambda block: MOST_COLUMNS * block.layout.warp), totals_due, advance),
    )
