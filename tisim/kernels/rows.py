"""How neighbour rows lie in memory, and the one loop over them."""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.box import frame_of, image_separation, separation

_BEYOND_ANY_CUTOFF = 1e10  # Å²


@func
def tiled(tile: Template, line: Value, length: Value) -> Any:
    """Where a line of `length` words starts, if `tile` lines are interleaved; its words are then `tile` apart."""
    return (line & -tile) * length + (line & (tile - 1))


@func
def row_start(s: Template, row: Value) -> Any:
    return tiled(s.layout.tile, row, s.status.row_capacity[None])


@func
def store_entry(s: Template, word: Value, j: Value, image: Value) -> None:
    if ti.static(s.thin):
        s.rows[2 * word], s.rows[2 * word + 1] = j, image
    else:
        s.rows[word] = j


@func
def listed_pair(s: Template, i: Value, position: Value, frame: Value, word: Value, listed: Value) -> Any:
    j, d = 0, ti.Vector([0.0, 0.0, 0.0])
    if ti.static(s.thin):
        j = ti.select(listed, s.rows[2 * word], i)
        d = image_separation(s, frame, position - s.atoms.position[j], s.rows[2 * word + 1])
    else:
        j = ti.select(listed, s.rows[word], i)
        d = separation(s, frame, position - s.atoms.position[j])
    r2 = ti.select(listed, d.norm_sqr(), _BEYOND_ANY_CUTOFF)
    inverse_r = ti.rsqrt(r2)
    return ti.Struct(i=i, j=j, d=d, r2=r2, r=r2 * inverse_r, inverse_r=inverse_r)


@func
def visit_pairs(s: Template, row: Value, visit: Template, sums: Template) -> None:
    """Calls `visit(s, pair, sums)` for each entry of a row. `pair.d` points from atom j to atom i.

    A pair may lie beyond any cutoff, and must then add nothing.
    """
    unroll, tile = ti.static(s.layout.unroll, s.layout.tile)
    i, start, length = row // s.layout.lanes, row_start(s, row), s.work.row_length[row]
    position, frame = s.atoms.position[i], frame_of(s)
    for group in range((length + (unroll - 1)) // unroll):
        first = group * unroll
        pairs = [
            listed_pair(s, i, position, frame, start + (first + k) * tile, k == 0 or first + k < length)
            for k in ti.static(range(unroll))
        ]
        for k in ti.static(range(unroll)):
            visit(s, pairs[k], sums)
