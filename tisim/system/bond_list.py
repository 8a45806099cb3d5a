"""Exchange as a list of bonds between the sites of a unit cell."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tisim import checks
from tisim.checks import Floats, frozen
from tisim.errors import InputError
from tisim.system import arguments
from tisim.system.arguments import Flags, Integers
from tisim.system.system import System

TIMES_COUNTED = {"lammps": 1, "vampire": 1, "tb2j": 2}  # how often each convention's energy counts a pair
_FARTHEST_OFFSET = 10_000  # cells
_AGREEMENT = 1e-6  # of a tensor's largest entry


@dataclass(frozen=True, eq=False, repr=False)
class ExchangeBonds:
    """E = −½ Σ ŝ_i·T·ŝ_j on unit vectors, over a list that holds every bond in both directions.

    Attributes:
        cell: the magnetic unit cell. Its box repeats along all three edges, whatever its `periodic` says.
        bonds: (M, 5): the atoms i and j of the cell, and how many of each edge j is moved by.
        tensors: (M, 3, 3), T in eV. That of the reversed bond is the transpose.
    """

    cell: System
    bonds: Integers
    tensors: Floats

    def __post_init__(self) -> None:
        bonds = _checked_bonds(self.cell, self.bonds, _by_index)
        tensors = checks.finite_array("tensors", self.tensors, (len(bonds), 3, 3))
        reverse = _reverse_rows(bonds, _by_index)
        _refuse(reverse < 0, bonds, _by_index, "has no reverse; exchange_bonds() adds those")
        _check_agreement(bonds, tensors, reverse, _by_index, 0.0)
        vars(self).update(bonds=bonds, tensors=tensors)

    def __repr__(self) -> str:
        return f"<ExchangeBonds: {len(self.bonds) // 2} pairs in a cell of {len(self.cell)} atoms>"


def exchange_bonds(cell: System, bonds: Iterable[Any], convention: str) -> ExchangeBonds:
    """A bond may be listed in one direction, or in both if they agree; the energy is the same.

    Args:
        cell: the magnetic unit cell, with a box.
        bonds: each `(i, j, (a, b, c), value)`, from atom i of the cell to atom j moved by a, b and c of its edges.
            The value J, in eV, is a number or a 3×3 tensor.
        convention: "lammps" and "vampire" are E = −Σ_{i<j} ŝ_i·J·ŝ_j; "tb2j" is E = −Σ_{i≠j}, which is twice that.
    """
    weight = TIMES_COUNTED[checks.one_of("convention", convention, TIMES_COUNTED)]
    if not isinstance(bonds, Iterable) or isinstance(bonds, str):
        raise InputError(f"bonds must be a list of (i, j, (a, b, c), value), not {bonds!r}")
    entries = [_entry(_by_index(index), bond) for index, bond in enumerate(bonds)]
    rows, tensors = np.array([row for row, _ in entries]), np.array([tensor for _, tensor in entries])
    return completed(cell, rows, weight * tensors, _by_index)


def completed(
    cell: System, bonds: Integers, tensors: Floats, name: Callable[[int], str], rounding: float = 0.0
) -> ExchangeBonds:
    """Adds the missing reverses. `name` says where a row came from; two directions may differ by `rounding` (eV)."""
    bonds = _checked_bonds(cell, bonds, name)
    reverse = _reverse_rows(bonds, name)
    _check_agreement(bonds, tensors, reverse, name, rounding)
    alone, transposed = reverse < 0, tensors.swapaxes(1, 2)
    tensors = np.where(alone[:, None, None], tensors, (tensors + transposed[reverse]) / 2)
    return ExchangeBonds(cell, np.vstack([bonds, _reversed(bonds[alone])]), np.vstack([tensors, transposed[alone]]))


def _by_index(row: int) -> str:
    return f"bonds[{row}]"


def _entry(name: str, bond: Any) -> tuple[list[int], Floats]:
    try:
        i, j, (a, b, c), value = bond
    except (TypeError, ValueError):
        raise InputError(f"{name} must be (i, j, (a, b, c), value), not {bond!r}") from None
    row = [checks.integer(f"each index and offset of {name}", number, at_least=-(2**52)) for number in (i, j, a, b, c)]
    name = f"the value of {name}"
    if arguments.as_array(name, value).ndim:
        return row, checks.finite_array(name, value, (3, 3))
    return row, checks.number(name, value) * np.eye(3)


def _checked_bonds(cell: System, value: Any, name: Callable[[int], str]) -> Integers:
    if not isinstance(cell, System) or cell.box is None:
        raise InputError(f"the cell of a bond list must be a System with a box, not {cell!r}")
    if not arguments.as_array("bonds", value).size:
        raise InputError("the list of exchange bonds is empty")
    bonds = arguments.whole_numbers("bonds", value, (None, 5))
    atoms, offsets = bonds[:, :2], bonds[:, 2:]
    for wrong, cause in (
        (((atoms < 0) | (atoms >= len(cell))).any(axis=1), f"names an atom outside the cell's 0 to {len(cell) - 1}"),
        ((np.abs(offsets) > _FARTHEST_OFFSET).any(axis=1), f"reaches over more than {_FARTHEST_OFFSET:,} cells"),
        (
            (atoms[:, 0] == atoms[:, 1]) & ~offsets.any(axis=1),
            "joins an atom to itself in the same cell; that is an anisotropy, not exchange",
        ),
    ):
        _refuse(wrong, bonds, name, cause)
    return frozen(bonds)


def _reversed(bonds: Integers) -> Integers:
    return np.column_stack([bonds[:, 1], bonds[:, 0], -bonds[:, 2:]])


def _reverse_rows(bonds: Integers, name: Callable[[int], str]) -> Integers:
    """The row of each bond's reverse, or -1."""
    count = len(bonds)
    _, first, kind = np.unique(np.vstack([bonds, _reversed(bonds)]), axis=0, return_index=True, return_inverse=True)
    own, reverse = first[kind.ravel()].reshape(2, count)
    if (again := own != np.arange(count)).any():
        _refuse(again, bonds, name, f"repeats {name(int(own[again.argmax()]))}; list each bond once")
    return np.where(reverse < count, reverse, -1)


def _check_agreement(
    bonds: Integers, tensors: Floats, reverse: Integers, name: Callable[[int], str], rounding: float
) -> None:
    difference = np.abs(tensors - tensors[reverse].swapaxes(1, 2)).max(axis=(1, 2))
    wrong = (reverse >= 0) & (difference > rounding + _AGREEMENT * np.abs(tensors).max(axis=(1, 2)))
    if wrong.any():
        row = int(wrong.argmax())
        cause = (
            f"disagrees with its reverse, {name(int(reverse[row]))}, by {difference[row]:.3g} eV a pair; they must be "
            "equal, or for tensors each other's transpose"
        )
        _refuse(wrong, bonds, name, cause)


def _refuse(wrong: Flags | np.bool_, bonds: Integers, name: Callable[[int], str], cause: str) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        i, j, *offset = bonds[row].tolist()
        raise InputError(f"{name(row)}, from atom {i} to atom {j} at offset {tuple(offset)}, {cause}")
