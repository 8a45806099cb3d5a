"""Reads the DCD files of CHARMM, NAMD, LAMMPS, OpenMM and tisim."""

import functools
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import cells, text
from tisim.formats.dcd.header import CONTROLS, CONTROLS_SIZE, TITLE_WIDTH, Header
from tisim.formats.frames import FoundFrame, Frame, Hints
from tisim.formats.text import TruncatedError
from tisim.system import System

_LONGEST_TITLE = 1000 * TITLE_WIDTH
_CELL_SIZE = 48


def frames(path: Path, hints: Hints) -> Iterator[FoundFrame]:
    if hints.like is None:
        raise InputError(f"{path} holds only positions; give a System of the same atoms as like=")
    with _opened(path) as file, text.blamed_on(path):
        header, order = _header(file)
        start, end = file.tell(), file.seek(0, os.SEEK_END)
    if header.atoms != len(hints.like):
        raise InputError(f"{path} has {header.atoms:,} atoms, but like has {len(hints.like):,}")
    size = header.has_cell * (_CELL_SIZE + 8) + 3 * (4 * header.atoms + 8)
    # The header's count lags while a file is being written, so the size counts the frames.
    count, rest = divmod(end - start, size)

    def parsed(like: System, index: int) -> Frame:
        with _opened(path) as file, text.blamed_on(f"{path}, frame {index}"):
            file.seek(start + index * size)
            return Frame(_system(file, order, header, like, hints), *header.step_and_time(index))

    def found(like: System) -> Iterator[FoundFrame]:
        yield from (functools.partial(parsed, like, index) for index in range(count))
        if rest or count < header.frames:
            raise TruncatedError(f"{path}, frame {count}: the file ends after {rest:,} of the frame's {size:,} bytes")

    return found(hints.like)


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _header(file: BinaryIO) -> tuple[Header, str]:
    """And the byte order, as `struct` writes it."""
    first = file.read(CONTROLS_SIZE + 8)
    order = "<" if first[:1] != b"\0" else ">"
    if len(first) != CONTROLS_SIZE + 8 or first[:8] != struct.pack(f"{order}i4s", CONTROLS_SIZE, b"CORD"):
        raise InputError("it does not start as an uncompressed DCD file of positions with 32-bit record lengths")
    frames, step, stride, _, fixed, _, has_cell, has_fourth, version = struct.unpack(order + CONTROLS, first)[2:-1]
    if fixed or (version and has_fourth):
        raise InputError("DCD files with fixed atoms or a fourth dimension are not read")
    title = _record(file, order, None)[4:].decode("ascii", "replace")
    (atoms,) = struct.unpack(f"{order}i", _record(file, order, 4))
    # X-PLOR, with version 0, has other values where CHARMM has its flags.
    header = Header(atoms, bool(version and has_cell), frames, 2**62 * (stride > 0), step, stride)
    try:
        return header.with_title(title), order
    except ValueError:
        raise InputError(f"the title is damaged: {text.quoted(' '.join(title.split()))}") from None


def _record(file: BinaryIO, order: str, expected: int | None) -> bytes:
    at, marker = file.tell(), file.read(4)
    length = int.from_bytes(marker, "little" if order == "<" else "big")
    if length == expected or (expected is None and length <= _LONGEST_TITLE):
        content = file.read(length)
        if len(marker) == 4 and file.read(4) == marker:
            return content
    raise InputError(f"the record at byte {at:,} is damaged or cut short")


def _system(file: BinaryIO, order: str, header: Header, like: System, hints: Hints) -> System:
    with np.errstate(all="ignore"):
        box = _box(struct.unpack(f"{order}6d", _record(file, order, _CELL_SIZE))) if header.has_cell else None
        axes = [np.frombuffer(_record(file, order, 4 * header.atoms), f"{order}f4") for _ in range(3)]
        positions = np.stack(axes, axis=1, dtype=np.float64)
        if box is None:
            box = like.box
        elif like.box is not None:  # the file has no orientation, so it takes that of `like`
            back = cells.upright(like.box)[1].T
            positions, box = positions @ back, box * [[1], [1], [np.sign(np.linalg.det(like.box))]] @ back
    periodic = hints.periodic or (True if like.box is None else like.periodic)
    return like.replace(positions=positions, box=box, periodic=periodic, velocities=None, moments=None)


def _box(cell: tuple[float, ...]) -> Floats | None:
    a, gamma, b, beta, alpha, c = cell
    if a == b == c == 0:
        return None
    lengths, angles = np.array([a, b, c]), np.array([alpha, beta, gamma])
    box = cells.from_cosines(lengths, angles) if (np.abs(angles) <= 1).all() else cells.from_angles(lengths, angles)
    if box is None:
        raise InputError(f"the cell {cell} is not three lengths with angles or their cosines")
    return box
