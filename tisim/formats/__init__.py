"""Readers and writers of structure and potential files, in NumPy."""

from tisim.formats.extxyz_writer import append_frame
from tisim.formats.structures import read, write

__all__ = ["append_frame", "read", "write"]
