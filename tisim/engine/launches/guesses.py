"""Which kernels a step launches. It is a guess, made from the last status record; see `kernels.stages`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from tisim.dynamics import Dynamics, plan
from tisim.engine.device import Loaded
from tisim.engine.launches import amoeba, joined, mesh
from tisim.engine.launches.queue import Launch, Parts
from tisim.kernels import forces
from tisim.kernels.baths import electrons
from tisim.kernels.baths.exchange import Exchanges, exchange_stages
from tisim.kernels.lists import neighbours, pruning
from tisim.kernels.magnetic import monte_carlo, rounds
from tisim.kernels.magnetic.plan import ROUND_BITS
from tisim.kernels.molecular import motion, observing, sites, tuples
from tisim.kernels.motion import adaptive, control, updates, verlet
from tisim.kernels.relaxing import fire
from tisim.kernels.scope import reads_density
from tisim.kernels.stages import IDLE, Phase, Stage

_COLOURING_LAUNCHES = 16


@dataclass(frozen=True)
class Choices:
    """What picks a dynamics's kernels. They must be the same ones within and outside a step."""

    controls: bool = False
    spin_baths: rounds.Baths = field(default_factory=rounds.Baths)
    exchanges: Exchanges = field(default_factory=Exchanges)
    joined_rounds: int = 0  # see `launches.joined`


def choices_for(loaded: Loaded, dynamics: Dynamics) -> Choices:
    """But for the exchanges, which loading the medium settles."""
    numbers = plan.settings_of(dynamics, loaded.formulas, loaded.backend.precision)
    phases = plan.phases_of(dynamics, loaded.formulas, loaded.passes, updates=False)
    log_tolerance = float(numbers["log_tolerance"].max())
    return Choices(
        controls=Phase.DECIDE in phases,
        spin_baths=rounds.Baths(bool(numbers["stretch_rate"].any()), bool(numbers["spin_noise"][0])),
        joined_rounds=joined.rounds_to_join(loaded, phases, log_tolerance, dynamics.spin_substeps or 1),
    )


def of_dynamics(loaded: Loaded, phases: Sequence[Phase], choices: Choices) -> Parts:
    if choices.joined_rounds:
        return _of_joined(loaded, phases, choices)
    half_step = _spin_half_step(loaded, choices.spin_baths) if Phase.SPINS_BEFORE in phases else []
    slow = _multipoles(loaded, phases)
    before, after, start = _rigging(loaded, phases) + half_step, _passes(loaded, phases) + slow, []
    if Phase.SCHEDULES in phases:
        before.append(of_updates(loaded))
    # The control stages make a step long to launch, so it saves a launch where nothing comes between.
    gathers_with_forces = choices.controls and Phase.DENSITY in phases and not loaded.magnetic
    if Phase.DENSITY in phases and not gathers_with_forces:
        after.append(of_gathering(loaded))
    after += half_step + _monte_carlo(loaded, phases)
    if Phase.FORCE in phases:
        first = forces.GATHER * gathers_with_forces + (forces.EMBED_AGAIN,) * reads_density(loaded.formulas)
        start = [_force_and_drift(loaded, first, controls=choices.controls)]
    # These come between the forces and the drift. Launching that kernel twice spares compiling its halves apart.
    if between := _exchange(loaded, phases, choices.exchanges) + _adapt(loaded, phases):
        after += start + between
    rebuild = [_rebuild(loaded)] if {Phase.PRUNE, Phase.DENSITY, Phase.FORCE} & set(phases) else []
    every = loaded.status["slow_every"] if slow and Phase.DRIFT in phases else 1
    return Parts(start, before, rebuild, after + start, slow, every)


def of_descent(loaded: Loaded, phases: Sequence[Phase]) -> Parts:
    passes = loaded.passes
    stages: tuple[Stage, ...] = (fire.evaluating_stage(with_virial=bool(loaded.status["moves_box"])),)
    if passes.after_forces:
        stages = observing.evaluating_stages(has_sites=passes.sites, has_constraints=passes.constraints)
    evaluate = _of_whole_model(loaded, "forces and energies", (*stages, fire.SUMS[0]))
    descend = loaded.launcher("FIRE", fire.DESCEND, lambda formula: False, "columns")
    passing = _passes(loaded, phases) + _multipoles(loaded, phases) + ([of_gathering(loaded)] if loaded.gathers else [])
    return Parts([descend], _rigging(loaded, phases), [_rebuild(loaded)], [*passing, evaluate, descend])


def of_report(loaded: Loaded) -> Launch:
    stages = observing.report_stages(has_sites=loaded.passes.sites, has_constraints=loaded.passes.constraints)
    return _of_whole_model(loaded, "reports", stages)


def of_updates(loaded: Loaded) -> Launch:
    stages = updates.update_stages(loaded.destinations)
    return loaded.launcher("schedules and regions", stages, lambda formula: False, "courses", "role_table", "tables")


def arrays_of_rounds(loaded: Loaded, baths: rounds.Baths) -> list[str]:
    arrays = ["partners", "couplings", *["tables"] * any(formula.turns for formula in loaded.formulas)]
    return arrays + ["cell_values", "tally"] * baths.electrons


