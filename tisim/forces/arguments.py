"""Checks of the arguments that several kinds of term have."""

import numbers
from typing import Any

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.system import Selection, System, as_selection
from tisim.system.arguments import Integers


def indices(name: str, given: Any, shape: tuple[int | None, ...]) -> Integers:
    is_empty = isinstance(given, list | tuple | np.ndarray) and np.shape(given[:1]) == (0,) and shape[0] is None
    array = checks.finite_array(name, np.empty([size or 0 for size in shape]) if is_empty else given, shape)
    if (wrong := (array % 1 != 0) | (array < 0) | (array >= 2**31)).any():
        raise InputError(f"{name} must be indices, which count from 0, not {array[wrong][0]:g}")
    return checks.frozen(array.astype(np.int64))


def atom_tuples(name: str, given: Any, size: int) -> Integers:
    atoms = indices(name, given, (None, size))
    if (repeats := (np.diff(np.sort(atoms, axis=1), axis=1) == 0).any(axis=1)).any():
        raise InputError(f"each row of {name} must hold different atoms, not {atoms[repeats][0].tolist()}")
    return atoms


def by_row(name: str, given: Any, rows: int | None = None) -> Any:
    """A number, or one for each row; by default for any count of them."""
    return checks.number(name, given) if isinstance(given, numbers.Real) else checks.finite_array(name, given, (rows,))


def symmetric_table(name: str, given: Any, count: int) -> Floats:
    table = checks.finite_array(name, given, (count, count))
    if not np.allclose(table, table.T, rtol=1e-9, atol=0):
        raise InputError(f"{name} must be symmetric")
    return (table + table.T) / 2


def term_name(name: Any) -> str:
    if not isinstance(name, str) or not name.isidentifier():
        raise InputError(f'name must be a word such as "urey_bradley", not {name!r}')
    return name


def check_atoms_exist(owner: str, atoms: Integers, system: System) -> None:
    if atoms.max(initial=0) >= len(system):
        raise InputError(f"{owner} names atom {atoms.max()}, but there are only {len(system)} atoms")


def not_negative(name: str, value: Any) -> float:
    return checks.number(name, value, at_least=0)


def not_negative_by_atom(name: str, given: Any, count: int) -> Floats:
    """From a number, or one for each atom."""
    values = np.broadcast_to(by_row(name, given, count), count)
    if (values < 0).any():
        raise InputError(f"{name} cannot be negative, but that of atom {values.argmin()} is {values.min():g}")
    return values


def optional_cutoff(given: Any) -> float | None:
    return None if given is None else checks.positive("cutoff, unless None,", given)


def optional_group(given: Any) -> Selection | None:
    return None if given is None else as_selection("group", given)


def unit_vector(name: str, given: Any) -> Floats:
    return unit_vectors(name, checks.finite_array(name, given, (3,)))


def unit_vectors(name: str, given: Any) -> Floats:
    """One vector, or several as rows."""
    vectors = checks.finite_array(name, given, (None, 3) if np.ndim(np.array(given, object)) == 2 else (3,))
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    if not lengths.all():
        raise InputError(f"{name} must not be zero")
    return np.asarray(vectors / lengths)


def components(name: str, vectors: Floats) -> dict[str, Any]:
    """The values of a formula's parameters `name` + "x", "y" and "z"."""
    return {name + axis: part for axis, part in zip("xyz", vectors.T, strict=True)}
