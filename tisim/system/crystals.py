"""Perfect crystals in rectangular boxes."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.system import arguments
from tisim.system.arguments import Integers
from tisim.system.elements import standard_mass
from tisim.system.system import System

Vectors = tuple[tuple[int, int, int], ...]

# Coordinates are whole twelfths of the rectangular cell's edges, so no site is lost or doubled by rounding.
_EDGE = 12
_SIMPLE = ((12, 0, 0), (0, 12, 0), (0, 0, 12))
_BODY_CENTRED = ((-6, 6, 6), (6, -6, 6), (6, 6, -6))
_FACE_CENTRED = ((0, 6, 6), (6, 0, 6), (6, 6, 0))
_BASE_CENTRED = ((12, 0, 0), (6, 6, 0), (0, 0, 12))
_LARGEST_INDEX = 1000


@dataclass(frozen=True)
class _Structure:
    primitive: Vectors
    basis: Vectors = ((0, 0, 0),)
    species_count: int = 1
    b_over_a: float = 1.0
    default_c_over_a: float | None = None  # None for a cubic structure


_STRUCTURES = {
    "sc": _Structure(_SIMPLE),
    "bcc": _Structure(_BODY_CENTRED),
    "fcc": _Structure(_FACE_CENTRED),
    "hcp": _Structure(_BASE_CENTRED, ((0, 0, 0), (0, 4, 6)), b_over_a=math.sqrt(3), default_c_over_a=math.sqrt(8 / 3)),
    "diamond": _Structure(_FACE_CENTRED, ((0, 0, 0), (3, 3, 3))),
    "B2": _Structure(_SIMPLE, ((0, 0, 0), (6, 6, 6)), species_count=2),
    "L10": _Structure(_BASE_CENTRED, ((0, 0, 0), (6, 0, 6)), species_count=2, default_c_over_a=1.0),
}


def crystal(
    species: str | Sequence[str],
    structure: str,
    *,
    a: float,
    c: float | None = None,
    repeat: int | Sequence[int] = 1,
    orient: ArrayLike | None = None,
    periodic: ArrayLike = True,
    moment: ArrayLike | Mapping[str, ArrayLike] | None = None,
    mass: float | Mapping[str, float] | None = None,
) -> System:
    """A perfect crystal in a rectangular box, with an atom at the origin.

    Args:
        species: a label; two for B2 (corner, centre) and L10 (layers that alternate along z).
        structure: "sc", "bcc", "fcc", "hcp", "diamond", "B2" or "L10". The cell of hcp is a × √3 a × c, with 4 atoms.
        a: the lattice constant, in Å.
        c: the cell's height in Å, for hcp (default √(8/3) a) and L10 (default a).
        repeat: the number of cells, along all axes or along each.
        orient: three perpendicular integer directions of a cubic structure, which become x, y and z. The cell's edges
            are then the shortest lattice translations along them.
        periodic: for all axes or for each.
        moment: a vector in μB, or a dict of them by label.
        mass: in u, or a dict by label. The default is the element's.
    """
    lattice = _STRUCTURES[checks.one_of("structure", structure, _STRUCTURES)]
    labels = _labels(species, structure, lattice.species_count, mass)
    scale = _cell_lengths(structure, a, c)
    repeats = _repeats(repeat)
    if orient is not None and lattice.default_c_over_a is not None:
        raise InputError(f"orient is for cubic structures, and {structure} is not one")
    edges = np.array(_SIMPLE) if orient is None else _oriented_edges(orient, lattice)
    steps = _lattice_steps(edges, lattice)
    arguments.atom_count(math.prod(steps) * len(lattice.basis) * math.prod(repeats))

    fractions, kinds = _sites(edges, steps, lattice)
    lengths = scale * np.linalg.norm(edges, axis=1) / _EDGE
    cells = np.indices(repeats).reshape(3, -1).T
    kinds = np.tile(kinds, len(cells))
    return System(
        labels[0] if len(labels) == 1 else np.array(labels)[kinds],
        ((cells[:, None] + fractions) * lengths).reshape(-1, 3),
        lengths * repeats,
        periodic,
        masses=mass if mass is None or isinstance(mass, Mapping) else checks.positive("mass", mass),
        moments=None if moment is None else _moments(moment, labels)[kinds],
    )


def _labels(species: Any, structure: str, count: int, mass: Any) -> tuple[str, ...]:
    given = list(species) if isinstance(species, list | tuple | np.ndarray) else [species]
    if len(given) != count:
        wanted = "one species" if count == 1 else "two species, such as ('Fe', 'Al')"
        raise InputError(f"{structure} takes {wanted}, not {species!r}")
    labels = tuple(map(arguments.label, given))
    for label in labels:
        has_mass = label in mass if isinstance(mass, Mapping) else mass is not None
        if not has_mass and standard_mass(label) is None:
            raise InputError(f"species {label!r} names no element, so its mass is unknown; give mass=")
    return labels


def _cell_lengths(structure: str, a: float, c: float | None) -> Floats:
    lattice = _STRUCTURES[structure]
    a = checks.positive("a", a)
    if c is not None and lattice.default_c_over_a is None:
        raise InputError(f"{structure} is cubic and takes no c")
    c = a * (lattice.default_c_over_a or 1.0) if c is None else checks.positive("c", c)
    return np.array([a, a * lattice.b_over_a, c])


def _repeats(repeat: Any) -> list[int]:
    counts = np.array(repeat, dtype=object)
    if counts.shape not in ((), (3,)):
        raise InputError(f"repeat must be one whole number or three, not {repeat!r}")
    return [checks.integer("repeat", count, at_least=1) for count in np.broadcast_to(counts, 3)]


def _moments(moment: Any, labels: tuple[str, ...]) -> Floats:
    given = (
        arguments.by_label("moment", moment, labels) if isinstance(moment, Mapping) else dict.fromkeys(labels, moment)
    )
    return np.array([checks.finite_array("moment, a vector,", given.get(label, (0, 0, 0)), (3,)) for label in labels])


def _oriented_edges(orient: ArrayLike, lattice: _Structure) -> Integers:
    given = checks.finite_array("orient", orient, (3, 3))
    if (given % 1).any() or np.abs(given).max() > _LARGEST_INDEX or not given.any(axis=1).all():
        raise InputError(f"orient must be three non-zero directions, in whole numbers up to {_LARGEST_INDEX}")
    directions = given.astype(np.int64)
    for first, second in itertools.combinations(directions, 2):
        if first @ second:
            raise InputError(f"orient's directions {first.tolist()} and {second.tolist()} are not perpendicular")
    edges = _EDGE * directions
    shortest: Integers = edges // np.gcd.reduce(_in_primitive_vectors(edges, lattice), axis=1)[:, None]
    return shortest


def _in_primitive_vectors(edges: Integers, lattice: _Structure) -> Integers:
    return np.asarray(np.rint(edges @ np.linalg.inv(lattice.primitive)), dtype=np.int64)


def _lattice_steps(edges: Integers, lattice: _Structure) -> tuple[int, int, int]:
    """How many steps along each primitive vector reach every lattice point of the cell once, up to its periodicity.

    They are the diagonal of the cell's Hermite normal form, which follows from the divisors of its minors.
    """
    u, v, w = _in_primitive_vectors(edges, lattice).T
    minors = np.cross(u, v)
    first, second, third = math.gcd(*u), math.gcd(*minors), abs(int(minors @ w))
    return first, second // first, third // second


def _sites(edges: Integers, steps: tuple[int, int, int], lattice: _Structure) -> tuple[Floats, Integers]:
    """The cell's sites as fractions of its edges, and the index of each one's species."""
    points = np.indices(steps).reshape(3, -1).T @ np.array(lattice.primitive)
    sites = (points[:, None] + np.array(lattice.basis)).reshape(-1, 3)
    kinds = np.tile(np.arange(len(lattice.basis)) % lattice.species_count, len(points))
    squares = (edges**2).sum(axis=1)
    along = (sites @ edges.T) % squares
    order = np.lexsort(along.T[::-1])
    return along[order] / squares, kinds[order]
