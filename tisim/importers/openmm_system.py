"""`from_openmm`: from the XML of an OpenMM System to a System and its Model."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.forces import Constraints, Exclusions, Model
from tisim.formats import text
from tisim.formats.molecular import openmm_xml
from tisim.formats.molecular.openmm_xml import Document, Record
from tisim.importers import inference, openmm_objects
from tisim.importers.openmm_forces import amoeba, amoeba_bonded, bonded, nonbonded, sites, without_energy
from tisim.importers.openmm_forces.assembly import Assembly, Reader
from tisim.system import System, arguments, lattice, naming
from tisim.system import topology as bond_graph
from tisim.system.arguments import Integers
from tisim.system.elements import NO_ELEMENT
from tisim.units import nm

# By the class of the force. A further family of forces is a module with a table of its own.
READERS: dict[str, Reader] = (
    bonded.READERS | nonbonded.READERS | without_energy.READERS | amoeba.READERS | amoeba_bonded.READERS
)

_IN_MEMORY = "the OpenMM System"
_FEWEST_LINKS = 10  # from which to judge the positions


def from_openmm(source: Any, positions: Any, *, topology: Any = None) -> tuple[System, Model]:
    """The System and the Model of an OpenMM System. Any force that tisim cannot honour is refused by name.

    Every particle keeps its row, virtual sites too, and the model keeps the constraints and the PME parameters.
    Molecules that the boundary splits are made whole, and nothing else moves. A barostat, a thermostat or a motion
    remover belongs to a Dynamics, and a warning says how to ask for it there.

    Args:
        source: an `openmm.System`, or the path of its XML, plain or gzipped. A path needs no OpenMM.
        positions: (N, 3) in Å, or an OpenMM quantity. Or a System, as from `read("x.pdb")`, which gives its names,
            species, velocities and any box too.
        topology: an `openmm.app.Topology`, for names, elements and bonds. Without one, bonds follow from the springs
            and constraints, and elements from the masses.
    """
    if isinstance(source, str | os.PathLike):
        origin: Any = text.as_path(source)
        document = openmm_xml.read_document(origin)
    elif openmm_objects.is_openmm(source):
        origin, document = _IN_MEMORY, openmm_xml.parse_document(openmm_objects.serialized(source))
    else:
        raise InputError(f"source must be an openmm.System or the path of its XML, not a {type(source).__name__}")
    known: dict[str, Any] = {}
    if isinstance(positions, str | os.PathLike):
        raise InputError(f"positions must be numbers or a System, such as read({os.fspath(positions)!r})")
    if isinstance(positions, System):
        fields = ("species", "velocities", *naming.FIELDS, *["box"] * (positions.box is not None))
        known, positions = {name: getattr(positions, name) for name in fields}, positions.positions
    if topology is not None:
        known |= openmm_objects.labels_of(topology)
    return converted(origin, document, arguments.positions(openmm_objects.in_angstroms("positions", positions)), known)


def converted(origin: Any, document: Document, positions: Floats, known: Mapping[str, Any]) -> tuple[System, Model]:
    """`known` are arguments of the System that come from elsewhere."""
    with text.blamed_on(origin), np.errstate(all="ignore"):  # what overflows is refused as not finite
        for name, values in (("positions", positions), ("topology", known.get("names", positions))):
            if len(values) != len(document.masses):
                raise InputError(f"it has {len(document.masses):,} particles, and the {name} {len(values):,}")
        box = arguments.box(known.get("box", document.box * nm))
        assert box is not None
        assembly = Assembly(document, box)
        _read_forces(assembly)
        ties = sites.add_sites(assembly)
        if assembly.excluded is not None and len(assembly.excluded) and assembly.has_pair_terms:
            assembly.parts.append(Exclusions(pairs=assembly.excluded))
        if len(document.constrained):
            assembly.parts.append(Constraints(document.constrained, document.lengths * nm))
        assembly.links.append((document.constrained, document.lengths * nm))
        system, model = _system(assembly, positions, known, ties), Model(*assembly.parts)
    for note in (*assembly.notes, *_doubts(assembly, system)):
        text.warn(origin, note)
    return system, model


def _read_forces(assembly: Assembly) -> None:
    forces = assembly.document.forces
    if unknown := [_called(force) for force in forces if force.kind not in READERS]:
        raise InputError(f"tisim cannot honour {', '.join(dict.fromkeys(unknown))}")
    for place, force in enumerate(forces):
        with text.blamed_on(f"cannot honour force {place}, {_called(force)}"):
            READERS[force.kind](force, assembly)
            if force.unread():
                raise InputError(f"tisim has nothing for its {' and '.join(force.unread())}")
    if assembly.has_periodic_bonds and assembly.periodic is False:
        raise InputError("a bonded force is periodic and a nonbonded one is not, but a System is one or the other")


def _called(force: Record) -> str:
    name = force.text("name", force.kind)
    return force.kind if name == force.kind else f"{force.kind} ({name})"


def _system(assembly: Assembly, positions: Floats, known: Mapping[str, Any], ties: Integers) -> System:
    box = assembly.box if assembly.periodic or assembly.has_periodic_bonds else None
    masses = assembly.document.masses
    bare = System(NO_ELEMENT, positions, box, masses=masses, charges=assembly.charges)
    pairs, lengths = assembly.all_links()
    if "bonds" in known:
        bonds = inference.without_diagonals(bare, bond_graph.distinct_pairs(known["bonds"]))
    else:
        bonds = inference.chemical_bonds(bare, pairs, pairs[~np.isnan(lengths)], assembly.excluded)
    species = known["species"] if "species" in known else inference.species_by_mass(masses, bonds)
    bonds = bond_graph.distinct_pairs(np.concatenate([bonds, ties]))
    # A barostat moves a molecule as one, so constrained atoms must share theirs.
    joined = bond_graph.distinct_pairs(np.concatenate([bonds, assembly.document.constrained]))
    return bare.replace(
        **{name: value for name, value in known.items() if name not in ("box", "bonds", "species")},
        species=np.where(np.isin(np.arange(len(bare)), ties[:, 1]), NO_ELEMENT, species),
        masses=masses,
        positions=bond_graph.whole_positions(bare.replace(bonds=joined)),
        bonds=bonds,
        molecules=bond_graph.bonded_clusters(joined, len(bare)),
    )


def _doubts(assembly: Assembly, system: System) -> list[str]:
    doubts, edges = [], lattice.periodic_edges(system.box, system.periodic)
    pairs, lengths = assembly.all_links()
    if (resting := lengths > 0).sum() >= _FEWEST_LINKS:
        distances = np.linalg.norm(np.subtract(*system.positions[pairs[resting].T]), axis=1)
        if not 0.5 < (ratio := np.median(distances / lengths[resting])) < 2:
            return [f"the bonds are {ratio:.2g} times their rest lengths; positions are in Å, in the particles' order"]
    for kind, atoms in assembly.plain_tuples:
        separations = (system.positions[atoms[:, 1:]] - system.positions[atoms[:, :1]]).reshape(-1, 3)
        if (apart := lattice.nearest_image_shifts(separations, edges).any(axis=1)).any():
            row = atoms[apart.argmax() // (atoms.shape[1] - 1)].tolist()
            doubts.append(f"atoms {row} of {kind} are over half a box apart; unlike OpenMM, tisim takes nearest images")
    return doubts
