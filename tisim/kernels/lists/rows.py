"""How neighbour rows lie in memory, and the portable loop over them."""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.box import frame_of, image_separation, separation
from tisim.kernels.lists.batches import Visits, visit_batches
from tisim.kernels.lists.pairs import atom_and_class, pair_of
from tisim.kernels.scope import MOST_TIERS, WIDEST_TILE

_BEYOND_ANY_CUTOFF = 1e10  # Å²


@func
def tiled(tile: Template, line: Value, length: Value) -> Any:
    """Where a line of `length` words starts, if `tile` lines are interleaved; its words are then `tile` apart."""
    return (line & -tile) * length + (line & (tile - 1))


@func
def tier_of_row(s: Template, row: Value) -> Any:
    """Atoms are sorted by tier first."""
    if ti.static(s.has.tiers):
        starts = ti.Vector([s.status.first_row[tier] for tier in ti.static(range(1, MOST_TIERS))])
        return ti.select(row >= starts, 1, 0).sum()
    return 0


@func
def row_start(s: Template, row: Value, tile: Template) -> Any:
    if ti.static(s.has.tiers):
        tier = tier_of_row(s, row)
        line = row - (s.status.first_row[tier] & -WIDEST_TILE)
        return s.status.first_word[tier] + tiled(tile, line, s.status.row_capacity[tier])
    return tiled(tile, row, s.status.row_capacity[0])


@func
def store_entry(s: Template, word: Value, entry: Value, image: Value) -> None:
    if ti.static(s.thin):
        s.rows[2 * word], s.rows[2 * word + 1] = entry, image
    else:
        s.rows[word] = entry


@func
def is_listed(pair: Template) -> Any:
    return pair.r2 != _BEYOND_ANY_CUTOFF


@func
def word_within(s: Template, start: Value, length: Value, k: Value) -> Any:
    """That of a row's entry k, or of its last."""
    return start + ti.max(ti.min(k, length - 1), 0) * s.layout.tile


@func
def entries_from(
    s: Template, rows: Template, i: Value, start: Value, length: Value, first: Value, count: Template
) -> Any:
    """Past the row's end, atom i stands in.

    They come from far memory, so a GPU asks for the next ones before it works on these. Given plain loads, LLVM would
    move them back to where they are used.
    """
    words = [ti.static(2 if s.thin else 1) * word_within(s, start, length, first + k) for k in ti.static(range(count))]
    return ti.Vector([ti.select(first + k < length, rows[words[k]], i) for k in ti.static(range(count))])


@func
def listed_pair(s: Template, i: Value, position: Value, frame: Value, word: Value, entry: Value, listed: Value) -> Any:
    j, bonds_apart = atom_and_class(s, entry)
    d = separation(s, frame, position - s.atoms.position[j])
    if ti.static(s.thin):
        d = image_separation(s, frame, position - s.atoms.position[j], s.rows[2 * word + 1])
    return pair_of(i, j, d, ti.select(listed, d.norm_sqr(), _BEYOND_ANY_CUTOFF), bonds_apart)


@func
def visit_pairs(s: Template, row: Value, visit: Template, sums: Template) -> None:
    """Calls `visit(s, pair, sums)` for each entry of a row. `pair.d` points from atom j to atom i.

    A pair may lie beyond any cutoff, and must then add nothing.
    """
    visit_run(s, row // s.layout.lanes, row_start(s, row, s.layout.tile), s.work.row_length[row], visit, sums)


@func
def visit_run(s: Template, i: Value, start: Value, length: Value, visit: Template, sums: Template) -> None:
    """The same for a part of one of atom i's rows."""
    if ti.static(s.batched):
        visit_batches(s, i, start, length, ti.static(Visits(other=visit)), sums)
    else:
        visit_unrolled(s, i, start, length, visit, sums)


@func
def visit_unrolled(s: Template, i: Value, start: Value, length: Value, visit: Template, sums: Template) -> None:
    unroll, tile = ti.static(s.layout.unroll, s.layout.tile)
    position, frame = s.atoms.position[i], frame_of(s)
    # A light loop has so many threads under way that fetching ahead only adds work.
    fetches_ahead = ti.static(s.layout.unroll > 1 and (s.magnetic or s.has.pruning) and not s.thin)
    coming = entries_from(s, s.rows, i, start, length, 0, unroll) if ti.static(fetches_ahead) else 0
    for group in range((length + (unroll - 1)) // unroll):
        first, entries = group * unroll, ti.Vector.zero(ti.i32, unroll)
        listed = [k == 0 or first + k < length for k in ti.static(range(unroll))]
        words = [start + (first + k) * tile for k in ti.static(range(unroll))]
        if ti.static(fetches_ahead):
            entries, coming = coming, entries_from(s, s.rows, i, start, length, first + unroll, unroll)
        else:
            for k in ti.static(range(unroll)):
                entries[k] = ti.select(listed[k], s.rows[ti.static(2 if s.thin else 1) * words[k]], i)
        pairs = [listed_pair(s, i, position, frame, words[k], entries[k], listed[k]) for k in ti.static(range(unroll))]
        for k in ti.static(range(unroll)):
            visit(s, pairs[k], sums)