def _of_joined(loaded: Loaded, phases: Sequence[Phase], choices: Choices) -> Parts:
    half = joined.half_step(loaded, choices.spin_baths, choices.joined_rounds, turns=Phase.SPINS_BEFORE in phases)
    opening = [*half, of_updates(loaded)] if Phase.SCHEDULES in phases else half
    return Parts(opening, [], [_rebuild(loaded)], half + opening)


def _of_whole_model(loaded: Loaded, family: str, stages: tuple[Stage, ...]) -> Launch:
    return loaded.launcher(family, stages, lambda formula: True, "rows", "tables", "columns", *_scratch(loaded))


def _scratch(loaded: Loaded) -> tuple[str, ...]:
    return ("scratch",) * loaded.passes.constraints


def _rigging(loaded: Loaded, phases: Sequence[Phase]) -> list[Launch]:
    return [
        loaded.launcher("constraints and sites", (stage, IDLE), lambda formula: False, "tables", "scratch")
        for phase, stage in ((Phase.CONSTRAIN, motion.CONSTRAIN), (Phase.PLACE, sites.PLACE))
        if phase in phases
    ]


def _passes(loaded: Loaded, phases: Sequence[Phase]) -> list[Launch]:
    if Phase.PRUNE not in phases:
        return []
    if loaded.passes.spreads_first:
        return mesh.with_pruning(loaded, phases)
    stages, arrays = (pruning.PRUNE, tuples.TUPLES), ("rows", "outer_rows", "topology", "tables")
    first = loaded.launcher("pruning and bonded terms", stages, lambda formula: formula.tuples, *arrays)
    queued = [first, amoeba.opening(loaded)] if Phase.SURVEY in phases else [first]
    has_charges = Phase.SPREAD in phases and not loaded.passes.medium
    return queued + mesh.of_charges(loaded, phases) if has_charges else queued


def _multipoles(loaded: Loaded, phases: Sequence[Phase]) -> list[Launch]:
    return amoeba.of_multipoles(loaded) if Phase.FIELDS in phases else []


def _rebuild(loaded: Loaded) -> Launch:
    return loaded.launcher("neighbour lists", neighbours.REBUILD, None, "rows", "topology")


def of_gathering(loaded: Loaded) -> Launch:
    coupled = ("partners", "couplings") * loaded.magnetic
    return loaded.launcher(
        "densities and couplings", forces.GATHER, lambda formula: formula.gathers, "rows", "tables", *coupled
    )


def _force_and_drift(loaded: Loaded, first: tuple[Stage, ...], *, controls: bool) -> Launch:
    """A step's end and the next one's start share a launch."""
    force = forces.FORCE_AND_VIRIAL if loaded.status["holds_pressure"] else forces.FORCE
    passes = loaded.passes
    closing = (motion.HAND_OVER,) * passes.sites + (motion.RATTLE,) * passes.constraints
    moving = (*(motion.STRAIN,) * loaded.status["moves_box"], motion.MOVE) if passes.constraints else (verlet.DRIFT,)
    stages = (*first, force, *closing, *control.CONTROL * controls, *moving)
    return loaded.launcher(
        "forces and motion",
        stages,
        lambda formula: formula.pushes,
        "rows",
        "tables",
        *("columns",) * controls,
        *_scratch(loaded),
    )


def _spin_half_step(loaded: Loaded, baths: rounds.Baths) -> list[Launch]:
    substeps, planned = divmod(loaded.status["spin_plan"][0], 1 << ROUND_BITS)
    per_launch, arrays = loaded.block.layout.rounds_per_launch, arrays_of_rounds(loaded, baths)
    launch = loaded.launcher("spins", rounds.round_stages(per_launch, baths), lambda formula: formula.turns, *arrays)
    return [launch] * int(substeps * math.ceil(planned / per_launch))


def _monte_carlo(loaded: Loaded, phases: Sequence[Phase]) -> list[Launch]:
    def launcher(stages: tuple[Stage, ...]) -> Launch:
        return loaded.launcher("Monte Carlo", stages, lambda formula: formula.turns, "partners", "couplings", "tables")

    if Phase.COLOUR in phases:
        return [launcher(monte_carlo.COLOURING)] * _COLOURING_LAUNCHES
    if Phase.SWEEP in phases:
        return [launcher((monte_carlo.VISIT,) * 2)] * math.ceil(loaded.status["colours"][0] / 2)
    return []


def _exchange(loaded: Loaded, phases: Sequence[Phase], exchanges: Exchanges) -> list[Launch]:
    def launcher(stages: tuple[Stage, ...]) -> Launch:
        return loaded.launcher("electrons and baths", stages, lambda formula: False, "cell_values", "tally")

    queued = [launcher(exchange_stages(exchanges))] if {Phase.CLOSE, Phase.DEPOSIT} & set(phases) else []
    if Phase.DIFFUSE in phases:
        per_launch = loaded.block.layout.rounds_per_launch
        launches = math.ceil(max(loaded.status["heat_substeps"], 1) / per_launch)
        queued += [launcher(electrons.diffusion_stages(per_launch))] * launches
    return queued


def _adapt(loaded: Loaded, phases: Sequence[Phase]) -> list[Launch]:
    if Phase.PACE not in phases:
        return []
    return [loaded.launcher("choosing the step", adaptive.ADAPT, lambda formula: formula.magnetic, "columns", "tables")]
