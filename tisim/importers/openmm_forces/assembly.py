"""What the readers of OpenMM's forces fill in."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.forces.model import Part
from tisim.formats.molecular import openmm_xml
from tisim.formats.molecular.openmm_xml import Document, Record
from tisim.system.arguments import Integers
from tisim.system.topology import distinct_pairs


@dataclass
class Assembly:
    """A model in the making, in tisim's units.

    Attributes:
        box: that of the run, in Å, if it turns out to be periodic.
        links: pairs that may be chemical bonds, each with its rest length, or NaN.
        plain_tuples: the atoms of the forces for which OpenMM takes no nearest images, by the force's name.
        excluded: the sorted pairs that the pair terms leave out, once a force has said so.
        periodic: whether the pair terms are, once a force has said so.
        notes: what the user is to be told.
    """

    document: Document
    box: Floats
    parts: list[Part] = field(default_factory=list)
    links: list[tuple[Integers, Floats]] = field(default_factory=list)
    plain_tuples: list[tuple[str, Integers]] = field(default_factory=list)
    charges: Floats | None = None
    excluded: Integers | None = None
    periodic: bool | None = None
    has_periodic_bonds: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def count(self) -> int:
        return len(self.document.masses)

    @property
    def has_pair_terms(self) -> bool:
        return any(hasattr(part, "cutoff") for part in self.parts)

    def all_links(self) -> tuple[Integers, Floats]:
        pairs, lengths = zip(*self.links, strict=True)
        return np.concatenate(pairs), np.concatenate(lengths)

    def atoms(self, rows: list[Record], size: int) -> Integers:
        return openmm_xml.indices(rows, openmm_xml.numbered("p", size), self.count)

    def particles(self, force: Record, section: str = "Particles") -> list[Record]:
        rows = force.rows(section)
        if len(rows) != self.count:
            raise InputError(f"it has {len(rows):,} particles, and the System has {self.count:,}")
        return rows

    def add_bonded(self, force: Record, atoms: Integers, make: Callable[[], Part]) -> None:
        """An empty force becomes no term, which spares its compiling."""
        if force.integer("usesPeriodic", 0):
            self.has_periodic_bonds = True
        else:
            self.plain_tuples.append((force.kind, atoms))
        if len(atoms):
            self.parts.append(make())

    def exclude(self, pairs: Integers) -> None:
        pairs = distinct_pairs(pairs)
        if self.excluded is not None and not np.array_equal(pairs, self.excluded):
            raise InputError("it leaves out other pairs than an earlier force does, and a model has one set of them")
        self.excluded = pairs

    def set_charges(self, charges: Floats) -> None:
        if self.charges is not None:
            raise InputError("an earlier force has charges too, and a System has one set of them")
        self.charges = charges

    def set_periodic(self, periodic: bool) -> None:
        if self.periodic not in (None, periodic):
            raise InputError("of it and an earlier nonbonded force, only one is periodic")
        self.periodic = periodic


# Adds a force to the assembly, or raises an InputError with the cause. A section that it does not ask for is refused.
Reader = Callable[[Record, Assembly], None]
