"""Closes the step's kick at once, and then lets each atom exchange heat for a whole step.

Friction and noise are solved exactly. What they do to the kinetic energy is booked to the electrons as it is, so that
the total is conserved by construction.
"""

import functools
from dataclasses import dataclass
from enum import IntFlag
from typing import TYPE_CHECKING, Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.baths import electrons, grid
from tisim.kernels.baths.grid import PER_CELL, Plane, Sum
from tisim.kernels.maths.noise import Use, normal_vector, normals_at
from tisim.kernels.maths.series import share_lost
from tisim.kernels.motion.verlet import half_kicked
from tisim.kernels.roles import along_free_axes, bath_of, roles_of
from tisim.kernels.stages import PER_ATOM, Phase, Stage, always, at_phase, fixed_threads, next_phase, step_words
from tisim.kernels.tables import interpolated
from tisim.units import EV_PER_U_A2_PS2

if TYPE_CHECKING:
    from tisim.formulas.program import Program


class Kind(IntFlag):
    """What this pass does for a bath's atoms."""

    DAMPS = 1
    SPARES = 2  # the motion of each cell as a whole
    OF_ELECTRONS = 4
    QUANTUM = 8


@dataclass(frozen=True)
class Exchanges:
    """What the pass is compiled for."""

    quantum: bool = False
    source: "Program | None" = None


@func
def is_of(kind: Value, flag: Template) -> Any:
    return kind & ti.static(int(flag)) != 0


