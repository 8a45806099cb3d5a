"""Energies of distances, angles and dihedrals, from a formula; and maps over two dihedrals."""

import functools
import math
from collections.abc import Callable
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.formulas.parse import symbol
from tisim.formulas.program import Program
from tisim.kernels.maths.arithmetic import run_program
from tisim.kernels.molecular import geometry
from tisim.kernels.molecular.tuples import tuple_formula
from tisim.kernels.scope import Formula
from tisim.kernels.tables import whole_constant, whole_word
from tisim.kernels.terms.external import constants_of

_MAP_OF_ROW, _PATCHES = range(2)


def _of_some(measure: Callable[..., Any], first: int, count: int) -> Callable[..., Any]:
    """A coordinate of so many successive atoms of a tuple."""

    @func
    def coordinate(x: Template) -> Any:
        value, part = measure(*[x[first + k, :] for k in ti.static(range(count))])
        gradient = ti.Matrix.zero(float, x.n, 3)
        for k in ti.static(range(count)):
            gradient[first + k, :] = part[k, :]
        return value, gradient

    return coordinate


_BONDS = {f"r{k + 1}": _of_some(geometry.distance, k, 2) for k in range(3)}
_ANGLES = {f"theta{k + 1}": _of_some(geometry.angle, k, 3) for k in range(2)}
# For each shape of tuple, its atoms and the coordinates that a formula may use.
SHAPES: dict[str, tuple[int, dict[str, Callable[..., Any]]]] = {
    "bond": (2, {"r": _BONDS["r1"]}),
    "angle": (3, {"theta": _ANGLES["theta1"], "r1": _BONDS["r1"], "r2": _BONDS["r2"]}),
    "torsion": (4, {"phi": _of_some(geometry.dihedral, 0, 4), **_BONDS, **_ANGLES}),
    "in plane": (4, {"theta": _of_some(geometry.angle_in_plane, 0, 4)}),
    "out of plane": (4, {"theta": _of_some(geometry.angle_out_of_plane, 0, 4)}),
    "pi": (6, {"phi": _of_some(geometry.twist_of_planes, 0, 6)}),
}


@functools.cache
def bonded_formula(shape: str, coordinates: tuple[str, ...], program: Program, by_row: tuple[bool, ...]) -> Formula:
    """The program gives the energy and its derivative by each coordinate."""
    size, names = SHAPES[shape][0], tuple(map(symbol, coordinates))
    measures = tuple(SHAPES[shape][1][name] for name in coordinates)

    @func
    def energy(s: Template, term: Template, row: Value, x: Template) -> Any:
        values, gradients = (
            ti.Vector.zero(float, ti.static(len(names))),
            [ti.Matrix.zero(float, size, 3) for _ in ti.static(names)],
        )
        for k in ti.static(range(len(names))):
            values[k], gradients[k] = measures[k](x)
        given = [values[k] for k in ti.static(range(len(names)))]
        results = ti.static(run_program(s, program, constants_of(s, term, row, by_row), names, given))
        gradient = ti.Matrix.zero(float, size, 3)
        for k in ti.static(range(len(names))):
            gradient += results[1 + k] * gradients[k]
        return results[0], gradient

    return tuple_formula(size, energy)


@func
def on_map(s: Template, term: Template, row: Value, phi: Value, psi: Value) -> Any:
    """The energy and both derivatives. Each row names its map's first patch and side; a patch is 4×4 coefficients."""
    words = whole_constant(s, term, _MAP_OF_ROW) + 2 * row
    first, side = whole_word(s, words), whole_word(s, words + 1)
    place = ti.Vector([phi, psi]) * (side / math.tau)
    corner = ti.floor(place)
    u, v = place - corner
    cell = ti.cast(corner, ti.i32) % side
    patch = whole_constant(s, term, _PATCHES) + 16 * (first + cell[0] * side + cell[1])
    value, by_u, by_v = 0.0, 0.0, 0.0
    for power in range(4):
        c = [s.tables[patch + 4 * power + k] for k in ti.static(range(4))]  # the highest power first
        by_u = by_u * u + value
        value = value * u + ((c[0] * v + c[1]) * v + c[2]) * v + c[3]
        by_v = by_v * u + (3 * c[0] * v + 2 * c[1]) * v + c[2]
    return value, by_u * (side / math.tau), by_v * (side / math.tau)


@func
def map_energy(s: Template, term: Template, row: Value, x: Template) -> Any:
    phi, of_phi = geometry.dihedral(x[0, :], x[1, :], x[2, :], x[3, :])
    psi, of_psi = geometry.dihedral(x[4, :], x[5, :], x[6, :], x[7, :])
    value, by_phi, by_psi = on_map(s, term, row, phi, psi)
    gradient = ti.Matrix.zero(float, 8, 3)
    for k in ti.static(range(4)):
        gradient[k, :], gradient[4 + k, :] = by_phi * of_phi[k, :], by_psi * of_psi[k, :]
    return value, gradient


@func
def chiral_map_energy(s: Template, term: Template, row: Value, x: Template) -> Any:
    """Along five atoms, on a map that starts at -π. The sixth tells a mirror image."""
    phi, of_phi = geometry.dihedral(x[0, :], x[1, :], x[2, :], x[3, :])
    psi, of_psi = geometry.dihedral(x[1, :], x[2, :], x[3, :], x[4, :])
    sign = ti.select((x[5, :] - x[2, :]).dot((x[1, :] - x[2, :]).cross(x[3, :] - x[2, :])) < 0, -1.0, 1.0)
    value, by_phi, by_psi = on_map(s, term, row, sign * phi + math.pi, sign * psi + math.pi)
    gradient = ti.Matrix.zero(float, 6, 3)
    for k in ti.static(range(4)):
        gradient[k, :] += sign * by_phi * of_phi[k, :]
        gradient[1 + k, :] += sign * by_psi * of_psi[k, :]
    return value, gradient


CORRECTION_MAP, CHIRAL_MAP = tuple_formula(8, map_energy), tuple_formula(6, chiral_map_energy)
