"""`read` and `read_frames`: they check their arguments and choose the reader."""

import itertools
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.errors import InputError
from tisim.formats import ase_files, text
from tisim.formats.dcd import reader as dcd_reader
from tisim.formats.extxyz import reader as extxyz_reader
from tisim.formats.frames import FoundFrame, Frame, Hints
from tisim.formats.lammps import data_reader, dump_reader
from tisim.formats.names import format_of
from tisim.formats.pdb import reader as pdb_reader
from tisim.formats.spilady.files import restart_frames, v_sim_frames
from tisim.formats.text import PathLike, TruncatedError
from tisim.system import System, arguments

# Each format's reader, and the hints that it takes besides `periodic`.
_READERS: dict[str, tuple[Callable[[Path, Hints], Iterator[FoundFrame]], tuple[str, ...]]] = {
    "data": (data_reader.frames, ("species", "atom_style")),
    "dump": (dump_reader.frames, ("species", "like", "spin_columns")),
    "extxyz": (extxyz_reader.frames, ("species",)),
    "dcd": (dcd_reader.frames, ("like",)),
    "poscar": (ase_files.poscar_frames, ("species",)),
    "cif": (ase_files.cif_frames, ()),
    "pdb": (pdb_reader.frames, ()),
    "spilady": (restart_frames, ()),
    "v_sim": (v_sim_frames, ()),
}
_WITHOUT_ELEMENTS = (".gro", ".crd", ".inpcrd", ".rst7", ".ncrst")


def read(
    path: PathLike,
    index: int = -1,
    format: str | None = None,
    species: str | Sequence[str] | None = None,
    atom_style: str | None = None,
    periodic: ArrayLike | None = None,
    *,
    like: System | None = None,
    spin_columns: Sequence[str] | None = None,
) -> System:
    """Reads a structure, or one frame of a trajectory. Atoms are ordered by id, and image flags are applied.

    Args:
        path: LAMMPS data or dump, extxyz, DCD, POSCAR, CIF, PDB, SPILADY or V_Sim. Text may be gzipped.
        index: the frame, from 0; negative numbers count from the end.
        format: "data", "dump", "extxyz", "dcd", "poscar", "cif", "pdb", "spilady" or "v_sim", where the name does not
            tell.
        species: the labels of atom types 1, 2, ..., where the file numbers its types.
        atom_style: of a data file that does not name it: atomic, charge, molecular, bond, angle, full or spin.
        periodic: for all axes or for each. The default is what the file says, and else True if it has a box.
        like: for a DCD file or a dump, a System of the same atoms. It gives species, masses, charges and topology.
        spin_columns: a dump's names for the three components of a moment, or for its direction and then its length.
    """
    path = text.as_path(path)
    index = checks.integer("index", index, at_least=-(2**62))
    kept: deque[FoundFrame] = deque(maxlen=max(-index, 1))
    count = 0
    for count, found in enumerate(_found(path, format, species, atom_style, periodic, like, spin_columns), 1):
        if count == index + 1:
            return found().system
        kept.append(found)
    if not -count <= index < 0:
        raise InputError(
            f"{path} has {'one frame' if count == 1 else f'{count} frames'}, so there is none at index {index}"
        )
    return kept[0]().system


def read_frames(
    path: PathLike,
    *,
    start: int = 0,
    stop: int | None = None,
    stride: int = 1,
    format: str | None = None,
    species: str | Sequence[str] | None = None,
    periodic: ArrayLike | None = None,
    like: System | None = None,
    spin_columns: Sequence[str] | None = None,
    skip_truncated: bool = False,
) -> Iterator[Frame]:
    """Yields `system, step, time` for each frame of a trajectory, and holds only one in memory.

    `start`, `stop` and `stride` choose frames as a slice does, counted from 0. A last frame that is cut short is an
    error once it is reached, or with `skip_truncated` a warning. The other arguments are those of `read`.
    """
    path = text.as_path(path)
    checks.flag("skip_truncated", skip_truncated)
    chosen = itertools.islice(
        _found(path, format, species, None, periodic, like, spin_columns),
        checks.integer("start", start),
        None if stop is None else checks.integer("stop", stop),
        checks.integer("stride", stride, at_least=1),
    )

    def parsed() -> Iterator[Frame]:
        try:
            for found in chosen:
                yield found()
        except TruncatedError as error:
            if not skip_truncated:
                raise InputError(f"{error}; skip_truncated=True leaves that frame out") from None
            _warn_of_last_frame(path, error)

    return parsed()


def count_frames(path: PathLike, **options: Any) -> int:
    """Without parsing them. The options are those of `read` but its index. A last one cut short gets a warning."""
    path, names = text.as_path(path), ("format", "species", "atom_style", "periodic", "like", "spin_columns")
    for name in options:
        checks.one_of("an option for reading", name, names)
    count = 0
    try:
        for _ in _found(path, *map(options.get, names)):
            count += 1
    except TruncatedError as error:
        if not count:
            raise
        _warn_of_last_frame(path, error)
    return count


def _warn_of_last_frame(path: Path, error: TruncatedError) -> None:
    text.warn(path, f"the last frame is left out ({str(error).removeprefix(f'{path}, ')})")


def _found(
    path: Path, format: str | None, species: Any, atom_style: str | None, periodic: Any, like: Any, spin_columns: Any
) -> Iterator[FoundFrame]:
    """Checks at once, and opens the file so that a wrong name is not first met in a loop far away."""
    if format is None and text.plain_name(path).endswith(_WITHOUT_ELEMENTS):
        raise InputError(f"{path} does not tell its elements; read it as molecules, with topology=")
    format = format_of(path, format)
    reader, taken = _READERS[format]
    if not isinstance(like, System | None):
        raise InputError(f"like must be a System, not a {type(like).__name__}")
    if like is not None and species is not None:
        raise InputError("give either like or species, not both")
    hints = Hints(
        None if species is None else _labels(species),
        atom_style,
        None if periodic is None else arguments.periodic(periodic, has_box=True),
        like,
        None if spin_columns is None else _spin_columns(spin_columns),
    )
    for name, value in vars(hints).items():
        if value is not None and name not in (*taken, "periodic"):
            formats = " and ".join(other for other, (_, names) in _READERS.items() if name in names)
            raise InputError(f"{name} is for {formats} files, and {path} is read as {format}")
    with text.opened(path):
        return _at_least_one(path, reader(path, hints))


def _at_least_one(path: Path, frames: Iterator[FoundFrame]) -> Iterator[FoundFrame]:
    is_empty = True
    for found in frames:
        is_empty = False
        yield found
    if is_empty:
        raise InputError(f"{path} is empty: it holds no atoms")


def _labels(species: Any) -> tuple[str, ...]:
    given = [species] if isinstance(species, str) else species
    if not isinstance(given, list | tuple | np.ndarray):
        raise InputError(f"species must list the labels of types 1, 2, ... in order, not {species!r}")
    return tuple(map(arguments.label, given))


def _spin_columns(names: Any) -> tuple[str, ...]:
    if not isinstance(names, list | tuple) or len(names) not in (3, 4) or not all(isinstance(n, str) for n in names):
        raise InputError(f"spin_columns must list the names of 3 or 4 columns, not {names!r}")
    return tuple(name.lower() for name in names)
