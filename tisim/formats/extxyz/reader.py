"""Reads extended and plain XYZ, with ASE's names and units.

ASE parses the comment line. Its reader of rows is not used: it names no line in its errors, drops surplus values,
stops at a blank line and takes only chemical symbols.
"""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.frames import FoundFrame, Frame, Hints, lines_of_atoms, order_by_id
from tisim.formats.sheet import Arrays
from tisim.formats.text import Column, Passage
from tisim.system import System, arguments, ase_atoms, editing
from tisim.system.arguments import Labels, Periodic
from tisim.system.elements import with_symbol_case

Property = tuple[str, type, int]  # a name, the type of its values, and how many an atom has

_EXTENDED = re.compile(r"\b(lattice|properties|pbc)\s*=")
_MATRIX = re.compile(r"\[\s*\[[^=]*?\]\s*\]")  # ASE reads only flat lists
_PROPERTIES = re.compile(r"([^:]+:[rils]:[1-9][0-9]{0,3}:)+")
_KINDS = {"r": float, "i": int, "s": str, "l": str}
_FLAGS = {"t": True, "true": True, "1": True, "f": False, "false": False, "0": False}
# The columns that are read, and the counts of values that each may have.
_WIDTHS = {
    "species": (1,),
    "z": (1,),
    "id": (1,),
    ase_atoms.LABELS_ARRAY: (1,),
    "pos": (3,),
    "masses": (1,),
    "mass": (1,),
    "momenta": (3,),
    "initial_magmoms": (1, 3),
    "magmoms": (1, 3),
    "initial_charges": (1,),
    "charges": (1,),
    "charge": (1,),
    ase_atoms.MOLECULES_ARRAY: (1,),
}
_TEXT_COLUMNS = ("species", ase_atoms.LABELS_ARRAY)
_VELOCITY_COLUMNS = {"vel", "velo", "velocity", "velocities"}


@dataclass(frozen=True)
class _Frame:
    comment_line: int
    comment: str
    atoms: Passage


def frames(path: Path, hints: Hints) -> Iterator[FoundFrame]:
    with text.opened(path) as file:
        for frame in _frames(path, file):
            yield functools.partial(_parsed, frame, hints.species, hints.periodic)


def _parsed(frame: _Frame, species: tuple[str, ...] | None, periodic: Periodic | None) -> Frame:
    path = frame.atoms.path
    with text.blamed_on(path, frame.comment_line):
        info = _info(frame.comment)
        properties = _properties(info.get("properties"), len(next(frame.atoms.rows())[1]))
        cell = _cell(info)
        periodic = periodic or _periodic(info)
        bonds = _bonds(info)
    arrays = _arrays(frame.atoms, properties)
    labels = _labels(frame.atoms, arrays, species)
    masses = _first_given(arrays, "masses", "mass")
    if masses is not None:
        frame.atoms.refuse_rows(masses < 0, lambda row: f"a mass cannot be negative, but is {masses[row]}")
    with text.blamed_on(path, frame.comment_line):
        system = System(
            labels,
            arrays["pos"],
            ase_atoms.completed_box(cell, periodic, arrays["pos"]),
            periodic,
            masses=masses,
            moments=ase_atoms.moment_vectors(_first_nonzero(arrays, "initial_magmoms", "magmoms")),
            charges=_first_nonzero(arrays, "initial_charges", "charges", "charge"),
            molecules=arrays.get(ase_atoms.MOLECULES_ARRAY),
            bonds=bonds,
        )
        if "momenta" in arrays:
            system = system.replace(
                velocities=arguments.per_mass(arrays["momenta"], system.masses / ase_atoms.ase_picosecond())
            )
    _warn_of_unread(path, [name for name, _, _ in properties if name not in _WIDTHS])
    if "id" in arrays:
        system = _ordered(frame.atoms, system, arrays["id"])
    step, time = (" ".join(_words(info.get(key, ""))) for key in ("step" if "step" in info else "timestep", "time"))
    return Frame(
        system,
        int(step) if text.is_integer(step) else None,
        float(time.replace("d", "e")) if text.is_real(time) else None,
    )


def _ordered(atoms: Passage, system: System, ids: NDArray[Any]) -> System:
    order = order_by_id(atoms, ids)
    arrays = {name: getattr(system, name)[order] for name in editing.PER_ATOM}
    return system.replace(**arrays, bonds=np.argsort(order)[system.bonds])


def _frames(path: Path, file: TextIO) -> Iterator[_Frame]:
    number, is_first_frame = 0, True
    for line in file:
        number += 1
        heading = line.partition("#")[0].strip()
        if not heading:
            continue
        with text.blamed_on(path, number):
            count = arguments.atom_count(text.integer(heading, "the count of atoms that starts a frame"))
        comment = next(file, "")
        lines = lines_of_atoms(path, file, count, number, is_first_frame=is_first_frame)
        yield _Frame(number + 1, comment, Passage(path, number + 2, lines, hash_in_words=True))
        number, is_first_frame = number + 1 + len(lines), False


def _info(comment: str) -> dict[str, Any]:
    from ase.io.extxyz import key_val_str_to_dict

    comment = comment.lower()
    if not _EXTENDED.search(comment):
        return {}
    comment = _MATRIX.sub(lambda rows: "[" + re.sub(r"[][]", "", rows[0]) + "]", comment)
    try:
        return dict(key_val_str_to_dict(comment))
    except (ValueError, IndexError) as error:
        raise InputError(f"the comment line is not a list of key=value pairs ({error})") from None


