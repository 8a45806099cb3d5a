"""Splits a PSF file into its sections, and checks that it is whole and holds nothing that would be passed over."""

import re
from dataclasses import dataclass
from pathlib import Path

from tisim.errors import InputError
from tisim.formats import text

_HEADING = re.compile(r"\s*(\d[\d\s]*)!\s*([A-Za-z]\w*)")
_CHARGE = re.compile(r"[+-]?\d*\.\d+(?:[eE][+-]?\d+)?")
_ALWAYS_THERE = ("NATOM", "NBOND", "NTHETA", "NPHI", "NIMPHI")
RESIDUE_NAME, NAME, TYPE, MASS, _FIXED = 3, 4, 5, 7, 8  # among an atom's words


@dataclass(frozen=True)
class Section:
    line: int
    counts: list[int]
    rows: list[list[str]]


def read_sections(path: Path) -> dict[str, Section]:
    """By the first word of their headings, such as NATOM."""
    sections: dict[str, Section] = {}
    rows: list[list[str]] = []
    with text.opened(path) as file:
        flags = file.readline().upper().split()
        if flags[:1] != ["PSF"]:
            raise InputError(f"{path} does not start with PSF, as such a file must")
        for number, line in enumerate(file, 2):
            if heading := _HEADING.match(line):
                rows = []
                sections[heading[2].upper()] = Section(number, list(map(int, heading[1].split())), rows)
            elif words := line.split():
                rows.append(words)
    if "DRUDE" in flags:
        raise InputError(f"{path} has Drude particles, which tisim cannot honour")
    for name in _ALWAYS_THERE:
        if name not in sections:
            raise InputError(f"{path} has no !{name} section; is it cut short?")
    if "NNB" in sections and sections["NNB"].counts[0]:
        raise text.fault(path, sections["NNB"].line, "tisim cannot honour a PSF's explicit exclusions")
    if "CMAP" in flags and "NCRTERM" not in sections:
        text.warn(path, "its first line promises CMAP, but it has no !NCRTERM section; is it cut short?")
    _check_atoms(path, sections["NATOM"])
    return sections


def _check_atoms(path: Path, atoms: Section) -> None:
    if len(atoms.rows) != atoms.counts[0]:
        raise text.fault(path, atoms.line, f"there are to be {atoms.counts[0]:,} atoms, but {len(atoms.rows):,} follow")
    for row in atoms.rows:
        if len(row) <= MASS or not text.is_real(row[MASS]) or _CHARGE.fullmatch(row[TYPE]):  # a blank shifts them
            raise InputError(
                f"{path}: an atom needs a number, segment, residue number, residue name, name, type, charge and mass, "
                f"unlike {text.quoted(' '.join(row))}"
            )
    if fixed := sum(row[_FIXED : _FIXED + 1] == ["1"] for row in atoms.rows):
        text.warn(path, f"it marks {fixed:,} of its atoms as fixed, but they will move unless the Dynamics fixes them")
