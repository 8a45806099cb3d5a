"""A domain's sort and rows. Ghosts are a second tier of cells, so they come last in the store and in every row."""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.domains.halos import GONE, lies_in
from tisim.kernels.lists import cells, neighbours
from tisim.kernels.lists.pairs import ATOM_MASK, CLASS_SHIFT
from tisim.kernels.lists.topology import EXCLUDED, FIRST_SPECIAL, header
from tisim.kernels.stages import PER_ATOM, PER_ROW, Stage, Threads, always

OWNED, GHOSTS = range(2)


@func
def unsorted_count(s: Template) -> Any:
    return s.block.halo.unsorted[None]


@func
def stored_count(s: Template) -> Any:
    return s.status.atoms[None] + s.block.halo.unsorted[None] - s.block.halo.first_ghost[None]


@func
def cell_at(s: Template, i: Value) -> Any:
    tier = ti.select(i < s.block.halo.first_ghost[None], OWNED, GHOSTS)
    return cells.flat(s, tier, cells.cell_of(s, tier, s.atoms.position[i]))


@func
def count_atom(s: Template, i: Value) -> None:
    if s.atoms.id[i] != GONE:
        s.cells.ticket[i] = ti.atomic_add(s.cells.count[cell_at(s, i)], 1)


@func
def enrol_atom(s: Template, i: Value) -> None:
    if s.atoms.id[i] != GONE:
        cells.enrol_within(s, i, cell_at(s, i))


@func
def sort_atom(s: Template, i: Value) -> None:
    if s.atoms.id[i] != GONE:
        s.block.sorted_to[i] = cells.sort_within(s, i, cell_at(s, i))


@func
def build_row(s: Template, row: Value) -> None:
    is_inland, length = lies_in(s.block, s.built.position[row // s.layout.lanes], s.block.halo.inland[None]), 0
    for tier in range(ti.select(is_inland, 1, 2)):
        length = neighbours.list_images(s, row, tier, length)
        if tier == OWNED:
            s.block.inner_length[row] = length
    neighbours.finish_row(s, row, length)


@func
def look_for(s: Template, partner: Value) -> None:
    place = s.cells.place_of_id[partner]
    if (place >= stored_count(s)) | (s.atoms.id[place] != partner):
        s.block.halo.lacks_partner[None] = 1


@func
def look_for_partners(s: Template, i: Value) -> None:
    """A bond may be longer than the lists' range. Its far end must be here all the same."""
    if ti.static(s.bonded):
        for word in range(header(s, s.atoms.id[i], FIRST_SPECIAL), header(s, s.atoms.id[i] + 1, FIRST_SPECIAL)):
            if (s.topology[word] >> CLASS_SHIFT) & (EXCLUDED - 1) == 1:
                look_for(s, s.topology[word] & ATOM_MASK)
    for term in ti.static(s.terms):
        if ti.static(term.formula.listed):
            for k in range(term.formula.listed.slots(s, term)):
                partner = term.formula.listed.partner_id(s, term, i, k)
                if partner >= 0:
                    look_for(s, partner)


_PER_UNSORTED = Threads(unsorted_count, PER_ATOM.bound)
SORT = (
    Stage(count_atom, _PER_UNSORTED, always),
    Stage(cells.total_chunk, cells.PER_CHUNK, always),
    Stage(cells.start_cells, cells.PER_CHUNK, always),
    Stage(enrol_atom, _PER_UNSORTED, always),
    Stage(sort_atom, _PER_UNSORTED, always),
    Stage(cells.adopt_order, Threads(stored_count, PER_ATOM.bound), always, neighbours.count_build),
)
BUILD = Stage(build_row, PER_ROW, always)
LOOK_FOR_PARTNERS = Stage(look_for_partners, PER_ATOM, always)
