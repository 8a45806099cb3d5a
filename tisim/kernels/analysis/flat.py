"""Vectors in a flat array."""

from typing import Any

from tisim.backend.language import Template, Value, func, ti


@func
def vector_in(reals: Template, first: Value, slot: Value) -> Any:
    return ti.Vector([reals[first + 3 * slot + axis] for axis in ti.static(range(3))])
