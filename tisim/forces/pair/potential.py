"""A pair potential from a formula."""

import math
from typing import Any, ClassVar

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError, warn
from tisim.forces.arguments import not_negative
from tisim.forces.model import Prepared, Target
from tisim.forces.pair.parameters import (
    Mixing,
    PairValues,
    checked_by_pair,
    checked_cutoff,
    mixing_rules,
    pair_matrix,
    skin_for,
)
from tisim.forces.pair.radial import RadialTerm
from tisim.kernels.scope import Weights


class PairPotential(RadialTerm):
    """E = Σ_{i<j} u(r_ij) for r < cutoff, with u as a formula. It runs as fast as a built-in potential.

    The cutoff, the switch and each parameter are a number, or a dict keyed by species pair. Other values for them
    compile nothing new. A cutoff of 0 leaves a species pair out.

    Args:
        expression: in eV, of the distance `r` in Å, the charges `qi` and `qj`, and the parameters. It may use
            + - * / ** ^, pi, exp, log, sqrt, sin, cos, tan, atan, sinh, cosh, tanh, erf, erfc, abs, step, min and max.
        cutoff: in Å.
        shift: True brings the energy to zero at the cutoff, and "force" the force as well.
        switch: or multiply u by 1 - 10x³ + 15x⁴ - 6x⁵, with x going from 0 at this distance to 1 at the cutoff.
        tail: add what a uniform fluid would give beyond the cutoff to the energy and the pressure.
        mixing: fills in unlike pairs from values keyed by single species: "geometric", "lorentz-berthelot"
            (arithmetic for sigma, r0, rho, cutoff and switch), or a dict such as `{"a": "arithmetic"}`.
    """

    name = "pair_potential"
    cutoff: PairValues
    shift: bool | str
    switch: PairValues | None
    tail: bool
    _weights: ClassVar[Weights] = Weights.LJ
    _self_energy = 0.0  # for each e² of an atom's charge

    def __init__(
        self,
        expression: str,
        cutoff: PairValues,
        *,
        shift: bool | str = False,
        switch: PairValues | None = None,
        tail: bool = False,
        mixing: Mixing = None,
        **parameters: PairValues,
    ) -> None:
        means = mixing_rules(mixing, [*parameters, "cutoff", "switch"])
        self._read(expression, parameters, means)
        self._keep(
            cutoff=checked_cutoff(cutoff, means.get("cutoff")),
            shift=shift if shift == "force" else checks.flag('shift, unless "force",', shift),
            switch=None if switch is None else checked_by_pair("switch", switch, not_negative, means.get("switch")),
            tail=checks.flag("tail", tail),
        )
        if shift and (switch is not None or tail):
            raise InputError(f"shift does not combine with {'tail' if tail else 'switch'}; choose one")
        if tail and self._uses_charges:
            raise InputError("a potential that depends on charges has no tail correction")
        if isinstance(self.switch, float) and isinstance(self.cutoff, float) and self.switch >= self.cutoff:
            raise InputError(f"switch must be below the cutoff of {self.cutoff:g} Å, not {self.switch:g}")

    @property
    def _uses_charges(self) -> bool:
        return any(str(name) == "qi" for name in self._energy.free_symbols)

    @property
    def _ending(self) -> str:
        return "force" if self.shift == "force" else "plain" if self.switch is None else "switch"

    def _cutoffs(self, target: Target) -> Floats:
        cutoffs = pair_matrix(f"{self._title}'s cutoff", self.cutoff, target.system.labels, target.needed)
        return np.where(target.needed, cutoffs, 0)

    def _prepare(self, target: Target) -> Prepared:
        from tisim.formulas.radial import radial_program
        from tisim.kernels.terms.radial import pair_formula

        system = target.system
        if self._uses_charges and not system.charges.any():
            warn(f"{self!r} depends on charges, and the system has none")
        cutoffs = self._cutoffs(target)
        acts, population = cutoffs > 0, np.bincount(system.types)
        values: dict[str, Any] = self._matrices(system, acts) | {"_cutoff": cutoffs, "_shift": self.shift is True}
        if self.switch is not None:
            values["_switch"] = pair_matrix(f"{self._title}'s switch", self.switch, system.labels, acts)
            if (values["_switch"] >= cutoffs)[acts].any():
                raise InputError(f"the switch of {self!r} must be below its cutoff for every species pair")
        own = np.zeros((len(population), 3))
        own[:, 2] = self._self_energy
        if self.tail:
            own[:, :2] = np.einsum("abk,b->ak", self._tail_integrals(values), population)
        program = radial_program(self._energy, self._ending)
        parameters = [own.ravel(), self._table(program, values, system, acts)]
        by_species = self._differs_by_species(system, self.cutoff, self.switch) or not acts.all()
        formula = pair_formula(program, self._weights)
        return Prepared(formula, parameters, cutoffs, skin_for(cutoffs, population), by_species, self.tail)

    def _tail_integrals(self, values: dict[str, Any]) -> Floats:
        """For each species pair, the energy and virial per atom that the cutoff leaves out, at unit density."""
        from tisim.formulas.radial import tail_integrals

        integrals = np.zeros((*values["_cutoff"].shape, 2))
        for a, b in np.argwhere(values["_cutoff"] > 0):
            of_pair = {name: float(np.broadcast_to(value, integrals.shape[:2])[a, b]) for name, value in values.items()}
            integrals[a, b] = tail_integrals(self._energy, self._ending, of_pair)
        if not np.isfinite(integrals).all():
            raise InputError(f"{self!r} has no tail correction, as it does not fall faster than 1/r³")
        return 2 * math.pi * integrals
