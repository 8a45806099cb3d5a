"""EAM potential files."""

from tisim.formats.eam.reader import EAMTables, read_eam

__all__ = ["EAMTables", "read_eam"]
