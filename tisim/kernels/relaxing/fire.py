"""FIRE for atoms, spins and the cell at once (Bitzek et al. 2006; Guénolé et al. 2020).

Every coordinate has unit mass. A spin's coordinates are its angles times `spin_length`, and the cell's are its strains
times `cell_length`. The time step is kept in a band below the limit of stability, which follows from how fast the
forces change along the way. The store's velocities are FIRE's.
"""

import functools
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.forces import check_within_reach, exceeds
from tisim.kernels.motion import barostat
from tisim.kernels.motion.barostat import Mode
from tisim.kernels.motion.verlet import move_atom
from tisim.kernels.reduce import put, put_vector, summing_stages
from tisim.kernels.report import model_sums
from tisim.kernels.roles import PINNED, along_free_axes, roles_of
from tisim.kernels.stages import (
    PER_ATOM,
    Fault,
    Phase,
    Stage,
    at_phase,
    fixed_threads,
    list_is_whole,
    next_phase,
    raise_fault,
)

HISTORY_ROWS = 256  # a ring, which the host reads before it is full
HISTORY = ("potential_energy", "fmax", "torque", "stress_error", "group_energy")

# The columns. The first three are maxima of squares, and the others sums.
_FORCE2, _TORQUE2, _SPEED2, _ENERGY, _GROUP_ENERGY, _POWER, _VV, _FF, _CHANGE2, _VIRIAL = range(10)
MAXIMA = _ENERGY
_STRONGEST = 1e12  # a force between overlapping atoms is cut to this, so that its square stays finite
_SHORTEST_STEP, _LONGEST_STEP = 0.75, 1.5  # times √stiffness; 2 is unstable
_STIFFNESS_MEMORY, _SHORTEST_MEMORY, _LONGEST_MEMORY = 0.99, 0.25, 30.0
_EASING_FROM, _LEAST_EASING = 60.0, 0.3  # the step from which alpha starts lower, and its least share
_PROBE = 0.1  # the first move, as a share of the longest
_MARGIN = 0.98  # on the tolerances, so that a second look, with other rounding, agrees


@func
def add_coordinates(force: Value, velocity: Value, last_force: Value, sums: Template) -> None:
    sums += ti.Vector([force.dot(velocity), velocity.norm_sqr(), force.norm_sqr(), (force - last_force).norm_sqr()])


@func
def across(moment: Value, length: Value, vector: Value) -> Any:
    return vector - moment * (moment.dot(vector) / (length * length))


@func
def judge_atom(s: Template, i: Value, energy: Value, whole_force: Value, virial: Value, field: Value) -> None:
    roles = roles_of(s, i)
    force, velocity = along_free_axes(roles, whole_force), s.atoms.velocity[i]
    check_within_reach(s, i)
    size = ti.abs(force).sum()
    if exceeds(s, size, 1e37):
        raise_fault(s, Fault.NOT_FINITE, i)
    force *= _STRONGEST / ti.max(size, _STRONGEST)
    sums, torque2, speed2, is_free = ti.Vector.zero(float, 4), 0.0, velocity.norm_sqr(), roles & 7 != 7
    add_coordinates(force, velocity, s.work.last_force[i], sums)
    spin_force, rate = ti.Vector.zero(float, 3), ti.Vector.zero(float, 3)
    if ti.static(s.magnetic):
        moment, length = s.atoms.moment[i], s.atoms.moment_length[i]
        if (length > 0) & (roles & PINNED == 0):
            torque = across(moment, length, field) * length
            spin_force, rate = torque / s.fire.spin_length[None], across(moment, length, s.work.spin_rate[i])
            add_coordinates(spin_force, rate, s.work.spin_force[i], sums)
            torque2, speed2, is_free = torque.norm_sqr(), ti.max(speed2, rate.norm_sqr()), True
    put_vector(s, _FORCE2, i, ti.Vector([force.norm_sqr(), torque2, speed2, energy]))
    put(s, _GROUP_ENERGY, i, ti.select(is_free, energy, 0.0))
    put_vector(s, _POWER, i, sums)
    if s.status.moves_box[None]:
        put_vector(s, _VIRIAL, i, ti.math.clamp(virial, -_STRONGEST, _STRONGEST))
    # These come last, since a GPU stalls on a store to what it is still loading.
    s.work.force[i], s.work.last_force[i] = force, force
    if ti.static(s.magnetic):
        s.work.spin_force[i], s.work.spin_rate[i] = spin_force, rate


