"""Correlations in distance: of positions, and of spins."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tisim import checks
from tisim.analysis import storage
from tisim.analysis.neighbours import run_on_lists
from tisim.analysis.results import Result, draw_curves, ratio
from tisim.analysis.samples import Source, directions, members, samples_of
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.fields.arrays import copied_to_device
from tisim.kernels.analysis.distances import CENTRE, DISTANCES, PARTNER
from tisim.system import Selection, System, select
from tisim.system.arguments import Flags

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class RadialDistribution(Result):
    """What `rdf` gives.

    Attributes:
        r: the centres of the bins, in Å.
        g: the density of partners at that distance, over their mean density.
        coordination: the mean number of partners within each bin's outer edge.
    """

    r: Floats
    g: Floats
    coordination: Floats

    def _draw(self, axes: "Axes") -> None:
        draw_curves(axes, self.r, {"g": self.g}, "r (Å)", "g(r)")


@dataclass(frozen=True, eq=False)
class SpinCorrelation(Result):
    """What `spin_correlation` gives.

    Attributes:
        r: the centres of the bins, in Å.
        values: the mean of ŝ_i·ŝ_j, or NaN in a bin with no pairs.
        pairs: how many ordered pairs each bin had, in all frames together.
    """

    r: Floats
    values: Floats
    pairs: NDArray[np.int64]

    def _draw(self, axes: "Axes") -> None:
        filled = self.pairs > 0
        draw_curves(axes, self.r[filled], {"": self.values[filled]}, "r (Å)", r"$\langle s_i \cdot s_j \rangle$", ".")


def rdf(
    system: Source, *, cutoff: float, bins: int, group: Selection | None = None, partners: Selection | None = None
) -> RadialDistribution:
    """The radial distribution of `partners` around the atoms of `group`, averaged over frames.

    It is normalised by the partners' number over the box's volume, with no correction for surfaces on open axes.

    Args:
        cutoff: in Å. It may be longer than the box; an atom's own images count too.
        group: by default, all atoms.
        partners: by default, the same as `group`.
    """
    edges = _edges(cutoff, bins)
    pairs, centres, ideal = np.zeros(len(edges) - 1), 0, 0.0
    for sample in samples_of(system):
        volume = sample.system.volume
        if volume is None:
            raise InputError("g(r) is relative to a density, so it needs a box; try replace(box=..., periodic=False)")
        around, counted = _groups(sample.system, group, partners, magnetic=False)
        pairs += _histogram(sample.system, edges, around, counted, aligns=False)[0]
        centres += int(around.sum())
        ideal += int(around.sum()) * int(counted.sum()) / volume
    shells = 4 / 3 * math.pi * np.diff(edges**3)
    return RadialDistribution((edges[1:] + edges[:-1]) / 2, pairs / (ideal * shells), np.cumsum(pairs) / centres)


def spin_correlation(
    system: Source, *, cutoff: float, bins: int, group: Selection | None = None, partners: Selection | None = None
) -> SpinCorrelation:
    """⟨ŝ_i·ŝ_j⟩ against distance, for the unit vectors of magnetic atoms. The arguments are those of `rdf`."""
    edges = _edges(cutoff, bins)
    pairs, alignment = np.zeros(len(edges) - 1, np.int64), np.zeros(len(edges) - 1)
    for sample in samples_of(system):
        spins = sample.system.replace(moments=directions(sample.system.moments))
        counts, sums = _histogram(spins, edges, *_groups(spins, group, partners, magnetic=True), aligns=True)
        pairs += counts
        alignment += sums[:, 0]
    return SpinCorrelation((edges[1:] + edges[:-1]) / 2, ratio(alignment, pairs), pairs)


def _edges(cutoff: float, bins: int) -> Floats:
    return np.linspace(0, checks.positive("cutoff", cutoff), storage.checked_bins(bins) + 1)


def _groups(
    system: System, group: Selection | None, partners: Selection | None, *, magnetic: bool
) -> tuple[Flags, Flags]:
    around = members(group, system, magnetic=magnetic)
    return around, around if partners is None else members(partners, system, "partners", magnetic=magnetic)


def _histogram(
    system: System, edges: Floats, around: Flags, counted: Flags, *, aligns: bool
) -> tuple[NDArray[np.int64], Floats]:
    groups, bins, cutoff = CENTRE * around + PARTNER * counted, len(edges) - 1, float(edges[-1])
    if not groups.all():
        system, groups = system.cut(select(mask=groups > 0)), groups[groups > 0]
    tallies = storage.Tallies(bins, 1)
    head = [bins, tallies.copies, aligns]
    words = np.concatenate([head, groups, np.zeros(len(groups) + tallies.words, np.int32)], dtype=np.int32)
    integers = copied_to_device(words, "the histogram")
    scale = storage.reals_on_device(np.array([bins / cutoff]), "the histogram")
    words = run_on_lists(system, cutoff, DISTANCES, integers, scale, integers.to_numpy)
    return tallies.decode(words[-tallies.words :])
