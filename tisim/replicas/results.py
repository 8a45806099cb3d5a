"""The states, logs and relaxations of replicas: those of single simulations, with the replica as the first axis."""

import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from tisim import checks
from tisim.checks import frozen
from tisim.engine.readout.group import GroupState
from tisim.engine.readout.state import State
from tisim.engine.session import Session
from tisim.errors import InputError
from tisim.formats import saving
from tisim.outputs import Log
from tisim.outputs.figures import PlotPath, stacked_panels
from tisim.outputs.log import csv_lines
from tisim.outputs.quantities import heading_of
from tisim.outputs.statistics import Estimate
from tisim.replicas import lockstep
from tisim.replicas.arguments import one_each

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Part = TypeVar("Part")
_PER_ATOM = ("positions", "velocities", "moments")


def stacked(values: Sequence[Any]) -> Any:
    first = values[0]
    if callable(first):
        return lambda *arguments, **keywords: stacked([call(*arguments, **keywords) for call in values])
    if isinstance(first, dict):
        return {name: stacked([value[name] for value in values]) for name in first}
    if isinstance(first, GroupState):
        return Stack(values)
    if isinstance(first, int | float | np.generic | np.ndarray) and len(set(map(np.shape, values))) == 1:
        return frozen(np.array(values))
    return None if first is None else list(values)


class Stack(Generic[Part]):
    """Has the attributes of its `replicas`. Numbers and arrays gain an axis in front, and other things make a list."""

    __slots__ = ("replicas",)

    def __init__(self, replicas: Sequence[Part]) -> None:
        self.replicas = tuple(replicas)

    def __repr__(self) -> str:
        return f"<{type(self.replicas[0]).__name__} of {len(self.replicas):,} replicas>"

    def __dir__(self) -> list[str]:
        return ["replicas", *(name for name in dir(self.replicas[0]) if not name.startswith("_"))]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return stacked([getattr(part, name) for part in self.replicas])


class ReplicaState(Stack[State]):
    """A `State` with the replica as the first axis. What can be assigned takes one value for each replica."""

    __slots__ = ()

    def __init__(self, sessions: Sequence[Session]) -> None:
        object.__setattr__(self, "replicas", tuple(map(State, sessions)))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        sessions, values = [state._session for state in self.replicas], []
        lockstep.read(sessions)
        for state in self.replicas:
            was_read = state._session.is_read
            with lockstep.naming_of(state._session):
                values.append(getattr(state, name))
            if state._session.is_read and not was_read:  # so this needs the device
                lockstep.read(sessions, load=True)
        return stacked(values)

    def __setattr__(self, name: str, values: Any) -> None:
        count, sessions = len(self.replicas), [state._session for state in self.replicas]
        if name in _PER_ATOM:
            values = checks.finite_array(name, values, (count, len(sessions[0].base), 3))
        elif name == "step" and not np.ndim(values):
            values = [values] * count
        elif name not in ("step", "box"):
            raise AttributeError(f"{name} cannot be assigned; {', '.join(_PER_ATOM)}, box and step can")
        elif not isinstance(values, list | tuple | np.ndarray):
            raise InputError(f"{name} must be a list with one value for each replica, not {values!r}")
        lockstep.read(sessions)
        for state, value in zip(self.replicas, one_each(name, values, count), strict=True):
            with lockstep.naming_of(state._session):
                setattr(state, name, value)


class ReplicaLog(Mapping[str, NDArray[Any]]):
    """Columns by name, each with a row of values for each replica. `replicas` has their own `Log`s."""

    def __init__(self, replicas: Sequence[Log]) -> None:
        self.replicas = tuple(replicas)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return frozen(np.array([log[name] for log in self.replicas]))

    def __iter__(self) -> Iterator[str]:
        return (name for name in self.replicas[0] if all(name in log for log in self.replicas))

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __repr__(self) -> str:
        return f"<Log of {len(self.replicas):,} replicas, with {', '.join(self)}>"

    @property
    def units(self) -> dict[str, str]:
        return self.replicas[0].units

    def mean(self, name: str, *, discard: float = 0.0, blocks: int = 16) -> Estimate:
        """Over time, for each replica; see `Log.mean`."""
        return self._estimates("mean", name, discard=discard, blocks=blocks)

    def heat_capacity(self, *, discard: float = 0.0, blocks: int = 16) -> Estimate:
        return self._estimates("heat_capacity", discard=discard, blocks=blocks)

    def susceptibility(self, *, discard: float = 0.0, blocks: int = 16) -> Estimate:
        return self._estimates("susceptibility", discard=discard, blocks=blocks)

    def to_csv(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """One replica's rows after another's, with its number in the first column."""
        tables = [log.to_numpy() for log in self.replicas]
        names = [name for name in tables[0].dtype.names or () if all(name in log for log in self.replicas)]
        rows = ((k, *row) for k, table in enumerate(tables) for row in table[names].tolist())
        lines = csv_lines(itertools.chain([["replica", *map(heading_of, names)]], rows))
        saving.save(path, [lines], overwrite=overwrite)

    def plot(self, *names: str, path: PlotPath = None) -> "Figure":
        """A panel for each column of numbers, with a curve for each replica, from dark to light."""
        from matplotlib import colormaps

        names, abscissa = names or ("temperature", "total_energy"), self.replicas[0]._abscissa
        for name in names:
            if self[name].ndim > 2:
                raise InputError(f"{name} has several components; plot one, such as magnetization_z or stress_xy")
        colours = colormaps["viridis"](np.linspace(0, 0.9, len(self.replicas)))
        with stacked_panels(len(names), path) as (figure, panels):
            for axes, name in zip(panels, names, strict=True):
                axes.set_prop_cycle(color=colours)
                axes.plot(self[abscissa].T, self[name].T, linewidth=1.0)
                axes.set_ylabel(heading_of(name).replace("_", " "))
            panels[-1].set_xlabel(heading_of(abscissa))
        return figure

    def _estimates(self, method: str, *arguments: Any, **keywords: Any) -> Estimate:
        estimates = []
        for replica, log in enumerate(self.replicas):
            with lockstep.naming(replica):
                estimates.append(getattr(log, method)(*arguments, **keywords))
        return Estimate(*map(stacked, zip(*estimates, strict=True)))
