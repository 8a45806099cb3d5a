"""Sampling spins without dynamics."""

from dataclasses import dataclass, fields
from typing import Any

from numpy.typing import ArrayLike

from tisim import checks
from tisim.dynamics.baths import LongitudinalLangevin, SpinLangevin, one_or_each
from tisim.dynamics.dynamics import Dynamics
from tisim.system import Selection, as_selection


@dataclass(frozen=True, init=False, repr=False)
class MonteCarlo(Dynamics):
    """Samples the spins on fixed atoms. It takes a Dynamics's place: a step is a sweep, and time stands still.

    Args:
        temperature: in K; for `Replicas` it may be a list with one for each.
        pinned: atoms whose moments stay as they are.
        vary_lengths: sample whole moments, with the measure d³m. It needs a Landau term.
    """

    temperature: Any = 0.0
    vary_lengths: bool = False

    def __init__(self, temperature: ArrayLike, *, pinned: Selection | None = None, vary_lengths: bool = False) -> None:
        level = one_or_each(temperature, checks.number)
        stretches = checks.flag("vary_lengths", vary_lengths)
        vars(self).update(
            {field.name: field.default for field in fields(self)},
            dt=0.0,
            move_atoms=False,
            spin_bath=LongitudinalLangevin(level, rate=1.0) if stretches else SpinLangevin(level),
            pinned=None if pinned is None else as_selection("pinned", pinned),
            temperature=level,
            vary_lengths=stretches,
        )

    def __repr__(self) -> str:
        return f"MonteCarlo({self.temperature}, pinned={self.pinned!r}, vary_lengths={self.vary_lengths})"
