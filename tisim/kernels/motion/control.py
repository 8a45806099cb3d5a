"""The end of a step that needs sums over all atoms: momentum removal, rescaling thermostats, and the moving box.

It closes the step's kick at once, sums, and lets one thread decide. The next drift applies what was decided, so at rest
positions, box and forces belong together. Outside a step it only plans the next strain.
"""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.forces import lane_total
from tisim.kernels.maths.noise import Use
from tisim.kernels.maths.voigt import voigt_square
from tisim.kernels.motion import barostat, thermostats
from tisim.kernels.motion.verlet import half_kicked
from tisim.kernels.reduce import put, put_vector, summing_stages
from tisim.kernels.roles import along_free_axes, bath_of, roles_of
from tisim.kernels.stages import PER_ATOM, Phase, Stage, at_phase, fixed_threads, next_phase
from tisim.units import EV_PER_U_A2_PS2

# The columns, each part present only if it is needed: six of pressure times volume; the momentum, the mass and twice
# the kinetic energy; and for each bath, twice its kinetic energy and its freedoms.
PRESSURE_COLUMNS, MOMENTUM_COLUMNS, BATH_COLUMNS = 6, 5, 2
_MASS, _TWICE_KINETIC = 3, 4
_LEAST_THERMAL_SHARE = 1e-5  # below this, what is left is rounding and must not be scaled up


@func
def close_and_measure(s: Template, i: Value) -> None:
    velocity, mass, roles = s.atoms.velocity[i], s.atoms.mass[i] * EV_PER_U_A2_PS2, roles_of(s, i)
    if s.now.kick_owed[None]:
        velocity = half_kicked(s, i, roles, velocity, Use.EARLY_CLOSING_KICK)
        s.atoms.velocity[i] = velocity
    if s.status.holds_pressure[None]:
        put_vector(s, 0, i, mass * voigt_square(velocity) - lane_total(s, s.work.virial, i))
    if s.status.removes_momentum[None]:
        first = s.status.momentum_column[None]
        put_vector(s, first, i, mass * velocity)
        put(s, first + _MASS, i, mass)
        put(s, first + _TWICE_KINETIC, i, mass * velocity.norm_sqr())
    for bath in range(s.status.rescaling_baths[None]):
        sums = ti.Vector([mass * velocity.norm_sqr(), along_free_axes(roles, ti.Vector([1.0, 1.0, 1.0])).sum()])
        put_vector(
            s, s.status.bath_column[None] + BATH_COLUMNS * bath, i, ti.select(bath_of(roles) == bath + 1, sums, 0.0)
        )


@func
def column_count(s: Template) -> Any:
    return s.status.bath_column[None] + BATH_COLUMNS * s.status.rescaling_baths[None]


@func
def plan_removal(s: Template) -> Any:
    """Sets the velocity to take away. Returns the scale that follows, and the kinetic energy that is lost, twice."""
    first = s.status.momentum_column[None]
    totals = ti.static(s.block.totals)
    momentum = ti.Vector([totals[first + axis] for axis in ti.static(range(3))])
    drift, scale = momentum / totals[first + _MASS], 1.0
    before, lost = totals[first + _TWICE_KINETIC], momentum.dot(drift)
    if (s.status.restores_kinetic_energy[None] != 0) & (before - lost > _LEAST_THERMAL_SHARE * before):
        scale = ti.cast(ti.sqrt(before / (before - lost)), float)
        lost = 0
    s.settings.owed_drift[None] = ti.cast(drift, float)
    return scale, lost


@func
def decide(s: Template, _: Value) -> None:
    if s.status.is_stepping[None]:
        scale, lost = 1.0, ti.cast(0, s.block.total)
        if s.status.removes_momentum[None]:
            scale, lost = plan_removal(s)
            s.block.baths.heat[None] -= lost / 2
        for bath in range(s.status.baths[None] + 1):
            s.settings.owed_scale[bath] = scale
        for bath in range(s.status.rescaling_baths[None]):
            first = s.status.bath_column[None] + BATH_COLUMNS * bath
            freedoms = ti.cast(s.block.totals[first + 1], float) - s.status.conserved_axes[None]
            freedoms -= s.status.bath_constraints[bath + 1]
            s.settings.owed_scale[bath + 1] *= thermostats.rescale(s, bath + 1, s.block.totals[first] - lost, freedoms)
    if s.status.moves_box[None]:
        barostat.plan_strain(s)


@func
def owe_scaling(s: Template) -> None:
    s.then.kick_owed[None], s.then.scaling_owed[None] = 0, s.status.is_stepping[None]
    next_phase(s)


CONTROL = (
    Stage(close_and_measure, PER_ATOM, at_phase(Phase.MEASURE), next_phase),
    *summing_stages(column_count, at_phase(Phase.SUM_BLOCKS), at_phase(Phase.SUM_TOTALS), next_phase),
    Stage(decide, fixed_threads(1), at_phase(Phase.DECIDE), owe_scaling),
)
