"""The climbing-image nudged elastic band (Henkelman, Uberuaga and Jónsson 2000), with a replica for each image.

Spins take part as in its geodesic form (Bessarab, Uzdin and Jónsson 2015): the way to a neighbouring image is the arc
of a great circle, laid into the plane across the spin. Their coordinates are FIRE's. One FIRE moves the whole band;
every image makes the same plan from the sums over all of them.

A shift of the whole system costs no energy, so it is taken out of those ways. Images could otherwise keep their
distances by sliding, and all come to rest in minima.

Images wait for each other at one gate, after their forces. From there they pass through the stages of one launch
together, and so may read what the others wrote in the stage before.
"""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.box import unwrapped_position
from tisim.kernels.forces import exceeds
from tisim.kernels.magnetic.field import inverse
from tisim.kernels.maths.arctangent import atan2
from tisim.kernels.reduce import MOST_COLUMNS, put, put_vector, summing_stages
from tisim.kernels.relaxing import fire
from tisim.kernels.report import model_sums
from tisim.kernels.roles import PINNED, along_free_axes, roles_of
from tisim.kernels.scope import Scope
from tisim.kernels.stages import (
    PER_ATOM,
    Fault,
    Phase,
    Stage,
    Threads,
    always,
    at_phase,
    fixed_threads,
    is_turn_of,
    list_is_whole,
    next_phase,
    nothing,
    raise_fault,
)

# The band borrows phases for which a relaxation has no use.
_GATE, _MEASURE, _BLOCKS, _TOTALS = Phase.CLOSE, Phase.PACE, Phase.PACE_BLOCKS, Phase.PACE_TOTAL
_WEIGH, _NUDGE, _POOL = Phase.CHOOSE_STEP, Phase.MEASURE, Phase.POOL
PHASES = [
    Phase.FORCE,
    _GATE,
    _MEASURE,
    _BLOCKS,
    _TOTALS,
    _WEIGH,
    _NUDGE,
    Phase.SUM_BLOCKS,
    Phase.SUM_TOTALS,
    _POOL,
    Phase.DECIDE,
]

# Columns that are summed: the energy; the products of the way ahead, the way behind and the force; and the two ways.
_SUMMED_ENERGY, _AHEAD2, _FORCE_AHEAD, _FORCE_BEHIND, _AHEAD, _BEHIND, _SUMS = 0, 1, 4, 5, 6, 9, 12
# Columns by atom id, beyond FIRE's.
_ENERGY, FORCE_COLUMN, FIELD_COLUMN, _POSITION, _DIRECTION = 16, 17, 20, 23, 26
# Places among the totals, likewise: the image's energy, its distance from the next, and what is added to its force.
IMAGE_ENERGY, IMAGE_GAP, _OF_AHEAD, _OF_BEHIND = range(16, 20)
_COLUMNS = Scope._fields.index("columns")
_SPRING = 2.0  # times the span of energies, over the length of the band and that of one spring


@func
def image_count(s: Template) -> Any:
    return s.block.whole.roster.count[None]


@func
def own_image(s: Template) -> Any:
    return s.columns.replica


@func
def is_inner(s: Template) -> Any:
    return (own_image(s) > 0) & (own_image(s) < image_count(s) - 1)


@func
def vector_of(s: Template, image: Value, column: Value, own: Value) -> Any:
    atoms, first = s.status.atoms[None], image * s.block.whole.roster.strides[_COLUMNS] + own
    return ti.Vector([s.columns.whole[first + (column + axis) * atoms] for axis in ti.static(range(3))])


@func
def total_of(s: Template, image: Value, column: Value) -> Any:
    return s.block.whole.totals[image, column]


@func
def evaluate_atom(s: Template, i: Value) -> None:
    model, own = model_sums(s, i), s.atoms.id[i]
    if exceeds(s, ti.abs(model.force).sum(), 1e37):
        raise_fault(s, Fault.NOT_FINITE, i)
    put(s, _ENERGY, own, model.energies.sum())
    put_vector(s, FORCE_COLUMN, own, model.force)
    put_vector(s, FIELD_COLUMN, own, model.field)
    put_vector(s, _POSITION, own, unwrapped_position(s, i))
    put_vector(s, _DIRECTION, own, s.atoms.moment[i] * inverse(s.atoms.moment_length[i]))


