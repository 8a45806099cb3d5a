"""Magnetic terms from a formula in one spin, or in a bond and two spins. See `formulas.magnetic` for the programs."""

import functools
from collections.abc import Sequence
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.formulas.magnetic import PAIR_VARIABLES, SITE_VARIABLES, Derived
from tisim.formulas.parse import symbol
from tisim.kernels.box import unwrapped_position
from tisim.kernels.forces import lane_total
from tisim.kernels.magnetic.field import inverse
from tisim.kernels.maths.arithmetic import run_program
from tisim.kernels.roles import is_in_group
from tisim.kernels.scope import Formula
from tisim.kernels.stages import Phase, time_of_positions
from tisim.kernels.tables import species_pair, whole_constant
from tisim.kernels.terms.external import constants_of

_PAIR_CONSTANTS = 0
_SITE_NAMES, _PAIR_NAMES = (tuple(map(symbol, names)) for names in (SITE_VARIABLES, PAIR_VARIABLES))


def _run(s: Any, derived: Derived, part: str, constants: Any, names: Sequence[Any], values: Any) -> Any:
    return [ti.Vector(list(run_program(s, derived.part(part), constants, names, values)))]


@func
def place_and_time(s: Template, i: Value) -> Any:
    """The first half step of the spins belongs before the move that it follows."""
    position, time = unwrapped_position(s, i), time_of_positions(s)
    if (s.now.phase[None] == Phase.SPINS_BEFORE) & (s.status.is_stepping[None] != 0):
        time -= s.settings.dt[None]
        if s.status.first_phase[None] == Phase.DRIFT:
            position -= s.atoms.velocity[i] * s.settings.dt[None]
    return position, time


@functools.cache
def site_formula(derived: Derived, by_atom: tuple[bool, ...]) -> Formula:
    is_placed, is_embedded = derived.uses("x", "y", "z", "t"), derived.uses("rho")

    @func
    def evaluated(s: Template, term: Template, i: Value, moment: Value, length: Value, part: Template) -> Any:
        position, time, density, spin = ti.Vector([0.0, 0.0, 0.0]), 0.0, 1.0, moment * inverse(length)
        if ti.static(is_placed):
            position, time = place_and_time(s, i)
        if ti.static(is_embedded and s.has.density):
            density = lane_total(s, s.work.density, i)
        values = [spin[0], spin[1], spin[2], length, position[0], position[1], position[2], time, density]
        results = ti.static(_run(s, derived, part, constants_of(s, term, s.atoms.id[i], by_atom), _SITE_NAMES, values))[
            0
        ]
        return ti.select((length > 0) & is_in_group(s, term, i), results, 0.0)

    @func
    def at_rest(s: Template, term: Template, i: Value, part: Template) -> Any:
        return evaluated(s, term, i, s.atoms.moment[i], s.atoms.moment_length[i], part)

    @func
    def site(s: Template, term: Template, i: Value, moment: Value, length: Value) -> Any:
        results = evaluated(s, term, i, moment, length, "field")
        return results[0], results[1:4], results[4]

    @func
    def curvature(s: Template, term: Template, i: Value) -> Any:
        return at_rest(s, term, i, "curvature")

    @func
    def force(s: Template, term: Template, i: Value) -> Any:
        return 0.0, at_rest(s, term, i, "force")

    @func
    def density_slope(s: Template, term: Template, i: Value) -> Any:
        return at_rest(s, term, i, "density")[0]

    return Formula(
        site=site,
        site_curvature=None if derived.is_linear else curvature,
        external=force if derived.uses("x", "y", "z") else None,
        density_slope=density_slope if is_embedded else None,
        holds_length=derived.holds_length,
        follows_time=derived.uses("t"),
    )


@functools.cache
def spin_pair_formula(derived: Derived) -> Formula:
    width = len(derived.program.slots)

    @func
    def evaluated(s: Template, term: Template, pair: Template, spins: Template, part: Template) -> Any:
        first = whole_constant(s, term, _PAIR_CONSTANTS) + width * species_pair(s, term, pair)
        constants = [s.tables[first + k] for k in ti.static(range(width))]
        e, a, b = -pair.d * pair.inverse_r, spins.si, spins.sj
        values = [pair.r, e[0], e[1], e[2], a[0], a[1], a[2], b[0], b[1], b[2], spins.mi, spins.mj]
        results = ti.static(_run(s, derived, part, constants, _PAIR_NAMES, values))[0]
        acts = (pair.r < constants[0]) & (spins.mi * spins.mj > 0)
        return ti.select(acts, results, 0.0), acts

    @func
    def spin_pair(s: Template, term: Template, pair: Template, spins: Template) -> Any:
        results, _ = evaluated(s, term, pair, spins, "force")
        e, by_direction = -pair.d * pair.inverse_r, results[2:]
        return results[0], results[1] * e + (by_direction - e * e.dot(by_direction)) * pair.inverse_r

    @func
    def pair_field(s: Template, term: Template, pair: Template, spins: Template) -> Any:
        results, acts = evaluated(s, term, pair, spins, "field")
        return results[:3], results[3], acts

    @func
    def pair_curvature(s: Template, term: Template, pair: Template, spins: Template) -> Any:
        results, _ = evaluated(s, term, pair, spins, "curvature")
        return results

    return Formula(spin_pair=spin_pair, pair_field=pair_field, pair_curvature=pair_curvature)
