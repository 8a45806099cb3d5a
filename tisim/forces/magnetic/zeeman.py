"""What drives spins from outside: a magnetic field, and a polarised current."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.errors import InputError
from tisim.forces.arguments import components, optional_group, unit_vector
from tisim.forces.magnetic.sites import SiteTerm
from tisim.forces.model import Prepared, Target, Term
from tisim.kernels.terms.spin_transfer import SPIN_TRANSFER
from tisim.kernels.terms.zeeman import ZEEMAN
from tisim.schedules import Schedule, Varying, scaled, varying
from tisim.system import Selection
from tisim.units import BOHR_MAGNETON


class Zeeman(SiteTerm):
    """E = -Σ_i m_i · B, so that moments turn along the field.

    Args:
        field: the vector B in tesla, or one for each atom. A component may be a formula of `t` and the position `x`,
            `y`, `z`; a gradient then also pulls on the atoms. For a field that all atoms share, it may be a Ramp or a
            Table.
        group: the atoms that feel it; by default all.
        parameters: of the formulas; each a number, one for each atom, or a dict by species.
    """

    name = "zeeman"
    field: Any
    _energy = None

    def __init__(self, field: Any, *, group: Selection | None = None, **parameters: Any) -> None:
        shape = np.shape(field if isinstance(field, np.ndarray) else np.array(field, object))
        if len(shape) not in (1, 2) or shape[-1] != 3:
            raise InputError(f"field must be a vector of shape (3,), such as (0, 0, 2.0), or N×3, not {field!r:.80}")
        if len(shape) == 2 or group is not None or parameters or any(map(_depends_on_place, field)):
            self._set_up(*_local_energy(field, parameters), group)
            self._keep(field=field)
        else:
            parts = tuple(varying("field", part) for part in field)
            self._keep(field=parts, group=None, _has_group=False)
            self._keep(_does_work=any(isinstance(part, Schedule) for part in parts))

    def _prepare(self, target: Target) -> Prepared:
        if self._energy is not None:
            return super()._prepare(target)
        return Prepared(ZEEMAN, [scaled("the field", component, BOHR_MAGNETON) for component in self.field])


class SpinTransfer(Term):
    """Slonczewski's torque: dŝ/dt = -(g μB/ħ) ŝ × (damping_like ŝ × p̂ + field_like p̂). It has no energy.

    A positive `damping_like` turns moments towards p̂. A spin bath damps its field like any other.

    Args:
        polarization: p̂.
        damping_like: in tesla; it may be a Ramp, a Table or a formula of `t`.
        field_like: likewise.
        group: the atoms that feel it; by default all.
    """

    name = "spin_transfer"
    magnetic = True
    polarization: checks.Floats
    _has_group = _does_work = True
    _has_energy = False

    def __init__(
        self,
        polarization: ArrayLike,
        *,
        damping_like: Varying,
        field_like: Varying = 0.0,
        group: Selection | None = None,
    ) -> None:
        self._keep(
            polarization=unit_vector("polarization", polarization),
            damping_like=varying("damping_like", damping_like),
            field_like=varying("field_like", field_like),
            group=optional_group(group),
        )

    def _prepare(self, target: Target) -> Prepared:
        strengths = [scaled(name, getattr(self, name), BOHR_MAGNETON) for name in ("damping_like", "field_like")]
        return Prepared(SPIN_TRANSFER, [*self.polarization.tolist(), *strengths])


def _depends_on_place(component: Any) -> bool:
    if not isinstance(component, str):
        return False
    from tisim.formulas.parse import parse, symbol

    return bool(parse(component, list("xyzt")).has(*map(symbol, "xyz")))


def _local_energy(field: Any, parameters: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    from tisim.formulas.magnetic import vector
    from tisim.formulas.parse import check_all_used, parse, symbol

    parts, values = list(vector("_field_")), dict(parameters)
    if np.ndim(field[0]):
        values |= components("_field_", checks.finite_array("field", field, (None, 3)))
    else:
        for axis, part in enumerate(field):
            if isinstance(part, Schedule):
                raise InputError("a Ramp or a Table is for a field that all atoms share; write this one as a formula")
            if isinstance(part, str):
                parts[axis] = parse(part, list("xyzt"), parameters)
            else:
                values[str(parts[axis])] = checks.number("field", part)
    check_all_used(parameters, *parts)
    return -BOHR_MAGNETON * symbol("m") * vector("s").dot(parts), values
