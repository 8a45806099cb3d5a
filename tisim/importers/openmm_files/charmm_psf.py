"""OpenMM's reader of PSF files, kept from judging atoms by their names. This module needs OpenMM."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from openmm import app

from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.molecular import psf

# The sections that add to the energy, as OpenMM spells their headings.
_HEADINGS = {name: name for name in ("NATOM", "NBOND", "NTHETA", "NPHI", "NIMPHI", "NCRTERM")} | {
    "NUMLP": "NUMLP NUMLPH"
}
_TAKEN_FOR_SITES = ("D", "LP", "OM")  # OpenMM drops the bonds of atoms whose names start so


class Topology(app.CharmmPsfFile):  # type: ignore[misc]
    """`names` are those of the file, which OpenMM's `topology` has standard ones for."""

    def __init__(self, path: Path, copy: Path, vectors: Any, parameters: Any) -> None:
        sections = psf.read_sections(path)
        atoms = sections["NATOM"].rows
        _check_types(path, atoms, parameters)
        self.names = {
            "names": [atom[psf.NAME] for atom in atoms],
            "residue_names": [atom[psf.RESIDUE_NAME] for atom in atoms],
        }
        for atom in atoms:
            if atom[psf.NAME].upper().startswith(_TAKEN_FOR_SITES) and text.real(atom[psf.MASS], "a mass"):
                atom[psf.NAME] = f"X{atom[psf.NAME]}"
        lines = ["PSF"]
        for name in sections.keys() & _HEADINGS:
            heading = [*map(str, sections[name].counts), f"!{_HEADINGS[name]}"]
            lines += map(" ".join, [[], heading, *sections[name].rows])
        copy.write_text("\n".join([*lines, ""]), errors="replace")  # in the encoding that OpenMM will assume
        super().__init__(str(copy), periodicBoxVectors=vectors)


def _check_types(path: Path, atoms: list[list[str]], parameters: Any) -> None:
    """CHARMM's older PSFs give each type by the number in its MASS line."""
    numbered = defaultdict(list)
    for name, number in parameters.atom_types_tuple:
        numbered[str(number)].append(name)
    for label, atom in {atom[psf.TYPE].upper(): atom for atom in reversed(atoms)}.items():
        owner = f"{path}: atom {atom[0]}, {atom[psf.NAME]} of {atom[psf.RESIDUE_NAME]}, has the type {label}"
        names = numbered[label] if text.is_integer(label) else [label] * (label in parameters.atom_types_str)
        if len(names) != 1:
            cause = f"is the number of both {' and '.join(names[:2])}" if names else "no file has a MASS line for"
            advice = "; a PSF that numbers its types needs the very files that it was made with" * label.isdigit()
            raise InputError(f"{owner}, which {cause}{advice}")
        if parameters.atom_types_str[names[0]].epsilon is None:
            raise InputError(f"{owner}, which no file has a NONBONDED line for")
