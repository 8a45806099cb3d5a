"""What the commands do otherwise for a molecular force field."""

import argparse
import warnings
from pathlib import Path

import numpy as np

import tisim as ts

FILES = ("start.pdb", "trajectory.dcd")
SETTINGS = ("force_field", "box", "periodic", "cutoff", "switch", "constraints", "hydrogen_mass")
_CLASH, _RELIEF, _MOST_STEPS = 15.0, 3.0, 500  # eV/Å; the largest force in warm water is about 5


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


def are_asked_for(options: argparse.Namespace) -> bool:
    asked = bool(options.force_field or options.topology)
    unused = ("potential", "format", "species", "atom_style") if asked else ("parameters", *SETTINGS)
    for name in unused:
        if getattr(options, name) is not None:
            cause = "does not go with" if asked else "needs"
            raise ts.InputError(f"--{name.replace('_', '-')} {cause} --force-field or --topology")
    if asked and options.structure is None:
        raise ts.InputError("a force field needs a structure, as in `tisim run my.pdb --force-field amber14`")
    return asked


def read(options: argparse.Namespace) -> tuple[ts.System, ts.Model]:
    settings = {name: getattr(options, name) for name in ("topology", "parameters", *SETTINGS)}
    if options.box is not None and len(options.box) == 1:
        settings["box"] = options.box[0]
    return ts.read_molecules(options.structure, **settings)


def relieve_clashes(sim: ts.Simulation) -> None:
    """A structure that was built or solvated a moment ago would blow up in its first steps."""
    largest = np.linalg.norm(sim.state.forces, axis=1).max()
    if largest > _CLASH:
        result = sim.minimize(_RELIEF, max_steps=_MOST_STEPS)
        print(f"relaxed for {result.steps} steps first, from forces of up to {largest:.3g} eV/A to {result.fmax:.3g}")


def write_pdb(path: Path, system: ts.System) -> None:
    """A name that is too long for the file must not stop a run."""
    names = {field: getattr(system, field).astype("U4") for field in ("names", "residue_names", "chains")}
    if any((short != getattr(system, field)).any() for field, short in names.items()):
        warnings.warn(f"{path} has names that are cut to four characters", stacklevel=1)
    ts.write(path, system.replace(**names), overwrite=True)
