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
def radial_place(s: Template, term: Template, pair: Template) -> Any:
    """The first word of the pair's line, and its place within that interval."""
    intervals = whole_constant(s, term, _R_INTERVALS)
    index, t = interval_of_distance(s, pair.r * constant(s, term, PER_R), intervals)
    line = species_pair(s, term, pair) * intervals + index
    return line_start(s, whole_constant(s, term, _RADIAL), line, ti.static(3 if term.by_species else 2)), t


@func
def stored_cubic(s: Template, term: Template, pair: Template, first: Value, which: Template) -> Any:
    return coefficients(s, first, which)


@func
def radial(s: Template, term: Template, pair: Template, first: Value, t: Value, which: Template) -> Any:
    """One radial spline, and its derivative by t."""
    if ti.static("cubics" in pair.keys):
        return evaluated(pair.cubics[which, :], t)
    return evaluated(term.formula.splines.cubic(s, term, pair, first, which), t)


@func
def cut(s: Template, term: Template, pair: Template, value: Value) -> Any:
    return ti.select(pair.r2 < constant(s, term, _CUTOFF2), value, 0.0)


@func
def density(s: Template, term: Template, pair: Template) -> Any:
    first, t = radial_place(s, term, pair)
    value, _ = radial(s, term, pair, first, t, _DENSITY_AT_I)
    return cut(s, term, pair, value)


@func
def spline_and_slopes(s: Template, term: Template, pair: Template) -> Any:
    """The pair's spline; and the derivatives by distance of that, and of both atoms' embedding energies."""
    first, t = radial_place(s, term, pair)
    value, slope = radial(s, term, pair, first, t, PAIR)
    _, at_i = radial(s, term, pair, first, t, _DENSITY_AT_I)
    at_j, per_r = at_i, constant(s, term, PER_R)
    if ti.static(term.by_species):
        _, at_j = radial(s, term, pair, first, t, _DENSITY_AT_J)
    embedding_slope = s.work.embedding_slope[pair.i] * at_i + of_partner(pair, s.work.embedding_slope, "slope") * at_j
    return value, slope * per_r, embedding_slope * per_r


@func
def pair_energy(s: Template, term: Template, pair: Template) -> Any:
    r_times_energy, its_slope, embedding_slope = spline_and_slopes(s, term, pair)
    energy = r_times_energy * pair.inverse_r
    slope = (its_slope - energy) * pair.inverse_r + embedding_slope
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
    pair=pair_energy, density=density, embedding=embedding, splines=Splines(radial_place, stored_cubic), is_plain=True
)
