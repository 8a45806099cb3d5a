"""Coulomb's law between the system's charges."""

import functools
import math
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError, warn
from tisim.fields.arrays import Placed
from tisim.fields.mesh import Mesh
from tisim.forces.model import Prepared, Target
from tisim.forces.molecular.ewald import background_energy, check_periodic, ewald_mesh
from tisim.forces.molecular.nonbonded import NonbondedTerm

_OPTIONS = {
    "pme": ("tolerance", "beta", "grid", "order"),
    "reaction-field": ("dielectric",),
    "shifted": (),
    "plain": (),
}
_TOLERANCE, _ORDER, _DIELECTRIC = 5e-4, 5, 78.3
_POLYNOMIAL_ERRORS = (2e-6, 1e-11)  # in mixed and double precision, as shares of the bare force at the cutoff


class Coulomb(NonbondedTerm):
    """The energy of the System's charges. `Exclusions(coulomb=...)` weighs it.

    Args:
        cutoff: in Å, or None for all pairs of a system that is not periodic.
        method: "pme" sums over all images by particle-mesh Ewald, with a uniform background for any net charge.
            "reaction-field", "shifted" (NAMD's (1 - r²/c²)²/r) and "plain" end at the cutoff. The default is "pme",
            or "plain" without a cutoff.
        tolerance: about the relative error of PME's forces, from which `beta` and `grid` follow; by default 5e-4.
        beta: the splitting, in 1/Å.
        grid: the points along each edge of the box; any numbers will do, up to 1,024 on a GPU.
        order: of the splines, from 4 to 8; by default 5.
        dielectric: beyond the cutoff of a reaction field; by default 78.3.
        evaluation: "direct", or "table" for cubics in r².
        name: its key in `state.energies`.
    """

    method: str
    beta: float
    dielectric: float
    _mesh: Mesh

    def __init__(
        self,
        cutoff: float | None,
        *,
        method: str | None = None,
        tolerance: float | None = None,
        beta: float | None = None,
        grid: Any = None,
        order: int | None = None,
        dielectric: float | None = None,
        evaluation: str = "direct",
        name: str = "coulomb",
    ) -> None:
        self._set_up(cutoff, evaluation, name)
        default = "plain" if cutoff is None else "pme"
        self._keep(method=checks.one_of("method", default if method is None else method, _OPTIONS))
        if cutoff is None and self.method != "plain":
            raise InputError(f"method={method!r} needs a cutoff")
        given = {"tolerance": tolerance, "beta": beta, "grid": grid, "order": order, "dielectric": dielectric}
        for option, value in given.items():
            if value is not None and option not in _OPTIONS[self.method]:
                raise InputError(f"{option} has no effect with method={self.method!r}")
        self._keep(
            dielectric=checks.number("dielectric", _DIELECTRIC if dielectric is None else dielectric, at_least=1)
        )
        if self.method == "pme":
            order = checks.integer("order", _ORDER if order is None else order, at_least=4, at_most=8)
            beta, mesh = ewald_mesh(self.cutoff or 0, tolerance, beta, grid, order=order, default_tolerance=_TOLERANCE)
            self._keep(beta=beta, _mesh=mesh, _has_slow_part=True)

    def _prepare(self, target: Target) -> Prepared:
        from tisim.formulas import cutoffs
        from tisim.kernels.terms.nonbonded import cut_coulomb_formula

        if not target.system.charges.any():
            warn(f"{self!r} depends on charges, and the system has none")
        if self.method == "pme":
            return self._prepare_ewald(target)
        functions, parameters = self._evaluated(
            (cutoffs.coulomb_function(self.method),), {"_dielectric": self.dielectric}
        )
        return self._prepared(cut_coulomb_formula(functions), parameters, target)

    def _prepare_ewald(self, target: Target) -> Prepared:
        from tisim.formulas import cutoffs
        from tisim.kernels.terms.ewald import ewald_formula

        system, cutoff, from_table = target.system, self.cutoff or 0, self.evaluation == "table"
        check_periodic(system, self._mesh)
        pair = self._evaluated(cutoffs.ewald_functions(), {"_beta": self.beta})[1] if from_table else [cutoff**2, 0, 0]
        mixed, double = (
            _screening(self.beta * cutoff, error) / [[cutoff], [cutoff**3], [cutoff**3]] for error in _POLYNOMIAL_ERRORS
        )
        numbers = np.concatenate([[background_energy(system, self.beta), 1 / cutoff], double.ravel(), mixed[1]])
        mesh = Placed(self._mesh.parameters)
        formula = ewald_formula(self._mesh.order, (mixed.shape[1], double.shape[1]), from_table=from_table)
        return self._prepared(formula, [*pair, numbers, self.beta, mesh], target, mesh=self._mesh)


@functools.lru_cache(maxsize=16)
def _screening(beta: float, error: float) -> Floats:
    """For a cutoff of 1: f = erf(βr)/r, f'/r and (f - f(0))/r², as polynomials in 2r² - 1, highest power first."""
    from scipy.special import hyp1f1

    def boys(t: Floats, n: int) -> Any:
        return (
            2
            * beta
            / math.sqrt(math.pi)
            * (-2 * beta**2) ** n
            * hyp1f1(n + 0.5, n + 1.5, -(beta**2) * (t + 1) / 2)
            / (2 * n + 1)
        )

    series: Any = [Chebyshev.interpolate(boys, 48, args=(n,)).coef for n in (0, 1)]
    length = 2 * math.ceil((np.flatnonzero(np.abs(series).max(axis=0) > error)[-1] + 1) / 2)  # even, so fewer compile
    series.append((Chebyshev(series[0]) // Chebyshev([0.5, 0.5])).coef)
    return np.array([Chebyshev(one[:length]).convert(kind=Polynomial).coef[::-1] for one in series])
