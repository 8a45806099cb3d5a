"""Holds a cluster's distances fixed, by RATTLE and by SHAKE or SETTLE.

SHAKE's corrections are kept apart from the moves that they correct, so that rounding cannot scale the free motion.
"""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.molecular.clusters import Plane, ends_of, got, keep, weight_of
from tisim.kernels.molecular.settle import settled

MOST_SWEEPS = 500
_SOLVED_AT_ONCE = 3


@func
def push_apart(s: Template, cluster: Template, plane: Template, a: Value, b: Value, impulse: Value) -> None:
    keep(s, cluster, plane, a, got(s, cluster, plane, a) + weight_of(s, cluster, a) * impulse)
    keep(s, cluster, plane, b, got(s, cluster, plane, b) - weight_of(s, cluster, b) * impulse)


def _tolerance(s: Any) -> float:
    return 1e-6 if s.block.fraction_bits == 32 else 1e-12


@func
def few_links(s: Template, cluster: Template) -> Any:
    """A small cluster's constraints, read once, since a GPU waits long for what it has just stored.

    `shared[k, m]` is how much a unit impulse along link m changes the difference of the values at link k's ends.
    """
    count = cluster.end_link - cluster.first_link
    ends, weights, shared = ti.Matrix.zero(ti.i32, 3, 2), ti.Matrix.zero(float, 3, 2), ti.Matrix.zero(float, 3, 3)
    along, differences = ti.Matrix.zero(float, 3, 3), ti.Matrix.zero(float, 3, 3)
    for k in ti.static(range(_SOLVED_AT_ONCE)):
        a, b = ends_of(s, cluster, cluster.first_link + ti.min(k, count - 1))
        ends[k, :], weights[k, :] = ti.Vector([a, b]), ti.Vector([weight_of(s, cluster, a), weight_of(s, cluster, b)])
        along[k, :] = ti.select(k < count, got(s, cluster, Plane.PLACE, a) - got(s, cluster, Plane.PLACE, b), 0.0)
        differences[k, :] = got(s, cluster, Plane.VALUE, a) - got(s, cluster, Plane.VALUE, b)
    for k in ti.static(range(_SOLVED_AT_ONCE)):
        for m in ti.static(range(_SOLVED_AT_ONCE)):
            signs = ti.select(ends[k, :] == ends[m, 0], 1, 0) - ti.select(ends[k, :] == ends[m, 1], 1, 0)
            shared[k, m] = signs[0] * weights[k, 0] - signs[1] * weights[k, 1]
    return ti.Struct(count=count, ends=ends, along=along, differences=differences, shared=shared)


@func
def push_few(s: Template, plane: Template, cluster: Template, few: Template, sizes: Value) -> None:
    for entry in range(cluster.first, cluster.end):
        signs = ti.select(few.ends[:, 0] == entry, 1, 0) - ti.select(few.ends[:, 1] == entry, 1, 0)
        impulse = few.along.transpose() @ (signs * sizes)
        keep(s, cluster, plane, entry, got(s, cluster, plane, entry) + weight_of(s, cluster, entry) * impulse)


@func
def project_few(s: Template, cluster: Template) -> None:
    few = few_links(s, cluster)
    matrix = few.shared * (few.along @ few.along.transpose())
    for k in ti.static(range(_SOLVED_AT_ONCE)):
        matrix[k, k] += ti.select(matrix[k, k] == 0, 1.0, 0.0)
    rates = ti.Vector([few.along[k, :].dot(few.differences[k, :]) for k in ti.static(range(_SOLVED_AT_ONCE))])
    push_few(s, Plane.VALUE, cluster, few, -(matrix.inverse() @ rates))


@func
def project(s: Template, cluster: Template) -> None:
    """RATTLE: takes out of the values what would change a constrained length."""
    count = cluster.end_link - cluster.first_link
    if count > _SOLVED_AT_ONCE:
        for _ in range(MOST_SWEEPS):
            worst, largest = 0.0, 0.0
            for link in range(cluster.first_link, cluster.end_link):
                a, b = ends_of(s, cluster, link)
                along = (got(s, cluster, Plane.PLACE, a) - got(s, cluster, Plane.PLACE, b)).normalized()
                rate = along.dot(got(s, cluster, Plane.VALUE, a) - got(s, cluster, Plane.VALUE, b))
                worst, largest = ti.max(worst, ti.abs(rate)), ti.max(largest, got(s, cluster, Plane.VALUE, a).norm())
                weights = weight_of(s, cluster, a) + weight_of(s, cluster, b)
                push_apart(s, cluster, Plane.VALUE, a, b, -rate / ti.max(weights, 1e-30) * along)
            if worst <= ti.static(_tolerance(s)) * largest:
                break
    elif count > 0:
        project_few(s, cluster)


