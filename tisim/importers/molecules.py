"""`read_molecules`: from the files of CHARMM, AMBER, GROMACS or OpenMM to a System and its Model."""

import inspect
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.forces import Model
from tisim.formats import read, text
from tisim.formats.molecular import openmm_xml
from tisim.formats.text import PathLike
from tisim.importers import openmm_objects
from tisim.importers.openmm_files import written_names
from tisim.importers.openmm_files.files import LISTINGS, STRUCTURES, Files, kind_of_topology
from tisim.importers.openmm_files.settings import Settings, amoeba_options, fixed_charge_options
from tisim.importers.openmm_system import converted, from_openmm
from tisim.system import System, arguments
from tisim.system.chemistry import WATERS


def read_molecules(
    structure: PathLike,
    *,
    force_field: PathLike | Sequence[PathLike] | None = None,
    topology: PathLike | None = None,
    parameters: PathLike | Sequence[PathLike] | None = None,
    box: ArrayLike | None = None,
    periodic: bool | None = None,
    cutoff: float | None = None,
    switch: float | None = None,
    method: str | None = None,
    tolerance: float | None = None,
    constraints: str | None = None,
    rigid_water: bool | None = None,
    hydrogen_mass: float | None = None,
) -> tuple[System, Model]:
    """A System with names, and its Model, as in `Simulation(*read_molecules("x.pdb", force_field="amber14"))`.

    OpenMM reads the files and assigns the parameters. The structure must have all its atoms, hydrogens too.

    Args:
        structure: PDB, mmCIF, gro, AMBER's inpcrd or rst7, or CHARMM's crd. It may be gzipped.
        force_field: for a PDB or mmCIF file: "amber14", "amber19", "amber99sbildn", "charmm36" or "charmm36_2024",
            each with TIP3P water; "amoeba2018", or "amoeba2018_gk" with implicit water; or XML files, OpenMM's or your
            own.
        topology: or else a PSF, a prmtop, a GROMACS top, or the XML of an OpenMM System, which needs no OpenMM.
        parameters: for a PSF, CHARMM's parameter, topology and stream files.
        box: in Å, in place of the structure's.
        periodic: False leaves a file's box out.
        cutoff: in Å. By default 9, or 12 for CHARMM; and none without a box. AMOEBA's multipoles take at most 7.
        switch: where Lennard-Jones begins to be switched off, in Å. By default nowhere, or for CHARMM 2 Å before the
            cutoff. At the cutoff means nowhere.
        method: "pme", the default in a box, or "reaction-field".
        tolerance: of PME; by default 5e-4.
        constraints: "hydrogen" fixes the lengths of bonds to hydrogen, "bonds" of all, and "none" of none.
            The default is "hydrogen", or "none" for AMOEBA.
        rigid_water: whatever the constraints are; by default it is, except for AMOEBA.
        hydrogen_mass: in u, as in `System.repartition_hydrogen_mass`; water that is not rigid takes part.
    """
    structure = text.as_path(structure)
    settings = Settings(cutoff, switch, method, tolerance, constraints, rigid_water)
    given_box = arguments.box(openmm_objects.in_angstroms("box", box))
    if periodic is not None and not checks.flag("periodic", periodic) and given_box is not None:
        raise InputError("box has no effect with periodic=False")
    kind = _kind_of_input(force_field, topology, parameters)
    if kind == "xml":
        if not settings.is_blank or periodic is not None:
            raise InputError(f"{topology} has settled its cutoffs and constraints; only box and hydrogen_mass apply")
        system, model = _with_serialized(structure, topology, given_box)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            sources = _paths(force_field or parameters or [])
            system, model = _through_openmm(
                Files(Path(scratch)), kind, structure, topology, sources, given_box, periodic, settings
            )
    if given_box is not None and system.box is None:
        cause = f"{topology} has no periodic force" if kind == "xml" else "an implicit solvent is not periodic"
        raise InputError(f"box has no effect, since {cause}")
    if hydrogen_mass is not None:
        mass = checks.positive("hydrogen_mass", hydrogen_mass)
        system = system.repartition_hydrogen_mass(
            mass, water=_is_amoeba(model) if rigid_water is None else not rigid_water
        )
    return system, model


def _kind_of_input(force_field: Any, topology: Any, parameters: Any) -> str:
    if (not force_field) == (topology is None):
        raise InputError("give either force_field=, such as 'amber14', or topology=, a PSF, prmtop, top or XML file")
    kind = "force field" if topology is None else kind_of_topology(text.as_path(topology))
    if kind == "psf" and not parameters:
        raise InputError(f"{topology} holds no parameters; give CHARMM's files as parameters=")
    if kind != "psf" and parameters:
        raise InputError("parameters= is for a PSF file, and other inputs bring their own")
    return kind


def _paths(given: Any) -> list[Path]:
    return [text.as_path(one) for one in (given if isinstance(given, list | tuple) else [given])]


