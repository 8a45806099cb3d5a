"""Readers of OpenMM's forces on listed atoms."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.forces import CMAP, Angles, Bonds, Impropers, RyckaertBellemans, Torsions
from tisim.forces.model import Part
from tisim.formats.molecular.openmm_xml import Record, indices, numbered, numbers
from tisim.importers.openmm_forces import custom
from tisim.importers.openmm_forces.assembly import Assembly, Reader
from tisim.system.arguments import Integers
from tisim.units import kJ_per_mol, nm


def lennard_jones_14(atoms: Integers, a: Floats, b: Floats) -> Part:
    """a/r¹² - b/r⁶, from OpenMM's units."""
    a, b = a * kJ_per_mol * nm**12, b * kJ_per_mol * nm**6
    return Bonds(atoms, "a/r^12 - b/r^6", name="lennard_jones_14", a=a, b=b)


def _bonds(force: Record, assembly: Assembly) -> None:
    rows = force.rows("Bonds")
    atoms, (length, k) = assembly.atoms(rows, 2), numbers(rows, "d", "k").T
    assembly.links.append((atoms, length * nm))
    name = "urey_bradley" if _span_angles(atoms, assembly) else "bonds"
    assembly.add_bonded(force, atoms, lambda: Bonds(atoms, name=name, k=k * kJ_per_mol / nm**2, r0=length * nm))


def _span_angles(pairs: Integers, assembly: Assembly) -> bool:
    forces = [force for force in assembly.document.forces if force.kind in ("HarmonicAngleForce", "CustomAngleForce")]
    ends = {frozenset((row.text("p1", ""), row.text("p3", ""))) for force in forces for row in force.rows("Angles")}
    return all(frozenset(map(str, pair)) in ends for pair in pairs.tolist())


def _angles(force: Record, assembly: Assembly) -> None:
    rows = force.rows("Angles")
    atoms, (angle, k) = assembly.atoms(rows, 3), numbers(rows, "a", "k").T
    assembly.add_bonded(force, atoms, lambda: Angles(atoms, k=k * kJ_per_mol, theta0=angle))


def _torsions(force: Record, assembly: Assembly) -> None:
    rows = force.rows("Torsions")
    atoms, (n, phase, k) = assembly.atoms(rows, 4), numbers(rows, "periodicity", "phase", "k").T
    assembly.add_bonded(force, atoms, lambda: Torsions(atoms, k=k * kJ_per_mol, n=n, phase=phase))


def _ryckaert_bellemans(force: Record, assembly: Assembly) -> None:
    rows = force.rows("Torsions")
    atoms, coefficients = assembly.atoms(rows, 4), numbers(rows, "c0", *numbered("c", 5))
    assembly.add_bonded(force, atoms, lambda: RyckaertBellemans(atoms, coefficients * kJ_per_mol))


def _cmap(force: Record, assembly: Assembly) -> None:
    maps, rows = [], force.rows("Torsions")
    for record in force.rows("Maps"):
        side, energies = record.integer("size"), numbers(record.children(), "e")
        if side < 1 or len(energies) != side**2:
            raise InputError(f"a map of size {side} has {len(energies)} energies")
        maps.append(energies.reshape(side, side).T * kJ_per_mol)  # φ runs fastest in OpenMM
    atoms = indices(rows, [*numbered("a", 4), *numbered("b", 4)], assembly.count)
    used, which = np.unique(indices(rows, ["map"], len(maps), "maps")[:, 0], return_inverse=True)
    assembly.add_bonded(force, atoms, lambda: CMAP(atoms, [maps[one] for one in used], which))


def _impropers(share: float) -> Callable[..., Part]:
    return lambda atoms, k, theta0: Impropers(atoms, k=share * k * kJ_per_mol, phi0=theta0)


