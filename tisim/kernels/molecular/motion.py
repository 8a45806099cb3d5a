"""A step with constraints, and the stages that work on the forces afterwards.

It is RATTLE's velocity Verlet, closed at once. With a Langevin bath it is the middle scheme (Zhang et al., J. Phys.
Chem. A 123, 6056 (2019)), whose velocities are those of the half step; they and the positions are then right at 4 fs.
"""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.maths.noise import Use, normal_vector
from tisim.kernels.maths.series import share_lost
from tisim.kernels.molecular import clusters, constraints, sites
from tisim.kernels.molecular.clusters import PER_CLUSTER, Plane, atom_of, got, keep
from tisim.kernels.molecular.ledgers import STEPPING
from tisim.kernels.motion.barostat import adopt_strain
from tisim.kernels.motion.verlet import move_atom, whole_step_velocity
from tisim.kernels.roles import along_free_axes, bath_of, roles_of
from tisim.kernels.stages import PER_ATOM, Fault, Phase, Stage, always, at_phase, fixed_threads, next_phase, raise_fault
from tisim.kernels.teams import WARP
from tisim.units import EV_PER_U_A2_PS2


@func
def kicked(s: Template, i: Value, velocity: Value, time: Value) -> Any:
    return along_free_axes(roles_of(s, i), velocity + STEPPING.force(s, i) * (time / EV_PER_U_A2_PS2 / s.atoms.mass[i]))


@func
def bathed(s: Template, i: Value, velocity: Value) -> Any:
    roles = roles_of(s, i)
    lost = share_lost(s.settings.friction[bath_of(roles)] * s.settings.dt[None])
    width = ti.sqrt(lost * (2 - lost) * s.settings.lattice_kT[bath_of(roles)] / (s.atoms.mass[i] * EV_PER_U_A2_PS2))
    return along_free_axes(roles, velocity - lost * velocity + width * normal_vector(s, i, Use.OPENING_KICK, 0))


@func
def open_step(s: Template, cluster: Template) -> None:
    """Leaves each atom's move as its value."""
    dt, is_middle = s.settings.dt[None], s.status.takes_middle_steps[None]
    gained = ti.Vector([0.0, 0.0, 0.0])
    for turn in range(1 - s.status.barostat_scales_velocities[None], 2):
        for entry in range(cluster.first, cluster.end):
            i, time = atom_of(s, cluster, entry), turn * ti.select(is_middle, dt, dt / 2)
            keep(s, cluster, Plane.VALUE, entry, kicked(s, i, whole_step_velocity(s, i, roles_of(s, i)) + gained, time))
        if turn == 0:
            drift = clusters.centre_of(s, cluster, Plane.VALUE)
            gained = s.settings.velocity_map[None] @ drift - drift
    for turn in range(2 * is_middle):
        constraints.project(s, cluster)
        for entry in range(cluster.first, ti.select(turn, cluster.first, cluster.end)):
            i = atom_of(s, cluster, entry)
            s.atoms.velocity[i] = got(s, cluster, Plane.VALUE, entry)
            keep(s, cluster, Plane.VALUE, entry, bathed(s, i, s.atoms.velocity[i]))
    for entry in range(cluster.first, cluster.end):
        i, after = atom_of(s, cluster, entry), got(s, cluster, Plane.VALUE, entry)
        keep(s, cluster, Plane.VALUE, entry, (ti.select(is_middle, s.atoms.velocity[i], after) + after) * (dt / 2))
        s.atoms.velocity[i] = after


@func
def strain_box(s: Template, _: Value) -> None:
    adopt_strain(s)


@func
def move_cluster(s: Template, number: Value) -> None:
    """The box's strain has moved the cluster's centre, and stretched its shape, which the constraints undo."""
    cluster = clusters.cluster_of(s, number)
    clusters.take_up(s, cluster, True)
    open_step(s, cluster)
    if constraints.shake(s, cluster):
        for entry in range(cluster.first, cluster.end):
            i, correction = atom_of(s, cluster, entry), got(s, cluster, Plane.CORRECTION, entry)
            s.atoms.velocity[i] = s.atoms.velocity[i] + correction / s.settings.dt[None]
            move_atom(s, i, got(s, cluster, Plane.VALUE, entry) + correction)
    else:
        raise_fault(s, Fault.CONSTRAINT_FAILED, atom_of(s, cluster, cluster.first))


@func
def finish_move(s: Template) -> None:
    s.then.scaling_owed[None] = 0
    next_phase(s)


@func
def constrain_cluster(s: Template, number: Value) -> None:
    """Brings positions and velocities onto the constraints, before a run or after a relaxation's move."""
    cluster, is_met = clusters.cluster_of(s, number), 1
    if cluster.end_link > cluster.first_link:
        for turn in range(2):
            clusters.take_up(s, cluster, s.status.is_relaxing[None] == 0)
            for entry in range(cluster.first, cluster.end):
                keep(s, cluster, Plane.VALUE, entry, ti.select(turn, s.atoms.velocity[atom_of(s, cluster, entry)], 0.0))
            if turn == 0:
                is_met = constraints.shake(s, cluster)
                for entry in range(cluster.first, ti.select(is_met, cluster.end, cluster.first)):
                    move_atom(s, atom_of(s, cluster, entry), got(s, cluster, Plane.CORRECTION, entry))
        constraints.project(s, cluster)
        for entry in range(cluster.first, cluster.end):
            s.atoms.velocity[atom_of(s, cluster, entry)] = got(s, cluster, Plane.VALUE, entry)
    if is_met == 0:
        raise_fault(s, Fault.CONSTRAINT_FAILED, atom_of(s, cluster, cluster.first))


@func
def close_cluster(s: Template, number: Value) -> None:
    closes = (s.status.is_stepping[None] != 0) & (s.status.takes_middle_steps[None] == 0)
    if closes | (s.status.holds_pressure[None] != 0):
        cluster, time = clusters.cluster_of(s, number), ti.select(closes, s.settings.dt[None] / 2, 0.0)
        clusters.take_up(s, cluster, True)
        for entry in range(cluster.first, cluster.end):
            i = atom_of(s, cluster, entry)
            keep(s, cluster, Plane.VALUE, entry, kicked(s, i, s.atoms.velocity[i], time))
        if closes:
            constraints.project(s, cluster)
            for entry in range(cluster.first, cluster.end):
                s.atoms.velocity[atom_of(s, cluster, entry)] = got(s, cluster, Plane.VALUE, entry)
        if s.status.holds_pressure[None]:
            clusters.add_tension(s, cluster, STEPPING)


@func
def take_from_sites(s: Template, i: Value) -> None:
    sites.take_from_sites(s, STEPPING, i)


STRAIN = Stage(strain_box, fixed_threads(1), at_phase(Phase.DRIFT))  # before the move, which reads the frame
# Clusters are few, and small crews spread them over more of a GPU.
MOVE = Stage(move_cluster, PER_CLUSTER, STRAIN.due, finish_move, lambda layout: WARP if layout.warp > 1 else None)
CONSTRAIN = Stage(constrain_cluster, PER_CLUSTER, at_phase(Phase.CONSTRAIN), next_phase)
HAND_OVER = Stage(take_from_sites, PER_ATOM, at_phase(Phase.HAND_OVER, always), next_phase)
RATTLE = Stage(close_cluster, PER_CLUSTER, at_phase(Phase.RATTLE, always), next_phase)
