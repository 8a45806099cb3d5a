"""The options and files of a molecular force field."""

import argparse
import warnings
from pathlib import Path

import tisim as ts

SETTINGS = ("force_field", "box", "periodic", "cutoff", "switch", "constraints", "hydrogen_mass")


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("molecules")
    group.add_argument(
        "--force-field",
        nargs="+",
        metavar="NAME",
        help="for a PDB file: amber14, amber19, charmm36, amoeba2018, or XML files",
    )
    group.add_argument("--topology", type=Path, metavar="FILE", help="a PSF, prmtop, GROMACS top, or OpenMM System XML")
    group.add_argument("--parameters", nargs="+", type=Path, metavar="FILE", help="CHARMM's, for a PSF")
    group.add_argument("--box", nargs="+", type=float, metavar="A", help="one length or three, in place of the file's")
    group.add_argument("--periodic", action=argparse.BooleanOptionalAction, help="default: whether there is a box")
    group.add_argument("--cutoff", type=float, metavar="A", help="default: 9, or 12 for CHARMM; none without a box")
    group.add_argument("--switch", type=float, metavar="A", help="of Lennard-Jones; default: none, or 10 for CHARMM")
    group.add_argument(
        "--constraints", choices=("hydrogen", "bonds", "none"), help="default: hydrogen, or none for AMOEBA"
    )
    group.add_argument("--hydrogen-mass", type=float, metavar="U", help="3 or so allows --dt 4")


def read(options: argparse.Namespace) -> tuple[ts.System, ts.Model]:
    settings = {name: getattr(options, name) for name in ("topology", "parameters", *SETTINGS)}
    if options.box is not None and len(options.box) == 1:
        settings["box"] = options.box[0]
    return ts.read_molecules(options.structure, **settings)


def write_pdb(path: Path, system: ts.System) -> None:
    """A name that is too long for the file must not stop a run."""
    names = {field: getattr(system, field).astype("U4") for field in ("names", "residue_names", "chains")}
    if any((short != getattr(system, field)).any() for field, short in names.items()):
        warnings.warn(f"{path} has names that are cut to four characters", stacklevel=1)
    ts.write(path, system.replace(**names), overwrite=True)
