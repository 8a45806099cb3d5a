"""Solves (1/α - T) μ = E for both sets of induced dipoles. The baton's substep counts the rounds.

Round 0 finds the residual r of the prediction. Each later one moves along a direction p, whose product q = (1/α - T) p
it has just worked out: by conjugate gradients preconditioned with α, or by a fixed share of p = α r. With a share of 1
and no prediction, the directions are the terms of the series that direct and extrapolated dipoles sum.

One reduction serves a round, since what r will be after the move follows from products of the present r and q.
"""

from enum import IntEnum
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.amoeba import fields, frames, radial
from tisim.kernels.amoeba.planes import atom_sums, got, got_vector, keep, number, parameter
from tisim.kernels.amoeba.storage import (
    REMEMBERED,
    Number,
    Parameter,
    Plane,
    couple_of,
    is_probed,
    keep_couple,
    orders,
)
from tisim.kernels.forces import exceeds
from tisim.kernels.reduce import put_vector, summing_stages
from tisim.kernels.scope import Observing
from tisim.kernels.stages import PER_ATOM, Fault, Phase, Stage, always, at_phase, go_to, next_phase

PROBING_FIELD = 0.01  # e/Å²
_LEAST_FALL = 1e-6  # of the squared residual in one round, below which its forecast is rounding


class Column(IntEnum):
    """For each set, with z = α r and y = α q."""

    PQ = 0
    RZ = 1
    QZ = 2
    QY = 3
    ZZ = 4
    ZY = 5
    YY = 6
    END = 7


@func
def moves_on(s: Template) -> Any:
    """Whether the atoms are one step further than at the last solution that is remembered."""
    return (s.status.is_stepping[None] != 0) & (s.status.is_relaxing[None] == 0)


@func
def survey(s: Template, term: Template, i: Value) -> None:
    frames.rotate_moments(s, term, i)
    copied = ti.static(range(Parameter.THOLE, Parameter.BALL + 1))
    keep(s, term, Plane.THOLE, i, ti.Vector([parameter(s, term, k, i) for k in ti.static(copied)]))
    guess, length = ti.Matrix.zero(float, 2, 3), ti.cast(got(s, term, Plane.MEMORY_LENGTH, s.atoms.id[i]), ti.i32)
    length = ti.select((orders(s, term) > 0) | is_probed(s), 0, ti.select(moves_on(s), length, ti.min(length, 1)))
    for age in range(length):
        weight = number(s, term, Number.PREDICTOR + (length - 1) * REMEMBERED + age)
        guess += weight * couple_of(s, term, Plane.MEMORY + 6 * age, s.atoms.id[i])
    keep_couple(s, term, Plane.DIRECTION, i, guess)
    keep_couple(s, term, Plane.COUPLES, i, guess)


@func
def summed_couple(s: Template, term: Template, first: Template, i: Value) -> Any:
    sums = atom_sums(s, term, first, 6, i)
    return ti.Matrix.rows([sums[:3], sums[3:]])


@func
def measure(s: Template, i: Value) -> None:
    term = ti.static(s.terms[0])
    alpha, p = parameter(s, term, Parameter.POLARIZABILITY, i), couple_of(s, term, Plane.DIRECTION, i)
    own = radial.self_response(s, term)
    q = ti.select(alpha > 0, p / alpha, 0.0) - own * p - summed_couple(s, term, fields.FIELDS_SUM, i)
    r = couple_of(s, term, Plane.RESIDUAL, i)
    if s.now.substep[None] == 0:
        both = ti.Vector([1.0, 1.0])
        of_itself = own * got_vector(s, term, Plane.DIPOLE, i)
        r = summed_couple(s, term, fields.PERMANENT_SUM, i) + both.outer_product(of_itself)
        if is_probed(s):
            is_along = ti.Vector([0, 1, 2]) + Observing.FIELD_X == s.status.observing[None]
            r = both.outer_product(ti.select(is_along, PROBING_FIELD, 0.0))
        r, q = r - q, ti.Matrix.zero(float, 2, 3)
        keep_couple(s, term, Plane.RESIDUAL, i, r)
    keep_couple(s, term, Plane.PRODUCT, i, q)
    for k in ti.static(range(2)):
        rr, rq, qq = alpha * r[k, :].norm_sqr(), alpha * r[k, :].dot(q[k, :]), alpha * q[k, :].norm_sqr()
        sums = ti.Vector([p[k, :].dot(q[k, :]), rr, rq, qq, alpha * rr, alpha * rq, alpha * qq])
        put_vector(s, k * Column.END, i, sums)


@func
def column_count(s: Template) -> Any:
    return 2 * Column.END


@func
def totals(s: Template, column: Template) -> Any:
    return ti.cast(ti.Vector([s.block.totals[column], s.block.totals[Column.END + column]]), float)


@func
def planned_move(s: Template, term: Template) -> Any:
    """For each set, how far to go and how much of the direction to keep; and the largest squared residual then."""
    relaxation, rz, zz = number(s, term, Number.RELAXATION), totals(s, Column.RZ), totals(s, Column.ZZ)
    share, kept = ti.Vector([relaxation, relaxation]), ti.Vector([0.0, 0.0])
    if s.now.substep[None] == 0:
        share = kept
    elif relaxation == 0:
        share = ti.select(totals(s, Column.PQ) > 0, rz / totals(s, Column.PQ), 0.0)
        after = rz - share * (2 * totals(s, Column.QZ) - share * totals(s, Column.QY))
        kept = ti.select(rz > 0, ti.max(after, 0.0) / rz, 0.0)
    residuals = zz - share * (2 * totals(s, Column.ZY) - share * totals(s, Column.YY))
    return share, kept, ti.max(residuals, _LEAST_FALL * zz).max()


