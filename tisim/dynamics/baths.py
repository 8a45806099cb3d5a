"""Heat baths for the lattice and for the spins."""

from dataclasses import KW_ONLY, dataclass

from tisim import checks


@dataclass(frozen=True)
class Langevin:
    """Friction and noise on every atom: dp/dt = f - Γ p + noise.

    Args:
        temperature: in K.
        friction: Γ, in 1/ps. It is a rate, the inverse of LAMMPS's damping time.
    """

    temperature: float
    _: KW_ONLY
    friction: float = 1.0

    def __post_init__(self) -> None:
        checks.number("temperature", self.temperature, at_least=0)
        checks.positive("friction", self.friction)


@dataclass(frozen=True)
class SpinLangevin:
    """Damping and noise on moments of fixed length, in the Landau–Lifshitz form.

    With B = -∂E/∂m and u = m/|m|: dm/dt = -(g μB/ħ) [m × (B + noise) + α u × (m × B)].
    Gilbert's form with the same α runs slower by 1 + α².

    Args:
        temperature: in K.
        alpha: the damping α. SPILADY's γ is α/|S|.
    """

    temperature: float
    _: KW_ONLY
    alpha: float = 0.01

    def __post_init__(self) -> None:
        checks.number("temperature", self.temperature, at_least=0)
        checks.positive("alpha", self.alpha)