@func
def all_have_come(s: Template) -> Any:
    have_come = is_turn_of(s, _GATE)
    if have_come:
        for image in range(image_count(s)):
            have_come &= (s.now.whole.phase[image] == _GATE) & (s.status.whole.fault[image] == Fault.NONE)
    return have_come


@func
def way_to(s: Template, i: Value, image: Value) -> Any:
    """Of the atom and of its spin, in what is free to move. Past an end of the band there is none."""
    own, roles, here = s.atoms.id[i], roles_of(s, i), own_image(s)
    there = ti.math.clamp(image, 0, image_count(s) - 1)
    move = along_free_axes(roles, vector_of(s, there, _POSITION, own) - vector_of(s, here, _POSITION, own))
    turn = ti.Vector([0.0, 0.0, 0.0])
    if (s.fire.moves_spins[None] > 0) & (roles & PINNED == 0):
        spin, other = vector_of(s, here, _DIRECTION, own), vector_of(s, there, _DIRECTION, own)
        turn = spin.cross(other).cross(spin)
        sine = turn.norm()
        turn *= s.fire.spin_length[None] * atan2(sine, spin.dot(other) + 1e-30) / ti.max(sine, 1e-30)
    return ti.Vector([move[0], move[1], move[2], turn[0], turn[1], turn[2]])


@func
def measure_atom(s: Template, i: Value) -> None:
    own, here = s.atoms.id[i], own_image(s)
    ahead, behind = way_to(s, i, here + 1), -way_to(s, i, here - 1)
    push = vector_of(s, here, FORCE_COLUMN, own)
    twist = vector_of(s, here, FIELD_COLUMN, own) * (s.atoms.moment_length[i] / s.fire.spin_length[None])
    force = ti.Vector([push[0], push[1], push[2], twist[0], twist[1], twist[2]])
    energy = s.columns[_ENERGY * s.status.atoms[None] + own]
    products = [ahead.norm_sqr(), behind.norm_sqr(), ahead.dot(behind), force.dot(ahead), force.dot(behind)]
    put(s, _SUMMED_ENERGY, i, energy)
    put_vector(s, _AHEAD2, i, ti.Vector(products))
    put_vector(s, _AHEAD, i, ahead[:3])
    put_vector(s, _BEHIND, i, behind[:3])


@func
def summed_columns(s: Template) -> Any:
    return _SUMS


@func
def shift_in(s: Template, image: Value, way: Value) -> Any:
    """The part of a way that all atoms share, along the axes on which nothing holds the system."""
    summed = ti.Vector([ti.cast(total_of(s, image, way + axis), float) for axis in ti.static(range(3))])
    return s.fire.loose_axes[None] * summed / s.status.atoms[None]


@func
def products_of_ways(s: Template, image: Value) -> Any:
    """Ahead², behind² and ahead·behind, without the shifts."""
    ahead, behind = shift_in(s, image, _AHEAD), shift_in(s, image, _BEHIND)
    whole = ti.Vector([ti.cast(total_of(s, image, _AHEAD2 + k), float) for k in ti.static(range(3))])
    left = whole - s.status.atoms[None] * ti.Vector([ahead.norm_sqr(), behind.norm_sqr(), ahead.dot(behind)])
    return ti.max(left[0], 0.0), ti.max(left[1], 0.0), left[2]


@func
def tangent_weights(rise_ahead: Value, rise_behind: Value) -> Any:
    """The tangent leads to the higher neighbour, and turns smoothly at a peak (Henkelman and Jónsson 2000)."""
    steep, gentle = ti.max(ti.abs(rise_ahead), ti.abs(rise_behind)), ti.min(ti.abs(rise_ahead), ti.abs(rise_behind))
    lesser = 1.0
    if steep > 0:
        lesser = ti.select((rise_ahead > 0) == (rise_behind > 0), gentle / steep, 0.0)
    return ti.select(rise_ahead > rise_behind, ti.Vector([1.0, lesser]), ti.Vector([lesser, 1.0]))


@func
def survey(s: Template) -> Any:
    """The highest image, and a spring constant on the scale of the forces along the band."""
    top, highest, lowest, length = 0, total_of(s, 0, _SUMMED_ENERGY), total_of(s, 0, _SUMMED_ENERGY), 0.0
    for image in range(1, image_count(s)):
        energy = total_of(s, image, _SUMMED_ENERGY)
        top = ti.select(energy > highest, image, top)
        highest, lowest = ti.max(highest, energy), ti.min(lowest, energy)
        length += ti.sqrt(products_of_ways(s, image)[1])
    return top, _SPRING * ti.cast(highest - lowest, float) * (image_count(s) - 1) / (length * length)