@func
def quantum_force(s: Template, i: Value, is_missing: Value) -> Any:
    """For unit mass. It filters the last normal numbers, which are drawn again rather than kept."""
    low, high = step_words(s.status.first_step[None], s.now.step[None])
    held = s.grid.held_forces[None] + 3 * s.atoms.id[i]
    if (low % s.grid.hold_steps[None] == 0) | is_missing:
        force = ti.Vector([0.0, 0.0, 0.0])
        for age in range(s.grid.weight_count[None]):
            normals = normals_at(
                s, ti.Vector([s.atoms.tag[i], low // s.grid.hold_steps[None] - age, high, Use.QUANTUM])
            )
            force += s.cell_values[s.grid.weights[None] + age] * normals
        for axis in ti.static(range(3)):
            s.cell_values[held + axis] = force[axis]
    return ti.Vector([s.cell_values[held + axis] for axis in ti.static(range(3))])


@func
def redraw(s: Template, i: Value) -> None:
    """For a rank, which has not held the forces of the atoms that have just come to it."""
    if is_of(s.grid.bath_kinds[bath_of(roles_of(s, i))], Kind.QUANTUM):
        quantum_force(s, i, True)


REDRAW = Stage(redraw, PER_ATOM, always)


@func
def kick_and_damp(s: Template, exchanges: Template, i: Value) -> None:
    roles, mass = roles_of(s, i), s.atoms.mass[i] * EV_PER_U_A2_PS2
    bath, pushed = bath_of(roles), ti.Vector([0.0, 0.0, 0.0])
    kind = s.grid.bath_kinds[bath]
    if ti.static(exchanges.quantum):
        if is_of(kind, Kind.QUANTUM):
            pushed = quantum_force(s, i, s.status.is_stepping[None] == 0) * ti.rsqrt(mass)
    if s.status.is_stepping[None]:
        before = half_kicked(s, i, roles, s.atoms.velocity[i], Use.EARLY_CLOSING_KICK)
        after, cell = before, grid.cell_of(s, i)
        if is_of(kind, Kind.DAMPS) & (roles & 7 != 7):
            rate = s.medium.friction[bath]
            lost = share_lost(rate * s.settings.dt[None])
            kT = ti.select(is_of(kind, Kind.OF_ELECTRONS), grid.kT_of(s, cell), s.settings.lattice_kT[bath])
            noise = ti.sqrt(lost * (2 - lost) * kT / mass) * normal_vector(s, i, Use.EXCHANGE, 0)
            noise = ti.select(is_of(kind, Kind.QUANTUM), pushed * (lost / rate), noise)
            after = along_free_axes(roles, before - lost * before + noise)
        is_spared = is_of(kind, Kind.SPARES) & (roles & 7 != 7)
        if is_spared:
            impulse = (before - after) * (s.atoms.mass[i] * grid.MOTION_UNITS)
            for axis in ti.static(range(3)):
                grid.add(s, Sum.IMPULSE + axis, i, cell, impulse[axis])
            grid.add(s, Sum.MASS, i, cell, s.atoms.mass[i] * grid.MOTION_UNITS)
        s.atoms.velocity[i], s.work.undamped[i] = after, before


@func
def pool_cell(s: Template, cell: Value) -> None:
    """The velocity that gives the cell its momentum back."""
    mass = ti.max(grid.take(s, Sum.MASS, cell), 1.0)
    for axis in range(3):
        s.cell_values[grid.word(s, Plane.DRIFT + axis, cell)] = grid.take(s, Sum.IMPULSE + axis, cell) / mass


@func
def slowing(s: Template, i: Value, velocity: Value, mass: Value) -> Any:
    """The share of its speed that electronic stopping takes in one step."""
    share, energy = 0.0, mass * velocity.norm_sqr() / 2
    if energy > s.medium.threshold[None]:
        points = s.grid.stopping_points[None]
        first = s.grid.stopping_tables[None] + 2 * points * s.atoms.species[i]
        rate = interpolated(s.cell_values, first, points, energy) / (mass * velocity.norm())
        x = rate * s.settings.dt[None]
        share = ti.min(x / (1 + x / 2), 1.0)
    return share


@func
def settle_atom(s: Template, i: Value) -> None:
    roles, mass, cell = roles_of(s, i), s.atoms.mass[i] * EV_PER_U_A2_PS2, grid.cell_of(s, i)
    kind, velocity, before = s.grid.bath_kinds[bath_of(roles)], s.atoms.velocity[i], s.work.undamped[i]
    if is_of(kind, Kind.SPARES):
        drift = ti.Vector([s.cell_values[grid.word(s, Plane.DRIFT + axis, cell)] for axis in ti.static(range(3))])
        velocity += along_free_axes(roles, drift)
    heat = ti.select(is_of(kind, Kind.OF_ELECTRONS), mass / 2 * (before - velocity).dot(before + velocity), 0.0)
    share = slowing(s, i, velocity, mass)
    if share > 0:
        stopped = mass / 2 * velocity.norm_sqr() * share * (2 - share)
        velocity, heat = velocity - share * velocity, heat + stopped
        grid.add_to(s, grid.STOPPED, stopped * grid.ENERGY_UNITS)
    s.atoms.velocity[i] = velocity
    if s.grid.has_electrons[None]:
        grid.add_heat(s, i, cell, heat)


@func
def finish_kick(s: Template) -> None:
    s.then.kick_owed[None] = 0
    next_phase(s)


@func
def book(s: Template, _: Value) -> None:
    stopped, sourced = s.tally[grid.STOPPED], s.tally[grid.SOURCED]
    s.block.baths.stopped[None] += ti.cast(stopped, s.block.total) / grid.ENERGY_UNITS
    s.block.baths.heat[None] += (
        ti.cast(ti.select(s.grid.has_electrons[None], sourced, -stopped), s.block.total) / grid.ENERGY_UNITS
    )
    electrons.adopt_plan(s)
    s.tally[grid.STOPPED], s.tally[grid.SOURCED] = ti.cast(0, ti.i64), ti.cast(0, ti.i64)


@functools.cache
def exchange_stages(exchanges: Exchanges) -> tuple[Stage, ...]:
    """A dynamics takes the phases that it needs."""

    @func
    def close_atom(s: Template, i: Value) -> None:
        kick_and_damp(s, exchanges, i)

    @func
    def deposit_cell(s: Template, cell: Value) -> None:
        electrons.deposit(s, exchanges.source, cell)

    return (
        Stage(close_atom, PER_ATOM, at_phase(Phase.CLOSE), finish_kick),
        Stage(pool_cell, PER_CELL, at_phase(Phase.POOL), next_phase),
        Stage(settle_atom, PER_ATOM, at_phase(Phase.SETTLE), next_phase),
        Stage(deposit_cell, PER_CELL, at_phase(Phase.DEPOSIT), next_phase),
        Stage(book, fixed_threads(1), at_phase(Phase.BOOK), next_phase),
    )
