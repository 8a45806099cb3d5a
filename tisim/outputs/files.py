"""Files that a run writes as it goes."""

import csv
import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, TextIO

from tisim import checks
from tisim.engine.state import State
from tisim.errors import InputError
from tisim.formats import append_frame
from tisim.outputs.quantities import heading_of, row_of


class Output(ABC):
    """A file that gets a record at every step that is a multiple of `every`. Further runs add to it."""

    _suffixes: ClassVar[tuple[str, ...]]

    def __init__(self, path: str | os.PathLike[str], every: int, *, overwrite: bool = False) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"path must be a file name, not {path!r}")
        self.path = Path(path).absolute()
        self.every = checks.integer("every", every, at_least=1)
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
        overwrite: allow replacing an earlier run's file.
    """

    _suffixes = (".extxyz", ".xyz")

    def _append(self, file: TextIO, state: State) -> None:
        append_frame(file, state.snapshot(), {"step": state.step, "time": state.time})


class LogFile(Output):
    """The log's columns as CSV, headed by their names and units. It takes the arguments of Trajectory."""

    _suffixes = (".csv",)

    def _append(self, file: TextIO, state: State) -> None:
        row, writer = row_of(state), csv.writer(file, lineterminator="\n")
        if self._last_step is None:
            self._names = list(row)
            writer.writerow(map(heading_of, row))
        elif list(row) != self._names:
            raise InputError(f"the model has changed, and with it the columns of {self.path}; start a new LogFile")
        writer.writerow(value if isinstance(value, int) else f"{value:.12g}" for value in row.values())
