"""What follows the clock and the positions: schedules, and the roles of atoms in regions that follow them."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.box import frame_of, turns
from tisim.kernels.stages import PER_ATOM, Phase, Stage, Threads, at_phase, fixed_threads, next_phase, time_of_positions
from tisim.kernels.tables import interpolated

if TYPE_CHECKING:
    from tisim.formulas.program import Program

# `courses` holds the regions first, each as a centre, a matrix by columns, the number of round axes, bounds, and how
# far to search along each edge. Then comes each schedule's factor and numbers.
REGION_WORDS = 22
NOT_WRAPPED = -1


@dataclass(frozen=True)
class Destination:
    """Where a schedule's value goes: into a table of the settings, or with no name into the model's tables."""

    name: str | None
    index: int
    program: "Program | None"  # None for a table of times and values


@func
def words(s: Template, first: Value, count: Template) -> Any:
    return ti.Vector([s.courses[first + k] for k in ti.static(range(count))])


@func
def is_inside(s: Template, i: Value, first: Value) -> Any:
    """Whether any image of the atom, mapped by the region's matrix, is in a unit ball, cylinder or cube."""
    edges, is_open = frame_of(s) * s.block.turn, s.status.open_axes[None]
    in_edges = turns(s, s.atoms.position[i]) + 0.5 + is_open * s.atoms.image[i]
    position = edges @ in_edges
    to_unit = ti.Matrix.rows([words(s, first + 3 * (1 + k), 3) for k in ti.static(range(3))])
    is_round = ti.Vector([0, 1, 2]) < s.courses[first + 12]
    search = ti.cast(words(s, first + 19, 3), ti.i32)
    apart = in_edges - edges.inverse() @ words(s, first, 3)
    apart -= ti.select(search == NOT_WRAPPED, 0.0, ti.floor(apart + 0.5))
    search, found = ti.max(search, 0), False
    for x in range(-search[0], search[0] + 1):
        for y in range(-search[1], search[1] + 1):
            for z in range(-search[2], search[2] + 1):
                scaled = to_unit @ (edges @ (apart + ti.Vector([x, y, z])))
                found |= (ti.select(is_round, scaled, 0.0).norm_sqr() <= 1) & (ti.abs(scaled).max() <= 1)
    return found & (words(s, first + 13, 3) <= position).all() & (position < words(s, first + 16, 3)).all()


@func
def regroup_atom(s: Template, i: Value) -> None:
    """`role_table` holds, for each atom id, where its kind's roles start; they are listed by the regions it is in."""
    regions = 0
    for region in range(s.status.regions[None]):
        regions |= ti.select(is_inside(s, i, region * REGION_WORDS), 1, 0) << region
    s.atoms.roles[i] = s.role_table[s.role_table[s.atoms.id[i]] + regions]


@func
def regrouped_atoms(s: Template) -> Any:
    return ti.select(s.status.regions[None] > 0, s.status.atoms[None], 0)


def _formula_value(s: Any, program: "Program", constants: list[Any], time: Any) -> tuple[Any, ...]:
    from tisim.formulas.parse import symbol
    from tisim.kernels.maths.arithmetic import run_program

    return run_program(s, program, constants, [symbol("t")], [time])


@func
def follow_schedule(s: Template, destination: Template, first: Template, time: Value) -> None:
    """Moves `first` past the schedule's words: its factor, how many numbers follow, and those."""
    factor, count, value = s.courses[first], ti.cast(s.courses[first + 1], ti.i32), 0.0
    if ti.static(bool(destination.program)):
        constants = [s.courses[first + 2 + k] for k in ti.static(range(len(destination.program.slots)))]
        value = ti.static(_formula_value(s, destination.program, constants, time))[0]
    else:
        value = interpolated(s.courses, first + 2, count >> 1, time)
    if ti.static(bool(destination.name)):
        ti.static(getattr(s.settings, destination.name))[destination.index] = factor * value
    else:
        s.tables[destination.index] = factor * value
    first += 2 + count


@functools.cache
def update_stages(destinations: tuple[Destination, ...]) -> tuple[Stage, Stage]:
    @func
    def follow_schedules(s: Template, _: Value) -> None:
        first, time = s.status.regions[None] * REGION_WORDS, time_of_positions(s)
        for destination in ti.static(destinations):
            follow_schedule(s, destination, first, time)

    return (
        Stage(follow_schedules, fixed_threads(1), at_phase(Phase.SCHEDULES), next_phase),
        Stage(regroup_atom, Threads(regrouped_atoms, PER_ATOM.bound), at_phase(Phase.REGROUP), next_phase),
    )
