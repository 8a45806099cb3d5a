"""Groups species of like range into tiers, and lays a grid of cells over the frame for each.

A small atom then searches small cells, and has a short row, however large the largest atom is.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tisim.checks import Floats
from tisim.fields.frame import Frame
from tisim.kernels.lists.cells import CELL_BITS
from tisim.kernels.scope import MOST_TIERS

_RANGES_IN_A_TIER = 1.6  # longest over shortest
_FINEST_SUBDIVISION = 4  # of the third axis, along which runs of cells cost nothing extra
_CELL_ROUNDING = 2 * 2.0**-CELL_BITS


class Tiers:
    """`ranges` is the list's range for each species pair, or zero; `population` counts each species' atoms."""

    def __init__(self, frame: Frame, ranges: Floats, population: NDArray[Any]) -> None:
        self._frame, self._species_ranges, self._population = frame, ranges, population
        own = np.where(ranges.diagonal() > 0, ranges.diagonal(), frame.list_range)
        self.of_species = np.zeros(len(own), np.int32)
        for tier in range(1, MOST_TIERS):
            previous = self.of_species == tier - 1
            self.of_species[own > _RANGES_IN_A_TIER * own[previous].min(initial=np.inf)] = tier
        members = [self.of_species == tier for tier in range(MOST_TIERS)]
        self.atoms = np.array([population[member].sum() for member in members])
        self.ranges = np.array([[ranges[np.ix_(a, b)].max(initial=0) for b in members] for a in members])
        self._cell_sizes = [own[member].max(initial=0) for member in members]

    def expected_row_lengths(self, lanes: int) -> list[int]:
        density = self._population / abs(np.linalg.det(self._frame.edges))
        by_species = 4 / 3 * math.pi * self._species_ranges**3 @ density / lanes
        means = [by_species[self.of_species == tier].max(initial=0) for tier in range(MOST_TIERS)]
        return [math.ceil(1.1 * mean + 2 * math.sqrt(mean) + 4) for mean in means]

    def grids(self, most_cells: int) -> dict[str, Any]:
        """The status record's description of the cells. One cell a tier makes the search one of all pairs."""
        shares = 0.85 * self.atoms / self.atoms.sum() + 0.05
        grids, folds = np.ones((2, MOST_TIERS, 3), int)
        for tier in np.flatnonzero(self.atoms):
            grids[tier], folds[tier] = self._grid(self._cell_sizes[tier], max(1, int(shares[tier] * most_cells)))
        spans = self.ranges[:, :, None] / self._frame.least_widths * folds + _CELL_ROUNDING
        return {
            "grid": grids,
            "folds": folds,
            "reach": np.minimum(np.ceil(spans * grids), grids // 2).reshape(-1, 3),
            "first_cell": np.cumsum([0, *grids.prod(axis=1)]),
        }

    def _grid(self, size: float, most_cells: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """Cells along each axis, and how often the frame is folded onto them so that empty space costs no memory."""
        subdivision, folds = _FINEST_SUBDIVISION, np.ones(3, int)
        while True:
            spans = size / self._frame.least_widths * folds + _CELL_ROUNDING
            grid = np.maximum(np.array([1, 1, subdivision]) // spans, 1).astype(int)
            if grid.prod() <= most_cells and grid.max() < 2 ** (31 - CELL_BITS):
                return grid, folds
            if subdivision > 1:
                subdivision //= 2
            else:
                folds[grid.argmax()] += 1 + folds[grid.argmax()] // 4
