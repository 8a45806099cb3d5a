"""A few named values that the host and the device exchange in one copy."""

from typing import Any

import numpy as np

from tisim.backend.language import ti
from tisim.kernels import transfer

TAICHI_TYPES = {np.int32: ti.i32, np.int64: ti.i64, np.float32: ti.f32, np.float64: ti.f64}


class Record:
    """Kernels use `record.name[None]`. The host uses `record["name"]`, between `pull` and `push`."""

    def __init__(self, builder: Any, dtype: Any, shapes: dict[str, tuple[int, ...]]) -> None:
        self.members: list[Any] = []  # a scalar field for each number
        for name, shape in shapes.items():
            make = (ti.field, ti.Vector.field, ti.Matrix.field)[len(shape)]
            field = make(*shape, TAICHI_TYPES[dtype])
            builder.place(field)
            setattr(self, name, field)
            self.members += [field.get_scalar_field(*index) for index in np.ndindex(shape)] if shape else [field]
        # Taichi warns of a longer unrolled loop.
        self.places = [range(len(self.members))[first : first + 32] for first in range(0, len(self.members), 32)]
        self._flat = np.zeros(len(self.members), dtype)
        self._named = self._flat.view([(name, dtype, shape) for name, shape in shapes.items()])

    def __getitem__(self, name: str) -> Any:
        return self._named[name][0].tolist()

    def set(self, **values: Any) -> None:
        for name, value in values.items():
            self._named[name] = value

    def clear(self) -> None:
        self._flat[:] = 0

    def push(self) -> None:
        transfer.write_record(self, self._flat)

    def pull(self) -> None:
        transfer.read_record(self, self._flat)
