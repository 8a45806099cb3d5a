"""Splices the repulsion of Ziegler, Biersack and Littmark into the splines of an embedded-atom model."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError, warn
from tisim.forces.pair.parameters import by_label_pair, checked_by_pair
from tisim.forces.splines import hermite, knots_of, subdivided, through_knots
from tisim.forces.zbl import SCREENING, strengths_and_lengths
from tisim.formats.eam import EAMTables
from tisim.system import element_of

_WIDEST_INTERVAL = 0.002  # Å; the fastest exponential, for uranium, falls by e over 0.026 Å
_NARROWEST_JOIN = 0.1  # Å
_SLIGHT_PULL = 1e-3  # eV/Å


def checked_radii(tables: EAMTables, inner: Any, outer: Any) -> tuple[Any, Any]:
    for element in tables.elements:
        if element_of(element) is None:
            raise InputError(f"ZBL needs atomic numbers, and {element!r} names no element")
    inner, outer = checked_by_pair("inner", inner, checks.positive), checked_by_pair("outer", outer, checks.positive)
    if isinstance(inner, float) and isinstance(outer, float):  # a dict need only have the pairs that a system has
        _radii_by_pair(tables, (inner, outer), tables.elements)
    inner, outer = (one if isinstance(one, float) else dict(one) for one in (inner, outer))
    return inner, outer


def cored_splines(tables: EAMTables, kept: Sequence[int], radii: tuple[Any, Any]) -> tuple[Floats, Floats, float]:
    """The cubics of the density and of r times the pair term for the kept elements, and their spacing in Å.

    The file's intervals are cut into finer ones, so that beyond the outer radius the cubics stay the same functions.
    """
    elements, pieces = [tables.elements[k] for k in kept], math.ceil(tables.dr / _WIDEST_INTERVAL)
    spacing = tables.dr / pieces
    own = [subdivided(through_knots(one[np.ix_(kept, kept)]), pieces) for one in (tables.density, tables.r_times_pair)]
    inner, outer = _radii_by_pair(tables, radii, elements)
    first, last = np.ceil(inner / spacing)[..., None], np.floor(outer / spacing)[..., None]
    knots = np.arange(own[0].shape[2] + 1)
    x = np.clip((knots - first) / (last - first), 0, 1)
    weight, its_slope = x**3 * (10 - 15 * x + 6 * x**2), 30 * (x * (1 - x)) ** 2 / (last - first)

    # The density's slope fades, so it levels off without turning back, and the embedding energy exerts no force.
    density, slopes = knots_of(own[0])
    rises = np.diff(density) * (weight[..., 1:] + weight[..., :-1]) / 2
    rises += np.diff(weight) * np.diff(slopes) / 12  # the next order of ∫ weight × slope over an interval
    rises *= knots[:-1] < last
    start = np.take_along_axis(density, last.astype(int), axis=2) - rises.sum(axis=2, keepdims=True)
    levelled = hermite(np.cumsum(np.concatenate([start, rises], axis=2), axis=2), weight * slopes)

    (pair, pair_slopes), (core, core_slopes) = knots_of(own[1]), _r_times_zbl(elements, knots * spacing)
    blend = weight * pair + (1 - weight) * core
    blend_slopes = weight * pair_slopes + (1 - weight) * core_slopes * spacing + its_slope * (pair - core)

    inside = (knots[:-1] < last)[..., None]
    cored = [np.where(inside, levelled, own[0]), np.where(inside, hermite(blend, blend_slopes), own[1])]
    _warn_of_wells(tables, kept, own, cored, spacing)
    return cored[0], cored[1], spacing


def _radii_by_pair(tables: EAMTables, radii: tuple[Any, Any], elements: Sequence[str]) -> tuple[Floats, Floats]:
    inner, outer = (
        np.array(by_label_pair(name, given, tuple(elements)), np.float64)
        for name, given in zip(("inner", "outer"), radii, strict=True)
    )
    end = min(tables.cutoff, tables.dr * (tables.density.shape[2] - 1))
    if (narrow := outer - inner < _NARROWEST_JOIN * (1 - 1e-9)).any():
        raise InputError(
            f"the outer radius must be at least {_NARROWEST_JOIN} Å beyond the inner one, and {outer[narrow][0]:g} is "
            f"not beyond {inner[narrow][0]:g}"
        )
    if outer.max() > end:
        raise InputError(f"the outer radius, {outer.max():g} Å, must lie within the potential's {end:g} Å")
    return inner, outer


def _r_times_zbl(elements: Sequence[str], r: Floats) -> tuple[Floats, Floats]:
    """Its values and slopes. Unlike the energy itself, it is smooth down to r = 0."""
    strength, length = (one[..., None] for one in strengths_and_lengths(elements))
    parts = [(strength * weight * np.exp(-rate * r / length), -rate / length) for weight, rate in SCREENING]
    return np.sum([part for part, _ in parts], axis=0), np.sum([part * rate for part, rate in parts], axis=0)


def _warn_of_wells(
    tables: EAMTables, kept: Sequence[int], own: Sequence[Floats], cored: Sequence[Floats], spacing: float
) -> None:
    """A join to a potential that is much harder than ZBL can trap atoms. Only a whole dimer's energy shows that."""
    embedding = tables.embedding[list(kept)]
    rho = np.arange(embedding.shape[1]) * tables.drho

    def dimer_slopes(density: Floats, r_times_pair: Floats) -> Floats:
        at = density[:, :, 1:, 0]  # what each element gives each other one
        beyond = np.maximum(at - rho[-1], 0) * ((embedding[:, -1] - embedding[:, -2]) / tables.drho)[:, None]
        embedded = np.stack([np.interp(at[:, b], rho, values) for b, values in enumerate(embedding)], axis=1) + beyond
        energies = r_times_pair[:, :, 1:, 0] / (spacing * np.arange(1, density.shape[2]))
        return np.asarray(np.diff(energies + embedded + embedded.swapaxes(0, 1)) / spacing)

    pulls = dimer_slopes(*cored)
    pulls[dimer_slopes(*own) > -_SLIGHT_PULL] = 0
    if pulls.max() > _SLIGHT_PULL:
        a, b, knot = map(int, np.unravel_index(pulls.argmax(), pulls.shape))
        warn(
            f"with this ZBL core, {tables.elements[kept[a]]} attracts {tables.elements[kept[b]]} by "
            f"{pulls.max():.3g} eV/Å at {(knot + 1) * spacing:.2f} Å, where it repelled; try other radii"
        )
