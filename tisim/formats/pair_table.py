"""Tabulated pair potentials, in the files of LAMMPS's `pair_style table`."""

import itertools
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tisim import checks, units
from tisim.checks import Floats, frozen
from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.text import PathLike, Row

_COLUMNS = (("index", float), ("r", float), ("energy", float), ("force", float))
_ENERGY_UNITS = {"metal": 1.0, "real": units.kcal_per_mol, "lj": 1.0}
_VALUE_COUNTS = {"N": 1, "R": 2, "RSQ": 2, "FPRIME": 2}
# In Å; more than a column of distances loses by being printed with few digits.
_ROUNDING = 1e-3


@dataclass(frozen=True, eq=False)
class PairTableData:
    """One table of a file, as read-only arrays of two or more points.

    Attributes:
        r: increasing distances, in Å.
        energy: in eV.
        force: −dE/dr, in eV/Å.
    """

    r: Floats
    energy: Floats
    force: Floats


@dataclass(frozen=True)
class _Section:
    keyword: str
    parameters: Row
    rows: list[Row]


def read_pair_table(path: PathLike, keyword: str | None = None) -> PairTableData:
    """Reads the table under `keyword`, which a file with only one table does not need. The file may be gzipped."""
    path = text.as_path(path)
    lines = text.content_of(path).split("\n")
    section = _chosen(path, _sections(path, list(text.Passage(path, 1, lines).rows())), keyword)
    line = section.parameters[0]
    energy_unit = _energy_unit(path, lines[:line])
    with text.blamed_on(path, line):
        parameters = _parameters(section.parameters[1])
        count = checks.integer("N", parameters["N"][0], at_least=2)

    rows = section.rows
    body = text.Passage(path, line + 1, lines[line : rows[:count][-1][0] if rows else line])
    table = body.table(_COLUMNS)
    if len(rows) < count:
        raise text.fault(path, rows[-1][0] if rows else line, f"the table ends after {len(rows)} of its {count} rows")
    for surplus, words in rows[count:]:
        if text.is_real(words[0]):
            raise text.fault(path, surplus, f"this row is past the table's end, since line {line} says N {count}")
    r = _distances(body, table["r"], parameters)
    return PairTableData(frozen(r), frozen(table["energy"] * energy_unit), frozen(table["force"] * energy_unit))


def _sections(path: Path, rows: list[Row]) -> list[_Section]:
    # A keyword can be any word, so a section is known by its second row.
    starts = [at for at, (_, words) in enumerate(rows[1:]) if _gives_parameters(words)]
    if not starts:
        raise InputError(f"{path} has no pair table: a line with its keyword, one such as 'N 500', and then the rows")
    return [
        _Section(rows[start][1][0], rows[start + 1], rows[start + 2 : end])
        for start, end in itertools.pairwise([*starts, len(rows)])
    ]


def _gives_parameters(words: list[str]) -> bool:
    return len(words) >= 2 and words[0].upper() in (*_VALUE_COUNTS, "BITMAP") and text.is_real(words[1])


def _chosen(path: Path, sections: list[_Section], keyword: str | None) -> _Section:
    known = ", ".join(text.quoted(section.keyword) for section in sections)
    if keyword is None and len(sections) > 1:
        raise InputError(f"{path} has {len(sections)} tables; choose one with keyword=, from {known}")
    matches = [section for section in sections if keyword in (None, section.keyword)]
    if not matches:
        raise InputError(f"{path} has no table {keyword!r}; it has {known}")
    if len(matches) > 1:
        text.warn(path, f"{len(matches)} tables are named {keyword!r}; the first is used, as in LAMMPS")
    return matches[0]


def _energy_unit(path: Path, lines_above: list[str]) -> float:
    for number, line in enumerate(lines_above, 1):
        if tag := re.search(r"\bUNITS:\s*(\w+)", line, re.IGNORECASE if number == 1 else 0):
            if tag[1].lower() not in _ENERGY_UNITS:
                raise text.fault(path, number, f"the table is in {tag[1]} units; tisim reads metal, real and lj")
            return _ENERGY_UNITS[tag[1].lower()]
    return 1.0


def _parameters(words: list[str]) -> dict[str, list[float]]:
    found: dict[str, list[float]] = {}
    while words:
        name = words[0].upper()
        if name == "BITMAP":
            raise InputError("BITMAP tables are not read; write the table with R or RSQ spacing")
        if name not in _VALUE_COUNTS:
            raise InputError(f"a pair table's parameters are N, R, RSQ and FPRIME, not {text.quoted(words[0])}")
        end = 1 + _VALUE_COUNTS[name]
        if len(words) < end:
            raise InputError(f"{name} needs {end - 1} values, and has {len(words) - 1}")
        found[name], words = [text.real(word, f"a value of {name}") for word in words[1:end]], words[end:]
        if name in ("R", "RSQ") and not 0 <= found[name][0] < found[name][1]:
            raise InputError(f"{name} must give a first distance of 0 or more and a larger last one, not {found[name]}")
    if "N" not in found:
        raise InputError("N, the number of rows, is missing")
    if "R" in found and "RSQ" in found:
        raise InputError("R and RSQ cannot both give the spacing")
    return found


def _distances(body: text.Passage, listed: Floats, parameters: dict[str, list[float]]) -> Floats:
    """R and RSQ override the column of distances, as they do in LAMMPS."""
    r, steps = listed.copy(), np.linspace(0, 1, len(listed))
    if "R" in parameters:
        r = np.interp(steps, (0, 1), parameters["R"])
    elif "RSQ" in parameters:
        first, last = parameters["RSQ"]
        r = np.hypot(first * np.sqrt(1 - steps), last * np.sqrt(steps))
    body.refuse_rows(r < 0, lambda row: f"r is {r[row]}, which is negative")
    body.refuse_rows(np.diff(r, prepend=-1) <= 0, lambda row: f"r must increase, but {r[row]} follows {r[row - 1]}")
    differs = (listed < r - _ROUNDING) | (listed > r + _ROUNDING)
    if differs.any():
        row = int(differs.argmax())
        cause = f"line {body.line_of(row)} has r = {listed[row]:g}, where the spacing above the table gives {r[row]:g}"
        text.warn(body.path, f"{cause}; that spacing is used, as in LAMMPS")
    return r
