"""The built-in iron's embedded-atom functions, which are SPILADY's."""

import functools

import numpy as np
from numpy.polynomial import polynomial

from tisim.checks import Floats
from tisim.forces.model import Prepared
from tisim.forces.splines import hermite
from tisim.kernels.terms.iron import CORE_END, IRON_EAM, JOINT_END, ZBL_SCREENING, ZBL_STRENGTH

CUTOFF = 4.1  # Å
SKIN = 0.42  # Å; the list then ends between the third and the fourth shell

# Dudarev and Derlet: sums of height × (knot - r)³ for r below the knot.
DENSITY_TERMS = (
    (0.9332056681088162, 3.0),
    (-1.162558782567700, 2.8666666666666666),
    (-0.3502026949249225, 2.7333333333333333),
    (0.4287820835430028, 2.6),
    (4.907925057809273, 2.4),
    (-5.307049068415304, 2.3),
)
PAIR_TERMS = (
    (-0.1960674387419232, 4.1),
    (0.3687525935422963, 3.8),
    (-1.505333614924853, 3.5),
    (4.948907078156191, 3.2),
    (-4.894613262753399, 2.9),
    (3.468897724782442, 2.6),
    (-1.792218099820337, 2.4),
    (80.22069592246987, 2.3),
)
_INTERVALS_PER_ANGSTROM = 30  # every knot lies on this grid


@functools.cache
def prepared_eam() -> Prepared:
    intervals = round(CUTOFF * _INTERVALS_PER_ANGSTROM)
    r = np.arange(intervals + 1) / _INTERVALS_PER_ANGSTROM
    splines = [
        hermite(value, slope / _INTERVALS_PER_ANGSTROM)
        for value, slope, _ in (sum_of_cubes(DENSITY_TERMS, r), sum_of_cubes(PAIR_TERMS, r))
    ]
    parameters = (np.concatenate(splines, axis=-1), _joint(), CUTOFF**2, float(_INTERVALS_PER_ANGSTROM), intervals)
    return Prepared(IRON_EAM, parameters, CUTOFF, SKIN)


def sum_of_cubes(terms: tuple[tuple[float, float], ...], r: Floats | float) -> Floats:
    """The value and two derivatives."""
    heights, knots = np.array(terms).T
    x = np.maximum(knots - np.asarray(r)[..., None], 0)
    return np.array([x**3 @ heights, -3 * x**2 @ heights, 6 * x @ heights])


def _zbl(r: float) -> Floats:
    """The value and two derivatives."""
    weights, rates = np.array(ZBL_SCREENING).T
    parts, fall = ZBL_STRENGTH * weights * np.exp(-rates * r) / r, rates + 1 / r
    return np.array([parts.sum(), -parts @ fall, parts @ (fall**2 + 1 / r**2)])


def _joint() -> Floats:
    """The quintic in r - CORE_END, highest power first, that matches two derivatives at both ends."""
    conditions = [
        polynomial.polyval(x, polynomial.polyder(np.eye(6), order))
        for x in (0.0, JOINT_END - CORE_END)
        for order in range(3)
    ]
    coefficients = np.linalg.solve(conditions, np.concatenate([_zbl(CORE_END), sum_of_cubes(PAIR_TERMS, JOINT_END)]))
    return np.asarray(coefficients[::-1], np.float64)
