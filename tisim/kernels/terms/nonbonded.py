"""Pair energies that are sums of coefficient × function of r, as force fields have them.

The functions are worked out directly, or read from NAMD's table in r² (Phillips et al., J. Comput. Chem. 26, 1781
(2005)), whose knots are the floats with six bits of mantissa.
"""

import functools
from collections.abc import Callable
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.formulas.cutoffs import COEFFICIENTS, KNOT_BITS, LOWEST_OCTAVE
from tisim.formulas.program import Program
from tisim.formulas.radial import R
from tisim.kernels.maths.arithmetic import run_program
from tisim.kernels.scope import Formula, Weights
from tisim.kernels.tables import constant, cubic, whole_constant

# FUNCTIONS is the table, or a program's constants.
CUTOFF2, FUNCTIONS, LAST_KNOT, _BY_KINDS, _KINDS, _TAIL = range(6)
_NAMES = (R, R**2, 1 / R, 1 / R**2, *COEFFICIENTS)


@func
def tabulated(s: Template, term: Template, pair: Template, coefficients: Value) -> Any:
    mantissa, bias = ti.static((23, 127) if s.block.fraction_bits == 32 else (52, 1023))
    bits = ti.bit_cast(pair.r2 + 2.0**LOWEST_OCTAVE, s.block.fraction)
    leading = bits >> (mantissa - KNOT_BITS)
    knot = ti.min(ti.cast(leading, ti.i32) - ((bias + LOWEST_OCTAVE) << KNOT_BITS), whole_constant(s, term, LAST_KNOT))
    t = ti.cast(bits - (leading << (mantissa - KNOT_BITS)), float) * 2.0 ** (KNOT_BITS - mantissa)
    per_r2 = ti.bit_cast((2 * bias + KNOT_BITS - (bits >> mantissa)) << mantissa, s.block.real)
    both = ti.Vector([0.0, 0.0])
    for k in ti.static(range(coefficients.n)):
        value, slope = cubic(s, whole_constant(s, term, FUNCTIONS), knot, coefficients.n, k, t)
        both += coefficients[k] * ti.Vector([value, 2 * per_r2 * slope])
    both = ti.select(pair.r2 < constant(s, term, CUTOFF2), both, 0.0)
    return both[0], both[1]


@functools.cache
def directly(program: Program) -> Callable[..., Any]:
    width = len(program.slots)

    @func
    def direct(s: Template, term: Template, pair: Template, coefficients: Value) -> Any:
        constants = [s.tables[whole_constant(s, term, FUNCTIONS) + k] for k in ti.static(range(width))]
        given = [coefficients[k % coefficients.n] for k in ti.static(range(3))]
        values = [pair.r, pair.r2, pair.inverse_r, pair.inverse_r * pair.inverse_r, given[0], given[1], given[2]]
        return ti.static(run_program(s, program, constants, _NAMES, values))

    return direct


@func
def tail(s: Template, term: Template, i: Value) -> Any:
    per_volume = s.settings.inverse_volume[None]
    return constant(s, term, _TAIL) * per_volume, constant(s, term, _TAIL + 1) * per_volume


@functools.cache
def lennard_jones_formula(functions: Callable[..., Any], width: int, *, modifies: bool) -> Formula:
    """`modifies`: a second table of coefficients follows the first, for 1-4 pairs."""

    @func
    def pair_energy(s: Template, term: Template, pair: Template) -> Any:
        kinds, own = whole_constant(s, term, _KINDS), s.atoms.kind[pair.i]
        if ti.static(modifies):
            own += ti.select(pair.bonds_apart == 3, kinds, 0)
        first = whole_constant(s, term, _BY_KINDS) + width * (own * kinds + s.atoms.kind[pair.j])
        return functions(s, term, pair, ti.Vector([s.tables[first + k] for k in ti.static(range(width))]))

    return Formula(pair=pair_energy, own=tail, weights=Weights.LJ)


@functools.cache
def cut_coulomb_formula(functions: Callable[..., Any]) -> Formula:
    @func
    def pair_energy(s: Template, term: Template, pair: Template) -> Any:
        return functions(s, term, pair, ti.Vector([s.atoms.charge[pair.i] * s.atoms.charge[pair.j]]))

    return Formula(pair=pair_energy, weights=Weights.COULOMB)
