"""A uniform magnetic field."""

from numpy.typing import ArrayLike

from tisim import checks
from tisim.forces.model import Prepared, Target, Term
from tisim.kernels.terms.zeeman import ZEEMAN
from tisim.units import BOHR_MAGNETON


class Zeeman(Term):
    """E = -Σ_i m_i · B, so that moments turn along the field.

    Args:
        field: the vector B, in tesla.
    """

    name = "zeeman"
    magnetic = True
    field: checks.Floats

    def __init__(self, field: ArrayLike) -> None:
        self._keep(field=checks.finite_array("field", field, (3,)))

    def _prepare(self, target: Target) -> Prepared:
        return Prepared(ZEEMAN, (BOHR_MAGNETON * self.field).tolist())
