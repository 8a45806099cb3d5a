"""Splits a LAMMPS data file into its header's values and its sections."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.lammps.shared import MOST_TYPES
from tisim.formats.text import Passage
from tisim.system import arguments
from tisim.system.arguments import MAX_ATOMS

# The header's count of each section's rows.
_COUNTED_BY = {
    "Atoms": "atoms",
    "Velocities": "atoms",
    "Masses": "atom types",
    "Atom Type Labels": "atom types",
    "Bonds": "bonds",
    "Angles": "angles",
    "Dihedrals": "dihedrals",
    "Impropers": "impropers",
    "Ellipsoids": "ellipsoids",
    "Lines": "lines",
    "Triangles": "triangles",
    "CMAP": "crossterms",
}
_OPTIONAL = ("Velocities", "Masses", "Atom Type Labels")
_TERMS = ("Bond", "Angle", "Dihedral", "Improper")
_CROSS_TERMS = ("BondBond", "BondAngle", "MiddleBondTorsion", "EndBondTorsion", "AngleTorsion", "AngleAngleTorsion")
_SECTIONS = {
    name.lower(): name
    for name in (
        *_COUNTED_BY,
        *(f"{term} Type Labels" for term in _TERMS),
        *(f"{term} Coeffs" for term in ("Pair", "PairIJ", *_TERMS, *_CROSS_TERMS, "BondBond13", "AngleAngle")),
    )
}
_COUNTS = {
    *_COUNTED_BY.values(),
    *(f"{term.lower()} types" for term in _TERMS),
    *(f"extra {term.lower()} per atom" for term in (*_TERMS, "special")),
}
_BOUNDS = ("xlo xhi", "ylo yhi", "zlo zhi")
_TILTS = "xy xz yz"
_EDGES = ("avec", "bvec", "cvec")
_BOX_WIDTHS = {**dict.fromkeys(_BOUNDS, 2), **dict.fromkeys((_TILTS, *_EDGES, "abc origin"), 3)}

# A line of words alone. Every row of a section has a number, even where it starts with a type label.
_HEADING = re.compile(r"\n[ \t]*([A-Za-z][A-Za-z \t]*|(?i:BondBond13[ \t]+Coeffs)[ \t]*)(?:#(.*))?(?![^\n])")
_EMPTY_LINE = re.compile(r"\n(?![0-9])[^\S\n]*(?![^#\n])")
_CHUNK = 2**18  # characters


@dataclass(frozen=True)
class _Lines:
    """The lines of content[start:end], split a chunk at a time, since millions of strings take long to allocate."""

    content: str
    start: int
    end: int

    def __iter__(self) -> Iterator[str]:
        return itertools.chain.from_iterable(self._chunks())

    def _chunks(self) -> Iterator[list[str]]:
        start = self.start
        while (stop := self.content.find("\n", start + _CHUNK, self.end)) >= 0:
            yield self.content[start:stop].split("\n")
            start = stop + 1
        yield self.content[start : self.end].split("\n")


@dataclass(frozen=True)
class Section:
    line: int
    row_count: int
    comment: str
    body: Passage


@dataclass
class DataFile:
    path: Path
    title: str = ""
    counts: dict[str, int] = field(default_factory=dict)
    box_values: dict[str, list[float]] = field(default_factory=dict)
    header_lines: dict[str, int] = field(default_factory=dict)
    sections: dict[str, Section] = field(default_factory=dict)

    def box(self) -> Floats:
        values = self.box_values
        general = any(key in values for key in _EDGES)
        for key in _EDGES if general else _BOUNDS:
            if key not in values:
                raise InputError(f"{self.path}: the header has no '{key}' line, so the box is unknown")
        if general:
            for key in values.keys() & {*_BOUNDS, _TILTS}:
                raise text.fault(self.path, self.header_lines[key], f"'{key}' cannot be combined with avec, bvec, cvec")
            box = np.array([values[key] for key in _EDGES])
        else:
            box = np.diag([values[key][1] - values[key][0] for key in _BOUNDS])
            box[np.tril_indices(3, -1)] = values.get(_TILTS, 0)
        with text.blamed_on(self.path, min(self.header_lines[key] for key in values)):
            arguments.box(box)
        return box


def split_data_file(path: Path) -> DataFile:
    content = text.content_of(path)
    title = re.match(r"\s*(.*)", content)
    assert title is not None
    headings = list(_HEADING.finditer(content, title.end()))
    ends = [heading.start() for heading in headings] + [len(content)]

    data = DataFile(path, title[1])
    line = content.count("\n", 0, title.end()) + 1
    header = content[title.start(1) : ends[0]].split("\n")
    # LAMMPS skips line 1, so what follows a blank line 1 may be the header already.
    if line == 1 or not _is_header_line(header[0]):
        header[0] = ""
    for number, words in Passage(path, line, header).rows():
        with text.blamed_on(path, number):
            _take_header_line(data, number, words)
    line += len(header)

    for heading, end in zip(headings, ends[1:], strict=True):
        name = _SECTIONS.get(" ".join(heading[1].lower().split()))
        if name is None:
            raise text.fault(path, line, f"{text.quoted(heading[1])} is not a section of a LAMMPS data file")
        if name in data.sections:
            raise text.fault(path, line, f"a second {name} section; the first is on line {data.sections[name].line}")
        below = content.count("\n", heading.end(), end)
        row_count = below - len(_EMPTY_LINE.findall(content, heading.end(), end))
        body = Passage(path, line, _Lines(content, heading.end(), end))
        data.sections[name] = Section(line, row_count, heading[2] or "", body)
        line += 1 + below
    _check_counts(data)
    return data


def _numbers_and_key(words: list[str]) -> tuple[list[str], str]:
    first_word = next((at for at, word in enumerate(words) if word[0].isalpha()), len(words))
    return words[:first_word], " ".join(words[first_word:]).lower()


def _is_header_line(line: str) -> bool:
    key = _numbers_and_key(line.partition("#")[0].split())[1]
    return key in _COUNTS or key in _BOX_WIDTHS


def _take_header_line(data: DataFile, line: int, words: list[str]) -> None:
    numbers, key = _numbers_and_key(words)
    if len(numbers) != (1 if key in _COUNTS else _BOX_WIDTHS.get(key)):
        raise InputError(f"{text.quoted(' '.join(words))} is not a header line such as '8 atoms' or '0 5 xlo xhi'")
    if key in data.header_lines:
        raise InputError(f"'{key}' was already given on line {data.header_lines[key]}")
    data.header_lines[key] = line
    if key in _COUNTS:
        count = data.counts[key] = text.integer(numbers[0], f"the count of {key}")
        least = int(key in ("atoms", "atom types"))
        most = MOST_TYPES if key.endswith("types") else MAX_ATOMS if key == "atoms" else 16 * MAX_ATOMS
        if not least <= count <= most:
            raise InputError(f"the count of {key} must be from {least} to {most:,}, not {count:,}")
    else:
        values = data.box_values[key] = [text.real(word, key) for word in numbers]
        if key in _BOUNDS and values[0] >= values[1]:
            raise InputError(f"the box's lower bound, {values[0]}, must be below its upper bound, {values[1]}")


def _check_counts(data: DataFile) -> None:
    for key in ("atoms", "atom types"):
        if key not in data.counts:
            raise InputError(f"{data.path}: the header has no 'N {key}' line (line 1 is a title, and is skipped)")
    for name, key in _COUNTED_BY.items():
        promised, section = data.counts.get(key, 0), data.sections.get(name)
        if section is not None:
            found = section.row_count
            if found != promised:
                raise text.fault(
                    data.path, section.line, f"{name} has {found} rows, but the header says {promised} {key}"
                )
        elif promised and name not in _OPTIONAL:
            raise text.fault(data.path, data.header_lines[key], f"{promised} {key}, but the file has no {name} section")
