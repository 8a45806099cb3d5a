"""Readers and writers of structure, trajectory and potential files, in NumPy.

`reading` and `writing` choose a format by `names`. Its reader takes lines from `text` and gives `frames`; its writer
takes a `sheet` and gives bytes to `saving`. A format with more than one module has a folder.
"""

from tisim.formats.exchange.tb2j import read_tb2j
from tisim.formats.exchange.vampire import read_vampire
from tisim.formats.extxyz.writer import append_frame
from tisim.formats.frames import Frame
from tisim.formats.reading import read, read_frames
from tisim.formats.spilady import read_spilady, write_spilady
from tisim.formats.writing import write

__all__ = [
    "Frame",
    "append_frame",
    "read",
    "read_frames",
    "read_spilady",
    "read_tb2j",
    "read_vampire",
    "write",
    "write_spilady",
]
