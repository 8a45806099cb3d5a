"""The storage and the pair loop of terms that have passes of their own. All of them are slow, for r-RESPA.

A term's scratch has planes of a word for each row, in which a pass leaves its sums, and then planes of a word for each
atom, in the order of the store. No pair leaves the list for these terms: each looks up how many bonds lie between two.
"""

from enum import IntEnum
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.box import frame_of, separation
from tisim.kernels.lists.rows import entries_from, listed_pair, row_start
from tisim.kernels.lists.topology import nearest_separation
from tisim.kernels.scope import PADDING
from tisim.kernels.stages import PER_ATOM, PER_ROW, Phase, Stage, Threads, at_phase, next_phase, skip_if_weightless
from tisim.kernels.tables import whole_constant, whole_word

# The term's constants. Those between belong to a mesh. REALS and WHOLES go by atom id.
WORK, NUMBERS, REALS, WHOLES, SPECIALS, GATHER = 0, 1, 2, 3, 8, 9
APART_BITS = 3  # an entry of SPECIALS is an id, above the number of bonds
POSITION = 0  # the first planes of atoms: from the nearest image of the first atom


class Sum(IntEnum):
    FORCE = 0
    TORQUE = 3
    BY_RADIUS = 6
    ENERGY = 7
    VIRIAL = 8
    END = 14


def stride(block: Any) -> int:
    return int(block.capacity + PADDING)


def plane_start(block: Any, plane: int) -> int:
    return int(Sum.END * block.layout.lanes + plane) * stride(block)


@func
def word_of(s: Template, term: Template, plane: Value, i: Value) -> Any:
    return whole_constant(s, term, WORK) + ti.static(plane_start(s.block, 0)) + plane * ti.static(stride(s.block)) + i


@func
def got(s: Template, term: Template, plane: Value, i: Value) -> Any:
    return s.scratch[word_of(s, term, plane, i)]


@func
def got_vector(s: Template, term: Template, plane: Value, i: Value) -> Any:
    first = word_of(s, term, plane, i)
    return ti.Vector([s.scratch[first + ti.static(k * stride(s.block))] for k in ti.static(range(3))])


@func
def keep(s: Template, term: Template, plane: Value, i: Value, values: Value) -> None:
    first = word_of(s, term, plane, i)
    for k in ti.static(range(values.n)):
        s.scratch[first + ti.static(k * stride(s.block))] = values[k]


@func
def row_sums(s: Template, term: Template, first: Template, count: Template, row: Value) -> Any:
    start = whole_constant(s, term, WORK) + row
    return ti.Vector(
        [s.scratch[start + ti.static((first + k) * s.layout.lanes * stride(s.block))] for k in ti.static(range(count))]
    )


@func
def keep_sums(s: Template, term: Template, first: Template, row: Value, values: Value) -> None:
    start = whole_constant(s, term, WORK) + row
    for k in ti.static(range(values.n)):
        s.scratch[start + ti.static((first + k) * s.layout.lanes * stride(s.block))] = values[k]


@func
def add_sums(s: Template, term: Template, first: Template, row: Value, values: Value) -> None:
    keep_sums(s, term, first, row, row_sums(s, term, first, values.n, row) + values)


@func
def atom_sums(s: Template, term: Template, first: Template, count: Template, i: Value) -> Any:
    total = ti.Vector.zero(float, count)
    for lane in range(s.layout.lanes):
        total += row_sums(s, term, first, count, i * s.layout.lanes + lane)
    return total


@func
def number(s: Template, term: Template, which: Value) -> Any:
    return s.tables[whole_constant(s, term, NUMBERS) + which]


@func
def parameter(s: Template, term: Template, which: Value, i: Value) -> Any:
    return s.tables[whole_constant(s, term, REALS) + which * s.status.atoms[None] + s.atoms.id[i]]


@func
def whole_parameter(s: Template, term: Template, which: Value, i: Value) -> Any:
    return whole_word(s, whole_constant(s, term, WHOLES) + which * s.status.atoms[None] + s.atoms.id[i])


