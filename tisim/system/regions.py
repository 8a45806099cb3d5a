"""Selections by place. An atom is in a region if any of its periodic images is.

In a simulation a region keeps the atoms that it held when it was first used. With `follow=True` it stays in its place
instead, and holds the atoms that are there at each step.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError, warn
from tisim.system import arguments, lattice
from tisim.system.arguments import Flags
from tisim.system.lattice import ON_BOUNDARY
from tisim.system.selections import Selection

if TYPE_CHECKING:
    from tisim.system.system import System

Vector = tuple[float, float, float]

# Images further than this from the nearest can only graze a region that spans as many boxes.
_FURTHEST_IMAGE = 8
# An axis that has not met its own image after crossing the box this often is taken never to.
_MOST_CROSSINGS = 12


class Outline(NamedTuple):
    """A region for kernels: a `_Shape` of three columns, bounds on the wrapped position, and the edges to wrap."""

    center: Floats
    to_unit: Floats
    round_axes: int
    bounds: Floats
    wraps: Flags


_UNBOUNDED = np.repeat([[-math.inf], [math.inf]], 3, axis=1)


class _Region(Selection):
    _is_region = True


@dataclass(frozen=True, init=False)
class Block(_Region):
    """The atoms with low <= position < high, along x, y and z.

    Args:
        low: three coordinates, in Å. None or ±inf leaves a side unbounded, and None alone all three.
            Along an axis with an unbounded side, an atom counts where it is when wrapped into the box.
        high: likewise.
    """

    low: Vector
    high: Vector
    follow: bool

    def __init__(
        self,
        low: Sequence[float | None] | Floats | None = None,
        high: Sequence[float | None] | Floats | None = None,
        *,
        follow: bool = False,
    ) -> None:
        vars(self).update(
            low=_corner("low", low, -math.inf),
            high=_corner("high", high, math.inf),
            follow=checks.flag("follow", follow),
        )
        for axis, start, end in zip("xyz", self.low, self.high, strict=True):
            if start >= end:
                raise InputError(f"a Block's low must be below its high, but along {axis} they are {start} and {end}")

    def mask(self, system: System) -> Flags:
        low, high = np.array([self.low, self.high]) - ON_BOUNDARY

        def contains(points: Floats) -> Flags:
            return np.asarray(((low <= points) & (points < high)).all(axis=1))

        positions = lattice.wrapped(system.positions, system.box, system.periodic)
        bounded, half_open = np.isfinite(low) & np.isfinite(high), np.isfinite(low) ^ np.isfinite(high)
        if system.box is not None and (wraps := half_open & system.periodic).any():
            for axis in filter(wraps.__getitem__, lattice.axes_off_the_box(system.positions, system.box)):
                warn(
                    f"the box starts at the origin, and the atoms lie shifted from it along {'xyz'[axis]}, where "
                    f"{self!r} counts them as wrapped; give it both sides, or translate the system"
                )
        if system.box is None or not bounded.any():
            return contains(positions)
        start, end = np.where(bounded, [low, high], 0) / 2
        shape = _Shape(start + end, np.eye(3)[:, bounded] / (end - start)[bounded], 0, contains)
        return shape.holds_an_image(positions, system.box[_edges_along(bounded, system.box) & system.periodic])

    def _outline(self, system: System) -> Outline:
        sides = np.array([self.low, self.high]) - ON_BOUNDARY
        bounded = np.isfinite(sides).all(axis=0)
        start, end = np.where(bounded, sides, 0) / 2
        wraps = np.array(system.periodic) & (system.box is not None and _edges_along(bounded, system.box))
        to_unit = np.diag(bounded / np.where(bounded, end - start, 1))
        return Outline(start + end, to_unit, 0, np.where(bounded, _UNBOUNDED, sides), wraps)


@dataclass(frozen=True, init=False)
class Sphere(_Region):
    """The atoms no further than `radius` from `center`, both in Å."""

    center: Vector
    radius: float
    follow: bool

    def __init__(self, center: ArrayLike, radius: float, *, follow: bool = False) -> None:
        vars(self).update(
            center=_vector("center", center),
            radius=checks.positive("radius", radius),
            follow=checks.flag("follow", follow),
        )

    def mask(self, system: System) -> Flags:
        center, radius = np.array(self.center), self.radius + ON_BOUNDARY
        shape = _Shape(center, np.eye(3) / radius, 3, lambda points: np.linalg.norm(points - center, axis=1) <= radius)
        return shape.holds_an_image(system.positions, lattice.periodic_edges(system.box, system.periodic))

    def _outline(self, system: System) -> Outline:
        return Outline(np.array(self.center), np.eye(3) / self.radius, 3, _UNBOUNDED, np.array(system.periodic))


@dataclass(frozen=True, init=False)
class Cylinder(_Region):
    """The atoms no further than `radius` from a line.

    Args:
        center: the middle of the cylinder, in Å.
        axis: its direction, as a vector or as "x", "y" or "z".
        radius: in Å.
        length: from end to end, in Å. With None it has no ends: in a periodic box it runs until it meets its own
            image, or crosses the box once if it never would.
    """

    center: Vector
    axis: Vector
    radius: float
    length: float | None
    follow: bool

    def __init__(
        self, center: ArrayLike, axis: ArrayLike, radius: float, length: float | None = None, *, follow: bool = False
    ) -> None:
        vars(self).update(
            center=_vector("center", center),
            axis=_direction(axis),
            radius=checks.positive("radius", radius),
            length=None if length is None else checks.positive("length", length),
            follow=checks.flag("follow", follow),
        )
        if follow and length is None and np.count_nonzero(self.axis) > 1:
            raise InputError("a slanted Cylinder needs a length if it is to follow the atoms")

    def mask(self, system: System) -> Flags:
        center, axis = np.array(self.center), np.array(self.axis) / math.hypot(*self.axis)
        edges = lattice.periodic_edges(system.box, system.periodic)
        length = self.length or _period_along(axis, edges)
        to_unit = np.linalg.svd(axis[None])[2][1:].T / (self.radius + ON_BOUNDARY)
        if length is not None:
            to_unit = np.column_stack([to_unit, axis / (length / 2 + ON_BOUNDARY)])

        def contains(points: Floats) -> Flags:
            scaled = (points - center) @ to_unit
            return np.asarray((np.hypot(scaled[:, 0], scaled[:, 1]) <= 1) & (np.abs(scaled[:, 2:]) <= 1).all(axis=1))

        return _Shape(center, to_unit, 2, contains).holds_an_image(system.positions, edges)

    def _outline(self, system: System) -> Outline:
        axis = np.array(self.axis) / math.hypot(*self.axis)
        to_unit = np.column_stack(
            [np.linalg.svd(axis[None])[2][1:].T / self.radius, 2 * axis / (self.length or math.inf)]
        )
        return Outline(np.array(self.center), to_unit, 2, _UNBOUNDED, np.array(system.periodic))


@dataclass(frozen=True)
class _Shape:
    """`(point - center) @ to_unit` maps it to a unit ball in the first `round_axes` columns, and to ±1 in the rest."""

    center: Floats
    to_unit: Floats
    round_axes: int
    contains: Callable[[Floats], Flags]

    def holds_an_image(self, positions: Floats, edges: Floats) -> Flags:
        if not len(edges):
            return self.contains(positions)
        basis = lattice.shortest_basis(edges, self.to_unit)
        scaled = basis @ self.to_unit
        open_directions = np.linalg.svd(scaled / np.linalg.norm(scaled, axis=1)[:, None])[2][len(basis) :]
        duals = lattice.duals(np.vstack([scaled, open_directions]))
        reach = np.linalg.norm(duals[: self.round_axes], axis=0) + np.abs(duals[self.round_axes :]).sum(axis=0)

        coefficients = (positions - self.center) @ (self.to_unit @ duals)
        crossings = np.rint(coefficients[:, : len(basis)])
        coefficients[:, : len(basis)] -= crossings
        undecided = np.flatnonzero((np.abs(coefficients) <= reach * (1 + 1e-6)).all(axis=1))
        inside = np.zeros(len(positions), np.bool_)
        for step in lattice.steps_within(np.minimum(reach[: len(basis)] + 0.501, _FURTHEST_IMAGE)):
            found = self.contains(positions[undecided] + (step - crossings[undecided]) @ basis)
            inside[undecided[found]] = True
            undecided = undecided[~found]
            if not len(undecided):
                break
        return inside


def _edges_along(axes: Flags, box: Floats) -> Flags:
    """Which edges run along the given Cartesian axes, rather than along the others; in a skewed box, the best fit."""
    choices = [np.array(edges) for edges in itertools.product((True, False), repeat=3) if sum(edges) == axes.sum()]
    fits = [abs(np.linalg.det(box[edges][:, axes]) * np.linalg.det(box[~edges][:, ~axes])) for edges in choices]
    return choices[int(np.argmax(fits))]


def _period_along(axis: Floats, edges: Floats) -> float | None:
    """The length, in Å, after which a line meets its image. None if it leaves along an open direction instead."""
    if not len(edges):
        return None
    crossings_per_length = axis @ lattice.duals(edges)
    if np.linalg.norm(crossings_per_length @ edges - axis) > 1e-3:
        return None
    lengths = np.arange(1, _MOST_CROSSINGS + 1) / np.abs(crossings_per_length).max()
    crossings = np.outer(lengths, crossings_per_length)
    closes = (np.abs(crossings - np.rint(crossings)) < 1e-6).all(axis=1)
    return float(lengths[closes.argmax()])


def _vector(name: str, value: Any) -> Vector:
    x, y, z = checks.finite_array(name, value, (3,)).tolist()
    return x, y, z


def _direction(value: Any) -> Vector:
    vector = _vector("axis", np.eye(3)[arguments.axis(value)] if isinstance(value, str) else value)
    if not any(vector):
        raise InputError("axis must be a direction, not zero")
    return vector


def _corner(name: str, value: Any, unbounded: float) -> Vector:
    sides = np.array([None] * 3 if value is None else value, dtype=object)
    if sides.shape != (3,):
        raise InputError(f"{name} must be three coordinates, with None for an unbounded side, not {value!r:.60}")
    x, y, z = (unbounded if side in (None, unbounded) else checks.number(name, side) for side in sides)
    return x, y, z
