"""The functions of distance in the energy of two multipoles.

In any medium that energy is the sum of ten invariants, each times such a function. With D = μ·d and S = d·Q·d, they are

    qi qj,  qj Di - qi Dj,  μi·μj,  Di Dj,  qi Sj + qj Si,  2 (μj·Qi d - μi·Qj d),  Di Sj - Dj Si,  2 Qi:Qj,
    4 Qi d·Qj d,  Si Sj.

A `slope` is a derivative by r, over r. In vacuum the functions come from a ladder, whose every rung is minus the
slope of the one before.
"""

import math
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.amoeba.planes import got, number
from tisim.kernels.amoeba.storage import Number, Plane, wetness
from tisim.kernels.maths.series import decay, erfc
from tisim.kernels.mesh.grid import BETA
from tisim.kernels.scope import Medium
from tisim.kernels.tables import constant

ROOT_PI = math.sqrt(math.pi)
_RUNGS = 6
_KIRKWOOD = 2.455
_OF_INVARIANTS = ((0, 1), (1, 1), (1, 1), (2, -1), (2, 1), (2, 1), (3, 1), (2, 1), (3, -1), (4, 1))  # rung and sign


@func
def from_ladder(ladder: Value, shift: Template) -> Any:
    """The functions, or with a shift of 1 their slopes."""
    return ti.Vector([sign * (1 - 2 * shift) * ladder[rung + shift] for rung, sign in ti.static(_OF_INVARIANTS)])


@func
def bare_ladder(r2: Value) -> Any:
    """It is zero for an atom and itself."""
    ladder = ti.Vector.zero(float, _RUNGS)
    ladder[0] = ti.select(r2 > 0, ti.rsqrt(ti.max(r2, 1e-30)), 0.0)
    for n in ti.static(range(1, _RUNGS)):
        ladder[n] = (2 * n - 1) * ladder[n - 1] * (ladder[0] * ladder[0])
    return ladder


@func
def damped_ladder(s: Template, bare: Value, r2: Value, own: Value, other: Value) -> Any:
    """By Thole. Each atom brings its constant, and its width to the power -3, or zero for none."""
    widths = own[1] * other[1]
    x, ladder = ti.min(own[0], other[0]) * (r2 * r2 * bare[0]) * widths, bare
    if (widths > 0) & (x < 50):
        shortfalls = ti.Vector([0, 1, 1 + x, 1 + x * (1 + 3 / 5 * x), 1 + x * (1 + x * (18 / 35 + 9 / 35 * x)), 0])
        ladder *= 1 - decay(s, x) * shortfalls
    return ladder


@func
def screening_ladder(s: Template, term: Template, bare: Value, r2: Value) -> Any:
    """That of -erf(βr)/r, which the mesh gives back."""
    beta, ladder = constant(s, term, BETA), ti.Vector.zero(float, _RUNGS)
    gaussian = ti.exp(-beta * beta * r2) / (beta * ROOT_PI)
    ladder[0] = (erfc(s, beta * r2 * bare[0]) - 1) * bare[0]
    for n in ti.static(range(1, _RUNGS)):
        gaussian *= 2 * beta * beta
        ladder[n] = ((2 * n - 1) * ladder[n - 1] + gaussian) * (bare[0] * bare[0])
    return ladder


@func
def from_reaction(h: Value, first: Template) -> Any:
    """From the reaction potential's functions for each order of moment, as rows, and their slopes of each order."""
    return ti.Vector(
        [
            h[0, first],
            (h[1, first] - h[0, first + 1]) / 2,
            h[1, first],
            h[1, first + 1],
            (h[0, first + 2] + h[2, first]) / 2,
            (h[2, first] - h[1, first + 1]) / 2,
            (h[1, first + 2] - h[2, first + 1]) / 2,
            h[2, first],
            h[2, first + 1],
            h[2, first + 2],
        ]
    )


@func
def reaction(s: Template, term: Template, radii: Value, r2: Value) -> Any:
    """Generalized Kirkwood (Schnieders and Ponder, J. Chem. Theory Comput. 3, 2083 (2007)), for a product of radii."""
    per_radii = 1 / radii
    x = r2 * per_radii * (1 / _KIRKWOOD)
    e = decay(s, x)
    g = bare_ladder(r2 + radii * e)
    k, k1, w = 1 - e * (1 / _KIRKWOOD), (2 / _KIRKWOOD**2) * e * per_radii, e * (1 + x) / 2
    k2, k_by, k1_by = (-2 / _KIRKWOOD) * k1 * per_radii, (-1 / _KIRKWOOD) * e * x * per_radii, k1 * (x - 1) * per_radii
    h, by_radii = ti.Matrix.zero(float, 3, 4), ti.Matrix.zero(float, 3, 3)
    for n in ti.static(range(3)):
        g0, g1, g2, g3 = wetness(s) * number(s, term, Number.REACTION + n) * g[n : n + 4]
        h[n, :] = ti.Vector([g0, -k * g1, k * k * g2 - k1 * g1, k * (3 * k1 * g2 - k * k * g3) - k2 * g1])
        by_radii[n, :] = ti.Vector(
            [-w * g1, k * w * g2 - k_by * g1, (2 * k * k_by + k1 * w) * g2 - k * k * w * g3 - k1_by * g1]
        )
    return ti.Struct(values=from_reaction(h, 0), slopes=from_reaction(h, 1), by_radii=from_reaction(by_radii, 0))


@func
def of_medium(s: Template, term: Template, i: Value, j: Value, bare: Value, r2: Value) -> Any:
    """What the solvent or the Ewald sum adds for every pair, whatever its scale. What is unused compiles away."""
    zeros = ti.Vector.zero(float, ti.static(len(_OF_INVARIANTS)))
    if ti.static(term.formula.medium == Medium.SOLVENT):
        return reaction(s, term, got(s, term, Plane.RADIUS, i) * got(s, term, Plane.RADIUS, j), r2)
    if ti.static(term.formula.medium == Medium.PERIODIC):
        ladder = screening_ladder(s, term, bare, r2)
        return ti.Struct(values=from_ladder(ladder, 0), slopes=from_ladder(ladder, 1), by_radii=zeros)
    return ti.Struct(values=zeros, slopes=zeros, by_radii=zeros)


@func
def is_within_cutoff(s: Template, term: Template, r2: Value) -> Any:
    if ti.static(term.formula.medium == Medium.PERIODIC):
        return r2 < number(s, term, Number.CUTOFF2)
    return True


@func
def self_response(s: Template, term: Template) -> Any:
    """The field of a unit dipole on itself that the mesh holds, negated."""
    if ti.static(term.formula.medium == Medium.PERIODIC):
        return 4 / (3 * ROOT_PI) * constant(s, term, BETA) ** 3
    return 0.0


@func
def scales(s: Template, term: Template, apart: Value, i: Value, j: Value) -> Any:
    """Of the permanent energy, and of the fields of the d and the p set."""
    in_group = got(s, term, Plane.GROUP, i) == got(s, term, Plane.GROUP, j)
    m, p = 1.0, 1.0
    if apart > 0:
        m = ti.select(apart == 3, 0.4, ti.select(apart == 4, 0.8, 0.0))
        p = ti.select(apart < 3, 0.0, ti.select(in_group & (apart == 3), 0.5, 1.0))
    return m, ti.select(in_group, 0.0, 1.0), p
