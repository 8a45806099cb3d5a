"""POSCAR and CIF files. ASE parses them, once they are tidy and clear of what it would misread."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.frames import FoundFrame, Frame, Hints
from tisim.system import System, arguments
from tisim.system.elements import element_of, with_symbol_case

_FORTRAN_EXPONENT = re.compile(r"(?<!\S)([+-]?(?:\d+\.\d*|\.\d+|\d+))[dD]([+-]?\d+)(?!\S)")
_LETTERS = re.compile("[A-Za-z]*")
_POSCAR_SPECIES_ROW = 4  # below the scale and the three edges


def poscar_frames(path: Path, hints: Hints) -> Iterator[FoundFrame]:
    from ase.io.vasp import read_vasp

    content = _tidy_poscar(path, text.content_of(path).split("\n"), hints.species)
    with _read_by_ase(path, "POSCAR"):
        atoms = read_vasp(io.StringIO(content))
    yield _found(path, atoms, hints)


def cif_frames(path: Path, hints: Hints) -> Iterator[FoundFrame]:
    from ase.io.cif import CIFBlock, parse_cif

    lines = (line for line in text.content_of(path).split("\n") if line.lstrip()[:1] not in ("", "#"))
    content = _FORTRAN_EXPONENT.sub(r"\1e\2", "\n".join(lines))
    with _read_by_ase(path, "CIF"):
        blocks = [CIFBlock(block.name, _tidy_sites(dict(block))) for block in parse_cif(io.StringIO(content))]
        structures = [block.get_atoms() for block in blocks if block.has_structure()]
    for atoms in structures:
        yield _found(path, atoms, hints)


@contextmanager
def _read_by_ase(path: Path, kind: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.filterwarnings("error", "Wrong number")  # of values in a CIF's row, which ASE would drop
            yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
        raise InputError(f"{path}: ASE cannot read it as {kind} ({cause})") from error


def _found(path: Path, atoms: Any, hints: Hints) -> FoundFrame:
    def parsed() -> Frame:
        with text.blamed_on(path):
            system = System.from_ase(atoms)
            return Frame(system.replace(periodic=hints.periodic) if hints.periodic else system, None, None)

    return parsed


def _tidy_poscar(path: Path, lines: list[str], species: tuple[str, ...] | None) -> str:
    lines = [lines[0], *(_FORTRAN_EXPONENT.sub(r"\1e\2", line.partition("!")[0]) for line in lines[1:])]
    rows = list(text.Passage(path, 2, lines[1:]).rows())
    if len(rows) < _POSCAR_SPECIES_ROW + 3:
        raise text.fault(path, len(lines), "the file ends before the atoms of a POSCAR")
    line, words = rows[_POSCAR_SPECIES_ROW]
    with text.blamed_on(path, line):
        if not text.is_integer(words[0]):
            if species is not None:
                raise InputError("species= is for files with numbered types, and this one names its species")
            species = tuple(rows.pop(_POSCAR_SPECIES_ROW)[1])
    line, words = rows[_POSCAR_SPECIES_ROW]
    with text.blamed_on(path, line):
        counts = [text.integer(word, "a count of atoms") for word in words]
        total = arguments.atom_count(sum(counts))
        # VASP 4 has no line of elements, and by custom the title lists them. VASP 6 adds a hash, as in Fe_pv/1a2b.
        symbols = [with_symbol_case(re.split("[_/]", word)[0]) for word in species or lines[0].split()]
        if len(symbols) != len(counts) or min(counts) < 0 or any(element_of(word) != word for word in symbols):
            raise InputError(f"{len(counts)} counts need as many chemical symbols, on the line above or as species=")
    first = _POSCAR_SPECIES_ROW + 2 + (rows[_POSCAR_SPECIES_ROW + 1][1][0][0] in "sS")
    if len(rows) < first + total:
        raise text.fault(path, line, f"{total} atoms, but the file ends after {max(len(rows) - first, 0)}")
    for number, words in (*rows[1:_POSCAR_SPECIES_ROW], *rows[first : first + total]):
        if len(words) < 3 or not all(map(text.is_real, words[:3])):
            raise text.fault(path, number, f"expected three numbers, not {text.quoted(' '.join(words))}")
    last = rows[first + total - 1][0]
    if 0 < len(rows) - first - total < total:
        raise text.fault(path, rows[first + total][0], f"what follows the {total} atoms is too short to be velocities")
    kept = [" ".join(words).upper() for _, words in rows[: first + total]]
    kept.insert(_POSCAR_SPECIES_ROW, " ".join(symbols))
    has_velocities = len(rows) > first + total
    return "\n".join(["", *kept, *(lines[last:] if has_velocities else []), ""])


def _tidy_sites(tags: dict[str, Any]) -> dict[str, Any]:
    """ASE would take FE for fluorine, and put a whole atom on a site that is partly filled."""
    labels = tags.get("_atom_site_label", [])
    for label, share in zip(labels, tags.get("_atom_site_occupancy", []), strict=False):
        if isinstance(share, int | float) and share < 0.999:
            raise InputError(f"site {label} has an occupancy of {share}, and a System holds only whole atoms")
    symbols = []
    for word in map(str, tags.get("_atom_site_type_symbol", labels)):
        letters = _LETTERS.findall(word)[0]
        symbol = with_symbol_case(letters)
        if "_atom_site_type_symbol" not in tags and symbol != letters and len(letters) == 2 and element_of(symbol[0]):
            raise InputError(f"site {word} may be {symbol} or {symbol[0]}; add the column _atom_site_type_symbol")
        symbols.append(symbol)
    return tags | {"_atom_site_type_symbol": symbols} if symbols else tags
