"""One replica in the shared storage. Its engine can do everything alone, as that of a Simulation does."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from tisim.backend import Backend
from tisim.backend.language import DeviceArray
from tisim.dynamics.roles import Roles
from tisim.engine.device import Loaded
from tisim.engine.engine import Engine
from tisim.engine.faults import Halted
from tisim.engine.launches.queue import Queue
from tisim.engine.loader import Loader
from tisim.engine.session import Session
from tisim.errors import TisimError
from tisim.fields import layout
from tisim.fields.arrays import Parameter, Zeros
from tisim.fields.block import Block
from tisim.fields.frame import Frame
from tisim.fields.pool import pool_of
from tisim.kernels.magnetic.plan import ROUND_BITS
from tisim.kernels.scope import Layout, Observing, Variant
from tisim.kernels.slices import View
from tisim.kernels.stages import Stage
from tisim.replicas.mirror import Row
from tisim.replicas.storage import RECORDS, Storage, capacity_of_replica, slots_for
from tisim.system import System


class Quarters:
    """The storage of so many replicas, which is taken when the first needs it."""

    def __init__(self, count: int, atoms: int) -> None:
        self.count, self._capacity = count, capacity_of_replica(atoms)
        self._storage: Storage | None = None

    def on(self, backend: Backend, check_room: Callable[[int, Layout, int], None]) -> Storage:
        if self._storage is None or self._storage.backend is not backend:
            slots = slots_for(self.count, self._capacity)
            arrangement = layout.layout_for(backend.arch, slots * self._capacity)
            try:
                check_room(slots * self._capacity, arrangement, self.count)
                block = pool_of(backend).take(backend, self._capacity, arrangement, slots)
            except TisimError as error:
                vars(error)["replica"] = None  # it is about all, and not the one that came first
                raise
            self._storage = Storage(backend, block, self.count)
        return self._storage

    def release(self) -> None:
        if self._storage is not None:
            self._storage.release()
        self._storage = None


class Berth(Loader):
    """`noun` is what errors call a replica."""

    def __init__(self, quarters: Quarters, replica: int, noun: str) -> None:
        self._quarters, self.replica, self.noun, self.copies = quarters, replica, noun, quarters.count

    def engine(self, session: Session, device: Backend, system: System, frame: Frame, roles: Roles) -> Engine:
        loaded = _Loaded(device, self._quarters, self.replica, session, system, frame)
        return ReplicaEngine(loaded, session.step, session.clock, roles)


class _Result(NamedTuple):
    storage: Storage
    name: str
    replica: int

    def to_numpy(self) -> NDArray[Any]:
        return np.array(self.storage.result(self.name)[self.replica])


class _BlockPart:
    """Stands in for a block on the host."""

    def __init__(self, storage: Storage, replica: int) -> None:
        self._storage, self._replica = storage, replica
        vars(self).update({name: Row(storage.mirrors[name], replica) for name in RECORDS})
        self.totals, self.history = (_Result(storage, name, replica) for name in ("totals", "history"))

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._storage.block, name)
        if not hasattr(value, "members"):
            return value
        self._storage.choose([self._replica])  # these fields are asked for by the transfer that comes next
        return View(value, vars(self._storage.block.roster)["order"])


class _Loaded(Loaded):
    def __init__(
        self, backend: Backend, quarters: Quarters, replica: int, session: Session, system: System, frame: Frame
    ) -> None:
        self._quarters, self.replica = quarters, replica
        super().__init__(backend, system, session.binding, session.seed, session.ids, session.time, frame)

    def adopt(self, **named: DeviceArray) -> None:
        for name, part in named.items():
            self.storage.put(self.replica, name, part)

    def column_start(self, column: int) -> int:
        return self.replica * self.storage.strides["columns"] + super().column_start(column)

    def _take_block(self) -> None:
        self.storage = self._quarters.on(self.backend, self._check_room)
        self.searches_all_pairs = layout.searches_all_pairs(self.backend.arch, self.count * self.storage.count)
        self.block = cast(Block, _BlockPart(self.storage, self.replica))
        self.release = functools.partial(self.storage.leave, self.replica)
        self.arrays = self.storage.arrays

    def _load_tables(self, parameters: Sequence[Sequence[Parameter]]) -> None:
        self.storage.put_tables(self.replica, parameters)

    def _bind(self, stages: tuple[Stage, ...], variant: Variant, given: dict[str, DeviceArray]) -> Callable[[], None]:
        names = {id(array): name for name, array in self.arrays.items()}
        sources = {name: names[id(array)] for name, array in given.items()}
        return self.storage.launcher(self.replica, stages, variant, sources, is_large=self.passes.is_molecular)

    def _allocate(self, **named: Zeros) -> None:
        for name, zeros in named.items():
            self.storage.clear(self.replica, name, zeros)

    def _discard(self, *names: str) -> None:
        """The other replicas still need the arrays."""


class ReplicaEngine(Engine):
    """It can be sent ahead with others. Asked for that work afterwards, it finds it done, and only takes the result."""

    _loaded: _Loaded
    _ahead: Queue | None = None
    _rest: Callable[[], object] | None = None  # of the set-up that it was sent ahead for
    is_reported = False  # ahead, likewise
    starts_ahead = False

    @property
    def storage(self) -> Storage:
        return self._loaded.storage

    @property
    def replica(self) -> int:
        return self._loaded.replica

    @property
    def kernels(self) -> Hashable:
        """Equal for replicas that can share launches."""
        loaded = self._loaded
        return loaded.frame.geometry, loaded.features, loaded.terms, loaded.destinations

    @property
    def steps_left(self) -> int:
        """Of those that it was sent ahead for; none if it has stopped."""
        status = self._loaded.status
        return 0 if self.has_stopped else int(status["steps"] - status["step"])

    @property
    def is_listed(self) -> bool:
        return self._is_listed

    @property
    def is_setting_up(self) -> bool:
        return self._rest is not None

    @property
    def has_stopped(self) -> bool:
        return bool(self._loaded.status["fault"] or self._loaded.status["cut_short"])

    @property
    def demand(self) -> tuple[int, int, int]:
        """The launches of the replica with the largest serve all the others."""
        status, per_launch = self._loaded.status, self._loaded.block.layout.rounds_per_launch
        substeps, rounds = divmod(status["spin_plan"][0], 1 << ROUND_BITS)
        return substeps * -(-rounds // per_launch), status["colours"][0], status["builds"]

    def send_ahead(self, steps: int, evaluation: Queue | None = None) -> None:
        """For steps, or for the phases of an `evaluation` that moves nothing."""
        self._ahead = evaluation or self._queue
        assert self._ahead is not None
        self._begin(self._ahead, steps, is_stepping=evaluation is None)

    def list_ahead(self) -> None:
        self.send_ahead(1, self._listing_queue())
        self._rest = self.listed

    def start(self, stepping: Queue, priming: Queue) -> None:
        if self.starts_ahead:
            self.send_ahead(1, priming)
            self._rest = functools.partial(super().start, stepping, priming)
        else:
            super().start(stepping, priming)

    def finish_set_up(self) -> None:
        """After a failure it is as if it had not begun, so whoever needs it next meets the error, and explains it."""
        rest, self._rest = self._rest, None
        assert rest is not None
        try:
            rest()
        except (Halted, TisimError):
            self._is_listed = False

    def launch(self, steps: int) -> None:
        assert self._ahead is not None
        self._ahead.launch(steps)

    def look(self) -> None:
        """After launches. A fault is kept for whoever takes the result."""
        assert self._ahead is not None
        self._look(self._ahead)
        if not self.has_stopped:
            self._clear_the_way()

    def report(self, forces: Observing = Observing.ALL) -> None:
        if not self.is_reported:
            super().report(forces)

    def _run(self, queue: Queue, steps: int, *, is_stepping: bool) -> None:
        if self._ahead is None:
            super()._run(queue, steps, is_stepping=is_stepping)
        else:
            self._ahead = None
            self._clear_the_way()
