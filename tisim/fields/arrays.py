"""The device arrays whose size depends on more than the size class: lists, parameter tables and reported columns."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tisim import backend
from tisim.backend.language import DeviceArray, ti
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.fields import budget
from tisim.fields.block import Block
from tisim.fields.frame import Frame
from tisim.fields.record import TAICHI_TYPES
from tisim.kernels.scope import TERM_CONSTANTS, WIDEST_TILE, Layout
from tisim.system import System

_LARGEST = 1e30  # in 32 bits, whatever a larger constant multiplies may have been flushed to zero


class Scratch(NamedTuple):
    """Room in the array of working values. The term gets its start."""

    words: int
    kept: range = range(0)  # those of them that carry over from step to step


class Room(NamedTuple):
    start: int
    kept: slice


# A count, a constant, or a table of reals or integers. One of two dimensions holds lines of splines.
Parameter = int | float | NDArray[Any] | Scratch


class Placement(NamedTuple):
    system: System
    frame: Frame
    block: Block


class Placed(NamedTuple):
    """Stands for parameters that depend on how the system lies on the device."""

    parameters: Callable[[Placement], Sequence[Parameter]]


class Zeros(NamedTuple):
    """An array that is yet to be allocated."""

    dtype: Any
    length: int
    what: str


def device_array(dtype: Any, length: int, what: str) -> DeviceArray:
    running, extent = backend.current(), budget.Extent.of(length, 8 if dtype in (ti.i64, ti.f64) else 4)
    return budget.allocated(running, what, extent, lambda: DeviceArray(dtype, max(length, 1)))


def copied_to_device(values: NDArray[Any], what: str) -> DeviceArray:
    array = device_array(TAICHI_TYPES[values.dtype.type], len(values), what)
    array.from_numpy(values)
    return array


def lists_of(block: Block, entries: int, *, with_images: bool, coupling_words: int) -> dict[str, Zeros]:
    what = "with this cutoff and so many atoms, the neighbour lists"
    return {
        "rows": Zeros(ti.i32, entries * (2 if with_images else 1), what),
        # Coupled partners are among the neighbours, so their rows cannot overflow by themselves.
        "partners": Zeros(ti.i32, entries * bool(coupling_words), what),
        "couplings": Zeros(block.real, entries * coupling_words, what),
    }


def row_places(layout: Layout, atoms: NDArray[Any], lengths: Sequence[int]) -> tuple[dict[str, Any], int]:
    """Where each tier's rows lie, given its atoms and the least length of its rows; and the entries in all."""
    bounds = np.cumsum([0, *atoms]) * layout.lanes
    lines = _rounded_up(bounds[1:], WIDEST_TILE) - (bounds[:-1] & -WIDEST_TILE)
    capacities = _rounded_up(np.array(lengths), layout.unroll)
    words = np.cumsum([0, *(lines * capacities * (atoms > 0))])
    places = {
        "row_capacity": capacities,
        "first_row": bounds[:-1],
        "first_word": np.minimum(words[:-1], budget.MOST_WORDS),
    }
    return places, int(words[-1]) + (layout.unroll - 1) * layout.tile  # a group of entries may reach past its row


def gather_table(atoms: NDArray[Any], entries: NDArray[Any], count: int) -> NDArray[np.int64]:
    """Where each of so many atoms' entries begin, and where the last end; and then the entries, by atom."""
    starts = count + 1 + np.concatenate([[0], np.cumsum(np.bincount(atoms, minlength=count))])
    return np.concatenate([starts, entries[np.argsort(atoms, kind="stable")]]).astype(np.int64)


def scratch_rooms(parameters: Sequence[Sequence[Parameter]]) -> tuple[list[list[Room]], int]:
    """Those of each term, and the words in all."""
    rooms: list[list[Room]] = [[] for _ in parameters]
    start = 0
    for own, of_term in zip(rooms, parameters, strict=True):
        for scratch in (one for one in of_term if isinstance(one, Scratch)):
            own.append(Room(start, slice(start + scratch.kept.start, start + scratch.kept.stop)))
            start += _rounded_up(int(scratch.words), 32)
    return rooms, start


def head_words(terms: int) -> int:
    return int(_rounded_up(terms * TERM_CONSTANTS, 32))


def table_places(parameters: Sequence[Sequence[Parameter]]) -> list[int]:
    """The words of the head that hold the starts of tables."""
    return [
        place * TERM_CONSTANTS + which
        for place, of_term in enumerate(parameters)
        for which, parameter in enumerate(of_term)
        if isinstance(parameter, np.ndarray)
    ]


def pack_tables(block: Block, parameters: Sequence[Sequence[Parameter]]) -> NDArray[Any]:
    """Each term's constants, and then its tables. A table's place among the constants holds its start."""
    head = np.zeros(head_words(len(parameters)), block.types.real)
    whole, parts = head.view(block.types.fraction), [head]
    for place, (of_term, rooms) in enumerate(zip(parameters, scratch_rooms(parameters)[0], strict=True)):
        for which, parameter in enumerate(of_term, start=place * TERM_CONSTANTS):
            if isinstance(parameter, np.ndarray):
                whole[which] = sum(map(len, parts))
                if parameter.dtype.kind == "i":
                    parts.append(parameter.astype(block.types.fraction).view(block.types.real))
                    continue
                table = _interleaved(parameter, block.layout.table_tile) if parameter.ndim == 2 else parameter
                if parameter.ndim == 1 and head.itemsize == 4 and (np.abs(table[np.isfinite(table)]) > _LARGEST).any():
                    raise InputError(
                        f"term {place + 1} of the model has a constant above {_LARGEST:g}, too large for mixed "
                        "precision; write powers as ratios, such as (sigma/r)**12, or use double precision"
                    )
                with np.errstate(over="ignore"):  # an infinite force is reported when it acts
                    parts.append(table.astype(block.types.real))
            elif isinstance(parameter, Scratch):
                whole[which] = min(rooms.pop(0).start, budget.MOST_WORDS)
            else:
                (whole if isinstance(parameter, int) else head)[which] = parameter
    return np.concatenate(parts)


def _interleaved(lines: Floats, tile: int) -> Floats:
    padded = np.pad(lines, ((0, -len(lines) % tile), (0, 0)))
    return padded.reshape(-1, tile, lines.shape[1]).transpose(0, 2, 1).ravel()


def _rounded_up(number: Any, step: int) -> Any:
    return -(-number // step) * step
