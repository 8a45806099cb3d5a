"""Finds the site and the copy of a unit cell that each atom of a crystal sits on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.system import lattice
from tisim.system.arguments import Flags, Integers, Labels
from tisim.system.elements import element_of
from tisim.system.system import System

_AT_HOME = 0.4  # spacings from its site
_MOST_STRAIN = 0.06
_SAME_PLACE = 1e-3  # Å
_GUIDES = 3  # atoms that are tried on every site, in case one is a stray
_JUDGES = (64, 512, 4096)  # atoms that rate the shifts still in the running
_AS_GOOD = 1.1  # times the least mean square miss
_FIRST_PATCH, _PATCH_GROWTH = 3, 1.5  # spacings, and a factor on the radius
_EDGE_WEIGHT = 5  # in a fit, against an atom's 1


@dataclass(frozen=True)
class Placement:
    """Atom n is on site `sites[n]` (-1 for none) of the copy of the cell at `cells[n]`.

    The rows of `periods` are the crystal's periodic edges, in cells.
    """

    sites: Integers
    cells: Integers
    periods: Integers


class _Sites:
    """The endless lattice of a cell's sites."""

    def __init__(self, cell: System) -> None:
        from scipy.spatial import cKDTree

        assert cell.box is not None
        self.cell, self.edges, self.inverse = cell, cell.box, np.linalg.inv(cell.box)
        self._short = lattice.shortest_basis(cell.box)
        steps = lattice.steps_within(np.full(3, 2.0)) @ self._short
        self._images = (self._folded(cell.positions) + steps[:, None]).reshape(-1, 3)
        self._tree = cKDTree(self._images)
        gaps = self._tree.query(self._images[: len(cell)], k=2)[0][:, 1]
        self.spacing = float(gaps.min())
        if self.spacing < _SAME_PLACE:
            first, second = np.argsort(gaps, kind="stable")[:2]
            raise InputError(f"atoms {first} and {second} of the bond list's cell are in the same place")

    def _folded(self, points: Floats) -> Floats:
        return np.asarray(points - np.rint(points @ np.linalg.inv(self._short)) @ self._short)

    def nearest(self, points: Floats) -> tuple[Integers, Floats, Flags]:
        """For points of any leading shape: the nearest site, the vector from it, and whether that is short."""
        folded = self._folded(points)
        distances, images = self._tree.query(folded)
        return images % len(self.cell), folded - self._images[images], distances < _AT_HOME * self.spacing


def placed(cell: System, crystal: System) -> Placement:
    """Allows for a rigid shift and a uniform strain, but not for a rotation.

    An atom that has no moment, and is of an element that the cell lacks, takes no site.
    """
    sites, magnetic = _Sites(cell), crystal.moments.any(axis=1)
    belongs = magnetic | np.isin(_elements(crystal), _elements(cell))
    belongs |= not belongs.any()
    guiding = np.flatnonzero(magnetic if magnetic.any() else belongs)
    try:
        placement = _laid_on(sites, sites.edges, crystal, guiding, belongs)
        if (placement.sites[guiding] >= 0).all():
            return placement
    except InputError:
        pass
    # In a long box a small strain changes the number of cells, which only the atoms can tell.
    return _laid_on(sites, _fitted_edges(sites, crystal, guiding), crystal, guiding, belongs)


def reduced(cells: Integers, periods: Integers) -> Integers:
    """The same row for all cells that are periodic images of each other."""
    if not len(periods):
        return cells
    frame = periods.astype(np.float64)
    for axis in np.eye(3):
        if np.linalg.matrix_rank(np.vstack([frame, axis])) > len(frame):
            frame = np.vstack([frame, axis])
    # The fractions are multiples of 1 / det, so half of that keeps rounding away from the faces.
    turns = np.floor(cells @ np.linalg.inv(frame)[:, : len(periods)] + 0.5 / abs(np.linalg.det(frame)))
    return np.asarray(cells - (turns @ frame[: len(periods)]).astype(np.int64))


def _elements(system: System) -> Labels:
    return np.array([element_of(label) or label for label in system.labels])[system.types]


def _laid_on(sites: _Sites, edges: Floats, crystal: System, guiding: Integers, belongs: Flags) -> Placement:
    """`edges` are about those of the cell as it is strained in the crystal."""
    periods, edges = _commensurate(sites, edges, crystal)
    points = crystal.positions @ np.linalg.solve(edges, sites.edges)
    judges = np.random.default_rng(0).permutation(guiding)[: _JUDGES[-1]]
    points -= _best_shift(sites, points[judges], crystal, judges)
    site, miss, at_home = sites.nearest(points)
    at_home &= belongs
    if (lost := ~at_home & crystal.moments.any(axis=1)).any():
        atom = int(lost.argmax())
        raise InputError(
            f"atom {atom} ({crystal.species[atom]}) has a moment but is on no site of the bond list's cell: the "
            f"nearest is {np.linalg.norm(miss[atom]):.3g} Å away, and the limit is {_AT_HOME * sites.spacing:.3g} Å "
            f"({lost.sum()} of {len(crystal)} atoms are so); the reference must be that crystal, turned the same way"
        )
    cells = np.rint((points - miss - sites.cell.positions[site]) @ sites.inverse).astype(np.int64)
    placement = Placement(np.where(at_home, site, -1), reduced(cells, periods), periods)
    _refuse_shared_sites(placement)
    return placement


