"""Perfect crystals and random alloys."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.system import arguments
from tisim.system.arguments import Integers
from tisim.system.elements import standard_mass
from tisim.system.system import System
from tisim.system.unit_cells import unit_cell

Occupant = str | Mapping[str, float]


def crystal(
    species: Occupant | Sequence[Occupant],
    structure: str | ArrayLike,
    *,
    a: float,
    c: float | None = None,
    repeat: int | Sequence[int] = 1,
    orient: ArrayLike | None = None,
    periodic: ArrayLike = True,
    moment: ArrayLike | Mapping[str, ArrayLike] | None = None,
    mass: float | Mapping[str, float] | None = None,
    basis: ArrayLike | None = None,
    seed: int = 0,
) -> System:
    """A crystal: a lattice, with the sites of a basis around each of its points.

    Args:
        species: a label, or one for each site. A dict in a label's place is a random mixture, by fractions that sum
            to 1 or by numbers of atoms: {"Fe": 0.9, "Cr": 0.1}.
        structure: "sc", "bcc" or "fcc", which have one site; "hcp", "diamond", "B2" (corner, centre) or "L10" (layers
            along z), which have two; or any three lattice vectors as rows, in units of `a`.
        a: the lattice constant, in Å.
        c: the cell's height in Å, for hcp (default √(8/3) a, in a cell of a × √3 a × c) and L10 (default a).
        repeat: the number of cells, along all axes or along each.
        orient: three lattice directions in whole numbers, four of them each for hcp. The shortest translations along
            them become the cell's edges, the first along x and the second in the xy plane. In a cubic structure they
            must be perpendicular.
        periodic: for all axes or for each.
        moment: in μB, in the axes of the result; a vector, one for each site, or a dict of vectors by label.
        mass: in u, or a dict by label. The default is the element's.
        basis: the sites, as fractions of the cube's edges for "sc", "bcc" and "fcc", or of the lattice vectors.
        seed: chooses where the atoms of a mixture go.
    """
    cell = unit_cell(structure, a, c, basis)
    occupants = _occupants(species, cell.site_count, each_site=cell.is_compound)
    labels = tuple(sorted({label for shares in occupants for label in shares}))
    masses = _masses(mass, labels)
    moments = _moments(moment, labels, cell.site_count)
    random = np.random.default_rng(checks.integer("seed", seed))
    repeats = arguments.repeats("repeat", repeat)

    edges, fractions, sites = cell.oriented(orient, copies=math.prod(repeats))
    corners = np.indices(repeats).reshape(3, -1).T
    sites = np.tile(sites, len(corners))
    types = np.empty(len(sites), np.int64)
    for site, shares in enumerate(occupants):
        occupied = np.flatnonzero(sites == site) if len(occupants) > 1 else np.arange(len(sites))
        drawn = np.repeat([labels.index(label) for label in shares], _counts(shares, len(occupied)))
        types[occupied] = random.permutation(drawn) if len(shares) > 1 else drawn
    return System(
        labels[0] if len(labels) == 1 else np.array(labels)[types],
        (corners[:, None] + fractions).reshape(-1, 3) @ edges,
        edges * np.array(repeats)[:, None],
        periodic,
        masses=masses[types],
        moments=None if moment is None else moments[sites, types],
    )


def _occupants(species: Any, site_count: int, *, each_site: bool) -> list[dict[str, float]]:
    """The shares of the labels, for all sites together or for each."""
    given = list(species) if isinstance(species, list | tuple | np.ndarray) else [species]
    if each_site and len(given) != site_count:
        raise InputError(f"this structure takes two species, such as ('Fe', 'Al'), not {species!r}")
    if len(given) not in (1, site_count):
        raise InputError(
            f"species must be one label, or one for each site of the basis (it has {site_count}), not {species!r}; "
            "a random alloy is a dict, such as {'Fe': 0.9, 'Cr': 0.1}"
        )
    return [_shares(each if isinstance(each, Mapping) else {arguments.label(each): 1}) for each in given]


def _shares(mixture: Mapping[str, float]) -> dict[str, float]:
    # Sorted, so that equal dicts give the same alloy.
    labels = sorted(map(arguments.label, mixture))
    return {label: checks.number(f"the share of {label!r}", mixture[label], at_least=0) for label in labels}


def _counts(shares: dict[str, float], total: int) -> Integers:
    """Whole numbers that sum to `total`; the largest remainders are rounded up."""
    values = np.array(list(shares.values()))
    if abs(values.sum() - 1) > 1e-6 and (values.sum() != total or (values % 1).any()):
        raise InputError(
            f"a mixture takes fractions that sum to 1, or numbers of atoms that sum to {total}, not {shares}"
        )
    exact = values * (total / values.sum())
    counts: Integers = exact.astype(np.int64)
    counts[np.argsort(counts - exact, kind="stable")[: total - counts.sum()]] += 1
    return counts


def _masses(mass: Any, labels: tuple[str, ...]) -> Floats:
    given = arguments.by_label("mass", mass, labels) if isinstance(mass, Mapping) else dict.fromkeys(labels, mass)
    masses = [standard_mass(label) if given.get(label) is None else given[label] for label in labels]
    for label, value in zip(labels, masses, strict=True):
        if value is None:
            raise InputError(f"species {label!r} names no element, so its mass is unknown; give mass=")
    return np.array([checks.positive("mass", value) for value in masses])


def _moments(moment: Any, labels: tuple[str, ...], site_count: int) -> Floats:
    """(sites, labels, 3)."""
    if isinstance(moment, Mapping):
        given = arguments.by_label("moment", moment, labels)
        table = np.array([checks.finite_array("moment, a vector,", given.get(key, (0, 0, 0)), (3,)) for key in labels])
    else:
        array = arguments.as_array("moment", (0, 0, 0) if moment is None else moment)
        if array.shape not in ((3,), (site_count, 3)):
            raise InputError(
                f"moment must be a vector, or one for each site of the basis (it has {site_count}), "
                f"not of shape {array.shape}; basis= gives a lattice more sites"
            )
        table = checks.finite_array("moment", array, array.shape).reshape(-1, 1, 3)
    return np.broadcast_to(table, (site_count, len(labels), 3))
