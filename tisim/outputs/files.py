"""Files that a run writes as it goes."""

import csv
import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, TextIO

import numpy as np

from tisim import checks
from tisim.engine.state import State
from tisim.errors import InputError
from tisim.formats import append_frame
from tisim.outputs.cadence import cadence_of
from tisim.outputs.quantities import Recorders, checked_recorders, components_of, heading_of, row_of
from tisim.system import Selection, as_selection, select


class Output(ABC):
    """A file that gets a record at each multiple of `every` steps, or of `interval` ps. Further runs add to it."""

    _suffixes: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        path: str | os.PathLike[str],
        every: int | None = None,
        *,
        interval: float | None = None,
        overwrite: bool = False,
    ) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"path must be a file name, not {path!r}")
        self.path = Path(path).absolute()
        cadence = cadence_of(every, interval)
        if cadence is None:
            raise InputError(f"a {type(self).__name__} needs every (in steps) or interval (in ps)")
        self._cadence = cadence
        self._overwrite = checks.flag("overwrite", overwrite)
        self._last_step: int | None = None
        if self.path.suffix.lower() not in self._suffixes:
            raise InputError(f"{path}: a {type(self).__name__}'s name must end in {' or '.join(self._suffixes)}")
        if not self.path.parent.is_dir():
            raise InputError(f"{path}: there is no folder {self.path.parent}")
        if self.path.exists() and not overwrite:
            raise InputError(f"{path} exists; choose another name, or pass overwrite=True")

    def write(self, state: State) -> None:
        """Adds a record now, unless the last one is of this step."""
        if state.step == self._last_step:
            return
        mode = "a" if self._last_step is not None else "w" if self._overwrite else "x"
        try:
            with self.path.open(mode, encoding="utf-8", newline="") as file:
                self._append(file, state)  # type: ignore[arg-type]
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from error
        self._last_step = state.step

    @abstractmethod
    def _append(self, file: TextIO, state: State) -> None: ...


class Trajectory(Output):
    """Extended XYZ frames, with unwrapped positions, velocities and moments.

    Args:
        path: ends in .extxyz or .xyz.
        every: steps between frames.
        interval: or the time between them, in ps.
        group: the atoms to write; by default all. A frame in which it is empty is left out.
        overwrite: allow replacing an earlier run's file.
    """

    _suffixes = (".extxyz", ".xyz")

    def __init__(
        self,
        path: str | os.PathLike[str],
        every: int | None = None,
        *,
        interval: float | None = None,
        group: Selection | None = None,
        overwrite: bool = False,
    ) -> None:
        super().__init__(path, every, interval=interval, overwrite=overwrite)
        self._group = None if group is None else as_selection("group", group)

    def _append(self, file: TextIO, state: State) -> None:
        system = state.snapshot()
        indices = None if self._group is None else state.of(self._group).indices
        if indices is None or len(indices):
            chosen = system if indices is None else system.cut(select(indices=indices))
            append_frame(file, chosen, {"step": state.step, "time": state.time})


class LogFile(Output):
    """The log's columns as CSV, headed by their names and units. `record` is as in `Simulation.run`."""

    _suffixes = (".csv",)

    def __init__(
        self,
        path: str | os.PathLike[str],
        every: int | None = None,
        *,
        interval: float | None = None,
        record: Recorders | None = None,
        overwrite: bool = False,
    ) -> None:
        super().__init__(path, every, interval=interval, overwrite=overwrite)
        self._recorders = checked_recorders(record)

    def _append(self, file: TextIO, state: State) -> None:
        writer = csv.writer(file, lineterminator="\n")
        row: dict[str, Any] = {
            component: value[index] if index else value
            for name, value in row_of(state, self._recorders).items()
            for component, index in components_of(name, np.shape(value)).items()
        }
        if self._last_step is None:
            self._names = list(row)
            writer.writerow(map(heading_of, self._names))
        elif missing := row.keys() - {*self._names, "conserved_energy"}:  # that one comes and goes with the dynamics
            raise InputError(f"{self.path} has no column for {', '.join(missing)}; start a new LogFile")
        values = (row.get(name, "") for name in self._names)
        writer.writerow(value if isinstance(value, int | str) else f"{value:.12g}" for value in values)
