"""Finds and starts the LAMMPS of the `lammps` wheel."""

import ctypes
import importlib.util
import sys
from pathlib import Path
from typing import Any

from tisim.errors import InputError


def potentials_folder() -> Path:
    package = importlib.util.find_spec("lammps")
    if package is None or package.origin is None:
        raise InputError('this needs LAMMPS and its potential files: pip install "lammps[mpi]"')
    return Path(package.origin).parent / "share" / "lammps" / "potentials"


def start_lammps(*arguments: str) -> Any:
    # The wheel links against the MPICH wheel's library, which is not on the loader's path.
    for library in Path(sys.prefix, "lib").glob("libmpi.so.12"):
        ctypes.CDLL(str(library), mode=ctypes.RTLD_GLOBAL)
    import lammps

    return lammps.lammps(cmdargs=["-screen", "none", "-log", "none", "-nocite", *arguments])
