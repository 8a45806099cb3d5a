"""A relaxation under way."""

import dataclasses
from typing import Any

import numpy as np

from tisim.checks import Floats
from tisim.dynamics.goal import Goal
from tisim.dynamics.plan import GATHER_PHASES
from tisim.engine import instability
from tisim.engine.clock import Clock
from tisim.engine.engine import Engine
from tisim.engine.faults import Halted
from tisim.engine.session import Session
from tisim.errors import ConvergenceError
from tisim.kernels.relaxing.fire import HISTORY, HISTORY_ROWS
from tisim.kernels.stages import Fault, Phase
from tisim.parallel.launch import world
from tisim.system import System
from tisim.units import GPA_PER_EV_A3

LONGEST_STRIDE = HISTORY_ROWS // 2
_PATIENCE = 200  # steps without progress, at least
_LARGEST_SWELLING = 4  # under tension


class Descent(Session):
    """A session of its own, in which a step is an iteration, time stands still, and atoms are reported at rest."""

    def __init__(self, parent: Session, system: System, goal: Goal) -> None:
        parent.loader.check_company()
        constraints = goal.constraints(system, parent.model)
        super().__init__(system.replace(velocities=None), parent.model, parent.seed, parent.members)
        self.ids, self.clock, self.goal = parent.ids, Clock(0, parent.time, 0.0), goal
        self._adopt(self._roles_in(constraints, self.model, self.base, self.members))
        self.dynamics, self.converged, self.loader = constraints, False, parent.loader
        self._first_volume = system.volume
        self._rows = np.empty((0, len(HISTORY)))
        parent.rest()  # its block has the compiled kernels

    @property
    def history(self) -> dict[str, Floats]:
        """A row for each force call."""
        columns = dict(zip(HISTORY, self._rows.T, strict=True))
        return columns | {"stress_error": columns["stress_error"] * GPA_PER_EV_A3}

    @property
    def has_stalled(self) -> bool:
        """Whether for a long time neither the largest error nor the energy has fallen, beyond rounding."""
        history, recent = self.history, max(_PATIENCE, self.step // 3)
        if self.step <= recent:
            return False
        errors = np.max([history[name] / tolerance for name, tolerance in self.goal.tolerances.items()], axis=0)
        energies = history["potential_energy"]
        rounding = 10 * np.finfo(self.engine.loaded.block.types.real).eps * abs(energies[-1]) / len(self.base) ** 0.5
        energy_fell = energies[-recent:].min() < energies[:-recent].min() - rounding
        return not (energy_fell or errors[-recent:].min() < 0.9 * errors[:-recent].min())

    def descend(self, steps: int) -> None:
        """Takes at most so many steps, up to `LONGEST_STRIDE`. With none, it only looks at the forces."""
        end = self.step + steps
        while not self.converged and (self.step < end or not len(self._rows)):
            try:
                self._step(end - self.step)
            except Halted as halted:
                self._resolve(halted.fault)

    def _step(self, steps: int) -> None:
        try:
            super()._step(steps)
        finally:
            ring = self.engine.loaded.block.history.to_numpy().astype(np.float64)
            kept = self._rows[:-1]  # a fault may have come before the last was written
            self._rows = np.concatenate([kept, ring[np.arange(len(kept), self.step + 1) % HISTORY_ROWS]])

    def _resolve(self, fault: Fault) -> None:
        if fault is Fault.SETTLED:
            self.converged = True
        elif fault is Fault.OUTGREW_GRID:
            self.edit()
            is_pulled = min(self.goal.pressures(self.base).values(), default=0) < 0
            if is_pulled and (self.base.volume or 0) > _LARGEST_SWELLING * (self._first_volume or 0):
                raise ConvergenceError("the cell swells without end; is the tension more than the material can bear?")
        else:
            raise instability.non_finite(self.step, self.snapshot(), self.model, self.unchecked_reading())

    def _make_ready(self, engine: Engine) -> None:
        self.configure(engine)
        loaded, passes = engine.loaded, engine.loaded.passes
        looking = passes.constraining + passes.placing + passes.before_forces(with_virial=True)
        looking += [*GATHER_PHASES * loaded.gathers, Phase.FORCE, *passes.after_forces]
        looking += [Phase.MEASURE] * bool(passes.after_forces) + [Phase.SUM_BLOCKS, Phase.SUM_TOTALS, Phase.DECIDE]
        engine.start(engine.descent_queue([Phase.DRIFT, *looking], looking), engine.descent_queue(looking, looking))

    def configure(self, engine: Engine) -> None:
        """Writes the goal to the device."""
        loaded, goal = engine.loaded, self.goal
        modes, targets = goal.cell_settings(self.base)
        # A scaling to zero that stays owed hides FIRE's velocities from every report.
        loaded.status.set(box_modes=modes, moves_box=any(modes), scaling_owed=1, is_relaxing=1, wants_details=1)
        loaded.settings.set(box_targets=targets)
        loaded.settings.push()
        loaded.block.baths.push()
        free = np.ones((len(self.base), 3), bool) if self.held is None else ~self.held
        settings: dict[str, Any] = goal.fire_settings(self.base, loaded.frame.cutoff, loaded.frame.longest_move, free)
        numbers = repr([modes, targets, settings]).encode()
        world().check_same("starting a relaxation", {"what to relax, or how far": numbers, "what is fixed": free})
        loaded.block.fire.clear()
        loaded.block.fire.set(**settings)
        loaded.block.fire.push()
        loaded.clear_descent()
        engine.moved_spins |= goal.move_spins

    def finished(self, parent: Session) -> None:
        """Hands what has moved to the parent, which keeps its velocities."""
        system, box = self.snapshot(), self.box
        self.close()
        changes: dict[str, Any] = {"moments": system.moments} if self.goal.move_spins else {}
        if self.goal.pressures(system):
            changes |= {"box": box, "positions": system.positions}
        elif self.held is not None:  # exactly, without the device's rounding
            changes["positions"] = np.where(self.held, parent.snapshot().positions, system.positions)
        else:
            changes["positions"] = system.positions
        members = dataclasses.replace(self.members, only_read=parent.members.only_read)
        parent.replace(parent.snapshot().replace(**changes), parent.model, members)
