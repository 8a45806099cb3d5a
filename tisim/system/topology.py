"""What follows from a System's bonds."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tisim import checks

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from tisim.system.system import System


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
