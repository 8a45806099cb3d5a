"""All the state of one simulation, on the host until it is needed on the device."""

import copy
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tisim import backend
from tisim.dynamics.dynamics import Dynamics, check_combination, freedoms_of
from tisim.dynamics.fixed import held_axes
from tisim.engine import instability
from tisim.engine.clock import Clock
from tisim.engine.device import Loaded
from tisim.engine.engine import Engine, Halted
from tisim.engine.reading import Reading
from tisim.errors import InputError, InstabilityError
from tisim.forces.binding import bind_model
from tisim.forces.model import Model, Target
from tisim.kernels.report import Column
from tisim.kernels.stages import Fault
from tisim.system import Selection, System


class Session:
    """Any edit unloads the device, so what follows is what a fresh simulation of the edited system would do."""

    def __init__(self, system: System, model: Model, seed: int) -> None:
        self.seed, self.step, self.clock = seed, 0, Clock()
        self.dynamics: Dynamics | None = None
        self.held: NDArray[np.bool_] | None = None  # the axes that the dynamics fixes
        self._members: dict[Selection, NDArray[np.bool_]] = {}
        self._engine: Engine | None = None
        self._reading: Reading | None = None
        self._snapshot: System | None = None
        self._refusal = ""
        self.replace(system, model)

    @property
    def time(self) -> float:
        return self.clock.time_at(self.step)

    @property
    def engine(self) -> Engine:
        self._check_open()
        if self._engine is None:
            loaded = Loaded(backend.current(), self.base, self.binding, self.seed)
            self._engine = Engine(loaded, self.step, self.clock)
        return self._engine

    def members(self, selection: Selection, system: System | None = None) -> NDArray[np.bool_]:
        """A selection keeps the atoms that it had when this simulation first used it."""
        if selection not in self._members:
            self._members[selection] = selection.mask(self.snapshot() if system is None else system)
            if not self._members[selection].any():
                warnings.warn(f"{selection!r} holds no atom", stacklevel=1)
        return self._members[selection]

    def replace(self, system: System, model: Model) -> None:
        self._check_open()
        binding = bind_model(model, Target(system, lambda selection: self.members(selection, system)))
        self._unload()
        self.base, self.model, self.binding = system, model, binding  # `base` is the system as it was loaded
        self.magnetic_atoms = int(system.moments.any(axis=1).sum())
        self.freedoms = freedoms_of(self.dynamics, model, self.held, len(system))

    def edit(self, **changes: Any) -> None:
        self._check_open()
        self.replace(self.snapshot().replace(**changes), self.model)

    def renumber(self, step: int) -> None:
        self.edit()
        self.clock, self.step = Clock(step, self.time, self.clock.dt), step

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
        if not isinstance(dynamics, Dynamics):
            raise InputError(f"expected a Dynamics, such as Dynamics(dt=1 * ts.fs), not {dynamics!r}")
        held = held_axes(dynamics.fixed, self.members)
        check_combination(dynamics, self.model, held)
        if self.model.magnetic and not self.magnetic_atoms:
            warnings.warn(f"no atom has a moment, so the magnetic terms of {self.model!r} do nothing", stacklevel=4)
        # Under an equal dynamics they are at rest already, unless velocities have been assigned since.
        if held is not None and (dynamics != self.dynamics or self.base.velocities[held].any()):
            self._stop(held)
        self.dynamics, self.held, self.clock = dynamics, held, self.clock.with_dt(dynamics.dt, self.step)
        self.freedoms = freedoms_of(dynamics, self.model, held, len(self.base))

    def advance(self, steps: int) -> None:
        assert self.dynamics is not None
        engine = self.engine
        self._reading = self._snapshot = None
        try:
            try:
                engine.use(self.dynamics, self.clock, self.held)
                engine.advance(steps)
            finally:
                self.step = engine.step
        except Halted as halted:
            raise self._explain(halted, self.dynamics.dt) from None

    def _stop(self, held: NDArray[np.bool_]) -> None:
        if self.snapshot().velocities[held].any():
            self.edit(velocities=np.where(held, 0, self.snapshot().velocities))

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
