"""The frames of a run as SPILADY writes them, a file for each."""

import glob
from pathlib import Path

from tisim import checks
from tisim.engine.readout.state import State
from tisim.errors import InputError
from tisim.formats import saving, spilady
from tisim.formats.spilady.shared import MODES, has_momenta
from tisim.formats.text import PathLike
from tisim.outputs.output import Output


class SpiladyFiles(Output):
    """Numbered restart files, with forces, or V_Sim files. The other arguments are those of `write_spilady`.

    Args:
        pattern: such as "con-iron_*.dat" or "vsm-iron_*.ascii". The * becomes step/every, rounded up, with at least
            four digits.
        every: steps between files.
    """

    path: Path

    def __init__(
        self, pattern: PathLike, every: int, *, mode: str | None = None, magmom: bool = False, overwrite: bool = False
    ) -> None:
        super().__init__(every)
        self.path = saving.new_path(pattern, overwrite=overwrite)
        if self.path.name.count("*") != 1:
            raise InputError(f"{pattern}: the name needs one * for the number, as in 'con-iron_*.dat'")
        numbered = "[0-9]*".join(map(glob.escape, self.path.name.split("*")))
        if earlier := next(self.path.parent.glob(numbered), None):
            saving.new_path(earlier, overwrite=overwrite)
        self._mode = None if mode is None else checks.one_of("mode", mode, MODES)
        self._magmom = checks.flag("magmom", magmom)

    def write(self, state: State) -> None:
        number = -(-state.step // (self._cadence.every or 1))  # a relaxation's last step lies between two multiples
        path = self.path.with_name(self.path.name.replace("*", f"{number:04d}"))
        has_forces = not spilady.is_v_sim(path) and has_momenta(self._mode or "MD")
        forces = state.forces if has_forces else None
        spilady.write_spilady(
            path, state.snapshot(), mode=self._mode, magmom=self._magmom, time=state.time, forces=forces, overwrite=True
        )
