"""Precession and the spin bath, by the implicit midpoint rule, solved for all spins at once in rounds.

With b = -dE/dm and u = m/|m|, a moment obeys dm/dt = m × a, where a = -(g/ħ)(b + α u × b + noise).
"""

import functools
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.noise import Use, normal_vector
from tisim.kernels.roles import PINNED, roles_of, spin_bath_of
from tisim.kernels.rows import row_start
from tisim.kernels.stages import (
    PER_ATOM,
    Fault,
    Phase,
    Stage,
    is_sound,
    is_turn_of,
    next_phase,
    raise_fault,
    step_words,
)
from tisim.units import G_FACTOR, HBAR

ROUND_BITS = 6  # a plan is its substeps above this many bits of rounds, so that the largest plan suits every spin
MOST_SUBSTEPS = 1000
_FEWEST_ROUNDS = 3
_STEPS_A_PLAN_LASTS = 16
_SLOWEST_CONTRACTION = 0.35
_RATE_PER_FIELD = G_FACTOR / HBAR


@func
def site_field(s: Template, i: Value, moment: Value) -> Any:
    field = ti.Vector([0.0, 0.0, 0.0])
    for term in ti.static(s.terms):
        if ti.static(term.formula.site):
            _, part = term.formula.site(s, term, i, moment)
            field += part
    return field


@func
def request_rounds(s: Template, i: Value, stiffness: Value) -> None:
    """Raises the plan to what this spin needs. Each round shrinks the error by at most z = |a| τ / 2."""
    length, plan, bath = s.atoms.moment_length[i], 0, spin_bath_of(roles_of(s, i))
    if length > 0:
        strongest_field = stiffness + site_field(s, i, s.atoms.moment[i]).norm()
        z = strongest_field * s.settings.contraction_per_field[bath]
        needed = ti.max(z / _SLOWEST_CONTRACTION, s.settings.bath_substeps[bath] * s.settings.spin_kT[bath] / length)
        if needed > MOST_SUBSTEPS:
            raise_fault(s, Fault.PRECESSES_TOO_FAST, i)
        substeps = ti.max(ti.ceil(ti.min(needed, MOST_SUBSTEPS)), s.status.fewest_substeps[None])
        shrinkage = ti.math.clamp(z / substeps, 1e-9, _SLOWEST_CONTRACTION)
        rounds = ti.max(ti.ceil(s.settings.log_tolerance[bath] / ti.log(shrinkage)), _FEWEST_ROUNDS)
        plan = (ti.cast(substeps, ti.i32) << ROUND_BITS) | ti.cast(rounds, ti.i32)
    if plan > s.status.spin_plan[0]:
        ti.atomic_max(s.status.spin_plan[0], plan)


@func
def forget_plan(s: Template) -> None:
    """Lets the plan fall again. That is done only now and then, as every spin then contends for one word."""
    step, _ = step_words(s.status.first_step[None], s.now.step[None])
    if (s.status.is_stepping[None] == 0) | (step % _STEPS_A_PLAN_LASTS == 0):
        s.status.spin_plan[0] = (1 << ROUND_BITS) | _FEWEST_ROUNDS


@func
def planned_substeps(s: Template) -> Any:
    return s.status.spin_plan[0] >> ROUND_BITS


@func
def is_last_round(s: Template) -> Any:
    return s.now.round[None] + 1 == s.status.spin_plan[0] & ((1 << ROUND_BITS) - 1)


@func
def turned_field(s: Template, i: Value, alpha: Value, moments: Template) -> Any:
    """b + α u × b, with every moment taken from `moments`."""
    unroll, tile = ti.static(s.layout.unroll, s.layout.partner_tile)
    field = site_field(s, i, moments[i])
    for lane in range(s.layout.lanes):
        row = i * s.layout.lanes + lane
        start, length = row_start(s, row, tile), s.work.partner_count[row]
        for group in range((length + (unroll - 1)) // unroll):
            for k in ti.static(range(unroll)):
                listed, word = k == 0 or group * unroll + k < length, start + (group * unroll + k) * tile
                field += ti.select(listed, s.couplings[word], 0.0) * moments[ti.select(listed, s.partners[word], i)]
    return field + (alpha / s.atoms.moment_length[i]) * moments[i].cross(field)


@func
def solve_round(s: Template, i: Value, may_be_first: Template, source: Template, target: Template) -> None:
    length, moment = s.atoms.moment_length[i], s.atoms.moment[i]
    midpoint, roles = moment, roles_of(s, i)
    if (length > 0) & (roles & PINNED == 0):
        bath = spin_bath_of(roles)
        variance = s.settings.field_variance[bath] * s.settings.spin_kT[bath]
        substeps, field = planned_substeps(s), ti.Vector([0.0, 0.0, 0.0])
        first = False
        if ti.static(may_be_first):
            first = s.now.round[None] == 0
            if first:
                field = turned_field(s, i, s.settings.alpha[bath], s.atoms.moment)
                if variance > 0:
                    use = ti.select(s.now.phase[None] == Phase.SPINS_BEFORE, Use.SPINS_BEFORE, Use.SPINS_AFTER)
                    width = ti.sqrt(variance * substeps / length)
                    s.work.field_noise[i] = width * normal_vector(s, i, use, s.now.substep[None])
        if not first:
            field = turned_field(s, i, s.settings.alpha[bath], source)
        if variance > 0:
            field += s.work.field_noise[i]
        b = field * (-_RATE_PER_FIELD / 4 * s.settings.dt[None] / substeps)
        midpoint = (moment + moment.cross(b) + moment.dot(b) * b) / (1 + b.norm_sqr())
        if is_last_round(s):
            # Rounding would let the length wander.
            moved = 2 * midpoint - moment
            s.atoms.moment[i] = moved * (length / moved.norm())
    target[i] = midpoint


@func
def next_round(s: Template) -> None:
    s.then.round[None] = s.now.round[None] + 1
    if is_last_round(s):
        s.then.round[None], s.then.substep[None] = 0, s.now.substep[None] + 1
        if s.now.substep[None] + 1 == planned_substeps(s):
            s.then.substep[None] = 0
            next_phase(s)


@functools.cache
def round_stages(rounds_per_launch: int) -> tuple[Stage, ...]:
    """Stage k takes rounds k, k + rounds_per_launch, ... of a substep, passing midpoints between two buffers."""

    def stage(k: int) -> Stage:
        @func
        def due(s: Template) -> Any:
            moving_spins = is_turn_of(s, Phase.SPINS_BEFORE) | is_turn_of(s, Phase.SPINS_AFTER)
            return moving_spins & is_sound(s) & (s.now.round[None] % rounds_per_launch == k)

        @func
        def work(s: Template, i: Value) -> None:
            solve_round(s, i, ti.static(k == 0), s.work.midpoints[1 - k % 2], s.work.midpoints[k % 2])

        return Stage(work, PER_ATOM, due, next_round)

    return tuple(stage(k) for k in range(rounds_per_launch))
