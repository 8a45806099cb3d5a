"""Terms in one spin."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.errors import InputError
from tisim.forces.arguments import by_row, components, optional_group, unit_vectors
from tisim.forces.magnetic.species import check_only_iron_is_magnetic
from tisim.forces.model import Prepared, Target, Term
from tisim.forces.per_atom import per_atom_tables
from tisim.system import Selection, System
from tisim.units import G_FACTOR

SiteValues = ArrayLike | Mapping[str, float]
_IRON_LANDAU = (-0.744824, 0.345295, -0.00790205)  # eV; Ma and Dudarev, Phys. Rev. B 90, 024425 (2014)


class SiteTerm(Term):
    """Holds an energy of one spin, as an expression and its parameters."""

    magnetic = True
    group: Selection | None
    _has_group = True
    _energy: Any
    _values: Mapping[str, Any]

    def _set_up(self, energy: Any, values: Mapping[str, Any], group: Any) -> None:
        from tisim.formulas.magnetic import SITE_VARIABLES

        if taken := values.keys() & set(SITE_VARIABLES):
            raise InputError(f"{min(taken)!r} cannot name a parameter of a magnetic term")
        names = {str(name) for name in energy.free_symbols}
        group = optional_group(group)
        self._keep(_energy=energy, _values={name: _checked(name, one) for name, one in values.items()}, group=group)
        self._keep(
            _is_external=bool(names & set("xyz")), _does_work="t" in names or bool(group is not None and group.follows)
        )

    @property
    def _holds_length(self) -> bool:
        from tisim.formulas.magnetic import derived_site

        return self._energy is not None and derived_site(self._energy).holds_length

    def _prepare(self, target: Target) -> Prepared:
        from tisim.formulas.magnetic import derived_site
        from tisim.kernels.terms.spin_formulas import site_formula

        derived, system = derived_site(self._energy), target.system
        values = {name: self._by_atom(name, value, system) for name, value in self._values.items()}
        tables, by_atom = per_atom_tables(self, derived.program, values, len(system))
        return Prepared(site_formula(derived, by_atom), tables)

    def _by_atom(self, name: str, value: Any, system: System) -> Any:
        if not isinstance(value, Mapping):
            return value
        if missing := set(system.species[system.moments.any(axis=1)].tolist()) - value.keys():
            raise InputError(f"{type(self).__name__}'s {name.strip('_')} has no value for the species {min(missing)!r}")
        return np.array([value.get(label, next(iter(value.values()))) for label in system.labels])[system.types]


class SpinPotential(SiteTerm):
    """An energy for each atom with a moment, as a formula. Its field and force are derived from it.

    Args:
        expression: in eV, of the direction `sx`, `sy`, `sz`, the length `m` in μB, the unwrapped position `x`, `y`, `z`
            in Å, the time `t` in ps, and the EAM density `rho`, which is 1 without an EAM term.
        group: the atoms that feel it; by default all.
        parameters: each a number, one for each atom, or a dict by species.
    """

    name = "spin_potential"

    def __init__(self, expression: str, *, group: Selection | None = None, **parameters: SiteValues) -> None:
        from tisim.formulas import magnetic, parse

        energy = parse.parse(expression, magnetic.SITE_VARIABLES, parameters)
        parse.check_all_used(parameters, energy)
        if not energy.has(*map(parse.symbol, magnetic.SITE_VARIABLES[:4])):
            raise InputError(f"{expression!r} does not depend on the spin: sx, sy, sz or m")
        self._set_up(energy, parameters, group)


class Anisotropy(SiteTerm):
    """E = -k Σ_i (ŝ_i · n̂)², so a positive k makes an easy axis.

    Args:
        k: in eV; a number, one for each atom, or a dict by species.
        axis: n̂; one vector, or one for each atom.
        group: the atoms that feel it; by default all.
    """

    name = "anisotropy"

    def __init__(self, k: SiteValues, *, axis: ArrayLike, group: Selection | None = None) -> None:
        from tisim.formulas.magnetic import vector
        from tisim.formulas.parse import symbol

        energy = -symbol("_k") * vector("s").dot(vector("_n")) ** 2
        self._set_up(energy, {"_k": k, **components("_n", unit_vectors("axis", axis))}, group)


class CubicAnisotropy(SiteTerm):
    """E = Σ_i k1 (a²b² + b²c² + c²a²) + k2 a²b²c², where a, b and c are ŝ_i along the cube's axes.

    As in the textbooks, a positive k1 makes ⟨100⟩ easy. LAMMPS has the opposite sign.

    Args:
        k1: in eV: a number, one for each atom, or a dict by species.
        k2: likewise.
        axes: the cube's, as three rows at right angles; by default x, y and z.
        group: the atoms that feel it; by default all.
    """

    name = "cubic_anisotropy"

    def __init__(
        self, k1: SiteValues, k2: SiteValues = 0.0, *, axes: ArrayLike | None = None, group: Selection | None = None
    ) -> None:
        from tisim.formulas.magnetic import vector
        from tisim.formulas.parse import symbol

        rows = np.eye(3) if axes is None else unit_vectors("axes", checks.finite_array("axes", axes, (3, 3)))
        if not np.allclose(rows @ rows.T, np.eye(3), atol=1e-6):
            raise InputError("the three axes must be at right angles to each other")
        a, b, c = (vector("s").dot(vector(f"_{name}")) ** 2 for name in "abc")
        values: dict[str, Any] = {"_k1": k1, "_k2": k2}
        for name, row in zip("abc", rows, strict=True):
            values |= components(f"_{name}", row)
        self._set_up(symbol("_k1") * (a * b + b * c + c * a) + symbol("_k2") * a * b * c, values, group)


class Landau(SiteTerm):
    """E = Σ_i a S_i² + b S_i⁴ + c S_i⁶ + d S_i⁸, with S = |m|/g. Lengths change only in a longitudinal bath.

    Args:
        a: in eV: a number, one for each atom, a dict by species, or a formula of the EAM density `rho` and the
            parameters. Without an EAM term `rho` is 1. So too are `b`, `c` and `d`.
        group: the atoms that feel it; by default all.
        parameters: of the formulas.
    """

    name = "landau"
    _makers = ("builtin",)

    def __init__(
        self,
        a: SiteValues,
        b: SiteValues,
        c: SiteValues = 0.0,
        d: SiteValues = 0.0,
        *,
        group: Selection | None = None,
        **parameters: SiteValues,
    ) -> None:
        from tisim.formulas.parse import check_all_used, parse, symbol

        energy, values = 0, dict(parameters)
        for power, (name, given) in enumerate(zip("abcd", (a, b, c, d), strict=True), start=1):
            if not isinstance(given, str):
                values[f"_{name}"] = given
            coefficient = parse(given, ["rho"], parameters) if isinstance(given, str) else symbol(f"_{name}")
            energy += coefficient * symbol("m") ** (2 * power) / G_FACTOR ** (2 * power)
        check_all_used(parameters, energy)
        self._set_up(energy, values, group)

    @classmethod
    def builtin(cls, element: str) -> "Landau":
        """For "Fe": Ma and Dudarev's, whose energy has no lower bound: a spin pushed past S = 5.3 runs away."""
        checks.one_of("the element of a built-in Landau term", element, ["Fe"])
        term = cls(*_IRON_LANDAU)
        term._keep(_maker="builtin", _given=((element,), {}))
        return term

    def _prepare(self, target: Target) -> Prepared:
        if self._maker:
            check_only_iron_is_magnetic(self, target.system)
        return super()._prepare(target)


def _checked(name: str, value: Any) -> Any:
    name = name.strip("_")
    if isinstance(value, Mapping):
        if not value or not all(isinstance(label, str) for label in value):
            raise InputError(f"the keys of {name} must be species, such as 'Fe'")
        return {label: checks.number(f"{name}[{label!r}]", one) for label, one in value.items()}
    return by_row(name, value)
