"""Queues the launches of many steps without waiting for the device.

What is queued is a guess, made from the last status record; `kernels.stages` explains why a wrong one is harmless.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tisim.kernels.lists import neighbours
from tisim.kernels.stages import Phase

Launch = Callable[[], None]

_REBUILD_COST = len(neighbours.REBUILD) + 2  # in parallel loops; a launch itself costs about two
_LONGEST_GAP = 48


class Parts(NamedTuple):
    """What opens the queue; then a step's launches before the place of a rebuild, the rebuild, and those after.

    Of those, the `slow` ones have work only once in `slow_every` steps.
    """

    start: list[Launch]
    before: list[Launch]
    rebuild: list[Launch]
    after: list[Launch]
    slow: Sequence[Launch] = ()
    slow_every: int = 1


class Queue:
    """The launches for one order of phases."""

    def __init__(self, phases: Sequence[Phase], parts: Callable[[], Parts]) -> None:
        self.phases, self._parts = phases, parts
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
        start, before, rebuild, after, slow, every = self._parts()
        afters = [[launch for launch in after if launch not in slow]] * (every - 1) + [after]
        plain, rebuilding = (
            [launch for rest in afters for launch in head + rest] for head in (before, before + rebuild)
        )
        life = max(1.0, self._steps_per_build / every)
        gap, turns_per_cycle = _rebuild_gap(round(life, 1), 4 * len(plain) // every)
        queued, cycles = start.copy(), math.ceil(steps / every)
        for turn in range(math.ceil(cycles * turns_per_cycle) if rebuild else cycles):
            queued += plain if turn % gap else rebuilding
        for launch in queued:
            launch()
        self.launches += len(queued)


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
