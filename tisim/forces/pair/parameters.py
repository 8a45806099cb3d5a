"""A parameter that is one number, or a dict keyed by species pair, or by species together with a mixing rule."""

from collections.abc import Callable, Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.forces.arguments import not_negative

PairValues = float | Mapping[Any, float]
Mixing = str | Mapping[str, str] | None

_MEANS: dict[str, Callable[[float, float], float]] = {
    "arithmetic": lambda a, b: (a + b) / 2,
    "geometric": lambda a, b: float(np.sqrt(a * b)),
}
_LENGTHS = ("sigma", "r0", "rho", "cutoff", "switch")


def mixing_rules(mixing: Mixing, names: Collection[str]) -> dict[str, str]:
    """The mean that mixes each parameter."""
    if mixing is None or isinstance(mixing, Mapping):
        return {
            checks.one_of("a key of mixing", name, names): checks.one_of(f"mixing[{name!r}]", mean, _MEANS)
            for name, mean in (mixing or {}).items()
        }
    averages_lengths = (
        checks.one_of("mixing, unless a dict,", mixing, ("lorentz-berthelot", "geometric")) != "geometric"
    )
    return {name: "arithmetic" if averages_lengths and name in _LENGTHS else "geometric" for name in names}


def checked_by_pair(name: str, values: Any, check: Callable[[str, Any], Any], mean: str | None = None) -> Any:
    """A dict comes back keyed by sorted pairs, with what a `mean` can fill in."""
    if not isinstance(values, Mapping):
        return check(name, values)
    if not values:
        raise InputError(f"{name} is an empty dict")
    checked: dict[tuple[str, str], Any] = {}
    for key, value in values.items():
        pair = (key, key) if mean and isinstance(key, str) else key
        if not (isinstance(pair, tuple) and len(pair) == 2 and all(isinstance(label, str) for label in pair)):
            raise InputError(
                f"the keys of {name} are pairs of species such as ('A', 'B'), not {key!r}; "
                "a single species needs mixing="
            )
        kept = check(f"{name}[{key!r}]", value)
        if checked.setdefault(_key(*pair), kept) != kept:
            raise InputError(f"{name} has different values for {pair} and {pair[::-1]}, which are the same pair")
    if mean:
        alone = {a: value for (a, b), value in checked.items() if a == b}
        if mean == "geometric" and min(alone.values(), default=0) < 0:
            raise InputError(f"{name} has a negative value, which has no geometric mean")
        checked = {(a, b): _MEANS[mean](alone[a], alone[b]) for a in alone for b in alone if a < b} | checked
    return MappingProxyType(checked)


def checked_cutoff(values: Any, mean: str | None = None) -> Any:
    """In a dict, a cutoff of 0 leaves a species pair out."""
    return checked_by_pair("cutoff", values, not_negative if isinstance(values, Mapping) else checks.positive, mean)


def by_label_pair(name: str, values: Any, labels: Sequence[str], needed: Any = True) -> list[list[Any]]:
    """The value for each ordered pair of labels. Where the matrix `needed` is false, a missing one is NaN."""
    if not isinstance(values, Mapping):
        return [[values] * len(labels)] * len(labels)
    wanted = np.argwhere(np.triu(np.broadcast_to(needed, (len(labels), len(labels)))))
    missing = [(labels[a], labels[b]) for a, b in wanted if _key(labels[a], labels[b]) not in values]
    if missing:
        raise InputError(f"{name} has no value for the species pair {', '.join(map(str, missing))}")
    return [[values.get(_key(a, b), np.nan) for b in labels] for a in labels]


def pair_matrix(name: str, values: PairValues, labels: Sequence[str], needed: Any = True) -> Floats:
    return np.array(by_label_pair(name, values, labels, needed), np.float64)


def skin_for(cutoffs: Floats, population: Any) -> float:
    """A share of the cutoff that most pairs have, so that a few large atoms do not lengthen every row."""
    weights = np.outer(population, population)[cutoffs > 0]
    return 0.12 * float(np.exp(np.average(np.log(cutoffs[cutoffs > 0]), weights=weights))) if weights.size else 0.0


def _key(first: str, second: str) -> tuple[str, str]:
    return min(first, second), max(first, second)
