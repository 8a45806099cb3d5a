"""E = -c(r) (m_i · m_j - offset |m_i| |m_j|), with c(r) = strength (1 - r / cutoff)³."""

from typing import Any

from tisim.backend.language import Template, func, ti
from tisim.kernels.scope import Formula
from tisim.kernels.tables import constant

_STRENGTH, _PER_CUTOFF, _OFFSET = range(3)


@func
def coupling_and_slope(s: Template, term: Template, pair: Template) -> Any:
    x = ti.max(1 - pair.r * constant(s, term, _PER_CUTOFF), 0.0)
    square = constant(s, term, _STRENGTH) * x * x
    return square * x, -3 * constant(s, term, _PER_CUTOFF) * square


@func
def coupling(s: Template, term: Template, pair: Template) -> Any:
    value, _ = coupling_and_slope(s, term, pair)
    return value


@func
def longitudinal(s: Template, term: Template, pair: Template) -> Any:
    return -constant(s, term, _OFFSET) * coupling(s, term, pair) * s.atoms.moment_length[pair.j]


@func
def pair_energy(s: Template, term: Template, pair: Template) -> Any:
    value, slope = coupling_and_slope(s, term, pair)
    aligned = constant(s, term, _OFFSET) * s.atoms.moment_length[pair.i] * s.atoms.moment_length[pair.j]
    misalignment = aligned - s.atoms.moment[pair.i].dot(s.atoms.moment[pair.j])
    return value * misalignment, slope * misalignment * pair.inverse_r


CUBIC_EXCHANGE = Formula(pair=pair_energy, coupling=coupling, longitudinal=longitudinal)
