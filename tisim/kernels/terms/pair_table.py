"""A pair energy as a cubic spline. For each species pair a header holds its start, intervals per Å and cutoff²."""

from typing import Any

from tisim.backend.language import Template, func, ti
from tisim.kernels.scope import Formula, Weights
from tisim.kernels.tables import constant, cubic, interval, species_pair, whole_constant

INTERVALS = 4096
_HEADERS, _SPLINES, _INFINITY = range(3)


@func
def pair_energy(s: Template, term: Template, pair: Template) -> Any:
    which = species_pair(s, term, pair)
    start, per_r, cutoff2 = [s.tables[whole_constant(s, term, _HEADERS) + 3 * which + k] for k in ti.static(range(3))]
    index, t = interval((pair.r - start) * per_r, INTERVALS)
    energy, slope = cubic(s, whole_constant(s, term, _SPLINES), which * INTERVALS + index, 1, 0, t)
    both = ti.select(pair.r2 < cutoff2, ti.Vector([energy, slope * per_r * pair.inverse_r]), 0.0)
    both = ti.select(
        pair.r2 < start * start, constant(s, term, _INFINITY), both
    )  # a table says nothing of closer pairs
    return both[0], both[1]


PAIR_TABLE = Formula(pair=pair_energy, weights=Weights.LJ)
