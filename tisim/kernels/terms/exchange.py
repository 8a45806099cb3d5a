"""E = -c (m_i · m_j - offset |m_i| |m_j|), with c = factor J(r), over |m_i| |m_j| if J is for unit vectors."""

import functools
from collections.abc import Callable
from typing import Any

from tisim.backend.language import Template, func, ti
from tisim.kernels.lists.pairs import of_partner
from tisim.kernels.magnetic.field import inverse
from tisim.kernels.scope import Formula
from tisim.kernels.tables import constant

RADIAL_CONSTANTS = 3  # those of J come first
_FACTOR, _OFFSET = RADIAL_CONSTANTS, RADIAL_CONSTANTS + 1


@func
def cubic_decay(s: Template, term: Template, pair: Template) -> Any:
    """(1 - r / cutoff)³, and its slope over r."""
    x = ti.max(1 - pair.r * constant(s, term, 0), 0.0)
    return x * x * x, -3 * constant(s, term, 0) * x * x * pair.inverse_r


@functools.cache
def exchange_formula(radial: Callable[..., Any], *, unit_vectors: bool) -> Formula:
    """`radial` gives J and its slope over r, as a pair term gives its energy."""
    is_users = radial is not cubic_decay

    @func
    def coupling_and_slope(s: Template, term: Template, pair: Template) -> Any:
        value, slope = radial(s, term, pair)
        factor = constant(s, term, _FACTOR)
        if ti.static(unit_vectors):
            factor *= inverse(s.atoms.moment_length[pair.i] * s.atoms.moment_length[pair.j])
        if ti.static(is_users):  # it may be infinite
            value, slope = ti.select(
                s.atoms.moment_length[pair.i] * s.atoms.moment_length[pair.j] > 0, ti.Vector([value, slope]), 0.0
            )
        return factor * value, factor * slope

    @func
    def coupling(s: Template, term: Template, pair: Template) -> Any:
        value, _ = coupling_and_slope(s, term, pair)
        return value

    @func
    def longitudinal(s: Template, term: Template, pair: Template) -> Any:
        along = constant(s, term, _OFFSET) * s.atoms.moment_length[pair.j]
        if ti.static(unit_vectors):
            along = s.atoms.moment[pair.i].dot(s.atoms.moment[pair.j]) * inverse(s.atoms.moment_length[pair.i])
        return -coupling(s, term, pair) * along

    @func
    def pair_energy(s: Template, term: Template, pair: Template) -> Any:
        value, slope = coupling_and_slope(s, term, pair)
        length, moment = of_partner(pair, s.atoms.moment_length, "length"), of_partner(pair, s.atoms.moment, "moment")
        aligned = constant(s, term, _OFFSET) * s.atoms.moment_length[pair.i] * length
        misalignment = aligned - s.atoms.moment[pair.i].dot(moment)
        return value * misalignment, slope * misalignment

    return Formula(pair=pair_energy, coupling=coupling, longitudinal=longitudinal, is_plain=not is_users)
