"""Chooses the length of the next step from the velocities, forces and spin fields as the last one left them."""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.forces import lane_total
from tisim.kernels.magnetic.field import site_stiffness
from tisim.kernels.maths.series import share_lost
from tisim.kernels.reduce import put, summing_stages
from tisim.kernels.roles import PINNED, along_free_axes, roles_of
from tisim.kernels.stages import PER_ATOM, Fault, Phase, Stage, always, at_phase, fixed_threads, next_phase, raise_fault
from tisim.units import EV_PER_U_A2_PS2

SHORTEST_STEP = 1e-7  # of the longest


@func
def measure_pace(s: Template, i: Value) -> None:
    """The inverse of the longest step that this atom allows."""
    roles, most, pace = roles_of(s, i), s.settings.max_move[None], 0.0
    if most > 0:  # a rigid lattice has no forces, and its velocities do not count
        speed = s.atoms.velocity[i].norm()
        pull = along_free_axes(roles, lane_total(s, s.work.force, i)).norm() / (s.atoms.mass[i] * EV_PER_U_A2_PS2)
        pace = (speed + ti.sqrt(speed * speed + 2 * pull * most)) / (2 * most)
    if ti.static(s.magnetic):
        if (s.atoms.moment_length[i] > 0) & (roles & PINNED == 0):
            field = lane_total(s, s.work.stiffness, i) + site_stiffness(s, i)
            pace = ti.max(pace, field * s.settings.pace_per_field[None])
    if pace * s.settings.longest_dt[None] * SHORTEST_STEP > 1:
        raise_fault(s, Fault.MOVES_TOO_FAR, i)
    put(s, 0, i, pace)


@func
def choose_step(s: Template, _: Value) -> None:
    if s.status.is_stepping[None]:
        s.block.baths.last_dt[None] = ti.cast(s.settings.dt[None], s.block.total)
        s.block.baths.time[None] += s.block.baths.last_dt[None]
    s.settings.epoch[None] = ti.cast(s.block.baths.time[None], float)
    pace, dt = ti.cast(s.block.totals[0], float), s.settings.longest_dt[None]
    if pace * dt > 1:
        dt = 1 / pace
    s.settings.dt[None] = dt
    for bath in range(1, s.status.baths[None] + 1):
        x = s.settings.friction[bath] * dt
        s.settings.velocity_decay[bath], s.settings.kick_share[bath] = 1 - share_lost(x / 4), share_lost(x)
        s.settings.renewal[bath] = share_lost(dt * s.settings.inverse_tau[bath])


@func
def one_column(s: Template) -> Any:
    return 1


ADAPT = (
    Stage(measure_pace, PER_ATOM, at_phase(Phase.PACE, always), next_phase),
    *summing_stages(one_column, at_phase(Phase.PACE_BLOCKS), at_phase(Phase.PACE_TOTAL), next_phase, maxima=1),
    Stage(choose_step, fixed_threads(1), at_phase(Phase.CHOOSE_STEP), next_phase),
)
