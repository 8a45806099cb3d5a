"""The work behind the System's methods that make one structure from others."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.system import arguments, lattice, naming, topology
from tisim.system.arguments import Flags, Integers, Periodic
from tisim.system.pairs import close_pairs_once

if TYPE_CHECKING:
    from tisim.system.system import System

PER_ATOM = ("species", "positions", "masses", "velocities", "moments", "charges", "molecules")
_SAME_LENGTH = 1e-5  # Å


def repeated(system: System, repeats: tuple[int, int, int]) -> System:
    if system.box is None:
        raise InputError("a system with no box cannot be repeated; give it one with replace(box=...)")
    count, copies = len(system), math.prod(repeats)
    arguments.atom_count(count * copies)
    corners = np.indices(repeats).reshape(3, -1).T
    arrays = {name: _tiled(getattr(system, name), copies) for name in _per_atom(system)}
    arrays["positions"].reshape(copies, count, 3)[...] += (corners @ system.box)[:, None]
    if shift := naming.renumbering(system, system):
        arrays["residue_numbers"] = (system.residue_numbers + shift * np.arange(copies)[:, None]).ravel()

    # A bond through a periodic face ends in the next copy.
    crossings = np.rint(topology.bond_shifts(system) @ np.linalg.inv(system.box)).astype(np.int64)
    far_copy = np.ravel_multi_index(tuple(np.moveaxis(corners[:, None] + crossings, 2, 0)), repeats, mode="wrap")
    near_end = np.arange(copies)[:, None] * count + system.bonds[:, 0]
    bonds = np.column_stack([near_end.ravel(), (far_copy * count + system.bonds[:, 1]).ravel()])

    if _has_molecules(system):
        copy = np.repeat(np.arange(copies), count)
        if crossings.any():
            # Bonded atoms all take the number of the copy that holds the first of them.
            clusters = topology.bonded_clusters(bonds, len(copy))
            first = np.full(len(copy), len(copy))
            np.minimum.at(first, clusters, np.tile(np.arange(count), copies) * copies + copy)
            copy = first[clusters] % copies
        arrays["molecules"] += copy * (np.ptp(system.molecules) + 1)
    return type(system)(box=system.box * np.array(repeats)[:, None], periodic=system.periodic, bonds=bonds, **arrays)


def subset(system: System, kept: Flags) -> System:
    new_index = np.cumsum(kept) - 1
    bonds = new_index[system.bonds[kept[system.bonds].all(axis=1)]]
    arrays = {name: np.compress(kept, getattr(system, name), axis=0) for name in _per_atom(system)}
    return type(system)(box=system.box, periodic=system.periodic, bonds=bonds, **arrays)


def merged(first: System, second: System) -> System:
    """In the first's box, or in the second's if the first has none."""
    host = second if first.box is None else first
    parts = [
        part if _same_images(part, host) else part.replace(positions=topology.whole_positions(part))
        for part in (first, second)
    ]
    return _concatenated(parts[0], parts[1], host.box, host.periodic, np.zeros(3))


def stacked(first: System, second: System, axis: int, gap: float) -> System:
    if first.box is None or second.box is None:
        raise InputError("both systems need a box to be stacked")
    if first.periodic != second.periodic:
        raise InputError(f"stacked systems must be periodic alike, not {first.periodic} and {second.periodic}")
    for edge in {0, 1, 2} - {axis}:
        if np.abs(first.box[edge] - second.box[edge]).max() > _SAME_LENGTH:
            raise InputError(
                f"to be stacked along {'xyz'[axis]}, the boxes need the same {'xyz'[edge]} edge, not "
                f"{first.box[edge].tolist()} and {second.box[edge].tolist()}; repeat() or strain() one to fit"
            )
    normal = np.linalg.inv(first.box)[:, axis]
    if second.box[axis] @ normal < 0:
        raise InputError(f"the boxes' {'xyz'[axis]} edges point to opposite sides, so they cannot be stacked")
    spacer = gap * normal / np.linalg.norm(normal)
    box = first.box.copy()
    box[axis] += second.box[axis] + spacer * (2 if first.periodic[axis] else 1)
    if box[axis] @ normal <= 0:
        raise InputError(f"a gap of {gap:g} Å leaves no box")
    offset = first.box[axis] + spacer
    return _concatenated(_gathered(first, axis), _gathered(second, axis), box, first.periodic, offset)


def wrapped_positions(system: System) -> Floats:
    positions = lattice.wrapped(system.positions, system.box, system.periodic)
    if system.box is not None:
        # An atom that rounding leaves just short of a face is put on it.
        fractions = positions @ np.linalg.inv(system.box)
        short = (fractions < 0) & system.periodic
        fractions[short] = 0
        positions[short.any(axis=1)] = fractions[short.any(axis=1)] @ system.box
    return positions


def deformation_gradient(strain: Any) -> Floats:
    array = arguments.as_array("strain", strain)
    if array.shape not in ((), (3,), (3, 3)):
        raise InputError(f"strain must be a number, one for each axis or a 3×3 matrix, not of shape {array.shape}")
    array = checks.finite_array("strain", array, array.shape)
    gradient: Floats = np.eye(3) + (array if array.ndim == 2 else array * np.eye(3))
    if np.linalg.det(gradient) <= 0 or (array.ndim < 2 and array.min() <= -1):
        raise InputError(f"a strain of {array.tolist()} would flatten or mirror the system; 0.01 stretches it by 1%")
    return gradient


def without_overlaps(system: System, distance: float, *, molecules: bool) -> System:
    i, j, _ = close_pairs_once(system, distance)
    if (i == j).any():
        raise InputError(f"every atom is within {distance:g} Å of its own image; repeat() the system first")
    unit = np.arange(len(system))
    if molecules:
        if not system.molecules.any():
            raise InputError("molecules=True needs a system with molecule numbers, and all of these are 0")
        _, first_atoms, numbers = np.unique(system.molecules, return_index=True, return_inverse=True)
        unit = first_atoms[numbers]
    i, j = unit[i], unit[j]
    return subset(system, _kept_in_turn(np.minimum(i, j)[i != j], np.maximum(i, j)[i != j], len(system))[unit])


def _kept_in_turn(earlier: Integers, later: Integers, count: int) -> Flags:
    """What going through the items in order gives, if each is kept unless it is paired with one that was kept."""
    kept = np.ones(count, np.bool_)
    in_doubt = np.zeros(count, np.bool_)
    while len(earlier):
        in_doubt[later] = True
        kept[later[~in_doubt[earlier]]] = False
        in_doubt[later] = False
        unsettled = kept[earlier] & kept[later]
        earlier, later = earlier[unsettled], later[unsettled]
    return kept


def _per_atom(*systems: System) -> tuple[str, ...]:
    return (*PER_ATOM, *naming.in_use(*systems))


def _tiled(array: Any, copies: int) -> Any:
    return np.tile(array, (copies, 1)[: array.ndim])


def _has_molecules(system: System) -> bool:
    """Molecule numbers that are all 0, with no bonds, are only the default."""
    return bool(system.molecules.any() or len(system.bonds))


def _same_images(first: System, second: System) -> bool:
    edges, other_edges = (lattice.periodic_edges(each.box, each.periodic) for each in (first, second))
    return np.array_equal(edges, other_edges)


def _gathered(system: System, axis: int) -> System:
    """With its atoms between the faces of a periodic `axis`, except where that would split bonded ones."""
    if not system.periodic[axis]:
        return system
    only_axis = (axis == 0, axis == 1, axis == 2)
    inside = system.replace(positions=lattice.wrapped(system.positions, system.box, only_axis))
    return inside.replace(positions=topology.whole_positions(inside))


def _concatenated(first: System, second: System, box: Floats | None, periodic: Periodic, offset: Floats) -> System:
    count = len(first)
    arguments.atom_count(count + len(second))
    arrays = {name: np.concatenate([getattr(first, name), getattr(second, name)]) for name in _per_atom(first, second)}
    arrays["positions"][count:] += offset
    if shift := naming.renumbering(first, second):
        arrays["residue_numbers"] = np.concatenate([first.residue_numbers, second.residue_numbers + shift])
    if _has_molecules(first) or _has_molecules(second):
        arrays["molecules"][count:] += max(0, first.molecules.max() + 1 - second.molecules.min())
    bonds = np.concatenate([first.bonds, second.bonds + count])
    joined = type(first)(box=box, periodic=periodic, bonds=bonds, **arrays)

    before = np.concatenate([topology.bond_lengths(first), topology.bond_lengths(second)])
    changed = np.abs(topology.bond_lengths(joined) - before) > 10 * _SAME_LENGTH
    if changed.any():
        bond = int(changed.argmax())
        which, index = ("first", bond) if bond < len(first.bonds) else ("second", bond - len(first.bonds))
        raise InputError(
            f"bonds[{index}] of the {which} system would change its length in the joined box, as happens where a "
            "chain is bonded to its own periodic image; remove it with replace(bonds=...)"
        )
    return joined
