"""Random systems in awkward boxes, and their images by brute force."""

import itertools

import numpy as np
from scipy.spatial.transform import Rotation

from tisim.system import System

PERIODICITIES = list(itertools.product((True, False), repeat=3))


def random_system(rng, periodic, count=60):
    """In a skewed, rotated box of a few Å, with atoms up to a box outside it."""
    box = np.diag(rng.uniform(3, 6, 3)) + np.tril(rng.uniform(-3, 3, (3, 3)), -1)
    box = box @ Rotation.from_rotvec(rng.normal(size=3)).as_matrix()
    return System("Fe", rng.uniform(-1, 2, (count, 3)) @ box, box, periodic)


def translations(system, most):
    return np.array(list(itertools.product(*(range(-most * p, most * p + 1) for p in system.periodic)))) @ system.box


def disguised(system, rng):
    """The same periodic structure, with its atoms far away and, where two edges allow it, a far more skewed box."""
    box, axes = system.box.copy(), np.flatnonzero(system.periodic)
    for first, second in itertools.pairwise(axes):
        box[second] += 7 * box[first]
    far = rng.integers(-1000, 1000, (len(system), 3)) * system.periodic @ system.box
    return system.replace(box=box, positions=system.positions + far)
