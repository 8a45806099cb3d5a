"""GROMACS's gro and CHARMM's crd files. They name atoms but not their elements, so they need a topology."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.text import Line
from tisim.units import nm

_GRO_NUMBERS = 20  # the column at which they start
_GRO_BOX = ((0, 1, 2, 0, 0, 1, 1, 2, 2), (0, 1, 2, 1, 2, 0, 2, 0, 1))  # the edge and the axis of each number
# Where the residue's name, the atom's name, x, y, z, the segment, the residue's id and the weight begin.
_CRD_COLUMNS, _EXTENDED_CRD_COLUMNS = (10, 15, 20, 30, 40, 50, 55, 60), (20, 30, 40, 60, 80, 100, 110, 120)
_MOST_PLAIN_CRD_ATOMS = 99_999
_UNPLACED = 9999.0  # CHARMM's mark, in each coordinate


@dataclass(frozen=True)
class Listing:
    """In tisim's units. `labels` are those of a System's names that the file has."""

    positions: Floats
    box: Floats | None
    velocities: Floats | None
    labels: dict[str, Any]


def read_gro(path: Path) -> Listing:
    """The first frame."""
    with text.opened(path) as file:
        lines = itertools.islice(enumerate(file, 1), 1, None)  # after the title
        atoms = _counted_atoms(path, next(lines, None), lines)
        box = _gro_box(path, next(_filled(lines), None))
    # The precision is free, and shows in the distance between decimal points.
    number, line = atoms[0]
    points = [column for column, letter in enumerate(line) if letter == "." and column >= _GRO_NUMBERS]
    if len(points) not in (3, 6):
        raise text.fault(path, number, f"expected x, y, z and perhaps a velocity, not {text.quoted(line)}")
    width = points[1] - points[0]
    starts = range(_GRO_NUMBERS, _GRO_NUMBERS + width * len(points) + 1, width)
    values = _numbers(path, atoms, list(starts)) * nm
    labels = {
        "names": _words(atoms, 10, 15),
        "residue_names": _words(atoms, 5, 10),
        "residue_numbers": _residue_numbers(path, atoms, _words(atoms, 0, 5)),
    }
    return Listing(values[:, :3], box, values[:, 3:] if len(points) == 6 else None, labels)


def read_crd(path: Path) -> Listing:
    """CHARMM's card format, plain or extended."""
    with text.opened(path) as file:
        lines = (line for line in _filled(enumerate(file, 1)) if not line[1].startswith("*"))
        header = next(lines, None)
        atoms = _counted_atoms(path, header, lines)
    assert header is not None
    is_extended = "EXT" in header[1].upper() or len(atoms) > _MOST_PLAIN_CRD_ATOMS
    residue, name, *coordinates, segment, identifier, weight = _EXTENDED_CRD_COLUMNS if is_extended else _CRD_COLUMNS
    positions = _numbers(path, atoms, [*coordinates, segment])
    if (unplaced := (positions == _UNPLACED).all(axis=1)).any():
        raise text.fault(path, atoms[unplaced.argmax()][0], "this atom has not been placed; build it first")
    identifiers = _words(atoms, identifier, weight)
    codes = [word[-1:] * word[-1:].isalpha() for word in identifiers]
    labels = {
        "names": _words(atoms, name, coordinates[0]),
        "residue_names": _words(atoms, residue, name),
        "residue_numbers": _residue_numbers(path, atoms, list(map(str.removesuffix, identifiers, codes))),
        "insertion_codes": codes,
        "chains": _words(atoms, segment, identifier),
    }
    return Listing(positions, None, None, labels)


def _filled(lines: Iterator[Line]) -> Iterator[Line]:
    return (line for line in lines if line[1].strip())


def _counted_atoms(path: Path, header: Line | None, lines: Iterator[Line]) -> list[Line]:
    if header is None:
        raise InputError(f"{path} is empty: it holds no atoms")
    with text.blamed_on(path, header[0]):
        count = text.integer((header[1].split() or [""])[0], "the number of atoms")
        if count < 1:
            raise InputError(f"the number of atoms must be positive, not {count}")
        atoms = list(itertools.islice(_filled(lines), count))
        if len(atoms) < count:
            raise InputError(f"there are to be {count:,} atoms, but the file ends {len(atoms):,} lines later")
    return atoms


def _words(atoms: list[Line], start: int, end: int) -> list[str]:
    return ["".join(line[start:end].split()) for _, line in atoms]


def _numbers(path: Path, atoms: list[Line], bounds: list[int]) -> Floats:
    spans, name = list(itertools.pairwise(bounds)), f"each field of columns {bounds[0] + 1} to {bounds[-1]}"
    rows = []
    for number, line in atoms:
        with text.blamed_on(path, number):
            if len(line.rstrip()) < bounds[-1]:
                raise InputError(f"an atom's numbers must reach column {bounds[-1]}, unlike {text.quoted(line)}")
            rows.append([text.real(line[start:end].strip(), name) for start, end in spans])
    return np.array(rows)


def _residue_numbers(path: Path, atoms: list[Line], words: list[str]) -> list[int]:
    for (number, _), word in zip(atoms, words, strict=True):
        if not text.is_integer(word):
            raise text.fault(path, number, f"a residue's number must be a whole number, not {text.quoted(word)}")
    return list(map(int, words))


def _gro_box(path: Path, line: Line | None) -> Floats | None:
    if line is None:
        raise InputError(f"{path} ends without its box")
    number, words = line[0], line[1].split()
    if len(words) not in (3, 9) or not all(map(text.is_real, words)):
        cause = f"expected the 3 or 9 numbers of the box, not {text.quoted(line[1])}; is the count on line 2 right?"
        raise text.fault(path, number, cause)
    box = np.zeros((3, 3))
    box[_GRO_BOX] = np.pad(text.reals(path, (number, words), "the box", len(words)), (0, 9 - len(words)))
    return box * nm if box.any() else None
