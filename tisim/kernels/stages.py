"""Stages, and the kernels that run them.

The host queues launches without waiting, so each stage decides on the device whether it is due. A baton holds the
step and the phase within it. A stage that is not due hands the baton on unchanged, and the work is taken up by the
next launch of the stage that is. The host's guesses (when a rebuild comes, how many spin rounds are needed) therefore
cost time when they are wrong, but never change a result.

Each stage of a kernel reads its own copy of the baton and writes the next stage's, so no thread reads what another
is writing. For the same reason a stage never waits on a flag that it raises itself.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from typing import Any

from tisim.backend.language import Array, Template, Value, func, kernel, ti
from tisim.kernels.scope import Layout, scope_of
from tisim.kernels.slices import array_places, scope_of_replica

MOST_STAGES = 12  # in one kernel
_USUAL_CREW = 128  # Taichi's
_LONGEST_CONSTANT_LOOP = 65_000 * _USUAL_CREW  # a Vulkan driver need not launch more crews
NO_ATOM = 2**31 - 1
STEP_BITS = 30  # a step number is passed as two words, the lower of this many bits


class Phase(IntEnum):
    """The parts of a step, in order. `status.after` says which of them follow each other."""

    DRIFT = 0
    CONSTRAIN = auto()
    PLACE = auto()
    SPINS_BEFORE = auto()
    SCHEDULES = auto()
    REGROUP = auto()
    PRUNE = auto()
    TUPLES = auto()
    SURVEY = auto()
    PAIRS = auto()
    RADII = auto()
    FIELDS = auto()
    SPREAD = auto()
    TRANSFORM = auto()
    CONVOLVE = auto()
    TRANSFORM_BACK = auto()
    RESPOND = auto()
    RESIDUAL = auto()
    DIPOLE_BLOCKS = auto()
    DIPOLE_TOTAL = auto()
    IMPROVE = auto()
    ADOPT = auto()
    INTERACT = auto()
    MESH_BLOCKS = auto()
    MESH_TOTAL = auto()
    READ_MESH = auto()
    COLLECT = auto()
    CHAIN = auto()
    DENSITY = auto()
    EMBED = auto()
    SPINS_AFTER = auto()
    EMBED_AGAIN = auto()
    FORCE = auto()
    HAND_OVER = auto()
    RATTLE = auto()
    CLOSE = auto()
    POOL = auto()
    SETTLE = auto()
    DEPOSIT = auto()
    BOOK = auto()
    DIFFUSE = auto()
    PACE = auto()
    PACE_BLOCKS = auto()
    PACE_TOTAL = auto()
    CHOOSE_STEP = auto()
    MEASURE = auto()
    SUM_BLOCKS = auto()
    SUM_TOTALS = auto()
    DECIDE = auto()
    COLOUR = auto()
    SWEEP = auto()


class Fault(IntEnum):
    NONE = 0
    MOVES_TOO_FAR = 1
    PRECESSES_TOO_FAST = 2
    OUTGREW_GRID = 3  # not the user's: the host lays out new cells
    NOT_FINITE = 4
    SETTLED = 5  # nor this: a relaxation has met its tolerances
    CONSTRAINT_FAILED = 6
    LOST_EXCLUSION = 7
    NOT_CONVERGED = 8
    CATASTROPHE = 9


@dataclass(frozen=True)
class Threads:
    """How many threads a stage has: a function of the scope, and a constant that bounds it for a block."""

    count: Callable[..., Any]
    bound: Callable[[Any], int]


@dataclass(frozen=True)
class Stage:
    """One parallel loop. If `due(s)`, then `work(s, thread)` runs, and before or beside it, `advance(s)`.

    `advance` changes the baton, and nothing that `work` reads. On a GPU, threads are launched in crews, which share a
    cache and can share memory and wait for each other; `crew(layout)` is their size, or None for Taichi's.
    """

    work: Callable[..., Any]
    threads: Threads
    due: Callable[..., Any]
    advance: Callable[..., Any] | None = None
    crew: Callable[[Layout], int | None] = lambda layout: None
    scatters: bool = False  # with atomics in a loop or a branch; see `fields.atomics`


@func
def atom_count(s: Template) -> Any:
    return s.status.atoms[None]


@func
def system_count(s: Template) -> Any:
    """With those on other ranks."""
    if ti.static(s.block.has_ghosts):
        return s.block.halo.system_atoms[None]
    return s.status.atoms[None]


@func
def row_count(s: Template) -> Any:
    return s.status.atoms[None] * s.layout.lanes


PER_ATOM = Threads(atom_count, lambda block: block.capacity)
PER_ROW = Threads(row_count, lambda block: block.capacity * block.layout.lanes)


def fixed_threads(number: int) -> Threads:
    @func
    def count(s: Template) -> Any:
        return number

    return Threads(count, lambda block: number)


@func
def always(s: Template) -> Any:
    return True


@func
def is_turn_of(s: Template, phase: Template) -> Any:
    return (s.now.phase[None] == phase) & (s.now.step[None] < s.status.steps[None])


@func
def is_sound(s: Template) -> Any:
    return s.status.fault[None] == Fault.NONE


@func
def list_is_stale(s: Template) -> Any:
    return s.status.builds_wanted[None] > s.now.builds[None]


@func
def list_is_whole(s: Template) -> Any:
    return (not list_is_stale(s)) & (s.status.overflowed[None] == 0)


def at_phase(phase: Phase, provided: Callable[..., Any] = is_sound) -> Callable[..., Any]:
    @func
    def due(s: Template) -> Any:
        return is_turn_of(s, phase) & provided(s)

    return due


@func
def go_to(s: Template, phase: Value) -> None:
    s.then.phase[None] = phase
    if phase == s.status.first_phase[None]:
        s.then.step[None] = s.now.step[None] + 1


@func
def next_phase(s: Template) -> None:
    go_to(s, s.status.after[s.now.phase[None]])


@func
def skip_if_weightless(s: Template) -> None:
    """For the first of the slow phases."""
    if s.settings.slow_weight[None] == 0:
        go_to(s, s.status.after_slow[None])
    else:
        next_phase(s)


@func
def nothing(s: Template, _: Value) -> None:
    pass


IDLE = Stage(nothing, fixed_threads(1), always)  # a kernel needs two stages, to hand the baton round


@functools.cache
def either(first: Stage, phase: Phase, second: Stage) -> Stage:
    """One loop that is the first stage in its `phase`, and otherwise the second. They have the same threads."""
    advances: Any = first.advance, second.advance

    @func
    def work(s: Template, thread: Value) -> None:
        if s.now.phase[None] == phase:
            first.work(s, thread)
        else:
            second.work(s, thread)

    @func
    def due(s: Template) -> Any:
        return first.due(s) | second.due(s)

    @func
    def advance(s: Template) -> None:
        if s.now.phase[None] == phase:
            advances[0](s)
        else:
            advances[1](s)

    return replace(first, work=work, due=due, advance=advance)


@func
def step_words(first: Value, later: Value) -> Any:
    low = first[0] + later
    return low & ((1 << STEP_BITS) - 1), first[1] + (low >> STEP_BITS)


@func
def time_of_positions(s: Template) -> Any:
    """Within a step, the atoms have moved by the time that forces are asked for."""
    low, high = step_words(s.status.steps_since_epoch[None], s.now.step[None] + s.status.is_stepping[None])
    steps = low + high * 2.0**STEP_BITS
    if s.status.is_adaptive[None]:  # choosing a step moves the epoch on
        steps = ti.select((s.status.is_stepping[None] != 0) & (s.now.phase[None] <= Phase.CHOOSE_STEP), 1.0, 0.0)
    return s.settings.epoch[None] + steps * s.settings.dt[None]


@func
def raise_fault(s: Template, fault: Template, i: Value) -> None:
    s.status.fault[None] = fault
    ti.atomic_min(s.status.fault_atom[0], s.atoms.id[i])


@func
def hand_on(stage: Template, s: Template, due: Value) -> None:
    held = [member[None] for member in ti.static(s.now.members)]
    for k in ti.static(range(len(s.now.members))):
        s.then.members[k][None] = held[k]
    if ti.static(stage.advance):
        if due:
            stage.advance(s)


@func
def run_thread(stage: Template, s: Template, thread: Value, first: Template) -> None:
    due = stage.due(s)
    if thread == first:
        hand_on(stage, s, due)
    if due & (thread >= 0) & (thread < stage.threads.count(s)):
        stage.work(s, thread)


@func
def run_for_replicas(stage: Template, whole: Template) -> None:
    """For those on the block's roster. Each has its own baton, so none waits for another."""
    bound, count = ti.static(stage.threads.bound(whole.block), whole.block.roster.count)
    for thread in range((count[None] if ti.static(whole.layout.ask_first) else whole.block.slots) * bound):
        place = ti.raw_div(thread, bound)
        if place < count[None]:
            replica = whole.block.roster.order[place]
            starts = [replica * whole.block.roster.strides[k] for k in ti.static(array_places(whole))]
            run_thread(stage, ti.static(scope_of_replica(whole, replica, starts)), thread - place * bound, 0)


