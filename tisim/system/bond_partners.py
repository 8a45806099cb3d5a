"""Each atom's partners in a crystal, from the exchange bonds of its unit cell."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.system import supercell
from tisim.system.arguments import Integers
from tisim.system.bond_list import ExchangeBonds
from tisim.system.system import System

_MOST_PARTNERS = 2**31 - 1  # over all atoms


def partner_table(bonds: ExchangeBonds, reference: System) -> tuple[NDArray[np.int32], NDArray[np.int32], Floats]:
    """Lays the list over a supercell of its cell, which may be shifted, rattled, slightly strained or incomplete.

    Where sites look alike, the species decide which is which, and then the shortest shift does.

    Returns:
        sites: (N,), each atom's index in the cell, or -1.
        partners: (N, Z) atom indices, or -1. In a small box an atom may be its own partner, or have one twice.
        tensors: (basis, Z, 3, 3); partner k of atom n has `tensors[sites[n], k]`.
    """
    if not isinstance(reference, System):
        raise InputError(f"the reference must be a System, not a {type(reference).__name__}")
    first, second, basis = bonds.bonds[:, 0], bonds.bonds[:, 1], len(bonds.cell)
    width = int(np.bincount(first).max())
    if max(len(reference), 9 * basis) * width > _MOST_PARTNERS:
        raise InputError(
            f"{len(reference):,} atoms with up to {width:,} bonds each are too many; the limit is {_MOST_PARTNERS:,} "
            "in all, so leave out the far bonds"
        )
    order = np.argsort(first, kind="stable")
    slots = np.empty_like(order)
    slots[order] = np.arange(len(order)) - np.searchsorted(first[order], first[order])
    tensors = np.zeros((basis, width, 3, 3))
    tensors[first, slots] = bonds.tensors

    placement = supercell.placed(bonds.cell, reference)
    cells, occupants, find = _occupied_cells(placement, basis)
    # Filled slot by slot, with a last column that takes what is written for vacancies.
    partners = np.full((width, len(reference) + 1), -1, np.int32)
    offsets, offset_of = np.unique(bonds.bonds[:, 2:], axis=0, return_inverse=True)
    for index, offset in enumerate(offsets):
        there = find(supercell.reduced(cells + offset, placement.periods))
        for row in np.flatnonzero(offset_of.ravel() == index):
            partners[slots[row], occupants[first[row], :-1]] = occupants[second[row], there]
    return placement.sites.astype(np.int32), np.ascontiguousarray(partners[:, :-1].T), tensors


def _occupied_cells(
    placement: supercell.Placement, basis: int
) -> tuple[Integers, NDArray[np.int32], Callable[[Integers], Integers]]:
    """The cells with atoms; the atom on each site of each, and of one empty cell after them; and a look-up of cells."""
    atoms = np.flatnonzero(placement.sites >= 0)
    cells = placement.cells[atoms]
    low = cells.min(axis=0) - 1  # a margin of empty cells, onto which all outer ones are clipped
    shape = (cells.max(axis=0) + 2 - low).tolist()
    if math.prod(shape) >= 2**62:
        raise InputError(
            f"the reference's atoms are spread over {' × '.join(map(str, shape))} cells, too many to count"
        )

    def keys_of(rows: Integers) -> Integers:
        return np.asarray(np.ravel_multi_index(tuple((rows - low).T), shape, mode="clip"))

    def find(rows: Integers) -> Integers:
        wanted = keys_of(rows)
        found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        return np.where(keys[found] == wanted, found, -1)

    keys, one_atom, cell_of = np.unique(keys_of(cells), return_index=True, return_inverse=True)
    occupants = np.full((basis, len(keys) + 1), -1, np.int32)
    occupants[placement.sites[atoms], cell_of] = atoms
    return cells[one_atom], occupants, find
