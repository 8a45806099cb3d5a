"""Reads PDB files, with their names, residues, chains and bonds."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import cells, text
from tisim.formats.frames import FoundFrame, Frame, Hints
from tisim.formats.pdb.elements import DEUTERIUM, element_in
from tisim.formats.text import Line, TruncatedError
from tisim.system import System
from tisim.system.chemistry import WATERS
from tisim.system.elements import NO_ELEMENT

_LAST_DECIMAL_RESIDUE = 9999
_MASSES = {DEUTERIUM: 2.01410177812, NO_ELEMENT: 0.0}
_CLOCK = re.compile(r"\bt=\s*(\S+)\s+step=\s*(\d{1,18})\b")  # as GROMACS titles its frames


@dataclass
class _Model:
    cell: Line | None = None
    title: str = ""
    atoms: list[Line] = field(default_factory=list)


def frames(path: Path, hints: Hints) -> Iterator[FoundFrame]:
    # The bonds of all models come at the end of the file.
    connections = [(number, line) for number, line, record in _records(path) if record == "CONECT"]
    for model in _models(path):
        yield functools.partial(_parsed, path, model, connections, hints)


def _records(path: Path) -> Iterator[tuple[int, str, str]]:
    with text.opened(path) as file:
        for number, line in enumerate(file, 1):
            record = line[:6].upper().rstrip()
            # A serial number of six digits runs into the record's name.
            yield number, line.rstrip("\n"), "ATOM" if record[:4] == "ATOM" or record == "HETATM" else record


def _models(path: Path) -> Iterator[_Model]:
    model, first_count = _Model(), 0
    for number, line, record in _records(path):
        if record == "ATOM":
            model.atoms.append((number, line))
        elif record in ("END", "ENDMDL", "MODEL") and model.atoms:
            yield model
            model, first_count = _Model(model.cell), first_count or len(model.atoms)  # one cell may serve all models
        elif record == "CRYST1":
            model.cell = number, line
        elif record == "TITLE":
            model.title = line
        elif line.upper().split()[:1] in (["ATOM"], ["HETATM"], ["CRYST1"], ["CONECT"]) and record != "CONECT":
            raise text.fault(path, number, "a record must start in column 1")
    if model.atoms and len(model.atoms) < first_count:
        raise TruncatedError(
            f"{path}, line {model.atoms[0][0]}: the first model has {first_count} atoms, but the file ends after "
            f"{len(model.atoms)} of this one"
        )
    if model.atoms:
        yield model


def _parsed(path: Path, model: _Model, connections: list[Line], hints: Hints) -> Frame:
    positions = _positions(path, model.atoms)
    kept = _at_first_locations(path, model.atoms)
    atoms = [(number, line.ljust(80)) for (number, line), keep in zip(model.atoms, kept, strict=True) if keep]
    lines = [line for _, line in atoms]
    symbols = np.array(_symbols(path, atoms))
    chains = [line[21].strip() or line[72:76].strip() for line in lines]
    numbers, codes = _residue_numbers(path, atoms, chains)
    box, bonds = _box(path, model.cell), _bonds(path, connections, model.atoms, kept)
    with text.blamed_on(path):
        system = System(
            np.where(symbols == DEUTERIUM, "H", symbols),
            positions[kept],
            box,
            hints.periodic or True,
            masses={NO_ELEMENT: _MASSES[NO_ELEMENT]} if NO_ELEMENT in symbols else None,
            bonds=bonds,
            names=[line[12:16].replace(" ", "") for line in lines],
            residue_names=[line[17:21].replace(" ", "") for line in lines],
            residue_numbers=numbers,
            insertion_codes=codes,
            chains=[chain.replace(" ", "") for chain in chains],
        )
    if DEUTERIUM in symbols:
        system = system.replace(masses=np.where(symbols == DEUTERIUM, _MASSES[DEUTERIUM], system.masses))
    clock = _CLOCK.search(model.title)
    if clock is None or not text.is_real(clock[1]):
        return Frame(system, None, None)
    with text.blamed_on(path):
        return Frame(system, int(clock[2]), text.real(clock[1], "the time in the title"))


def _positions(path: Path, atoms: list[Line]) -> Floats:
    rows = []
    for number, line in atoms:
        words = [line[start : start + 8].strip() for start in (30, 38, 46)]
        if len(line) < 54 or "\t" in line[:54] or not all(map(text.is_real, words)):
            raise text.fault(path, number, f"columns 31 to 54 must hold x, y and z, not {text.quoted(line[30:54])}")
        rows.append([float(word.lower().replace("d", "e")) for word in words])
    return np.array(rows)


def _at_first_locations(path: Path, atoms: list[Line]) -> list[bool]:
    """A residue with alternate locations is kept at the first of them."""
    first: dict[str, str] = {}
    kept = [line[16] == " " or first.setdefault(line[21:27], line[16]) == line[16] for _, line in atoms]
    if not all(kept):
        line = atoms[kept.index(False)][0]
        text.warn(path, f"{kept.count(False)} alternate locations, as on line {line}, are left out; the first is read")
    return kept


def _symbols(path: Path, atoms: list[Line]) -> list[str]:
    symbols, doubts = [], {}
    for number, line in atoms:
        name, residue = line[12:16], line[17:21].strip()
        try:
            symbol, in_doubt = element_in(line[76:78], name, residue)
        except InputError as error:
            raise text.fault(path, number, str(error)) from None
        if in_doubt and "element" not in doubts:
            doubts["element"] = f"line {number} has no element in columns 77-78, so {name.strip()} is read as {symbol}"
        if symbol == NO_ELEMENT and residue not in WATERS and "mass" not in doubts:
            doubts["mass"] = f"atoms of no element, as on line {number}, get no mass; set it with replace(masses=...)"
        symbols.append(symbol)
    for doubt in doubts.values():
        text.warn(path, doubt)
    return symbols


def _residue_numbers(path: Path, atoms: list[Line], chains: list[str]) -> tuple[list[int], list[str]]:
    numbers, codes = [], []
    residue, code, last = 0, "", ("", "")
    for (number, line), chain in zip(atoms, chains, strict=True):
        if (line[22:27], chain) != last:
            # CHARMM and NAMD let the number run into the column of the insertion code.
            digits, code = (line[22:27].strip(), "") if line[26].isdigit() else (line[22:26].strip(), line[26].strip())
            if residue >= _LAST_DECIMAL_RESIDUE and chain == last[1] and len(digits) < 5:
                # Programs go on from here in hexadecimal, in base 36 or from 0.
                residue += line[22:26] != last[0][:4]
            else:
                with text.blamed_on(path, number):
                    residue = text.integer(digits or "0", "the residue number in columns 23-26")
            last = line[22:27], chain
        numbers.append(residue)
        codes.append(code)
    return numbers, codes


def _box(path: Path, cell: Line | None) -> Floats | None:
    if cell is None:
        return None
    number, line = cell
    with text.blamed_on(path, number):
        spans = ((6, 15), (15, 24), (24, 33), (33, 40), (40, 47), (47, 54))
        values = [text.real(line[start:end].strip(), "each length and angle of CRYST1") for start, end in spans]
        if values[:3] in ([0, 0, 0], [1, 1, 1]):  # these stand for no cell
            return None
        if (box := cells.from_angles(np.array(values[:3]), np.array(values[3:]))) is None:
            raise InputError(f"CRYST1's lengths and angles, {values}, make no cell")
        return box


def _bonds(path: Path, connections: list[Line], atoms: list[Line], kept: list[bool]) -> list[tuple[int, int]]:
    if not connections:
        return []
    places: dict[str, list[int]] = {}
    for (_, line), keep, place in zip(atoms, kept, np.cumsum(kept).tolist(), strict=True):
        places.setdefault(line[6:11].strip(), []).extend([place - 1] * keep)
    bonds: set[tuple[int, int]] = set()
    doubt = ""
    for number, line in connections:
        serials = [serial for start in range(6, 31, 5) if (serial := line[start : start + 5].strip())]
        unclear = [serial for serial in serials if serial not in places or len(places[serial]) > 1]
        if unclear and not doubt:
            having = "several atoms have" if unclear[0] in places else "no atom has"
            doubt = f"CONECT on line {number} names {text.quoted(unclear[0])}, and {having} that serial number"
        ends = [[] if serial in unclear else places[serial] for serial in serials]
        bonds |= {(min(i, j), max(i, j)) for others in ends[1:] for i in ends[0] for j in others if i != j}
    if doubt:
        text.warn(path, f"{doubt}; such bonds are left out")
    return sorted(bonds)