@func
def column_count(s: Template) -> Any:
    return _VIRIAL + 6 * s.status.moves_box[None]


@func
def total(s: Template, column: Value) -> Any:
    return ti.cast(s.block.totals[column], float)


@func
def stress_errors(s: Template) -> Any:
    """The stress in excess, for each component that is free."""
    errors, together, count = ti.Vector.zero(float, 6), 0.0, 0
    for component in range(6):
        if s.status.box_modes[component] != Mode.FIXED:
            errors[component] = total(s, _VIRIAL + component) * s.settings.inverse_volume[None]
            errors[component] += s.settings.box_targets[component]
            together, count = together + errors[component], count + 1
    for component in range(3):
        if s.status.box_modes[component] == Mode.HELD_TOGETHER:
            errors[component] = together / count
    return errors


@func
def record_and_judge(s: Template, iteration: Value, stress_error: Value) -> Any:
    """Whether every tolerance is met."""
    history = ti.static(s.block.history)
    errors = ti.Vector([ti.sqrt(total(s, _FORCE2)), ti.sqrt(total(s, _TORQUE2)), stress_error])
    row, energy_change = iteration & (HISTORY_ROWS - 1), s.fire.first_energy_change[None]
    history[row, 0], history[row, 4] = s.block.totals[_ENERGY], s.block.totals[_GROUP_ENERGY]
    for k in ti.static(range(3)):
        history[row, 1 + k] = errors[k]
    if s.status.is_stepping[None]:
        energy_change = ti.cast(ti.abs(history[row, 4] - history[(row - 1) & (HISTORY_ROWS - 1), 4]), float)
    is_met = (errors <= s.fire.tolerances[None] * ti.select(iteration == 0, 1.0, _MARGIN)).all()
    is_met &= ti.sqrt(total(s, _FF)) <= s.fire.norm_tolerance[None]
    return (
        is_met
        & (energy_change <= s.fire.energy_tolerance[None])
        & ((s.status.is_stepping[None] != 0) | (iteration == 0))
    )


@func
def adapt(s: Template, iteration: Value, power: Value, change2: Value, strongest: Value) -> Any:
    """Sets the time step and the mixing. Returns how much of the velocity is kept, and how long it is followed back."""
    dt, kept, back = s.fire.dt[None], 1.0, 0.0
    if power > 0:
        s.fire.downhill[None] += 1
        if s.fire.downhill[None] > s.fire.nmin[None]:
            dt *= s.fire.finc[None]
            s.fire.alpha[None] *= s.fire.falpha[None]
    else:
        kept, back = 0.0, s.fire.is_second[None] * dt / 2
        # A relaxation that takes long has soft modes, which the usual mixing would overdamp.
        easing = ti.math.clamp(_EASING_FROM / ti.max(s.fire.is_second[None] * iteration, 1.0), _LEAST_EASING, 1.0)
        s.fire.downhill[None], s.fire.alpha[None] = 0, easing * s.fire.alpha_start[None]
        if iteration > s.fire.is_second[None] * s.fire.nmin[None]:
            dt *= s.fire.fdec[None]
    seen = ti.max(ti.sqrt(change2 / ti.max(s.fire.moved2[None], 1e-36)), strongest / (10 * s.fire.max_move[None]))
    # A move that is lost in rounding changes no force. Taking that for softness at once would throw the system far off.
    most = ti.max(_LONGEST_MEMORY * seen, _SHORTEST_MEMORY * s.fire.stiffness[None])
    s.fire.stiffness[None] = ti.math.clamp(_STIFFNESS_MEMORY * s.fire.stiffness[None], seen, most)
    limit = ti.rsqrt(s.fire.stiffness[None])
    s.fire.dt[None] = ti.math.clamp(dt, _SHORTEST_STEP * limit, _LONGEST_STEP * limit)
    return kept, back


