"""All the state of one simulation, on the host until it is needed on the device."""

import copy
import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tisim import backend
from tisim.backend import Backend
from tisim.checks import Floats, frozen
from tisim.dynamics import Dynamics, combinations
from tisim.dynamics.dynamics import moving_components, thermostats_of
from tisim.dynamics.plan import targets_of
from tisim.dynamics.roles import Roles, roles_for
from tisim.engine import instability
from tisim.engine.baths import BathState, ElectronState
from tisim.engine.clock import Clock
from tisim.engine.device import frame_on
from tisim.engine.engine import Engine
from tisim.engine.faults import Halted
from tisim.engine.image import DeviceImage, signature_of
from tisim.engine.loader import Loader
from tisim.engine.members import Members
from tisim.engine.reading import Reading
from tisim.errors import InputError, InstabilityError
from tisim.fields.frame import Frame
from tisim.forces.binding import bind_model
from tisim.forces.model import Model, Target
from tisim.kernels.report import Column
from tisim.kernels.scope import Observing
from tisim.kernels.stages import Fault
from tisim.schedules import Scaled
from tisim.system import System

_SCHEDULE_SAMPLES = 1000


class Session:
    """Any edit unloads the device, so what follows is what a fresh simulation of the edited system would do."""

    def __init__(
        self,
        system: System,
        model: Model,
        seed: int,
        members: Members | None = None,
        *,
        any_box: bool = False,
        loader: Loader | None = None,
    ) -> None:
        self._any_box, self.loader = any_box, loader or Loader()
        self.seed, self.step, self.clock, self.baths = seed, 0, Clock(), BathState()
        self.draws = 0  # of velocities
        self.stride = 1  # steps that take a fraction of a second
        self.origin: Path | None = None  # the checkpoint that it was loaded from
        self.dynamics: Dynamics | None = None
        self.ids, self.next_id = frozen(np.arange(len(system))), len(system)
        self.members = members or Members()
        self._engine: Engine | None = None
        self._reading: Reading | None = None
        self._snapshot: System | None = None
        self._parked: DeviceImage | None = None
        self._refusal = ""
        self.replace(system, model)

    @property
    def time(self) -> float:
        return self.clock.time_at(self.step)

    @property
    def freedoms(self) -> int:
        return self.freedoms_with(self.held)

    @property
    def is_ready(self) -> bool:
        """To step, with nothing to set up."""
        return self._engine is not None and self._engine.is_ready

    @property
    def is_read(self) -> bool:
        return self._reading is not None

    @property
    def engine(self) -> Engine:
        self.check_open()
        if self._engine is None:
            device = backend.current()
            saved, self._parked = self._parked, None
            if saved and saved.signature == signature_of(device, len(self.base)):
                self._load(device, self.base.replace(box=saved.first_box), saved.frame)
                self._restore(saved)
            else:
                moving, copies = moving_components(self.dynamics), self.loader.copies
                frame = frame_on(device, self.base, self.binding, moving, any_box=self._any_box, copies=copies)
                self._load(device, self.base, frame)
        assert self._engine is not None
        return self._engine

    def freedoms_with(self, held: NDArray[np.bool_] | None) -> int:
        free = 3 * len(self.base) if held is None and not self.binding.rig else round(self.atom_freedoms(held).sum())
        return int(free) - self._conserved_axes(held)

    def atom_freedoms(self, held: NDArray[np.bool_] | None) -> Floats:
        axes = 3 if held is None else (~held).sum(axis=1)
        return np.asarray(axes * (self.base.masses > 0) - self.binding.rig.constraint_shares(held))

    def replace(self, system: System, model: Model, members: Members | None = None) -> None:
        """Changes nothing if it raises."""
        self.check_open()
        members = (members or self.members).for_system(system)
        binding = bind_model(model, Target(system, lambda selection: members.of(selection, lambda: system)))
        self.loader.check_model(model, binding)
        try:
            dynamics, roles = self.dynamics, self._roles_in(self.dynamics, model, system, members)
        except InputError:  # the last dynamics no longer fits; running it again will say why
            dynamics, roles = None, self._roles_in(None, model, system, members)
        self._unload()
        self.base, self.model, self.binding = system, model, binding  # `base` is the system as it was loaded
        self.box: Floats | None = system.box
        self.members, self.dynamics = members, dynamics
        electrons = self.baths.electrons if dynamics else None
        self.baths = dataclasses.replace(self.baths, modulus=None, electrons=electrons)  # it may be another material
        self._adopt(roles)
        self.magnetic_atoms = int(system.moments.any(axis=1).sum())

    def edit(self, **changes: Any) -> None:
        self.check_open()
        self.replace(self.snapshot().replace(**changes), self.model)

    def image(self) -> DeviceImage | None:
        return self._parked if self._engine is None else self._engine.captured(self.base.box)

    def rest(self) -> None:
        """Gives the device storage back, and changes nothing else."""
        if self._engine is not None:
            saved = self.image()
            self.reload()
            self.park(saved)

    def park(self, saved: DeviceImage | None) -> None:
        """The next loading goes on from this image of the present state, if the backend is the one that made it."""
        self._parked = saved if self.loader.keeps_images else None

    def take_up(self, dynamics: Dynamics | None, **state: Any) -> None:
        """Gives a new session the state of a saved one."""
        vars(self).update(state, dynamics=dynamics)
        self._adopt(self._roles_in(dynamics, self.model, self.base, self.members))

    def renumber(self, step: int) -> None:
        self.edit()
        self.clock, self.step = dataclasses.replace(self.clock, step=step, time=self.time), step

    def close(self, refusal: str = "this Simulation is closed") -> None:
        self._unload()
        self._refusal = refusal

    def frozen(self) -> "Session":
        """A copy that keeps the present state whatever happens next."""
        self.reading().detach()
        self.snapshot()
        sample = copy.copy(self)
        sample._engine = sample._parked = None
        sample._refusal = "a sample cannot be changed; assign to sim.state instead"
        return sample

    def snapshot(self) -> System:
        if self._snapshot is None:
            changes: dict[str, Any] = {} if self.box is self.base.box else {"box": self.box}
            if self._engine is None:
                self.check_open()
            elif self._engine.moved_atoms or self._engine.moved_spins:
                reading = self.unchecked_reading()
                if self._engine.moved_atoms:
                    changes["positions"] = self._engine.loaded.deferred_positions()()
                    changes["velocities"] = reading.per_atom(Column.VELOCITY, 3)
                if self._engine.moved_spins:
                    changes["moments"] = reading.per_atom(Column.MOMENT, 3)
            self._snapshot = self.base.replace(**changes)
        return self._snapshot

    def deferred_positions(self) -> Callable[[], Floats]:
        if self._snapshot is None and self._engine is not None and self._engine.moved_atoms:
            return self._engine.loaded.deferred_positions()
        system = self.snapshot()
        return lambda: system.positions

    def reading(self) -> Reading:
        reading = self.unchecked_reading()
        if not np.isfinite(reading.totals).all():
            raise instability.non_finite(self.step, self.snapshot(), self.model, reading)
        return reading

    def other_reading(self, observing: Observing) -> Reading:
        if self._engine is None and self._reading is not None:
            raise InputError("a sample does not keep this; ask the simulation itself")
        self.reading().detach()
        reading = Reading(self.engine, observing)
        reading.detach()
        return reading

    def use(self, dynamics: Dynamics, steps: int = 0) -> None:
        """Checks a dynamics for a run of so many steps, and makes it the one in use. An equal one simply goes on."""
        self.check_open()
        self.loader.check_company()
        self.loader.check_dynamics(dynamics)
        is_new = dynamics != self.dynamics
        if is_new and self._parked:
            self.engine.listed()  # the image is of the dynamics before
        roles = self._roles_in(dynamics, self.model, None, self.members) if is_new else self._roles
        held = roles.held if is_new else self.held
        clock = self.clock.with_dt(dynamics.dt, self.step, is_ceiling=dynamics._adapts)
        self._check_schedules(dynamics, clock, np.linspace(0, steps, min(steps + 1, _SCHEDULE_SAMPLES)))
        if (dynamics.max_move or 0) > (most := self.binding.frame.longest_move):
            raise InputError(f"max_move can be at most {most:.3g} Å for this cutoff and box")
        if dynamics.stopping and (is_new or not self.is_ready):
            combinations.check_stopping_reaches(dynamics, self.snapshot())
        combinations.warn_of_surprises(dynamics, self.model, self.base)

        moves_otherwise = moving_components(dynamics) != moving_components(self.dynamics)
        # Under an equal dynamics fixed atoms are at rest already, unless velocities have been assigned since.
        if held is not None and (is_new or self.base.velocities[held].any()) and self.snapshot().velocities[held].any():
            self.edit(velocities=np.where(held, 0, self.snapshot().velocities))
        elif moves_otherwise:
            self.edit()
        if is_new:
            self.dynamics, self.clock, self.baths = dynamics, clock, self._baths_for(dynamics)
            self._adopt(roles)
            if self._engine is not None:
                self._engine.is_ready = False
            if len(self.binding.rig.pairs):
                self._reading = None
            if any(bath._rescales for bath in thermostats_of(dynamics)):
                combinations.warn_of_idle_rescaling(self.snapshot(), self.freedoms)

    def prepare(self) -> None:
        """Does now what the next step would do first."""
        self._reading = None
        self._make_ready(self.engine)

    def check_ahead(self, steps: int) -> None:
        assert self.dynamics is not None
        self._check_schedules(self.dynamics, self.clock, np.arange(steps + 1))

    def advance(self, steps: int) -> None:
        assert self.dynamics is not None
        self.check_ahead(steps)
        end, reloaded_at = self.step + steps, None
        while self.step < end:
            try:
                self._step(end - self.step)
            except Halted as halted:
                if halted.fault is not Fault.OUTGREW_GRID:
                    raise self._explain(halted, self.dynamics.dt) from None
                if reloaded_at == self.step:
                    raise InstabilityError(
                        f"unstable at step {self.step}: the box changes too fast; give the barostat a longer tau",
                        step=self.step,
                        term="barostat",
                    ) from None
                self.reload()
                reloaded_at = self.step
        if self.baths.electrons and not np.isfinite(self.baths.electrons.energy):
            raise InstabilityError(
                f"unstable by step {self.step}: the electrons' energy is not finite; check the formula of their source",
                step=self.step,
                term="electrons",
            )

    def check_open(self) -> None:
        if self._refusal:
            raise InputError(self._refusal)

    def reload(self) -> None:
        baths = self.baths
        self.edit()
        self.baths = baths

    def unchecked_reading(self) -> Reading:
        if self._reading is None:
            # Until something enforces them, constraints exert no force.
            self.engine.loaded.status.set(reports_tension=self.dynamics is not None)
            self._reading = Reading(self.engine)
        return self._reading

    def _baths_for(self, dynamics: Dynamics) -> BathState:
        """The state with which it takes over from the present one."""
        electrons = self.baths.electrons
        if dynamics.electrons != (self.dynamics and self.dynamics.electrons):
            electrons = ElectronState.first(dynamics.electrons, self.snapshot()) if dynamics.electrons else None
        return BathState(self.time, self.baths.heat, stopped=self.baths.stopped, electrons=electrons)

    def _load(self, device: Backend, system: System, frame: Frame) -> None:
        engine = self.loader.engine(self, device, system, frame, self._roles)
        if self.dynamics is not None:
            engine.expect(self.dynamics)
        self._snapshot, self.base = self.snapshot(), system
        self._engine = engine

    def _restore(self, saved: DeviceImage) -> None:
        stepping = self.engine.configured(*self._configuration())[0] if saved.is_ready else None
        self.engine.restore(saved, stepping)

    def _make_ready(self, engine: Engine) -> None:
        engine.use(*self._configuration())

    def _configuration(self) -> tuple[Dynamics, Clock, Roles, BathState, int]:
        assert self.dynamics is not None
        roles = self._roles_in(self.dynamics, self.model, None, self.members) if self._roles.regions else self._roles
        return self.dynamics, self.clock, roles, self.baths, self._conserved_axes(self.held)

    def _step(self, steps: int) -> None:
        engine = self.engine
        try:
            if not engine.is_ready:
                self._make_ready(engine)
            engine.advance(steps)
        finally:
            self._reading = self._snapshot = None
            self.step, self.baths = engine.step, engine.bath_state() or self.baths
            if engine.clock.step > self.clock.step and self.clock.ceiling:
                self.clock = engine.clock
            if engine.loaded.frame.moving and engine.moved_atoms and self.base.box is not None:
                self.box = frozen(self.base.box @ engine.loaded.deformation())

    def _roles_in(self, dynamics: Dynamics | None, model: Model, system: System | None, members: Members) -> Roles:
        """Also checks that the dynamics fits. No system means the present one."""
        shape, present = system or self.base, (lambda: system) if system else self.snapshot
        is_new = dynamics != self.dynamics
        roles = roles_for(dynamics, model, len(shape), lambda leaf: members.of_leaf(leaf, present), is_new=is_new)
        if dynamics is not None:
            combinations.check_combination(dynamics, model, shape, roles)
        return roles

    def _conserved_axes(self, held: NDArray[np.bool_] | None) -> int:
        return combinations.conserved_axes(self.dynamics, self.model, held, baths_differ=self._baths_differ)

    def _adopt(self, roles: Roles) -> None:
        self._roles, self.held, self._baths_differ = roles, roles.held, roles.baths_differ

    def _check_schedules(self, dynamics: Dynamics, clock: Clock, steps_ahead: NDArray[Any]) -> None:
        of_model = (parameter for term in self.binding.terms for parameter in term.parameters)
        for value in (*targets_of(dynamics).values(), *of_model):
            if isinstance(value, Scaled):
                value.at(self.time + steps_ahead * clock.dt)

    def _explain(self, halted: Halted, dt: float) -> InstabilityError:
        if not np.isfinite(self.unchecked_reading().total(Column.VELOCITY, 3)).all():
            self.engine.forgive_what_is_owed()
            self._reading = None
        reading = self.unchecked_reading()
        if halted.fault is Fault.PRECESSES_TOO_FAST:
            return instability.precesses_too_fast(self.step, self.model, reading, halted.atom, dt)
        limit = self.engine.loaded.frame.longest_move
        return instability.moves_too_far(self.step, self.snapshot(), self.model, reading, halted.atom, dt, limit)

    def _unload(self) -> None:
        if self._engine is not None:
            self._engine.release()
        self._engine = self._reading = self._snapshot = self._parked = None
