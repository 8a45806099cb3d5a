"""Steps a loaded system."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tisim.backend.runtime import is_alive
from tisim.dynamics import Dynamics
from tisim.dynamics.plan import phases_of, settings_of
from tisim.engine.clock import Clock
from tisim.engine.device import Loaded
from tisim.engine.queue import Queue
from tisim.errors import BackendError
from tisim.kernels import transfer
from tisim.kernels.report import Column, report_stages
from tisim.kernels.stages import NO_ATOM, STEP_BITS, Fault, Phase

_ROW_GROWTH = 1.2
_MOST_QUEUED_STEPS = 512


class Halted(Exception):
    """The device found a fault, and stopped between two steps."""

    def __init__(self, fault: Fault, atom: int) -> None:
        self.fault, self.atom = fault, atom


class Engine:
    def __init__(self, loaded: Loaded, step: int, clock: Clock) -> None:
        self._loaded, self.step = loaded, step
        self._set_clock(clock)
        self.moved_atoms = self.moved_spins = False  # since loading
        self._dynamics: Dynamics | None = None
        self._queue: Queue | None = None
        self._gathers = any(term.formula.gathers for term in loaded.terms)
        self._is_listed = False

    @property
    def loaded(self) -> Loaded:
        if not is_alive(self._loaded.backend):
            raise BackendError("Taichi was restarted, which ended this Simulation; call init before making any")
        return self._loaded

    @property
    def launches(self) -> int:
        """Kernel launches under the present dynamics."""
        return self._queue.launches if self._queue else 0

    def release(self) -> None:
        self._loaded.release()

    def use(self, dynamics: Dynamics, clock: Clock, held: NDArray[np.bool_] | None) -> None:
        """Makes ready to step. An equal dynamics simply goes on."""
        if dynamics == self._dynamics and clock == self._clock:
            return
        loaded = self.loaded
        self._pay_owed_kick()
        self._dynamics = self._queue = None
        loaded.settings.set(**settings_of(dynamics, loaded.backend.precision))
        self._set_clock(clock)
        loaded.hold(held)
        loaded.status.set(
            fewest_substeps=dynamics.spin_substeps or 1, restores_kinetic_energy=dynamics.restore_kinetic_energy
        )
        self._evaluate([Phase.DENSITY, Phase.EMBED] * self._gathers + [Phase.FORCE] * dynamics.move_atoms)
        self._queue = Queue(loaded, phases_of(dynamics, magnetic=loaded.magnetic, gathers=self._gathers))
        self._dynamics = dynamics

    def advance(self, steps: int) -> None:
        assert self._queue is not None
        self.moved_atoms |= Phase.DRIFT in self._queue.phases
        self.moved_spins |= Phase.SPINS_BEFORE in self._queue.phases
        end, status = self.step + steps, self.loaded.status
        while self.step < end:
            try:
                self._run(self._queue, min(end - self.step, _MOST_QUEUED_STEPS))
            finally:
                self.step += status["step"]
                self._restart_count()

    def listed(self) -> Loaded:
        """The loaded system, with its lists built and the device's status up to date."""
        if not self._is_listed:
            self._evaluate([Phase.DENSITY, Phase.EMBED])
        self.loaded.status.push()
        return self.loaded

    def report(self) -> None:
        """Fills the columns and their totals."""
        self.listed().launcher(
            report_stages(len(self.loaded.terms)), lambda formula: True, "rows", "tables", "columns"
        )()

    def forgive_owed_kick(self) -> None:
        self.loaded.status.set(kick_owed=0)

    def _set_clock(self, clock: Clock) -> None:
        self._clock = clock
        self._loaded.settings.set(epoch=clock.time, dt=clock.dt)
        self._loaded.settings.push()

    def _pay_owed_kick(self) -> None:
        loaded = self.loaded
        if loaded.status["kick_owed"]:
            self.report()
            first = Column.VELOCITY * loaded.count
            transfer.adopt_velocities(loaded.block.atoms, loaded.arrays["columns"], first, loaded.count)
            self.forgive_owed_kick()

    def _evaluate(self, phases: Sequence[Phase]) -> None:
        """Runs phases that move nothing, as if they were a step."""
        self._is_listed = True
        try:
            self._run(Queue(self.loaded, phases), 1)
        except KeyboardInterrupt:
            self._is_listed = False
            raise
        finally:
            self._restart_count()

    def _restart_count(self) -> None:
        first, since_epoch = (divmod(step, 1 << STEP_BITS)[::-1] for step in (self.step, self.step - self._clock.step))
        self._loaded.status.set(step=0, is_stepping=0, first_step=first, steps_since_epoch=since_epoch)

    def _run(self, queue: Queue, steps: int) -> None:
        status, phases = self.loaded.status, queue.phases
        following = dict(zip(phases, [*phases[1:], phases[0]], strict=True))
        self._restart_count()
        status.set(steps=steps, phase=phases[0], first_phase=phases[0], after=[following.get(p, p) for p in Phase])
        status.set(is_stepping=Phase.DRIFT in phases)
        status.push()
        try:
            self._finish(queue)
        except KeyboardInterrupt:
            # Stop at the end of the step under way, so that the simulation stays usable.
            status.pull()
            is_between_steps = status["phase"] == phases[0] and not (status["round"] or status["substep"])
            status.set(steps=status["step"] + (not is_between_steps))
            status.push()
            self._finish(queue)
            raise

    def _finish(self, queue: Queue) -> None:
        status = self.loaded.status
        while status["step"] < status["steps"]:
            step, builds = status["step"], status["builds"]
            queue.launch(status["steps"] - step)
            status.pull()
            queue.learn(status["step"] - step, status["builds"] - builds)
            if status["fault"]:
                self._halt()
            if status["cut_short"]:
                self._dynamics, self._is_listed = None, False
                raise BackendError(
                    "this Vulkan driver cuts long loops short, and an atom here has too many possible neighbours "
                    "for it; use arch='cpu'"
                )
            if status["overflowed"]:
                grown = (_ROW_GROWTH * np.array(status["row_needed"])).astype(int)
                self.loaded.size_rows(np.maximum(grown, status["row_capacity"]).tolist())
                status.push()

    def _halt(self) -> None:
        status = self.loaded.status
        halted = Halted(Fault(status["fault"]), status["fault_atom"])
        # A fault is raised late in a step. The next run evaluates afresh what the rest of it would have.
        status.set(step=status["step"] + (status["phase"] != status["first_phase"]), fault=0, fault_atom=NO_ATOM)
        self._dynamics = None
        raise halted
