"""A small magnet's step on a GPU, where a launch takes longer than the work in it.

One kernel serves for either half of the step. Its first two loops are the forces and the move, or else the gathering;
the spins' rounds follow. So a step takes two launches, and nothing is compiled twice.
"""

import math
from collections.abc import Sequence

from tisim.engine.device import Loaded
from tisim.engine.launches.queue import Launch
from tisim.kernels import forces
from tisim.kernels.magnetic import rounds
from tisim.kernels.magnetic.plan import ROUND_BITS
from tisim.kernels.motion import verlet
from tisim.kernels.stages import IDLE, Phase, either

_USUAL_CONTRACTION = 0.17  # of the error by a round: that of iron, with steps of 1 fs
_STEP = [Phase.DRIFT, Phase.SPINS_BEFORE, Phase.DENSITY, Phase.EMBED, Phase.SPINS_AFTER, Phase.FORCE]
_OPENING = (either(forces.FORCE, Phase.FORCE, forces.GATHER[0]), either(verlet.DRIFT, Phase.DRIFT, forces.GATHER[1]))


def rounds_to_join(loaded: Loaded, phases: Sequence[Phase], log_tolerance: float, substeps: int) -> int:
    """Those in the kernel, or zero if it does not suit. A strong bath's loose tolerance usually spares the last."""
    layout = loaded.block.layout
    # Each further substep would pay for the first two loops, and find them idle.
    if list(phases) != _STEP or substeps > 1 or layout.lanes == 1 or loaded.block.slots:
        return 0
    return layout.rounds_per_launch - ((layout.rounds_per_launch - 1) * math.log(_USUAL_CONTRACTION) <= log_tolerance)


def half_step(loaded: Loaded, baths: rounds.Baths, joined: int, *, turns: bool) -> list[Launch]:
    """`turns`: the spins do, which they do not before the first step."""
    stages = rounds.round_stages(loaded.block.layout.rounds_per_launch, baths)
    arrays = ("partners", "couplings", "tables")
    substeps, planned = divmod(loaded.status["spin_plan"][0], 1 << ROUND_BITS) if turns else (1, 1)
    # A step waits for the host if the last rounds are not queued, so a plan that wavers keeps them.
    loaded.recent_rounds.append(planned)
    substep = []
    for number in range(max(loaded.recent_rounds)):
        if number % len(stages) == 0:
            most = (*_OPENING, *stages[:joined])
            substep.append(loaded.launcher("forces, motion and spins", most, lambda formula: True, "rows", *arrays))
        elif number % len(stages) == joined:
            substep.append(loaded.launcher("spins", (*stages[joined:], IDLE), lambda formula: formula.turns, *arrays))
    return substep * substeps
