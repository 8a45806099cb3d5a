"""Pairs that do not interact, or only in part."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tisim import checks
from tisim.errors import InputError
from tisim.forces.model import Part, Target
from tisim.kernels.lists.topology import EXCLUDED, NO_MOLECULE
from tisim.system import Selection, as_selection

_MOST_GROUP_PAIRS = 15  # two bits each


class Exclusions(Part):
    """Takes pairs out of every pair term, or weighs them. Add it to a model with `+`.

    Args:
        pairs: atom indices, such as `[(0, 1), (4, 9)]`.
        species: such as `[("A", "B")]`.
        groups: pairs of selections; no atom of the one then feels an atom of the other.
        molecules: True excludes all pairs within a molecule, and a selection those of which both atoms are in it.
        lj: weights of the pairs that are one, two and three of the System's bonds apart, by the shortest path.
            They serve every pair term but Coulomb's, and hold for the nearest image only.
        coulomb: the same for Coulomb terms.
    """

    pairs: NDArray[np.int64]
    species: tuple[tuple[str, str], ...]
    groups: tuple[tuple[Selection, Selection], ...]
    molecules: bool | Selection
    lj: checks.Floats
    coulomb: checks.Floats

    def __init__(
        self,
        *,
        pairs: ArrayLike = (),
        species: Iterable[tuple[str, str]] = (),
        groups: Iterable[tuple[Selection, Selection]] = (),
        molecules: bool | Selection = False,
        lj: ArrayLike = (1, 1, 1),
        coulomb: ArrayLike = (1, 1, 1),
    ) -> None:
        is_flag = isinstance(molecules, bool | np.bool_)
        self._keep(
            pairs=_index_pairs(pairs),
            species=_couples("species", species, "[('A', 'B')]"),
            groups=tuple(
                (as_selection("each of groups", first), as_selection("each of groups", second))
                for first, second in _couples("groups", groups, "[(select(...), select(...))]")
            ),
            molecules=bool(molecules) if is_flag else as_selection("molecules, unless True or False,", molecules),
            lj=checks.finite_array("lj", lj, (3,)),
            coulomb=checks.finite_array("coulomb", coulomb, (3,)),
        )
        # An iterator is spent now, and would make the part again without its pairs.
        given = self._given[1]
        given.update({name: getattr(self, name) for name, value in given.items() if isinstance(value, Iterator)})
        if any(selection.follows for selection in self._selections):
            raise InputError("Exclusions cannot use a region with follow=True")
        if min(*self.lj, *self.coulomb) < 0:
            raise InputError(f"weights cannot be negative, but lj={self.lj} and coulomb={self.coulomb}")

    @property
    def _selections(self) -> list[Selection]:
        within = [] if isinstance(self.molecules, bool) else [self.molecules]
        return [*within, *(selection for pair in self.groups for selection in pair)]


class Excluded:
    """All the Exclusions of a model, worked out for one system."""

    def __init__(self, parts: Sequence[Exclusions], target: Target) -> None:
        self._system = system = target.system
        self.weights = np.array([[1, *_one_triple(parts, name)] for name in ("lj", "coulomb")], np.float64)
        if (self.weights != 1).any() and not len(system.bonds):
            raise InputError("Exclusions has weights for bonded pairs, but the system has no bonds")
        self.pairs = np.concatenate([part.pairs for part in parts] or [np.empty((0, 2), np.int64)])
        if self.pairs.max(initial=0) >= len(system):
            raise InputError(f"Exclusions names atom {self.pairs.max()}, but there are only {len(system)} atoms")

        self.species_interact = np.ones((len(system.labels),) * 2, bool)
        for pair in (pair for part in parts for pair in part.species):
            if not set(pair) <= set(system.labels):
                raise InputError(f"Exclusions names the species {pair}, but there are only {', '.join(system.labels)}")
            a, b = map(system.labels.index, pair)
            self.species_interact[a, b] = self.species_interact[b, a] = False

        groups = [pair for part in parts for pair in part.groups]
        within = [part.molecules for part in parts if part.molecules is not False]
        self.reaches_far = bool(groups) or not self.species_interact.all()
        self.headers = (
            np.column_stack([*_group_bits(groups, target), _molecules(within, target)]) if groups or within else None
        )

    def takes_out(self, i: NDArray[Any], j: NDArray[Any]) -> NDArray[np.bool_]:
        """For each pair of atom indices, whether it is excluded by name, species, group or molecule."""
        types, count = self._system.types, np.int64(len(self._system))
        gone = np.isin(count * np.minimum(i, j) + np.maximum(i, j), np.sort(self.pairs, axis=1) @ (count, 1))
        gone |= ~self.species_interact[types[i], types[j]]
        if self.headers is not None:
            groups, avoided, molecules = self.headers.T
            gone |= (avoided[i] & groups[j] != 0) | ((molecules[i] == molecules[j]) & (molecules[i] != NO_MOLECULE))
        return gone

    def specials(self, depth: int) -> Any:
        """The classes of pairs up to `depth` bonds apart, and the pairs that are excluded by name."""
        if not depth and not len(self.pairs):
            return None
        from scipy import sparse

        from tisim.system.topology import bond_separations

        both_ways = np.unique(np.concatenate([self.pairs, self.pairs[:, ::-1]]), axis=0)
        marks = np.full(len(both_ways), EXCLUDED, np.int8)
        specials = sparse.csr_array((marks, tuple(both_ways.T)), shape=(len(self._system),) * 2)
        if depth:
            specials += bond_separations(self._system, depth)
        specials.sort_indices()
        return specials


def _group_bits(groups: Sequence[tuple[Selection, Selection]], target: Target) -> NDArray[np.int32]:
    """For each atom, the groups that it is in and those that it avoids."""
    if len(groups) > _MOST_GROUP_PAIRS:
        raise InputError(f"a model can exclude at most {_MOST_GROUP_PAIRS} pairs of groups, not {len(groups)}")
    bits = np.zeros((2, len(target.system)), np.int32)
    for number, pair in enumerate(groups):
        for side, selection in enumerate(pair):
            bits[:, target.members(selection)] |= np.array(
                [[1 << 2 * number + side], [1 << 2 * number + 1 - side]], np.int32
            )
    return bits


def _molecules(within: Sequence[bool | Selection], target: Target) -> NDArray[np.int32]:
    system = target.system
    if not within:
        return np.full(len(system), NO_MOLECULE, np.int32)
    if len(within) > 1:
        raise InputError("only one Exclusions of a model can have molecules=; join their selections with |")
    if not system.molecules.any():
        raise InputError("Exclusions(molecules=...) needs a System with molecules=; in this one they are all 0")
    members = True if isinstance(within[0], bool) else target.members(within[0])
    return np.where(members, np.unique(system.molecules, return_inverse=True)[1], NO_MOLECULE).astype(np.int32)


def _one_triple(parts: Sequence[Exclusions], name: str) -> tuple[float, ...]:
    triples = {tuple(getattr(part, name).tolist()) for part in parts} - {(1.0, 1.0, 1.0)}
    if len(triples) > 1:
        raise InputError(f"the model's Exclusions disagree on {name}: {' and '.join(map(str, sorted(triples)))}")
    return triples.pop() if triples else (1.0, 1.0, 1.0)


def _couples(name: str, given: Any, example: str) -> tuple[tuple[Any, Any], ...]:
    couples = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(couple, tuple | list) and len(couple) == 2 for couple in couples):
        raise InputError(f"{name} must be a list of pairs, such as {example}, not {given!r}")
    return tuple((first, second) for first, second in couples)


def _index_pairs(given: Any) -> NDArray[np.int64]:
    listed = given if isinstance(given, np.ndarray) else _couples("pairs", given, "[(0, 1)]")
    pairs = checks.finite_array("pairs", listed if len(listed) else np.empty((0, 2)), (None, 2))
    wrong = (pairs % 1 != 0).any(axis=1) | (pairs < 0).any(axis=1) | (pairs[:, 0] == pairs[:, 1])
    if wrong.any():
        raise InputError(f"each of pairs must be the indices of two different atoms, not {pairs[wrong][0].tolist()}")
    return checks.frozen(pairs.astype(np.int64))
