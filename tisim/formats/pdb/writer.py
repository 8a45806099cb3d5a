"""Writes PDB files, and the models of a PDB trajectory."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import cells, text
from tisim.formats.sheet import Sheet
from tisim.system import System, naming
from tisim.system.arguments import Flags
from tisim.system.chemistry import AMINO_ACIDS, NUCLEOTIDES

_WIDTHS = {"names": 4, "residue_names": 4, "insertion_codes": 1, "chains": 4}
_LINES_PER_CHUNK = 1024  # another thread cannot run while one is formatted
_DECIMAL_SERIALS = 10**5
_MOST_ATOMS = _DECIMAL_SERIALS + 26 * 36**4 - 1


def check_fits(system: System) -> None:
    if len(system) > _MOST_ATOMS:
        raise InputError(f"a PDB file can number {_MOST_ATOMS:,} atoms, not {len(system):,}")
    for field in set(naming.in_use(system)) & set(_WIDTHS):
        for value in np.unique(getattr(system, field)).tolist():
            if len(value) > _WIDTHS[field] or not value.isascii():
                raise InputError(f"a PDB file has {_WIDTHS[field]} ASCII characters for each of {field}, not {value!r}")
    if system.residue_numbers.min() < -999:
        raise InputError(f"a PDB file has no room for residue number {system.residue_numbers.min()}")


def pdb_file(path: Path, sheet: Sheet) -> Iterator[bytes]:
    system = sheet.system
    check_fits(system)
    if system.bonds.max(initial=0) + 1 >= _DECIMAL_SERIALS:
        text.warn(path, "the bonds are left out, since other programs fail on CONECT records past atom 99,999")
        system = system.replace(bonds=None)
    return _chunks(itertools.chain(_cell(system), _atoms(sheet), _connections(system), ["END"]))


def pdb_model(sheet: Sheet, number: int) -> Iterator[bytes]:
    """Bonds belong at the end of a file, which a trajectory does not have while it grows."""
    head = [f"TITLE     t= {sheet.info['time']!r} step= {sheet.info['step']}", *_cell(sheet.system)]
    return _chunks(itertools.chain(head, [f"MODEL {number:8}"], _atoms(sheet), ["ENDMDL"]))


def _chunks(lines: Iterator[str]) -> Iterator[bytes]:
    while some := list(itertools.islice(lines, _LINES_PER_CHUNK)):
        yield "".join(f"{line}\n" for line in some).encode()


def _cell(system: System) -> list[str]:
    if system.box is None:
        return []
    lengths, cosines = cells.lengths_and_cosines(cells.upright(system.box)[0])
    angles = np.degrees(np.arccos(cosines))
    numbers = "".join(_fitted(length, 9) for length in lengths) + "".join(f"{angle:7.2f}" for angle in angles)
    return [f"CRYST1{numbers} P 1           1"]


def _atoms(sheet: Sheet) -> Iterator[str]:
    system = sheet.system
    positions: Floats = system.positions if system.box is None else system.positions @ cells.upright(system.box)[1]
    columns = (sheet.symbols(), positions, *(getattr(system, field) for field in naming.FIELDS))
    rows = zip(*(values.tolist() for values in columns), strict=True)
    for atom, ((symbol, position, name, residue, number, code, chain), ends_chain) in enumerate(
        zip(rows, _chain_ends(system).tolist(), strict=True)
    ):
        shown = name or symbol.upper()
        shown = f" {shown}" if len(shown) < 4 and len(symbol) == 1 else shown
        letter, segment = (chain, "") if len(chain) < 2 else ("", chain)
        record = "ATOM" if residue in AMINO_ACIDS or residue in NUCLEOTIDES else "HETATM"
        yield (
            f"{record:6}{_serial(atom)} {shown:4} {(residue or 'UNK').rjust(3):4}{letter:1}"
            f"{number % 10_000 if number > 0 else number:4}{code:1}   {''.join(_fitted(x, 8) for x in position)}"
            f"  1.00  0.00      {segment:4}{symbol.upper():>2}"
        )
        if ends_chain:
            yield "TER"


def _chain_ends(system: System) -> Flags:
    """Readers bond each residue of a polymer to the next, unless TER stands between them."""
    is_polymer = np.isin(system.residue_names, list(AMINO_ACIDS | NUCLEOTIDES))
    apart = (system.molecules[1:] != system.molecules[:-1]) & is_polymer[:-1] & (np.diff(system.residues) > 0)
    return np.append(apart | (system.chains[1:] != system.chains[:-1]), is_polymer[-1])


def _connections(system: System) -> Iterator[str]:
    """A force field's templates do not bond a virtual site, and would not match if the file did."""
    bonds = system.bonds[(system.masses[system.bonds] > 0).all(axis=1)]
    ends = np.unique(np.concatenate([bonds, bonds[:, ::-1]]), axis=0).tolist()
    for atom, pairs in itertools.groupby(ends, key=lambda pair: pair[0]):
        partners = [_serial(partner) for _, partner in pairs]
        for start in range(0, len(partners), 4):
            yield f"CONECT{_serial(atom)}{''.join(partners[start : start + 4])}"


def _serial(atom: int) -> str:
    """Hybrid-36: after 99999 comes A0000."""
    serial = atom + 1
    return f"{serial:5}" if serial < _DECIMAL_SERIALS else np.base_repr(serial - _DECIMAL_SERIALS + 10 * 36**4, 36)


def _fitted(value: float, width: int) -> str:
    """An atom that has wandered far gives up decimals, and not the columns of its neighbours."""
    for decimals in (3, 2, 1, 0):
        if len(shown := f"{value:{width}.{decimals}f}") == width:
            return shown
    raise InputError(f"{value:g} Å does not fit the columns of a PDB file; try wrap=True")
