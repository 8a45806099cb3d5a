"""What tisim takes from OpenMM's own objects. They are known by their methods, so OpenMM need not be installed."""

from typing import Any

import numpy as np

from tisim.errors import InputError
from tisim.formats import text
from tisim.system.elements import NO_ELEMENT


def import_openmm(purpose: str) -> Any:
    try:
        import openmm
        import openmm.app
    except ImportError as error:
        raise InputError(f'{purpose} needs OpenMM: pip install "tisim[openmm]" ({error})') from error
    return openmm


def is_openmm(value: Any) -> bool:
    return any(kind.__module__.partition(".")[0] == "openmm" for kind in type(value).__mro__)


def serialized(source: Any) -> str:
    openmm = import_openmm("an OpenMM object")
    if not isinstance(source, openmm.System):
        raise InputError(f"source must be an openmm.System or the path of its XML, not a {type(source).__name__}")
    try:
        return str(openmm.XmlSerializer.serialize(source))
    except openmm.OpenMMException as error:
        names = ", ".join(type(force).__name__ for force in source.getForces())
        raise InputError(f"OpenMM cannot serialize this System of {names}: {error}") from error


def in_angstroms(name: str, value: Any) -> Any:
    """Plain numbers are in Å already."""
    if isinstance(value, list | tuple) and value and hasattr(value[0], "value_in_unit"):
        return [in_angstroms(name, row) for row in value]
    if not hasattr(value, "value_in_unit"):
        return value
    try:
        return np.array(value.value_in_unit(import_openmm("a quantity").unit.angstrom))
    except TypeError:
        raise InputError(f"{name} must be lengths, not in {value.unit}") from None


def labels_of(topology: Any) -> dict[str, Any]:
    """The arguments of a System that an `openmm.app.Topology` gives."""
    if not (is_openmm(topology) and hasattr(topology, "residues")):
        raise InputError(f"topology must be an openmm.app.Topology, not a {type(topology).__name__}")
    atoms = list(topology.atoms())
    residues = [atom.residue for atom in atoms]

    def word(value: Any) -> str:
        return "".join(str(value or "").split())

    def symbol(element: Any) -> str:
        return NO_ELEMENT if element is None else "H" if element.atomic_number == 1 else str(element.symbol)

    return {
        "species": [symbol(atom.element) for atom in atoms],
        "bonds": np.array([(first.index, second.index) for first, second in topology.bonds()], np.int64).reshape(-1, 2),
        "names": [word(atom.name) for atom in atoms],
        "residue_names": [word(residue.name) for residue in residues],
        "residue_numbers": [int(word(one.id)) if text.is_integer(word(one.id)) else one.index + 1 for one in residues],
        "insertion_codes": [word(residue.insertionCode) for residue in residues],
        "chains": [word(residue.chain.id) for residue in residues],
    }
