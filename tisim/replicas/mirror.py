"""The host's copy of a record of all replicas, so that many pushes or pulls cost one transfer."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tisim.fields.record import Numbers, Record
from tisim.kernels import transfer


class Mirror:
    """A row is stale after a launch, and unsent after a push. There are never both kinds at once."""

    def __init__(self, record: Record, count: int, on_access: Callable[[], None]) -> None:
        self.record, self._on_access = record, on_access
        self._rows = np.zeros((count, record.size), record.dtype)
        self._stale: set[int] = set()
        self._unsent: set[int] = set()

    def row(self, replica: int) -> NDArray[Any]:
        self._copy(self._stale, to_device=False)
        self._on_access()
        return self._rows[replica : replica + 1]

    def write(self, replica: int, numbers: NDArray[Any]) -> None:
        self.row(replica)[:] = numbers
        self._unsent.add(replica)

    def before_launch(self, replicas: Sequence[int]) -> None:
        self._copy(self._unsent, to_device=True)
        self._stale.update(replicas)

    def _copy(self, rows: set[int], *, to_device: bool) -> None:
        if rows:
            span = self._rows[min(rows) : max(rows) + 1]
            transfer.copy_records(self.record, min(rows), len(span), span.ravel(), to_device)
            rows.clear()


class Row(Numbers):
    """One replica's record, as the engine knows records."""

    def __init__(self, mirror: Mirror, replica: int) -> None:
        super().__init__(mirror.record.dtype, mirror.record.shapes)
        self._mirror, self._replica = mirror, replica

    def push(self) -> None:
        self._mirror.write(self._replica, self._flat)

    def pull(self) -> None:
        self._flat[:] = self._mirror.row(self._replica)
