"""OpenMM's choice of PME parameters, for a force that gives only a tolerance."""

import math

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError

_SMALLEST_GRID = 6


def beta_and_grid(tolerance: float, cutoff: float, box: Floats) -> tuple[float, list[int]]:
    """In Å."""
    if not 0 < tolerance < 0.5:
        raise InputError(f"its Ewald tolerance must be between 0 and 0.5, not {tolerance:g}")
    beta = math.sqrt(-math.log(2 * tolerance)) / cutoff
    heights = np.linalg.cholesky(box @ box.T).diagonal()
    return beta, [max(_SMALLEST_GRID, math.ceil(2 * beta * height / (3 * tolerance**0.2))) for height in heights]
