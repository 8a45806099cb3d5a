"""Reads a term's parameters: a few constants, and cubic splines on even grids."""

from enum import IntEnum, auto
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.lists.pairs import of_partner
from tisim.kernels.lists.rows import tiled
from tisim.kernels.scope import TERM_CONSTANTS


class Rigging(IntEnum):
    """The counts and the tables of a model's constraints and virtual sites, which follow the terms' constants."""

    CLUSTERS = 0
    CLUSTER_HEADS = auto()
    ENTRIES = auto()
    LINKS = auto()
    LENGTHS = auto()
    SCRATCH = auto()
    SITES = TERM_CONSTANTS
    PARENTS = auto()
    SITE_INTEGERS = auto()
    SITE_REALS = auto()
    SITES_OF_ATOM = auto()


@func
def constant(s: Template, term: Template, which: Template) -> Any:
    return s.tables[term.place * TERM_CONSTANTS + which]


@func
def whole_word(s: Template, word: Value) -> Any:
    """The table holds an integer's bits, since a float could not hold every value."""
    return ti.cast(ti.bit_cast(s.tables[word], s.block.fraction), ti.i32)


@func
def whole_constant(s: Template, term: Template, which: Template) -> Any:
    """A count, or the start of a table."""
    return whole_word(s, term.place * TERM_CONSTANTS + which)


@func
def rigging(s: Template, which: Template) -> Any:
    return whole_word(s, s.status.rigging[None] + which)


@func
def species_of(s: Template, term: Template, i: Value) -> Any:
    if ti.static(term.by_species):
        return s.atoms.species[i]
    return 0


@func
def species_pair(s: Template, term: Template, pair: Template) -> Any:
    if ti.static(term.by_species):
        return s.atoms.species[pair.i] * s.status.species[None] + of_partner(pair, s.atoms.species, "species")
    return 0


@func
def interval(x: Value, intervals: Value) -> Any:
    """The interval of x, given in grid spacings, and the place within it. Past the end, x stays at the last knot."""
    inside = ti.min(x, intervals)
    index = ti.math.clamp(ti.cast(inside, ti.i32), 0, intervals - 1)
    return index, inside - index


@func
def interval_of_distance(s: Template, x: Value, intervals: Value) -> Any:
    """The same, to a rounding, for an x that is not negative. A CPU's loads wait less for it."""
    last = ti.cast(intervals, float) * ti.static(1 - 2.0 ** (-52 if s.block.fraction_bits == 64 else -23))
    inside = ti.select(x < last, x, last)
    index = ti.cast(inside, ti.i32)
    return index, inside - (index if ti.static(s.layout.batches) else ti.floor(inside))  # a floor is not vectorised


@func
def interpolated(array: Template, first: Value, points: Value, x: Value) -> Any:
    """Straight lines through so many rising x, which as many values follow; level beyond the ends."""
    low, high = first, first + points - 1
    while high - low > 1:
        middle = (low + high) >> 1
        if array[middle] <= x:
            low = middle
        else:
            high = middle
    share = ti.math.clamp((x - array[low]) / (array[high] - array[low]), 0.0, 1.0)
    return array[low + points] + share * (array[high + points] - array[low + points])


@func
def line_start(s: Template, start: Value, line: Value, splines: Template) -> Any:
    """The first word of a line, in a table with so many cubics in each."""
    return start + tiled(s.layout.table_tile, line, 4 * splines)


@func
def coefficients(s: Template, first: Value, which: Template) -> Any:
    """Those of one of a line's cubics, by rising power."""
    return ti.Vector([s.tables[first + (4 * which + power) * s.layout.table_tile] for power in ti.static(range(4))])


@func
def evaluated(c: Value, t: Value) -> Any:
    """A cubic's value, and its derivative by t."""
    inner = c[3] * t + c[2]
    middle = inner * t + c[1]
    return middle * t + c[0], (c[3] * t + inner) * t + middle


@func
def cubic(s: Template, start: Value, line: Value, splines: Template, which: Template, t: Value) -> Any:
    """Value and derivative by t of one of the `splines` cubics that a table's line holds."""
    return evaluated(coefficients(s, line_start(s, start, line, splines), which), t)
