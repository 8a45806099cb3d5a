"""The device storage that replicas share, and the launches on it."""

import contextlib
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tisim.backend import Backend
from tisim.backend.language import DeviceArray, ti
from tisim.engine.device import compiled
from tisim.errors import InputError
from tisim.fields import arrays, layout
from tisim.fields.block import Block
from tisim.fields.pool import pool_of
from tisim.kernels import transfer
from tisim.kernels.report import MOST_TERMS
from tisim.kernels.scope import Scope, Variant
from tisim.kernels.stages import Stage
from tisim.replicas.mirror import Mirror

RECORDS = ("status", "settings", "baths", "fire", "grid", "medium")
MOST_REPLICAS = 2**15  # software Vulkan could not copy a longer roster
_MOST_PLACES = 2**26  # for atoms in all; a stage's threads are counted in 32 bits
_SMALLEST_CAPACITY = 256
_ALIGNMENT = 32
_HEAD = arrays.head_words(MOST_TERMS)
_GROWTH = 1.15


def capacity_of_replica(atoms: int) -> int:
    return _size_class(atoms, _SMALLEST_CAPACITY)


def slots_for(count: int, capacity: int) -> int:
    return _size_class(count, max(1, layout.SMALLEST_CAPACITY // capacity))


def check_fits(count: int, atoms: int) -> None:
    if count > MOST_REPLICAS:
        raise InputError(f"there can be {MOST_REPLICAS:,} replicas, not {count:,}")
    if (places := count * capacity_of_replica(atoms)) > _MOST_PLACES:
        raise InputError(f"{count:,} replicas of {atoms:,} atoms need {places:,} places; the limit is {_MOST_PLACES:,}")


def _size_class(number: int, smallest_step: int) -> int:
    step = max(smallest_step, (1 << (number - 1).bit_length()) // 8)
    return -(-number // step) * step


@dataclass
class _Kernel:
    launch: Callable[[], None] | None = None  # until an array is replaced


class Storage:
    """Holds a block until it is released or collected.

    Each array holds the replicas' parts a stride apart. The model's tables are the exception: there each replica has
    only a head of constants, whose starts lead to tables that equal replicas share, and so keep in the cache.
    """

    def __init__(self, backend: Backend, block: Block, count: int) -> None:
        self.backend, self.block, self.count = backend, block, count
        self.release = weakref.finalize(self, pool_of(backend).give_back, block)
        self.arrays: dict[str, DeviceArray] = {}
        self.strides = {"tables": _HEAD}
        self._traffic = _Traffic()
        self.mirrors = {name: Mirror(getattr(self.block, name), count, self._traffic.look) for name in RECORDS}
        self._kernels: dict[tuple[tuple[Stage, ...], Variant], _Kernel] = {}
        self._results: dict[str, NDArray[Any]] = {}
        self._bodies: dict[bytes, int] = {}  # where each set of tables starts
        self._users: set[int] = set()
        self._chosen: Sequence[int] = ()
        self._is_joint = False

    def choose(self, replicas: Sequence[int]) -> None:
        """Launches are then for these, and transfers for the first."""
        if replicas != self._chosen:
            self._chosen = replicas
            self._traffic.look()
            order = np.pad(replicas, (0, self.block.slots - len(replicas)))
            strides = [self.strides.get(name, 0) for name in Scope._fields]
            self.block.roster.set(count=len(replicas), order=order, strides=strides)
            self.block.roster.push()

    @contextlib.contextmanager
    def together(self, replicas: Sequence[int]) -> Iterator[None]:
        """Within this, any replica's launch is for all of these."""
        self.choose(replicas)
        self._is_joint = True
        try:
            yield
        finally:
            self._is_joint = False

    def launcher(
        self, replica: int, stages: tuple[Stage, ...], variant: Variant, sources: dict[str, str], *, is_large: bool
    ) -> Callable[[], None]:
        """`sources` names the array that is given for each of the variant's."""
        variant, alone = replace(variant, block=self.block), [replica]
        kernel = self._kernels.setdefault((stages, variant), _Kernel())

        def launch() -> None:
            if not self._is_joint:
                self.choose(alone)
            if not self._traffic.is_launching:
                for mirror in self.mirrors.values():
                    mirror.before_launch(self._chosen)
                self._results.clear()
                self._traffic.is_launching = True
            if kernel.launch is None:
                kernel.launch = compiled(
                    stages, variant, {name: self.arrays[source] for name, source in sources.items()}, is_large=is_large
                )
            kernel.launch()

        return launch

    def result(self, name: str) -> NDArray[Any]:
        """A field of the block that only the device writes, for all replicas."""
        self._traffic.look()
        if name not in self._results:
            self._results[name] = getattr(self.block, name).to_numpy()
        return self._results[name]

    def put(self, replica: int, name: str, part: DeviceArray) -> None:
        length = part.shape[0]
        stride = self._stride_for(name, part.dtype, length)
        self._copy(part, length, self.arrays[name], replica * stride, length)

    def clear(self, replica: int, name: str, part: arrays.Zeros) -> None:
        stride = self._stride_for(name, part.dtype, max(part.length, 1))
        transfer.clear_part(self.arrays[name], replica * stride, part.length)

    def put_tables(self, replica: int, parameters: Sequence[Sequence[arrays.Parameter]]) -> None:
        packed = arrays.pack_tables(self.block, parameters)
        head, body = np.split(packed, [arrays.head_words(len(parameters))])
        if (key := body.tobytes()) not in self._bodies:
            start = self.count * _HEAD + sum(map(self._room_for, self._bodies))
            have = self.arrays["tables"].shape[0] if "tables" in self.arrays else 0
            if (needed := start + self._room_for(key)) > have:
                self._grow("tables", self.block.real, max(needed, int(_GROWTH * have)), have, have)
            self._write_tables(start, body)
            self._bodies[key] = start
        starts = arrays.table_places(parameters)
        head.view(self.block.types.fraction)[starts] += self._bodies[key] - len(head) - replica * _HEAD
        self._write_tables(replica * _HEAD, head)
        self._users.add(replica)

    def leave(self, replica: int) -> None:
        self._users.discard(replica)
        if not self._users:
            self._bodies.clear()

    def _stride_for(self, name: str, dtype: Any, length: int) -> int:
        """The other replicas' parts are kept, even if the array must grow: they may be in the middle of a step."""
        if length > (stride := self.strides.get(name, 0)):
            wider = -(-max(length, int(_GROWTH * stride)) // _ALIGNMENT) * _ALIGNMENT
            self._grow(name, dtype, self.count * wider, stride, wider)
            self.strides[name], self._chosen = wider, ()
        return self.strides[name]

    def _room_for(self, body: bytes) -> int:
        return -(-len(body) // (_ALIGNMENT * int(np.dtype(self.block.types.real).itemsize))) * _ALIGNMENT

    def _write_tables(self, start: int, values: NDArray[Any]) -> None:
        if len(values):
            transfer.copy_parts(values, len(values), self.arrays["tables"], start, len(values))

    def _grow(self, name: str, dtype: Any, length: int, old_stride: int, stride: int) -> None:
        grown = arrays.device_array(dtype, length, f"the {name.replace('_', ' ')} of {self.count:,} replicas")
        if name in self.arrays:
            self._copy(self.arrays[name], old_stride, grown, 0, stride)
        self.arrays[name] = grown
        for kernel in self._kernels.values():
            kernel.launch = None

    @staticmethod
    def _copy(source: DeviceArray, source_stride: int, target: DeviceArray, first: int, stride: int) -> None:
        transfer.copy_parts(source, source_stride, target, first, stride)
        ti.sync()  # the source is about to be freed


class _Traffic:
    """Whether the host has neither read nor written since the last launch."""

    is_launching = False

    def look(self) -> None:
        self.is_launching = False