@func
def entries_of(s: Template, term: Template, which: Template, i: Value) -> Any:
    """The first word of the atom's entries in SPECIALS or GATHER, and the end."""
    table = whole_constant(s, term, which)
    return table + ti.Vector([whole_word(s, table + s.atoms.id[i]), whole_word(s, table + s.atoms.id[i] + 1)])


@func
def specials_of(s: Template, term: Template, i: Value) -> Any:
    """Its entries, among which the atom itself always is, and the lowest and the highest id there."""
    first, end = entries_of(s, term, SPECIALS, i)
    return ti.Vector([first, end, whole_word(s, first) >> APART_BITS, whole_word(s, end - 1) >> APART_BITS])


@func
def bonds_apart(s: Template, specials: Value, j: Value) -> Any:
    """Zero for an ordinary pair."""
    first, end, lowest, highest = specials
    found, other = 0, s.atoms.id[j]
    end = ti.select((other < lowest) | (other > highest), first, end)
    while first < end:
        middle = (first + end) >> 1
        entry = whole_word(s, middle)
        found = ti.select(entry >> APART_BITS == other, entry & ((1 << APART_BITS) - 1), found)
        if entry >> APART_BITS < other:
            first = middle + 1
        else:
            end = middle
    return found


@func
def visit_partners(s: Template, term: Template, row: Value, visit: Template, own: Template, sums: Template) -> None:
    """Calls `visit(s, term, own, j, d, sums)`, with d from the row's atom to atom j.

    A term without a cutoff needs no list, and each atom then meets itself too.
    """
    i, lanes = row // s.layout.lanes, s.layout.lanes
    if ti.static(term.formula.slow.is_listed):
        start, position, frame = row_start(s, row, s.layout.tile), s.atoms.position[i], frame_of(s)
        length = s.work.row_length[row]
        coming = entries_from(s, s.rows, i, start, length, 0, 1)[0]
        for k in range(length):
            entry, coming = coming, entries_from(s, s.rows, i, start, length, k + 1, 1)[0]
            pair = listed_pair(s, i, position, frame, start + k * s.layout.tile, entry, True)
            visit(s, term, own, pair.j, -pair.d, sums)
    else:
        lane, here = row - i * lanes, got_vector(s, term, POSITION, i)
        for k in range((s.status.atoms[None] - lane + (lanes - 1)) // lanes):
            j = lane + k * lanes
            visit(s, term, own, j, got_vector(s, term, POSITION, j) - here, sums)


@func
def to_partner(s: Template, i: Value, j: Value) -> Any:
    """For one within the cutoff, which is at most half the frame's width."""
    return separation(s, frame_of(s), s.atoms.position[j] - s.atoms.position[i])


@func
def row_share(s: Template, term: Template, i: Value, lane: Value) -> Any:
    """What the passes have left for one row, as `Formula.share` gives it."""
    energy, force, virial = 0.0, ti.Vector.zero(float, 3), ti.Vector.zero(float, 6)
    row, weight = i * s.layout.lanes + lane, s.settings.slow_weight[None]
    if weight != 0:
        energy = weight * row_sums(s, term, Sum.ENERGY, 1, row)[0]
        force, virial = weight * row_sums(s, term, Sum.FORCE, 3, row), weight * row_sums(s, term, Sum.VIRIAL, 6, row)
    return energy, force, virial


@func
def survey_atom(s: Template, i: Value) -> None:
    position = nearest_separation(s, i, s.cells.place_of_id[0])
    for term in ti.static(s.terms):
        keep(s, term, POSITION, i, position)
        term.formula.slow.survey(s, term, i)


@func
def first_pass(s: Template, row: Value) -> None:
    for term in ti.static(s.terms):
        if ti.static(term.formula.slow.pairs):
            term.formula.slow.pairs(s, term, row)


@func
def atoms_to_survey(s: Template) -> Any:
    return ti.select(s.settings.slow_weight[None] == 0, 0, s.status.atoms[None])


OPENING = (
    Stage(survey_atom, Threads(atoms_to_survey, PER_ATOM.bound), at_phase(Phase.SURVEY), skip_if_weightless),
    Stage(first_pass, PER_ROW, at_phase(Phase.PAIRS), next_phase),
)
