"""Symmetric tensors as six numbers."""

from typing import Any

from tisim.backend.language import Value, func, ti

VOIGT = ((0, 0), (1, 1), (2, 2), (1, 2), (0, 2), (0, 1))


@func
def voigt_square(v: Value) -> Any:
    return ti.Vector([v[a] * v[b] for a, b in ti.static(VOIGT)])


@func
def voigt_product(u: Value, v: Value) -> Any:
    """The symmetric part of the outer product."""
    return ti.Vector([u[a] * v[b] + u[b] * v[a] for a, b in ti.static(VOIGT)]) / 2


@func
def symmetric(v: Value) -> Any:
    return ti.Matrix([[v[0], v[5], v[4]], [v[5], v[1], v[3]], [v[4], v[3], v[2]]])
