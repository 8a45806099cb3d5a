"""An energy u(r): how it ends at its cutoff, and its slope."""

import functools
import math
from collections.abc import Mapping

import sympy

from tisim.formulas.evaluate import on_host
from tisim.formulas.parse import Below, Expression, Whole, symbol
from tisim.formulas.program import Program, program_for

PAIR_VARIABLES = ("r", "qi", "qj")
R = symbol("r")
# The names of parameters that tisim adds. Users' own cannot begin with an underscore.
CUTOFF, SWITCH, SHIFT, BEYOND = map(symbol, ("_cutoff", "_switch", "_shift", "_beyond"))
_MOST_OPERATIONS_EXPANDED = 40


def ended(energy: Expression, ending: str) -> Expression:
    """The energy inside the cutoff, for the endings "plain" (shifted if _shift is 1), "force" and "switch"."""
    at_cutoff = energy.xreplace({R: CUTOFF})
    if ending == "force":
        return energy - at_cutoff - (R - CUTOFF) * energy.diff(R).xreplace({R: CUTOFF})
    if ending == "switch":
        x = _clamped((R - SWITCH) / (CUTOFF - SWITCH))
        return energy * (1 - x**3 * (10 + x * (6 * x - 15)))
    return energy - Below(0, SHIFT, at_cutoff, 0)


def _clamped(x: Expression) -> Expression:
    """To the range from 0 to 1."""
    return Below(x, 0, 0, Below(x, 1, x, 1))


@functools.cache
def radial_program(energy: Expression, ending: str, beyond: Expression = 0) -> Program:
    """The energy, and its derivative by r over r. Past the cutoff both are `beyond`."""
    inside = _in_even_powers(ended(energy, ending))
    slope = _slope_over_r(inside).replace(lambda part: isinstance(part, Below) and part.args[2:] == (0, 0), lambda _: 0)
    return program_for([Below(R**2, CUTOFF**2, result, beyond) for result in (inside, slope)], PAIR_VARIABLES)


def _is_multiple_of_inverse_r(part: Expression) -> bool:
    return isinstance(part, Whole) and part.has(R) and not (part.args[0] * R).has(R)


def _in_even_powers(energy: Expression) -> Expression:
    """Writes (σ/r)¹² as (σ²/r²)⁶, which needs no square root."""
    return energy.replace(
        lambda part: part.is_Pow and part.exp.is_even and _is_multiple_of_inverse_r(part.base),
        lambda part: Whole(part.base.args[0] ** 2) ** (part.exp // 2),
    )


def _slope_over_r(energy: Expression) -> Expression:
    """Where r comes only in powers of σ²/r², the chain rule through those saves several operations a pair."""
    squares = {part: sympy.Dummy() for part in energy.atoms(Whole) if part.has(R) and not (part.args[0] * R**2).has(R)}
    in_squares = energy.xreplace(squares)
    slope = -2 * sum(x * in_squares.diff(x) for x in squares.values()) / R**2
    rest = in_squares.diff(R) / R
    if _is_short_sum_of_inverse_powers(energy) and not any(part.has(R) for part in energy.atoms(Whole)):
        rest = sympy.expand_mul(rest)
    return (slope + rest).xreplace({x: part for part, x in squares.items()})


def _is_short_sum_of_inverse_powers(energy: Expression) -> bool:
    powers = [power for power in energy.atoms(sympy.Pow) if power.base == R and power.exp.is_negative]
    marked = energy.xreplace({power: sympy.Dummy() for power in powers})
    return not marked.has(R) and sympy.count_ops(energy) <= _MOST_OPERATIONS_EXPANDED


def tail_integrals(energy: Expression, ending: str, values: Mapping[str, float]) -> tuple[float, float]:
    """∫ u r² dr and ∫ u' r³ dr / 3 of what the ending leaves out; NaN if they diverge."""
    from scipy.integrate import quad

    cutoff = values["_cutoff"]
    parts = [(energy, cutoff, math.inf)]
    if ending == "switch":
        parts.append((energy - ended(energy, ending), values["_switch"], cutoff))

    def at(r: float, integrand: Expression) -> float:
        return float(on_host(integrand, {**values, "r": r}))

    if not abs(at(1e8 * cutoff, energy * R**3)) <= 0.5 * abs(at(1e4 * cutoff, energy * R**3)):
        return math.nan, math.nan
    return (
        sum(quad(at, low, high, args=(u * R**2,), epsabs=0, epsrel=1e-10)[0] for u, low, high in parts),
        sum(quad(at, low, high, args=(u.diff(R) * R**3 / 3,), epsabs=0, epsrel=1e-10)[0] for u, low, high in parts),
    )
