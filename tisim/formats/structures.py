"""`read` and `write`: they check their arguments and choose the format."""

import gzip
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.extxyz_reader import read_extxyz
from tisim.formats.extxyz_writer import append_frame
from tisim.formats.lammps_data import read_data
from tisim.formats.text import PathLike
from tisim.system import System, arguments

_FORMATS = {"data": "data", "lammps-data": "data", "extxyz": "extxyz", "xyz": "extxyz"}
_SUFFIXES = {".data": "data", ".lmp": "data", ".extxyz": "extxyz", ".xyz": "extxyz"}


def read(
    path: PathLike,
    index: int = -1,
    format: str | None = None,
    species: str | Sequence[str] | None = None,
    atom_style: str | None = None,
    periodic: ArrayLike | None = None,
) -> System:
    """Reads a LAMMPS data file, in metal units, or a frame of an extxyz or xyz file; plain or gzipped.

    Args:
        path: the file. x.data, data.x and x.lmp are LAMMPS data; x.extxyz and x.xyz are extxyz.
        index: the frame, from 0; negative numbers count from the end.
        format: "data" or "extxyz", where the name does not tell.
        species: the labels of atom types 1, 2, ..., where the file numbers its types.
        atom_style: of a data file that does not name it: atomic, charge, molecular, bond, angle, full or spin.
        periodic: for all axes or for each. The default is what an extxyz file says, and True for a data file.
    """
    path = text.as_path(path)
    index = checks.integer("index", index, at_least=-(2**62))
    format = _format_of(path) if format is None else _FORMATS[checks.one_of("format", format, _FORMATS)]
    labels = None if species is None else _labels(species)
    axes = None if periodic is None else arguments.periodic(periodic, has_box=True)
    if format == "data":
        if index not in (0, -1):
            raise InputError(f"{path} is a data file, with one frame, so index cannot be {index}")
        return read_data(path, labels, atom_style, axes)
    if format == "extxyz":
        if atom_style is not None:
            raise InputError(f"atom_style is for LAMMPS data files, and {path} is read as extxyz")
        return read_extxyz(path, index, labels, axes)
    raise InputError(
        f"cannot tell the format of {path} from its name: tisim reads LAMMPS data (x.data, data.x, x.lmp) and extxyz "
        "(x.extxyz, x.xyz). Give format='data' or 'extxyz', or use System.from_ase(ase.io.read(path)) for another"
    )


def write(path: PathLike, system: System) -> None:
    """Writes `system` as extxyz, replacing any file of that name: x.extxyz or x.xyz, with .gz added to compress."""
    path = text.as_path(path)
    if _format_of(path) != "extxyz":
        raise InputError(f"cannot write {path}: tisim writes only extxyz, so the name must end in .extxyz or .xyz")
    if not isinstance(system, System):
        raise InputError(f"write takes a System, not a {type(system).__name__}")
    opener: Callable[..., TextIO] = gzip.open if text.is_compressed(path) else open
    try:
        with opener(path, "wt", encoding="utf-8", newline="\n") as file:
            append_frame(file, system, {})
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def _format_of(path: Path) -> str | None:
    name = path.name.lower().removesuffix(".gz")
    return _SUFFIXES.get(Path(name).suffix, "data" if name.partition(".")[0] == "data" else None)


def _labels(species: Any) -> tuple[str, ...]:
    given = [species] if isinstance(species, str) else species
    if not isinstance(given, list | tuple | np.ndarray):
        raise InputError(f"species must list the labels of types 1, 2, ... in order, not {species!r}")
    return tuple(map(arguments.label, given))
