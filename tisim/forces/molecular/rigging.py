"""Constraints and virtual sites. They have no energy, and are added to a model with `+` like its terms."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.fields.rigging import Rig, Sites
from tisim.forces.arguments import atom_tuples, by_row, check_atoms_exist
from tisim.forces.model import Part
from tisim.kernels.molecular.sites import MOST_PARENTS, Kind
from tisim.system import Selection, System, select
from tisim.system.arguments import Integers, repeated_bonds


class Constraints(Part):
    """Holds distances fixed: by SETTLE for rigid waters, and by SHAKE and RATTLE for the rest.

    The atoms are brought onto them when a run or a relaxation begins.

    Args:
        pairs: of atom indices.
        lengths: in Å; one, or one for each pair.
    """

    pairs: Integers
    lengths: Floats
    _names_atoms = True

    def __init__(self, pairs: ArrayLike, lengths: ArrayLike) -> None:
        self._keep(pairs=atom_tuples("pairs", pairs, 2))
        self._keep(lengths=np.broadcast_to(by_row("lengths", lengths, len(self.pairs)), len(self.pairs)))
        if (self.lengths <= 0).any():
            raise InputError(f"lengths must be positive, not {self.lengths.min():g}")


class VirtualSites(Part):
    """Particles without mass, which are placed from their parent atoms and hand them their forces.

    Make them with `average`, `out_of_plane` or `local`. Those take the sites' indices, and a row of parents for each;
    every other argument is one row for all sites, or a row for each.
    """

    _sites: Sites
    _selection: Selection
    _names_atoms = True
    _makers = ("average", "out_of_plane", "local")

    def __init__(self, *_: Any, **__: Any) -> None:
        raise InputError("make virtual sites with VirtualSites.average, .out_of_plane or .local")

    @classmethod
    def average(cls, sites: ArrayLike, parents: ArrayLike, weights: ArrayLike) -> "VirtualSites":
        """At Σ w r over the parents, as in TIP4P. The weights add up to 1."""
        part = cls._blank("average", sites, parents, weights)
        atoms = _family(sites, parents)
        origin = _weights("weights", weights, atoms, 1)
        return part._holding(Kind.AVERAGE, atoms, [origin, 0, 0], 0)

    @classmethod
    def out_of_plane(cls, sites: ArrayLike, parents: ArrayLike, weights: ArrayLike) -> "VirtualSites":
        """At r₁ + a r₁₂ + b r₁₃ + c r₁₂ × r₁₃, as in TIP5P, for weights (a, b, c) with c in 1/Å."""
        part = cls._blank("out_of_plane", sites, parents, weights)
        atoms = _family(sites, parents)
        if atoms.shape[1] != 4:
            raise InputError(f"a site out of a plane has three parents, not {atoms.shape[1] - 1}")
        a, b, c = _rows("weights", weights, len(atoms), 3).T
        origin = np.column_stack([1 - a - b, a, b])
        return part._holding(Kind.OUT_OF_PLANE, atoms, [origin, (-1, 1, 0), (-1, 0, 1)], np.outer(c, (0, 0, 1)))

    @classmethod
    def local(
        cls, sites: ArrayLike, parents: ArrayLike, *, origin: ArrayLike, x: ArrayLike, y: ArrayLike, offset: ArrayLike
    ) -> "VirtualSites":
        """At an offset in Å from an origin, in the frame with its first axis along X and its third along X × Y.

        `origin`, `x` and `y` weigh the parents' positions into those three. They add up to 1, 0 and 0.
        """
        part = cls._blank("local", sites, parents, origin=origin, x=x, y=y, offset=offset)
        atoms = _family(sites, parents)
        weights = [_weights("origin", origin, atoms, 1), _weights("x", x, atoms, 0), _weights("y", y, atoms, 0)]
        return part._holding(Kind.LOCAL, atoms, weights, _rows("offset", offset, len(atoms), 3))

    @property
    def sites(self) -> Integers:
        return self._sites.atoms

    def _holding(self, kind: Kind, atoms: Integers, weights: Sequence[Any], offsets: Any) -> "VirtualSites":
        count, triples = len(atoms), np.stack(np.broadcast_arrays(*weights), axis=-1)
        sites = Sites(atoms[:, 0], np.full(count, kind), atoms[:, 1:], triples, np.broadcast_to(offsets, (count, 3)))
        self._keep(_sites=sites, _selection=select(indices=sites.atoms))
        return self


def rig_of(parts: Sequence[Part], system: System) -> Rig:
    """All of a model's constraints and sites, checked against a system."""
    constraints = [part for part in parts if isinstance(part, Constraints)]
    pairs = np.concatenate([np.empty((0, 2), np.int64), *(part.pairs for part in constraints)])
    check_atoms_exist("Constraints", pairs, system)
    if (repeated := repeated_bonds(pairs, len(system))).any():
        raise InputError(f"the atoms {sorted(pairs[repeated.argmax()].tolist())} are constrained twice")
    groups = [part._sites for part in parts if isinstance(part, VirtualSites)]
    sites = _joined(groups) if groups else None
    _check_sites(sites, pairs, system)
    return Rig(len(system), pairs, np.concatenate([np.empty(0), *(part.lengths for part in constraints)]), sites)