# What OpenMM's own readers write, with the parameters' names. These get their usual names, and tisim's units.
_USUAL: dict[tuple[int, str], tuple[set[str], Callable[..., Part]]] = {
    (size, custom.normalised(expression)): (set(names.split()), make)
    for size, expression, names, make in [
        (
            2,
            "4*epsilon*((sigma/r)^12-(sigma/r)^6)",
            "sigma epsilon",
            lambda atoms, sigma, epsilon: lennard_jones_14(atoms, 4 * epsilon * sigma**12, 4 * epsilon * sigma**6),
        ),
        (2, "-C/r^6+A/r^12", "A C", lambda atoms, A, C: lennard_jones_14(atoms, a=A, b=C)),
        (
            2,
            "0.25*k*(r^2-r0^2)^2",
            "k r0",
            lambda atoms, k, r0: Bonds(atoms, "k/4 * (r^2 - r0^2)^2", k=k * kJ_per_mol / nm**4, r0=r0 * nm),
        ),
        (
            3,
            "0.5*k*(cos(theta)-cos(theta0))^2",
            "k theta0",
            lambda atoms, k, theta0: Angles(
                atoms, "k/2 * (cos(theta) - cos(theta0))^2", k=k * kJ_per_mol, theta0=theta0
            ),
        ),
        (
            4,
            "k*(theta-theta0)^2",
            "k theta0",
            lambda atoms, k, theta0: Torsions(
                atoms, "k * (phi - phi0)^2", name="impropers", k=k * kJ_per_mol, phi0=theta0
            ),
        ),
        *(
            (4, expression, "k theta0", _impropers(1))
            for expression in (
                "k*min(dtheta, 2*pi-dtheta)^2; dtheta = abs(theta-theta0); pi = 3.141593",
                f"k*min(dtheta, 2*pi-dtheta)^2; dtheta = abs(theta-theta0); pi = {math.pi}",
                f"k*min(dtheta, 2*{math.pi}-dtheta)^2; dtheta = abs(theta-theta0)",
            )
        ),
        (
            4,
            "0.5*k*(thetap-theta0)^2; thetap = step(-(theta-theta0+pi))*2*pi+theta+step(theta-theta0-pi)*(-2*pi);"
            f"pi = {math.pi:.15g}",
            "k theta0",
            _impropers(0.5),
        ),
    ]
}


def _custom(noun: str, size: int, kind: Callable[..., Part], variables: dict[str, str]) -> Reader:
    def read(force: Record, assembly: Assembly) -> None:
        rows, expression = force.rows(f"{noun}s"), force.text("energy")
        atoms, own = assembly.atoms(rows, size), custom.parameters_of(force, f"Per{noun}Parameters", rows)
        values: dict[str, Any] = {**custom.globals_of(force), **own}
        names, make_usual = _USUAL.get((size, custom.normalised(expression)), (None, kind))

        def make() -> Part:
            if names == set(own):
                return make_usual(atoms, **own)
            formula, used = custom.inlined(expression, variables, list(values))
            prefix = "" if force.text("name", "") == f"Amoeba{noun}Force" else "custom_"
            parameters = {ours: values[name] for name, ours in used.items()}
            return kind(atoms, f"{kJ_per_mol!r} * {formula}", name=f"{prefix}{noun.lower()}s", **parameters)

        assembly.add_bonded(force, atoms, make)
        if size == 2 and len(atoms) and getattr(assembly.parts[-1], "name", "") != "lennard_jones_14":
            assembly.links.append((atoms, np.full(len(atoms), np.nan)))

    return read


READERS: dict[str, Reader] = {
    "HarmonicBondForce": _bonds,
    "HarmonicAngleForce": _angles,
    "PeriodicTorsionForce": _torsions,
    "RBTorsionForce": _ryckaert_bellemans,
    "CMAPTorsionForce": _cmap,
    "CustomBondForce": _custom("Bond", 2, Bonds, {"r": f"(r/{nm!r})"}),
    "CustomAngleForce": _custom("Angle", 3, Angles, {"theta": "theta"}),
    "CustomTorsionForce": _custom("Torsion", 4, Torsions, {"theta": "phi"}),
}
