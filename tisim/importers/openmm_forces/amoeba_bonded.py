"""Readers of the bonded forces that AMOEBA adds. OpenMM writes most of them as custom forces on several atoms."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tisim.errors import InputError
from tisim.forces import Angles, InPlaneAngles, OutOfPlaneBends, PiTorsions, Torsions, TorsionTorsions
from tisim.forces.model import Part
from tisim.formats.molecular.openmm_xml import Record, indices, numbers
from tisim.importers.openmm_forces import custom
from tisim.importers.openmm_forces.assembly import Assembly, Reader
from tisim.units import kJ_per_mol, nm

_NAMES = {
    "AmoebaStretchBendForce": "stretch_bends",
    "AmoebaStretchTorsionForce": "stretch_torsions",
    "AmoebaAngleTorsionForce": "angle_torsions",
}


class _Geometry(NamedTuple):
    """`calls` are the only uses of positions that it allows, by the term's names. The expression must end in `rest`."""

    size: int
    make: Callable[..., Part]
    calls: dict[str, str]
    rest: str = ""


def _cross(result: str, u: str, v: str) -> str:
    return "".join(f";{result}{a}=({u}{b}*{v}{c}-{u}{c}*{v}{b})" for a, b, c in ("xyz", "yzx", "zxy"))


def _difference(result: str, first: int, second: int) -> str:
    return "".join(f";{result}{axis}={axis}{first}-{axis}{second}" for axis in "xyz")


_PROJECTION = (
    "".join(f";proj{axis}={axis}2-n{axis}*dot" for axis in "xyz")
    + ";dot=nx*(x2-x3)+ny*(y2-y3)+nz*(z2-z3);nx=px/norm;ny=py/norm;nz=pz/norm;norm=sqrt(px*px+py*py+pz*pz)"
    + _cross("p", "d1", "d2")
    + _difference("d1", 1, 4)
    + _difference("d2", 3, 4)
)
_NORMALS = (
    _cross("c1", "d14", "d24")
    + _cross("c2", "d53", "d63")
    + "".join(_difference(f"d{first}{second}", first, second) for first, second in ((1, 4), (2, 4), (5, 3), (6, 3)))
)
_BONDS = {f"r{k}": f"distance(p{k},p{k + 1})" for k in (1, 2, 3)}
_GEOMETRIES = (
    _Geometry(4, InPlaneAngles, {"theta": "pointangle(x1,y1,z1,projx,projy,projz,x3,y3,z3)"}, _PROJECTION),
    _Geometry(4, OutOfPlaneBends, {"theta": "pointangle(x2,y2,z2,x4,y4,z4,projx,projy,projz)"}, _PROJECTION),
    _Geometry(
        6, PiTorsions, {"phi": "pointdihedral(x3+c1x,y3+c1y,z3+c1z,x3,y3,z3,x4,y4,z4,x4+c2x,y4+c2y,z4+c2z)"}, _NORMALS
    ),
    _Geometry(3, Angles, {"theta": "angle(p1,p2,p3)", "r1": _BONDS["r1"], "r2": _BONDS["r2"]}),
    _Geometry(
        4,
        Torsions,
        {"phi": "dihedral(p1,p2,p3,p4)", "theta1": "angle(p1,p2,p3)", "theta2": "angle(p2,p3,p4)", **_BONDS},
    ),
)


def _compound(force: Record, assembly: Assembly) -> None:
    rows, size, expression = force.rows("Bonds"), force.integer("particles"), custom.normalised(force.text("energy"))
    fitting = (
        one
        for one in _GEOMETRIES
        if one.size == size and expression.endswith(one.rest) and any(call in expression for call in one.calls.values())
    )
    if (geometry := next(fitting, None)) is None:
        raise InputError("its geometry is neither that of a chain of three or four atoms, nor one of AMOEBA's")
    expression, variables = expression.removesuffix(geometry.rest), {}
    for ours, call in geometry.calls.items():
        expression, variables[f"_{ours}_"] = (
            expression.replace(call, f"_{ours}_"),
            f"({ours}/{nm!r})" if ours in _BONDS else ours,
        )
    atoms = assembly.atoms(rows, size)
    values: dict[str, Any] = {**custom.globals_of(force), **custom.parameters_of(force, "PerBondParameters", rows)}

    def make() -> Part:
        formula, used = custom.inlined(expression, variables, list(values))
        name = {} if geometry.rest else {"name": _NAMES.get(force.text("name", ""), "custom_compound_bonds")}
        return geometry.make(
            atoms, f"{kJ_per_mol!r} * {formula}", **name, **{ours: values[one] for one, ours in used.items()}
        )

    assembly.add_bonded(force, atoms, make)


def _torsion_torsions(force: Record, assembly: Assembly) -> None:
    grids, rows = force.rows("TorsionTorsionGrids"), force.rows("TorsionTorsion")
    atoms, chiral = assembly.atoms(rows, 5), [row.integer("chiralCheckAtomIndex") for row in rows]
    used, which = np.unique(indices(rows, ["gridIndex"], len(grids), "grids")[:, 0], return_inverse=True)
    assembly.add_bonded(
        force, atoms, lambda: TorsionTorsions(atoms, [_map(grids[one]) for one in used], which, chiral=chiral)
    )


def _map(grid: Record) -> Any:
    lines = [numbers(line.children(), "x", "y", "f", "fx", "fy", "fxy") for line in grid.children()]
    angles = np.linspace(-180, 180, len(lines))
    nodes = np.array(lines) if lines and all(len(line) == len(lines) for line in lines) else None
    if nodes is None or not np.allclose(nodes[..., :2], np.dstack(np.meshgrid(angles, angles, indexing="ij"))):
        raise InputError("a grid must be square, and evenly spaced from -180 to 180 degrees")
    return nodes[..., 2:] * kJ_per_mol * math.degrees(1) ** np.array([0, 1, 1, 2])


READERS: dict[str, Reader] = {"CustomCompoundBondForce": _compound, "AmoebaTorsionTorsionForce": _torsion_torsions}