@func
def run_stage(stage: Template, s: Template) -> None:
    crew, bound = ti.static(stage.crew(s.layout), stage.threads.bound(s.block))
    if ti.static(s.block.slots):
        run_for_replicas(stage, s)
    elif ti.static(s.layout.ask_first or bound > _LONGEST_CONSTANT_LOOP):
        due = stage.due(s)
        hand_on(stage, s, due)
        ti.loop_config(block_dim=crew)
        for thread in range(ti.select(due, stage.threads.count(s), 0)):
            stage.work(s, thread)
    else:
        # A bound that is read from memory would cost a GPU one more launch. The first crew only hands the baton on,
        # which would hold up a thread that has work by a microsecond. A lone thread does both, so its fault comes last.
        first = ti.static(-(crew or _USUAL_CREW) if bound > 1 else 0)
        ti.loop_config(block_dim=crew)
        for thread in range(first, bound):
            run_thread(stage, s, thread, first)


@func
def run_stages(stages: Template, variant: Template, arrays: Template) -> None:
    ti.static_assert(2 <= len(stages) <= MOST_STAGES)
    for k in ti.static(range(len(stages))):
        run_stage(stages[k], ti.static(scope_of(variant, k, len(stages), arrays)))


# Each array argument adds about as much to a launch as a loop does, so a kernel gets only those that it needs.
@kernel
def run_on_two(stages: Template, variant: Template, a: Array, b: Array):
    run_stages(stages, variant, (a, b))


@kernel
def run_on_four(stages: Template, variant: Template, a: Array, b: Array, c: Array, d: Array):
    run_stages(stages, variant, (a, b, c, d))


@kernel
def run_on_six(stages: Template, variant: Template, a: Array, b: Array, c: Array, d: Array, e: Array, f: Array):
    run_stages(stages, variant, (a, b, c, d, e, f))