@func
def improve(s: Template, i: Value) -> None:
    term = ti.static(s.terms[0])
    share, kept, _ = planned_move(s, term)
    dipoles, r = couple_of(s, term, Plane.COUPLES, i), couple_of(s, term, Plane.RESIDUAL, i)
    p, q = couple_of(s, term, Plane.DIRECTION, i), couple_of(s, term, Plane.PRODUCT, i)
    alpha = parameter(s, term, Parameter.POLARIZABILITY, i)
    for k in ti.static(range(2)):
        dipoles[k, :] += share[k] * p[k, :]
        r[k, :] -= share[k] * q[k, :]
        p[k, :] = alpha * r[k, :] + kept[k] * p[k, :]
    keep_couple(s, term, Plane.COUPLES, i, dipoles)
    keep_couple(s, term, Plane.RESIDUAL, i, r)
    keep_couple(s, term, Plane.DIRECTION, i, p)
    keep(s, term, Plane.ERROR, s.atoms.id[i], ti.Vector([alpha * r.norm()]))
    if orders(s, term) > 0:
        keep_couple(s, term, term_plane(s, term, s.now.substep[None]), i, p)


@func
def term_plane(s: Template, term: Template, order: Value) -> Any:
    return Plane.COUPLES + 6 * (1 + orders(s, term) + order)


@func
def judge(s: Template) -> None:
    term = ti.static(s.terms[0])
    rounds, is_observing = s.now.substep[None], s.status.observing[None] != Observing.NOTHING
    _share, _kept, residual2 = planned_move(s, term)
    is_done = rounds + 1 == orders(s, term)
    if orders(s, term) == 0:
        # A bare prediction must not pass, or its error would build up from step to step.
        is_done = (residual2 <= number(s, term, Number.TOLERANCE2)) & ((rounds > 0) | (not moves_on(s)))
        if (totals(s, Column.PQ).min() < 0) | exceeds(s, totals(s, Column.ZZ).sum(), 1e30):
            s.status.fault[None] = Fault.CATASTROPHE
        elif (not is_done) & (rounds >= number(s, term, Number.MOST_ROUNDS)):
            s.status.fault[None] = Fault.NOT_CONVERGED
    keep(s, term, Plane.EFFORT, 2 * is_observing, ti.Vector([ti.cast(rounds, float)]))
    keep(s, term, Plane.EFFORT, 2 * is_observing + 1, ti.Vector([residual2]))
    s.then.substep[None] = ti.select(is_done, 0, rounds + 1)
    if is_done:
        if not is_observing:
            s.status.dipole_rounds[None] = rounds + 1
        next_phase(s)
    else:
        go_to(s, s.status.after[Phase.FIELDS])


@func
def sum_series(s: Template, term: Template, i: Value) -> None:
    """Also the couples that the forces need: one that takes the mutual term off the mesh, and one for each order."""
    count = orders(s, term)
    for first in range(count):
        weighed = ti.Matrix.zero(float, 2, 3)
        for order in range(count - first):
            weight = number(s, term, Number.SERIES + first + order)
            weighed += weight * couple_of(s, term, term_plane(s, term, order), i)
        if first == 0:
            keep_couple(s, term, Plane.COUPLES, i, weighed)
            weighed[1, :] = -weighed[1, :]
        else:
            weighed[1, :] = got_vector(s, term, term_plane(s, term, first - 1) + 3, i)
        keep_couple(s, term, Plane.COUPLES + 6 * (1 + first), i, weighed)


@func
def adopt(s: Template, i: Value) -> None:
    term = ti.static(s.terms[0])
    sum_series(s, term, i)
    own, dipoles = s.atoms.id[i], couple_of(s, term, Plane.COUPLES, i)
    keep_couple(s, term, Plane.RESULTS, own, ti.Matrix.rows([dipoles[0, :], got_vector(s, term, Plane.DIPOLE, i)]))
    if s.status.observing[None] == Observing.NOTHING:
        length = ti.cast(got(s, term, Plane.MEMORY_LENGTH, own), ti.i32) + ti.select(moves_on(s), 1, 0)
        length = ti.math.clamp(length, 1, REMEMBERED)
        for k in range(ti.select(moves_on(s), length - 1, 0)):
            older = Plane.MEMORY + 6 * (length - 1 - k)
            keep_couple(s, term, older, own, couple_of(s, term, older - 6, own))
        keep_couple(s, term, Plane.MEMORY, own, dipoles)
        keep(s, term, Plane.MEMORY_LENGTH, own, ti.Vector([ti.cast(length, float)]))


ROUND = (
    fields.RESPOND,
    Stage(measure, PER_ATOM, at_phase(Phase.RESIDUAL), next_phase),
    *summing_stages(column_count, at_phase(Phase.DIPOLE_BLOCKS), at_phase(Phase.DIPOLE_TOTAL), next_phase),
    Stage(improve, PER_ATOM, at_phase(Phase.IMPROVE, always), judge),
)
ADOPT = Stage(adopt, PER_ATOM, at_phase(Phase.ADOPT), next_phase)
