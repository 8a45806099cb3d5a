"""A number that changes with time: a ramp, a table or a formula, in the simulation's absolute time."""

import numbers
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError


class Schedule(ABC):
    @abstractmethod
    def at(self, time: ArrayLike) -> Floats:
        """The value at each time, in ps."""


@dataclass(frozen=True, init=False)
class Table(Schedule):
    """Straight lines between points, and level before the first and after the last.

    Args:
        times: rising, in ps, as `state.time` counts them.
        values: one for each time.
    """

    times: tuple[float, ...]
    values: tuple[float, ...]

    def __init__(self, times: ArrayLike, values: ArrayLike) -> None:
        moments = checks.finite_array("times", times, (None,))
        if len(moments) < 2 or (np.diff(moments) <= 0).any():
            raise InputError(f"times must be at least two rising numbers, not {moments.tolist()!r:.80}")
        levels = checks.finite_array("values", values, (len(moments),))
        vars(self).update(times=tuple(moments.tolist()), values=tuple(levels.tolist()))

    def at(self, time: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(time, np.float64), self.times, self.values))


class Ramp(Table):
    """Goes from `first` to `last` over `duration` ps, beginning at the time `start`, and then stays there."""

    def __init__(self, first: float, last: float, duration: float, *, start: float = 0.0) -> None:
        start = checks.number("start", start)
        ends = checks.number("first", first), checks.number("last", last)
        super().__init__((start, start + checks.positive("duration", duration)), ends)


@dataclass(frozen=True)
class TimeFormula(Schedule):
    """What a string such as "20 + 300*t" becomes."""

    text: str

    def __post_init__(self) -> None:
        from tisim.formulas.parse import parse

        vars(self).update(expression=parse(self.text, ["t"]))

    def __repr__(self) -> str:
        return repr(self.text)

    def at(self, time: ArrayLike) -> Floats:
        from tisim.formulas.evaluate import on_host

        return np.broadcast_to(on_host(vars(self)["expression"], {"t": time}), np.shape(time))


Varying = float | str | Schedule


@dataclass(frozen=True)
class Scaled:
    """A schedule, and the factor that turns it into what a kernel reads."""

    name: str
    schedule: Schedule
    factor: float
    at_least: float = -np.inf

    def at(self, time: ArrayLike) -> Floats:
        """Raises InputError where it has no valid value."""
        times, values = np.atleast_1d(time), np.atleast_1d(self.schedule.at(time))
        wrong = np.flatnonzero(~(np.isfinite(values) & (values >= self.at_least)))
        if len(wrong):
            raise InputError(f"{self.name} {self.schedule!r:.80} is {values[wrong[0]]:g} at t = {times[wrong[0]]:g} ps")
        return self.factor * values


def varying(name: str, value: Any, *, at_least: float = -np.inf) -> float | Schedule:
    if isinstance(value, str):
        return TimeFormula(value)
    if isinstance(value, Table):
        checks.number(name, min(value.values), at_least=at_least)
    elif not isinstance(value, Schedule | numbers.Real):
        raise InputError(f'{name} must be a number, a Ramp, a Table or a formula such as "20 + 300*t", not {value!r}')
    return value if isinstance(value, Schedule) else checks.number(name, value, at_least=at_least)


def scaled(name: str, value: Any, factor: float, *, at_least: float = -np.inf) -> float | Scaled:
    return Scaled(name, value, factor, at_least) if isinstance(value, Schedule) else float(value) * factor


def value_at(value: Any, time: float) -> Any:
    return float(value.at(time)[0]) if isinstance(value, Scaled) else value
