"""Lattices with a basis, and their cells in any orientation."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.system import arguments
from tisim.system.arguments import Integers
from tisim.system.pairs import close_pairs_once
from tisim.system.system import System

Vectors = tuple[tuple[int, int, int], ...]

# Lattice points are whole twelfths of the conventional cell's edges, so none is lost or doubled by rounding.
_EDGE = 12
_SIMPLE = ((12, 0, 0), (0, 12, 0), (0, 0, 12))
_BODY_CENTRED = ((-6, 6, 6), (6, -6, 6), (6, 6, -6))
_FACE_CENTRED = ((0, 6, 6), (6, 0, 6), (6, 6, 0))
_BASE_CENTRED = ((12, 0, 0), (6, 6, 0), (0, 0, 12))
# Twice a1, a2, a3 and c, in the edges of hcp's rectangular cell.
_HEXAGONAL_AXES = ((2, 0, 0), (-1, 1, 0), (-1, -1, 0), (0, 0, 2))
_LARGEST_INDEX = 1000
_SAME_SITE = 1e-3  # of the lattice constant


@dataclass(frozen=True)
class _Structure:
    primitive: Vectors
    basis: Vectors = ((0, 0, 0),)
    b_over_a: float = 1.0
    default_c_over_a: float | None = None  # None for a structure that takes no c


_STRUCTURES = {
    "sc": _Structure(_SIMPLE),
    "bcc": _Structure(_BODY_CENTRED),
    "fcc": _Structure(_FACE_CENTRED),
    "hcp": _Structure(_BASE_CENTRED, ((0, 0, 0), (0, 4, 6)), b_over_a=math.sqrt(3), default_c_over_a=math.sqrt(8 / 3)),
    "diamond": _Structure(_FACE_CENTRED, ((0, 0, 0), (3, 3, 3))),
    "B2": _Structure(_SIMPLE, ((0, 0, 0), (6, 6, 6))),
    "L10": _Structure(_BASE_CENTRED, ((0, 0, 0), (6, 0, 6)), default_c_over_a=1.0),
}


@dataclass(frozen=True, eq=False)
class UnitCell:
    """`edges` are the conventional cell's, in Å; `primitive` and `basis` are in twelfths of them."""

    name: str | None
    edges: Floats
    primitive: Integers
    basis: Floats
    may_be_chiral: bool

    @property
    def site_count(self) -> int:
        return len(self.basis)

    @property
    def is_compound(self) -> bool:
        return self.name in ("B2", "L10")

    def oriented(self, orient: Any, *, copies: int) -> tuple[Floats, Floats, Integers]:
        """A cell's edges in Å, its atoms as fractions of them, and each atom's site in the basis.

        It is refused before it is filled if that many `copies` would be too large.
        """
        edges = np.array(_SIMPLE) if orient is None else self._shortest_translations(self._directions(orient))
        steps = self._lattice_steps(edges)
        arguments.atom_count(math.prod(steps) * self.site_count * copies)

        # The inverse of `edges` is `adjugate / volume`, in whole numbers.
        adjugate = np.cross(edges[[1, 2, 0]], edges[[2, 0, 1]]).T
        volume = edges[0] @ adjugate[:, 0]
        points = np.indices(steps).reshape(3, -1).T @ self.primitive @ adjugate % volume
        fractions = (points[:, None] + self.basis @ adjugate).reshape(-1, 3) % volume / volume
        fractions[fractions > 1 - 1e-12] = 0
        order = np.lexsort(fractions.T[::-1])
        in_space = self.edges if orient is None else _laid_along_xyz(edges / _EDGE @ self.edges)
        return in_space, fractions[order], order % self.site_count

    def _directions(self, orient: Any) -> Integers:
        directions: Integers
        if self.name == "hcp":
            if arguments.as_array("orient", orient).shape != (3, 4):
                raise InputError("orient takes four indices a direction for hcp, such as [2, -1, -1, 0]")
            given = _indices(orient, 4)
            if given[:, :3].sum(axis=1).any():
                raise InputError(f"the first three indices of a direction must sum to zero, unlike in {given.tolist()}")
            directions = given @ np.array(_HEXAGONAL_AXES)
        else:
            directions = _indices(orient, 3)
        if self.name is not None and _STRUCTURES[self.name].default_c_over_a is None:
            for first, second in itertools.combinations(directions, 2):
                if first @ second:
                    raise InputError(
                        f"orient's directions {first.tolist()} and {second.tolist()} are not perpendicular"
                    )
        handedness = np.cross(directions[0], directions[1]) @ directions[2] * np.linalg.det(self.edges)
        if handedness == 0:
            raise InputError("orient's three directions lie in one plane")
        if handedness < 0 and self.may_be_chiral:
            raise InputError("orient's directions are left-handed, which would mirror the basis; reverse one of them")
        return directions

    def _shortest_translations(self, directions: Integers) -> Integers:
        edges = _EDGE * directions
        shortest: Integers = edges // np.gcd.reduce(self._in_primitive_vectors(edges), axis=1)[:, None]
        return shortest

    def _in_primitive_vectors(self, edges: Integers) -> Integers:
        return np.asarray(np.rint(edges @ np.linalg.inv(self.primitive)), dtype=np.int64)

    def _lattice_steps(self, edges: Integers) -> tuple[int, int, int]:
        """How many steps along each primitive vector reach every lattice point of the cell once, up to its periodicity.

        They are the diagonal of the cell's Hermite normal form, which follows from the divisors of its minors.
        """
        u, v, w = self._in_primitive_vectors(edges).T
        minors = np.cross(u, v)
        first, second, third = math.gcd(*u), math.gcd(*minors), abs(int(minors @ w))
        return first, second // first, third // second


