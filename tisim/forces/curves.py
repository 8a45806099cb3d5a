"""A function of one variable as users have it: a formula, a Python function, or arrays."""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError


@dataclass(frozen=True, eq=False)
class Curve:
    """`values` maps an array within `low` to `high`. So does `slopes`, where they are known."""

    name: str
    values: Callable[[Floats], Any]
    slopes: Callable[[Floats], Any] | None = None
    low: float = 0.0
    high: float = math.inf

    def sampled(self, x: Floats) -> Floats:
        values = checks.finite_array(self.name, np.nan_to_num(raw := self.values(x)), (len(x),))
        if not np.isfinite(raw).all():
            raise InputError(f"{self.name} is not finite at {x[~np.isfinite(raw)][0]:g}")
        return values


def curve_of(name: str, given: Any, variable: str, parameters: Mapping[str, float] | None = None) -> Curve:
    """Arrays are `(x, values)`, or `(x, values, minus the slopes)`, as forces are."""
    if isinstance(given, Curve):
        return given
    if isinstance(given, str):
        from tisim.formulas.evaluate import on_host
        from tisim.formulas.parse import parse

        expression = parse(given, [variable], parameters or {})
        return Curve(name, lambda x: np.broadcast_to(on_host(expression, {**(parameters or {}), variable: x}), x.shape))
    if callable(given):
        return Curve(name, functools.partial(_one_by_one, name, given))
    if not (isinstance(given, tuple | list) or np.ndim(given)) or len(given) not in (2, 3):
        raise InputError(f"{name} must be a formula, a function of {variable}, or the arrays ({variable}, values)")
    return _interpolated(name, variable, *given)


def _one_by_one(name: str, function: Callable[[float], Any], x: Floats) -> Floats:
    return np.array([checks.number(f"{name} at {one:g}", function(one)) for one in x])


def _interpolated(name: str, variable: str, x: Any, values: Any, forces: Any = None) -> Curve:
    from scipy.interpolate import CubicHermiteSpline, CubicSpline

    x = checks.finite_array(f"the {variable} of {name}", x, (None,))
    values = checks.finite_array(f"the values of {name}", values, (len(x),))
    if len(x) < 4 or (np.diff(x) <= 0).any() or x[0] < 0:
        raise InputError(f"the {variable} of {name} must be at least four rising values, none of them negative")
    spline = CubicSpline(x, values)
    if forces is not None:
        slopes, of_values = -checks.finite_array(f"the forces of {name}", forces, (len(x),)), spline(x, 1)
        if np.median(np.abs(slopes - of_values) - 0.2 * np.abs(of_values)) > 1e-9:
            raise InputError(f"the forces of {name} are not minus the slope of its energies; check their sign and unit")
        spline = CubicHermiteSpline(x, values, slopes)
    return Curve(name, spline, spline.derivative(), float(x[0]), float(x[-1]))
