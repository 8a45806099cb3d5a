"""Pair and bond terms from a formula in r. The table holds the program's constants for each species pair."""

import functools
from collections.abc import Callable
from typing import Any

from tisim.backend.language import Template, func, ti
from tisim.formulas.parse import symbol
from tisim.formulas.program import Program
from tisim.formulas.radial import R
from tisim.kernels.maths.arithmetic import run_program
from tisim.kernels.scope import Formula, Weights
from tisim.kernels.tables import species_pair, whole_constant
from tisim.kernels.terms.own import own_energy

_CONSTANTS = 1
_NAMES = (R, R**2, 1 / R, 1 / R**2, symbol("qi"), symbol("qj"))


def _energy_and_slope(program: Program) -> Callable[..., Any]:
    width = len(program.slots)

    @func
    def energy_and_slope(s: Template, term: Template, pair: Template) -> Any:
        first = whole_constant(s, term, _CONSTANTS) + width * species_pair(s, term, pair)
        constants = [s.tables[first + k] for k in ti.static(range(width))]
        values = [pair.r, pair.r2, pair.inverse_r, 1 / pair.r2, s.atoms.charge[pair.i], s.atoms.charge[pair.j]]
        return ti.static(run_program(s, program, constants, _NAMES, values))

    return energy_and_slope


@functools.cache
def pair_formula(program: Program, weights: Weights) -> Formula:
    return Formula(pair=_energy_and_slope(program), own=own_energy, weights=weights)


@functools.cache
def bond_formula(program: Program) -> Formula:
    return Formula(bond=_energy_and_slope(program))
