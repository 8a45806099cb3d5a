"""The electrons as a heat reservoir, and as a drag on fast atoms."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.checks import Floats
from tisim.dynamics.baths import checked_cells
from tisim.errors import InputError
from tisim.schedules import Varying, varying
from tisim.system import System
from tisim.units import G_FACTOR

IRON_ALPHA, IRON_RATE = 8e-3 * 2.2 / G_FACTOR, 58.8


@dataclass(frozen=True)
class Electrons:
    """A temperature in each cell of a grid over the box. It is the bath of all atoms and spins that have no other.

    Heat diffuses between cells, and each gains exactly what its atoms and spins lose. The defaults are iron's.

    Args:
        temperature: at the start, in K; a number, or an array with the shape of `cells`.
        cells: how many along each edge of the box. Cells that are empty at the start hold no electrons.
        friction: on the atoms, as in Langevin, in 1/ps.
        alpha: the damping of spins of fixed length, as in SpinLangevin.
        rate: or that of spins of variable length, as in LongitudinalLangevin. Without either, lengths vary if the
            model has a Landau term.
        source: power for each atom, in eV/ps: a number, a Ramp, a Table, or a formula of the time `t` and a cell's
            centre `x`, `y`, `z`, such as `"2 * exp(-z/150 - ((t - 0.2)/0.05)**2)"`.
        conductivity: in W/(m K).
        beta: in 1/K; the heat capacity is 3 k tanh(β T) for each atom.
        spare_cell_motion: act only on the atoms' motion within their cell, as LocalLangevin does.
    """

    temperature: float | ArrayLike
    _: KW_ONLY
    cells: Any
    friction: float = 0.6
    alpha: float | None = None
    rate: float | None = None
    source: Varying = 0.0
    conductivity: float = 80.0
    beta: float = 2e-4
    spare_cell_motion: bool = True

    def __post_init__(self) -> None:
        cells, is_one = checked_cells(self.cells), not isinstance(self.temperature, list | tuple | np.ndarray)
        if is_one:
            temperature: Any = checks.number("the electrons' first temperature", self.temperature, at_least=0)
        else:
            temperatures = checks.finite_array("temperature", self.temperature, cells)
            checks.number("temperature", temperatures.min(), at_least=0)
            temperature = tuple(tuple(map(tuple, plane)) for plane in temperatures.tolist())  # so that == works
        vars(self).update(cells=cells, temperature=temperature)
        for name in (
            "friction",
            "conductivity",
            *(name for name in ("alpha", "rate") if getattr(self, name) is not None),
        ):
            checks.number(name, getattr(self, name), at_least=0)
        if self.alpha is not None and self.rate is not None:
            raise InputError("give alpha for spins of fixed length or rate for those of variable length, not both")
        checks.positive("beta", self.beta)
        checks.flag("spare_cell_motion", self.spare_cell_motion)
        if isinstance(self.source, str):
            from tisim.formulas.parse import parse

            parse(self.source, list("xyzt"))
        else:
            vars(self).update(source=varying("source", self.source))

    def _spin_coupling(self, *, holds_length: bool) -> tuple[float, float]:
        """The α and the rate, one of which is zero."""
        if self.alpha is None and self.rate is None:
            return (0.0, IRON_RATE) if holds_length else (IRON_ALPHA, 0.0)
        return self.alpha or 0.0, self.rate or 0.0


@dataclass(frozen=True)
class ElectronicStopping:
    """A drag on each atom whose kinetic energy is above a threshold.

    `state.stopping_loss` adds up what it takes. With Electrons, that heats the atom's cell.

    Args:
        table: the arrays `(energy, stopping)`, in eV and eV/Å, or a dict of those by species. Straight lines join the
            points, which must reach from the threshold to the fastest atom.
        threshold: in eV.
    """

    table: Any
    _: KW_ONLY
    threshold: float

    def __post_init__(self) -> None:
        checks.number("threshold", self.threshold, at_least=0)
        if isinstance(self.table, Mapping):
            table: Any = {label: self._checked(f"table[{label!r}]", one) for label, one in self.table.items()}
        else:
            table = self._checked("table", self.table)
        vars(self).update(table=table)

    def __repr__(self) -> str:
        return f"<ElectronicStopping above {self.threshold:g} eV>"

    def _checked(self, name: str, table: Any) -> tuple[tuple[float, ...], ...]:
        energies, powers = checks.finite_array(f"{name}, the arrays (energy, stopping),", table, (2, None))
        if len(energies) < 2 or (np.diff(energies) <= 0).any() or powers.min() < 0:
            raise InputError(f"{name} needs at least two rising energies, and no negative stopping power")
        if energies[0] > self.threshold:
            raise InputError(f"{name} starts at {energies[0]:g} eV, above the threshold of {self.threshold:g} eV")
        return tuple(energies.tolist()), tuple(powers.tolist())

    def _tables(self, system: System) -> list[Floats]:
        """For each species of the system."""
        if not isinstance(self.table, Mapping):
            return [np.array(self.table)] * len(system.labels)
        if missing := set(system.labels) - self.table.keys():
            raise InputError(f"ElectronicStopping has no table for the species {min(missing)!r}")
        return [np.array(self.table[label]) for label in system.labels]
