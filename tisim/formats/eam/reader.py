"""Reads LAMMPS's `eam` (funcfl), `eam.alloy` (setfl) and `eam.fs` files."""

import itertools
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tisim import checks
from tisim.checks import Floats, frozen
from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.eam.layout import Body, Layout
from tisim.formats.text import PathLike, Row
from tisim.system.elements import element_with_mass, with_symbol_case

# The rounded values that funcfl files were fitted with, and that LAMMPS uses.
_HARTREE = 27.2
_BOHR = 0.529

_FEWEST_POINTS = 5
_MOST_POINTS = 2**24
_LONGEST_HEADER = 100  # rows
_SUPPORTED = "tisim reads eam, eam.alloy and eam.fs files"
_OTHER_KINDS = {".cdeam": "concentration-dependent EAM", ".he": "eam/he", ".adp": "ADP", ".meam": "MEAM"}


@dataclass(frozen=True, eq=False)
class EAMTables:
    """The knots of an EAM potential, as LAMMPS holds them just before it splines them. E is the number of elements.

    Attributes:
        masses: (E,), in u.
        cutoff: in Å.
        dr: knot k of `density` and `r_times_pair` is at k·dr, in Å.
        drho: knot k of `embedding` is at k·drho.
        rho_max: the density past which the embedding energy goes on linearly.
        embedding: (E, nrho), in eV.
        density: (E, E, nr); [a, b] is what an atom of element a contributes at an atom of element b.
        r_times_pair: (E, E, nr), symmetric, in eV Å.
    """

    elements: tuple[str, ...]
    masses: Floats
    cutoff: float
    dr: float
    drho: float
    rho_max: float
    embedding: Floats
    density: Floats
    r_times_pair: Floats


@dataclass(frozen=True)
class _Grid:
    nrho: int
    drho: float
    nr: int
    dr: float
    cutoff: float


def read_eam(path: PathLike) -> EAMTables:
    """Reads an `eam`, `eam.alloy` or `eam.fs` file, plain or gzipped. Its content tells which, whatever its name."""
    path = text.as_path(path)
    lines = text.content_of(path).split("\n")
    units = re.search(r"UNITS:\s*(\w+)", lines[0])
    if units and units[1].lower() != "metal":
        raise text.fault(path, 1, f"the potential is in {units[1]} units, and tisim reads only metal units (eV, Å)")
    rows = list(text.Passage(path, 1, lines).rows())
    at = _find_grid(path, rows)
    grid, body = _grid(path, rows[at]), Body(path, rows[at][0], rows[at + 1 :])
    if _lists_elements(rows[at - 1][1]):
        return _setfl(path, rows[at - 1], grid, body)
    return _funcfl(path, rows[at - 1], grid, body)


def _find_grid(path: Path, rows: list[Row]) -> int:
    """The index of the row "nrho drho nr dr cutoff". It is searched for, since the comments above it are free text."""
    suffix = text.suffix_of(path)
    if suffix in _OTHER_KINDS:
        raise InputError(f"{path} is named as a potential of another kind, {_OTHER_KINDS[suffix]}; {_SUPPORTED}")
    for at, ((_, above), (_, words)) in enumerate(itertools.pairwise(rows[:_LONGEST_HEADER]), 1):
        is_grid = len(words) >= 5 and text.is_integer(words[0]) and text.is_integer(words[2])
        if is_grid and text.is_real(words[1]) and (_lists_elements(above) or _gives_number_and_mass(above)):
            return at
    raise InputError(
        f"{path} has no EAM header: 'nrho drho nr dr cutoff' should be on line 3, below the atomic number and mass, "
        f"or on line 5, below the count and names of the elements; {_SUPPORTED}"
    )


def _lists_elements(words: list[str]) -> bool:
    return len(words) >= 2 and text.is_integer(words[0]) and words[1][0].isalpha()


def _gives_number_and_mass(words: list[str]) -> bool:
    return 2 <= len(words) <= 4 and text.is_integer(words[0]) and text.is_real(words[1])


