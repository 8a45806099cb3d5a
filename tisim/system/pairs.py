"""Pairs of nearby atoms, found on the host with a k-d tree."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.system import lattice
from tisim.system.arguments import MAX_ATOMS, Integers

if TYPE_CHECKING:
    from tisim.system.system import System


def close_pairs(system: System, distance: float) -> tuple[Integers, Integers, Floats]:
    """Every ordered pair of atoms closer than `distance` (Å), once for each periodic image; an atom's own count too.

    Returns:
        i, j: (M,) atom indices, sorted by i and then by j.
        separation: (M, 3), r_j − r_i for that image of j, in Å. The reversed pair has exactly its negative.
    """
    i, j, separation = close_pairs_once(system, distance)
    i, j = np.concatenate([i, j]), np.concatenate([j, i])
    order = np.argsort(i * len(system) + j, kind="stable")
    return i[order], j[order], np.concatenate([separation, -separation])[order]


def close_pairs_once(system: System, distance: float) -> tuple[Integers, Integers, Floats]:
    """As `close_pairs`, but with each pair in one direction only, i <= j, and not sorted."""
    from scipy.spatial import cKDTree

    distance = checks.positive("distance", distance)
    points, owners = _with_images_ahead(system, distance)
    count = len(system)
    # Splitting at midpoints builds several times faster than at medians.
    atoms, images = (cKDTree(part, balanced_tree=False) for part in (points[:count], points[count:]))
    inner = atoms.query_pairs(distance, output_type="ndarray")
    across = atoms.sparse_distance_matrix(images, distance, output_type="ndarray")
    i, point = np.concatenate([inner[:, 0], across["i"]]), np.concatenate([inner[:, 1], across["j"] + count])
    separation = points[point] - points[i]
    closer = np.einsum("ij,ij->i", separation, separation) < distance**2
    i, j, separation = i[closer], owners[point[closer]], separation[closer]
    separation[i > j] *= -1
    return np.minimum(i, j), np.maximum(i, j), separation


def _with_images_ahead(system: System, distance: float) -> tuple[Floats, Integers]:
    """The atoms gathered into one cell, then their images within `distance` of it; and the atom that each one is.

    Of two opposite translations only one is used, so that a pair across a face is found from one side.
    """
    owners = np.arange(len(system))
    if not any(system.periodic):
        return system.positions, owners
    basis = lattice.shortest_basis(lattice.periodic_edges(system.box, system.periodic))
    duals = lattice.duals(basis)
    margins = distance * np.linalg.norm(duals, axis=0) + 1e-6
    if len(system) * (np.prod(1 + 2 * margins) - 1) > 2 * MAX_ATOMS:
        raise InputError(f"a distance of {distance:g} Å takes in too many periodic images of this box")
    points = system.positions - np.floor(system.positions @ duals) @ basis
    for edge, dual, margin in zip(basis, duals.T, margins, strict=True):
        fractions = points @ dual
        all_points, all_owners = [points], [owners]
        for step in range(1, int(margin) + 2):
            ahead = np.flatnonzero(fractions + step <= 1 + margin)
            behind = np.flatnonzero(fractions - step >= -margin)
            # A translation's first non-zero step is forward, so only images go backward.
            behind = behind[behind >= len(system)]
            all_points += [points[ahead] + step * edge, points[behind] - step * edge]
            all_owners += [owners[ahead], owners[behind]]
        points, owners = np.concatenate(all_points), np.concatenate(all_owners)
    return points, owners
