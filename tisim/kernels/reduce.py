"""The one reduction: columns of per-atom values are summed per block and then over blocks, in a fixed order."""

import functools
from collections.abc import Callable
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.rows import tiled
from tisim.kernels.stages import Stage, fixed_threads

BLOCKS = 1024
MOST_COLUMNS = 64


@func
def put(s: Template, column: Value, i: Value, value: Value) -> None:
    """Columns are in the user's order of atoms."""
    s.columns[column * s.status.atoms[None] + s.atoms.id[i]] = value


@func
def put_vector(s: Template, first_column: Value, i: Value, values: Value) -> None:
    for k in ti.static(range(values.n)):
        put(s, first_column + k, i, values[k])


@func
def sum_block(s: Template, thread: Value) -> None:
    atoms, tile = s.status.atoms[None], ti.static(s.layout.tile)
    length = (atoms + (BLOCKS - 1)) // BLOCKS
    column, first = thread // BLOCKS, tiled(tile, thread & (BLOCKS - 1), length)
    total = ti.cast(0, s.block.total)
    for k in range(ti.min(length, (atoms - first + (tile - 1)) // tile)):
        total += ti.cast(s.columns[column * atoms + first + k * tile], s.block.total)
    s.block.partial_sums[thread] = total


@func
def sum_column(s: Template, column: Value) -> None:
    total = ti.cast(0, s.block.total)
    for block in range(BLOCKS):
        total += s.block.partial_sums[column * BLOCKS + block]
    s.block.totals[column] = total


@functools.cache
def summing_stages(
    columns: int, blocks_due: Callable[..., Any], totals_due: Callable[..., Any], advance: Callable[..., Any] | None
) -> tuple[Stage, Stage]:
    """Stages that leave the sums of the first so many columns in `block.totals`."""
    return (
        Stage(sum_block, fixed_threads(columns * BLOCKS), blocks_due, advance),
        Stage(sum_column, fixed_threads(columns), totals_due, advance),
    )
