"""Heat baths for the lattice and for the spins.

A temperature is in K: a number, a Ramp, a Table, or a formula of the time such as "20 + 300*t". A bath acts on its
`group`, by default all atoms. For `Replicas`, a temperature may be a list with one for each.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar

import numpy as np

from tisim import checks
from tisim.errors import InputError, warn
from tisim.fields.layout import SMALLEST_CAPACITY
from tisim.kernels.motion.thermostats import MOST_LINKS
from tisim.schedules import Schedule, Table, Varying, varying
from tisim.system import Selection, System, as_selection, lattice
from tisim.units import fs

_MOST_FREQUENCIES = 1000


class PerReplica(tuple[Any, ...]):
    """A temperature for each replica."""


def one_or_each(temperature: Any, check: Callable[..., Any]) -> Any:
    if isinstance(temperature, list | tuple | range) or (isinstance(temperature, np.ndarray) and temperature.ndim):
        return PerReplica(check("temperature", one, at_least=0) for one in temperature)
    return check("temperature", temperature, at_least=0)


@dataclass(frozen=True)
class Bath:
    temperature: Varying | Sequence[Varying] | checks.Floats
    _: KW_ONLY
    group: Selection | None = None
    _rescales: ClassVar[bool] = False  # whether it scales its group's velocities by one factor
    _acts_after_kick: ClassVar[bool] = False  # whether it is among `kernels.baths`

    def __post_init__(self) -> None:
        object.__setattr__(self, "temperature", one_or_each(self.temperature, varying))
        if self.group is not None:
            as_selection("group", self.group)


@dataclass(frozen=True)
class Langevin(Bath):
    """Friction and noise on every atom: dp/dt = f - Γ p + noise.

    Args:
        friction: Γ, in 1/ps. It is a rate, the inverse of LAMMPS's damping time.
    """

    _: KW_ONLY
    friction: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("friction", self.friction)


@dataclass(frozen=True)
class LocalLangevin(Langevin):
    """A Langevin bath that spares the motion of each cell of a grid as a whole, and so conserves momentum.

    Args:
        cells: how many along each edge of the box.
    """

    _: KW_ONLY
    cells: Any
    _acts_after_kick: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "cells", checked_cells(self.cells))


@dataclass(frozen=True)
class QuantumLangevin(Langevin):
    """Coloured noise, which gives each vibration the energy of a quantum oscillator, zero-point motion included.

    It is right for weakly damped, nearly harmonic modes. `state.temperature` then lies above the bath's.

    Args:
        hold: how long each value of the noise lasts, in ps. 1 / (2 hold) must be above the highest frequency.
        frequencies: at how many the spectrum is matched.
    """

    _: KW_ONLY
    hold: float = 25 * fs
    frequencies: int = 150
    _acts_after_kick: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("hold", self.hold)
        frequencies = checks.integer("frequencies", self.frequencies, at_least=2, at_most=_MOST_FREQUENCIES)
        object.__setattr__(self, "frequencies", frequencies)
        if isinstance(self.temperature, Schedule):
            raise InputError(
                "a QuantumLangevin bath cannot follow a schedule: its noise is filtered for one temperature"
            )


@dataclass(frozen=True)
class Quench(Bath):
    """Stops its atoms after every step, which makes a steepest descent while the spins go on."""

    temperature: Varying = field(default=0.0, init=False, repr=False)
    _acts_after_kick: ClassVar[bool] = True


@dataclass(frozen=True)
class Bussi(Bath):
    """Stochastic velocity rescaling: canonical, and gentle on the dynamics. The atoms must be moving already.

    Args:
        tau: the time in which the kinetic energy relaxes, in ps.
    """

    _: KW_ONLY
    tau: float = 0.1
    _rescales: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("tau", self.tau)


@dataclass(frozen=True)
class NoseHoover(Bath):
    """A Nosé–Hoover chain: canonical and deterministic. The atoms must be moving already.

    Args:
        tau: in ps, as LAMMPS's damping time: the first link's mass is (freedoms) k T τ².
        links: the length of the chain.
    """

    _: KW_ONLY
    tau: float = 0.1
    _rescales: ClassVar[bool] = True
    links: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("tau", self.tau)
        checks.integer("links", self.links, at_least=1, at_most=MOST_LINKS)
        if 0 in (self.temperature.values if isinstance(self.temperature, Table) else [self.temperature]):
            raise InputError("a NoseHoover chain needs a temperature above zero; use Bussi or Langevin to reach 0 K")


@dataclass(frozen=True)
class SpinLangevin(Bath):
    """Damping and noise on moments of fixed length, in the Landau–Lifshitz form.

    With B = -∂E/∂m and u = m/|m|: dm/dt = -(g μB/ħ) [m × (B + noise) + α u × (m × B)].
    Gilbert's form with the same α runs slower by 1 + α².

    Args:
        alpha: the damping α. SPILADY's γ is α/|S|.
    """

    _: KW_ONLY
    alpha: float = 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("alpha", self.alpha)


@dataclass(frozen=True)
class LongitudinalLangevin(Bath):
    """Damping and noise on whole moments, whose lengths then vary. The model needs a Landau term.

    With S = -m/g: dS/dt = precession - rate ∂E/∂S + noise.

    Args:
        rate: SPILADY's γ′, in 1/(eV ps); iron has 58.8.
    """

    _: KW_ONLY
    rate: float

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("rate", self.rate)


Thermostat = Langevin | Bussi | NoseHoover | Quench
SpinBath = SpinLangevin | LongitudinalLangevin


def checked_cells(cells: Any) -> tuple[int, int, int]:
    given = cells if isinstance(cells, list | tuple | np.ndarray) else [cells] * 3
    if len(given) != 3:
        raise InputError(f"cells must be three whole numbers, one for each edge of the box, not {cells!r}")
    a, b, c = (checks.integer("cells", number, at_least=1) for number in given)
    return a, b, c


def check_grid_fits(cells: tuple[int, int, int], system: System) -> None:
    if system.box is None:
        raise InputError("a grid of cells needs a system with a box; its axes may be open")
    if math.prod(cells) > (most := max(len(system), SMALLEST_CAPACITY)):
        raise InputError(f"{len(system):,} atoms can have {most:,} cells, not {math.prod(cells):,}")
    open_axes = [axis for axis in range(3) if cells[axis] > 1 and not system.periodic[axis]]
    for axis in lattice.axes_off_the_box(system.positions, system.box) if open_axes else ():
        if axis in open_axes:
            warn(
                f"the grid covers the box, which starts at the origin, and many atoms lie beyond it along "
                f"{'xyz'[axis]}, so they all count in its outermost cells; translate the system into its box"
            )
