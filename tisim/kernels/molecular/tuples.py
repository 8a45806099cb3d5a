"""Terms over listed tuples of atoms. One thread works a tuple out, and then each atom gathers its slots.

A term's scratch has planes of a word for each slot (three of force), and then for each tuple (energy and virial).
"""

import functools
from collections.abc import Callable
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.lists.topology import nearest_separation
from tisim.kernels.maths.voigt import voigt_product
from tisim.kernels.scope import Formula, Tuples
from tisim.kernels.stages import PER_ROW, Phase, Stage, at_phase, next_phase
from tisim.kernels.tables import whole_constant, whole_word

# The first two constants are the term's own. GATHER has each atom's first entry, by id, and then the slots.
ATOMS, COUNT, GATHER, SCRATCH = range(2, 6)
DETAIL_WORDS = 7


@func
def work_out(s: Template, term: Template, row: Value) -> None:
    size = ti.static(term.formula.tuples.size)
    count, scratch = whole_constant(s, term, COUNT), whole_constant(s, term, SCRATCH)
    first = whole_constant(s, term, ATOMS) + row
    places = [s.cells.place_of_id[whole_word(s, first + k * count)] for k in ti.static(range(size))]
    x = ti.Matrix.zero(float, size, 3)
    for k in ti.static(range(1, size)):
        x[k, :] = nearest_separation(s, places[k], places[0])
    energy, gradient = term.formula.tuples.energy(s, term, row, x)
    virial = ti.Vector.zero(float, 6)
    for k in ti.static(range(size)):
        virial += voigt_product(gradient[k, :], x[k, :])
        for axis in ti.static(range(3)):
            s.scratch[scratch + (axis * size + k) * count + row] = -gradient[k, axis]
    if s.status.wants_details[None]:
        s.scratch[scratch + 3 * size * count + row] = energy / size
        for k in ti.static(range(6)):
            s.scratch[scratch + (3 * size + 1 + k) * count + row] = virial[k] / size


@func
def work_out_among(s: Template, thread: Value, threads: Value) -> None:
    """The terms take turns over the threads, so that few have more than one tuple."""
    row = thread
    for term in ti.static(s.terms):
        if ti.static(term.formula.tuples):
            count = whole_constant(s, term, COUNT)
            while row < count:
                work_out(s, term, row)
                row += threads
            row -= count


@func
def work_out_tuples(s: Template, thread: Value) -> None:
    work_out_among(s, thread, PER_ROW.count(s))


@func
def gather_slots(s: Template, term: Template, i: Value, lane: Value) -> Any:
    size = ti.static(term.formula.tuples.size)
    count, scratch = whole_constant(s, term, COUNT), whole_constant(s, term, SCRATCH)
    table = whole_constant(s, term, GATHER)
    entry, end = whole_word(s, table + s.atoms.id[i]) + lane, whole_word(s, table + s.atoms.id[i] + 1)
    energy, force, virial = 0.0, ti.Vector.zero(float, 3), ti.Vector.zero(float, 6)
    while entry < end:
        slot = whole_word(s, table + entry)
        force += ti.Vector([s.scratch[scratch + axis * size * count + slot] for axis in ti.static(range(3))])
        if s.status.wants_details[None]:
            details = scratch + 3 * size * count + slot % count
            energy += s.scratch[details]
            virial += ti.Vector([s.scratch[details + (1 + k) * count] for k in ti.static(range(6))])
        entry += s.layout.lanes
    return energy, force, virial


@functools.cache
def tuple_formula(size: int, energy: Callable[..., Any]) -> Formula:
    return Formula(tuples=Tuples(size, energy), share=gather_slots)


TUPLES = Stage(work_out_tuples, PER_ROW, at_phase(Phase.TUPLES), next_phase)
