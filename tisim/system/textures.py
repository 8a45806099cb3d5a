"""Starting textures. Each turns the moments of a System, and keeps their lengths."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError, warn
from tisim.parallel.launch import fresh_seed
from tisim.system import lattice
from tisim.system.arguments import Flags
from tisim.system.selections import Selection, as_selection
from tisim.system.system import System

_PARALLEL = 1e-6  # a sine or cosine below this is zero
_SEAM = 0.01  # turns; a larger jump at a periodic face gets a warning
_TAIL = 40  # widths, beyond which a wall's tail is below rounding


def random_spins(system: System, *, seed: int | None = None, group: Selection | None = None) -> System:
    """With moments that point anywhere with equal probability."""
    chosen = _chosen(system, group)
    rng = np.random.default_rng(fresh_seed() if seed is None else checks.integer("seed", seed))
    vectors = rng.normal(size=(len(system), 3))[chosen]
    return _turned(system, chosen, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def spin_spiral(
    system: System,
    q: ArrayLike,
    *,
    axis: ArrayLike | None = None,
    cone: float = 90.0,
    phase: float = 0.0,
    group: Selection | None = None,
) -> System:
    """With moments that turn right-handedly about `axis` by the angle q·r + phase.

    Args:
        q: the wave vector, in 1/Å; its length is 2π over the wavelength.
        axis: by default along q, which makes a helix. One across q makes a cycloid.
        cone: the angle between the moments and the axis, in degrees.
        phase: in degrees. At an angle of zero the moments lean towards z, or towards x if the axis is z.
    """
    chosen, wave = _chosen(system, group), checks.finite_array("q", q, (3,))
    normal = _direction("q", wave) if axis is None else _direction("axis", axis)
    tilt, start = math.radians(checks.number("cone", cone)), math.radians(checks.number("phase", phase))
    turns = lattice.periodic_edges(system.box, system.periodic) @ wave / (2 * math.pi)
    if (np.abs(turns - np.rint(turns)) > _SEAM).any():
        shown = ", ".join(f"{turn:.4g}" for turn in turns)
        warn(f"the spiral makes {shown} turns along the periodic edges, so it has a seam")
    angles = system.positions[chosen] @ wave + start
    return _turned(system, chosen, _on_sphere(np.full_like(angles, tilt), angles, _frame(normal, leading=2)))


def domain_wall(
    system: System,
    *,
    width: float,
    kind: str = "bloch",
    normal: ArrayLike = (1, 0, 0),
    axis: ArrayLike = (0, 0, 1),
    center: ArrayLike | None = None,
    chirality: int = 1,
    group: Selection | None = None,
) -> System:
    """With a 180° wall: the part of ŝ along `axis` is −tanh(x/width), at a height x along `normal`.

    If the system is periodic along the normal, a second wall half a period away completes the turn.

    Args:
        width: in Å; √(A/K) in micromagnetics.
        kind: in its middle a "bloch" wall points along axis × normal, and a "neel" wall along the normal.
        center: a point of the wall, in Å; by default the middle of the box.
        chirality: -1 reverses the middle.
    """
    chosen, width = _chosen(system, group), checks.positive("width", width)
    across, up = _direction("normal", normal), _direction("axis", axis)
    if abs(across @ up) > _PARALLEL:
        raise InputError(f"the axis must be perpendicular to the normal, and {axis!r} is not to {normal!r}")
    heights = (system.positions[chosen] - _center(system, center)) @ across
    walls = np.zeros(1)
    if period := _period_along(system, across):
        if 4 * width > period:
            raise InputError(f"two walls of width {width:g} Å do not fit a period of {period:.4g} Å")
        heights %= period
        images = math.ceil(_TAIL * width / period)
        walls = np.arange(-2 * images, 2 * images + 3) * period / 2
    polar = sum(np.pi / 2 + 2 * np.arctan(np.tanh((heights - wall) / (2 * width))) for wall in walls)
    azimuth = np.full_like(heights, _helicity(kind, chirality))
    return _turned(system, chosen, _on_sphere(polar, azimuth, np.array([across, np.cross(up, across), up])))


def skyrmion(
    system: System,
    *,
    radius: float,
    kind: str = "neel",
    polarity: int = -1,
    vorticity: int = 1,
    chirality: int = 1,
    width: float | None = None,
    center: ArrayLike | None = None,
    axis: ArrayLike = (0, 0, 1),
    group: Selection | None = None,
) -> System:
    """With a skyrmion, or a tube of one, whose topological charge is polarity × vorticity.

    Moments lean from the background by θ, with tan(θ/2) = sinh(radius/width) / sinh(r/width) at a distance r from
    the nearest image of the centre.

    Args:
        radius: in Å, where the moments lie in the plane.
        kind: there a "neel" skyrmion points outwards, and a "bloch" one anticlockwise about the axis.
        polarity: 1 if the core points along the axis, and -1 if the background does.
        vorticity: how often the moments turn on a way round; -1 is an antiskyrmion.
        chirality: -1 reverses the part in the plane.
        width: of its wall, in Å; by default a third of the radius.
        center: in Å; by default the middle of the box.
    """
    chosen, radius = _chosen(system, group), checks.positive("radius", radius)
    width = radius / 3 if width is None else checks.positive("width", width)
    vorticity = checks.integer("vorticity", vorticity, at_least=-100, at_most=100)
    frame = _frame(_direction("axis", axis), leading=0)
    flatten = np.eye(3) - np.outer(frame[2], frame[2])
    offsets = (system.positions[chosen] - _center(system, center)) @ flatten
    offsets += lattice.nearest_image_shifts(offsets, _edges_in_plane(system, flatten, radius))
    x, y = frame[:2] @ offsets.T
    r = np.hypot(x, y)
    # The ratio of sinh, in a form that cannot overflow.
    above = -math.expm1(-2 * radius / width) * np.exp(np.minimum(radius - r, 0) / width)
    below = -np.expm1(-2 * r / width) * np.exp(np.minimum(r - radius, 0) / width)
    polar = 2 * (np.arctan2(above, below) if _sign("polarity", polarity) < 0 else np.arctan2(below, above))
    return _turned(system, chosen, _on_sphere(polar, vorticity * np.arctan2(y, x) + _helicity(kind, chirality), frame))


def _chosen(system: System, group: Selection | None) -> Flags:
    if not isinstance(system, System):
        raise InputError(f"a texture needs a System, such as sim.snapshot(), not a {type(system).__name__}")
    chosen = np.asarray(system.moments.any(axis=1))
    if group is not None:
        chosen &= as_selection("group", group).mask(system)
    if not chosen.any():
        where = "the system" if group is None else repr(group)
        raise InputError(f"a texture keeps the moments' lengths, and {where} has no atom with a moment")
    return chosen


def _turned(system: System, chosen: Flags, directions: Floats) -> System:
    moments = system.moments.copy()
    moments[chosen] = directions * np.linalg.norm(moments[chosen], axis=1, keepdims=True)
    return system.replace(moments=moments)


def _on_sphere(polar: Any, azimuth: Floats, frame: Floats) -> Floats:
    sine = np.sin(polar)
    return np.asarray(np.column_stack([sine * np.cos(azimuth), sine * np.sin(azimuth), np.cos(polar)]) @ frame)


def _direction(name: str, value: ArrayLike) -> Floats:
    vector = checks.finite_array(name, value, (3,))
    if not vector.any():
        raise InputError(f"{name} must have a direction, and is zero")
    return vector / math.hypot(*vector)


def _frame(normal: Floats, leading: int) -> Floats:
    """Right-handed rows that end with the normal. The first is nearest to the leading axis, or else to the next."""
    for towards in np.roll(np.eye(3), -leading, axis=0):
        second = np.cross(normal, towards)
        if (sine := np.linalg.norm(second)) > _PARALLEL:
            break
    return np.array([np.cross(second, normal) / sine, second / sine, normal])


def _center(system: System, center: ArrayLike | None) -> Floats:
    if center is not None:
        return checks.finite_array("center", center, (3,))
    return np.asarray(system.positions.mean(axis=0) if system.box is None else system.box.sum(axis=0) / 2)


def _sign(name: str, value: Any) -> int:
    if checks.number(name, value) not in (1, -1):
        raise InputError(f"{name} must be 1 or -1, not {value!r}")
    return int(value)


def _helicity(kind: str, chirality: int) -> float:
    is_bloch = checks.one_of("kind", kind, ("bloch", "neel")) == "bloch"
    return math.pi * (is_bloch / 2 + (_sign("chirality", chirality) < 0))


def _period_along(system: System, normal: Floats) -> float:
    """The distance between the images of a plane, or zero if it has none."""
    edges = lattice.periodic_edges(system.box, system.periodic)
    rises = np.abs(edges @ normal)
    rises = rises[rises > _PARALLEL * np.linalg.norm(edges, axis=1)]
    if not len(rises):
        return 0.0
    if not np.allclose(rises / rises.min(), np.rint(rises / rises.min()), rtol=0, atol=1e-4):
        raise InputError("a wall with this normal does not meet its own images; lay it along two edges of the box")
    return float(rises.min())


def _edges_in_plane(system: System, flatten: Floats, radius: float) -> Floats:
    edges = lattice.periodic_edges(system.box, system.periodic)
    flat = edges @ flatten
    flat = np.asarray(flat[np.linalg.norm(flat, axis=1) > _PARALLEL * np.linalg.norm(edges, axis=1)])
    if not len(flat):
        return flat
    if np.linalg.matrix_rank(flat, _PARALLEL * np.abs(flat).max()) < len(flat):
        raise InputError("a skyrmion with this axis does not meet its own images; lay it along an edge of the box")
    period = np.linalg.norm(lattice.shortest_basis(flat), axis=1).min()
    if 2 * radius >= period:
        raise InputError(f"a skyrmion of radius {radius:g} Å does not fit a period of {period:.4g} Å")
    return flat
