"""What `Simulation.run` asks of anything in its `outputs`."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tisim.engine.readout.state import State
from tisim.engine.session import Session
from tisim.errors import InputError
from tisim.outputs.cadence import cadence_of
from tisim.parallel import alone


class Output(ABC):
    """Something that is shown the state at each multiple of `every` steps, or of `interval` ps."""

    path: Path | None = None

    def __init__(self, every: int | None = None, *, interval: float | None = None) -> None:
        cadence = cadence_of(every, interval)
        if cadence is None:
            raise InputError(f"a {type(self).__name__} needs every (in steps) or interval (in ps)")
        self._cadence = cadence

    @abstractmethod
    def write(self, state: State) -> None:
        """Takes what it needs from the state now. The rest of the work may go on in the background."""

    def flush(self) -> None:  # noqa: B027
        """Waits for the work in the background, and raises any error that it met. A run does so as it ends."""

    def _wants(self, state: State) -> bool:
        return self._cadence.is_due(state.step, state._session.clock)

    def _join(self, session: Session, outputs: Sequence["Output"]) -> None:  # noqa: B027
        """Called as a run begins, with all of its outputs."""

    def _mark(self) -> dict[str, Any]:
        """How far the output has got, for JSON. All before the mark is on the disk."""
        self.flush()
        return {}

    def _rewind(self, mark: Mapping[str, Any]) -> None:  # noqa: B027
        """Makes a new output go on from the mark of an earlier one, and drops what that one wrote after it."""


@contextlib.contextmanager
def flushed(outputs: Sequence[Output]) -> Iterator[None]:
    """Flushes every one on leaving, even if another fails."""
    with contextlib.ExitStack() as stack:
        for output in outputs:
            stack.callback(output.flush)
        try:
            yield
        except BaseException:
            with alone():  # the other ranks may not have met this error
                stack.close()
            raise


def checked_outputs(outputs: Iterable[Output]) -> list[Output]:
    files = list(outputs) if isinstance(outputs, Iterable) and not isinstance(outputs, str) else [outputs]
    for file in files:
        if not isinstance(file, Output):
            raise InputError(f"outputs must be a list of outputs such as Trajectory(path, every), not hold {file!r}")
    paths = [file.path for file in files if file.path]
    if len(set(paths)) < len(paths):
        raise InputError("two outputs have the same path")
    return files
