"""Reads a formula as arithmetic. The text is parsed and never run."""

import ast
import math
import operator
from collections.abc import Callable, Collection
from typing import Any

import sympy

from tisim.errors import InputError

Expression = Any  # of SymPy, which has no types
_LONGEST_TEXT = 2000


class Below(sympy.Function):  # type: ignore[misc]
    """Below(a, b, x, y) is x where a < b, and y elsewhere. Unlike Piecewise, SymPy leaves it as it is."""

    def _eval_derivative(self, variable: Expression) -> Expression:
        a, b, x, y = self.args
        return Below(a, b, x.diff(variable), y.diff(variable))


class exp(sympy.Function):  # type: ignore[misc]
    """SymPy's own would turn exp(20 r - 100) into 4e-44 exp(20 r), whose factors leave the range of a float."""

    @classmethod
    def eval(cls, x: Expression) -> Expression:
        return sympy.exp(x) if x.is_Number else None

    def fdiff(self, argindex: int = 1) -> Expression:
        return self


class Whole(sympy.Function):  # type: ignore[misc]
    """Whole(x) is x. It keeps (σ/r)¹² from becoming σ¹² r⁻¹², and sqrt(x²) from becoming |x|."""

    def fdiff(self, argindex: int = 1) -> Expression:
        return sympy.Integer(1)


def symbol(name: str) -> Expression:
    return sympy.Symbol(name, real=True)


def _kept_whole(base: Expression) -> Expression:
    return Whole(base) if base.is_Mul or base.is_Pow else base


def _power(base: Expression, exponent: Expression) -> Expression:
    """Literals are floats, so that no formula can make SymPy work out a huge integer."""
    if not exponent.is_number:
        return _kept_whole(base) ** exponent
    if base.is_number:
        return sympy.Float(math.pow(base, exponent))
    halves = 2 * float(exponent)
    if halves.is_integer() and abs(halves) < 1000:
        exponent = sympy.Rational(int(halves), 2)
    return _kept_whole(base) ** exponent


_OPERATORS: dict[type, Callable[..., Expression]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_SMOOTH = ("log", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "erf", "erfc")
_FUNCTIONS: dict[str, tuple[int, Callable[..., Expression]]] = {
    **{name: (1, getattr(sympy, name)) for name in _SMOOTH},
    "exp": (1, exp),
    "sqrt": (1, lambda x: _power(x, sympy.Float(0.5))),
    "abs": (1, lambda x: Below(x, 0, -x, x)),
    "step": (1, lambda x: Below(x, 0, 0, 1)),
    "min": (2, lambda a, b: Below(a, b, a, b)),
    "max": (2, lambda a, b: Below(a, b, b, a)),
}


def parse(text: Any, variables: Collection[str], parameters: Collection[str] = ()) -> Expression:
    """Powers are `**` or `^`. Any name but the variables, the parameters, `pi` and the functions is an error."""
    if not isinstance(text, str):
        raise InputError(f"a formula is a string in {', '.join(variables)}, not {text!r}")
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"a formula may have {_LONGEST_TEXT} characters, and this one has {len(text):,}")
    for name in parameters:
        if name in variables or name in _FUNCTIONS or name == "pi" or name.startswith("_"):
            raise InputError(f"{name!r} cannot name a parameter, as it has a meaning of its own in {text!r}")
    return _Reader(text, [*variables, *parameters]).read()


def check_all_used(parameters: Collection[str], *expressions: Expression) -> None:
    used = {str(name) for expression in expressions for name in expression.free_symbols}
    for name in parameters:
        if name not in used:
            raise InputError(f"{name}= is not an option here, and the formula does not depend on it")


class _Reader:
    def __init__(self, text: str, names: list[str]) -> None:
        self._text, self._names = text, names
        # What Python's parser gets, and for each of its characters the place in the text.
        pieces = [(" " if c.isspace() else "**" if c == "^" else c, place) for place, c in enumerate(text)]
        pieces = pieces[len(text) - len(text.lstrip()) :]
        self._source = "".join(piece for piece, _ in pieces)
        self._places = [place for piece, place in pieces for _ in piece] + [len(text)]

    def read(self) -> Expression:
        if "#" in self._source:
            raise self._error("unexpected '#'", self._source.index("#"))
        try:
            expression = self._convert(ast.parse(self._source, mode="eval").body)
        except SyntaxError as error:
            raise self._error("cannot read the arithmetic", (error.offset or len(self._places)) - 1) from None
        except (RecursionError, MemoryError):
            raise InputError(f"the formula {self._text!r} is nested too deeply") from None
        except InputError:
            raise
        except (ArithmeticError, ValueError, TypeError):
            expression = sympy.nan
        if expression.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.I):
            raise InputError(f"the formula {self._text!r} has a part that is not a finite real number")
        return expression

    def _convert(self, node: ast.expr) -> Expression:
        start = len(self._source.encode()[: node.col_offset].decode())
        match node:
            case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
                return sympy.Float(float(value))
            case ast.Name(id=name) if name in self._names or name == "pi":
                return sympy.Float(math.pi) if name == "pi" else symbol(name)
            case ast.Name(id=name):
                raise self._error(f"unknown name {name!r}", start, f"; it may use {', '.join(self._names)} and pi")
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self._convert(left), self._convert(right))
            case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](self._convert(operand))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return self._call(name, arguments, start)
        raise self._error("something other than arithmetic", start, "; it may use numbers, names, + - * / ** and calls")

    def _call(self, name: str, arguments: list[ast.expr], start: int) -> Expression:
        if name not in _FUNCTIONS:
            raise self._error(f"unknown function {name!r}", start, f"; there are {', '.join(_FUNCTIONS)}")
        count, function = _FUNCTIONS[name]
        if len(arguments) != count:
            raise self._error(f"{name} needs {count} argument{'s' * (count > 1)}", start)
        result = function(*map(self._convert, arguments))
        return sympy.Float(float(result)) if result.is_Number else result

    def _error(self, what: str, start: int, hint: str = "") -> InputError:
        position = self._places[min(max(start, 0), len(self._places) - 1)] + 1
        return InputError(f"{what} at position {position} of {self._text!r}{hint}")
