"""Which atoms a selection holds in the course of a simulation."""

import warnings
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from tisim.system import Selection, System

Mask = NDArray[np.bool_]


class Members:
    """A region keeps the atoms that it held when it was first used, unless it follows them.

    Indices and masks stay with their atoms, through insertions and deletions, while a model or dynamics uses them.
    """

    def __init__(self, kept: dict[Selection, Mask] | None = None) -> None:
        self._kept = kept or {}

    def of_leaf(self, leaf: Selection, system: Callable[[], System]) -> Mask:
        if leaf not in self._kept:
            mask = leaf.mask(system())
            if leaf.follows or leaf._is_by_species:
                return mask
            if not mask.any():
                warnings.warn(f"{leaf!r} holds no atom", stacklevel=1)
            self._kept[leaf] = mask
        return self._kept[leaf]

    def of(self, selection: Selection, system: Callable[[], System]) -> Mask:
        return selection._combined(lambda leaf: self.of_leaf(leaf, system))

    def for_reading(self, selection: Selection, system: Callable[[], System]) -> Mask:
        """Indices and masks mean the atoms' present places."""
        return selection._combined(lambda leaf: self.of_leaf(leaf, system) if leaf._is_region else leaf.mask(system()))

    def carried(self, staying: Mask, added: System | None, in_use: Iterable[Selection]) -> "Members":
        """After only some atoms have stayed, and others have been added at the end."""
        used = {leaf for selection in in_use for leaf in selection._leaves()}

        def of_added(leaf: Selection) -> Mask:
            return leaf.mask(added) if added and leaf._is_region else np.zeros(len(added) if added else 0, bool)

        lasting = (leaf for leaf in self._kept if leaf._is_region or leaf in used)
        return Members({leaf: np.concatenate([self._kept[leaf][staying], of_added(leaf)]) for leaf in lasting})

    def copy(self) -> "Members":
        return Members(dict(self._kept))
