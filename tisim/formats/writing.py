"""`write`: it checks its arguments and chooses the writer."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.errors import InputError
from tisim.formats import saving, text
from tisim.formats.dcd.header import Header
from tisim.formats.dcd.writer import dcd_frame
from tisim.formats.extxyz.writer import extxyz_frame
from tisim.formats.lammps.writers import data_file, dump_frame
from tisim.formats.names import format_of
from tisim.formats.pdb.writer import pdb_file
from tisim.formats.sheet import OF_A_SYSTEM, Sheet, columns_in_use, own_column, requested_columns, sheet_of
from tisim.formats.spilady.files import write_sheet
from tisim.formats.text import PathLike
from tisim.system import Selection, System, as_selection

_WRITTEN = ("extxyz", "data", "dump", "dcd", "pdb", "spilady", "v_sim")


def write(
    path: PathLike,
    system: System,
    *,
    format: str | None = None,
    group: Selection | None = None,
    wrap: bool = False,
    columns: Sequence[str | Mapping[str, ArrayLike]] | Mapping[str, ArrayLike] | None = None,
    overwrite: bool = False,
) -> None:
    """Writes a structure. The file appears whole or not at all.

    Args:
        path: ends in .extxyz or .xyz, .data, .dump, .dcd, .pdb or .ascii, or starts with con-.
            Text is compressed if .gz is added.
        format: "extxyz", "data", "dump", "dcd", "pdb", "v_sim" or "spilady", where the name does not tell.
        group: the atoms to write; by default all.
        wrap: whether to put each atom at its image in the box.
        columns: what to write besides species and positions: any of "ids", "masses", "velocities", "moments",
            "charges" and "molecules", and dicts of your own arrays by name. The default is what the system has.
        overwrite: allow replacing a file.
    """
    path = text.as_path(path)
    format = format_of(path, format)
    if format not in _WRITTEN:
        raise InputError(f"cannot write {path}: tisim writes {', '.join(_WRITTEN)}; for {format} use to_ase()")
    if not isinstance(system, System):
        raise InputError(f"write takes a System, not a {type(system).__name__}")
    check_options(path, format, columns)
    members = None if group is None else as_selection("group", group).mask(system)
    if members is not None and not members.any():
        raise InputError(f"there is nothing to write, since {group!r} selects no atoms")
    ids = np.arange(len(system))
    arrays = columns_in_use(system) if columns is None else {}
    for name, given in requested_columns([] if columns is None else columns, OF_A_SYSTEM).items():
        if given is None:
            arrays[name] = ids if name == "ids" else getattr(system, name)
        else:
            arrays[name] = own_column(name, given, len(system))
    sheet = sheet_of(system, ids, arrays, members=members, wrap=checks.flag("wrap", wrap))
    if format in ("spilady", "v_sim"):
        write_sheet(path, format, sheet, overwrite=overwrite)
    else:
        saving.save(path, _chunks(path, format, sheet, system.labels), overwrite=overwrite)


def check_options(path: Path, format: str, columns: object) -> None:
    if format == "dcd" and text.is_compressed(path):
        raise InputError(f"{path}: a DCD file cannot be compressed")
    if format in ("dcd", "pdb") and columns:
        raise InputError(f"{path}: a {format.upper()} file holds only positions; write columns to a dump or extxyz")


def _chunks(path: Path, format: str, sheet: Sheet, labels: Sequence[str]) -> Iterable[saving.Chunk]:
    if format == "dcd":
        system = sheet.system
        header = Header(len(system), system.box is not None, frames=1)
        return itertools.chain([header.packed()], dcd_frame(system.positions, system.box))
    if format == "pdb":
        return pdb_file(path, sheet)
    if format == "data":
        return data_file(path, sheet)
    return dump_frame(sheet, labels) if format == "dump" else extxyz_frame(sheet)
