"""How atoms look, in the viewer and in a notebook alike."""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tisim.checks import Floats
from tisim.system import lattice
from tisim.system.elements import element_of, symbol_of

if TYPE_CHECKING:
    from tisim.system.system import System

AZIMUTH, ELEVATION = 28.0, 20.0  # degrees

_SPARE_COLORS = ("5b9bf0", "f2a541", "5fcf80", "e8607a", "b58cf2", "4fd1d9", "e6d94f", "f291d0", "b8c2cc", "b0825c")
_LONE_SPACING, _SAMPLE = 2.5, 512
_UP, _DOWN = np.array([0.97, 0.96, 0.93]), np.array([0.17, 0.19, 0.36])
_HUES = np.array([[0.46, -0.23, -0.27], [0.0, 0.38, -0.42]])  # what +x and +y add to grey


def screen_axes(azimuth: float, elevation: float) -> Floats:
    """Rows that point right, down and away, for an eye at these angles from the x axis and the xy plane."""
    turn, rise = math.radians(azimuth), math.radians(elevation)
    away = -np.array([math.cos(turn) * math.cos(rise), math.sin(turn) * math.cos(rise), math.sin(rise)])
    right = np.array([-math.sin(turn), math.cos(turn), 0])
    return np.array([right, np.cross(away, right), away])


def species_colors(labels: tuple[str, ...]) -> Floats:
    """RGB from 0 to 1: Jmol's for the first label of each element, and spare ones for the rest."""
    from ase.data import atomic_numbers
    from ase.data.colors import jmol_colors

    numbers = [atomic_numbers[symbol_of(label)] for label in labels]
    spare = (np.array(list(bytes.fromhex(code))) / 255 for code in itertools.cycle(_SPARE_COLORS))
    return np.array(
        [
            jmol_colors[number] if 0 < number < len(jmol_colors) and number not in numbers[:place] else next(spare)
            for place, number in enumerate(numbers)
        ]
    )


def spin_colors(moments: Floats) -> Floats:
    """The hue tells the angle in the xy plane; +z is white, and -z dark blue. No moment is grey."""
    directions = moments / np.maximum(np.sqrt(np.einsum("ij,ij->i", moments, moments)), 1e-30)[:, None]
    height, grey = directions[:, 2:], 0.54
    poles = np.where(height > 0, _UP - grey, _DOWN - grey) * height**2
    return np.asarray(np.clip(grey + poles + directions[:, :2] @ _HUES, 0, 1))


def spacing_of(system: System) -> float:
    """The usual distance to the nearest atom, in Å."""
    from scipy.spatial import cKDTree

    points = lattice.wrapped(system.positions, system.box, system.periodic)
    tree = cKDTree(points, balanced_tree=False, compact_nodes=False)
    distances = tree.query(points[scattered(np.arange(len(points)), _SAMPLE)], [2])[0]
    usable = distances[np.isfinite(distances) & (distances > 0)]
    return float(np.median(usable)) if len(usable) else _LONE_SPACING


def species_sizes(labels: tuple[str, ...]) -> Floats:
    """Relative, with a mean of 1. They follow the covalent radii, but differ less."""
    from ase.data import atomic_numbers, covalent_radii

    elements = [element_of(label) for label in labels]
    sizes = np.sqrt([covalent_radii[atomic_numbers[element]] if element else 1.0 for element in elements])
    return np.asarray(sizes / sizes.mean())


def placed(positions: Floats, system: System, spacing: float) -> Floats:
    """In the box, or just below its lower faces, so that a layer on a face does not flicker from side to side."""
    if system.box is None or not any(system.periodic):
        return positions
    inverse = np.linalg.inv(system.box)
    leeway = np.minimum(0.27 * spacing * np.linalg.norm(inverse, axis=0), 0.25)
    return np.asarray(positions - (np.floor(positions @ inverse + leeway) * system.periodic) @ system.box)


def box_edges(box: Floats) -> tuple[Floats, Floats]:
    """The start and the span of each of the twelve."""
    corners = np.array(list(itertools.product((0, 1), repeat=3)))
    corner, axis = np.nonzero(corners == 0)
    return corners[corner] @ box, box[axis]


def scattered(ids: NDArray[np.int64], most: int) -> NDArray[np.int64]:
    """The places of at most so many, in order. The choice looks random, but an id that is chosen tends to stay so."""
    if len(ids) <= most:
        return np.arange(len(ids))
    keys = ids.astype(np.uint32)
    for _ in range(2):
        keys = (keys ^ keys >> 16) * np.uint32(0x45D9F3B)
    return np.sort(np.argpartition(keys ^ keys >> 16, most)[:most])
