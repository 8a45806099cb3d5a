"""Correlations in time: of displacements, velocities and spins."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tisim import checks
from tisim.analysis import storage
from tisim.analysis.results import Result, draw_curves
from tisim.analysis.samples import EvenSeries, Source, directions
from tisim.checks import Floats
from tisim.engine.readout.state import State
from tisim.errors import InputError, warn
from tisim.fields.arrays import device_array
from tisim.fields.record import TAICHI_TYPES
from tisim.kernels.analysis.history import copy_into, correlate
from tisim.system import Selection, System, lattice

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHORTEST_RUN, _MOST_RUNS = 64, 2048


@dataclass(frozen=True, eq=False)
class TimeCorrelation(Result):
    """A correlation against the lag in time.

    Attributes:
        time: the lags, in ps.
        values: the mean over atoms and origins.
        components: the parts of `values` along x, y and z, as columns.
        origins: how many time origins each lag had.
    """

    time: Floats
    values: Floats
    components: Floats
    origins: NDArray[np.int64]

    _label = r"$\langle s(0) \cdot s(t) \rangle$"

    def _draw(self, axes: "Axes") -> None:
        curves = {"total": self.values, **dict(zip("xyz", self.components.T, strict=True))}
        draw_curves(axes, self.time, curves, "time (ps)", self._label)

    def _window(self, start: float, end: float | None, axes: str) -> tuple[Floats, Floats]:
        """The lags in a window, and the mean of some components there."""
        if not isinstance(axes, str) or not axes or len(set(axes) & set("xyz")) < len(axes):
            raise InputError(f"axes must be some of 'xyz', each once, not {axes!r}")
        last = float(self.time[-1])
        start, end = checks.number("start", start, at_least=0), last if end is None else checks.positive("end", end)
        slack = 1e-6 * self.time[1]
        inside = (self.time >= start - slack) & (self.time <= end + slack)
        if inside.sum() < 2 or end > last + slack:
            raise InputError(f"{start:g} to {end:g} ps must span two or more of the lags, which end at {last:g} ps")
        return self.time[inside], self.components[inside][:, ["xyz".index(axis) for axis in axes]].mean(axis=1)


class MeanSquaredDisplacement(TimeCorrelation):
    """In Å²."""

    _label = "mean squared displacement (Å²)"

    def diffusion_coefficient(
        self, *, start: float | None = None, end: float | None = None, axes: str = "xyz"
    ) -> float:
        """Half the slope for each axis, in Å²/ps, fitted from `start` to `end` (ps), or 10% to 50% of the lags."""
        end = float(self.time[len(self.time) // 2]) if end is None else checks.positive("end", end)
        start = float(self.time[self.time <= end / 5][-1]) if start is None else start
        return float(np.polyfit(*self._window(start, end, axes), 1)[0] / 2)


class VelocityAutocorrelation(TimeCorrelation):
    """In Å²/ps²."""

    _label = r"$\langle v(0) \cdot v(t) \rangle$ (Å²/ps²)"

    def diffusion_coefficient(self, *, end: float | None = None, axes: str = "xyz") -> float:
        """The integral for each axis (Green–Kubo), in Å²/ps, up to `end` (ps) or over all lags."""
        time, values = self._window(0, end, axes)
        return float(np.diff(time) @ (values[1:] + values[:-1]) / 2)


def msd(
    frames: Source,
    *,
    group: Selection | None = None,
    max_lag: int | None = None,
    origin_every: int | None = 1,
    interval: float | None = None,
    remove_drift: bool = False,
    unwrap: bool = False,
) -> MeanSquaredDisplacement:
    """The mean squared displacement.

    Args:
        frames: of the same atoms, at even times.
        group: its atoms are chosen in the first frame.
        max_lag: the longest lag, in frames. Only the origins within it are kept; by default, all are.
        origin_every: the frames between time origins. None makes the first frame the only one.
        interval: the time between frames, in ps, for those that have none.
        remove_drift: whether to take out the motion of the whole system's centre of mass.
        unwrap: for wrapped positions: take each move from one frame to the next as its shortest image.
    """
    series, remove_drift = EvenSeries(frames, interval), checks.flag("remove_drift", remove_drift)
    moves = _displacements(series, group, remove_drift=remove_drift, unwrap=checks.flag("unwrap", unwrap))
    return MeanSquaredDisplacement(*_correlate(series, moves, max_lag, origin_every, subtracts=True))


def velocity_autocorrelation(
    frames: Source,
    *,
    group: Selection | None = None,
    max_lag: int | None = None,
    origin_every: int | None = 1,
    interval: float | None = None,
) -> VelocityAutocorrelation:
    """⟨v(0)·v(t)⟩, not normalised. The arguments are those of `msd`."""
    series = EvenSeries(frames, interval)
    velocities = (sample.system.velocities[chosen] for sample, chosen in series.with_members(group))
    result = VelocityAutocorrelation(*_correlate(series, velocities, max_lag, origin_every, subtracts=False))
    if not result.values[0]:
        raise InputError("the atoms are at rest at every time origin; were the frames written without velocities?")
    return result


def spin_autocorrelation(
    frames: Source,
    *,
    group: Selection | None = None,
    max_lag: int | None = None,
    origin_every: int | None = 1,
    interval: float | None = None,
) -> TimeCorrelation:
    """⟨ŝ(0)·ŝ(t)⟩ for the unit vectors of magnetic atoms. The arguments are those of `msd`."""
    series = EvenSeries(frames, interval)
    spins = (directions(sample.system.moments[chosen]) for sample, chosen in series.with_members(group, magnetic=True))
    return TimeCorrelation(*_correlate(series, spins, max_lag, origin_every, subtracts=False))


def _displacements(
    series: EvenSeries, group: Selection | None, *, remove_drift: bool, unwrap: bool
) -> Iterator[Floats]:
    """From the first frame, which 32 bits hold far better than they would positions."""
    previous, warned = None, False
    for sample, chosen in series.with_members(group):
        system = sample.system
        if previous is None:
            previous, moved = system.positions, np.zeros((len(system), 3))
        move, previous = system.positions - previous, system.positions
        edges = lattice.periodic_edges(system.box, system.periodic)
        if unwrap:
            move += lattice.nearest_image_shifts(move, edges)
        elif not (warned or isinstance(sample.given, State)) and _looks_wrapped(system, move, edges):
            warned = True
            warn("atoms jump across the box, as in wrapped frames; if so, give unwrap=True")
        moved += move
        yield moved[chosen] - (system.masses @ moved / system.masses.sum() if remove_drift else 0)


def _looks_wrapped(system: System, move: Floats, edges: Floats) -> bool:
    if not len(edges):
        return False
    in_edges = lattice.duals(edges)
    return bool(np.abs(move @ in_edges).max() > 0.5 and np.ptp(system.positions @ in_edges, axis=0).max() < 1.2)


def _correlate(
    series: EvenSeries, vectors: Iterable[Floats], max_lag: int | None, origin_every: int | None, *, subtracts: bool
) -> tuple[Floats, Floats, Floats, NDArray[np.int64]]:
    longest = math.inf if max_lag is None else checks.integer("max_lag", max_lag, at_least=1)
    stride = None if origin_every is None else checks.integer("origin_every", origin_every, at_least=1)
    origins, sums, counts = _Origins(), np.zeros((0, 3)), np.zeros(0, np.int64)
    for frame, vector in enumerate(vectors):
        if frame <= longest:
            sums, counts = np.vstack([sums, np.zeros(3)]), np.append(counts, 0)
        origins.show(vector)
        if frame == 0 or (stride and frame % stride == 0):
            origins.keep(frame, oldest_needed=frame - longest)
        lags = frame - np.array(origins.frames)
        wanted = lags <= longest
        sums[lags[wanted]] += origins.correlations(subtracts=subtracts)[wanted]
        counts[lags[wanted]] += 1
    means = sums / counts[:, None]
    return np.linspace(0, series.interval * (len(means) - 1), len(means)), means.sum(axis=1), means, counts


class _Origins:
    """The vectors at earlier frames, on the device. The place of one that is no longer needed goes to the next."""

    def __init__(self) -> None:
        self.frames: list[int] = []
        self._types = storage.types()
        self._kept = device_array(TAICHI_TYPES[self._types.real], 1, "the time origins")

    def show(self, vectors: Floats) -> None:
        self._atoms, self._now = len(vectors), storage.reals_on_device(vectors, "the frames")

    def keep(self, frame: int, oldest_needed: float) -> None:
        size = 3 * self._atoms
        if self.frames and min(self.frames) < oldest_needed:
            place = self.frames.index(min(self.frames))
            self.frames[place] = frame
        else:
            place = len(self.frames)
            self.frames.append(frame)
        if (place + 1) * size > self._kept.shape[0]:
            what = "without a shorter max_lag or a longer origin_every, the time origins"
            old, self._kept = self._kept, device_array(self._kept.dtype, (place + 1 + place // 4) * size, what)
            copy_into(old, self._kept, 0)
        copy_into(self._now, self._kept, place * size)

    def correlations(self, *, subtracts: bool) -> Floats:
        """With each origin, by axis, as a mean over the atoms."""
        length = min(max(_SHORTEST_RUN, -(-self._atoms // _MOST_RUNS)), storage.LONGEST_RUN)
        sums = np.empty((len(self.frames), -(-self._atoms // length), 3), self._types.total)
        correlate(self._now, self._kept, length, int(subtracts), TAICHI_TYPES[self._types.total], sums)
        return np.asarray(sums.sum(axis=1, dtype=np.float64) / self._atoms)
