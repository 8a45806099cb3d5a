"""Lays a formula's program into the kernel that is being compiled."""

from collections.abc import Sequence
from typing import Any

from tisim.backend.language import ti
from tisim.formulas.evaluate import Evaluator
from tisim.formulas.parse import Expression
from tisim.formulas.program import Program
from tisim.kernels.maths.arctangent import atan2
from tisim.kernels.maths.series import erfc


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
