"""Profiles along an axis."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tisim import checks
from tisim.analysis import storage
from tisim.analysis.results import Result, draw_curves, ratio
from tisim.analysis.samples import Sample, Source, members, samples_of
from tisim.checks import Floats
from tisim.errors import InputError, warn
from tisim.fields.atomics import whole_atomics
from tisim.kernels.analysis.slabs import sum_slabs
from tisim.system import Selection, System, arguments
from tisim.system.lattice import ON_BOUNDARY
from tisim.units import EV_PER_U_A2_PS2, G_CM3_PER_U_A3, kB

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LABELS = {
    "density": "density (g/cm³)",
    "number_density": "number density (1/Å³)",
    "temperature": "temperature (K)",
    "velocity": "velocity (Å/ps)",
    "magnetization": "magnetization (μ$_B$)",
}


@dataclass(frozen=True, eq=False)
class Profile(Result):
    """What `profile` gives.

    Attributes:
        position: of the slabs' centres along their normal, in Å.
        values: a row for each slab. A mean over no atoms is NaN.
        atoms: the mean number of atoms that each slab counted.
    """

    position: Floats
    values: Floats
    atoms: Floats
    _xlabel: str
    _ylabel: str

    def _draw(self, axes: "Axes") -> None:
        columns = self.values.reshape(len(self.position), -1).T
        names = "xyz" if len(columns) == 3 else map(str, range(len(columns)))
        draw_curves(axes, self.position, dict(zip(names, columns, strict=True)), self._xlabel, self._ylabel, ".")


def profile(
    system: Source,
    quantity: str | ArrayLike | Callable[[Any], ArrayLike] = "density",
    *,
    axis: int | str,
    bins: int,
    group: Selection | None = None,
    limits: tuple[float, float] | None = None,
) -> Profile:
    """A quantity in slabs, averaged over frames.

    Args:
        quantity: "density" (g/cm³), "number_density" (1/Å³), "temperature" (K, without each slab's own flow),
            "velocity" (of the centre of mass, Å/ps), or "magnetization" (the mean moment of the magnetic atoms, μB).
            Or an array with a row for each atom, or a function of the System or state that gives one, for its mean.
        axis: the box's edge to cut, as 0, 1, 2 or "x", "y", "z". Slabs are parallel to the other two edges.
        limits: where the slabs start and end along their normal, in Å. By default they fill the box and stretch with
            it; without a box they span the first frame's atoms.
    """
    axis, bins = arguments.axis(axis), storage.checked_bins(bins)
    name = checks.one_of("quantity", quantity, _LABELS) if isinstance(quantity, str) else ""
    span = None if limits is None else checks.finite_array("limits", limits, (2,))
    if span is not None and span[0] >= span[1]:
        raise InputError(f"limits must rise, and {limits} do not")
    rows: list[Any] = [0.0] * 4
    frames, left_out, shape = 0, 0, None
    for sample in samples_of(system):
        atoms = sample.system
        chosen = members(group, atoms, magnetic=name == "magnetization")
        if span is None and atoms.box is None:
            span = np.array([atoms.positions[:, axis].min(), atoms.positions[:, axis].max() + 2 * ON_BOUNDARY])
        places, edges = _places(atoms, axis, bins, span)
        values = _per_atom(sample, name or quantity, shape)
        counts, sums = _slab_sums(places[chosen], values[chosen].reshape(chosen.sum(), -1), bins)
        row = (*_over_and_under(name, counts, sums, _slab_volume(atoms, axis, edges)), counts, edges)
        rows = [total + part for total, part in zip(rows, row, strict=True)]
        frames, left_out, shape = frames + 1, left_out + chosen.sum() - counts.sum(), values.shape[1:]
    if left_out and limits is None:
        warn(f"{left_out / frames:g} atoms lie outside the slabs; give limits= to choose those")
    over, under, counts, edges = rows
    if name:
        shape = (3,) if name in {"velocity", "magnetization"} else ()
    return Profile(
        (edges[1:] + edges[:-1]) / (2 * frames),
        ratio(over, under[:, None]).reshape(bins, *(shape or ())),
        counts / frames,
        f"{'xyz'[axis]} (Å)",
        _LABELS.get(name, "mean over atoms"),
    )


def _places(system: System, axis: int, bins: int, span: Floats | None) -> tuple[Floats, Floats]:
    """Of the atoms, in slabs from the first one's start; and the slabs' edges, in Å."""
    dual = np.linalg.inv(np.eye(3) if system.box is None else system.box)[:, axis]
    width = 1 / np.linalg.norm(dual)
    low, high = (0, width) if span is None else span
    heights = system.positions @ dual * width - low + ON_BOUNDARY
    if system.periodic[axis]:
        if high - low > width * (1 + 1e-9):
            raise InputError(f"limits span {high - low:g} Å, more than the {width:g} Å of the periodic box")
        heights %= width
    return heights * (bins / (high - low)), np.linspace(low, high, bins + 1)


def _slab_volume(system: System, axis: int, edges: Floats) -> float | None:
    if system.box is None:
        return None
    return float(np.linalg.norm(np.cross(*np.delete(system.box, axis, axis=0))) * (edges[1] - edges[0]))


def _per_atom(sample: Sample, quantity: Any, shape: tuple[int, ...] | None) -> Floats:
    system = sample.system
    if not isinstance(quantity, str):
        values = quantity(sample.given) if callable(quantity) else quantity
        shape = np.array(values, object if isinstance(values, list) else None).shape[1:] if shape is None else shape
        return checks.finite_array("quantity", values, (len(system), *shape))
    if quantity == "magnetization":
        return system.moments
    if quantity.endswith("density"):
        return system.masses
    momenta = system.masses[:, None] * system.velocities
    return np.column_stack([system.masses, momenta, np.einsum("ij,ij->i", momenta, system.velocities)])


def _slab_sums(places: Floats, values: Floats, bins: int) -> tuple[NDArray[np.int64], Floats]:
    tallies, scales = storage.Tallies(bins, values.shape[1]), np.abs(values).max(axis=0)
    scales[scales == 0] = 1
    words = np.zeros(tallies.words, np.int32)
    with whole_atomics():
        sum_slabs(storage.reals(places), storage.reals(values / scales), bins, tallies.copies, tallies.limbs, words)
    counts, sums = tallies.decode(words)
    return counts, sums * scales


def _over_and_under(name: str, counts: NDArray[Any], sums: Floats, volume: float | None) -> tuple[Floats, Floats]:
    """The profile is the ratio of these two, each summed over the frames."""
    if name.endswith("density"):
        if volume is None:
            raise InputError("a density needs a box, for the slabs' area; try replace(box=..., periodic=False)")
        return sums * G_CM3_PER_U_A3 if name == "density" else counts[:, None], np.full(len(counts), volume)
    if name == "velocity":
        return sums[:, 1:4], sums[:, 0]
    if name == "temperature":
        thermal = np.where(counts > 1, sums[:, 4] - ratio((sums[:, 1:4] ** 2).sum(axis=1), sums[:, 0]), 0)
        return thermal[:, None] * EV_PER_U_A2_PS2 / kB, 3.0 * np.maximum(counts - 1, 0)
    return sums, counts