@func
def shaking_impulse(s: Template, cluster: Template, link: Value, old: Value, change: Value, weights: Value) -> Any:
    """Its size along `old`, and whether the length was right already."""
    length2 = s.tables[cluster.lengths + link] ** 2
    shortfall = ti.select(weights > 0, (length2 - old.norm_sqr()) - change.dot(2 * old + change), 0.0)
    slope = ti.max(old.dot(old + change), 0.1 * length2)
    is_met = ti.select(ti.abs(shortfall) <= ti.static(_tolerance(s)) * length2, 1, 0)
    return shortfall / (2 * ti.max(weights, 1e-30) * slope), is_met


@func
def shake_few(s: Template, cluster: Template) -> Any:
    few, sizes, is_met = few_links(s, cluster), ti.Vector.zero(float, _SOLVED_AT_ONCE), 0
    for _ in range(MOST_SWEEPS):
        is_met = 1
        for k in ti.static(range(_SOLVED_AT_ONCE)):
            if k < few.count:
                change = few.differences[k, :] + few.along.transpose() @ (few.shared[k, :] * sizes)
                size, was_met = shaking_impulse(
                    s, cluster, cluster.first_link + k, few.along[k, :], change, few.shared[k, k]
                )
                sizes[k], is_met = sizes[k] + size, is_met & was_met
        if is_met:
            break
    push_few(s, Plane.CORRECTION, cluster, few, sizes)
    return is_met


@func
def shake_many(s: Template, cluster: Template) -> Any:
    is_met = 0
    for _ in range(MOST_SWEEPS):
        is_met = 1
        for link in range(cluster.first_link, cluster.end_link):
            a, b = ends_of(s, cluster, link)
            old = got(s, cluster, Plane.PLACE, a) - got(s, cluster, Plane.PLACE, b)
            change = got(s, cluster, Plane.VALUE, a) - got(s, cluster, Plane.VALUE, b)
            change += got(s, cluster, Plane.CORRECTION, a) - got(s, cluster, Plane.CORRECTION, b)
            weights = weight_of(s, cluster, a) + weight_of(s, cluster, b)
            size, was_met = shaking_impulse(s, cluster, link, old, change, weights)
            push_apart(s, cluster, Plane.CORRECTION, a, b, size * old)
            is_met &= was_met
        if is_met:
            break
    return is_met


@func
def shake(s: Template, cluster: Template) -> Any:
    """Finds the corrections that keep the lengths through the moves. Returns whether it could."""
    is_met, first = 1, cluster.first
    weights = ti.Vector([weight_of(s, cluster, ti.min(first + k, cluster.end - 1)) for k in ti.static(range(3))])
    if (cluster.is_water != 0) & (weights[1] == weights[2]) & (weights.min() > 0):
        places = ti.Matrix.rows([got(s, cluster, Plane.PLACE, first + k) for k in ti.static(range(3))])
        moves = ti.Matrix.rows([got(s, cluster, Plane.VALUE, first + k) for k in ti.static(range(3))])
        leg, base = [s.tables[cluster.lengths + cluster.first_link + k] for k in ti.static((0, 2))]
        corrections, could = settled(s, places, moves, weights[0] / weights[1], leg, base)
        is_met = could
        for k in ti.static(range(3)):
            keep(s, cluster, Plane.CORRECTION, first + k, corrections[k, :])
    else:
        for entry in range(first, cluster.end):
            keep(s, cluster, Plane.CORRECTION, entry, ti.Vector([0.0, 0.0, 0.0]))
        if cluster.end_link - cluster.first_link > _SOLVED_AT_ONCE:
            is_met = shake_many(s, cluster)
        elif cluster.end_link > cluster.first_link:
            is_met = shake_few(s, cluster)
    return is_met
