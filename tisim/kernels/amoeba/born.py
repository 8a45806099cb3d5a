"""Grycuk's Born radii (J. Chem. Phys. 119, 4817 (2003)), the cavity's energy, and the forces through the radii."""

import math
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.amoeba import planes
from tisim.kernels.amoeba.planes import Sum, add_sums, got, keep, number, parameter
from tisim.kernels.amoeba.storage import Number, Parameter, Plane, wetness
from tisim.kernels.maths.voigt import voigt_square
from tisim.kernels.stages import PER_ATOM, PER_ROW, Phase, Stage, at_phase, next_phase

LARGEST_RADIUS = 30.0  # Å


@func
def antiderivative(x: Value, ball: Value, r: Value) -> Any:
    per_x2 = 1 / (x * x)
    excess = (ball * ball - 2 * x * x) / r
    return per_x2 * per_x2 / 16 * ti.Vector([3 * (r - excess) - 8 * x, 3 * (1 + excess / r)])


@func
def descreening(start: Value, ball: Value, r: Value) -> Any:
    """The integral of 3/(4π x⁶) over the part of a ball at the distance r that lies beyond `start`, and its slope."""
    both = ti.Vector([0.0, 0.0])
    if r - ball >= start:
        per_gap = 1 / ((r - ball) * (r + ball))
        both = (ball * per_gap) ** 3 * ti.Vector([1, -6 * r * per_gap])
    elif (ball > 0) & (r + ball > start):
        both = antiderivative(r + ball, ball, r) - antiderivative(ti.max(start, ti.abs(r - ball)), ball, r)
        if start + r < ball:
            both[0] += 1 / start**3 - 1 / (ball - r) ** 3
    return both


@func
def add_integral(s: Template, term: Template, own: Template, j: Value, d: Value, sums: Template) -> None:
    if j != own.i:
        sums.integral += descreening(own.start, got(s, term, Plane.BALL, j), d.norm())[0]


@func
def integrate(s: Template, term: Template, row: Value) -> None:
    i = row // s.layout.lanes
    own, sums = ti.Struct(i=i, start=got(s, term, Plane.START, i)), ti.Struct(integral=0.0)
    planes.visit_partners(s, term, row, add_integral, own, sums)
    planes.keep_sums(s, term, Sum.BY_RADIUS, row, ti.Vector([sums.integral]))


@func
def find_radius(s: Template, i: Value) -> None:
    term = ti.static(s.terms[0])
    own, integral = parameter(s, term, Parameter.RADIUS, i), planes.atom_sums(s, term, Sum.BY_RADIUS, 1, i)[0]
    radius, slope = LARGEST_RADIUS, 0.0
    if own > 0:
        room, rescaling = 1 / own**3 - LARGEST_RADIUS**-3, 1.0
        a, b, c = [number(s, term, Number.TANH + k) for k in ti.static(range(3))]
        if a != 0:
            volume = 4 * math.pi / 3 * own**3
            y = volume * integral
            filled = ti.tanh(ti.min(y * (a - y * (b - y * c)), 20.0))
            integral, rescaling = room * filled, room * (1 - filled * filled) * volume * (a - y * (2 * b - 3 * c * y))
        if integral < room:
            radius = (1 / own**3 - integral) ** (-1 / 3)
            slope = radius**4 / 3 * rescaling
    keep(s, term, Plane.RADIUS, i, ti.Vector([radius, slope]))


@func
def close_radius(s: Template, term: Template, i: Value) -> Any:
    """Keeps the derivative of the energy by the atom's integral, and returns the energy of its cavity."""
    radius = got(s, term, Plane.RADIUS, i)
    cavity = wetness(s) * parameter(s, term, Parameter.CAVITY, i) / radius**6
    by_radius = planes.atom_sums(s, term, Sum.BY_RADIUS, 1, i) - 6 * cavity / radius
    keep(s, term, Plane.RADIUS_SLOPE, i, by_radius * got(s, term, Plane.RADIUS_SLOPE, i))
    return cavity


@func
def add_chain(s: Template, term: Template, own: Template, j: Value, d: Value, sums: Template) -> None:
    if j != own.i:
        r = d.norm()
        slope = own.slope * descreening(own.start, got(s, term, Plane.BALL, j), r)[1]
        slope += got(s, term, Plane.RADIUS_SLOPE, j) * descreening(got(s, term, Plane.START, j), own.ball, r)[1]
        sums.force += slope / r * d
        sums.virial += slope / r * voigt_square(d)


@func
def chain(s: Template, row: Value) -> None:
    term = ti.static(s.terms[0])
    i = row // s.layout.lanes
    start, ball = got(s, term, Plane.START, i), got(s, term, Plane.BALL, i)
    own = ti.Struct(i=i, start=start, ball=ball, slope=got(s, term, Plane.RADIUS_SLOPE, i))
    sums = ti.Struct(force=ti.Vector.zero(float, 3), virial=ti.Vector.zero(float, 6))
    planes.visit_partners(s, term, row, add_chain, own, sums)
    add_sums(s, term, Sum.FORCE, row, sums.force)
    add_sums(s, term, Sum.VIRIAL, row, sums.virial / 2)


RADII = Stage(find_radius, PER_ATOM, at_phase(Phase.RADII), next_phase)
CHAIN = Stage(chain, PER_ROW, at_phase(Phase.CHAIN), next_phase)
