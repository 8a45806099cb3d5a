"""Writes the frames of DCD files. Nothing here holds the interpreter's lock for long."""

import struct
from collections.abc import Iterator

import numpy as np

from tisim.checks import Floats
from tisim.formats.dcd.header import record, upright
from tisim.formats.saving import Chunk


def dcd_frame(positions: Floats, box: Floats | None) -> Iterator[Chunk]:
    if box is not None:
        edges, rotation = upright(box)
        a, b, c = lengths = np.linalg.norm(edges, axis=1)
        cosines = edges @ edges.T / np.outer(lengths, lengths)
        yield record(struct.pack("<6d", a, cosines[0, 1], b, cosines[0, 2], cosines[1, 2], c))
        if (rotation != np.eye(3)).any():
            positions = positions @ rotation
    length = struct.pack("<i", 4 * len(positions))
    for coordinates in positions.T:
        yield from (length, coordinates.astype("<f4").data, length)
