"""A few named values that the host and the device exchange in one copy."""

import functools
import math
from typing import Any

import numpy as np

from tisim.backend.language import ti
from tisim.kernels import transfer

TAICHI_TYPES = {np.int32: ti.i32, np.int64: ti.i64, np.float32: ti.f32, np.float64: ti.f64}


Shapes = dict[str, tuple[int, ...]]


def dense(builder: Any, shape: tuple[int, ...]) -> Any:
    """The node on which to place fields of this shape."""
    return builder.dense(ti.axes(*range(len(shape))), shape)


class Numbers:
    """The host's side of a record: it uses `record["name"]` and `set`, between `pull` and `push`."""

    def __init__(self, dtype: Any, shapes: Shapes) -> None:
        self.dtype, self.shapes = dtype, shapes
        self.size = sum(map(math.prod, shapes.values()))
        self._flat = np.zeros(self.size, dtype)
        self._named = self._flat.view([(name, dtype, shape) for name, shape in shapes.items()])

    def __getitem__(self, name: str) -> Any:
        return self._named[name][0].tolist()

    def as_dict(self) -> dict[str, Any]:
        return {name: self[name] for name in self._named.dtype.names or ()}

    def set(self, **values: Any) -> None:
        for name, value in values.items():
            self._named[name] = value

    def set_entry(self, name: str, index: int, value: float) -> None:
        self._named[name][0, index] = value

    def clear(self) -> None:
        self._flat[:] = 0


class Record(Numbers):
    """Kernels use `record.name[None]` for `values`, which are scalars, vectors or matrices, and `record.name[k]` for
    `tables`. Only a table can take an index that is not known when compiling.

    With `slots`, every field has that axis in front, for replicas.
    """

    def __init__(self, builder: Any, dtype: Any, values: Shapes, tables: Shapes | None = None, slots: int = 0) -> None:
        tables, front = tables or {}, (slots,) if slots else ()
        super().__init__(dtype, values | tables)
        self.members: list[Any] = []  # a scalar field for each number of the values
        # Each node that a kernel touches takes milliseconds to compile, cached or not, so fields share them.
        node_for = functools.cache(lambda shape: dense(builder, front + shape))
        for name, shape in values.items():
            field = (ti.field, ti.Vector.field, ti.Matrix.field)[len(shape)](*shape, TAICHI_TYPES[dtype])
            node_for(()).place(field)
            setattr(self, name, field)
            self.members += [field.get_scalar_field(*index) for index in np.ndindex(shape)] if shape else [field]
        # Taichi warns of a longer unrolled loop.
        self.some_members = [range(len(self.members))[k : k + 32] for k in range(0, len(self.members), 32)]
        by_shape: dict[tuple[int, ...], list[Any]] = {}  # each table, with its place among the numbers
        size = len(self.members)
        for name, shape in tables.items():
            field = ti.field(TAICHI_TYPES[dtype])
            node_for(shape).place(field)
            setattr(self, name, field)
            by_shape.setdefault(shape, []).append([field, size])
            size += math.prod(shape)
        self.tables = [list(alike) for alike in by_shape.items()]

    def push(self) -> None:
        transfer.copy_record(self, self._flat, True)

    def pull(self) -> None:
        transfer.copy_record(self, self._flat, False)
