"""What the readers of structures and trajectories share."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tisim.formats import text
from tisim.formats.text import Passage, TruncatedError
from tisim.system import System
from tisim.system.arguments import Integers, Periodic


class Frame(NamedTuple):
    """The atoms at one moment, with the step and the time in ps. Those are None if the file does not give them."""

    system: System
    step: int | None
    time: float | None


# A frame that has been found but not parsed, so that skipping it costs little.
FoundFrame = Callable[[], Frame]


@dataclass(frozen=True)
class Hints:
    """What the user has said about a file, as in `read`."""

    species: tuple[str, ...] | None = None
    atom_style: str | None = None
    periodic: Periodic | None = None
    like: System | None = None
    spin_columns: tuple[str, ...] | None = None


def lines_of_atoms(path: Path, file: Iterator[str], count: int, count_line: int, *, is_first_frame: bool) -> list[str]:
    """The next lines, up to the last of so many rows."""
    lines: list[str] = []
    missing = count
    while missing and (more := list(itertools.islice(file, missing))):
        lines += more
        missing -= sum(row.lstrip()[:1] not in ("", "#") for row in more)
    if lines and not missing and not lines[-1].endswith("\n"):
        widths = [len(row.partition("#")[0].split()) for row in (lines[0], lines[-1])]
        missing = int(widths[1] < widths[0])
        if not missing and not is_first_frame:
            text.warn(path, "the last line has no end, so its last number may have been cut short")
    if missing:
        raise TruncatedError(
            f"{path}, line {count_line}: the frame has {count} atoms, but the file ends after {count - missing}"
        )
    return lines


def order_by_id(atoms: Passage, ids: Integers) -> Integers:
    atoms.refuse_rows(text.repeats(ids), lambda row: f"atom id {ids[row]} is given twice")
    return np.argsort(ids)
