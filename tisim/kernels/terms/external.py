"""A force from outside, as a formula of one atom's position and the time.

The program's results are an energy and three components of force. Its constants are in two tables: those that all
atoms share, and by atom id those that differ.
"""

import functools
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.formulas.parse import symbol
from tisim.formulas.program import Program
from tisim.kernels.box import unwrapped_position
from tisim.kernels.maths.arithmetic import run_program
from tisim.kernels.roles import is_in_group
from tisim.kernels.scope import Formula
from tisim.kernels.stages import time_of_positions
from tisim.kernels.tables import whole_constant

VARIABLES = ("x", "y", "z", "t")
_SHARED, _BY_ATOM = range(2)


def _places(by_atom: tuple[bool, ...]) -> list[tuple[int, int]]:
    """Each constant's table, and its place there."""
    return [(int(own), by_atom[:k].count(own)) for k, own in enumerate(by_atom)]


@func
def constants_of(s: Template, term: Template, key: Value, by_atom: Template) -> Any:
    """`key` is an atom's id, or a tuple's row."""
    own = whole_constant(s, term, _BY_ATOM) + ti.static(by_atom.count(True)) * key
    firsts = [whole_constant(s, term, _SHARED), own]
    return [s.tables[firsts[place[0]] + place[1]] for place in ti.static(_places(by_atom))]


@functools.cache
def external_formula(program: Program, by_atom: tuple[bool, ...]) -> Formula:
    names = tuple(map(symbol, VARIABLES))

    @func
    def energy_and_force(s: Template, term: Template, i: Value) -> Any:
        x, y, z = unwrapped_position(s, i)
        values = [x, y, z, time_of_positions(s)]
        results = ti.static(run_program(s, program, constants_of(s, term, s.atoms.id[i], by_atom), names, values))
        felt = ti.select(is_in_group(s, term, i), ti.Vector([results[k] for k in ti.static(range(4))]), 0.0)
        return felt[0], felt[1:]

    return Formula(external=energy_and_force)
