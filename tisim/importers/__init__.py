"""Systems and models from the files of molecular force fields.

All go one way. `molecules` has OpenMM make a System of `openmm_files`; that is serialized to XML; and `openmm_system`
turns the XML into tisim's terms, with a reader from `openmm_forces` for each force.
"""

from tisim.importers.molecules import read_molecules
from tisim.importers.openmm_system import from_openmm

__all__ = ["from_openmm", "read_molecules"]
