"""What an OpenMM System does not say: which pairs are chemical bonds, and each particle's element."""

import math

import numpy as np

from tisim.checks import Floats
from tisim.system import System, topology
from tisim.system.arguments import Integers, Labels
from tisim.system.elements import NO_ELEMENT, element_with_mass
from tisim.system.topology import distinct_pairs

_WIDEST_RING_ANGLE = math.radians(80)  # within a ring of three
_LONGEST_BOND = 2.2  # Å; that of a disulfide is 2.05
_HYDROGEN, _HEAVIEST_HYDROGEN = 1.008, 4.6  # u


def chemical_bonds(system: System, pairs: Integers, trusted: Integers, excluded: Integers | None) -> Integers:
    """Those of the springs and constraints that are neither restraints nor the far side of an angle.

    Only the pairs that are `trusted` may be longer than a chemical bond, as those of a coarse-grained model are.
    """
    pairs, count = distinct_pairs(pairs), len(system)
    keys = pairs @ [count, 1]
    kept = np.isin(keys, distinct_pairs(trusted) @ [count, 1])
    kept |= topology.bond_lengths(system.replace(bonds=pairs)) < _LONGEST_BOND
    if excluded is not None and len(excluded):
        kept &= np.isin(keys, excluded @ [count, 1])
    return without_diagonals(system, pairs[kept])


def without_diagonals(system: System, pairs: Integers) -> Integers:
    """Drops Urey–Bradley springs and the H–H of rigid water: the sides of triangles that face a wide angle."""
    lengths: list[dict[int, float]] = [{} for _ in range(len(system))]
    for (i, j), length in zip(pairs.tolist(), topology.bond_lengths(system.replace(bonds=pairs)).tolist(), strict=True):
        lengths[i][j] = lengths[j][i] = length

    def is_diagonal(i: int, j: int) -> bool:
        legs = ((lengths[i][k], lengths[j][k]) for k in lengths[i].keys() & lengths[j].keys())
        across = lengths[i][j]
        return any(
            across > max(a, b) and a * a + b * b - across**2 < 2 * a * b * math.cos(_WIDEST_RING_ANGLE) for a, b in legs
        )

    return np.compress([not is_diagonal(i, j) for i, j in pairs.tolist()], pairs, axis=0)


def species_by_mass(masses: Floats, bonds: Integers) -> Labels:
    """Mass that was moved onto hydrogens is first given back. A particle of no element's mass is X."""
    is_light = (masses > 0.9) & (masses < _HEAVIEST_HYDROGEN)
    ends = np.concatenate([bonds, bonds[:, ::-1]])
    light, heavy = ends[is_light[ends[:, 0]] & (masses[ends[:, 1]] > 0)].T
    # Repartitioning can leave a methyl's carbon as light as its hydrogens, but it has more partners.
    partners = np.bincount(ends[masses[ends[:, 1]] > 0, 0], minlength=len(masses))
    light, heavy = (end[partners[light] == 1] for end in (light, heavy))
    restored = masses + np.bincount(heavy, masses[light] - _HYDROGEN, len(masses))
    restored[light] = _HYDROGEN
    distinct, kinds = np.unique(np.column_stack([restored, masses]), axis=0, return_inverse=True)
    symbols = [element_with_mass(first) or element_with_mass(second) or NO_ELEMENT for first, second in distinct]
    return np.array(symbols)[kinds.ravel()]
