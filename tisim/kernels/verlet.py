"""Velocity Verlet, with a Langevin bath inside each half kick.

A step's closing half kick is owed until the next step opens, which saves a pass over the atoms. Whatever reads
velocities adds it for itself, so reading never changes how kicks are fused.
"""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.box import displace, frame_of, separation
from tisim.kernels.forces import along_free_axes, lane_total
from tisim.kernels.noise import Use, normal_vector
from tisim.kernels.stages import PER_ATOM, Phase, Stage, at_phase, next_phase
from tisim.units import EV_PER_U_A2_PS2


@func
def half_kicked(s: Template, i: Value, velocity: Value, use: Value) -> Any:
    inverse_mass = (1 / EV_PER_U_A2_PS2) / s.atoms.mass[i]
    decay = s.settings.velocity_decay[None]
    kick = lane_total(s, s.work.force, i) * (0.5 * s.settings.dt[None] * inverse_mass)
    kicked = decay * (decay * velocity + kick)
    if s.settings.kick_energy[None] > 0:
        kicked += ti.sqrt(s.settings.kick_energy[None] * inverse_mass) * normal_vector(s, i, use, 0)
    return along_free_axes(s, i, kicked)


@func
def whole_step_velocity(s: Template, i: Value) -> Any:
    velocity = s.atoms.velocity[i]
    if s.now.kick_owed[None]:
        velocity = half_kicked(s, i, velocity, Use.CLOSING_KICK)
    return velocity


@func
def kick_and_drift(s: Template, i: Value) -> None:
    velocity = half_kicked(s, i, whole_step_velocity(s, i), Use.OPENING_KICK)
    s.atoms.velocity[i] = velocity
    position = displace(s, i, velocity * s.settings.dt[None])
    if separation(s, frame_of(s), position - s.built.position[i]).norm_sqr() > s.settings.half_skin2[None]:
        s.status.builds_wanted[None] = s.now.builds[None] + 1


@func
def owe_kick(s: Template) -> None:
    s.then.kick_owed[None] = 1
    next_phase(s)


DRIFT = Stage(kick_and_drift, PER_ATOM, at_phase(Phase.DRIFT), owe_kick)
