"""The geometry of periodic images."""

import itertools

import numpy as np

from tisim.checks import Floats
from tisim.system.arguments import Periodic

# In Å. An atom this close to a boundary is on it, so that rounding does not split a crystal's plane.
ON_BOUNDARY = 1e-9
_WELL_OUTSIDE, _FEW_ATOMS = 2.0, 0.05  # in Å, and as a share


def periodic_edges(box: Floats | None, periodic: Periodic) -> Floats:
    """The translations that make images, as 0 to 3 rows."""
    return np.zeros((0, 3)) if box is None else box[list(periodic)]


def box_crossings(positions: Floats, box: Floats | None, periodic: Periodic) -> Floats:
    """(N, 3): how many of each edge lie between an atom and its image in the box. Zero along open edges."""
    if box is None:
        return np.zeros_like(positions)
    inverse = np.linalg.inv(box)
    fractions = positions @ inverse
    fractions += ON_BOUNDARY * np.linalg.norm(inverse, axis=0)
    crossings: Floats = np.floor(fractions, out=fractions)
    crossings *= periodic
    return crossings


def wrapped(positions: Floats, box: Floats | None, periodic: Periodic) -> Floats:
    return positions if box is None else positions - box_crossings(positions, box, periodic) @ box


def axes_off_the_box(positions: Floats, box: Floats) -> list[int]:
    """Where the atoms would fit, but lie shifted, as they do if a file's box did not start at the origin."""
    inverse = np.linalg.inv(box)
    fractions, margins = positions @ inverse, _WELL_OUTSIDE * np.linalg.norm(inverse, axis=0)
    outside = (np.abs(fractions - 0.5) > 0.5 + margins).mean(axis=0)
    return np.flatnonzero((outside > _FEW_ATOMS) & (np.ptp(fractions, axis=0) <= 1 + margins)).tolist()


def steps_within(reach: Floats) -> Floats:
    """Every row of whole numbers with |row[k]| <= reach[k], the shortest first."""
    rows = itertools.product(*(range(-int(most), int(most) + 1) for most in reach))
    steps = np.array(list(rows), np.float64, ndmin=2)
    return steps[np.argsort((steps**2).sum(axis=1), kind="stable")]


def duals(vectors: Floats) -> Floats:
    """Columns that give a point's coefficients in independent `vectors`, however much those differ in length."""
    lengths = np.linalg.norm(vectors, axis=1)
    columns: Floats = np.linalg.pinv(vectors / lengths[:, None]) / lengths
    return columns


def shortest_basis(edges: Floats, metric: Floats | None = None) -> Floats:
    """The shortest vectors that make the same lattice (Minkowski's reduction), measured as `vector @ metric`.

    However skewed the edges, these are nearly perpendicular, so the nearest image is among a few.
    """
    metric = np.eye(3) if metric is None else metric
    basis, improved = edges.copy(), True
    while improved:
        basis, improved = basis[np.argsort(np.linalg.norm(basis @ metric, axis=1), kind="stable")], False
        for k in range(1, len(basis)):
            guess = np.rint(basis[k] @ metric @ duals(basis[:k] @ metric))
            candidates = basis[k] - (guess + steps_within(np.ones(k))) @ basis[:k]
            lengths = np.linalg.norm(candidates @ metric, axis=1)
            if lengths.min() < (1 - 1e-9) * np.linalg.norm(basis[k] @ metric):
                basis[k], improved = candidates[lengths.argmin()], True
                break
    return basis


def nearest_image_shifts(separations: Floats, edges: Floats) -> Floats:
    """(M, 3), in Å: the lattice translations that make each separation shortest when added to it."""
    if not len(edges):
        return np.zeros_like(separations)
    basis = shortest_basis(edges)
    shifts: Floats = -np.rint(separations @ duals(basis)) @ basis
    # Nothing is nearer than an image within half of the shortest translation.
    unsure = np.flatnonzero(np.linalg.norm(separations + shifts, axis=1) > np.linalg.norm(basis[0]) / 2)
    rounded = separations[unsure] + shifts[unsure]
    best, shortest = np.zeros_like(rounded), np.full(len(unsure), np.inf)
    for step in steps_within(np.full(len(basis), 2.0)) @ basis:
        lengths = np.linalg.norm(rounded + step, axis=1)
        nearer = lengths < shortest - ON_BOUNDARY
        best[nearer], shortest[nearer] = step, lengths[nearer]
    shifts[unsure] += best
    return shifts
