"""Reads LAMMPS data files."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.frames import FoundFrame, Frame, Hints, order_by_id
from tisim.formats.lammps.data_sections import DataFile, split_data_file
from tisim.formats.lammps.data_types import AtomTypes
from tisim.formats.lammps.shared import IMAGE_FLAGS, spin_moments, time_unit
from tisim.formats.text import Column, Passage, Table, repeats, vectors
from tisim.system import System
from tisim.system.arguments import Integers, Periodic, repeated_bonds

_STYLES = {
    "atomic": "id type x y z",
    "charge": "id type charge x y z",
    "molecular": "id molecule type x y z",
    "bond": "id molecule type x y z",
    "angle": "id molecule type x y z",
    "full": "id molecule type charge x y z",
    "spin": "id type x y z spx spy spz moment",
}
_DISTINCT_STYLES = ("atomic", "charge", "molecular", "full", "spin")
_OTHER_STYLES = re.compile(
    "amoeba|body|bpm|dielectric|dipole|[emt]?dpd|electron|ellipsoid|hybrid|line|oxdna|peri|rheo|smd|sph|sphere|"
    "template|tri|wavepacket"
)
_COLUMN_KINDS = dict.fromkeys(("id", "molecule", *IMAGE_FLAGS), int)
_READ_SECTIONS = ("Atoms", "Velocities", "Masses", "Atom Type Labels", "Bonds")


def frames(path: Path, hints: Hints) -> Iterator[FoundFrame]:
    yield lambda: Frame(_system(path, hints.species, hints.atom_style, hints.periodic), None, None)


def _system(path: Path, species: tuple[str, ...] | None, atom_style: str | None, periodic: Periodic | None) -> System:
    if atom_style is not None:
        checks.one_of("atom_style", atom_style, _STYLES)
    data = split_data_file(path)
    velocity_unit, box, atom_types = _velocity_unit(data), data.box(), AtomTypes(data)
    body = data.sections["Atoms"].body
    atoms, types = _atoms(data, atom_types, atom_style)
    columns = atoms.dtype.names or ()

    order = order_by_id(body, atoms["id"])
    ids = atoms["id"][order]
    labels, masses = atom_types.species_and_masses(types[order], species)
    with np.errstate(over="ignore", invalid="ignore"):
        positions = vectors(atoms, "x", "y", "z")
        if "ix" in columns:
            positions += vectors(atoms, *IMAGE_FLAGS) @ box
        moments = spin_moments(body, atoms, ("spx", "spy", "spz", "moment"))[order] if "moment" in columns else None
        velocities = _velocities(data, ids) * velocity_unit
    bonds = _bonds(data, ids)
    with text.blamed_on(path):
        system = System(
            labels,
            positions[order],
            box,
            periodic or True,
            masses=masses,
            velocities=velocities,
            moments=moments,
            charges=atoms["charge"][order] if "charge" in columns else None,
            molecules=atoms["molecule"][order] if "molecule" in columns else None,
            bonds=bonds,
        )
    _warn_of_unread(data)
    return system


def _velocity_unit(data: DataFile) -> float:
    """LAMMPS's write_data names the units in the title."""
    match = re.search(r"\bunits\s*=\s*(metal|real|lj|si|cgs|electron|micro|nano)\b", data.title.lower())
    return 1 / time_unit(data.path, 1, match[1] if match else "metal")


def _atoms(data: DataFile, atom_types: AtomTypes, atom_style: str | None) -> tuple[Table, Integers]:
    """The Atoms section and its types, in the style that is named, or else the only one that it can be in."""
    body = data.sections["Atoms"].body
    line, words = next(body.rows())
    named = _named_style(data, atom_style)
    layouts = {
        style: columns
        for style in ((named,) if named else _DISTINCT_STYLES)
        for columns in (_STYLES[style].split(), [*_STYLES[style].split(), *IMAGE_FLAGS])
        if len(columns) == len(words)
    }
    if not layouts:
        expected = f"{named} style has {_STYLES[named]}" if named else f"no style of {', '.join(_STYLES)} has that many"
        raise text.fault(data.path, line, f"{len(words)} values, but {expected}, and then 3 image flags or none")
    if len(layouts) > 1 and data.counts.get("bonds"):
        layouts = {"molecular": layouts["molecular"]}

    kinds = {**_COLUMN_KINDS, "type": atom_types.column_kind}
    readings, failures = {}, {}
    for style, columns in layouts.items():
        try:
            table = body.table([(name, kinds.get(name, float)) for name in columns])
            readings[style] = table, atom_types.indices(body, table["type"])
        except InputError as error:
            failures[style] = f"{error} (read in {style} style)"
    if not readings:
        raise InputError("; ".join(failures.values()))
    if len(readings) > 1:
        raise text.fault(
            data.path, line, f"the atoms may be in {' or '.join(readings)} style; say which with atom_style="
        )
    return readings.popitem()[1]


def _named_style(data: DataFile, atom_style: str | None) -> str | None:
    section = data.sections["Atoms"]
    word = re.split(r"[\s/]", section.comment.strip().lower())[0]
    in_file = word if word in _STYLES else None
    if atom_style is None and _OTHER_STYLES.fullmatch(word):
        raise text.fault(data.path, section.line, f"atom style {word} is not one of {', '.join(_STYLES)}")
    if atom_style and in_file and _STYLES[atom_style] != _STYLES[in_file]:
        text.warn(data.path, f"line {section.line} says {in_file} style, but the atoms are read as {atom_style}")
    return atom_style or in_file


def _indices_of(body: Passage, wanted: Integers, ids: Integers) -> Integers:
    has_gaps = ids[-1] - ids[0] >= len(ids)
    indices = np.clip(np.searchsorted(ids, wanted) if has_gaps else wanted - ids[0], 0, len(ids) - 1)
    body.refuse_rows(ids[indices] != wanted, lambda row: f"there is no atom with id {wanted[row]}")
    return indices


def _velocities(data: DataFile, ids: Integers) -> Floats:
    velocities = np.zeros((len(ids), 3))
    if "Velocities" in data.sections:
        body = data.sections["Velocities"].body
        table = body.table([("id", int), ("vx", float), ("vy", float), ("vz", float)])
        body.refuse_rows(repeats(table["id"]), lambda row: f"atom id {table['id'][row]} has a velocity already")
        velocities[_indices_of(body, table["id"], ids)] = vectors(table, "vx", "vy", "vz")
    return velocities


def _bonds(data: DataFile, ids: Integers) -> Integers | None:
    if not data.counts.get("bonds"):
        return None
    body = data.sections["Bonds"].body
    columns: list[Column] = [("id", int), ("type", str), ("atom1", int), ("atom2", int)]
    table = body.table(columns)
    body.refuse_rows(table["atom1"] == table["atom2"], lambda row: f"atom {table['atom1'][row]} is bonded to itself")
    pairs = np.column_stack([_indices_of(body, table[end], ids) for end in ("atom1", "atom2")])
    body.refuse_rows(
        repeated_bonds(pairs, len(ids)),
        lambda row: f"atoms {table['atom1'][row]} and {table['atom2'][row]} are bonded already; list each bond once",
    )
    return pairs[np.argsort(table["id"], kind="stable")]


def _warn_of_unread(data: DataFile) -> None:
    unread = [name for name, section in data.sections.items() if name not in _READ_SECTIONS and section.row_count]
    if data.counts.get("bonds") and data.counts.get("bond types", 0) > 1:
        unread.append("the types of the bonds")
    if unread:
        text.warn(data.path, f"a System has no place for these, so they are not read: {', '.join(unread)}")