def _grid(path: Path, row: Row) -> _Grid:
    line, words = row
    with text.blamed_on(path, line):
        if len(words) > 5 and text.is_real(words[5]):
            raise InputError(f"a sixth number after the cutoff marks an eam/he potential; {_SUPPORTED}")
        nrho, nr = (
            checks.integer(name, int(word), at_least=_FEWEST_POINTS, at_most=_MOST_POINTS)
            for name, word in (("nrho", words[0]), ("nr", words[2]))
        )
        drho, dr, cutoff = (
            checks.positive(name, text.real(word, name))
            for name, word in (("drho", words[1]), ("dr", words[3]), ("the cutoff", words[4]))
        )
    return _Grid(nrho, drho, nr, dr, cutoff)


def _funcfl(path: Path, header: Row, grid: _Grid, body: Body) -> EAMTables:
    mass = _mass(path, header)
    with text.blamed_on(path, header[0]):
        element = _funcfl_element(int(header[1][0]), mass)
    layout: Layout = [("the embedding energy", grid.nrho), ("the effective charge", grid.nr), ("the density", grid.nr)]
    tables, _ = body.read([layout], grid.nr)
    # LAMMPS puts these on a grid of (points - 1) knots with the same spacing.
    embedding, charge, density = (table[:-1] for table in tables)
    with np.errstate(over="ignore"), text.blamed_on(path):
        pair = checks.finite_array("the squared effective charge", _HARTREE * _BOHR * charge * charge, (None,))
    return _tables((element,), [mass], grid, (embedding[None], density[None, None], pair[None, None]))


def _funcfl_element(number: int, mass: float) -> str:
    from ase.data import atomic_masses, chemical_symbols

    # LAMMPS ignores the atomic number, so some files hold 0 or 1 there. No isotope is off by a factor of 4.
    if 0 < number < len(chemical_symbols) and 0.25 < mass / atomic_masses[number] < 4:
        return str(chemical_symbols[number])
    element = element_with_mass(mass)
    if element is None:
        raise InputError(f"atomic number {number} and mass {mass:g} fit no element; correct the atomic number")
    return element


def _setfl(path: Path, header: Row, grid: _Grid, body: Body) -> EAMTables:
    line, (count_word, *names) = header
    elements, count = tuple(map(with_symbol_case, names)), len(names)
    if int(count_word) != count or len(set(elements)) != count:
        raise text.fault(
            path, line, f"expected {count_word} different element names, not {text.quoted(' '.join(names))}"
        )
    if count * count * grid.nr > 16 * _MOST_POINTS:
        raise text.fault(path, line, f"{count} elements with {grid.nr} points a table are more than tisim reads")
    # With one element, eam.alloy and eam.fs are the same.
    layouts = [_setfl_layout(elements, grid, densities) for densities in sorted({1, count})]
    tables, element_rows = body.read(layouts, grid.nr)

    lower = np.tril_indices(count)
    own, pair_tables = tables[: -len(lower[0])], tables[-len(lower[0]) :]
    stride = len(own) // count
    density = np.array([own[start + 1 : start + stride] for start in range(0, len(own), stride)])
    pair = np.empty((count, count, grid.nr))
    pair[lower] = pair[lower[::-1]] = pair_tables
    masses = [_mass(path, row) for row in element_rows]
    return _tables(elements, masses, grid, (np.array(own[::stride]), np.broadcast_to(density, pair.shape), pair))


def _setfl_layout(elements: tuple[str, ...], grid: _Grid, densities: int) -> Layout:
    layout: Layout = []
    for element in elements:
        layout += [(element, None), (f"the embedding energy of {element}", grid.nrho)]
        layout += [(f"the density of {element}", grid.nr)] * densities
    for i, first in enumerate(elements):
        layout += [(f"the pair energy of {first}-{second}", grid.nr) for second in elements[: i + 1]]
    return layout


def _mass(path: Path, row: Row) -> float:
    with text.blamed_on(path, row[0]):
        return checks.number("the mass", text.real(row[1][1], "the mass"), at_least=0)


def _tables(
    elements: tuple[str, ...], masses: list[float], grid: _Grid, knots: tuple[Floats, Floats, Floats]
) -> EAMTables:
    embedding, density, r_times_pair = (frozen(np.array(table, order="C")) for table in knots)
    return EAMTables(
        elements=elements,
        masses=frozen(np.array(masses)),
        cutoff=grid.cutoff,
        dr=grid.dr,
        drho=grid.drho,
        rho_max=(grid.nrho - 1) * grid.drho,
        embedding=embedding,
        density=density,
        r_times_pair=r_times_pair,
    )
