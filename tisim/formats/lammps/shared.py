"""What LAMMPS's data and dump files have in common."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tisim.checks import Floats
from tisim.formats import text
from tisim.formats.text import Passage, Table, vectors

MOST_TYPES = 2**16
IMAGE_FLAGS = ("ix", "iy", "iz")
# Each style's unit of time, in ps. They share lengths, masses and charges; lj has none of its own.
_TIME_UNITS = {"metal": 1.0, "real": 1e-3, "lj": 1.0}


def time_unit(path: Path, line: int, units: str) -> float:
    if units not in _TIME_UNITS:
        raise text.fault(path, line, f"the file is in {units} units, and tisim reads metal and real units")
    if units == "lj":
        text.warn(path, "the file is in lj units; its numbers are taken as they are, as Å, ps and u")
    return _TIME_UNITS[units]


def spin_moments(body: Passage, atoms: Table, names: Sequence[str]) -> Floats:
    """Like LAMMPS, takes the length from the fourth column, whatever the length of the direction."""
    directions, sizes = vectors(atoms, *names[:3]), atoms[names[3]]
    lengths = np.linalg.norm(directions, axis=1)
    body.refuse_rows((lengths == 0) & (sizes != 0), lambda row: f"a moment of {sizes[row]} has no direction")
    moments: Floats = directions * (sizes / np.where(lengths == 0, 1, lengths))[:, None]
    return moments


def kept_apart(numbers: Sequence[int], names: Sequence[str]) -> list[str]:
    """Adds its number to a type that has an earlier one's name, since the file keeps them apart for some purpose."""
    taken = set(names)
    labels: dict[str, None] = {}
    for number, name in zip(numbers, names, strict=True):
        label = name
        while label in labels or (label != name and label in taken):
            label += str(number)
        labels[label] = None
    return list(labels)
