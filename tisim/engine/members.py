"""Which atoms a selection holds in the course of a simulation."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from tisim.errors import warn
from tisim.system import Selection, System

Mask = NDArray[np.bool_]


@dataclass
class Members:
    """A region keeps the atoms that it held when it was first used, unless it follows them.

    Indices and masks stay with their atoms, through insertions and deletions, while a model or dynamics uses them.
    """

    acting: dict[Selection, Mask] = field(default_factory=dict)
    only_read: dict[Selection, Mask] = field(default_factory=dict)  # apart, so that reading changes no trajectory
    labels: frozenset[str] = frozenset()  # every species that there has been

    def of_leaf(self, leaf: Selection, system: Callable[[], System]) -> Mask:
        if leaf._is_by_species and "labels" in vars(leaf) and self.labels >= set(vars(leaf)["labels"]):
            return np.isin(system().species, vars(leaf)["labels"])
        if leaf.follows or leaf._is_by_species:
            return leaf.mask(system())
        if leaf not in self.acting:
            self.acting[leaf] = leaf.mask(system())
            if not self.acting[leaf].any():
                warn(f"{leaf!r} holds no atom")
        return self.acting[leaf]

    def of(self, selection: Selection, system: Callable[[], System]) -> Mask:
        return selection._combined(lambda leaf: self.of_leaf(leaf, system))

    def for_reading(self, selection: Selection, system: Callable[[], System]) -> Mask:
        def of_leaf(leaf: Selection) -> Mask:
            if leaf in self.acting or leaf.follows or leaf._is_by_species:
                return self.of_leaf(leaf, system)
            if leaf._is_region and leaf not in self.only_read:
                self.only_read[leaf] = leaf.mask(system())
            return self.only_read[leaf] if leaf._is_region else leaf.mask(system())

        return selection._combined(of_leaf)

    def carried(self, staying: Mask, added: System | None, in_use: Iterable[Selection]) -> "Members":
        """After only some atoms have stayed, and others have been added at the end."""
        used = {leaf for selection in in_use for leaf in selection._leaves()}

        def of_added(leaf: Selection) -> Mask:
            return leaf.mask(added) if added and leaf._is_region else np.zeros(len(added) if added else 0, bool)

        def moved(masks: dict[Selection, Mask]) -> dict[Selection, Mask]:
            lasting = (leaf for leaf in masks if leaf._is_region or leaf in used)
            return {leaf: np.concatenate([masks[leaf][staying], of_added(leaf)]) for leaf in lasting}

        return Members(moved(self.acting), moved(self.only_read), self.labels)

    def for_system(self, system: System) -> "Members":
        """A copy, so that a change that is refused leaves no trace."""
        return replace(self, acting=dict(self.acting), labels=self.labels | set(system.labels))
