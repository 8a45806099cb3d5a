"""Heisenberg exchange that depends on distance."""

from dataclasses import replace
from typing import Any

from tisim import checks
from tisim.errors import InputError
from tisim.forces.eam import iron
from tisim.forces.magnetic.species import check_only_iron_is_magnetic, magnetic_pairs
from tisim.forces.model import Prepared, Target, Term
from tisim.forces.pair.parameters import PairValues
from tisim.forces.pair.potential import PairPotential
from tisim.forces.pair.table import PairTable
from tisim.kernels.scope import Formula
from tisim.kernels.terms.exchange import RADIAL_CONSTANTS, cubic_decay, exchange_formula
from tisim.units import G_FACTOR

# The factor on J, and whether it multiplies unit vectors rather than moments.
_CONVENTIONS = {"lammps": (1.0, True), "vampire": (1.0, True), "tb2j": (2.0, True), "spilady": (G_FACTOR**-2, False)}
_IRON_STRENGTH, _IRON_CUTOFF = 0.870, 3.75  # eV, Å; Ma, Woo and Dudarev, Phys. Rev. B 78, 024434 (2008)
_BETHE_SLATER = "4*a * (r/delta)^2 * (1 - gamma*(r/delta)^2) * exp(-(r/delta)^2)"


class Exchange(Term):
    """E = -Σ_{i<j} J(r_ij) (ŝ_i · ŝ_j - offset), with J as a formula. A pair with a zero moment adds nothing.

    The cutoff and each parameter are a number, or a dict keyed by species pair. Pairs with a species that has no
    moments need no entry.

    Args:
        expression: J in eV, of `r` in Å and the parameters. A positive J favours parallel moments.
        cutoff: in Å.
        convention: "lammps" or "vampire" for the sum above. "tb2j" counts each pair twice. "spilady" has S = m/g in
            place of ŝ, and offset |S_i| |S_j|; only that one can go with spins of variable length.
        offset: make the ferromagnet's energy zero, as a lattice potential fitted to it already holds that. This changes
            energy, force and pressure, but no torque.
    """

    name = "exchange"
    magnetic = True
    cutoff: PairValues | None
    convention: str
    offset: bool
    _radial: Term | None
    _makers = ("builtin", "bethe_slater", "_of_table")

    def __init__(
        self, expression: str, cutoff: PairValues, *, convention: str, offset: bool, **parameters: PairValues
    ) -> None:
        self._set_up(_Radial(expression, cutoff, **parameters), cutoff, convention, offset)

    @classmethod
    def builtin(cls, element: str, *, offset: bool = True) -> "Exchange":
        """For "Fe": J(r) = 0.870 eV (1 - r / 3.75 Å)³, in SPILADY's convention. Only iron may have moments."""
        checks.one_of("the element of a built-in Exchange", element, ["Fe"])
        return cls._blank("builtin", element, offset=offset)._set_up(None, _IRON_CUTOFF, "spilady", offset)

    @classmethod
    def bethe_slater(
        cls, a: PairValues, gamma: PairValues, delta: PairValues, cutoff: PairValues, *, offset: bool
    ) -> "Exchange":
        """J = 4a (r/δ)² (1 - γ (r/δ)²) exp(-(r/δ)²), with a in eV and δ in Å, as LAMMPS's `spin/exchange` has it."""
        radial = _Radial(_BETHE_SLATER, cutoff, a=a, gamma=gamma, delta=delta)
        term = cls._blank("bethe_slater", a, gamma, delta, cutoff, offset=offset)
        return term._set_up(radial, cutoff, "lammps", offset)

    @classmethod
    def from_table(cls, table: Any, cutoff: PairValues | None = None, *, convention: str, offset: bool) -> "Exchange":
        """J from the arrays `(r, J)`, a Python function, or a dict of those by species pair, as for a PairTable."""
        return cls._of_table(PairTable(table, cutoff), convention=convention, offset=offset)

    @classmethod
    def _of_table(cls, table: PairTable, *, convention: str, offset: bool) -> "Exchange":
        term = cls._blank("_of_table", table, convention=convention, offset=offset)
        return term._set_up(table, None, convention, offset)

    def _set_up(self, radial: Term | None, cutoff: PairValues | None, convention: str, offset: bool) -> "Exchange":
        convention = checks.one_of("convention", convention, _CONVENTIONS)
        self._keep(_radial=radial, cutoff=cutoff, convention=convention, offset=checks.flag("offset", offset))
        self._keep(_needs_fixed_lengths=_CONVENTIONS[convention][1])
        return self

    def _prepare(self, target: Target) -> Prepared:
        factor, unit_vectors = _CONVENTIONS[self.convention]
        if self._radial is None:
            check_only_iron_is_magnetic(self, target.system)
            of_j = Prepared(Formula(pair=cubic_decay), [1 / _IRON_CUTOFF], _IRON_CUTOFF, iron.SKIN)
            factor *= _IRON_STRENGTH
        else:
            of_j = self._radial._prepare(replace(target, needed=magnetic_pairs(target.system)))
        return replace(
            of_j,
            formula=exchange_formula(of_j.formula.pair, unit_vectors=unit_vectors),
            parameters=[*[*of_j.parameters, 0.0, 0.0][:RADIAL_CONSTANTS], factor, float(self.offset)],
            length_offset=float(self.offset),
        )


class _Radial(PairPotential):
    """A function of distance alone."""

    _title = "Exchange"

    def __init__(self, expression: str, cutoff: PairValues, /, **parameters: Any) -> None:
        if taken := {"shift", "switch", "tail", "mixing"} & parameters.keys():
            raise InputError(f"{taken.pop()}= is not an option of Exchange, and cannot name a parameter")
        super().__init__(expression, cutoff, **parameters)
        if self._uses_charges:
            raise InputError("exchange cannot depend on charges")
