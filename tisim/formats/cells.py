"""Boxes in files that have no orientation: a along x and b in the xy plane, or only lengths and angles."""

import numpy as np

from tisim.checks import Floats

_FLATTEST = 1e-12  # the squared volume of a cell of unit edges


def upright(box: Floats) -> tuple[Floats, Floats]:
    """The box as a lower-triangular matrix with a positive diagonal, and the rotation R with upright = box @ R.

    That form is right-handed, so a left-handed box has its third edge reversed first.
    """
    edges = box * [[1], [1], [np.sign(np.linalg.det(box))]]
    if not np.triu(edges, 1).any() and (edges.diagonal() > 0).all():
        return edges, np.eye(3)
    q, r = np.linalg.qr(edges.T)
    rotation = np.asarray(q * np.sign(r.diagonal()), np.float64)
    return np.tril(edges @ rotation), rotation


def lengths_and_cosines(edges: Floats) -> tuple[Floats, Floats]:
    """Of a, b and c, and of α, β and γ."""
    lengths = np.linalg.norm(edges, axis=1)
    cosines = edges @ edges.T / np.outer(lengths, lengths)
    return lengths, cosines[(1, 0, 0), (2, 2, 1)]


def from_cosines(lengths: Floats, cosines: Floats) -> Floats | None:
    """The upright box, or None if these make none."""
    bc, ac, ab = cosines
    metric = np.array([[1, ab, ac], [ab, 1, bc], [ac, bc, 1]])
    if not ((lengths > 0).all() and np.linalg.det(metric) > _FLATTEST):
        return None
    return np.asarray(lengths[:, None] * np.linalg.cholesky(metric), np.float64)


def from_angles(lengths: Floats, degrees: Floats) -> Floats | None:
    if not ((degrees > 0) & (degrees < 180)).all():
        return None
    return from_cosines(lengths, np.sin(np.radians(90 - degrees)))  # the sine makes a right angle exact
