"""OpenMM's reader of AMBER topologies, kept from passing over what it does not know. This module needs OpenMM."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from openmm import app

from tisim.errors import InputError
from tisim.importers.openmm_files import written_names
from tisim.system import topology as bond_graph
from tisim.system.elements import element_with_mass

_FLAG = re.compile(r"^%FLAG\s+(\S+)", re.MULTILINE)
# From the first of those that every file has to the last that the energy needs.
_ALWAYS_THERE = ("POINTERS", "RESIDUE_POINTER", "BONDS_WITHOUT_HYDROGEN", "EXCLUDED_ATOMS_LIST", "HBOND_BCOEF")
_REFUSED = {
    "AMOEBA_FORCEFIELD": "AMOEBA's parameters in a prmtop; give a PDB file and force_field=",
    "LES_NTYP": "locally enhanced sampling",
}


class Topology(app.AmberPrmtopFile):  # type: ignore[misc]
    """`names` are those of the file, which OpenMM's `topology` has standard ones for."""

    def __init__(self, path: Path, copy: Path, vectors: Any) -> None:
        flags = _FLAG.findall(copy.read_text())
        for flag in _REFUSED.keys() & flags:
            raise InputError(f"{path}: tisim cannot honour {_REFUSED[flag]}")
        for flag in _ALWAYS_THERE:
            if flag not in flags:
                raise InputError(f"{path} has no %FLAG {flag}; is it {'cut short' if flags else 'a prmtop file'}?")
        super().__init__(str(copy), periodicBoxVectors=vectors)
        sections = self._prmtop._raw_data
        if any(map(int, sections.get("IPOL", ()))):
            raise InputError(f"{path}: tisim cannot honour AMBER's polarizable force fields, which IPOL asks for")
        if "ATOMIC_NUMBER" not in sections:  # OpenMM has guessed from the names, and takes a haem's NA for sodium
            for atom, mass in zip(self.topology.atoms(), sections["MASS"], strict=True):
                if symbol := element_with_mass(float(mass)):
                    atom.element = self.elements[atom.index] = app.element.get_by_symbol(symbol)
        self.names = self._names(sections)

    def createSystem(self, **options: Any) -> Any:
        if options["constraints"] and not options["rigidWater"] and self._has_triangular_water():
            raise InputError(
                "its water has a bond between the hydrogens, so only constraints='none' leaves it flexible"
            )
        made = super().createSystem(**options)
        for atom, mass in enumerate(self._prmtop.getMasses()):
            if not mass and not made.isVirtualSite(atom):
                name, residue = (self.names[field][atom] for field in ("names", "residue_names"))
                raise InputError(f"atom {atom + 1}, {name} of {residue}, has no mass; only water may have extra points")
        return made

    def _has_triangular_water(self) -> bool:
        hydrogen = app.element.hydrogen
        return any(self.elements[i] is self.elements[j] is hydrogen for i, j, *_ in self._prmtop.getBondsWithH())

    def _names(self, sections: dict[str, list[str]]) -> dict[str, Any]:
        residues = np.array([atom.residue.index for atom in self.topology.atoms()])
        bonds = np.array([(first.index, second.index) for first, second in self.topology.bonds()], np.int64)
        molecules = bond_graph.bonded_clusters(bonds.reshape(-1, 2), len(residues))
        return {
            "names": sections["ATOM_NAME"],
            "residue_names": np.array(sections["RESIDUE_LABEL"])[residues],
            "chains": written_names.lettered_polymers(molecules, residues),
        }
