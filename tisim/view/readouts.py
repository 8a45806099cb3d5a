"""The numbers on the panel, and their history."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.outputs.quantities import Recorders, components_of, row_of, typeset_unit_of
from tisim.view.moment import Moment

_TEMPERATURES = {"electron_temperature": "electrons", "spin_temperature": "spins", "temperature": "lattice"}
_LABELS = {"magnetization_norm": "magnetisation", "fmax": "largest force"}
_MOST_POINTS = 1024


@dataclass(frozen=True)
class Chart:
    """Curves that share a unit, by their names in the log."""

    x: Floats
    x_unit: str
    curves: dict[str, Floats]
    is_logarithmic: bool


class Readouts:
    def __init__(self, plot: Any, record: Recorders) -> None:
        if plot is not None and not (isinstance(plot, list | tuple) and all(isinstance(name, str) for name in plot)):
            raise InputError(f'plot must be a list of names from the log, such as ["temperature"], not {plot!r}')
        self._plot: Sequence[str] | None = plot
        self._record = record
        self._points: list[tuple[float, dict[str, float]]] = []
        self._moment: Moment | None = None
        self._row: dict[str, float] = {}

    def take(self, moment: Moment, measured: dict[str, float]) -> None:
        if moment is self._moment:
            return
        self._moment, self._row = moment, measured | self._row_of(moment)
        for name in self._plot or ():
            checks.one_of("a name in plot", name, self._row)
        x = moment.step if moment.time is None else moment.time
        if x is not None:
            # After a step back, what lay ahead is forgotten.
            self._points = [point for point in self._points if point[0] < x]
            self._points = [*self._points[:: 1 + (len(self._points) >= _MOST_POINTS)], (x, self._row)]

    def lines(self) -> list[tuple[str, str, str]]:
        """The name in the log, a label and the value, for each."""
        assert self._moment is not None
        moment, row = self._moment, self._row
        lines = [("atoms", "atoms", f"{len(moment.system):,}")]
        lines += [] if moment.step is None else [("step", "step", f"{moment.step:,}")]
        lines += [] if moment.time is None else [("time", "time", f"{moment.time:.3f} ps")]
        names = [name for name in (*_TEMPERATURES, "magnetization_norm") if name in row and "fmax" not in row]
        several = sum(name in _TEMPERATURES for name in names) > 1
        for name in dict.fromkeys([*names, *self._plotted(), *self._record]):
            label = (_LABELS | (_TEMPERATURES if several else {})).get(name, name.replace("_", " "))
            value = brief(row[name])
            lines.append((name, label, f"{value} {unit_shown(name)}".strip()))
        return lines

    def charts(self) -> list[Chart]:
        assert self._moment is not None
        by_unit: dict[str, dict[str, Floats]] = {}
        for name in self._plotted() if self._points else ():
            values = np.array([row.get(name, self._row[name]) for _, row in self._points])
            by_unit.setdefault(unit_shown(name) or name, {})[name] = values
        x, x_unit = np.array([x for x, _ in self._points]), "steps" if self._moment.time is None else "ps"
        return [Chart(x, x_unit, curves, "fmax" in curves) for curves in by_unit.values()]

    def _plotted(self) -> Sequence[str]:
        if self._plot is not None:
            return self._plot
        if self._moment is None or self._moment.state is None:
            return ["vacancies"] * ("vacancies" in self._row)
        if "fmax" in self._row:
            return ["potential_energy", "fmax"]
        second = next(name for name in ("vacancies", "magnetization_norm", "potential_energy") if name in self._row)
        return [*(name for name in _TEMPERATURES if name in self._row), second]

    def _row_of(self, moment: Moment) -> dict[str, float]:
        if moment.state is not None:
            row, dynamics = row_of(moment.state, self._record), moment.state._session.dynamics
            if dynamics and not dynamics.move_atoms and "temperature" not in (self._plot or ()):
                del row["temperature"]  # a rigid lattice has none
            for name in self._record:
                if np.ndim(row[name]):
                    raise InputError(f"the panel shows single numbers, and the recorded {name!r} is an array")
            return {
                component: float(np.asarray(value)[index])
                for name, value in row.items()
                for component, index in components_of(name, np.shape(value)).items()
            }
        if self._record:
            raise InputError("record takes functions of a state, so it needs a Simulation or its samples")
        moments = moment.system.moments[moment.system.moments.any(axis=1)]
        return {"magnetization_norm": float(np.linalg.norm(moments.mean(axis=0)))} if len(moments) else {}


def unit_shown(name: str) -> str:
    return "eV/Å" if name == "fmax" else typeset_unit_of(name)


def brief(value: float, digits: int = 3) -> str:
    text = f"{value:,.0f}" if 10**digits <= abs(value) + 0.5 < 1e9 else f"{value + 0.0:.{digits}g}"
    return text.replace("-", "−")
