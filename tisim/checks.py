"""Checks of users' arguments. Each returns the value in its plain form, or raises an InputError that names it."""

import math
import numbers
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tisim.errors import InputError

Floats = NDArray[np.float64]


def number(name: str, value: Any, *, at_least: float = -math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    if value < at_least:
        raise InputError(f"{name} must be at least {at_least:g}, not {value}")
    return float(value)


def positive(name: str, value: Any) -> float:
    if number(name, value) <= 0:
        raise InputError(f"{name} must be positive, not {value}")
    return float(value)


def integer(name: str, value: Any, *, at_least: int = 0, at_most: int = 2**62) -> int:
    """Accepts whole floats too, since people write `steps=1e6`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value) or value % 1:
        raise InputError(f"{name} must be a whole number, not {value!r}")
    whole: int = int(math.floor(value))  # noqa: RUF046
    if whole < at_least:
        raise InputError(f"{name} must be at least {at_least}, not {whole}")
    if whole > at_most:
        raise InputError(f"{name} must be at most {at_most:,}, not {whole:,}")
    return whole


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def optional_flag(name: str, value: Any) -> bool | None:
    return None if value is None else flag(name, value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def finite_array(name: str, value: Any, shape: tuple[int | None, ...]) -> Floats:
    """A read-only float64 copy. None in `shape` stands for any length."""
    try:
        array = np.asarray(value).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers") from error
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True)):
        raise InputError(f"{name} must have shape {str(shape).replace('None', 'N')}, not {array.shape}")
    if not np.isfinite(array).all():
        index = np.argwhere(~np.isfinite(array))[0]
        raise InputError(f"{name}{index.tolist() or ''} is {array[tuple(index)]}; every value must be finite")
    return frozen(array)


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array
