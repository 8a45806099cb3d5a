"""The named pair potentials. Each is a PairPotential, and takes its `shift`, `switch`, `tail` and `mixing`."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.forces.arguments import not_negative
from tisim.forces.pair.parameters import Mixing, PairValues
from tisim.forces.pair.potential import PairPotential
from tisim.forces.zbl import SCREENING, strengths_and_lengths
from tisim.kernels.scope import Weights
from tisim.system import System, element_of
from tisim.units import COULOMB

_LENNARD_JONES = "4*epsilon*((sigma/r)**12 - (sigma/r)**6)"


class _OfEpsilonAndSigma(PairPotential):
    _checks: ClassVar = {"epsilon": not_negative, "sigma": checks.positive}


class LennardJones(_OfEpsilonAndSigma):
    """u = 4 ε [(σ/r)¹² - (σ/r)⁶], with ε in eV and σ in Å."""

    name = "lennard_jones"

    def __init__(
        self, epsilon: PairValues, sigma: PairValues, cutoff: PairValues, shift: bool | str = False, **options: Any
    ) -> None:
        super().__init__(_LENNARD_JONES, cutoff, epsilon=epsilon, sigma=sigma, shift=shift, **options)


class Mie(PairPotential):
    """u = C ε [(σ/r)ⁿ - (σ/r)ᵐ], with C = n/(n - m) (n/m)^(m/(n - m)) so that the well has the depth ε."""

    name = "mie"
    _checks: ClassVar = {"epsilon": not_negative, "sigma": checks.positive, "n": checks.positive, "m": checks.positive}

    def __init__(
        self,
        epsilon: PairValues,
        sigma: PairValues,
        cutoff: PairValues,
        *,
        n: PairValues,
        m: PairValues,
        **options: Any,
    ) -> None:
        expression = "n/(n - m) * (n/m)**(m/(n - m)) * epsilon * ((sigma/r)**n - (sigma/r)**m)"
        super().__init__(expression, cutoff, epsilon=epsilon, sigma=sigma, n=n, m=m, **options)


class _CutAtSigma(_OfEpsilonAndSigma):
    def _end_at(self, sigmas: float) -> None:
        sigma = self.parameters["sigma"]
        self._keep(cutoff={k: sigmas * v for k, v in sigma.items()} if isinstance(sigma, Mapping) else sigmas * sigma)


class WCA(_CutAtSigma):
    """The repulsive part of Lennard-Jones: cut at its minimum, 2^(1/6) σ, and shifted to zero there."""

    name = "wca"

    def __init__(self, epsilon: PairValues, sigma: PairValues, *, mixing: Mixing = None) -> None:
        super().__init__(_LENNARD_JONES, 1.0, epsilon=epsilon, sigma=sigma, shift=True, mixing=mixing)
        self._end_at(2 ** (1 / 6))


class SoftHarmonic(_CutAtSigma):
    """u = ε/2 (1 - r/σ)² for r < σ."""

    name = "soft_harmonic"

    def __init__(self, epsilon: PairValues, sigma: PairValues, *, mixing: Mixing = None) -> None:
        super().__init__("epsilon/2 * (1 - r/sigma)**2", 1.0, epsilon=epsilon, sigma=sigma, mixing=mixing)
        self._end_at(1.0)


class Morse(PairPotential):
    """u = depth [exp(-2α (r - r0)) - 2 exp(-α (r - r0))], in eV, 1/Å and Å."""

    name = "morse"
    _checks: ClassVar = {"depth": not_negative, "alpha": checks.positive, "r0": not_negative}

    def __init__(
        self, depth: PairValues, alpha: PairValues, r0: PairValues, cutoff: PairValues, **options: Any
    ) -> None:
        expression = "depth * (exp(-2*alpha*(r - r0)) - 2*exp(-alpha*(r - r0)))"
        super().__init__(expression, cutoff, depth=depth, alpha=alpha, r0=r0, **options)


class Buckingham(PairPotential):
    """u = a exp(-r/ρ) - c/r⁶, in eV, Å and eV Å⁶."""

    name = "buckingham"
    _checks: ClassVar = {"rho": checks.positive}

    def __init__(self, a: PairValues, rho: PairValues, c: PairValues, cutoff: PairValues, **options: Any) -> None:
        super().__init__("a*exp(-r/rho) - c/r**6", cutoff, a=a, rho=rho, c=c, **options)


class Yukawa(PairPotential):
    """u = a exp(-κ r)/r, in eV Å and 1/Å."""

    name = "yukawa"
    _checks: ClassVar = {"kappa": not_negative}

    def __init__(self, a: PairValues, kappa: PairValues, cutoff: PairValues, **options: Any) -> None:
        super().__init__("a*exp(-kappa*r)/r", cutoff, a=a, kappa=kappa, **options)


class ZBL(PairPotential):
    """The screened repulsion of nuclei of Ziegler, Biersack and Littmark. Species give the atomic numbers."""

    name = "zbl"

    def __init__(self, cutoff: PairValues, **options: Any) -> None:
        screening = " + ".join(f"{weight}*exp(-{rate}*r/length)" for weight, rate in SCREENING)
        super().__init__(f"strength/r * ({screening})", cutoff, strength=1.0, length=1.0, **options)
        self._keep(parameters={})

    def _matrices(self, system: System, needed: Any) -> dict[str, Floats]:
        for label, acts in zip(system.labels, np.any(needed, axis=1), strict=True):
            if acts and element_of(label) is None:
                raise InputError(f"ZBL needs atomic numbers, and the species {label!r} names no element")
        strength, length = strengths_and_lengths(system.labels)
        return {"strength": strength, "length": length}

    def _differs_by_species(self, system: System, *others: object) -> bool:
        return len(system.labels) > 1


class DampedCoulomb(PairPotential):
    """Coulomb's law between the System's charges, as a damped shifted force (Fennell and Gezelter, 2006).

    u = q_i q_j erfc(α r) / (4π ε₀ r), shifted so that energy and force vanish at the cutoff, with each charge's self
    energy as LAMMPS's coul/dsf has it. The `coulomb` weights of Exclusions multiply u.

    Args:
        cutoff: in Å.
        alpha: the damping, in 1/Å.
    """

    name = "damped_coulomb"
    _weights = Weights.COULOMB

    def __init__(self, cutoff: float, *, alpha: float = 0.2) -> None:
        cutoff, alpha = checks.positive("cutoff", cutoff), not_negative("alpha", alpha)
        super().__init__(f"{COULOMB!r} * qi*qj * erfc(alpha*r)/r", cutoff, shift="force", alpha=alpha)
        gaussian = alpha / math.sqrt(math.pi)
        at_cutoff = math.erfc(alpha * cutoff) / cutoff + gaussian * math.exp(-((alpha * cutoff) ** 2))
        self._keep(_self_energy=-COULOMB * (at_cutoff + gaussian))
