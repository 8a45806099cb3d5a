"""An arctangent that is as good on every backend. Vulkan lets a driver's be off by thousands of roundings."""

import math
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from tisim.backend.language import Value, func, ti

# atan(z)/z in powers of z², highest first, for z up to 1.
_FIT: Any = Chebyshev.interpolate(lambda z2: np.arctan(np.sqrt(z2)) / np.sqrt(z2), 9, domain=(0, 1))
_SERIES = tuple(_FIT.convert(kind=Polynomial).coef[::-1].tolist())


def _trusts_driver() -> bool:
    return ti.lang.impl.current_cfg().arch in (ti.cpu, ti.cuda)


@func
def by_series(y: Value, x: Value) -> Any:
    z = ti.min(ti.abs(x), ti.abs(y)) / ti.max(ti.abs(x), ti.abs(y), 1e-37)
    angle = 0.0
    for coefficient in ti.static(_SERIES):
        angle = angle * (z * z) + coefficient
    angle = ti.select(ti.abs(y) > ti.abs(x), math.pi / 2 - angle * z, angle * z)
    angle = ti.select(x < 0, math.pi - angle, angle)
    return ti.select(y < 0, -angle, angle)


@func
def atan2(y: Value, x: Value) -> Any:
    if ti.static(_trusts_driver()):
        return ti.atan2(y, x)
    return by_series(y, x)
