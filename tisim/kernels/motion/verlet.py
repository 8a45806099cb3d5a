"""Velocity Verlet, with a Langevin bath inside each half kick.

A step's closing half kick, or the scaling that `control` decides on, is owed until the next step opens, which saves a
pass over the atoms. Whatever reads velocities adds it for itself, so reading never changes how kicks are fused.
"""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.box import displace, separation
from tisim.kernels.forces import lane_total
from tisim.kernels.maths.noise import Use, normal_vector
from tisim.kernels.motion.barostat import adopt_strain
from tisim.kernels.roles import along_free_axes, bath_of, roles_of
from tisim.kernels.stages import PER_ATOM, Phase, Stage, at_phase, next_phase
from tisim.units import EV_PER_U_A2_PS2


@func
def half_kicked(s: Template, i: Value, roles: Value, velocity: Value, use: Value) -> Any:
    inverse_mass, bath = (1 / EV_PER_U_A2_PS2) / s.atoms.mass[i], bath_of(roles)
    decay, energy = s.settings.velocity_decay[bath], s.settings.kick_share[bath] * s.settings.lattice_kT[bath]
    kick = lane_total(s, s.work.force, i) * (0.5 * s.settings.dt[None] * inverse_mass)
    kicked = decay * (decay * velocity + kick)
    if energy > 0:
        kicked += ti.sqrt(energy * inverse_mass) * normal_vector(s, i, use, 0)
    return along_free_axes(roles, kicked)


@func
def whole_step_velocity(s: Template, i: Value, roles: Value) -> Any:
    velocity = s.atoms.velocity[i]
    if s.now.kick_owed[None]:
        velocity = half_kicked(s, i, roles, velocity, Use.CLOSING_KICK)
    if s.now.scaling_owed[None]:
        velocity = (velocity - s.settings.owed_drift[None]) * s.settings.owed_scale[bath_of(roles)]
    return velocity


@func
def note_move(s: Template, i: Value, position: Value, frame: Value) -> None:
    """Asks for new lists if the atom has now gone too far for the old ones."""
    if separation(s, frame, position - s.built.position[i]).norm_sqr() > s.settings.half_skin2[None]:
        s.status.builds_wanted[None] = s.now.builds[None] + 1
    if ti.static(s.has.pruning):
        if separation(s, frame, position - s.work.pruned[i]).norm_sqr() > s.settings.half_inner_skin2[None]:
            s.status.prunes_wanted[None] = s.now.prunes[None] + 1


@func
def move_atom(s: Template, i: Value, displacement: Value) -> None:
    note_move(s, i, displace(s, i, displacement), s.settings.next_frame[None])


@func
def kick_and_drift(s: Template, i: Value) -> None:
    roles = roles_of(s, i)
    velocity = whole_step_velocity(s, i, roles)
    if s.status.barostat_scales_velocities[None]:
        velocity = s.settings.velocity_map[None] @ velocity
    velocity = half_kicked(s, i, roles, velocity, Use.OPENING_KICK)
    s.atoms.velocity[i] = velocity
    move_atom(s, i, velocity * s.settings.dt[None])


@func
def finish_drift(s: Template) -> None:
    s.then.kick_owed[None], s.then.scaling_owed[None] = 1, 0
    if s.status.moves_box[None]:
        adopt_strain(s)
    next_phase(s)


DRIFT = Stage(kick_and_drift, PER_ATOM, at_phase(Phase.DRIFT), finish_drift)
