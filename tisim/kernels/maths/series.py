"""Functions by their series, where Taichi's own would round a small number away, be slow, or be missing."""

import functools
import math
from typing import Any

from numpy.polynomial import Chebyshev

from tisim.backend.language import Template, Value, func, ti

_DECAY_END, _LN2 = 60.0, math.log(2)
_ERFC_SCALE, _ERFC_END = 3.0, 27.0  # erfc is zero past the end


@func
def expm1(x: Value) -> Any:
    """For a small x only."""
    return x * (1 + x / 2 * (1 + x / 3 * (1 + x / 4 * (1 + x / 5 * (1 + x / 6)))))


@func
def share_lost(x: Value) -> Any:
    """1 - exp(-x), for any x that is not negative."""
    return ti.select(x < 0.03, -expm1(-ti.min(x, 0.03)), 1 - ti.exp(-ti.min(x, 80.0)))


@func
def decay(s: Template, x: Value) -> Any:
    """exp(-x), for x ≥ 0. On the CPU, a call of the C library's would keep LLVM from vectorising the loop."""
    if ti.static(s.layout.tile > 1 or s.block.fraction_bits == 64):
        return ti.exp(-x)
    halvings = ti.cast(ti.min(x, _DECAY_END) * (1 / _LN2) + 0.5, ti.i32)
    rest, value = halvings * _LN2 - ti.min(x, _DECAY_END), 0.0
    for power in ti.static(range(7, -1, -1)):
        value = value * rest + ti.static(1 / math.factorial(power))
    return value * ti.bit_cast((127 - halvings) << 23, ti.f32)


@functools.cache
def _erfc_series(bits: int) -> tuple[float, ...]:
    """Chebyshev coefficients, last first, of (x + c) exp(x²) erfc(x) in t = (x - c) / (x + c)."""
    from scipy import special

    def scaled(t: Any) -> Any:
        x = _ERFC_SCALE * (1 + t) / (1 - t)
        return (x + _ERFC_SCALE) * special.erfcx(x)

    series: Any = Chebyshev.interpolate(scaled, 24 if bits == 64 else 10).coef
    return tuple(series[::-1].tolist())


@func
def erfc(s: Template, x: Value) -> Any:
    size = ti.min(ti.abs(x), _ERFC_END)
    scale = 1 / (size + _ERFC_SCALE)
    t, sum_now, sum_before = (size - _ERFC_SCALE) * scale, 0.0, 0.0
    for coefficient in ti.static(_erfc_series(s.block.fraction_bits)):
        sum_now, sum_before = 2 * t * sum_now - sum_before + coefficient, sum_now
    value = (sum_now - t * sum_before) * scale * ti.exp(-size * size)
    return ti.select(x < 0, 2 - value, value)
