"""Writes LAMMPS data files and dumps, in metal units and in the user's own orientation."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.lammps.shared import MOST_TYPES
from tisim.formats.sheet import OF_A_SYSTEM, Arrays, Sheet, joined, text_rows
from tisim.system import System
from tisim.system.arguments import Integers
from tisim.system.elements import element_of

_DUMP_NAMES = {
    "masses": "mass",
    "velocities": "vx vy vz",
    "moments": "spx spy spz sp",
    "charges": "q",
    "molecules": "mol",
    "forces": "fx fy fz",
}
_STYLES = {
    (): "atomic",
    ("charges",): "charge",
    ("molecules",): "molecular",
    ("molecules", "charges"): "full",
    ("moments",): "spin",
}
_TYPE_LABEL = re.compile(r"[A-Za-z_][\w+.:-]*", re.ASCII)
_MARGIN = 1.0  # Å, around atoms that an open box has to hold


def dump_frame(sheet: Sheet, labels: Sequence[str]) -> Iterator[bytes]:
    """`labels` are those of types 1, 2, ..."""
    system = sheet.system
    origin, edges = _box(system, holds_atoms=system.box is None)
    types = np.array([labels.index(label) + 1 for label in system.labels])[system.types]
    columns: Arrays = {"id": sheet.ids + 1, "type": types, "element": sheet.symbols()}
    if sheet.images is None:
        columns["xu yu zu"] = system.positions
    else:
        columns["x y z"], columns["ix iy iz"] = _wrapped(sheet, edges)
    # C alone is also what LAMMPS writes for unnamed elements, so the masses have to vouch for it.
    if not sheet.has_standard_masses() or (columns["element"] == "C").all():
        columns["mass"] = system.masses
    for name, values in sheet.columns.items():
        if name != "ids":
            numbered = " ".join(f"{name}[{k + 1}]" for k in range(np.size(values[0]))) if values.ndim > 1 else name
            columns[_DUMP_NAMES.get(name, numbered)] = _spins(values) if name == "moments" else values
    kind, bounds = _bounds(origin, edges)
    boundaries = ["pp" if wraps else "ff" for wraps in system.periodic]
    # MDAnalysis and VMD cannot read a dump with ITEM: TIME or ITEM: UNITS.
    yield _lines(
        f"ITEM: TIMESTEP\n{sheet.info.get('step', 0)}\nITEM: NUMBER OF ATOMS\n{len(system)}",
        " ".join(["ITEM: BOX BOUNDS", *kind, *boundaries]),
        *map(joined, bounds),
        f"ITEM: ATOMS {' '.join(columns)}",
    )
    yield from text_rows(columns.values())


def data_file(path: Path, sheet: Sheet) -> Iterator[bytes]:
    system = sheet.system
    if not system.masses.all():
        raise InputError(f"{path}: atom {system.masses.argmin()} has no mass, which a data file does not allow")
    extras, style = _style(sheet)
    origin, edges = _box(system, holds_atoms=True)
    types, labels, masses = _types(system)
    ids = sheet.ids + 1 if "ids" in sheet.columns else np.arange(1, len(system) + 1)
    yield _lines(
        f"LAMMPS data file from tisim, units = metal\n\n{len(system)} atoms\n{len(labels)} atom types",
        *([f"{len(system.bonds)} bonds\n1 bond types"] if len(system.bonds) else []),
        "",
        *_box_lines(origin, edges),
        *_type_labels(path, labels),
        "\nMasses\n",
        *(f"{k + 1} {mass} # {label}" for k, (label, mass) in enumerate(zip(labels, masses, strict=True))),
        f"\nAtoms # {style}\n",
    )
    positions, *images = (system.positions,) if sheet.images is None else _wrapped(sheet, edges)
    molecules, charges = ([getattr(system, name)] * (name in extras) for name in ("molecules", "charges"))
    spins = [_spins(system.moments)] if style == "spin" else []
    yield from text_rows([ids, *molecules, types + 1, *charges, positions, *spins, *images])
    if "velocities" in sheet.columns:
        yield _lines("\nVelocities\n")
        yield from text_rows([ids, system.velocities])
    if count := len(system.bonds):
        yield _lines("\nBonds\n")
        yield from text_rows([np.arange(1, count + 1), np.ones(count, np.int64), ids[system.bonds]])


def _lines(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _style(sheet: Sheet) -> tuple[tuple[str, ...], str]:
    if others := [name for name in sheet.columns if name not in OF_A_SYSTEM]:
        raise InputError(f"a data file has no place for {', '.join(others)}; write a dump or extxyz")
    wanted = {*sheet.columns, *(["molecules"] if len(sheet.system.bonds) else [])}
    extras = tuple(name for name in ("molecules", "charges", "moments") if name in wanted)
    if extras not in _STYLES:
        raise InputError(
            "no atom style of a data file holds moments together with charges, molecules or bonds; "
            "choose with columns=, and take bonds away with replace(bonds=None)"
        )
    return extras, _STYLES[extras]


def _types(system: System) -> tuple[Integers, list[str], list[float]]:
    """Each atom's type, from 0, and each type's label and mass. A species with several masses has several types."""
    masses, mass_index = np.unique(system.masses, return_inverse=True)
    keys, types = np.unique(system.types.astype(np.int64) * len(masses) + mass_index, return_inverse=True)
    if len(keys) > MOST_TYPES:
        raise InputError(f"{len(keys):,} different species and masses are too many types for a data file")
    return types, [system.labels[key] for key in keys // len(masses)], masses[keys % len(masses)].tolist()


def _type_labels(path: Path, labels: list[str]) -> list[str]:
    """Older readers do not know this section, so it is left out where the comments in Masses tell as much."""
    if len(set(labels)) < len(labels):
        text.warn(path, f"a type has one mass, so a species with several has a type for each: {', '.join(labels)}")
    elif all(element_of(label) and "#" not in label for label in labels):
        pass
    elif all(map(_TYPE_LABEL.fullmatch, labels)):
        return ["\nAtom Type Labels\n", *(f"{k + 1} {label}" for k, label in enumerate(labels))]
    else:
        text.warn(path, f"not all species can be LAMMPS type labels, so read it back with species={labels}")
    return []


def _spins(moments: Floats) -> Floats:
    """LAMMPS normalises the direction, so even a zero moment needs one."""
    sizes = np.linalg.norm(moments, axis=1, keepdims=True)
    return np.hstack([np.where(sizes > 0, moments / np.where(sizes > 0, sizes, 1), (0, 0, 1)), sizes])


def _box(system: System, *, holds_atoms: bool) -> tuple[Floats, Floats]:
    """An origin and right-handed edges. LAMMPS drops atoms outside an open face, so those can be moved out."""
    origin, edges = np.zeros(3), np.eye(3) if system.box is None else system.box.copy()
    if holds_atoms and not all(system.periodic):
        fractions = system.positions @ np.linalg.inv(edges)
        low, high, margins = fractions.min(axis=0), fractions.max(axis=0), _MARGIN / np.linalg.norm(edges, axis=1)
        has_box, is_open = system.box is not None, ~np.array(system.periodic)
        low = np.where(is_open & ((low < 0) | (not has_box)), low - margins, 0)
        high = np.where(is_open & ((high >= 1) | (not has_box)), high + margins, 1)
        origin, edges = low @ edges, edges * (high - low)[:, None]
    if np.linalg.det(edges) < 0:
        origin, edges = origin + edges[2], edges * [[1], [1], [-1]]
    return origin + 0.0, edges + 0.0  # no negative zeros


def _wrapped(sheet: Sheet, edges: Floats) -> tuple[Floats, NDArray[Any]]:
    """Positions and image flags, which count along the third edge as it is written."""
    assert sheet.images is not None and sheet.system.box is not None
    return sheet.system.positions, sheet.images * (1, 1, 1 if edges[2] @ sheet.system.box[2] > 0 else -1)


def _is_general(edges: Floats) -> bool:
    return bool(np.triu(edges, 1).any() or (edges.diagonal() <= 0).any())


def _box_lines(origin: Floats, edges: Floats) -> list[str]:
    if _is_general(edges):
        return [
            f"{joined(v)} {name}"
            for v, name in zip([*edges, origin], ("avec", "bvec", "cvec", "abc origin"), strict=True)
        ]
    lines = [f"{low} {low + size} {x}lo {x}hi" for low, size, x in zip(origin, edges.diagonal(), "xyz", strict=True)]
    tilts = edges[np.tril_indices(3, -1)]
    return [*lines, f"{joined(tilts)} xy xz yz"] if tilts.any() else lines


def _bounds(origin: Floats, edges: Floats) -> tuple[list[str], Floats]:
    """The words that name a dump's kind of box, and its three rows."""
    if _is_general(edges):
        return ["abc", "origin"], np.column_stack([edges, origin])
    bounds = origin[:, None] + np.column_stack([edges.clip(max=0).sum(axis=0), edges.clip(min=0).sum(axis=0)])
    tilts = edges[np.tril_indices(3, -1)]
    return (["xy", "xz", "yz"], np.column_stack([bounds, tilts])) if tilts.any() else ([], bounds)
