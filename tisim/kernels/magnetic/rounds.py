"""Precession and the spin baths, by the implicit midpoint rule, solved for all spins at once in rounds.

With b = -dE/dm and u = m/|m|, a moment obeys dm/dt = m × a + w. At a fixed length, a = -(g/ħ)(b + α u × b + noise) and
w = 0. In a longitudinal bath, a = -(g/ħ) b and w = γ g² b + noise.
"""

import functools
from dataclasses import dataclass
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.baths import grid
from tisim.kernels.magnetic.field import field_on
from tisim.kernels.magnetic.plan import is_last_round, planned_substeps
from tisim.kernels.maths.noise import Use, normal_vector
from tisim.kernels.roles import PINNED, roles_of, spin_bath_of
from tisim.kernels.stages import PER_ATOM, Phase, Stage, Threads, is_sound, is_turn_of, next_phase
from tisim.units import G_FACTOR, HBAR

_RATE_PER_FIELD = G_FACTOR / HBAR


@dataclass(frozen=True)
class Baths:
    """What the rounds are compiled for."""

    stretch: bool = False  # some bath is longitudinal
    electrons: bool = False  # they are the bath of the spins that have no other


@func
def draw_noise(s: Template, baths: Template, i: Value, bath: Value, length: Value) -> None:
    kT = s.settings.spin_kT[bath]
    if ti.static(baths.electrons):
        kT = ti.select(bath == 0, grid.kT_of(s, grid.cell_of(s, i)), kT)
    if ti.static(baths.stretch):
        length = ti.select(s.settings.stretch_rate[bath] > 0, 1.0, length)
    use = ti.select(s.now.phase[None] == Phase.SPINS_BEFORE, Use.SPINS_BEFORE, Use.SPINS_AFTER)
    width = ti.sqrt(s.settings.spin_noise[bath] * kT * planned_substeps(s) / (length * s.settings.dt[None]))
    s.work.field_noise[i] = width * normal_vector(s, i, use, s.now.substep[None])


@func
def fields_from(s: Template, baths: Template, i: Value, moments: Template, lengths: Template) -> Any:
    """The field that turns the spin, the whole field, and the spin's direction."""
    field, along = field_on(s, i, moments, lengths, baths.stretch)
    direction = moments[i] / lengths[i]
    return field, field + along * direction, direction


@func
def adopt_moment(s: Template, i: Value, moment: Value, length: Value, stretches: Value) -> None:
    if stretches:
        s.atoms.moment[i], s.atoms.moment_length[i] = moment, ti.max(moment.norm(), 1e-15)
    else:
        s.atoms.moment[i] = moment * (length / moment.norm())  # rounding would let it wander


@func
def book_heat(s: Template, baths: Template, i: Value, bath: Value, heat: Value) -> None:
    if ti.static(baths.electrons):
        if bath == 0:
            grid.add_heat(s, i, grid.cell_of(s, i), heat)


@func
def solve_round(s: Template, baths: Template, i: Value, may_be_first: Template, parity: Template) -> None:
    length, moment, roles = s.atoms.moment_length[i], s.atoms.moment[i], roles_of(s, i)
    midpoint, midlength = moment, length
    if (length > 0) & (roles & PINNED == 0):
        bath, first = spin_bath_of(roles), False
        is_noisy = s.settings.spin_noise[bath] * (1.0 if ti.static(baths.electrons) else s.settings.spin_kT[bath]) > 0
        field, whole, direction = moment, moment, moment
        if ti.static(may_be_first):
            first = s.now.round[None] == 0
            if first:
                field, whole, direction = fields_from(s, baths, i, s.atoms.moment, s.atoms.moment_length)
                if is_noisy:
                    draw_noise(s, baths, i, bath, length)
        if not first:
            lengths = ti.static((s.atoms.moment_length, s.work.midlengths[1 - parity])[baths.stretch])
            field, whole, direction = fields_from(s, baths, i, s.work.midpoints[1 - parity], lengths)
        noise, start, stretches = ti.Vector([0.0, 0.0, 0.0]), moment, False
        if is_noisy:
            noise = s.work.field_noise[i]
        half_substep = s.settings.dt[None] / (4 * planned_substeps(s))
        if ti.static(baths.stretch):
            stretches = s.settings.stretch_rate[bath] > 0
            if stretches:
                start += (s.settings.stretch_rate[bath] * whole + noise) * half_substep
                noise = 0.0
        b = (field + s.settings.alpha[bath] * direction.cross(field) + noise) * (-_RATE_PER_FIELD * half_substep)
        midpoint = (start + start.cross(b) + start.dot(b) * b) / (1 + b.norm_sqr())
        moved = 2 * midpoint - moment
        if ti.static(baths.stretch):
            # The midpoint itself is shorter than either end, and would bias the length.
            midlength = ti.select(stretches, ti.sqrt((length * length + moved.norm_sqr()) / 2), length)
        if is_last_round(s):
            adopt_moment(s, i, moved, length, stretches)
            # From the moment as it is stored: the bias of its rounding would add up over millions of atoms.
            book_heat(s, baths, i, bath, ti.select(stretches, whole, field).dot(s.atoms.moment[i] - moment))
    s.work.midpoints[parity][i] = midpoint
    if ti.static(baths.stretch):
        s.work.midlengths[parity][i] = midlength


@func
def next_round(s: Template) -> None:
    s.then.round[None] = s.now.round[None] + 1
    if is_last_round(s):
        s.then.round[None], s.then.substep[None] = 0, s.now.substep[None] + 1
        if s.now.substep[None] + 1 == planned_substeps(s):
            s.then.substep[None] = 0
            next_phase(s)


@func
def whole_tiles(s: Template) -> Any:
    return (s.status.atoms[None] + (s.layout.tile - 1)) & -s.layout.tile


@functools.cache
def round_stages(rounds_per_launch: int, baths: Baths) -> tuple[Stage, ...]:
    """Stage k takes rounds k, k + rounds_per_launch, ... of a substep, passing midpoints between two buffers."""

    def stage(k: int) -> Stage:
        @func
        def due(s: Template) -> Any:
            moving_spins = is_turn_of(s, Phase.SPINS_BEFORE) | is_turn_of(s, Phase.SPINS_AFTER)
            return moving_spins & is_sound(s) & (s.now.round[None] % rounds_per_launch == k)

        @func
        def turn_spin(s: Template, thread: Value) -> None:
            i = thread
            if ti.static(k % 2 == 0 and s.layout.tile > 1):  # backwards, from what the last pass left in a GPU's cache
                i = whole_tiles(s) - s.layout.tile - (thread & -s.layout.tile) + (thread & (s.layout.tile - 1))
            if i < s.status.atoms[None]:
                solve_round(s, baths, i, ti.static(k == 0), ti.static(k % 2))

        return Stage(turn_spin, Threads(whole_tiles, PER_ATOM.bound), due, next_round)

    return tuple(stage(k) for k in range(rounds_per_launch))
