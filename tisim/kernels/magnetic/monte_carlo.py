"""Monte Carlo for spins on fixed atoms. Spins of one colour do not interact, and move together.

A visit draws a direction from the heat bath of the linear field, and accepts it by Metropolis's rule on whatever else
there is. If there is, or if lengths vary, it also tries a small step of random size.
"""

import math
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.magnetic.field import linear_field, spins_of, stored_pair, visit_partners
from tisim.kernels.maths.noise import Use, normal_vector, uniform_numbers
from tisim.kernels.roles import PINNED, roles_of
from tisim.kernels.stages import PER_ATOM, Phase, Stage, at_phase, fixed_threads, next_phase, nothing

NO_COLOUR = -1
_MASK_BITS = 30


@func
def priority(s: Template, i: Value) -> Any:
    """A one-to-one scramble of the ids."""
    mixed = s.atoms.id[i] * 0x2545F491
    return (mixed ^ ((mixed >> 15) & 0x1FFFF)) * 0x5851F42D


@func
def note_colour(s: Template, i: Value, j: Value, seen: Template) -> None:
    if priority(s, j) > priority(s, i):
        colour = s.work.colour[j]
        seen.waits |= ti.select(colour == NO_COLOUR, 1, 0)
        if (colour >= seen.first) & (colour < seen.first + _MASK_BITS):
            seen.taken |= 1 << (colour - seen.first)


@func
def note_partner(s: Template, i: Value, word: Value, seen: Template) -> None:
    note_colour(s, i, s.partners[word], seen)


@func
def colour_atom(s: Template, i: Value) -> None:
    """Jones and Plassmann's: the least colour that no partner of higher priority has. Timing cannot change that."""
    seen, colour = ti.Struct(waits=0, first=0, taken=0), s.work.colour[i]
    while (colour == NO_COLOUR) & (seen.waits == 0):
        visit_partners(s, i, note_partner, seen)
        for term in ti.static(s.terms):
            if ti.static(term.formula.listed):
                for k in range(term.formula.listed.slots(s, term)):
                    note_colour(s, i, term.formula.listed.partner(s, term, i, k), seen)
        free = ti.math.popcnt(seen.taken & ~(seen.taken + 1))
        if (free < _MASK_BITS) & (seen.waits == 0):
            colour = seen.first + free
        seen.first, seen.taken = seen.first + _MASK_BITS, 0
    s.work.colour[i] = colour
    if colour == NO_COLOUR:
        s.status.uncoloured[None] = 1
    if colour >= s.status.colours[0]:
        ti.atomic_max(s.status.colours[0], colour + 1)


@func
def finish_colouring(s: Template) -> None:
    if s.status.uncoloured[None] == 0:
        next_phase(s)
    s.status.uncoloured[None] = 0


@func
def add_pair_energy(s: Template, i: Value, word: Value, trial: Template) -> None:
    pair = stored_pair(s, i, word)
    is_own = pair.j == i
    other = ti.select(is_own, trial.moment, s.atoms.moment[pair.j])
    spins = spins_of(trial.moment, trial.length, other, ti.select(is_own, trial.length, s.atoms.moment_length[pair.j]))
    for term in ti.static(s.terms):
        if ti.static(term.formula.spin_pair):
            energy, _ = term.formula.spin_pair(s, term, pair, spins)
            trial.energy += ti.select(is_own, 0.5, 1.0) * energy


@func
def local_energy(s: Template, i: Value, moment: Value, field: Value, along: Value) -> Any:
    """All that depends on this moment, given the two parts of the linear field."""
    trial = ti.Struct(moment=moment, length=moment.norm(), energy=0.0)
    trial.energy = -moment.dot(field) - along * trial.length
    for term in ti.static(s.terms):
        if ti.static(term.formula.site):
            energy, _, _along = term.formula.site(s, term, i, moment, trial.length)
            trial.energy += energy
    if ti.static(s.spin_pairs):
        visit_partners(s, i, add_pair_energy, trial)
    return trial.energy


@func
def from_heat_bath(field: Value, length: Value, kT: Value, uniform: Value) -> Any:
    strength = field.norm()
    x, axis = length * strength / kT, ti.select(strength > 1e-18, field / strength, ti.Vector([0.0, 0.0, 1.0]))
    drop = 2 * (1 - uniform[0]) * (1 - x * uniform[0])  # 1 - cos θ, to first order in x
    if x > 3e-3:
        drop = ti.math.clamp(-ti.log(uniform[0] + (1 - uniform[0]) * ti.exp(-2 * ti.min(x, 40.0))) / x, 0.0, 2.0)
    across = axis.cross(ti.select(ti.abs(axis[0]) < 0.6, ti.Vector([1.0, 0.0, 0.0]), ti.Vector([0.0, 1.0, 0.0])))
    across, angle = across.normalized(), (uniform[1] - 0.5) * math.tau
    sideways = ti.cos(angle) * across + ti.sin(angle) * axis.cross(across)
    return length * ((1 - drop) * axis + ti.sqrt(drop * (2 - drop)) * sideways).normalized()


def _is_linear(s: Any) -> bool:
    return not (s.spin_pairs or any(term.formula.site_curvature for term in s.terms))


@func
def visit(s: Template, i: Value) -> None:
    moment, length = s.atoms.moment[i], s.atoms.moment_length[i]
    if (s.work.colour[i] == s.now.round[None]) & (length > 0) & (roles_of(s, i) & PINNED == 0):
        kT, uniform = ti.max(s.settings.spin_kT[1], 1e-12), uniform_numbers(s, i, Use.HEAT_BATH)
        coupled, along = linear_field(s, i, s.atoms.moment, s.atoms.moment_length, ti.static(not _is_linear(s)))
        field = coupled
        for term in ti.static(s.terms):
            if ti.static(term.formula.site and not term.formula.site_curvature):
                _, part, _along = term.formula.site(s, term, i, moment, length)
                field += part
        drawn = from_heat_bath(field, length, kT, uniform)
        if ti.static(_is_linear(s)):
            moment = drawn
        else:
            energy, stretches, chances = 0.0, s.settings.stretch_rate[1] > 0, uniform_numbers(s, i, Use.METROPOLIS)
            size = ti.exp(-4 * uniform[2]) * ti.select(stretches, 1.0, length)
            step = size * normal_vector(s, i, Use.TRIAL_STEP, 0)
            for turn in range(3):  # the moment as it is, the one drawn, and the small step
                stepped = (moment + step) * ti.select(stretches, 1.0, length / (moment + step).norm())
                trial = ti.select(turn == 0, moment, ti.select(turn == 1, drawn, stepped))
                trial_energy = local_energy(s, i, trial, coupled, along)
                rise = trial_energy - energy + ti.select(turn == 1, field.dot(trial - moment), 0.0)
                if (turn == 0) | (rise <= -kT * ti.log(ti.select(turn == 1, chances[0], chances[1]))):
                    moment, energy = trial, trial_energy
            if stretches:
                s.atoms.moment_length[i] = moment.norm()
        s.atoms.moment[i] = moment


@func
def next_colour(s: Template) -> None:
    s.then.round[None] = s.now.round[None] + 1
    if s.now.round[None] + 1 == s.status.colours[0]:
        s.then.round[None] = 0
        next_phase(s)


COLOURING = (
    Stage(colour_atom, PER_ATOM, at_phase(Phase.COLOUR)),
    Stage(nothing, fixed_threads(1), at_phase(Phase.COLOUR), finish_colouring),
)
VISIT = Stage(visit, PER_ATOM, at_phase(Phase.SWEEP), next_colour)