def _with_serialized(structure: Path, topology: Any, box: Floats | None) -> tuple[System, Model]:
    """Only AMBER's and mmCIF files need OpenMM."""
    suffix, origin = text.suffix_of(structure), text.as_path(topology)
    if suffix == ".pdb" or suffix not in STRUCTURES:
        atoms = read(structure, index=0)
        return from_openmm(origin, atoms if box is None else atoms.replace(box=box))
    if suffix in LISTINGS:
        listing = LISTINGS[suffix](structure)
        known = dict(listing.labels)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            listing = found = Files(Path(scratch)).coordinates(structure, for_amber=False)
        known = (openmm_objects.labels_of(found.topology) if found.topology else {}) | listing.labels
        known.pop("bonds", None)  # the System's springs are complete, and a file's bonds need not be
    box = listing.box if box is None else box
    known |= {"velocities": listing.velocities} | ({} if box is None else {"box": box})
    return converted(origin, openmm_xml.read_document(origin), listing.positions, known)


def _through_openmm(
    files: Files,
    kind: str,
    structure: Path,
    topology_file: Any,
    sources: list[Path],
    box: Floats | None,
    periodic: bool | None,
    settings: Settings,
) -> tuple[System, Model]:
    coordinates = files.coordinates(structure, for_amber=kind == "prmtop")
    is_box_the_files = box is None
    box = coordinates.box if box is None else box
    if kind == "force field":
        if coordinates.topology is None:
            raise InputError(f"a force field needs a PDB or mmCIF file, and {structure} needs a topology=")
        origin, maker, topology = structure, files.force_field(list(map(os.fspath, sources))), coordinates.topology
        topology.setPeriodicBoxVectors(files.vectors(box))
        inputs = [topology]
    else:
        origin = text.as_path(topology_file)
        maker, inputs = files.topology(kind, origin, box, sources)
        topology = maker.topology
    forces = {type(one).__name__ for one in maker.getGenerators()} if kind == "force field" else set()
    is_implicit = "AmoebaGeneralizedKirkwoodGenerator" in forces
    if is_implicit and periodic:
        raise InputError("an implicit solvent does not combine with periodic=True")
    is_periodic = topology.getPeriodicBoxVectors() is not None and periodic is not False and not is_implicit
    if periodic and not is_periodic:
        raise InputError(f"{structure} has no box; give one with box=")
    if periodic is None and is_box_the_files:
        _doubt_box(structure, kind, topology, coordinates.space_group, is_implicit=is_implicit)
    is_charmm = kind == "psf" or (kind == "force field" and any("charmm" in one.name.lower() for one in sources))
    if "AmoebaMultipoleGenerator" in forces:
        options = amoeba_options(settings, is_periodic=is_periodic)
    else:
        options = fixed_charge_options(settings, is_periodic=is_periodic, is_charmm=is_charmm)
    if "flexibleConstraints" in inspect.signature(maker.createSystem).parameters:
        options["flexibleConstraints"] = False
    known = openmm_objects.labels_of(topology) | ({} if kind == "force field" else maker.names)
    if len(coordinates.positions) != len(known["names"]):
        raise InputError(f"{origin} has {len(known['names']):,} atoms, and {structure} {len(coordinates.positions):,}")
    made = files.parameterized(origin, maker, *inputs, **options)

    known = _labels(kind, coordinates.labels, known, structure, origin)
    document = openmm_xml.parse_document(openmm_objects.serialized(made))
    system, model = converted(origin, document, coordinates.positions, known | {"velocities": coordinates.velocities})
    if options["nonbondedMethod"] == "PME" and "coulomb" in model.names:
        # OpenMM's rule may give a prime grid, which is slow to transform.
        model = model.replace("coulomb", beta=None, grid=None, tolerance=options["ewaldErrorTolerance"])
    if options["nonbondedMethod"] == "PME" and _is_amoeba(model):
        model = model.replace("multipoles", beta=None, grid=None, ewald_tolerance=options["ewaldErrorTolerance"])
    return system, model


def _labels(
    kind: str, written: dict[str, Any], known: dict[str, Any], structure: Path, topology: Path
) -> dict[str, Any]:
    """The structure's own names, as far as they can replace those that OpenMM gives."""
    if kind == "force field":
        return known | written
    if kind == "psf" or not any(written.get("chains", ())):  # a PSF's segments are the chains that its users know
        written = {name: values for name, values in written.items() if name != "chains"}
    return known | written_names.fitting(written, known, structure, topology)


def _doubt_box(structure: Path, kind: str, topology: Any, space_group: str, *, is_implicit: bool) -> None:
    has_box = topology.getPeriodicBoxVectors() is not None
    has_water = any(residue.name in WATERS for residue in topology.residues())
    if is_implicit:
        if has_box and has_water:
            doubt = "its water stays, but its box is left out for the implicit solvent"
            text.warn(structure, f"{doubt}; pass periodic=False if that is meant")
    elif has_box:
        if space_group.replace(" ", "") != "P1":
            doubt = f"its box is the cell of a crystal in {space_group}, whose other copies are not made"
            text.warn(structure, f"{doubt}; give another with box=, or periodic=False for none")
    elif kind != "prmtop" and has_water:  # a prmtop says if so
        doubt = "has water but no box; give one with box=, or periodic=False for a droplet"
        if kind == "psf":  # CHARMM's files seldom hold their box
            raise InputError(f"{structure} {doubt}")
        text.warn(structure, f"it {doubt}")


def _is_amoeba(model: Model) -> bool:
    return "multipoles" in model.names
