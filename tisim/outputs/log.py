"""The table of scalars that a run returns."""

import csv
import io
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tisim import checks
from tisim.checks import frozen
from tisim.errors import InputError
from tisim.formats import saving
from tisim.outputs.figures import PlotPath, stacked_panels
from tisim.outputs.quantities import components_of, heading_of, typeset_unit_of, unit_of
from tisim.outputs.statistics import Ensemble, Estimate, estimate
from tisim.units import BOHR_MAGNETON, GPA_PER_EV_A3, kB

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame  # type: ignore[import-untyped, import-not-found, unused-ignore]


class UnknownQuantityError(InputError, KeyError):
    __str__ = InputError.__str__


class Log(Mapping[str, NDArray[Any]]):
    """Columns by name, as in `log["temperature"]`.

    A column of vectors or matrices also gives its components, as "magnetization_z", "stress_xy" or "box_ax". Each
    term's energy is there too, as "energy_eam".
    """

    def __init__(self, rows: Sequence[Mapping[str, Any]], ensemble: Ensemble | None = None) -> None:
        self._ensemble = ensemble or Ensemble()
        self._columns = {name: frozen(np.array([row[name] for row in rows])) for name in (rows[0] if rows else ())}
        self._components = {
            component: np.moveaxis(column, 0, -1)[index]
            for name, column in self._columns.items()
            for component, index in components_of(name, column.shape[1:]).items()
        }

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._columns and name not in self._components:
            raise UnknownQuantityError(f"the log has no {name!r}; it has {', '.join(self)}")
        return self._columns[name] if name in self._columns else self._components[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<Log with {len(self.get('step', ()))} rows of {', '.join(self)}>"

    def _repr_png_(self) -> bytes | None:
        """For a notebook. With a path, pyplot never sees the figure, which it would show a second time."""
        if "time" not in self._columns:
            return None
        magnetic = [name for name in ("spin_temperature", "magnetization_norm") if name in self._columns]
        with tempfile.TemporaryDirectory() as folder:
            self.plot("temperature", *magnetic, "total_energy", path=(path := Path(folder, "log.png")))
            return path.read_bytes()

    @property
    def units(self) -> dict[str, str]:
        """Of each column and component. Steps and a user's own columns have an empty one."""
        return {name: unit_of(name) for name in (*self._columns, *self._components)}

    def to_csv(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes what a `LogFile` would: a column for each number, headed by its name and unit."""
        rows = zip(*(column.tolist() for column in self._components.values()), strict=True)
        saving.save(path, [csv_lines([map(heading_of, self._components), *rows])], overwrite=overwrite)

    def to_numpy(self) -> NDArray[np.void]:
        """A structured array with a field for each number, such as "temperature" or "stress_xy". See `units`."""
        table = np.empty(len(self.get("step", ())), [(name, one.dtype) for name, one in self._components.items()])
        for name, column in self._components.items():
            table[name] = column
        return table

    def to_pandas(self) -> "DataFrame":
        """The columns of `to_numpy`, with their units in `attrs["units"]`. It needs pandas."""
        try:
            from pandas import DataFrame
        except ImportError as error:
            raise InputError("to_pandas needs pandas: pip install pandas") from error
        table = DataFrame(self._components)
        table.attrs["units"] = {name: unit_of(name) for name in self._components}
        return table

    def mean(self, name: str, *, discard: float = 0.0, blocks: int = 16) -> Estimate:
        """The mean of a column and its standard error, without the first `discard` ps, or sweeps, of the run.

        The error is from so many blocks, and is too small unless each is much longer than the quantity's memory.
        """
        return estimate(self._after(self[name], discard), np.mean, blocks)

    def heat_capacity(self, *, discard: float = 0.0, blocks: int = 16) -> Estimate:
        """Of the whole system, in eV/K: the variance of E, or under a barostat of E + P₀V, over k T²."""
        temperature, pressure = self._canonical_temperature("a heat capacity"), self._ensemble.pressure
        energies = self["total_energy"] + (pressure * self["volume"] / GPA_PER_EV_A3 if pressure else 0)
        return estimate(self._after(energies, discard) / (kB**0.5 * temperature), np.var, blocks)

    def susceptibility(self, *, discard: float = 0.0, blocks: int = 16) -> Estimate:
        """In μB/T for each magnetic atom: N μB (⟨m²⟩ - ⟨m⟩²) / k T, with m = `magnetization_norm`."""
        temperature = self._canonical_temperature("a susceptibility")
        if not self._ensemble.magnetic_atoms:
            raise InputError("a susceptibility needs a run with moments and a spin_bath")
        scale = (self._ensemble.magnetic_atoms * BOHR_MAGNETON / (kB * temperature)) ** 0.5
        return estimate(self._after(self["magnetization_norm"], discard) * scale, np.var, blocks)

    def _after(self, values: NDArray[Any], discard: float) -> NDArray[Any]:
        start = self[self._abscissa][0] + checks.number("discard", discard, at_least=0)
        return values[np.searchsorted(self[self._abscissa], start * (1 - 1e-12)) :]

    @property
    def _abscissa(self) -> str:
        """Time stands still under Monte Carlo."""
        return "step" if self["time"][-1] == self["time"][0] and self["step"][-1] > self["step"][0] else "time"

    def _canonical_temperature(self, wanted: str) -> float:
        if self._ensemble.temperature is None:
            raise InputError(
                f"{wanted} from fluctuations needs a run in equilibrium: baths at one constant temperature above zero, "
                "no deformation or changing force, and any barostat stochastic and at one constant pressure"
            )
        return self._ensemble.temperature

    def plot(self, *names: str, path: PlotPath = None) -> "Figure":
        """Plots columns against time, with a panel for each unit, and returns the matplotlib figure.

        With a `path` it is saved there. Otherwise it is pyplot's: a notebook shows it, and so does `plt.show()`.
        """
        panels: dict[str, dict[str, NDArray[Any]]] = {}
        for name in names or ("temperature", "total_energy"):
            for component in components_of(name, self[name].shape[1:]):
                panels.setdefault(typeset_unit_of(name), {})[component.replace("_", " ")] = self[component]
        with stacked_panels(len(panels), path) as (figure, column):
            for axes, (unit, curves) in zip(column, panels.items(), strict=True):
                for label, values in curves.items():
                    axes.plot(self[self._abscissa], values, label=label, linewidth=1.2)
                shared = [word for word in next(iter(curves)).split() if all(word in one.split() for one in curves)]
                axes.set_ylabel(" ".join(shared + [f"({unit})"] * bool(unit)).replace("μB", "μ$_B$"))
                if len(curves) > 1:
                    axes.legend(frameon=False)
            column[-1].set_xlabel(heading_of(self._abscissa))
        return figure


def csv_lines(rows: Iterable[Iterable[Any]]) -> bytes:
    lines = io.StringIO()
    csv.writer(lines, lineterminator="\n").writerows(
        (value if isinstance(value, int | str) else f"{value:.12g}" for value in row) for row in rows
    )
    return lines.getvalue().encode()
