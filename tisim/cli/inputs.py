"""The structure and the potential that a command is given."""

import argparse
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tisim as ts
from tisim.cli import molecules
from tisim.system import element_of

READING = ("format", "species", "atom_style")


def add_input_options(parser: argparse.ArgumentParser, *, needs_structure: bool) -> None:
    parser.add_argument(
        "structure",
        nargs=None if needs_structure else "?",
        type=Path,
        metavar="STRUCTURE",
        help="a LAMMPS data or dump, extxyz, POSCAR, CIF or PDB file; with --topology also gro, inpcrd or crd",
    )
    parser.add_argument("--potential", type=Path, metavar="FILE", help="an eam, eam.alloy or eam.fs file")
    add_reading_options(parser)
    molecules.add_options(parser)


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", help="data, dump, extxyz, poscar, cif or pdb, if the name does not tell")
    parser.add_argument("--species", nargs="+", metavar="NAME", help="of each atom type, if the file does not tell")
    parser.add_argument("--atom-style", metavar="STYLE", help="of a data file, if it does not tell")


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def are_molecular(options: argparse.Namespace) -> bool:
    return bool(options.force_field or options.topology)


def check_input_options(options: argparse.Namespace) -> None:
    """Refuses those that would have no effect."""
    of_a_structure = ("potential", *READING)
    if are_molecular(options):
        _refuse(options, of_a_structure, "does not go with --force-field or --topology")
        if options.structure is None:
            raise ts.InputError("a force field needs a structure, as in `tisim run my.pdb --force-field amber14`")
        return
    _refuse(options, ("parameters", *molecules.SETTINGS), "needs --force-field or --topology")
    if options.structure is None:
        _refuse(options, of_a_structure, "needs a structure, as in `tisim run my.data ...`")


def _refuse(options: argparse.Namespace, names: Sequence[str], cause: str) -> None:
    for name in names:
        if (value := getattr(options, name)) is not None:
            raise ts.InputError(f"{flag_of('no_' * (value is False) + name)} {cause}")


def input_files(options: argparse.Namespace) -> dict[str, Path]:
    paths = {name: getattr(options, name) for name in ("structure", "potential", "topology")}
    paths |= {f"parameter file {number}": path for number, path in enumerate(options.parameters or [], 1)}
    return {name: path for name, path in paths.items() if path}


def reading_of(options: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in READING}


def read_inputs(options: argparse.Namespace) -> tuple[ts.System, ts.Term | ts.Model]:
    if are_molecular(options):
        return molecules.read(options)
    system = ts.read(options.structure, **reading_of(options))
    return system, model_for(system, options.potential)


def model_for(system: ts.System, potential: Path | None) -> ts.Term | ts.Model:
    if potential is not None:
        if system.moments.any():
            warnings.warn(
                f"{potential.name} has no magnetic terms, so the structure's moments stay fixed", stacklevel=1
            )
        return ts.EAM.from_file(potential)
    if any(element_of(label) != "Fe" for label in system.labels):
        hint = ", or a force field with --force-field" * bool(system.residue_names[0])
        raise ts.InputError(
            f"only iron is built in; give an EAM file for {', '.join(system.labels)} with --potential{hint}"
        )
    return ts.EAM.builtin("Fe") + ts.Exchange.builtin("Fe") if system.moments.any() else ts.EAM.builtin("Fe")
