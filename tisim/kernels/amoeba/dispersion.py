"""Dispersion between a solute and a uniform water around it, split as by Weeks, Chandler and Andersen.

An atom has the energy that it would have alone in water, less that of the water which each other atom displaces.
"""

import math
from enum import IntEnum
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.amoeba import planes
from tisim.kernels.amoeba.planes import Sum, got, keep, keep_sums, number, parameter
from tisim.kernels.amoeba.storage import wetness
from tisim.kernels.maths.voigt import voigt_square
from tisim.kernels.scope import Formula, Slow

_OFFSET = 0  # among the numbers


class Plane(IntEnum):
    """Also, less BALL, the atom's parameters. Water's two kinds of site have an Rm and a depth times a density."""

    BALL = 3
    SITES = 4
    ALONE = 8
    END = 9


@func
def survey(s: Template, term: Template, i: Value) -> None:
    keep(
        s, term, Plane.BALL, i, ti.Vector([parameter(s, term, k, i) for k in ti.static(range(Plane.END - Plane.BALL))])
    )


@func
def moments(x: Value, size: Value) -> Any:
    """Antiderivatives of x v, x² v and x³ v, for a well of depth 1 that is level within `size`."""
    outer, inner = ti.max(x, size), ti.min(x, size)
    y7 = (size / outer) ** 7
    beyond = y7 * (ti.Vector([2 / 5, 2 / 4, 2 / 3]) - y7 * ti.Vector([1 / 12, 1 / 11, 1 / 10]))
    within = (size - inner) * ti.Vector(
        [
            (size + inner) / 2,
            (size * size + inner * (size + inner)) / 3,
            (size + inner) * (size * size + inner * inner) / 4,
        ]
    )
    return beyond * outer * outer * ti.Vector([1, outer, outer * outer]) + within


@func
def displaced(s: Template, term: Template, i: Value, ball: Value, r: Value) -> Any:
    """The energy of atom i with the water in a ball at the distance r, and its derivative."""
    both = ti.Vector([0.0, 0.0])
    for site in ti.static((0, 2)):
        size, depth = got(s, term, Plane.SITES + site, i), got(s, term, Plane.SITES + site + 1, i)
        low = ti.max(size / 2 + number(s, term, _OFFSET), r - ball)
        first, second, third = moments(ti.max(r + ball, low), size) - moments(low, size)
        rest = (ball * ball * first - third) / r
        both += math.pi * depth * ti.Vector([rest - r * first + 2 * second, -rest / r - first])
    return both


@func
def add_pair(s: Template, term: Template, own: Template, j: Value, d: Value, sums: Template) -> None:
    if j != own.i:
        r = d.norm()
        energy, slope = displaced(s, term, own.i, got(s, term, Plane.BALL, j), r)
        slope = -(slope + displaced(s, term, j, got(s, term, Plane.BALL, own.i), r)[1]) / r
        sums.energy -= energy
        sums.force += slope * d
        sums.virial += slope * voigt_square(d)


@func
def pairs(s: Template, term: Template, row: Value) -> None:
    own = ti.Struct(i=row // s.layout.lanes)
    alone = ti.select(row == own.i * s.layout.lanes, got(s, term, Plane.ALONE, own.i), 0.0)
    sums = ti.Struct(energy=alone, force=ti.Vector.zero(float, 3), virial=ti.Vector.zero(float, 6))
    planes.visit_partners(s, term, row, add_pair, own, sums)
    wet = wetness(s)
    keep_sums(s, term, Sum.FORCE, row, wet * sums.force)
    keep_sums(s, term, Sum.ENERGY, row, ti.Vector([wet * sums.energy]))
    keep_sums(s, term, Sum.VIRIAL, row, wet * sums.virial / 2)


DISPERSION = Formula(slow=Slow(survey, pairs, is_listed=False), share=planes.row_share)
