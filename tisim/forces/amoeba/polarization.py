"""How induced dipoles are found."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError, warn
from tisim.kernels.amoeba.storage import MOST_ORDERS, REMEMBERED
from tisim.units import debye

TOLERANCE, MAX_ITERATIONS = 1e-5, 60  # the defaults; in debye
_RELAXATION = 0.7
_FINEST = {32: 1e-6, 64: 1e-12}  # in debye, by the bits of a real
_OPT3 = (-0.154, 0.017, 0.658, 0.474)


@dataclass(frozen=True)
class Polarization:
    """The arguments of Multipoles that bear on it, checked. None stands for one that was not given."""

    mode: str
    _: KW_ONLY
    solver: str | None
    tolerance: float | None
    max_iterations: int | None
    coefficients: Any

    def __post_init__(self) -> None:
        checks.one_of("polarization", self.mode, ("mutual", "direct", "extrapolated"))
        for option in ("solver", "tolerance", "max_iterations", "coefficients"):
            if getattr(self, option) is not None and self.mode != (
                "extrapolated" if option == "coefficients" else "mutual"
            ):
                raise InputError(f"{option} has no effect with polarization={self.mode!r}")
        checks.one_of("solver", "cg" if self.solver is None else self.solver, ("cg", "sor"))
        checks.positive("tolerance", self.target)
        checks.integer("max_iterations", self.limit, at_least=1, at_most=10_000)
        if self.mode != "mutual" and not 1 <= len(self.series) <= MOST_ORDERS:
            raise InputError(f"there can be from 1 to {MOST_ORDERS} coefficients, not {len(self.series)}")

    @property
    def target(self) -> float:
        return TOLERANCE if self.tolerance is None else self.tolerance

    @property
    def limit(self) -> int:
        return MAX_ITERATIONS if self.max_iterations is None else self.max_iterations

    @property
    def series(self) -> Floats:
        """The weight of each order of polarization."""
        given = {"mutual": (), "direct": (1,)}.get(self.mode, _OPT3 if self.coefficients is None else self.coefficients)
        return np.cumsum(checks.finite_array("coefficients", given, (None,))[::-1])[::-1]

    def solver_numbers(self, atoms: int, bits: int) -> list[float]:
        """From `kernels.amoeba.storage.Number.TOLERANCE2` to ORDERS."""
        if self.target < _FINEST[bits]:
            warn(
                f"a dipole tolerance of {self.target:g} D is beyond the precision; it is raised to {_FINEST[bits]:g} D"
            )
        relaxation = 1.0 if self.mode != "mutual" else _RELAXATION * (self.solver == "sor")
        return [atoms * (max(self.target, _FINEST[bits]) * debye) ** 2, self.limit, relaxation, len(self.series)]

    def weights(self) -> Floats:
        """Of the series, and of Kolafa's always stable predictor (J. Comput. Chem. 25, 335 (2004)) for each memory."""
        predictor = np.zeros((REMEMBERED, REMEMBERED))
        for n in range(1, REMEMBERED + 1):
            predictor[n - 1, :n] = [(-1) ** (j + 1) * j * math.comb(2 * n, n - j) for j in range(1, n + 1)]
        predictor /= predictor.sum(axis=1, keepdims=True)
        return np.concatenate([np.pad(self.series, (0, MOST_ORDERS - len(self.series))), predictor.ravel()])
