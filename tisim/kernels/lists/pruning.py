"""Prunes long-lived outer rows into the short ones that the pair loop reads.

Where rows are long and atoms are light, that is much cheaper than searching the cells every few steps.
"""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels import teams
from tisim.kernels.box import frame_of, image_separation, separation
from tisim.kernels.forces import lane_total
from tisim.kernels.lists import topology
from tisim.kernels.lists.pairs import ATOM_MASK
from tisim.kernels.lists.rows import entries_from, row_start, store_entry, word_within
from tisim.kernels.scope import Observing
from tisim.kernels.stages import (
    PER_ROW,
    Fault,
    Phase,
    Stage,
    Threads,
    at_phase,
    list_is_whole,
    next_phase,
    raise_fault,
    step_words,
)


@func
def prune_row(s: Template, row: Value) -> None:
    """A team deals what it keeps among its rows in turn, so they end equally long and are written side by side."""
    unroll, tile, team, width = ti.static(s.layout.unroll, s.layout.tile, s.layout.team, 2 if s.thin else 1)
    i, start, length = row // s.layout.lanes, row_start(s, row, tile), s.work.outer_length[row]
    position, frame, range2 = s.atoms.position[i], frame_of(s), s.settings.inner_range2[None]
    member, seen, kept = row & (team - 1), 0, 0
    coming = entries_from(s, s.outer_rows, i, start, length, 0, unroll)
    while teams.anyone(s, seen < length):
        entries, coming = coming, entries_from(s, s.outer_rows, i, start, length, seen + unroll, unroll)
        words = [word_within(s, start, length, seen + k) for k in ti.static(range(unroll))]
        images = [s.outer_rows[width * word + (width - 1)] for word in ti.static(words)]
        differences = [position - s.atoms.position[entries[k] & ATOM_MASK] for k in ti.static(range(unroll))]
        for k in ti.static(range(unroll)):
            d = separation(s, frame, differences[k])
            if ti.static(s.thin):
                d = image_separation(s, frame, differences[k], images[k])
            is_near = (d.norm_sqr() < range2) & (seen + k < length)
            earlier, found = teams.tally(s, row, is_near)
            place = kept + earlier
            if ti.static(tile == 1) or is_near:  # a CPU would guess the branch wrongly
                word = start - member + (place >> ti.static(team.bit_length() - 1)) * tile + (place & (team - 1))
                store_entry(s, word, entries[k], images[k])
            kept += found
        seen += unroll
    s.work.row_length[row] = (kept - member + (team - 1)) // team
    if row & (s.layout.lanes - 1) == 0:
        s.work.pruned[i] = position
        if ti.static(s.has.checksum):
            if lane_total(s, s.work.bonded_met, i) != topology.header(s, s.atoms.id[i], topology.BONDED_COUNT):
                raise_fault(s, Fault.LOST_EXCLUSION, i)


@func
def rows_to_prune(s: Template) -> Any:
    is_wanted = ti.static(s.has.pruning) and s.status.prunes_wanted[None] > s.now.prunes[None]
    return ti.select(is_wanted, PER_ROW.count(s), 0)


@func
def weigh_slow_forces(s: Template) -> None:
    """r-RESPA in its impulse form: every so many steps the slow forces act so many times, and between not at all."""
    every, weight = s.status.slow_every[None], ti.select(s.status.observing[None] == Observing.FAST, 0.0, 1.0)
    if s.status.observing[None] == Observing.NOTHING:
        step, _ = step_words(s.status.first_step[None], s.now.step[None] + s.status.is_stepping[None])
        weight = ti.select(step % every == 0, ti.cast(every, float), 0.0)
    s.settings.slow_weight[None] = weight


@func
def finish_pruning(s: Template) -> None:
    if s.status.prunes_wanted[None] > s.now.prunes[None]:
        s.then.prunes[None] = s.status.prunes_wanted[None]
        s.settings.pruned_frame[None] = s.settings.frame[None]
        s.settings.pruned_inverse_frame[None] = s.settings.inverse_frame[None]
    weigh_slow_forces(s)
    next_phase(s)


PRUNE = Stage(
    prune_row,
    Threads(rows_to_prune, PER_ROW.bound),
    at_phase(Phase.PRUNE, list_is_whole),
    finish_pruning,
    lambda layout: layout.row_crew,
)
