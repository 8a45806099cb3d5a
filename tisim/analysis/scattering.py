"""Static and dynamic structure factors, nuclear and magnetic."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.analysis import storage
from tisim.analysis.results import Result, draw_curves
from tisim.analysis.samples import EvenSeries, Source, members, samples_of
from tisim.analysis.waves import Scatterers, allowed_vectors
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.system import Selection, System
from tisim.units import HBAR, meV

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DECADES_SHOWN = 5


@dataclass(frozen=True, eq=False)
class StructureFactor(Result):
    """What `structure_factor` gives.

    Attributes:
        q: in 1/Å: the given vectors as rows, or the mean length of each shell's. Empty shells are left out.
        s: a pure number, or in μB² if magnetic.
        vectors: how many each value is a mean over, in each frame.
    """

    q: Floats
    s: Floats
    vectors: Floats
    _is_magnetic: bool

    def _draw(self, axes: "Axes") -> None:
        x, label = (self.q, "q (1/Å)") if self.q.ndim == 1 else _along_path(self.q)
        draw_curves(axes, x, {"": self.s}, label, "S(q)" + " (μ$_B^2$)" * self._is_magnetic, ".")


@dataclass(frozen=True, eq=False)
class DynamicStructureFactor(Result):
    """What `dynamic_structure_factor` gives.

    Attributes:
        q: the wave vectors as rows, in 1/Å.
        omega: rising from negative to positive, in rad/ps. A wave that runs along q has a positive one.
        s: a row for each q, in ps, or in μB² ps if magnetic. Its integral over ω is the part of S(q) that fluctuates.
    """

    q: Floats
    omega: Floats
    s: Floats
    _is_magnetic: bool

    @property
    def energy(self) -> Floats:
        """ħω, in eV."""
        return checks.frozen(HBAR * self.omega)

    def _draw(self, axes: "Axes") -> None:
        label = "S(q, ω) (" + "μ$_B^2$ " * self._is_magnetic + "ps)"
        if len(self.q) == 1:
            draw_curves(axes, self.energy / meV, {"": self.s[0]}, "ħω (meV)", label)
            return
        x, xlabel = _along_path(self.q)
        top = float(self.s.max()) or 1.0
        shown = np.maximum(self.s.T, top / 10**_DECADES_SHOWN)
        mesh = axes.pcolormesh(x, self.energy / meV, shown, shading="nearest", norm="log", vmax=top)
        axes.set(xlabel=xlabel, ylabel="ħω (meV)")
        axes.grid(False)
        axes.figure.colorbar(mesh, ax=axes, label=label)


def structure_factor(
    system: Source,
    *,
    q: ArrayLike | None = None,
    q_max: float | None = None,
    bins: int | None = None,
    group: Selection | None = None,
    weights: Mapping[str, float] | None = None,
    magnetic: bool = False,
    component: str | None = None,
) -> StructureFactor:
    """S(q) = |Σ b exp(i q·r)|² / Σ b², or if magnetic |Σ m exp(i q·r)|² for each magnetic atom, averaged over frames.

    Args:
        q: wave vectors as rows, in 1/Å, with the factor 2π. Positions are used as they are, unwrapped.
        q_max: or, with `bins`, averages in shells over all the vectors up to this length that fit the periodic axes.
        weights: the scattering length b of each species; by default they are equal.
        component: of the moments: "x", "y", "z", or "perpendicular" to q, which is what neutrons see. By default, all.
    """
    if (q is None) == (q_max is None) or (q_max is None) != (bins is None):
        raise InputError("give either wave vectors q, or q_max and bins for an average over shells")
    scatterers = Scatterers(weights, magnetic, component)

    def powers_at(atoms: System, vectors: Floats) -> Floats:
        amplitudes = scatterers.amplitudes(atoms, members(group, atoms, magnetic=magnetic), vectors)
        return np.asarray((abs(amplitudes) ** 2).sum(axis=1))

    if q is None:
        limit, bins = checks.positive("q_max", q_max), storage.checked_bins(bins)
        return StructureFactor(*_in_shells(system, powers_at, limit, bins), magnetic)
    vectors = _wave_vectors(q)
    total, frames = np.zeros(len(vectors)), 0
    for sample in samples_of(system):
        total, frames = total + powers_at(sample.system, vectors), frames + 1
    return StructureFactor(vectors, total / frames, np.ones(len(vectors)), magnetic)


def _in_shells(
    source: Source, powers_at: Callable[[System, Floats], Floats], limit: float, bins: int
) -> tuple[Floats, Floats, Floats]:
    """For each shell that is not empty: the mean length and power of its vectors, and their number in a frame."""
    totals, frames = np.zeros((3, bins)), 0
    for sample in samples_of(source):
        vectors = allowed_vectors(sample.system, limit)
        lengths = np.linalg.norm(vectors, axis=1)
        # The slack keeps vectors of one length together when that is a shell's edge.
        shells = np.minimum(lengths * (bins / limit) + 1e-9, bins - 1).astype(int)
        totals += [np.bincount(shells, part, bins) for part in (None, lengths, powers_at(sample.system, vectors))]
        frames += 1
    counts, lengths, powers = totals[:, totals[0] > 0]
    return lengths / counts, powers / counts, 2 * counts / frames  # only one of q and -q was summed


def dynamic_structure_factor(
    frames: Source,
    *,
    q: ArrayLike,
    group: Selection | None = None,
    weights: Mapping[str, float] | None = None,
    magnetic: bool = False,
    component: str | None = None,
    interval: float | None = None,
    segment: int | None = None,
) -> DynamicStructureFactor:
    """S(q, ω), with a Hann window and without the elastic line. Most arguments are those of `structure_factor`.

    Args:
        frames: of the same atoms, at even times.
        interval: the time between frames, in ps, for those that have none.
        segment: averages the spectra of half-overlapping stretches of so many frames, which gives less noise and less
            resolution. By default there is one of all frames.
    """
    from scipy import signal

    vectors, scatterers = _wave_vectors(q), Scatterers(weights, magnetic, component)
    series = EvenSeries(frames, interval)
    length = None if segment is None else checks.integer("segment", segment, at_least=2)
    rows = [
        scatterers.amplitudes(sample.system, chosen, vectors)
        for sample, chosen in series.with_members(group, magnetic=magnetic)
    ]
    if length and length > len(rows):
        raise InputError(f"segment is {length} frames, but there are only {len(rows)}")
    history = np.array(rows) - np.mean(rows, axis=0)
    frequencies, power = signal.welch(
        history, 1 / series.interval, "hann", length or len(rows), detrend=False, return_onesided=False, axis=0
    )
    spectra = np.fft.fftshift(power.sum(axis=2).T, axes=1) / (2 * math.pi)
    return DynamicStructureFactor(vectors, 2 * math.pi * np.fft.fftshift(frequencies), spectra, magnetic)


def _wave_vectors(q: Any) -> Floats:
    is_one = np.array(q, object).shape == (3,)
    vectors = checks.finite_array("q", [q] if is_one else q, (None, 3))
    if not len(vectors):
        raise InputError("q holds no wave vectors")
    return vectors


def _along_path(q: Floats) -> tuple[Floats, str]:
    return np.cumsum([0, *np.linalg.norm(np.diff(q, axis=0), axis=1)]), "distance along the path of q (1/Å)"
