"""A uniform magnetic field."""

from typing import Any

import numpy as np

from tisim.errors import InputError
from tisim.forces.model import Prepared, Target, Term
from tisim.kernels.terms.zeeman import ZEEMAN
from tisim.schedules import Schedule, scaled, varying
from tisim.units import BOHR_MAGNETON


class Zeeman(Term):
    """E = -Σ_i m_i · B, so that moments turn along the field.

    Args:
        field: the vector B, in tesla. Each component may be a Ramp, a Table or a formula of `t`.
    """

    name = "zeeman"
    magnetic = True
    field: tuple[float | Schedule, ...]

    def __init__(self, field: Any) -> None:
        if np.shape(np.array(field, object)) != (3,):
            raise InputError(f"field must be a vector of shape (3,), such as (0, 0, 2.0), not {field!r}")
        components = tuple(varying("field", component) for component in field)
        self._keep(field=components, _does_work=any(isinstance(component, Schedule) for component in components))

    def _prepare(self, target: Target) -> Prepared:
        return Prepared(ZEEMAN, [scaled("the field", component, BOHR_MAGNETON) for component in self.field])
