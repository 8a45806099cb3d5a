"""A parameter that is one number, or a dict keyed by species pair."""

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError

PairValues = float | Mapping[tuple[str, str], float]


def checked_by_pair(name: str, values: Any, check: Callable[[str, Any], float]) -> PairValues:
    if not isinstance(values, Mapping):
        return check(name, values)
    checked: dict[tuple[str, str], float] = {}
    for pair, value in values.items():
        if not (isinstance(pair, tuple) and len(pair) == 2 and all(isinstance(label, str) for label in pair)):
            raise InputError(f"the keys of {name} are pairs of species such as ('A', 'B'), not {pair!r}")
        checked[pair] = check(f"{name}[{pair}]", value)
        if checked.get((pair[1], pair[0]), checked[pair]) != checked[pair]:
            raise InputError(f"{name} has different values for {pair} and {pair[::-1]}, which are the same pair")
    return MappingProxyType(checked)


def pair_matrix(name: str, values: PairValues, labels: Sequence[str]) -> Floats:
    if not isinstance(values, Mapping):
        return np.full((len(labels), len(labels)), values)
    both_ways = {**values, **{(b, a): value for (a, b), value in values.items()}}
    missing = [(a, b) for a in labels for b in labels if a <= b and (a, b) not in both_ways]
    if missing:
        raise InputError(f"{name} has no value for the species pair {', '.join(map(str, missing))}")
    return np.array([[both_ways[a, b] for b in labels] for a in labels])


def shown(values: PairValues) -> str:
    return repr(dict(values) if isinstance(values, Mapping) else values)
