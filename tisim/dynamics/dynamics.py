"""What moves, in steps of what length, and in contact with which baths."""

from dataclasses import KW_ONLY, dataclass

from tisim import checks
from tisim.dynamics.baths import Langevin, SpinLangevin
from tisim.errors import InputError
from tisim.forces import Model
from tisim.kernels.spins import MOST_SUBSTEPS


@dataclass(frozen=True)
class Dynamics:
    """Velocity Verlet for the atoms, with half a step of precession on either side of their move.

    It is only a description: running an equal one continues the same trajectory.

    Args:
        dt: the step, in ps; write `2 * ts.fs`.
        thermostat: the lattice's bath.
        spin_bath: the spins' bath.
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
    move_atoms: bool = True
    move_spins: bool = True
    spin_substeps: int | None = None
    remove_momentum: bool = False
    restore_kinetic_energy: bool = False

    def __post_init__(self) -> None:
        checks.positive("dt", self.dt)
        for name, kind in (("thermostat", Langevin), ("spin_bath", SpinLangevin)):
            if not isinstance(getattr(self, name), kind | None):
                raise InputError(f"{name} must be a {kind.__name__} or None, not {getattr(self, name)!r}")
        for name in ("move_atoms", "move_spins", "remove_momentum", "restore_kinetic_energy"):
            checks.flag(name, getattr(self, name))
        if self.spin_substeps is not None:
            checks.integer("spin_substeps", self.spin_substeps, at_least=1, at_most=MOST_SUBSTEPS)
        for option, needed in (
            ("thermostat", "move_atoms"),
            ("remove_momentum", "move_atoms"),
            ("restore_kinetic_energy", "remove_momentum"),
            ("spin_bath", "move_spins"),
            ("spin_substeps", "move_spins"),
        ):
            if getattr(self, option) and not getattr(self, needed):
                raise InputError(f"{option} has no effect unless {needed}=True")
        if not (self.move_atoms or self.move_spins):
            raise InputError("with move_atoms=False and move_spins=False nothing would move")


def conserves_momentum(dynamics: Dynamics) -> bool:
    return dynamics.move_atoms and (dynamics.thermostat is None or dynamics.remove_momentum)


def check_combination(dynamics: Dynamics, model: Model) -> None:
    """Refuses what cannot work together."""
    if not isinstance(dynamics, Dynamics):
        raise InputError(f"expected a Dynamics, such as Dynamics(dt=1 * ts.fs), not {dynamics!r}")
    if not model.magnetic:
        for option, given in (
            ("spin_bath", dynamics.spin_bath),
            ("spin_substeps", dynamics.spin_substeps),
            ("move_atoms=False", not dynamics.move_atoms),
        ):
            if given:
                raise InputError(f"{option} needs a magnetic term, such as Exchange or Zeeman; the model is {model!r}")
