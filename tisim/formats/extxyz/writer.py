"""Writes extended XYZ, with the column names and units that ASE reads."""

import numbers
import re
from collections.abc import Iterator, Mapping
from typing import TextIO

import numpy as np

from tisim import checks
from tisim.errors import InputError
from tisim.formats.sheet import Arrays, Sheet, columns_in_use, joined, sheet_of, text_rows
from tisim.system import System
from tisim.system.ase_atoms import LABELS_ARRAY, MOLECULES_ARRAY, ase_picosecond

_KEY = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_RESERVED_KEYS = ("lattice", "properties", "pbc", "bonds", "stress", "virial")
_TYPE_CODES = {"f": "R", "i": "I", "U": "S"}
_NAMES = {
    "ids": "id",
    "velocities": "momenta",
    "moments": "initial_magmoms",
    "charges": "initial_charges",
    "molecules": MOLECULES_ARRAY,
    "atom_energies": "energies",
}


def append_frame(file: TextIO, system: System, info: Mapping[str, float | int]) -> None:
    """Writes one frame to an open file, with `info` on its comment line. Numbers keep all their digits."""
    sheet = sheet_of(system, np.arange(len(system)), columns_in_use(system), info=info)
    file.writelines(chunk.decode() for chunk in extxyz_frame(sheet))


def extxyz_frame(sheet: Sheet) -> Iterator[bytes]:
    system, columns = sheet.system, _columns(sheet)
    properties = ":".join(f"{name}:{_TYPE_CODES[v.dtype.kind]}:{np.size(v[0])}" for name, v in columns.items())
    pairs = [] if system.box is None else [f'Lattice="{joined(system.box)}"']
    pairs += [f"Properties={properties}", *(_pair(key, value) for key, value in sheet.info.items())]
    pairs.append('pbc="{} {} {}"'.format(*("T" if wraps else "F" for wraps in system.periodic)))
    if len(system.bonds):
        pairs.append(f'bonds="{joined(system.bonds)}"')
    yield f"{len(system)}\n{' '.join(pairs)}\n".encode()
    yield from text_rows(columns.values())


def _columns(sheet: Sheet) -> Arrays:
    system = sheet.system
    columns: Arrays = {"species": sheet.symbols(), "pos": system.positions}
    if not sheet.has_standard_masses():
        columns["masses"] = system.masses
    columns |= {_NAMES.get(name, name): values for name, values in sheet.columns.items()}
    if "momenta" in columns:
        columns["momenta"] = columns["momenta"] * (system.masses / ase_picosecond())[:, None]
    if (columns["species"] != system.species).any():
        columns[LABELS_ARRAY] = system.species
    return columns


def _pair(key: str, value: float | int) -> str:
    if not isinstance(key, str) or not _KEY.fullmatch(key) or key.lower() in _RESERVED_KEYS:
        raise InputError(f"{key!r} cannot name a number in an extxyz frame: it is reserved, or is not one plain word")
    return f"{key}={int(value) if isinstance(value, numbers.Integral) else checks.number(key, value)}"
