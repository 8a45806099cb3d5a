"""Writes the frames of DCD files. Nothing here holds the interpreter's lock for long."""

import struct
from collections.abc import Iterator

import numpy as np

from tisim.checks import Floats
from tisim.formats import cells
from tisim.formats.dcd.header import record
from tisim.formats.saving import Chunk


def dcd_frame(positions: Floats, box: Floats | None) -> Iterator[Chunk]:
    if box is not None:
        edges, rotation = cells.upright(box)
        (a, b, c), (alpha, beta, gamma) = cells.lengths_and_cosines(edges)
        yield record(struct.pack("<6d", a, gamma, b, beta, alpha, c))
        if (rotation != np.eye(3)).any():
            positions = positions @ rotation
    length = struct.pack("<i", 4 * len(positions))
    for coordinates in positions.T:
        yield from (length, coordinates.astype("<f4").data, length)
