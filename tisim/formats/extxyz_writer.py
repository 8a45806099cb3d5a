"""Writes extended XYZ, with the column names and units that ASE reads."""

import numbers
import re
from collections.abc import Mapping
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from tisim import checks
from tisim.errors import InputError
from tisim.system import System
from tisim.system.ase_atoms import LABELS_ARRAY, MOLECULES_ARRAY, NO_ELEMENT, ase_picosecond
from tisim.system.elements import element_of, standard_mass

_ROWS_PER_WRITE = 16_384
_KEY = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_RESERVED_KEYS = ("lattice", "properties", "pbc", "bonds", "stress", "virial")
_TYPE_CODES = {"f": "R", "i": "I", "U": "S"}


def append_frame(file: TextIO, system: System, info: Mapping[str, float | int]) -> None:
    """Writes one frame to an open file, with `info` on its comment line. Numbers keep all their digits."""
    columns = {name: values.reshape(len(system), -1) for name, values in _columns(system).items()}
    properties = ":".join(f"{name}:{_TYPE_CODES[v.dtype.kind]}:{v.shape[1]}" for name, v in columns.items())
    pairs = [] if system.box is None else [f'Lattice="{_joined(system.box)}"']
    pairs += [f"Properties={properties}", *(_pair(key, value) for key, value in info.items())]
    pairs.append('pbc="{} {} {}"'.format(*("T" if wraps else "F" for wraps in system.periodic)))
    if len(system.bonds):
        pairs.append(f'bonds="{_joined(system.bonds)}"')
    file.write(f"{len(system)}\n{' '.join(pairs)}\n")

    row_format = " ".join(["%s"] * sum(values.shape[1] for values in columns.values())) + "\n"
    for start in range(0, len(system), _ROWS_PER_WRITE):
        rows = np.hstack([values[start : start + _ROWS_PER_WRITE].astype(object) for values in columns.values()])
        file.write(row_format * len(rows) % tuple(rows.flat))


def _columns(system: System) -> dict[str, NDArray[Any]]:
    """Leaves out those that hold only what a reader assumes in their absence."""
    symbols = tuple(element_of(label) or NO_ELEMENT for label in system.labels)
    columns: dict[str, NDArray[Any]] = {"species": np.array(symbols)[system.types], "pos": system.positions}
    standard = np.array([standard_mass(label) or 0.0 for label in system.labels])[system.types]
    if not np.array_equal(system.masses, standard):
        columns["masses"] = system.masses
    optional: dict[str, NDArray[Any]] = {
        "momenta": system.velocities * (system.masses / ase_picosecond())[:, None],
        "initial_magmoms": system.moments,
        "initial_charges": system.charges,
        MOLECULES_ARRAY: system.molecules,
    }
    columns.update({name: values for name, values in optional.items() if values.any()})
    # Other programs take only chemical symbols as species.
    if symbols != system.labels:
        columns[LABELS_ARRAY] = system.species
    return columns


def _joined(values: NDArray[Any]) -> str:
    return " ".join(map(str, values.ravel().tolist()))


def _pair(key: str, value: float | int) -> str:
    if not isinstance(key, str) or not _KEY.fullmatch(key) or key.lower() in _RESERVED_KEYS:
        raise InputError(f"{key!r} cannot name a number in an extxyz frame: it is reserved, or is not one plain word")
    return f"{key}={int(value) if isinstance(value, numbers.Integral) else checks.number(key, value)}"
