"""Forces from outside the system. They act at unwrapped positions, and add nothing to the stress."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.errors import InputError
from tisim.forces.arguments import by_row, components, optional_group, unit_vector
from tisim.forces.model import Prepared, Target, Term
from tisim.forces.per_atom import per_atom_tables
from tisim.system import Selection

_AXES = "xyz"


class _External(Term):
    """Holds an energy and three components of force, as expressions of position, time and parameters."""

    group: Selection | None
    _has_group = _is_external = True
    _advice = "check the formula where that atom is, and the units of its parameters"
    _results: Sequence[Any]
    _values: Mapping[str, Any]

    def _set_up(self, results: Sequence[Any], values: Mapping[str, Any], group: Any) -> None:
        # A force does work unless it has an energy that time leaves alone.
        is_steady = results[0] != 0 and all(str(name) != "t" for name in results[0].free_symbols)
        group = optional_group(group)
        self._keep(_does_work=not is_steady or (group is not None and group.follows))
        self._keep(_results=results, _values=values, group=group)

    def _prepare(self, target: Target) -> Prepared:
        from tisim.formulas.program import program_for
        from tisim.kernels.terms.external import VARIABLES, external_formula

        program = program_for(self._results, VARIABLES)
        tables, by_atom = per_atom_tables(self, program, self._values, len(target.system))
        return Prepared(external_formula(program, by_atom), tables)


class ExternalPotential(_External):
    """An energy for each atom, as a formula of its position and the time.

    Args:
        expression: in eV, of `x`, `y` and `z` in Å and `t` in ps, as in `"k/2 * (x - v*t)**2"`.
        group: the atoms that feel it; by default all.
        parameters: each a number, or one for each atom.
    """

    name = "external_potential"

    def __init__(self, expression: str, *, group: Selection | None = None, **parameters: ArrayLike) -> None:
        [energy] = _parsed([expression], parameters)
        self._set_up([energy, *_force_from(energy)], _checked(parameters), group)


class ExternalForce(_External):
    """A force on each atom.

    Args:
        force: in eV/Å. One vector, or one for each atom: these have the energy -f · r. Or three formulas as in
            ExternalPotential, such as `(0, 0, "f*sin(w*t)")`: these have no energy.
        group: the atoms that feel it; by default all.
        parameters: of the formulas; each a number, or one for each atom.
    """

    name = "external_force"

    def __init__(self, force: Any, *, group: Selection | None = None, **parameters: ArrayLike) -> None:
        from tisim.formulas.parse import check_all_used, symbol

        if isinstance(force, tuple | list) and len(force) == 3 and any(isinstance(part, str) for part in force):
            texts = [part if isinstance(part, str) else repr(checks.number("force", part)) for part in force]
            self._set_up([0, *_parsed(texts, parameters)], _checked(parameters), group)
            return
        check_all_used(parameters)
        is_one = not (isinstance(force, Sequence | np.ndarray) and len(force) and isinstance(force[0], Iterable))
        vectors = checks.finite_array("force", force, (3,) if is_one else (None, 3))
        energy = -sum(symbol(f"_force_{axis}") * symbol(axis) for axis in _AXES)
        self._set_up([energy, *_force_from(energy)], components("_force_", vectors), group)


class Wall(_External):
    """A flat wall, with an energy u(r) - u(cutoff) for each atom at a distance r < cutoff in front of it.

    Behind the wall r is negative. If u(0) is not finite, an atom there raises InstabilityError.

    Args:
        expression: u in eV, of `r` in Å and `t` in ps, as in `"k/2 * min(r, 0)**2"` or `"a / r**9"`.
        cutoff: in Å.
        point: any on the wall, at time zero.
        normal: points from the wall towards the atoms.
        speed: of the wall along its normal, in Å/ps.
        group: the atoms that feel it; by default all.
        parameters: each a number, or one for each atom.
    """

    name = "wall"
    _advice = "see that the atoms start in front of the wall, and check the units of its parameters"

    def __init__(
        self,
        expression: str,
        cutoff: float,
        *,
        point: ArrayLike,
        normal: ArrayLike,
        speed: float = 0.0,
        group: Selection | None = None,
        **parameters: ArrayLike,
    ) -> None:
        from tisim.formulas.evaluate import on_host
        from tisim.formulas.parse import Below, symbol

        if taken := parameters.keys() & set(_AXES):
            raise InputError(f"{min(taken)!r} cannot name a parameter of a Wall")
        [profile] = _parsed([expression], parameters, ("r", "t"))
        direction = unit_vector("normal", normal)
        values = _checked(parameters) | components("_", direction)
        values |= {
            "_cutoff": checks.number("cutoff", cutoff, at_least=0),
            "_offset": direction @ checks.finite_array("point", point, (3,)),
            "_speed": checks.number("speed", speed),
            "_beyond": math.inf,
        }
        r, end = symbol("r"), symbol("_cutoff")
        distance = (
            sum(symbol(f"_{axis}") * symbol(axis) for axis in _AXES)
            - symbol("_offset")
            - (symbol("_speed") * symbol("t") if speed else 0)
        )
        energy = Below(r, end, profile - profile.xreplace({r: end}), 0).xreplace({r: distance})
        results = [energy, *_force_from(energy)]
        if not np.isfinite(on_host(profile, values | {"r": 0, "t": 0})).all():
            results = [Below(0, distance, result, symbol("_beyond")) for result in results]
        self._set_up(results, values, group)


def _parsed(texts: Sequence[str], parameters: Mapping[str, Any], variables: Sequence[str] = (*_AXES, "t")) -> list[Any]:
    from tisim.formulas.parse import check_all_used, parse

    expressions = [parse(text, variables, parameters) for text in texts]
    check_all_used(parameters, *expressions)
    return expressions


def _force_from(energy: Any) -> list[Any]:
    from tisim.formulas.parse import symbol

    return [-energy.diff(symbol(axis)) for axis in _AXES]


def _checked(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {name: by_row(name, value) for name, value in parameters.items()}