@func
def weigh(s: Template, _: Value) -> None:
    """What is added to the force is a sum of the two ways, with weights that all atoms of an image share."""
    totals = ti.static(s.block.totals)
    here, weights = own_image(s), ti.Vector([0.0, 0.0])
    energy = totals[_SUMMED_ENERGY]
    ahead2, behind2, ahead_behind = products_of_ways(s, here)
    if is_inner(s):
        rises = ti.Vector([total_of(s, here + 1, _SUMMED_ENERGY), total_of(s, here - 1, _SUMMED_ENERGY)]) - energy
        weights = tangent_weights(ti.cast(rises[0], float), ti.cast(rises[1], float))
        squares = weights[0] ** 2 * ahead2 + weights[1] ** 2 * behind2
        weights *= ti.rsqrt(ti.max(squares + 2 * weights[0] * weights[1] * ahead_behind, 1e-30))
        along = weights.dot(ti.Vector([fire.total(s, _FORCE_AHEAD), fire.total(s, _FORCE_BEHIND)]))
        top, spring = survey(s)
        weights *= ti.select(here == top, -along, spring * (ti.sqrt(ahead2) - ti.sqrt(behind2))) - along
    totals[IMAGE_ENERGY], totals[IMAGE_GAP] = energy, ti.sqrt(ahead2)
    totals[_OF_AHEAD], totals[_OF_BEHIND] = weights[0], weights[1]


@func
def nudge_atom(s: Template, i: Value) -> None:
    own, here = s.atoms.id[i], own_image(s)
    force, field = ti.Vector([0.0, 0.0, 0.0]), ti.Vector([0.0, 0.0, 0.0])
    if is_inner(s):
        of_ahead, of_behind = fire.total(s, _OF_AHEAD), fire.total(s, _OF_BEHIND)
        added = of_ahead * way_to(s, i, here + 1) - of_behind * way_to(s, i, here - 1)
        shift = of_ahead * shift_in(s, here, _AHEAD) + of_behind * shift_in(s, here, _BEHIND)
        force = vector_of(s, here, FORCE_COLUMN, own) + added[:3] - shift
        per_force = s.fire.spin_length[None] * inverse(s.atoms.moment_length[i])
        field = vector_of(s, here, FIELD_COLUMN, own) + added[3:] * per_force
    fire.judge_atom(s, i, s.columns[_ENERGY * s.status.atoms[None] + own], force, ti.Vector.zero(float, 6), field)


@func
def pool_column(s: Template, column: Value) -> None:
    """Into the partial sums, which are spent, since the others are still reading the totals."""
    pooled = total_of(s, 0, column)
    for image in range(1, image_count(s)):
        value = total_of(s, image, column)
        pooled = ti.select(column < fire.MAXIMA, ti.max(pooled, value), pooled + value)
    s.block.partial_sums[column] = pooled


@func
def decide(s: Template, thread: Value) -> None:
    for column in range(fire.column_count(s)):
        s.block.totals[column] = s.block.partial_sums[column]
    fire.decide(s, thread)


# Only the first launch is compiled for the model.
EVALUATE = (
    Stage(evaluate_atom, PER_ATOM, at_phase(Phase.FORCE, list_is_whole), next_phase),
    Stage(nothing, fixed_threads(1), all_have_come, next_phase),
)
DESCEND = (
    Stage(measure_atom, PER_ATOM, at_phase(_MEASURE), next_phase),
    *summing_stages(summed_columns, at_phase(_BLOCKS), at_phase(_TOTALS), next_phase),
    Stage(weigh, fixed_threads(1), at_phase(_WEIGH), next_phase),
    Stage(nudge_atom, PER_ATOM, at_phase(_NUDGE, always), next_phase),
    *fire.SUMS,
    Stage(pool_column, Threads(fire.column_count, lambda block: MOST_COLUMNS), at_phase(_POOL), next_phase),
    Stage(decide, fixed_threads(1), at_phase(Phase.DECIDE), next_phase),
    fire.MOVE,
)
