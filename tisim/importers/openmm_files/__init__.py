"""OpenMM's readers of structures, topologies and force fields, kept from passing over what they do not know."""

from tisim.importers.openmm_files.files import Files

__all__ = ["Files"]
