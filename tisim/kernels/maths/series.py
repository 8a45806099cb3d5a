"""Exponentials of small numbers, most of which `exp` would round away."""

from typing import Any

from tisim.backend.language import Value, func, ti


@func
def expm1(x: Value) -> Any:
    """For a small x only."""
    return x * (1 + x / 2 * (1 + x / 3 * (1 + x / 4 * (1 + x / 5 * (1 + x / 6)))))


@func
def share_lost(x: Value) -> Any:
    """1 - exp(-x), for any x that is not negative."""
    return ti.select(x < 0.03, -expm1(-ti.min(x, 0.03)), 1 - ti.exp(-ti.min(x, 80.0)))
