"""All the state of one simulation, on the host until it is needed on the device."""

import copy
import warnings
from typing import Any

import numpy as np

from tisim import backend
from tisim.dynamics.dynamics import Dynamics, check_combination, conserves_momentum
from tisim.engine import instability
from tisim.engine.device import Loaded, frame_of
from tisim.engine.engine import Engine, Halted
from tisim.engine.reading import Reading
from tisim.errors import InputError, InstabilityError
from tisim.forces.model import Model, prepare
from tisim.kernels.report import Column
from tisim.kernels.stages import Fault
from tisim.system import System


class Session:
    """Any edit unloads the device, so what follows is what a fresh simulation of the edited system would do."""

    def __init__(self, system: System, model: Model, seed: int) -> None:
        self.seed, self.step = seed, 0
        self.dynamics: Dynamics | None = None
        self._epoch = (0, 0.0)  # a step, and its time; multiplying from there keeps rounding out of the clock
        self._engine: Engine | None = None
        self._reading: Reading | None = None
        self._snapshot: System | None = None
        self._refusal = ""
        self.replace(system, model)

    @property
    def time(self) -> float:
        step, time = self._epoch
        return time + (self.step - step) * (self.dynamics.dt if self.dynamics else 0.0)

    @property
    def freedoms(self) -> int:
        return 3 * len(self.base) - 3 * bool(self.dynamics and conserves_momentum(self.dynamics))

    @property
    def engine(self) -> Engine:
        self._check_open()
        if self._engine is None:
            self._engine = Engine(Loaded(backend.current(), self.base, self._terms, self.seed), self.step)
        return self._engine

    def replace(self, system: System, model: Model) -> None:
        self._check_open()
        terms = prepare(model, system)
        frame_of(system, terms)  # refuses an impossible box now
        self._unload()
        self.base, self.model, self._terms = system, model, terms  # `base` is the system as it was loaded
        self.magnetic_atoms = int(system.moments.any(axis=1).sum())

    def edit(self, **changes: Any) -> None:
        self._check_open()
        self.replace(self.snapshot().replace(**changes), self.model)

    def renumber(self, step: int) -> None:
        self.edit()
        self._epoch, self.step = (step, self.time), step

    def close(self) -> None:
        self._unload()
        self._refusal = "this Simulation is closed"

    def frozen(self) -> "Session":
        """A copy that keeps the present state whatever happens next."""
        self.reading().detach()
        self.snapshot()
        sample = copy.copy(self)
        sample._engine, sample._refusal = None, "a sample cannot be changed; assign to sim.state instead"
        return sample

    def snapshot(self) -> System:
        if self._snapshot is None:
            changes = {}
            if self._engine is None:
                self._check_open()
            elif self._engine.moved_atoms or self._engine.moved_spins:
                reading = self._unchecked_reading()
                if self._engine.moved_atoms:
                    changes["positions"] = self._engine.loaded.positions()
                    changes["velocities"] = reading.per_atom(Column.VELOCITY, 3)
                if self._engine.moved_spins:
                    changes["moments"] = reading.per_atom(Column.MOMENT, 3)
            self._snapshot = self.base.replace(**changes)
        return self._snapshot

    def reading(self) -> Reading:
        reading = self._unchecked_reading()
        if not np.isfinite(reading.totals).all():
            raise instability.non_finite(self.step, self.snapshot(), self.model, reading)
        return reading

    def use(self, dynamics: Dynamics) -> None:
        """Checks a dynamics, and makes it the one that sets the clock and the degrees of freedom."""
        self._check_open()
        check_combination(dynamics, self.model)
        if self.model.magnetic and not self.magnetic_atoms:
            warnings.warn(f"no atom has a moment, so the magnetic terms of {self.model!r} do nothing", stacklevel=4)
        if self.dynamics is None or dynamics.dt != self.dynamics.dt:
            self._epoch = (self.step, self.time)
        self.dynamics = dynamics

    def advance(self, steps: int) -> None:
        assert self.dynamics is not None
        engine = self.engine
        self._reading = self._snapshot = None
        try:
            try:
                engine.use(self.dynamics)
                engine.advance(steps)
            finally:
                self.step = engine.step
        except Halted as halted:
            raise self._explain(halted, self.dynamics.dt) from None

    def _explain(self, halted: Halted, dt: float) -> InstabilityError:
        if not np.isfinite(self._unchecked_reading().total(Column.VELOCITY, 3)).all():
            self.engine.forgive_owed_kick()
            self._reading = None
        reading = self._unchecked_reading()
        if halted.fault is Fault.PRECESSES_TOO_FAST:
            return instability.precesses_too_fast(self.step, self.model, reading, halted.atom, dt)
        limit = self.engine.loaded.frame.longest_move
        return instability.moves_too_far(self.step, self.snapshot(), self.model, reading, halted.atom, dt, limit)

    def _unchecked_reading(self) -> Reading:
        if self._reading is None:
            self._reading = Reading(self.engine)
        return self._reading

    def _unload(self) -> None:
        if self._engine is not None:
            self._engine.release()
        self._engine = self._reading = self._snapshot = None

    def _check_open(self) -> None:
        if self._refusal:
            raise InputError(self._refusal)
