"""The 12-6 pair potential."""

from functools import partial

import numpy as np

from tisim import checks
from tisim.forces.model import Prepared, Term
from tisim.forces.pair_parameters import PairValues, checked_by_pair, pair_matrix, shown
from tisim.kernels.terms.lennard_jones import LENNARD_JONES
from tisim.system import System

_SKIN_PER_CUTOFF = 0.12


class LennardJones(Term):
    """u(r) = 4 ε [(σ/r)¹² - (σ/r)⁶] for r < cutoff, once for each pair.

    Each of the first three arguments is a number, or a dict such as `{("A", "A"): 1.0, ("A", "B"): 1.5, ...}`.

    Args:
        epsilon: depth of the well, in eV.
        sigma: in Å.
        cutoff: in Å.
        shift: subtract u(cutoff), so that the energy is continuous.
    """

    name = "lennard_jones"
    epsilon: PairValues
    sigma: PairValues
    cutoff: PairValues
    shift: bool

    def __init__(self, epsilon: PairValues, sigma: PairValues, cutoff: PairValues, shift: bool = False) -> None:
        self._keep(
            epsilon=checked_by_pair("epsilon", epsilon, partial(checks.number, at_least=0)),
            sigma=checked_by_pair("sigma", sigma, checks.positive),
            cutoff=checked_by_pair("cutoff", cutoff, checks.positive),
            shift=checks.flag("shift", shift),
        )

    def __repr__(self) -> str:
        return f"LennardJones({shown(self.epsilon)}, {shown(self.sigma)}, {shown(self.cutoff)}, shift={self.shift})"

    def _prepare(self, system: System) -> Prepared:
        epsilon, sigma, cutoff = (
            pair_matrix(f"LennardJones's {name}", getattr(self, name), system.labels)
            for name in ("epsilon", "sigma", "cutoff")
        )
        repulsion, attraction = 4 * epsilon * sigma**12, 4 * epsilon * sigma**6
        shift = self.shift * (repulsion / cutoff**12 - attraction / cutoff**6)
        table = np.stack([repulsion, attraction, shift, cutoff**2], axis=-1)
        longest = float(cutoff.max())
        by_species = bool((table != table[0, 0]).any())
        return Prepared(LENNARD_JONES, [table.ravel()], longest, _SKIN_PER_CUTOFF * longest, by_species)
