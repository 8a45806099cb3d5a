"""Where a pass keeps forces and virials, so that steps, reports and relaxations share what works on them afterwards."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tisim.backend.language import Template, Value, func
from tisim.kernels.forces import lane_total
from tisim.kernels.reduce import put_vector, stored_vector


class Ledger(NamedTuple):
    force: Callable[..., Any]  # (s, i)
    add_force: Callable[..., Any]  # (s, i, force)
    add_virial: Callable[..., Any]  # (s, i, virial)


@func
def stepping_force(s: Template, i: Value) -> Any:
    return lane_total(s, s.work.force, i)


@func
def add_stepping_force(s: Template, i: Value, force: Value) -> None:
    s.work.force[i * s.layout.lanes] = s.work.force[i * s.layout.lanes] + force


@func
def add_stepping_virial(s: Template, i: Value, virial: Value) -> None:
    if s.status.holds_pressure[None]:
        s.work.virial[i * s.layout.lanes] = s.work.virial[i * s.layout.lanes] + virial


STEPPING = Ledger(stepping_force, add_stepping_force, add_stepping_virial)


def in_columns(first_of_force: int, first_of_virial: int) -> Ledger:
    """By atom id."""

    @func
    def add(s: Template, first: Template, i: Value, values: Value) -> None:
        own = s.atoms.id[i]
        put_vector(s, first, own, stored_vector(s, first, values.n, own) + values)

    @func
    def force(s: Template, i: Value) -> Any:
        return stored_vector(s, first_of_force, 3, s.atoms.id[i])

    @func
    def add_force(s: Template, i: Value, part: Value) -> None:
        add(s, first_of_force, i, part)

    @func
    def add_virial(s: Template, i: Value, part: Value) -> None:
        add(s, first_of_virial, i, part)

    return Ledger(force, add_force, add_virial)
