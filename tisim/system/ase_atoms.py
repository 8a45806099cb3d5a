"""Conversion between a System and ASE's `Atoms`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError, warn
from tisim.system import arguments
from tisim.system.arguments import Labels
from tisim.system.elements import NO_ELEMENT, symbol_of

if TYPE_CHECKING:
    from ase import Atoms

    from tisim.system.system import System

LABELS_ARRAY = "labels"
MOLECULES_ARRAY = "mol-id"  # as in ASE's own LAMMPS reader


def ase_picosecond() -> float:
    """One ps in ASE's unit of time; a velocity in ASE's units times this is in Å/ps."""
    from ase.units import fs

    return 1000 * float(fs)


def atoms_of(system: System) -> Atoms:
    from ase import Atoms
    from ase.data import atomic_numbers

    if len(system.bonds):
        message = f"ASE's Atoms has no place for bonds, so these {len(system.bonds)} are left out"
        warn(f"{message}; replace(bonds=...) puts them back after from_ase()")
    symbols = tuple(symbol_of(label) for label in system.labels)
    numbers = np.array([atomic_numbers[symbol] for symbol in symbols])[system.types]
    atoms = Atoms(numbers=numbers, positions=system.positions, cell=system.box, pbc=system.periodic)
    # Arrays are left out where ASE's default is right, so that its writers and calculators see plain atoms.
    if NO_ELEMENT in symbols or not np.array_equal(atoms.get_masses(), system.masses):
        atoms.set_masses(system.masses)
    if symbols != system.labels:
        atoms.new_array(LABELS_ARRAY, system.species.astype(object))
    if system.velocities.any():
        atoms.set_velocities(system.velocities / ase_picosecond())
    for name, values in (
        ("initial_magmoms", system.moments),
        ("initial_charges", system.charges),
        (MOLECULES_ARRAY, system.molecules),
    ):
        if values.any():
            atoms.new_array(name, values)
    return atoms


def system_arguments(atoms: Atoms) -> dict[str, Any]:
    from ase import Atoms
    from ase.data import chemical_symbols

    if not isinstance(atoms, Atoms):
        raise InputError(f"from_ase takes one ase.Atoms, not a {type(atoms).__name__}")
    if atoms.constraints:
        names = ", ".join(sorted({type(constraint).__name__ for constraint in atoms.constraints}))
        warn(f"ASE's constraints ({names}) are not part of a System, so those atoms are free")
    positions = arguments.positions(atoms.positions)
    return {
        "species": current_labels(np.array(chemical_symbols)[atoms.numbers], atoms.arrays.get(LABELS_ARRAY)),
        "positions": positions,
        "box": completed_box(atoms.cell.array, atoms.pbc, positions),
        "periodic": atoms.pbc,
        "masses": atoms.arrays.get("masses"),
        "velocities": arguments.per_mass(atoms.get_momenta(), atoms.get_masses()) * ase_picosecond(),
        "moments": moment_vectors(_initial_or_calculated(atoms, "magmoms")),
        "charges": _initial_or_calculated(atoms, "charges"),
        "molecules": atoms.arrays.get(MOLECULES_ARRAY),
    }


def current_labels(symbols: Labels, labels: Any) -> Labels:
    """The stored labels, but for atoms that were added or transmuted in ASE since they were stored."""
    if labels is None or np.shape(labels) != symbols.shape:
        return symbols
    distinct, index = np.unique(np.asarray(labels).astype(np.str_), return_inverse=True)
    named = np.array([symbol_of(label) for label in distinct.tolist()])
    return np.where(named[index] == symbols, distinct[index], symbols)


def completed_box(cell: Floats, periodic: Any, positions: Floats) -> Floats | None:
    """Gives each zero edge of an open axis a perpendicular one that is as long as the atoms reach, and at least 1 Å."""
    from ase.geometry import complete_cell

    missing = ~cell.any(axis=1)
    if (missing & periodic).any():
        raise InputError(f"axis {'xyz'[(missing & periodic).argmax()]} is periodic, but the cell has no edge along it")
    if missing.all():
        return None
    if not missing.any():
        return cell
    with np.errstate(invalid="ignore"):
        box: Floats = complete_cell(cell)
    box[missing] *= np.maximum(np.ptp(positions @ box[missing].T, axis=0), 1.0)[:, None]
    return box


def moment_vectors(magmoms: Floats | None) -> Floats | None:
    """Collinear moments point along z."""
    if magmoms is None or magmoms.ndim != 1:
        return magmoms
    vectors = np.zeros((len(magmoms), 3))
    vectors[:, 2] = magmoms
    return vectors


def _initial_or_calculated(atoms: Atoms, name: str) -> Floats | None:
    values = atoms.arrays.get(f"initial_{name}")
    if values is None or not values.any():
        values = getattr(atoms.calc, "results", {}).get(name)
    return None if values is None else np.asarray(values)
