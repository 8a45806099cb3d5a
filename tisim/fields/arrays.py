"""The device arrays whose size depends on more than the size class: lists, parameter tables and reported columns."""

import math
from collections.abc import Sequence

import numpy as np

from tisim.backend.language import DeviceArray, ti
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.fields.block import Block
from tisim.fields.frame import Frame
from tisim.kernels.report import column_count
from tisim.kernels.scope import TERM_CONSTANTS, Geometry

_MOST_WORDS = 2**31 - 1  # Taichi's indices have 32 bits
_MOST_TABLE_WORDS = 2**24  # a table's start is stored as a real number, which must hold it exactly

Parameter = float | Floats


class Arrays:
    def __init__(
        self, block: Block, frame: Frame, atoms: int, parameters: Sequence[Sequence[Parameter]], *, coupled: bool
    ) -> None:
        self._block, self._atoms, self._coupled = block, atoms, coupled
        self._words_per_entry = 2 if frame.geometry is Geometry.THIN else 1
        self._list_range = frame.list_range
        self.size_rows(expected_row_length(frame, atoms, block.layout.lanes))
        packed = pack_tables(parameters, block.layout.table_tile)
        self.tables = DeviceArray(block.real, len(packed))
        self.tables.from_numpy(packed.astype(block.types.real))
        self.columns = DeviceArray(block.real, atoms * column_count(len(parameters)))

    def size_rows(self, length: int) -> None:
        """Replaces the lists by empty ones with room for at least `length` entries a row."""
        layout = self._block.layout
        self.row_capacity = _rounded_up(length, layout.unroll)
        entries = _rounded_up(self._atoms * layout.lanes, layout.tile) * self.row_capacity
        if entries * self._words_per_entry > _MOST_WORDS:
            raise InputError(
                f"{self._atoms:,} atoms with about {length * layout.lanes:,} neighbours each within "
                f"{self._list_range:.3g} Å need {entries:,} list entries, and the limit is "
                f"{_MOST_WORDS // self._words_per_entry:,}. Use fewer atoms or a shorter cutoff"
            )
        for name in ("rows", "partners", "couplings"):
            vars(self).pop(name, None)  # frees the old ones first
        self.rows = DeviceArray(ti.i32, entries * self._words_per_entry)
        # Coupled partners are among the neighbours, so their rows cannot overflow by themselves.
        self.partners = DeviceArray(ti.i32, entries if self._coupled else 1)
        self.couplings = DeviceArray(self._block.real, entries if self._coupled else 1)


def expected_row_length(frame: Frame, atoms: int, lanes: int) -> int:
    mean = atoms / abs(float(np.linalg.det(frame.edges))) * 4 / 3 * math.pi * frame.list_range**3 / lanes
    return math.ceil(1.1 * mean + 2 * math.sqrt(mean) + 4)


def pack_tables(parameters: Sequence[Sequence[Parameter]], tile: int) -> Floats:
    """Each term's constants, and then its tables. A table's place among the constants holds its start."""
    head = np.zeros(_rounded_up(len(parameters) * TERM_CONSTANTS, 32))
    parts = [head]
    for place, of_term in enumerate(parameters):
        for which, parameter in enumerate(of_term, start=place * TERM_CONSTANTS):
            if isinstance(parameter, np.ndarray):
                head[which] = sum(map(len, parts))
                parts.append(_interleaved(parameter, tile) if parameter.ndim == 2 else parameter)
            else:
                head[which] = parameter
    packed = np.concatenate(parts)
    if len(packed) > _MOST_TABLE_WORDS:
        raise InputError(f"the model's tables hold {len(packed):,} numbers, and the limit is {_MOST_TABLE_WORDS:,}")
    return packed


def _interleaved(lines: Floats, tile: int) -> Floats:
    padded = np.pad(lines, ((0, -len(lines) % tile), (0, 0)))
    return padded.reshape(-1, tile, lines.shape[1]).transpose(0, 2, 1).ravel()


def _rounded_up(number: int, step: int) -> int:
    return -(-number // step) * step
