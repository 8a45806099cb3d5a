"""Queues the launches of many steps without waiting for the device.

What is queued is a guess, made from the last status record; `kernels.stages` explains why a wrong one is harmless.
"""

import functools
import math
from collections.abc import Callable, Sequence

from tisim.engine.device import Loaded
from tisim.kernels import control, forces, neighbours, spins, updates, verlet
from tisim.kernels.stages import Phase, Stage

Launch = Callable[[], None]

_REBUILD_COST = len(neighbours.REBUILD) + 2  # in parallel loops; a launch itself costs about two
_LONGEST_GAP = 24


class Queue:
    """The launches for one order of phases."""

    def __init__(self, loaded: Loaded, phases: Sequence[Phase], *, controls: bool) -> None:
        """`controls` picks the force kernel, which must be the same one within and outside a step."""
        self.loaded, self.phases, self.controls = loaded, phases, controls
        self.launches = 0
        self._steps_per_build = 1.0
        self._steps_seen, self._builds_seen = 0.0, 0.0

    def learn(self, steps: int, builds: int) -> None:
        memory = 0.5 ** (steps / 200)
        self._steps_seen = self._steps_seen * memory + steps
        self._builds_seen = self._builds_seen * memory + builds
        self._steps_per_build = max(1.0, self._steps_seen / max(self._builds_seen, 1))

    def launch(self, steps: int) -> None:
        """Queues what will probably finish so many steps."""
        start, before, rebuild, after = self._parts()
        gap, turns_per_step = _rebuild_gap(round(self._steps_per_build, 1), 4 * len(before + after))
        plain, rebuilding = before + after, before + rebuild + after
        queued = start.copy()
        for turn in range(math.ceil(steps * turns_per_step) if rebuild else steps):
            queued += plain if turn % gap else rebuilding
        for launch in queued:
            launch()
        self.launches += len(queued)

    def _parts(self) -> tuple[list[Launch], list[Launch], list[Launch], list[Launch]]:
        """What opens the queue; then a step's launches before the place of a rebuild, the rebuild, and those after."""
        launcher, phases = self.loaded.launcher, self.phases
        half_step = self._spin_half_step() if Phase.SPINS_BEFORE in phases else []
        before, rebuild, after, start = half_step.copy(), [], [], []
        if Phase.SCHEDULES in phases:
            stages = updates.update_stages(self.loaded.destinations)
            before.append(launcher(stages, lambda formula: False, "courses", "role_table", "tables"))
        if Phase.DENSITY in phases or Phase.FORCE in phases:
            rebuild = [launcher(neighbours.REBUILD, None, "rows", "topology")]
        # The control stages make a step long to launch, so it saves a launch where nothing comes between.
        gathers_with_forces = self.controls and Phase.DENSITY in phases and not self.loaded.magnetic
        if Phase.DENSITY in phases and not gathers_with_forces:
            coupled = ("partners", "couplings") * self.loaded.magnetic
            after.append(launcher(forces.GATHER, lambda formula: formula.gathers, "rows", "tables", *coupled))
        after += half_step
        if Phase.FORCE in phases:
            start = [self._force_and_drift(forces.GATHER * gathers_with_forces)]
            after += start
        return start, before, rebuild, after

    def _force_and_drift(self, first: tuple[Stage, ...]) -> Launch:
        """A step's end and the next one's start share a launch."""
        force = forces.FORCE_AND_VIRIAL if self.loaded.status["holds_pressure"] else forces.FORCE
        stages = (*first, force, *control.CONTROL * self.controls, verlet.DRIFT)
        arrays = ("rows", "tables") + ("columns",) * self.controls
        return self.loaded.launcher(stages, lambda formula: formula.pushes, *arrays)

    def _spin_half_step(self) -> list[Launch]:
        substeps, rounds = divmod(self.loaded.status["spin_plan"][0], 1 << spins.ROUND_BITS)
        per_launch = self.loaded.block.layout.rounds_per_launch
        arrays = ("partners", "couplings") + ("tables",) * any(term.formula.site for term in self.loaded.terms)
        launch = self.loaded.launcher(spins.round_stages(per_launch), lambda formula: formula.site, *arrays)
        return [launch] * int(substeps * math.ceil(rounds / per_launch))


@functools.lru_cache(maxsize=256)
def _rebuild_gap(steps_per_build: float, step_cost: int) -> tuple[int, float]:
    """After how many turns of the queue to offer a rebuild, and how many turns a step then takes on average.

    Turns are wasted from the moment that the list is stale until the next offer, and an offer that is not needed
    wastes its launch. This picks the gap that wastes least, allowing for scatter in the life of a list.
    """
    lives = [steps_per_build * scatter for scatter in (0.85, 0.95, 1.0, 1.05, 1.15)]

    def turns(gap: int) -> float:
        return sum(max(1, round(life)) + -max(1, round(life)) % gap for life in lives) / sum(lives)

    gap = min(range(1, _LONGEST_GAP + 1), key=lambda gap: turns(gap) * (step_cost + _REBUILD_COST / gap))
    return gap, 1.0 if gap == 1 else max(1.0, turns(gap))
