"""Works an expression out, with NumPy or with any other set of functions of the same names."""

import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import sympy
from scipy import special

from tisim.formulas.parse import Below, Expression, Whole, symbol

Functions = Mapping[str, Callable[..., Any]]

_ON_HOST: Functions = {
    **{name: getattr(np, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "atan": np.arctan,
    "erf": special.erf,
    "erfc": special.erfc,
    "pow": np.power,
    "where": np.where,
    "keep": lambda value: np.asarray(value, np.float64),
}


class Evaluator:
    """`known` holds the symbols' values, and may hold their powers -1, -2 and 2 too. Each part is worked out once."""

    def __init__(self, known: Mapping[Expression, Any], functions: Functions) -> None:
        self._known, self._given, self._functions = dict(known), set(known), functions

    def __call__(self, expression: Expression) -> Any:
        if expression not in self._known:
            self._known[expression] = self._functions["keep"](self._work_out(expression))
        return self._known[expression]

    def _work_out(self, expression: Expression) -> Any:
        if expression.is_Number or expression.is_NumberSymbol:
            return float(expression)
        if expression.is_Pow:
            return self._power(*expression.args)
        parts = [self(part) for part in expression.args]
        if expression.is_Add or expression.is_Mul:
            return functools.reduce(operator.add if expression.is_Add else operator.mul, parts)
        if isinstance(expression, Whole):
            return parts[0]
        if isinstance(expression, Below):
            return self._functions["where"](parts[0] < parts[1], *parts[2:])
        return self._functions[type(expression).__name__](*parts)

    def _power(self, base: Expression, exponent: Expression) -> Any:
        if not (exponent.is_Rational and exponent.q <= 2):
            return self._functions["pow"](self(base), self(exponent))
        if exponent.q == 2:
            root = self._functions["keep"](self._functions["sqrt"](self(base)))
            return self._whole_power(root if exponent > 0 else 1 / root, abs(exponent.p))
        unit = next((unit for unit in (-2, 2) if exponent / unit >= 1 and base**unit in self._given), None)
        if unit is not None:
            even = self._whole_power(self(base**unit), int(exponent) // unit)
            return even * self(base ** (unit // 2)) if exponent % 2 else even
        return self._whole_power(self(base) if exponent > 0 else 1 / self(base), abs(int(exponent)))

    def _whole_power(self, value: Any, exponent: int) -> Any:
        value = self._functions["keep"](value)
        if exponent == 1:
            return value
        even = self._whole_power(value * value, exponent // 2)
        return even * value if exponent % 2 else even


def on_host(expression: Expression, values: Mapping[str, Any]) -> Any:
    """Broadcasts over arrays. What is undefined comes out as NaN or infinity, for the caller to check."""
    known = {symbol(name): np.asarray(value, np.float64) for name, value in values.items()}
    with np.errstate(all="ignore"):
        return Evaluator(known, _ON_HOST)(sympy.sympify(expression, strict=True))
