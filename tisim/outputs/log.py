"""The table of scalars that a run returns."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tisim.checks import frozen
from tisim.errors import InputError
from tisim.outputs.quantities import unit_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TYPESET_UNITS = {"muB": "μ$_B$", "A^3": "Å³", "g/cm^3": "g/cm³"}


class UnknownQuantityError(InputError, KeyError):
    __str__ = InputError.__str__


class Log(Mapping[str, NDArray[Any]]):
    """Columns by name, as in `log["temperature"]`. Each term's energy is there too, as in "energy_eam"."""

    def __init__(self, rows: Sequence[Mapping[str, float]]) -> None:
        self._columns = {name: frozen(np.array([row[name] for row in rows])) for name in (rows[0] if rows else ())}

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._columns:
            raise UnknownQuantityError(f"the log has no {name!r}; it has {', '.join(self)}")
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<Log with {len(self.get('step', ()))} rows of {', '.join(self)}>"

    def plot(self, *names: str, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Plots columns against time, with a panel for each unit, and returns the matplotlib figure.

        With a `path` it is saved there. Otherwise it is pyplot's: a notebook shows it, and so does `plt.show()`.
        """
        panels: dict[str, dict[str, NDArray[Any]]] = {}
        for name in names or ("temperature", "total_energy"):
            panels.setdefault(unit_of(name), {})[name.replace("_", " ")] = self[name]
        size = (7.0, 1.0 + 2.2 * len(panels))
        if path is None:
            from matplotlib import pyplot

            figure = pyplot.figure(figsize=size, layout="constrained")
        else:
            from matplotlib.figure import Figure

            figure = Figure(figsize=size, layout="constrained")
        column = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
        for axes, (unit, curves) in zip(column, panels.items(), strict=True):
            for label, values in curves.items():
                axes.plot(self["time"], values, label=label, linewidth=1.2)
            shared = [word for word in next(iter(curves)).split() if all(word in label.split() for label in curves)]
            axes.set_ylabel(" ".join(shared + [f"({_TYPESET_UNITS.get(unit, unit)})"] * bool(unit)))
            axes.grid(alpha=0.3)
            if len(curves) > 1:
                axes.legend(frameon=False)
        column[-1].set_xlabel("time (ps)")
        if path is not None:
            figure.savefig(path, dpi=150)
        return figure
