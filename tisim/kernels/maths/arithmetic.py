"""Lays a formula's program into the kernel that is being compiled."""

import functools
import math
from collections.abc import Sequence
from typing import Any

from numpy.polynomial import Chebyshev
from scipy import special

from tisim.backend.language import Template, Value, func, ti
from tisim.formulas.evaluate import Evaluator
from tisim.formulas.parse import Expression
from tisim.formulas.program import Program
from tisim.kernels.maths.arctangent import atan2

_ERFC_SCALE, _ERFC_END = 3.0, 27.0  # erfc is zero past the end
_DECAY_END, _LN2 = 60.0, math.log(2)


@functools.cache
def _erfc_series(bits: int) -> tuple[float, ...]:
    """Chebyshev coefficients, last first, of (x + c) exp(x²) erfc(x) in t = (x - c) / (x + c)."""

    def scaled(t: Any) -> Any:
        x = _ERFC_SCALE * (1 + t) / (1 - t)
        return (x + _ERFC_SCALE) * special.erfcx(x)

    series: Any = Chebyshev.interpolate(scaled, 24 if bits == 64 else 10).coef
    return tuple(series[::-1].tolist())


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


@func
def erfc(s: Template, x: Value) -> Any:
    size = ti.min(ti.abs(x), _ERFC_END)
    scale = 1 / (size + _ERFC_SCALE)
    t, sum_now, sum_before = (size - _ERFC_SCALE) * scale, 0.0, 0.0
    for coefficient in ti.static(_erfc_series(s.block.fraction_bits)):
        sum_now, sum_before = 2 * t * sum_now - sum_before + coefficient, sum_now
    value = (sum_now - t * sum_before) * scale * ti.exp(-size * size)
    return ti.select(x < 0, 2 - value, value)


def run_program(
    s: Any, program: Program, constants: Sequence[Any], names: Sequence[Expression], values: Sequence[Any]
) -> tuple[Any, ...]:
    """Call it inside `ti.static`: it is plain Python that emits Taichi's operations."""
    functions = {
        **{name: getattr(ti, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tan", "pow")},
        "tanh": lambda x: ti.tanh(ti.max(ti.min(x, 20.0), -20.0)),  # some drivers overflow on the way to ±1
        "sinh": lambda x: (ti.exp(x) - ti.exp(-x)) / 2,
        "cosh": lambda x: (ti.exp(x) + ti.exp(-x)) / 2,
        "atan": lambda x: atan2(x, 1.0),
        "erf": lambda x: 1 - erfc(s, x),
        "erfc": lambda x: erfc(s, x),
        "where": ti.select,
        "keep": ti.lang.impl.expr_init,
    }
    known = dict(zip([*program.slots, *names], [*constants, *values], strict=True))
    return tuple(map(Evaluator(known, functions), program.results))
