"""Splits expressions into what the host works out once, and what the device works out each time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import sympy

from tisim.formulas.parse import Expression, symbol


@dataclass(frozen=True)
class Program:
    """`results` depend on variables and `slots`. Each slot holds a constant, which depends on parameters alone."""

    results: tuple[Expression, ...]
    slots: tuple[Expression, ...]
    constants: tuple[Expression, ...]


def program_for(results: Sequence[Expression], variables: Collection[str]) -> Program:
    varying = [symbol(name) for name in variables]
    slots: dict[Expression, Expression] = {}

    def hoisted(expression: Expression) -> Expression:
        if expression.is_Number:
            return expression
        if not expression.has(*varying):
            return slots.setdefault(expression, symbol(f"_{len(slots)}"))
        if expression.is_Add or expression.is_Mul:
            return expression.func(
                hoisted(expression.func(*(part for part in expression.args if not part.has(*varying)))),
                *(hoisted(part) for part in expression.args if part.has(*varying)),
            )
        return expression.func(*map(hoisted, expression.args)) if expression.args else expression

    hoisted_results = tuple(hoisted(sympy.sympify(result, strict=True)) for result in results)
    return Program(hoisted_results, tuple(slots.values()), tuple(slots))


def with_numbers_hoisted(expression: Expression) -> tuple[Program, list[float]]:
    """Puts the literals into slots, so that formulas that differ only in their numbers compile once."""
    numbers: list[float] = []

    def hoisted(part: Expression) -> Expression:
        if part.is_Float:
            numbers.append(float(part))
            return symbol(f"_{len(numbers) - 1}")
        return part.func(*map(hoisted, part.args)) if part.args else part

    result = hoisted(expression)
    return Program((result,), tuple(symbol(f"_{k}") for k in range(len(numbers))), ()), numbers