def _check_sites(sites: Sites | None, pairs: Integers, system: System) -> None:
    placings, is_parent = np.zeros(len(system), np.int64), np.zeros(len(system), bool)
    if sites:
        check_atoms_exist("VirtualSites", np.column_stack([sites.atoms, sites.parents]), system)
        placings, is_parent[sites.parents] = np.bincount(sites.atoms, minlength=len(system)), True
    for wrong, what in (
        (placings > 1, "is placed twice as a virtual site"),
        ((placings > 0) & (system.masses > 0), "is a virtual site, so its mass must be zero"),
        ((placings > 0) & is_parent, "is a virtual site, so it cannot be another one's parent"),
        (
            (placings > 0) & (np.bincount(pairs.ravel(), minlength=len(system)) > 0),
            "is a virtual site, so it cannot be constrained",
        ),
        (
            (placings == 0) & (system.masses == 0),
            "has no mass and is no virtual site; to hold an atom still, give it a mass and use fixed=",
        ),
    ):
        if wrong.any():
            raise InputError(f"atom {wrong.argmax()} {what}")


def _joined(groups: Sequence[Sites]) -> Sites:
    """A site with fewer parents than others has more that weigh nothing."""
    missing = [max(one.parents.shape[1] for one in groups) - group.parents.shape[1] for group in groups]
    return Sites(
        np.concatenate([group.atoms for group in groups]),
        np.concatenate([group.kinds for group in groups]),
        np.concatenate([np.pad(one.parents, ((0, 0), (0, k)), "edge") for one, k in zip(groups, missing, strict=True)]),
        np.concatenate([np.pad(one.weights, ((0, 0), (0, k), (0, 0))) for one, k in zip(groups, missing, strict=True)]),
        np.concatenate([group.offsets for group in groups]),
    )


def _family(sites: ArrayLike, parents: ArrayLike) -> Integers:
    """Each site, and then its parents."""
    own = checks.finite_array("sites", sites, (None,))
    others = checks.finite_array("parents", parents, (len(own), None))
    if not len(own) or not 1 <= others.shape[1] <= MOST_PARENTS:
        raise InputError(f"there must be at least one site, and each can have from 1 to {MOST_PARENTS} parents")
    return atom_tuples("a site and its parents", np.column_stack([own, others]), 1 + others.shape[1])


def _rows(name: str, given: Any, count: int, width: int) -> Floats:
    is_one = not (isinstance(given, Sequence | np.ndarray) and len(given) and np.ndim(given[0]))
    return np.broadcast_to(checks.finite_array(name, given, (width,) if is_one else (count, width)), (count, width))


def _weights(name: str, given: ArrayLike, atoms: Integers, total: float) -> Floats:
    weights = _rows(name, given, len(atoms), atoms.shape[1] - 1).copy()
    excess = weights.sum(axis=1) - total
    if np.abs(excess).max() > 1e-5:
        raise InputError(f"{name} must add up to {total}, not {total + excess[np.abs(excess).argmax()]:g}")
    weights[:, 0] -= excess  # or the forces would not add up
    return weights
