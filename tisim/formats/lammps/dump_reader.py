"""Reads the atoms of LAMMPS text dumps."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.frames import FoundFrame, Frame, Hints, order_by_id
from tisim.formats.lammps.dump_header import DumpFrame, dump_frames
from tisim.formats.lammps.shared import IMAGE_FLAGS, kept_apart, spin_moments
from tisim.formats.text import Passage, Table, vectors
from tisim.system import System
from tisim.system.arguments import Labels
from tisim.system.elements import element_with_mass, with_symbol_case

# In order of preference: u is unwrapped, and s is scaled by the box.
_COORDINATES = [tuple(axis + ending for axis in "xyz") for ending in ("u", "su", "", "s")]
_VELOCITIES = ("vx", "vy", "vz")
_SPINS = ("spx", "spy", "spz", "sp")
_SCALARS = {"mass": "masses", "q": "charges", "mol": "molecules"}
_KINDS = {
    **dict.fromkeys(("id", "mol", *IMAGE_FLAGS), int),
    **dict.fromkeys(("type", "typelabel", "element"), str),
    **dict.fromkeys((*(name for names in _COORDINATES for name in names), *_VELOCITIES, "mass", "q"), float),
}
_NAME_THE_TYPES = "list the types in order, with species="


def frames(path: Path, hints: Hints) -> Iterator[FoundFrame]:
    return (functools.partial(_parsed, frame, hints) for frame in dump_frames(path))


def _parsed(frame: DumpFrame, hints: Hints) -> Frame:
    body, heading = frame.atoms, frame.items["atoms"]
    path, names = body.path, heading.words
    origin, box, periodic = frame.box()
    with text.blamed_on(path, heading.line):
        if not body.lines:
            raise InputError("the frame has no atoms")
        coordinates, spins = _coordinates(names), _spins(names, hints)
    kinds = _KINDS | dict.fromkeys(spins, float)
    atoms = body.table([(name, kinds.get(name, str)) for name in names])

    values: dict[str, Any] = {ours: atoms[name] for name, ours in _SCALARS.items() if name in names}
    if "mass" in names:
        body.refuse_rows(atoms["mass"] < 0, lambda row: f"a mass cannot be negative, but is {atoms['mass'][row]}")
    if hints.like is None:
        values["species"] = _species(body, heading.line, atoms, hints.species)
    with np.errstate(over="ignore", invalid="ignore"):
        values["positions"] = _positions(atoms, coordinates, origin, box)
        if "vx" in names:
            values["velocities"] = vectors(atoms, *_VELOCITIES) / frame.time_unit
        if spins:
            values["moments"] = spin_moments(body, atoms, spins) if len(spins) == 4 else vectors(atoms, *spins)
    if "id" in names:
        order = order_by_id(body, atoms["id"])
        values = {name: column[order] for name, column in values.items()}

    with text.blamed_on(path, heading.line):
        system = _system(values | {"box": box, "periodic": hints.periodic or periodic}, hints.like)
    if "id" not in names:
        text.warn(path, "there is no id column, so the order of the atoms may differ from frame to frame")
    if spins == _SPINS[:3] and hints.spin_columns is None:
        text.warn(path, "there is no sp column, so the moments have the length of spx, spy and spz")
    if unread := [name for name in names if name not in kinds]:
        hint = "; name any spins with spin_columns=" * (not spins and any(name[:2] == "c_" for name in unread))
        text.warn(path, f"columns that are not read: {', '.join(unread)}{hint}")
    return Frame(system, *frame.step_and_time())


def _system(values: dict[str, Any], like: System | None) -> System:
    if like is None:
        return System(**values)
    if len(like) != len(values["positions"]):
        raise InputError(f"the frame has {len(values['positions'])} atoms, but like has {len(like)}")
    return like.replace(**{"velocities": None, "moments": None} | values)


def _coordinates(names: list[str]) -> tuple[str, ...]:
    if len(set(names)) != len(names):
        raise InputError(f"a column is named twice in {text.quoted(' '.join(names))}")
    for group in (_VELOCITIES, IMAGE_FLAGS):
        if 0 < len({*group} & {*names}) < 3:
            raise InputError(f"the columns must include all of {', '.join(group)} or none")
    for coordinates in _COORDINATES:
        if {*coordinates} <= {*names}:
            return coordinates
    raise InputError("the columns must include x y z, xs ys zs, xu yu zu or xsu ysu zsu")


def _spins(names: list[str], hints: Hints) -> tuple[str, ...]:
    spins = hints.spin_columns or (_SPINS[: 3 + ("sp" in names)] if {*_SPINS} & {*names} else ())
    if missing := [name for name in spins if name not in names]:
        raise InputError(f"the spins need a column {missing[0]}, and there are only {', '.join(names)}")
    if taken := [name for name in spins if name in _KINDS]:
        raise InputError(f"column {taken[0]} does not hold spins")
    return spins


def _positions(atoms: Table, coordinates: tuple[str, ...], origin: Floats, box: Floats) -> Floats:
    positions = vectors(atoms, *coordinates)
    if "s" in coordinates[0]:
        positions = origin + positions @ box
    if "u" not in coordinates[0] and "ix" in (atoms.dtype.names or ()):
        positions += vectors(atoms, *IMAGE_FLAGS) @ box
    return positions


def _species(body: Passage, line: int, atoms: Table, species: tuple[str, ...] | None) -> Labels:
    names = atoms.dtype.names or ()
    key = next((name for name in ("type", "typelabel", "element", "mass") if name in names), None)
    if key is None or (species is not None and key != "type"):
        raise text.fault(body.path, line, "there is no type column; like= gives the species from another System")
    column = atoms[key] if key == "mass" else atoms[key].astype(np.str_)
    distinct, first_rows, index = np.unique(column, return_index=True, return_inverse=True)
    words = [str(word) for word in distinct.tolist()]
    is_number = np.array([key == "type" and text.is_integer(word) for word in words])
    if species is not None:
        is_listed = np.array(
            [number and 1 <= int(word) <= len(species) for word, number in zip(words, is_number, strict=True)]
        )
        body.refuse_rows(
            ~is_listed[index], lambda row: f"type {column[row]} is not among the {len(species)} of species="
        )
        return np.array([species[int(word) - 1] for word in words])[index]
    if key != "mass" and not is_number.any():
        return np.array(_cased(words, atoms[first_rows], is_element=key == "element"))[index]
    if key == "type":
        body.refuse_rows(
            ~is_number[index], lambda row: f"type {text.quoted(column[row])} is not a number, as others are"
        )
    for name in {"typelabel", "element"} & {*names}:
        differs = atoms[name] != atoms[name][first_rows][index]
        body.refuse_rows(differs, lambda row: f"type {column[row]} has several names; {_NAME_THE_TYPES}")
    numbers = np.array([int(word) for word in words]) if key == "type" else np.arange(1, len(words) + 1)
    order = np.argsort(numbers)
    labels = kept_apart(numbers[order].tolist(), _names_of_types(body, line, atoms, first_rows[order]))
    return np.array(labels)[np.argsort(order)][index]


def _names_of_types(body: Passage, line: int, atoms: Table, rows: Any) -> list[str]:
    """From one row for each numbered type."""
    names, samples = atoms.dtype.names or (), atoms[rows]
    if "typelabel" in names:
        return _cased(samples["typelabel"].tolist(), samples, is_element=False)
    if "element" in names:
        elements = _cased(samples["element"].tolist(), samples, is_element=True)
        # LAMMPS calls every type C until `dump_modify element` names them.
        if set(elements) != {"C"}:
            return elements
        if "mass" not in names:
            cause = "every element is C, as LAMMPS also writes when it has not been told the elements"
            if len(elements) > 1:
                raise text.fault(body.path, line, f"{cause}; {_NAME_THE_TYPES}")
            text.warn(body.path, f"{cause}; species= settles it")
            return elements
    if "mass" not in names:
        raise text.fault(body.path, line, f"no element, typelabel or mass column tells the species; {_NAME_THE_TYPES}")
    by_mass = [element_with_mass(mass) or "" for mass in samples["mass"].tolist()]
    if "" in by_mass:
        row = int(rows[by_mass.index("")])
        cause = f"no element has the mass {atoms['mass'][row]:g}; {_NAME_THE_TYPES}"
        raise text.fault(body.path, body.line_of(row), cause)
    return by_mass


def _cased(words: list[str], samples: Table, *, is_element: bool) -> list[str]:
    """Only its mass can tell that a type label FE is iron, since CA is as often a carbon as calcium."""
    symbols = [with_symbol_case(word) for word in words]
    if is_element or "mass" not in (samples.dtype.names or ()):
        return symbols
    return [
        symbol if element_with_mass(mass) == symbol else word
        for word, symbol, mass in zip(words, symbols, samples["mass"].tolist(), strict=True)
    ]
