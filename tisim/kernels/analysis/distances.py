"""A histogram of the distances between two groups of atoms, with the alignment of their moments."""

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.analysis.tallies import add_fraction, add_whole
from tisim.kernels.lists.rows import visit_pairs
from tisim.kernels.stages import PER_ATOM, PER_ROW, Stage, always

# `integers` holds a head, each atom's groups by id, the same in storage order, and then copies of the histogram, which
# spread the atomics. A bin has a tally of pairs and one of alignment. `reals` holds the bins per Å.
BINS, COPIES, ALIGNS, HEAD = range(4)
CENTRE, PARTNER = 1, 2


@func
def sort_groups(s: Template, i: Value) -> None:
    s.integers[HEAD + s.status.atoms[None] + i] = s.integers[HEAD + s.atoms.id[i]]


@func
def bin_pair(s: Template, pair: Template, row: Template) -> None:
    limbs = ti.static(s.block.fraction_bits // 32)
    place = ti.sqrt(pair.r2) * row.bins_per_length
    if place < row.bins:
        if s.integers[row.groups + pair.j] & PARTNER:
            word = row.histogram + 4 * limbs * ti.cast(place, ti.i32)
            add_whole(s.integers, word, 1)
            if row.aligns:
                add_fraction(s.integers, word + 2 * limbs, row.moment.dot(s.atoms.moment[pair.j]), limbs)


@func
def bin_row(s: Template, row: Value) -> None:
    i, groups, bins = row // s.layout.lanes, HEAD + s.status.atoms[None], s.integers[BINS]
    if s.integers[groups + i] & CENTRE:
        copy = row & (s.integers[COPIES] - 1)
        known = ti.Struct(
            groups=groups,
            histogram=groups + s.status.atoms[None] + copy * bins * (4 * (s.block.fraction_bits // 32)),
            bins=bins,
            bins_per_length=s.reals[0],
            aligns=s.integers[ALIGNS],
            moment=s.atoms.moment[i],
        )
        visit_pairs(s, row, bin_pair, known)


DISTANCES = (Stage(sort_groups, PER_ATOM, always), Stage(bin_row, PER_ROW, always, scatters=True))
