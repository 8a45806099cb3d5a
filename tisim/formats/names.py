"""Tells a file's format from its name."""

from pathlib import Path

from tisim import checks
from tisim.errors import InputError
from tisim.formats import text

_SUFFIXES = {
    "data": (".data", ".lmp"),
    "dump": (".dump", ".lammpstrj"),
    "extxyz": (".extxyz", ".xyz"),
    "dcd": (".dcd",),
    "poscar": (".poscar", ".contcar", ".vasp"),
    "cif": (".cif",),
    "pdb": (".pdb",),
    "spilady": (),
    "v_sim": (".ascii",),
}
_PREFIXES = {"data.": "data", "dump.": "dump", "poscar": "poscar", "contcar": "poscar", "con-": "spilady"}
_ALIASES = {"lammps-data": "data", "lammps-dump-text": "dump", "xyz": "extxyz", "vasp": "poscar"}


def suffixes_of(*formats: str) -> tuple[str, ...]:
    return tuple(suffix for format in formats for suffix in _SUFFIXES[format])


def format_of(path: Path, given: str | None = None) -> str:
    if given is not None:
        return _ALIASES.get(checks.one_of("format", given, [*_SUFFIXES, *_ALIASES]), given)
    name = text.plain_name(path)
    by_suffix = [format for format, suffixes in _SUFFIXES.items() if name.endswith(suffixes)]
    by_prefix = [format for prefix, format in _PREFIXES.items() if f"{name}.".startswith(prefix)]
    if not by_suffix and not by_prefix:
        raise InputError(
            f"cannot tell the format of {path} from its name; give format= as one of {', '.join(_SUFFIXES)}, "
            "or use ASE for another, with System.from_ase and to_ase"
        )
    return (by_suffix + by_prefix)[0]
