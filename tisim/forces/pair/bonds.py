"""Terms along the System's bonds."""

import math
from typing import ClassVar

import numpy as np

from tisim import checks
from tisim.errors import InputError
from tisim.forces.arguments import not_negative
from tisim.forces.model import Prepared, Target
from tisim.forces.pair.parameters import PairValues
from tisim.forces.pair.radial import RadialTerm

_ANY_LENGTH = 1e14  # Å


class _Bond(RadialTerm):
    """Parameters are numbers, or dicts keyed by the species of a bond's two atoms. A bond joins nearest images."""

    _longest: ClassVar[str | None] = None  # the parameter at which the energy becomes infinite

    def _prepare(self, target: Target) -> Prepared:
        from tisim.formulas.radial import BEYOND, radial_program
        from tisim.kernels.terms.radial import bond_formula

        system = target.system
        if not len(system.bonds):
            raise InputError(f"{self!r} acts along bonds, and the System has none; give it bonds=")
        by_species = self._differs_by_species(system)
        bonded = np.full((len(system.labels),) * 2, not by_species)  # without species, all read the first pair's entry
        bonded[tuple(system.types[system.bonds].T)] = True
        bonded |= bonded.T
        values = self._matrices(system, bonded)
        longest = values[self._longest] if self._longest else _ANY_LENGTH
        program = radial_program(self._energy, "plain", BEYOND)
        table = self._table(program, {**values, "_cutoff": longest, "_shift": 0, "_beyond": math.inf}, system, bonded)
        return Prepared(bond_formula(program), [0, table], by_species=by_species)


class HarmonicBond(_Bond):
    """u = k/2 (r - r0)² for each bond, with k in eV/Å² and r0 in Å. LAMMPS's K is half of this k."""

    name = "harmonic_bond"
    _checks: ClassVar = {"k": not_negative, "r0": not_negative}
    _advice = "check that bonded atoms are close together, and the units of k and r0"

    def __init__(self, *, k: PairValues, r0: PairValues) -> None:
        self._read("k/2 * (r - r0)**2", {"k": k, "r0": r0}, {})


class FENE(_Bond):
    """u = -k/2 r_max² ln(1 - r²/r_max²) for each bond, with k in eV/Å². It has no core: add a pair term such as WCA."""

    name = "fene"
    _checks: ClassVar = {"k": not_negative, "r_max": checks.positive}
    _longest = "r_max"
    _advice = "see that every bond is shorter than r_max"

    def __init__(self, *, k: PairValues, r_max: PairValues) -> None:
        self._read("-k/2 * r_max**2 * log(1 - (r/r_max)**2)", {"k": k, "r_max": r_max}, {})