@func
def plan_move(s: Template, iteration: Value, cell_force: Value) -> None:
    """The new velocity and the move are each a sum of the velocity and the force, with weights that all atoms share."""
    sums, cell_rate = ti.Vector([total(s, _POWER + k) for k in ti.static(range(4))]), s.fire.cell_rate[None]
    add_coordinates(cell_force, cell_rate, s.fire.cell_force[None], sums)
    power, vv, ff, change2 = sums
    strongest = ti.max(ti.sqrt(total(s, _FORCE2)), ti.sqrt(total(s, _TORQUE2)) / s.fire.spin_length[None])
    strongest = ti.max(strongest, cell_force.norm() * s.fire.cell_weight[None], 1e-18)
    fastest = ti.max(ti.sqrt(total(s, _SPEED2)), cell_rate.norm() * s.fire.cell_weight[None])
    kept, back = 0.0, 0.0
    if s.status.is_stepping[None]:
        kept, back = adapt(s, iteration, power, change2, strongest)
    else:
        s.fire.dt[None] = ti.sqrt(_PROBE * s.fire.max_move[None] / strongest)
    dt, alpha = s.fire.dt[None], s.fire.alpha[None]
    # FIRE 2.0 mixes after the kick, and the original before it.
    early = s.fire.is_second[None] * dt
    speed = ti.sqrt(ti.max(kept * (vv + 2 * early * power) + early * early * ff, 0.0))
    mixing = ti.Vector([(1 - alpha) * kept, dt - alpha * early + alpha * speed / ti.max(ti.sqrt(ff), 1e-18)])
    back = ti.min(back, s.fire.max_move[None] / ti.max(2 * fastest, 1e-18))
    room, wanted = s.fire.max_move[None] - back * fastest, dt * mixing.dot(ti.Vector([fastest, strongest]))
    mixing *= room / ti.max(wanted, room)
    moving = dt * mixing - ti.Vector([back, 0.0])
    s.fire.mixing[None], s.fire.moving[None] = mixing, moving
    s.fire.moved2[None] = moving[0] ** 2 * vv + 2 * moving[0] * moving[1] * power + moving[1] ** 2 * ff
    s.fire.cell_rate[None], s.fire.cell_force[None] = mixing[0] * cell_rate + mixing[1] * cell_force, cell_force
    if s.status.moves_box[None]:
        barostat.plan_frame(s, (moving[0] * cell_rate + moving[1] * cell_force) / s.fire.cell_length[None])


@func
def decide(s: Template, _: Value) -> None:
    iteration = s.status.first_step[None][0] + s.now.step[None] + s.status.is_stepping[None]
    errors, cell_force = stress_errors(s), ti.Vector.zero(float, 6)
    if s.status.moves_box[None]:
        cell_force = -errors / (s.settings.inverse_volume[None] * s.fire.cell_length[None])
    if record_and_judge(s, iteration, ti.abs(errors).max()):
        s.status.fault[None] = Fault.SETTLED
    else:
        plan_move(s, iteration, cell_force)


@func
def move(s: Template, i: Value) -> None:
    mixing, moving, velocity, force = s.fire.mixing[None], s.fire.moving[None], s.atoms.velocity[i], s.work.force[i]
    s.atoms.velocity[i] = mixing[0] * velocity + mixing[1] * force
    move_atom(s, i, moving[0] * velocity + moving[1] * force)
    if s.fire.moves_spins[None] > 0:
        length = s.atoms.moment_length[i]
        if (length > 0) & (roles_of(s, i) & PINNED == 0):
            rate, spin_force = s.work.spin_rate[i], s.work.spin_force[i]
            s.work.spin_rate[i] = mixing[0] * rate + mixing[1] * spin_force
            turned = s.atoms.moment[i] + (moving[0] * rate + moving[1] * spin_force) * (
                length / s.fire.spin_length[None]
            )
            s.atoms.moment[i] = turned * (length / turned.norm())


@func
def finish_move(s: Template) -> None:
    if s.status.moves_box[None]:
        barostat.adopt_strain(s)
    next_phase(s)


SUMS = summing_stages(column_count, at_phase(Phase.SUM_BLOCKS), at_phase(Phase.SUM_TOTALS), next_phase, maxima=MAXIMA)
MOVE = Stage(move, PER_ATOM, at_phase(Phase.DRIFT), finish_move)
DESCEND = (SUMS[1], Stage(decide, fixed_threads(1), at_phase(Phase.DECIDE), next_phase), MOVE)


@functools.cache
def evaluating_stage(*, with_virial: bool) -> Stage:
    """Only its launch, with the first sum, is compiled for the model."""

    @func
    def evaluate_atom(s: Template, i: Value) -> None:
        model = model_sums(s, i)
        virial = model.virial if ti.static(with_virial) else ti.Vector.zero(float, 6)
        judge_atom(s, i, model.energies.sum(), model.force, virial, model.field)

    return Stage(evaluate_atom, PER_ATOM, at_phase(Phase.FORCE, list_is_whole), next_phase)
