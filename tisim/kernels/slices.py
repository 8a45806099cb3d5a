"""One replica's part of storage that many share, made to look like the storage of a single simulation.

Every field of a block for replicas has one more axis in front, and every array holds their parts end to end. The
objects here put the replica into each subscript while a kernel is compiled, so the stages need not know of replicas.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from tisim.backend.language import is_array, subscript, ti
from tisim.kernels.scope import Scope


class _Parts(NamedTuple):
    whole: Any
    replica: Any  # or a field whose first entry names it
    start: Any = None  # of the replica's part, if the whole is an array


class Slice(_Parts):
    """Of a field or an array. It is a tuple so that `ti.static` takes it."""

    def __getitem__(self, index: Any) -> Any:
        if self.start is not None:
            return subscript(self.whole, self.start + index)
        indices = () if index is None else index if isinstance(index, tuple) else (index,)
        replica = subscript(self.replica, 0) if isinstance(self.replica, ti.Field) else self.replica
        return subscript(self.whole, replica, *indices)


@dataclass(frozen=True)
class View:
    """Of a block, a record or a group of fields."""

    whole: Any
    replica: Any

    def __getattr__(self, name: str) -> Any:
        return sliced(getattr(self.whole, name), self.replica)


def sliced(storage: Any, replica: Any) -> Any:
    if isinstance(storage, ti.Field):
        return Slice(storage, replica)
    if isinstance(storage, list):
        return [sliced(part, replica) for part in storage]
    return View(storage, replica) if hasattr(storage, "members") or hasattr(storage, "roster") else storage


def array_places(whole: Scope) -> list[int]:
    """Where in a scope its arrays are. The roster lists their strides in the same places."""
    return [place for place, part in enumerate(whole) if is_array(part)]


def scope_of_replica(whole: Scope, replica: Any, starts: list[Any]) -> Scope:
    start_of = dict(zip(array_places(whole), starts, strict=True))
    return Scope._make(
        Slice(part, replica, start_of[place]) if place in start_of else sliced(part, replica)
        for place, part in enumerate(whole)
    )
