"""The embedded-atom model from splines.

For each ordered species pair, a line of the radial table holds the cubics of one interval: the density that j gives
i, the pair term, and in an alloy the density that i gives j. The embedding table has one cubic a line.
"""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.lists.pairs import of_partner
from tisim.kernels.scope import Formula, Splines
from tisim.kernels.tables import (
    coefficients,
    constant,
    cubic,
    evaluated,
    interval,
    interval_of_distance,
    line_start,
    species_of,
    species_pair,
    whole_constant,
)

_RADIAL, _EMBEDDING, _CUTOFF2, PER_R, _R_INTERVALS, _PER_DENSITY, _DENSITY_INTERVALS, _LARGEST_DENSITY = range(8)
_DENSITY_AT_I, PAIR, _DENSITY_AT_J = range(3)


@func
def radial_interval(s: Template, term: Template, pair: Template) -> Any:
    return interval_of_distance(s, pair.r * constant(s, term, PER_R), whole_constant(s, term, _R_INTERVALS))


@func
def radial_line(s: Template, term: Template, pair: Template) -> Any:
    index, _ = radial_interval(s, term, pair)
    line = species_pair(s, term, pair) * whole_constant(s, term, _R_INTERVALS) + index
    return line_start(s, whole_constant(s, term, _RADIAL), line, ti.static(3 if term.by_species else 2))


@func
def stored_cubic(s: Template, term: Template, pair: Template, first: Value, which: Template) -> Any:
    return coefficients(s, first, which)


@func
def radial_cubic(s: Template, term: Template, pair: Template, which: Template) -> Any:
    if ti.static("cubics" in pair.keys):
        return pair.cubics[which, :]
    return term.formula.splines.cubic(s, term, pair, radial_line(s, term, pair), which)


@func
def radial(s: Template, term: Template, pair: Template, which: Template) -> Any:
    """One radial spline, and its derivative by r."""
    _, t = radial_interval(s, term, pair)
    value, slope = evaluated(radial_cubic(s, term, pair, which), t)
    return value, slope * constant(s, term, PER_R)


@func
def cut(s: Template, term: Template, pair: Template, value: Value) -> Any:
    return ti.select(pair.r2 < constant(s, term, _CUTOFF2), value, 0.0)


@func
def density(s: Template, term: Template, pair: Template) -> Any:
    value, _ = radial(s, term, pair, _DENSITY_AT_I)
    return cut(s, term, pair, value)


@func
def embedding_slope(s: Template, term: Template, pair: Template) -> Any:
    """The derivative of both atoms' embedding energies by their distance."""
    _, at_i = radial(s, term, pair, _DENSITY_AT_I)
    at_j = at_i
    if ti.static(term.by_species):
        _, at_j = radial(s, term, pair, _DENSITY_AT_J)
    return s.work.embedding_slope[pair.i] * at_i + of_partner(pair, s.work.embedding_slope, "slope") * at_j


@func
def pair_energy(s: Template, term: Template, pair: Template) -> Any:
    r_times_energy, its_slope = radial(s, term, pair, PAIR)
    energy = r_times_energy * pair.inverse_r
    slope = (its_slope - energy) * pair.inverse_r + embedding_slope(s, term, pair)
    return cut(s, term, pair, energy), cut(s, term, pair, slope * pair.inverse_r)


@func
def embedding(s: Template, term: Template, i: Value, rho: Value) -> Any:
    per_density = constant(s, term, _PER_DENSITY)
    index, t = interval(rho * per_density, whole_constant(s, term, _DENSITY_INTERVALS))
    line = species_of(s, term, i) * whole_constant(s, term, _DENSITY_INTERVALS) + index
    energy, slope = cubic(s, whole_constant(s, term, _EMBEDDING), line, 1, 0, t)
    slope *= per_density
    return energy + slope * ti.max(rho - constant(s, term, _LARGEST_DENSITY), 0.0), slope


TABULATED_EAM = Formula(
    pair=pair_energy, density=density, embedding=embedding, splines=Splines(radial_line, stored_cubic), is_plain=True
)
