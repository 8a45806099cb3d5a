"""Finds the frames of a LAMMPS text dump, and reads the items above their atoms."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.frames import lines_of_atoms
from tisim.formats.lammps.shared import time_unit
from tisim.formats.text import Passage, Row, TruncatedError
from tisim.system import arguments
from tisim.system.arguments import Periodic

# The items, and how many rows follow each one's own line.
_ITEMS = {"units": 1, "time": 1, "timestep": 1, "number of atoms": 1, "box bounds": 3, "atoms": 0}
_TILTS = ("xy", "xz", "yz")


@dataclass(frozen=True)
class Item:
    line: int
    words: list[str]  # after its name, in lower case
    rows: list[Row]

    def value(self, path: Path, kind: type, name: str) -> float:
        line, words = self.rows[0]
        with text.blamed_on(path, line):
            return (text.integer if kind is int else text.real)(" ".join(words), name)


@dataclass(frozen=True)
class DumpFrame:
    items: dict[str, Item]
    time_unit: float  # in ps
    atoms: Passage

    def step_and_time(self) -> tuple[int | None, float | None]:
        path, step, time = self.atoms.path, self.items.get("timestep"), self.items.get("time")
        return (
            None if step is None else int(step.value(path, int, "the step")),
            None if time is None else time.value(path, float, "the time") * self.time_unit,
        )

    def box(self) -> tuple[Floats, Floats, Periodic]:
        """The origin, the edges and which of them are periodic."""
        path, item = self.atoms.path, self.items["box bounds"]
        is_general, is_tilted = item.words[:2] == ["abc", "origin"], tuple(item.words[:3]) == _TILTS
        width = 4 if is_general else 3 if is_tilted else 2
        values = np.array([_numbers(path, row, width) for row in item.rows])
        with text.blamed_on(path, item.line), np.errstate(over="ignore", invalid="ignore"):
            origin, edges = (values[:, 3], values[:, :3]) if is_general else _from_bounds(values)
            arguments.box(edges)
            return origin, edges, _periodic(item.words[2 if is_general else 3 if is_tilted else 0 :])


class _Lines:
    def __init__(self, path: Path, file: TextIO) -> None:
        self.path, self.file, self.number, self.is_cut = path, file, 0, False

    def next_row(self) -> Row | None:
        for line in self.file:
            self.number += 1
            if words := line.partition("#")[0].lower().split():
                self.is_cut = not line.endswith("\n")
                return self.number, words
        return None

    def header_row(self) -> Row:
        row = self.next_row()
        if row is None or self.is_cut:
            raise self.cut_short()
        return row

    def cut_short(self) -> TruncatedError:
        return TruncatedError(f"{self.path}, line {self.number}: the file ends within the header of a frame")


def dump_frames(path: Path) -> Iterator[DumpFrame]:
    with text.opened(path) as file:
        lines, unit, is_first_frame = _Lines(path, file), 1.0, True
        while row := lines.next_row():
            items = _items(lines, row)
            if "units" in items:  # only the first frame has it
                line, words = items["units"].rows[0]
                unit = time_unit(path, line, words[0])
            count_line = items["number of atoms"].rows[0][0]
            count = int(items["number of atoms"].value(path, int, "the number of atoms"))
            with text.blamed_on(path, count_line):
                arguments.atom_count(count or 1)  # an empty frame can be skipped
            body = lines_of_atoms(path, file, count, count_line, is_first_frame=is_first_frame)
            yield DumpFrame(items, unit, Passage(path, lines.number + 1, body))
            lines.number += len(body)
            is_first_frame = False


def _items(lines: _Lines, row: Row) -> dict[str, Item]:
    if lines.is_cut and "item:".startswith(row[1][0]):
        raise lines.cut_short()
    items: dict[str, Item] = {}
    while True:
        line, words = row
        name = next((name for name in _ITEMS if words[: 2 + name.count(" ")] == ["item:", *name.split()]), None)
        if name is None or name in items:
            expected = ", ".join(name.upper() for name in _ITEMS if name not in items)
            raise text.fault(
                lines.path, line, f"expected ITEM: and one of {expected}, not {text.quoted(' '.join(words))}"
            )
        items[name] = Item(line, words[2 + name.count(" ") :], [lines.header_row() for _ in range(_ITEMS[name])])
        if name == "atoms":
            break
        row = lines.header_row()
    for name in ("number of atoms", "box bounds"):
        if name not in items:
            raise text.fault(lines.path, line, f"the frame has no ITEM: {name.upper()} above its atoms")
    return items


def _numbers(path: Path, row: Row, width: int) -> list[float]:
    with text.blamed_on(path, row[0]):
        if len(row[1]) != width:
            raise InputError(f"expected {width} values of the box, found {len(row[1])}")
        return [text.real(word, "a value of the box") for word in row[1]]


def _from_bounds(values: Floats) -> tuple[Floats, Floats]:
    """A tilted box is given by the upright one that holds it, and its tilts."""
    xy, xz, yz = values[:, 2] if values.shape[1] == 3 else np.zeros(3)
    tilts = np.array([[0, 0, 0], [xy, 0, 0], [xz, yz, 0]])
    low, high = values[:, 0] - tilts.clip(max=0).sum(axis=0), values[:, 1] - tilts.clip(min=0).sum(axis=0)
    if (low >= high).any():
        raise InputError(f"the box's lower bound in {'xyz'[(low >= high).argmax()]} must be below its upper bound")
    return low, np.diag(high - low) + tilts


def _periodic(words: list[str]) -> Periodic:
    if len(words) not in (0, 3) or not all(
        word == "pp" or (len(word) == 2 and set(word) <= set("fsm")) for word in words
    ):
        raise InputError(f"expected three boundaries such as pp pp fs, not {text.quoted(' '.join(words))}")
    x, y, z = (word == "pp" for word in words or ["pp"] * 3)
    return x, y, z