def _commensurate(sites: _Sites, edges: Floats, crystal: System) -> tuple[Integers, Floats]:
    """The periodic edges in whole cells, and the cell's edges changed as little as makes that exact."""
    box = lattice.periodic_edges(crystal.box, crystal.periodic)
    periods = np.rint(box @ np.linalg.inv(edges))
    if not len(box) or np.linalg.matrix_rank(periods) == len(box):
        stretch = np.eye(3) + (lattice.duals(periods @ edges) @ (box - periods @ edges) if len(box) else 0)
        if np.linalg.norm(sites.inverse @ edges @ stretch - np.eye(3), 2) <= _MOST_STRAIN:
            return periods.astype(np.int64), edges @ stretch
    measured = f"its periodic edges are {(np.round(box @ sites.inverse, 3) + 0.0).tolist()} cells, and "
    raise InputError(
        f"the reference is no supercell of the bond list's cell: {measured * bool(len(box))}no strain of up to "
        f"{_MOST_STRAIN:.0%} makes it fit; build it with cell.repeat(), and leave an axis with vacuum open"
    )


def _best_shift(sites: _Sites, points: Floats, crystal: System, atoms: Integers) -> Floats:
    """Of the shifts that put the points on sites, the one that suits their species best, and then the shortest."""
    shifts = (points[:_GUIDES, None] - sites.cell.positions).reshape(-1, 3)
    for count in _JUDGES:
        shifts = shifts + lattice.nearest_image_shifts(shifts, sites.edges)
        shifts = shifts[np.unique(np.rint(shifts / _SAME_PLACE), axis=0, return_index=True)[1]]
        for _ in range(3):
            site, miss, at_home = sites.nearest(points[:count] - shifts[:, None])
            shifts += (miss * at_home[..., None]).sum(axis=1) / np.maximum(at_home.sum(axis=1), 1)[:, None]
        cost = np.minimum((miss**2).sum(axis=2), (_AT_HOME * sites.spacing) ** 2).mean(axis=1)
        good = cost <= _AS_GOOD * cost.min() + _SAME_PLACE**2
        shifts, site = shifts[good], site[good]
        if count >= len(points):
            break
    atoms = atoms[: site.shape[1]]
    same_label = (sites.cell.species[site] == crystal.species[atoms]).sum(axis=1)
    same_element = (_elements(sites.cell)[site] == _elements(crystal)[atoms]).sum(axis=1)
    return np.asarray(shifts[np.lexsort([np.linalg.norm(shifts, axis=1), -same_label, -same_element])[0]])


def _fitted_edges(sites: _Sites, crystal: System, atoms: Integers) -> Floats:
    """Fits an affine map to a patch that grows from the middle, slowly enough for no atom to skip a site."""
    box = lattice.periodic_edges(crystal.box, crystal.periodic)
    points = lattice.wrapped(crystal.positions[atoms], crystal.box, crystal.periodic)
    points = points - points[np.linalg.norm(points - np.median(points, axis=0), axis=1).argmin()]
    order = np.argsort(np.linalg.norm(points, axis=1), kind="stable")
    points, atoms, distances = points[order], atoms[order], np.linalg.norm(points[order], axis=1)
    box = lattice.shortest_basis(box) if len(box) else box
    radius = _FIRST_PATCH * max(sites.spacing, distances[:2].max())
    count = int(np.searchsorted(distances, radius))
    stretch, origin = np.eye(3), _best_shift(sites, points[:count], crystal, atoms[:count])
    while radius < _PATCH_GROWTH**2 * max(distances[-1], _FIRST_PATCH * sites.spacing):
        count, unstrain = int(np.searchsorted(distances, radius)), np.linalg.inv(stretch)
        patch = points[: count : max(1, count // _JUDGES[-1])]
        _, miss, at_home = sites.nearest((patch - origin) @ unstrain)
        homes = ((patch - origin) @ unstrain - miss)[at_home]
        # A short periodic edge is a whole number of cells, and a direction that nothing spans is not strained.
        short, axes = box[np.linalg.norm(box, axis=1) < 2 * radius], sites.spacing * np.eye(3)
        whole = np.rint(short @ unstrain @ sites.inverse) @ sites.edges
        ideal = np.vstack([homes, _EDGE_WEIGHT * np.vstack([whole, axes])])
        actual = np.vstack([patch[at_home], _EDGE_WEIGHT * np.vstack([short, axes])])
        fit = np.linalg.lstsq(np.column_stack([ideal, np.arange(len(ideal)) < len(homes)]), actual, rcond=None)[0]
        stretch, origin, radius = fit[:3], fit[3], radius * _PATCH_GROWTH
    return np.asarray(sites.edges @ stretch)


def _refuse_shared_sites(placement: Placement) -> None:
    atoms = np.flatnonzero(placement.sites >= 0)
    places = np.column_stack([placement.cells, placement.sites])[atoms]
    order = np.lexsort(places.T)
    if (shared := ~np.diff(places[order], axis=0).any(axis=1)).any():
        first, second = atoms[order[shared.argmax() :][:2]]
        raise InputError(
            f"atoms {first} and {second} are both on site {placement.sites[first]} of one copy of the bond list's "
            "cell; the reference must have at most one atom on each site"
        )