def unit_cell(structure: Any, a: float, c: float | None, basis: Any) -> UnitCell:
    """Checks the arguments of `crystal` that have these names."""
    a = checks.positive("a", a)
    name = checks.one_of("structure", structure, _STRUCTURES) if isinstance(structure, str) else None
    known = _STRUCTURES[name or "sc"]
    if c is not None and known.default_c_over_a is None:
        raise InputError(f"{name or 'a structure given by its vectors'} takes no c; only hcp and L10 do")
    if name is None:
        edges = a * checks.finite_array("structure, a name or three lattice vectors,", structure, (3, 3))
    else:
        c = a * (known.default_c_over_a or 1.0) if c is None else checks.positive("c", c)
        edges = np.diag([a, a * known.b_over_a, c])
    arguments.box(edges)
    primitive = np.array(known.primitive)
    if basis is None:
        return UnitCell(name, edges, primitive, np.array(known.basis, np.float64), may_be_chiral=False)
    if len(known.basis) > 1:
        raise InputError(f"{name} has its own basis; give basis= with 'sc', 'bcc', 'fcc' or three lattice vectors")
    fractions = checks.finite_array("basis", basis, (None, 3))
    i, j, _ = close_pairs_once(System("H", fractions @ edges, primitive / _EDGE @ edges), _SAME_SITE * a)
    if len(i):
        raise InputError(f"sites {i[0]} and {j[0]} of the basis coincide once it is put on every point of the lattice")
    return UnitCell(name, edges, primitive, _EDGE * fractions, may_be_chiral=True)


def _indices(orient: Any, count: int) -> Integers:
    given = checks.finite_array("orient", orient, (3, count))
    if (given % 1).any() or np.abs(given).max() > _LARGEST_INDEX or not given.any(axis=1).all():
        raise InputError(f"orient must be three non-zero directions, in whole numbers up to {_LARGEST_INDEX}")
    return given.astype(np.int64)


def _laid_along_xyz(edges: Floats) -> Floats:
    """The same cell as a lower-triangular matrix, with exact zeros where edges are perpendicular."""
    lower = np.linalg.cholesky(edges @ edges.T)
    return np.where(np.abs(lower) > 1e-12 * np.linalg.norm(edges, axis=1)[:, None], lower, 0.0)
