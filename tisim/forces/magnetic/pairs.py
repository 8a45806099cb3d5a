"""Terms in a bond and its two spins."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.errors import InputError
from tisim.forces.arguments import components, unit_vector, unit_vectors
from tisim.forces.magnetic.species import magnetic_pairs
from tisim.forces.model import Prepared, Target
from tisim.forces.pair.parameters import PairValues, checked_by_pair, checked_cutoff, pair_matrix, skin_for
from tisim.forces.pair.radial import RadialTerm
from tisim.units import BOHR_MAGNETON, joule

_DIPOLAR = 1.25663706212e-6 / (4 * math.pi) * BOHR_MAGNETON**2 / joule * 1e30  # eV Å³ between two μB


class SpinPairTerm(RadialTerm):
    """Holds an energy of a pair, as an expression and its parameters by species pair."""

    magnetic = True
    cutoff: PairValues

    def _set_up(self, energy: Any, cutoff: PairValues, parameters: Mapping[str, Any], **own: float) -> None:
        from tisim.formulas import magnetic, parse

        parse.check_all_used(parameters, energy)
        checked = {name: checked_by_pair(name, values, checks.number) for name, values in parameters.items()}
        self._keep(
            _energy=energy.xreplace({parse.symbol(name): meaning for name, meaning in magnetic.SHORTHANDS.items()}),
            parameters=MappingProxyType(checked | own),
            cutoff=checked_cutoff(cutoff),
        )

    def _prepare(self, target: Target) -> Prepared:
        from tisim.formulas.magnetic import derived_pair
        from tisim.kernels.terms.spin_formulas import spin_pair_formula

        system, derived, needed = target.system, derived_pair(self._energy), magnetic_pairs(target.system)
        cutoffs = np.where(needed, pair_matrix(f"{self._title}'s cutoff", self.cutoff, system.labels, needed), 0)
        table = self._table(
            derived.program, self._matrices(system, cutoffs > 0) | {"_cutoff": cutoffs}, system, cutoffs > 0
        )
        skin, by_species = skin_for(cutoffs, np.bincount(system.types)), len(system.labels) > 1
        return Prepared(spin_pair_formula(derived), [table], cutoffs, skin, by_species)


class SpinPairPotential(SpinPairTerm):
    """E = Σ_{i<j} u, over pairs of atoms with moments, with u as a formula. Fields and forces are derived from it.

    The cutoff and each parameter are a number, or a dict keyed by species pair.

    Args:
        expression: in eV, of the distance `r` in Å, the direction `ex`, `ey`, `ez` from i to j, the spins' directions
            `six`, ..., `sjz` and their lengths `mi` and `mj` in μB. `si_sj`, `si_e` and `sj_e` are dot products. It
            must stay the same when i and j change places.
        cutoff: in Å.
    """

    name = "spin_pair_potential"

    def __init__(self, expression: str, cutoff: PairValues, **parameters: PairValues) -> None:
        from tisim.formulas import magnetic, parse
        from tisim.formulas.evaluate import on_host

        names = [*magnetic.PAIR_VARIABLES, *magnetic.SHORTHANDS]
        self._set_up(parse.parse(expression, names, parameters), cutoff, parameters)
        self._keep(expression=expression)
        if not self._energy.has(*magnetic.vector("si"), *magnetic.vector("sj"), *map(parse.symbol, ("mi", "mj"))):
            raise InputError(f"{expression!r} does not depend on the spins; use a PairPotential")
        random = np.random.default_rng(0)
        e, a, b = (unit_vectors("", random.normal(size=(8, 3))) for _ in range(3))
        shared = {name: random.uniform(0.5, 2, 8) for name in ("r", *parameters)}
        one_way, other_way = (
            on_host(
                self._energy, shared | components("e", bond) | components("si", si) | components("sj", sj) | lengths
            )
            for bond, si, sj, lengths in ((e, a, b, {"mi": 0.7, "mj": 1.9}), (-e, b, a, {"mi": 1.9, "mj": 0.7}))
        )
        if not np.allclose(
            one_way, other_way, rtol=1e-9, atol=1e-12 * np.abs(np.nan_to_num(one_way)).max(), equal_nan=True
        ):
            raise InputError(f"{expression!r} must stay the same when i and j change places, which also reverses e")


class Biquadratic(SpinPairTerm):
    """E = -Σ_{i<j} K(r_ij) ((ŝ_i · ŝ_j)² - offset). The arguments are as for Exchange, with K in eV."""

    name = "biquadratic"

    def __init__(self, expression: str, cutoff: PairValues, *, offset: bool, **parameters: PairValues) -> None:
        from tisim.formulas.parse import symbol

        energy = -_radial(expression, parameters) * (symbol("si_sj") ** 2 - symbol("_offset"))
        self._set_up(energy, cutoff, parameters, _offset=float(checks.flag("offset", offset)))


class DMI(SpinPairTerm):
    """Dzyaloshinskii–Moriya: E = -Σ_{i<j} D(r_ij) d · (ŝ_i × ŝ_j), where ê points from i to j.

    In the bulk d = ê, and a positive D favours right-handed helices. At an interface d = ê × n̂.

    Args:
        expression: D in eV, of `r` in Å and the parameters.
        cutoff: in Å.
        normal: n̂, for an interface.
    """

    name = "dmi"

    def __init__(
        self, expression: str, cutoff: PairValues, *, normal: ArrayLike | None = None, **parameters: PairValues
    ) -> None:
        from tisim.formulas.magnetic import vector

        d, own = vector("e"), {}
        if normal is not None:
            d = d.cross(vector("_n"))
            own = components("_n", unit_vector("normal", normal))
        energy = -_radial(expression, parameters) * d.dot(vector("si").cross(vector("sj")))
        self._set_up(energy, cutoff, parameters, **own)


class Neel(SpinPairTerm):
    """Néel's pair anisotropy, as LAMMPS has it. With u = ê · ŝ_i, v = ê · ŝ_j and w = ŝ_i · ŝ_j,

    E = -Σ_{i<j} (g + 12q/35)(uv - w/3) + (9q/5)(u² - w/3)(v² - w/3) - (2q/5)(uv³ + vu³).

    Args:
        expression: g in eV, of `r` in Å and the parameters.
        cutoff: in Å.
        quadrupole: q, likewise; by default none.
    """

    name = "neel"

    def __init__(
        self, expression: str, cutoff: PairValues, *, quadrupole: str | None = None, **parameters: PairValues
    ) -> None:
        from tisim.formulas.parse import symbol

        u, v, w = map(symbol, ("si_e", "sj_e", "si_sj"))
        q, dipolar = 0 if quadrupole is None else _radial(quadrupole, parameters), u * v - w / 3
        quadrupolar = dipolar * 12 / 35 + (u**2 - w / 3) * (v**2 - w / 3) * 9 / 5 - u * v * (u**2 + v**2) * 2 / 5
        self._set_up(-_radial(expression, parameters) * dipolar - q * quadrupolar, cutoff, parameters)


class Dipolar(SpinPairTerm):
    """E = -(μ₀/4π) Σ_{i<j} (3 (ê · m_i)(ê · m_j) - m_i · m_j) / r³ within a cutoff in Å: no shape anisotropy."""

    name = "dipolar"

    def __init__(self, cutoff: PairValues) -> None:
        from tisim.formulas.parse import symbol

        u, v, w, mi, mj, r = map(symbol, ("si_e", "sj_e", "si_sj", "mi", "mj", "r"))
        self._set_up(-_DIPOLAR * mi * mj * (3 * u * v - w) / r**3, cutoff, {})


def _radial(expression: str, parameters: Mapping[str, Any]) -> Any:
    from tisim.formulas import magnetic, parse

    for name in parameters:
        if name in (*magnetic.PAIR_VARIABLES, *magnetic.SHORTHANDS):
            raise InputError(f"{name!r} cannot name a parameter of a magnetic term")
    return parse.parse(expression, ["r"], parameters)
