"""Checkpoints in the course of a run."""

from collections.abc import Sequence
from pathlib import Path

from tisim import checks
from tisim.checkpoints import contents
from tisim.engine.descent import Descent
from tisim.engine.readout.state import State
from tisim.engine.session import Session
from tisim.errors import InputError
from tisim.formats.saving import new_path
from tisim.formats.text import PathLike
from tisim.outputs import Output


class Checkpoint(Output):
    """Saves the simulation, each time in place of the last, and also when Ctrl-C or SIGTERM stops the run.

    It notes how far the run's other outputs have got, for `Simulation.load(path, outputs=...)`.

    Args:
        path: by custom, it ends in .ckpt.
        every: steps between checkpoints.
        interval: or the time between them, in ps.
        overwrite: allow replacing a file other than the one that the simulation was loaded from.
    """

    path: Path

    def __init__(
        self, path: PathLike, every: int | None = None, *, interval: float | None = None, overwrite: bool = False
    ) -> None:
        super().__init__(every, interval=interval)
        self.path, self._may_replace = new_path(path, overwrite=True), checks.flag("overwrite", overwrite)
        self._others: list[Output] = []

    def write(self, state: State) -> None:
        self._check(state._session)
        contents.save(state._session, self.path, self._others)
        self._may_replace = True

    def _join(self, session: Session, outputs: Sequence[Output]) -> None:
        self._check(session)
        self._others = [output for output in outputs if not isinstance(output, Checkpoint)]

    def _check(self, session: Session) -> None:
        if isinstance(session, Descent):
            raise InputError("a relaxation writes no checkpoints; give it max_steps, and save between calls")
        new_path(self.path, overwrite=self._may_replace or session.origin == self.path.resolve())
