"""What follows from a System's bonds."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.system import lattice
from tisim.system.arguments import Integers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from tisim.system.system import System


def distinct_pairs(pairs: Integers) -> Integers:
    """Each pair of two different atoms once, with the lower index first, in rising order."""
    return np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)


def bond_separations(system: System, most: int = 3) -> csr_array:
    """How many bonds lie on the shortest path between two atoms, for the pairs with `most` or fewer.

    The array is N×N, symmetric and int8, with sorted indices and nothing on its diagonal. 1 marks a 1-2 pair.
    """
    from scipy.sparse import csr_array

    most = checks.integer("most", most, at_least=1, at_most=np.iinfo(np.int8).max)
    shape, atoms = (len(system), len(system)), np.arange(len(system), dtype=np.int32)
    first, second = system.bonds.T.astype(np.int32)
    rows, columns = np.concatenate([first, second, atoms]), np.concatenate([second, first, atoms])
    within_one = csr_array((np.ones(len(rows), np.bool_), (rows, columns)), shape)

    # A pair that is s bonds apart is within reach in the last (most + 1 - s) rounds.
    within_reach, rounds = within_one, within_one.astype(np.int8)
    for _ in range(most - 1):
        within_reach = within_reach @ within_one
        rounds = rounds + within_reach.astype(np.int8)
    rounds.data = most - rounds.data + 1
    rounds.sort_indices()
    rounds.setdiag(0)
    rounds.eliminate_zeros()
    return rounds


def bond_shifts(system: System) -> Floats:
    """(M, 3), in Å: what takes each bond's second atom to its image nearest the first."""
    return _shifts(system, *system.bonds.T)


def bond_lengths(system: System) -> Floats:
    """(M,), in Å, between nearest images."""
    first, second = system.positions[system.bonds.T]
    return np.asarray(np.linalg.norm(second - first + bond_shifts(system), axis=1))


def bonded_clusters(bonds: Integers, count: int) -> Integers:
    """For each of `count` atoms, a number that it shares with the atoms that bonds lead to."""
    from scipy.sparse.csgraph import connected_components

    return np.asarray(connected_components(_graph(bonds, count), directed=False)[1], np.int64)


def whole_positions(system: System) -> Floats:
    """Positions with bonded atoms next to each other, not across a face. The first atom of each cluster stays."""
    from scipy.sparse.csgraph import breadth_first_order

    if not bond_shifts(system).any():
        return system.positions
    count = len(system)
    _, roots = np.unique(bonded_clusters(system.bonds, count), return_index=True)
    # An extra node, tied to every cluster, lets one search span them all.
    ties = np.column_stack([np.full(len(roots), count), roots])
    _, parents = breadth_first_order(_graph(np.vstack([system.bonds, ties]), count + 1), count, directed=False)
    parents = parents[:count]
    parents[roots] = roots
    shifts = _shifts(system, parents, np.arange(count))
    # Each round doubles how far up the tree the shifts have been summed.
    while (parents != parents[parents]).any():
        shifts, parents = shifts + shifts[parents], parents[parents]
    return system.positions + shifts


def _shifts(system: System, origins: Integers, targets: Integers) -> Floats:
    separations = system.positions[targets] - system.positions[origins]
    return lattice.nearest_image_shifts(separations, lattice.periodic_edges(system.box, system.periodic))


def _graph(bonds: Integers, count: int) -> csr_array:
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(bonds)), tuple(bonds.T.astype(np.int32))), (count, count))
