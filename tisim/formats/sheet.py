"""What is to be written of one frame, whatever the format."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tisim import checks
from tisim.errors import InputError
from tisim.system import System, arguments, editing
from tisim.system.arguments import Flags, Integers
from tisim.system.elements import standard_mass, symbol_of

Arrays = dict[str, NDArray[Any]]

OF_A_SYSTEM = ("ids", "masses", "velocities", "moments", "charges", "molecules")
OF_A_STATE = ("forces", "atom_energies", "atom_kinetic_energies", "atom_virials", "magnetic_fields")

_OWN_NAME = re.compile(r"[A-Za-z_]\w{0,63}", re.ASCII)
# Names that mean something to a reader of extxyz files or dumps.
_RESERVED = re.compile(
    "species|symbols|numbers|labels|pos|positions|momenta|(initial_)?(magmoms|charges)|charge|energies|move_mask|"
    "id|type|typelabel|element|mass|mol|q|sp|[xyz]s?u?|(i|v|f|sp)[xyz]",
    re.IGNORECASE,
)
_ROWS_PER_CHUNK = 1024  # another thread cannot run while one is formatted


@dataclass(frozen=True)
class Sheet:
    """`columns` are under tisim's names. `images` count the edges that wrapping has taken off, if it was asked for."""

    system: System
    ids: Integers
    columns: Arrays
    images: Integers | None
    info: Mapping[str, float | int]

    def symbols(self) -> NDArray[np.str_]:
        return np.array([symbol_of(label) for label in self.system.labels])[self.system.types]

    def has_standard_masses(self) -> bool:
        """Whether a reader can tell them from the species. One that names no element has none, not even zero."""
        standard = np.array([standard_mass(label) or np.nan for label in self.system.labels])
        return np.array_equal(self.system.masses, standard[self.system.types])


def sheet_of(
    system: System,
    ids: Integers,
    columns: Arrays,
    *,
    members: Flags | None = None,
    wrap: bool = False,
    info: Mapping[str, float | int] | None = None,
) -> Sheet:
    if members is not None:
        system, ids = editing.subset(system, members), ids[members]
        columns = {name: values[members] for name, values in columns.items()}
    images = None
    if wrap and system.box is not None:
        unwrapped, inverse, system = system, np.linalg.inv(system.box), system.wrap()
        images = np.rint((unwrapped.positions - system.positions) @ inverse).astype(np.int64)
    return Sheet(system, ids, columns, images, info or {})


def columns_in_use(system: System) -> Arrays:
    """Those that hold more than the zeros that a reader assumes in their absence."""
    names = ("velocities", "moments", "charges", "molecules")
    return {name: getattr(system, name) for name in names if getattr(system, name).any()}


def requested_columns(columns: Any, known: tuple[str, ...]) -> dict[str, Any]:
    """By name, None for one of the `known` columns, and what the user gave for one of their own."""
    entries = [columns] if isinstance(columns, str | Mapping) else columns
    if not isinstance(entries, list | tuple):
        raise InputError(f"columns must be a list of names, and of dicts for your own, not {columns!r}")
    requested: dict[str, Any] = {}
    for entry in entries:
        is_own = isinstance(entry, Mapping)
        for name, value in entry.items() if is_own else [(checks.one_of("a column", entry, known), None)]:
            if is_own:
                _check_own_column(name, value)
            if name.lower() in map(str.lower, requested):
                raise InputError(f"column {name!r} is asked for twice")
            requested[name] = value
    return requested


def own_column(name: str, value: Any, count: int) -> NDArray[Any]:
    """A copy, with whole numbers kept whole."""
    array = arguments.as_array(f"column {name!r}", value)
    if array.shape[:1] != (count,) or not array.size:
        raise InputError(f"column {name!r} must have a row for each of the {count} atoms, not shape {array.shape}")
    if name == "forces":
        return checks.finite_array("forces", array, (count, 3))
    if array.dtype.kind in "biu":
        return array.astype(np.int64)
    return checks.finite_array(f"column {name!r}", array, array.shape)


def text_rows(columns: Iterable[NDArray[Any]]) -> Iterator[bytes]:
    """A line for each atom. Numbers keep all their digits."""
    blocks = [values.reshape(len(values), -1) for values in columns]
    row_format = " ".join(["%s"] * sum(block.shape[1] for block in blocks)) + "\n"
    for start in range(0, len(blocks[0]), _ROWS_PER_CHUNK):
        rows = np.hstack([block[start : start + _ROWS_PER_CHUNK].astype(object) for block in blocks])
        yield (row_format * len(rows) % tuple(rows.ravel().tolist())).encode()


def joined(values: Any) -> str:
    return " ".join(map(str, np.ravel(values).tolist()))


def _check_own_column(name: Any, value: Any) -> None:
    if not isinstance(name, str) or not _OWN_NAME.fullmatch(name):
        raise InputError(f"a column's name must be one word of ASCII letters, digits and _, not {name!r}")
    if _RESERVED.fullmatch(name) or name.lower() in OF_A_SYSTEM:
        raise InputError(f"{name!r} already means something in these files; give your column another name")
    if value is None:
        raise InputError(f"column {name!r} has no values")
