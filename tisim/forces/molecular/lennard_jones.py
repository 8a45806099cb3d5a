"""Lennard-Jones as force fields have it: from tables by atom type."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.forces.arguments import indices, symmetric_table
from tisim.forces.model import Prepared, Target
from tisim.forces.molecular.nonbonded import NonbondedTerm
from tisim.system.arguments import Integers

Fixes = Mapping[tuple[int, int], tuple[float, float]]

_MINUS_EPSILON = "CHARMM's files list minus epsilon"


class TypedLennardJones(NonbondedTerm):
    """a/r¹² - b/r⁶ - c/r⁴, with coefficients for each pair of atom types. `Exclusions(lj=...)` weighs it.

    Args:
        types: each atom's row in the tables.
        a: a symmetric table, in eV Å¹².
        b: in eV Å⁶.
        cutoff: in Å, or None for all pairs of a system that is not periodic.
        c: in eV Å⁴, for the 12-6-4 model of ions.
        a14: with `b14`, the tables for pairs that are three bonds apart.
        b14: likewise.
        switch: the distance from which the energy is brought to zero at the cutoff, in Å.
        scheme: how: "openmm" multiplies by a quintic in r, "energy" is CHARMM's and NAMD's switch in r², and "force"
            is CHARMM36's force switch.
        tail: add what a uniform fluid would give beyond the cutoff to the energy and the pressure.
        evaluation: "direct", or "table" for cubics in r², whose forces are good to 2e-5.
        name: its key in `state.energies`.
    """

    types: Integers
    switch: float | None
    scheme: str
    tail: bool
    _tables: Floats  # for ordinary and any 1-4 pairs, by type and type, the coefficients
    _names_atoms = True

    def __init__(
        self,
        types: ArrayLike,
        a: ArrayLike,
        b: ArrayLike,
        cutoff: float | None,
        *,
        c: ArrayLike | None = None,
        a14: ArrayLike | None = None,
        b14: ArrayLike | None = None,
        switch: float | None = None,
        scheme: str = "openmm",
        tail: bool = False,
        evaluation: str = "direct",
        name: str = "lennard_jones",
    ) -> None:
        self._set_up(cutoff, evaluation, name)
        if (a14 is None) != (b14 is None):
            raise InputError("a14 and b14 go together")
        count, extra = len(checks.finite_array("a", a, (None, None))), {} if c is None else {"c": c}
        named: list[dict[str, Any]] = [{"a": a, "b": b, **extra}]
        if a14 is not None:
            named.append({"a14": a14, "b14": b14, **extra})
        tables = [
            np.stack([symmetric_table(key, table, count) for key, table in one.items()], axis=-1) for one in named
        ]
        self._keep(types=indices("types", types, (None,)), _tables=np.stack(tables), tail=checks.flag("tail", tail))
        self._keep(switch=None if switch is None else checks.positive("switch", switch))
        self._keep(scheme=checks.one_of("scheme", scheme, ("openmm", "energy", "force")))
        if self.types.max(initial=0) >= count:
            raise InputError(f"types names type {self.types.max()}, but the tables have only {count} rows")
        self._check_ending()

    @classmethod
    def from_parameters(
        cls,
        types: ArrayLike,
        cutoff: float | None,
        *,
        sigma: ArrayLike,
        epsilon: ArrayLike,
        nbfix: Fixes | None = None,
        sigma14: ArrayLike | None = None,
        epsilon14: ArrayLike | None = None,
        nbfix14: Fixes | None = None,
        mixing: str = "lorentz-berthelot",
        **options: Any,
    ) -> "TypedLennardJones":
        """4ε((σ/r)¹² - (σ/r)⁶), from σ in Å and ε in eV for each type. CHARMM's Rmin is 2^(1/6) σ.

        Args:
            types: each atom's index into the parameters.
            cutoff: in Å, or None.
            sigma: for each type.
            epsilon: likewise.
            nbfix: `{(type, type): (sigma, epsilon)}`, in place of the mixed values.
            sigma14: for pairs that are three bonds apart; by default `sigma`.
            epsilon14: likewise.
            nbfix14: likewise.
            mixing: "lorentz-berthelot" takes the arithmetic mean of σ, and "geometric" the geometric one.
            options: those of the constructor.
        """
        checks.one_of("mixing", mixing, ("lorentz-berthelot", "geometric"))
        modified = [(sigma14, sigma), (epsilon14, epsilon), (nbfix14, nbfix)]
        if any(own is not None for own, _ in modified):
            values = [ordinary if own is None else own for own, ordinary in modified]
            options |= dict(zip(("a14", "b14"), _mixed(mixing, *values), strict=True))
        return cls(types, *_mixed(mixing, sigma, epsilon, nbfix), cutoff, **options)

    @property
    def _kinds(self) -> Integers:
        return self.types

    def _check_ending(self) -> None:
        if self.cutoff is None and (self.switch or self.tail):
            raise InputError("switch and tail need a cutoff")
        if self.switch and self.cutoff and self.switch >= self.cutoff:
            raise InputError(f"switch must be below the cutoff of {self.cutoff:g} Å, not {self.switch:g}")
        if self.scheme != "openmm" and not self.switch:
            raise InputError(f"scheme={self.scheme!r} needs switch=, the distance at which it begins")
        if self.scheme == "force" and self.tail:
            raise InputError("the force switch shifts the energy at every distance, so it has no tail correction")

    def _prepare(self, target: Target) -> Prepared:
        from tisim.formulas import cutoffs
        from tisim.kernels.terms.nonbonded import lennard_jones_formula

        assert target.kinds is not None
        width, scheme, modifies = self._tables.shape[-1], self.scheme if self.switch else "plain", len(self._tables) > 1
        if modifies and not len(target.system.bonds):
            raise InputError(f"the {self.name} term has tables for 1-4 pairs, but the system has no bonds")
        values = {"_switch": self.switch or 0, "_cutoff": self.cutoff or 0}
        functions, parameters = self._evaluated(cutoffs.dispersion_functions(width, scheme), values)
        of_kind = self.types[np.unique(target.kinds, return_index=True)[1]]
        tail = np.zeros(2)
        if self.tail:
            integrals = cutoffs.dispersion_tails(width, scheme, values)
            tail = 2 * math.pi * len(self.types) * self._mean_coefficients() @ integrals
        parameters += [self._tables[:, of_kind][:, :, of_kind].ravel(), len(of_kind), *tail.tolist()]
        formula = lennard_jones_formula(functions, width, modifies=modifies)
        return self._prepared(formula, parameters, target, has_tail=self.tail, reads_classes=modifies)

    def _mean_coefficients(self) -> Floats:
        """Over the N (N + 1) / 2 pairs, as OpenMM takes it."""
        population = np.bincount(self.types, minlength=self._tables.shape[1]).astype(np.float64)
        pairs = np.outer(population, population) + np.diag(population)
        return np.asarray(np.tensordot(pairs, self._tables[0]) / pairs.sum())


def _mixed(mixing: str, sigma: Any, epsilon: Any, fixes: Any) -> tuple[Floats, Floats]:
    sizes = checks.finite_array("sigma", sigma, (None,))
    depths = checks.finite_array("epsilon", epsilon, sizes.shape)
    if (sizes < 0).any() or (depths < 0).any():
        raise InputError(f"sigma and epsilon cannot be negative; {_MINUS_EPSILON}")
    size = np.sqrt(np.outer(sizes, sizes)) if mixing == "geometric" else np.add.outer(sizes, sizes) / 2
    depth = np.sqrt(np.outer(depths, depths))
    fixes = {} if fixes is None else fixes
    if not isinstance(fixes, Mapping):
        raise InputError(f"nbfix must be a dict such as {{(0, 3): (sigma, epsilon)}}, not {fixes!r}")
    for pair, values in fixes.items():
        i, j = indices("a key of nbfix", pair, (2,))
        if max(i, j) >= len(sizes):
            raise InputError(f"nbfix names type {max(i, j)}, but there are only {len(sizes)}")
        fixed = checks.finite_array("a value of nbfix", values, (2,))
        if (fixed < 0).any():
            raise InputError(f"nbfix's sigma and epsilon for {pair} cannot be negative; {_MINUS_EPSILON}")
        if not np.array_equal(fixes.get((j, i), fixed), fixed):
            raise InputError(f"nbfix has different values for {pair} and {pair[::-1]}, which are the same pair")
        size[i, j], depth[i, j] = size[j, i], depth[j, i] = fixed
    return 4 * depth * size**12, 4 * depth * size**6
