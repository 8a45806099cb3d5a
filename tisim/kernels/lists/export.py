"""Copies the lists out, through the same loop that the forces use."""

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.lists import cells
from tisim.kernels.lists.rows import is_listed, visit_pairs
from tisim.kernels.stages import PER_ATOM, PER_ROW, Stage, always, row_count

# `exported` begins with each row's first pair, which the host writes. Then come three words for each atom in storage
# order (its id, its cell, and that cell's start), and three for each pair (two ids and the class).


@func
def export_atom(s: Template, i: Value) -> None:
    word, cell = row_count(s) + 3 * i, cells.flat_cell_of(s, s.built, i)
    s.exported[word], s.exported[word + 1], s.exported[word + 2] = s.atoms.id[i], cell, s.cells.start[cell]


@func
def export_pair(s: Template, pair: Template, place: Template) -> None:
    if is_listed(pair):
        word = row_count(s) + 3 * (s.status.atoms[None] + place)
        s.exported[word], s.exported[word + 1] = s.atoms.id[pair.i], s.atoms.id[pair.j]
        s.exported[word + 2] = pair.bonds_apart
        for axis in ti.static(range(3)):
            s.separations[3 * place + axis] = -pair.d[axis]
        place += 1


@func
def export_row(s: Template, row: Value) -> None:
    place = s.exported[row]
    visit_pairs(s, row, export_pair, place)


EXPORT = (Stage(export_atom, PER_ATOM, always), Stage(export_row, PER_ROW, always))
