"""Ends a step by taking away the velocity of the centre of mass."""

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.noise import Use
from tisim.kernels.reduce import put, put_vector, summing_stages
from tisim.kernels.stages import PER_ATOM, Phase, Stage, at_phase, next_phase
from tisim.kernels.verlet import half_kicked

_MOMENTUM, _MASS, _TWICE_KINETIC, _COLUMNS = 0, 3, 4, 5
_LEAST_THERMAL_SHARE = 1e-5  # below this, what is left is rounding and must not be scaled up


@func
def close_and_measure(s: Template, i: Value) -> None:
    velocity, mass = half_kicked(s, i, s.atoms.velocity[i], Use.EARLY_CLOSING_KICK), s.atoms.mass[i]
    s.atoms.velocity[i] = velocity
    put_vector(s, _MOMENTUM, i, mass * velocity)
    put(s, _MASS, i, mass)
    put(s, _TWICE_KINETIC, i, mass * velocity.norm_sqr())


@func
def pay_kick(s: Template) -> None:
    s.then.kick_owed[None] = 0
    next_phase(s)


@func
def subtract_drift(s: Template, i: Value) -> None:
    totals = ti.static(s.block.totals)
    momentum = ti.Vector([totals[_MOMENTUM + axis] for axis in ti.static(range(3))])
    drift, scale = momentum / totals[_MASS], 1.0
    before = totals[_TWICE_KINETIC]
    after = before - momentum.dot(drift)
    if (s.status.restores_kinetic_energy[None] != 0) & (after > _LEAST_THERMAL_SHARE * before):
        scale = ti.cast(ti.sqrt(before / after), float)
    s.atoms.velocity[i] = (s.atoms.velocity[i] - ti.cast(drift, float)) * scale


REMOVE_MOMENTUM = (
    Stage(close_and_measure, PER_ATOM, at_phase(Phase.MEASURE_MOMENTUM), pay_kick),
    *summing_stages(_COLUMNS, at_phase(Phase.SUM_BLOCKS), at_phase(Phase.SUM_TOTALS), next_phase),
    Stage(subtract_drift, PER_ATOM, at_phase(Phase.REMOVE_MOMENTUM), next_phase),
)
