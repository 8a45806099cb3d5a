"""The log as a CSV file that grows with the run."""

import csv
from pathlib import Path

import numpy as np

from tisim.engine.readout.state import State
from tisim.errors import InputError
from tisim.formats.text import PathLike
from tisim.outputs.appended import AppendedFile
from tisim.outputs.appender import Record
from tisim.outputs.log import Log, csv_lines
from tisim.outputs.quantities import Recorders, checked_recorders, components_of, heading_of, row_of


class LogFile(AppendedFile):
    """The log's columns as CSV, headed by their names and units. `record` is as in `Simulation.run`."""

    _suffixes = (".csv",)
    _backlog = 256

    def __init__(
        self,
        path: PathLike,
        every: int | None = None,
        *,
        interval: float | None = None,
        record: Recorders | None = None,
        overwrite: bool = False,
    ) -> None:
        super().__init__(path, every, interval=interval, overwrite=overwrite)
        self._recorders = checked_recorders(record)

    def _record(self, state: State) -> Record:
        row = {
            component: value[index] if index else value
            for name, value in row_of(state, self._recorders).items()
            for component, index in components_of(name, np.shape(value)).items()
        }
        lines = [] if self._layout else [[heading_of(name) for name in row]]
        names = self._layout.setdefault("names", list(row))
        if missing := row.keys() - {*names, "conserved_energy"}:  # that one comes and goes with the dynamics
            raise InputError(f"{self.path} has no column for {', '.join(sorted(missing))}; start a new LogFile")
        lines.append([row.get(name, "") for name in names])
        return lambda: [csv_lines(lines)]


def read_log(path: Path) -> Log:
    """Of a LogFile whose own names have no spaces. A value that is missing becomes NaN."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file)
        return Log([{name.split(" ")[0]: float(value or "nan") for name, value in row.items()} for row in rows])
