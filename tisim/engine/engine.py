"""Steps a loaded system."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tisim.backend.runtime import check_caller, is_alive
from tisim.checks import Floats
from tisim.dynamics import Dynamics, plan
from tisim.dynamics.roles import Roles
from tisim.engine import dipoles, image, launches, medium
from tisim.engine.baths import BathState
from tisim.engine.clock import Clock
from tisim.engine.device import Loaded
from tisim.engine.faults import error_for
from tisim.engine.launches import Choices
from tisim.engine.launches.queue import Queue
from tisim.errors import BackendError, InputError, TisimError
from tisim.kernels import transfer
from tisim.kernels.magnetic.monte_carlo import NO_COLOUR
from tisim.kernels.report import Column
from tisim.kernels.scope import Observing
from tisim.kernels.stages import NO_ATOM, STEP_BITS, Fault, Phase
from tisim.schedules import Scaled, value_at
from tisim.units import EV_PER_U_A2_PS2, GPA_PER_EV_A3

MOST_QUEUED_STEPS = 512
_PROBING_STRAIN = 1e-4  # small, so that a whole shell of neighbours is unlikely to cross a cutoff
_SOFTEST_MODULUS = 1e-9  # eV/Å³
_BOOKING_PHASES = {Phase.BOOK, Phase.CHOOSE_STEP, Phase.DECIDE}


class Engine:
    def __init__(self, loaded: Loaded, step: int, clock: Clock, roles: Roles) -> None:
        self._loaded, self.step, self._clock = loaded, step, clock
        self.moved_atoms = self.moved_spins = False  # since loading
        self.is_ready = False  # to step
        self._queue: Queue | None = None
        self._baths = BathState()
        self._gathering: Choices | None = None
        self._is_listed = False
        self._cut_off_by: TisimError | None = None
        loaded.settings.set(epoch=clock.time, dt=clock.dt)
        loaded.settings.push()
        loaded.assign_roles(roles.words)

    @property
    def loaded(self) -> Loaded:
        if not is_alive(self._loaded.backend):
            raise BackendError("Taichi was restarted, which ended this Simulation; call init before making any")
        check_caller(self._loaded.backend)
        if cause := self._cut_off_by:
            raise type(cause)(
                f"{cause}. That cut off a step, so this Simulation cannot go on; make another, or load a checkpoint"
            )
        return self._loaded

    @property
    def clock(self) -> Clock:
        return self._clock

    @property
    def launches(self) -> int:
        """Kernel launches under the present dynamics."""
        return self._queue.launches if self._queue else 0

    def captured(self, first_box: Floats | None) -> image.DeviceImage | None:
        """None if loading the system anew would give the same."""
        if not (self.moved_atoms or self.moved_spins or self.is_ready):
            return None
        return image.capture(self.listed(), first_box, (self.moved_atoms, self.moved_spins), is_ready=self.is_ready)

    def release(self) -> None:
        self._loaded.release()

    def expect(self, dynamics: Dynamics) -> Choices:
        """Picks its kernels. If one of them gathers among other work, that one serves outside a step as well."""
        choices = launches.choices_for(self.loaded, dynamics)
        self._gathering = choices if choices.joined_rounds else None
        return choices

    def use(self, dynamics: Dynamics, clock: Clock, roles: Roles, baths: BathState, conserved_axes: int) -> None:
        """Makes ready to step."""
        self._pay_what_is_owed()
        self.start(*self.configured(dynamics, clock, roles, baths, conserved_axes))

    def configured(
        self, dynamics: Dynamics, clock: Clock, roles: Roles, baths: BathState, conserved_axes: int
    ) -> tuple[Queue, Queue]:
        """Writes the dynamics to the device. Returns the queues of a step, and of what the first step needs."""
        loaded, settings = self.loaded, self.loaded.settings
        self._clock, self._queue = clock, None
        settings.pull()
        numbers = plan.settings_of(dynamics, loaded.formulas, loaded.backend.precision)
        settings.set(**numbers, epoch=clock.time, dt=clock.longest_dt)
        # An adaptive step is chosen after the forces, so their test is left with what is not finite.
        settings.set(longest_move2=1e30 if dynamics.max_move else loaded.frame.longest_move**2)
        targets = plan.targets_of(dynamics)
        for (name, index), target in targets.items():
            settings.set_entry(name, index, value_at(target, clock.time_at(self.step)))
        loaded.status.set(**plan.status_of(dynamics), conserved_axes=conserved_axes, reports_tension=1)
        loaded.status.set(bath_constraints=np.rint(roles.by_bath(loaded.rig.constraint_shares(roles.held))))
        loaded.assign_roles(roles.words)
        updates = loaded.follow(roles, {place: one for place, one in targets.items() if isinstance(one, Scaled)})
        if dynamics.barostat and baths.modulus is None:
            baths = replace(baths, modulus=dynamics.barostat.modulus or self._measured_modulus())
        self._baths = baths
        settings.set(box_mobility=plan.box_mobility(dynamics, baths.modulus or 0), strain_start=baths.start)
        settings.push()
        loaded.block.baths.set(heat=baths.heat, chain=baths.chain, stopped=baths.stopped)
        loaded.block.baths.set(time=clock.time, last_dt=clock.dt)
        loaded.block.baths.push()

        phases = plan.phases_of(dynamics, loaded.formulas, loaded.passes, updates=updates)
        choices = self.expect(dynamics)
        if plan.exchange_phases(dynamics):
            choices = replace(choices, exchanges=medium.load_medium(loaded, dynamics, baths.electrons))
        if Phase.SWEEP in phases:
            transfer.fill(loaded.block.work.colour, loaded.count, NO_COLOUR)
        priming = plan.priming_of(dynamics, loaded.formulas, loaded.passes)
        return self._queue_for(phases, choices), self._queue_for(priming, choices)

    def start(self, stepping: Queue, priming: Queue) -> None:
        self._queue = stepping
        self.moved_atoms |= bool({Phase.CONSTRAIN, Phase.PLACE} & set(priming.phases))
        self._evaluate(priming)
        self.is_ready = True

    def descent_queue(self, phases: Sequence[Phase], looking: Sequence[Phase]) -> Queue:
        """`looking` are those of a relaxation's phases that move nothing."""
        return Queue(phases, functools.partial(launches.of_descent, self.loaded, looking))

    def restore(self, saved: image.DeviceImage, stepping: Queue | None) -> None:
        loaded = self.loaded
        gathering = self._queue_for(loaded.passes.listing + plan.GATHER_PHASES, self._gathering)
        for write in (image.write_last_build, *[image.write_last_pruning] * loaded.passes.pruning, image.write_present):
            write(loaded, saved)
            self._evaluate(gathering)
        image.write_records(loaded, saved)
        self._queue, self.is_ready = stepping, stepping is not None
        self.moved_atoms, self.moved_spins = saved.moved

    def advance(self, steps: int) -> None:
        assert self._queue is not None
        self.moved_atoms |= Phase.DRIFT in self._queue.phases
        self.moved_spins |= bool({Phase.SPINS_BEFORE, Phase.SWEEP} & set(self._queue.phases))
        end, status = self.step + steps, self.loaded.status
        while self.step < end:
            try:
                self._run(self._queue, min(end - self.step, MOST_QUEUED_STEPS), is_stepping=True)
            finally:
                self.step += status["step"]
                self._restart_count()

    def bath_state(self) -> BathState | None:
        """As the last step left it, or None if no dynamics is in use. It also brings frame and clock up to date."""
        if self._queue is None or not _BOOKING_PHASES & set(self._queue.phases):
            return None if self._queue is None else self._baths
        record = self.loaded.block.baths
        record.pull()
        electrons = self._baths.electrons and medium.read_electrons(self.loaded, self._baths.electrons)
        if self._clock.ceiling:
            self._clock = Clock(self.step, record["time"], record["last_dt"], self._clock.ceiling)
        return replace(
            self._baths, heat=record["heat"], chain=record["chain"], stopped=record["stopped"], electrons=electrons
        )

    def listed(self) -> Loaded:
        """The loaded system, with its lists built and the device's status up to date."""
        if not self._is_listed:
            self._evaluate(self._listing_queue())
        self.loaded.status.push()
        return self.loaded

    def report(self, forces: Observing = Observing.ALL) -> None:
        """Fills the columns and their totals."""
        loaded = self.listed()
        if not (phases := loaded.passes.before_forces(with_virial=True)):
            launches.of_report(loaded)()
            return
        wants_details = loaded.status["wants_details"]
        loaded.status.set(observing=forces, wants_details=1)
        try:
            self._evaluate(self._queue_for(phases))
            loaded.status.push()
            launches.of_report(loaded)()
        finally:
            loaded.status.set(observing=Observing.NOTHING, wants_details=wants_details)

    def forgive_what_is_owed(self) -> None:
        self.loaded.status.set(kick_owed=0, scaling_owed=0)

    def _pay_what_is_owed(self) -> None:
        loaded = self.loaded
        if loaded.status["kick_owed"] or loaded.status["scaling_owed"]:
            self.report()
            loaded.adopt_velocities()
            self.forgive_what_is_owed()

    def _measured_modulus(self) -> float:
        """-V dP/dV under an even strain, in GPa; for a soft system, at least its ideal and its target pressure."""
        loaded, settings = self.loaded, self.loaded.settings
        settings.push()
        self.listed()
        settings.pull()
        frame, virials = np.array(settings["frame"]), []
        try:
            for strain in (_PROBING_STRAIN, -_PROBING_STRAIN):
                settings.set(frame=frame * (1 + strain))
                settings.push()
                self._evaluate(self._queue_for(plan.GATHER_PHASES))
                self.report()
                totals = loaded.block.totals.to_numpy().astype(np.float64)
                virials.append(totals[Column.VIRIAL :][:3].sum())
        finally:
            settings.set(frame=frame)
            settings.push()
        ideal = totals[Column.MOMENTUM_FLUX :][:3].sum() * EV_PER_U_A2_PS2 / 3
        times_volume = ideal - sum(virials) / 6 + (virials[0] - virials[1]) / (18 * _PROBING_STRAIN)
        thermal = max(abs(times_volume), loaded.count * max(settings["lattice_kT"])) * settings["inverse_volume"]
        held = np.abs(settings["box_targets"])[np.isin(loaded.status["box_modes"], plan.HELD_MODES)]
        return float(np.nanmax([thermal, *held, _SOFTEST_MODULUS])) * GPA_PER_EV_A3

    def _listing_queue(self) -> Queue:
        passes = self.loaded.passes
        return self._queue_for(passes.placing + passes.listing + plan.GATHER_PHASES, self._gathering)

    def _queue_for(self, phases: Sequence[Phase], choices: Choices | None = None) -> Queue:
        return Queue(phases, functools.partial(launches.of_dynamics, self.loaded, phases, choices or Choices()))

    def _evaluate(self, queue: Queue) -> None:
        """Runs phases that move nothing, as if they were a step."""
        self._is_listed = True
        try:
            self._run(queue, 1, is_stepping=False)
        except KeyboardInterrupt:
            self._is_listed = False
            raise
        finally:
            self._restart_count()

    def _restart_count(self) -> None:
        first, since_epoch = (divmod(step, 1 << STEP_BITS)[::-1] for step in (self.step, self.step - self._clock.step))
        self._loaded.status.set(step=0, is_stepping=0, first_step=first, steps_since_epoch=since_epoch)

    def _begin(self, queue: Queue, steps: int, *, is_stepping: bool) -> None:
        status, phases = self.loaded.status, queue.phases
        following = dict(zip(phases, [*phases[1:], phases[0]], strict=True))
        self._restart_count()
        status.set(steps=steps, is_stepping=is_stepping, after=[following.get(phase, phase) for phase in Phase])
        slow = [phase for phase in phases if Phase.SURVEY <= phase <= Phase.CHAIN]
        status.set(phase=phases[0], first_phase=phases[0], after_slow=following[slow[-1]] if slow else 0)
        status.push()

    def _run(self, queue: Queue, steps: int, *, is_stepping: bool) -> None:
        status = self.loaded.status
        self._begin(queue, steps, is_stepping=is_stepping)
        try:
            self._finish(queue)
        except KeyboardInterrupt:
            # Stop at the end of the step under way, so that the simulation stays usable.
            status.pull()
            is_between_steps = status["phase"] == queue.phases[0] and not (status["round"] or status["substep"])
            status.set(steps=status["step"] + (not is_between_steps))
            status.push()
            self._finish(queue)
            raise

    def _finish(self, queue: Queue) -> None:
        status = self.loaded.status
        while status["step"] < status["steps"]:
            with self._cut_off_by_any(BackendError):
                queue.launch(status["steps"] - status["step"])
                self._look(queue)
            self._clear_the_way()

    @contextlib.contextmanager
    def _cut_off_by_any(self, *kinds: type[TisimError]) -> Iterator[None]:
        """Memory that runs out leaves the device within a step, and going on would take part of that step twice."""
        try:
            yield
        except kinds as error:
            self._cut_off_by = type(error)(str(error))  # without its frames, which hold storage
            raise

    def _look(self, queue: Queue) -> None:
        status = self.loaded.status
        step, builds = status["step"], status["builds"]
        status.pull()
        queue.learn(status["step"] - step, status["builds"] - builds)

    def _clear_the_way(self) -> None:
        """Grows rows that are full, or raises whatever else has stopped the device."""
        status = self.loaded.status
        if status["fault"]:
            self._halt()
        if status["cut_short"]:
            self.is_ready = self._is_listed = False
            raise BackendError(
                "this Vulkan driver cuts long loops short, and an atom here has too many possible neighbours "
                "for it; use arch='cpu'"
            )
        if status["overflowed"]:
            with self._cut_off_by_any(BackendError, InputError):
                self.loaded.grow_rows()
                status.push()

    def _halt(self) -> None:
        status = self.loaded.status
        fault, atom = Fault(status["fault"]), status["fault_atom"][0]
        # A fault is raised late in a step. The next run evaluates afresh what the rest of it would have.
        status.set(step=status["step"] + (status["phase"] != status["first_phase"]), fault=0, fault_atom=NO_ATOM)
        self.is_ready = False
        if fault is Fault.LOST_EXCLUSION:
            self._is_listed = False
            status.set(builds_wanted=status["builds"] + 1)
        step = self.step + status["step"] * status["is_stepping"]
        if fault in (Fault.NOT_CONVERGED, Fault.CATASTROPHE):
            status.set(substep=0)
            raise dipoles.failure(self.loaded, fault, step)
        raise error_for(fault, atom, step)
