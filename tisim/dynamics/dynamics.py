"""What moves, in steps of what length, and in contact with which baths."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import NDArray

from tisim import checks
from tisim.dynamics.baths import Langevin, SpinLangevin
from tisim.dynamics.fixed import Fixed, as_fixed
from tisim.errors import InputError
from tisim.forces import Model
from tisim.kernels.spins import MOST_SUBSTEPS
from tisim.system import Selection


@dataclass(frozen=True)
class Dynamics:
    """Velocity Verlet for the atoms, with half a step of precession on either side of their move.

    It is only a description: running an equal one continues the same trajectory.

    Args:
        dt: the step, in ps; write `2 * ts.fs`.
        thermostat: the lattice's bath.
        spin_bath: the spins' bath.
        fixed: atoms that stay where they are: a selection, a Fixed for some axes only, or a list of those.
        move_atoms: False keeps the lattice rigid.
        move_spins: False freezes the moments. They move only when the model is magnetic.
        spin_substeps: cut each half step of the spins into at least so many parts. tisim takes as many as stability
            needs; more make fast magnons more accurate, by the square of their number.
        remove_momentum: take away the velocity of the centre of mass after every step.
        restore_kinetic_energy: and then scale velocities back to the kinetic energy that they had.
    """

    dt: float
    thermostat: Langevin | None = None
    spin_bath: SpinLangevin | None = None
    _: KW_ONLY
    fixed: Selection | Fixed | Sequence[Selection | Fixed] | None = None
    move_atoms: bool = True
    move_spins: bool = True
    spin_substeps: int | None = None
    remove_momentum: bool = False
    restore_kinetic_energy: bool = False

    def __post_init__(self) -> None:
        checks.positive("dt", self.dt)
        object.__setattr__(self, "fixed", as_fixed(self.fixed) or None)
        for name, kind in (("thermostat", Langevin), ("spin_bath", SpinLangevin)):
            if not isinstance(getattr(self, name), kind | None):
                raise InputError(f"{name} must be a {kind.__name__} or None, not {getattr(self, name)!r}")
        for name in ("move_atoms", "move_spins", "remove_momentum", "restore_kinetic_energy"):
            checks.flag(name, getattr(self, name))
        if self.spin_substeps is not None:
            checks.integer("spin_substeps", self.spin_substeps, at_least=1, at_most=MOST_SUBSTEPS)
        for option, needed in (
            ("thermostat", "move_atoms"),
            ("fixed", "move_atoms"),
            ("remove_momentum", "move_atoms"),
            ("restore_kinetic_energy", "remove_momentum"),
            ("spin_bath", "move_spins"),
            ("spin_substeps", "move_spins"),
        ):
            if getattr(self, option) and not getattr(self, needed):
                raise InputError(f"{option} has no effect unless {needed}=True")
        if not (self.move_atoms or self.move_spins):
            raise InputError("with move_atoms=False and move_spins=False nothing would move")


def freedoms_of(dynamics: Dynamics | None, model: Model, held: NDArray[np.bool_] | None, atoms: int) -> int:
    """Those of the free axes of the atoms, less one for each axis along which momentum is conserved."""
    held_along = np.zeros(3, int) if held is None else held.sum(axis=0)
    conserves = False
    if dynamics is not None and dynamics.move_atoms:
        is_isolated = dynamics.thermostat is None and not any(term._is_external for term in model.terms)
        conserves = is_isolated or dynamics.remove_momentum
    return 3 * atoms - int(held_along.sum()) - conserves * int((held_along == 0).sum())


def check_combination(dynamics: Dynamics, model: Model, held: NDArray[np.bool_] | None) -> None:
    """Refuses what cannot work together."""
    if dynamics.remove_momentum and held is not None and (held != held[0]).any():
        raise InputError("remove_momentum does not combine with fixed atoms, which take up momentum by themselves")
    if not model.magnetic:
        for option, given in (
            ("spin_bath", dynamics.spin_bath),
            ("spin_substeps", dynamics.spin_substeps),
            ("move_atoms=False", not dynamics.move_atoms),
        ):
            if given:
                raise InputError(f"{option} needs a magnetic term, such as Exchange or Zeeman; the model is {model!r}")