def _words(value: Any) -> list[str]:
    """Undoes ASE's guess at a value's type."""
    return " ".join(map(str, np.ravel(value))).lower().replace(",", " ").split()


def _properties(description: Any, first_row_width: int) -> list[Property]:
    if description is None:
        surplus: list[Property] = [("those after z", str, first_row_width - 4)] if first_row_width > 4 else []
        return [("species", str, 1), ("pos", float, 3), *surplus]
    if not isinstance(description, str) or not _PROPERTIES.fullmatch(description + ":"):
        raise InputError(f"Properties must be like species:S:1:pos:R:3, not {text.quoted(str(description))}")
    fields = description.split(":")
    names = fields[::3]
    if len(set(names)) != len(names) or "pos" not in names or not {"species", "z"} & set(names):
        raise InputError(
            f"Properties must name pos, and species or Z, and no column twice; it names {', '.join(names)}"
        )
    properties: list[Property] = []
    for name, code, width in zip(names, fields[1::3], map(int, fields[2::3]), strict=True):
        if name not in _WIDTHS:
            properties.append((name, str, width))
        elif width not in _WIDTHS[name] or (name not in _TEXT_COLUMNS and _KINDS[code] is str):
            raise InputError(f"Properties gives {name} the wrong type or count of values, {code.upper()}:{width}")
        else:
            properties.append((name, str if name in _TEXT_COLUMNS else _KINDS[code], width))
    return properties


def _cell(info: dict[str, Any]) -> Floats:
    if "lattice" not in info:
        return np.zeros((3, 3))
    words = _words(info["lattice"])
    if len(words) != 9:
        raise InputError(f"Lattice must be 9 numbers in quotes, not {text.quoted(' '.join(words))}")
    return np.array([text.real(word, "each value of Lattice") for word in words]).reshape(3, 3)


def _periodic(info: dict[str, Any]) -> Periodic:
    words = _words(info.get("pbc", "lattice" in info))
    if len(words) not in (1, 3) or not set(words) <= set(_FLAGS):
        raise InputError(f"pbc must be three of T and F in quotes, not {text.quoted(' '.join(words))}")
    x, y, z = (_FLAGS[word] for word in words * (3 // len(words)))
    return x, y, z


def _bonds(info: dict[str, Any]) -> NDArray[Any] | None:
    if "bonds" not in info:
        return None
    if np.size(info["bonds"]) % 2:
        raise InputError("bonds must be pairs of atom indices")
    return np.reshape(info["bonds"], (-1, 2))


def _arrays(atoms: Passage, properties: list[Property]) -> Arrays:
    columns: dict[str, list[Column]] = {
        name: [(name if width == 1 else f"{name}:{axis + 1}", kind) for axis in range(width)]
        for name, kind, width in properties
    }
    table = atoms.table([column for group in columns.values() for column in group])
    return {
        name: table[name] if len(group) == 1 else np.column_stack([table[column] for column, _ in group])
        for name, group in columns.items()
        if name in _WIDTHS
    }


def _labels(atoms: Passage, arrays: Arrays, species: tuple[str, ...] | None) -> Labels:
    written = arrays["species"] if "species" in arrays else _symbols_of(atoms, arrays["z"])
    distinct, index = np.unique(written.astype(np.str_), return_inverse=True)
    words = distinct.tolist()
    numbered = np.array([text.is_real(word) for word in words])
    if species is None:
        atoms.refuse_rows(numbered[index], lambda row: f"{written[row]} is a number; name the types with species=[...]")
        symbols = np.array([with_symbol_case(word) for word in words])[index]
        return ase_atoms.current_labels(symbols, arrays.get(ase_atoms.LABELS_ARRAY))
    if not numbered.any():
        raise InputError(f"species= is for files with numbered types, and {atoms.path} names its species")
    label_of = {str(number): label for number, label in enumerate(species, 1)}
    unknown = np.array([word not in label_of for word in words])
    atoms.refuse_rows(unknown[index], lambda row: f"type {written[row]} is not among the {len(species)} of species=")
    return np.array([label_of[word] for word in words])[index]


def _symbols_of(atoms: Passage, numbers: NDArray[Any]) -> Labels:
    from ase.data import chemical_symbols

    known = np.isin(numbers, np.arange(len(chemical_symbols)))
    atoms.refuse_rows(~known, lambda row: f"{numbers[row]} is not an atomic number")
    return np.array(chemical_symbols)[numbers.astype(np.int64)]


def _first_given(arrays: Arrays, *names: str) -> NDArray[Any] | None:
    return next((arrays[name] for name in names if name in arrays), None)


def _first_nonzero(arrays: Arrays, *names: str) -> NDArray[Any] | None:
    return next((arrays[name] for name in names if name in arrays and arrays[name].any()), None)


def _warn_of_unread(path: Path, names: list[str]) -> None:
    if names:
        hint = " (programs differ on the unit of velocities, so only ASE's momenta are read)"
        text.warn(
            path, f"columns that are not read: {', '.join(names)}{hint if _VELOCITY_COLUMNS & set(names) else ''}"
        )
