"""Files that a run adds to as it goes."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar

from tisim.engine.readout.state import State
from tisim.errors import InputError
from tisim.formats import saving, text
from tisim.formats.text import PathLike
from tisim.outputs.appender import Appender, Record
from tisim.outputs.output import Output
from tisim.parallel.launch import world


class AppendedFile(Output):
    """A file that gets a record at each multiple of `every` steps, or of `interval` ps. Further runs add to it."""

    path: Path
    _suffixes: ClassVar[tuple[str, ...]]
    _backlog: ClassVar[int]

    def __init__(self, path: PathLike, every: int | None, *, interval: float | None, overwrite: bool) -> None:
        super().__init__(every, interval=interval)
        if not text.plain_name(text.as_path(path)).endswith(self._suffixes):
            raise InputError(f"{path}: a {type(self).__name__}'s name must end in {', '.join(self._suffixes)}")
        self.path = saving.new_path(path, overwrite=overwrite)
        self._appender = Appender(self.path, overwrite=overwrite, backlog=self._backlog)
        self._last_step: int | None = None
        self._layout: dict[str, Any] = {}  # what earlier records have settled for later ones, fit for JSON

    def write(self, state: State) -> None:
        """Adds a record of this state, unless the last one is of this step. It is in the file after a `flush`."""
        if state.step == self._last_step:
            return
        self._on_first(self._appender.wait_for_room)
        path, record = self.path, self._record(state)
        if world().rank == 0:
            self._appender.add(lambda: saving.packed_for(path, record()), self._header())
        self._last_step = state.step

    def flush(self) -> None:
        self._on_first(self._appender.flush)

    def _on_first(self, action: Callable[[], None]) -> None:
        world().on_first(f"writing {self.path}", action)

    @abstractmethod
    def _record(self, state: State) -> Record:
        """Reads the state, and gives a function that formats what was read, on any thread."""

    def _header(self) -> bytes:
        """The start of the file, where each record changes it but not its length."""
        return b""

    def _mark(self) -> dict[str, Any]:
        self._appender.sync()
        return {
            "bytes": self._appender.size,
            "last_step": self._last_step,
            "layout": copy.deepcopy(self._layout),
        }

    def _rewind(self, mark: Mapping[str, Any]) -> None:
        self._last_step, self._layout = mark["last_step"], copy.deepcopy(mark["layout"])
        self._on_first(lambda: self._appender.rewind(mark["bytes"], self._header()))
