"""The electrons' heat: what the baths and a source put into each cell, and its diffusion.

Per atom, E = (3k/β) ln cosh βT. A cell that the noise has overdrawn has a negative energy and temperature, until its
neighbours make that up.
"""

import functools
from typing import TYPE_CHECKING, Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.baths import grid
from tisim.kernels.baths.grid import PER_CELL, Plane, Sum
from tisim.kernels.magnetic.plan import is_time_to_replan
from tisim.kernels.maths.series import share_lost
from tisim.kernels.stages import Phase, Stage, at_phase, next_phase, time_of_positions

if TYPE_CHECKING:
    from tisim.formulas.program import Program

MOST_HEAT_SUBSTEPS = 128
LARGEST_SHARE = 0.8  # of a cell's difference from its neighbours that one substep may even out


@func
def kT_from(s: Template, energy: Value) -> Any:
    x = ti.abs(energy) / (3 * s.medium.kT_scale[None])
    tanh = ti.sqrt(share_lost(2 * x))
    log = ti.select(tanh < 0.02, tanh * (1 - tanh * (1 / 2 - tanh * (1 / 3 - tanh / 4))), ti.log(1 + tanh))
    return ti.select(energy < 0, -1.0, 1.0) * (x + log) * s.medium.kT_scale[None]


@func
def keep(s: Template, cell: Value, buffer: Template, energy: Value) -> None:
    s.cell_values[grid.word(s, Plane.ENERGY + buffer, cell)] = energy
    s.cell_values[grid.word(s, Plane.KT + buffer, cell)] = kT_from(s, energy)


@func
def adopt_plan(s: Template) -> None:
    s.status.heat_substeps[None] = s.status.heat_plan[0]
    if is_time_to_replan(s):
        s.status.heat_plan[0] = 2


@func
def request_substeps(s: Template, cell: Value) -> None:
    """From the temperature as diffusion left it, before this step's noise."""
    capacity = 3 * ti.tanh(ti.min(grid.kT_of(s, cell) / s.medium.kT_scale[None], 20.0))
    needed = s.settings.dt[None] * s.medium.conductance[None] / (LARGEST_SHARE * ti.max(capacity, 1e-12))
    plan = 2 * ti.cast(ti.ceil(ti.min(needed, MOST_HEAT_SUBSTEPS) / 2), ti.i32)
    if plan > s.status.heat_plan[0]:
        ti.atomic_max(s.status.heat_plan[0], plan)


def _power(s: Any, program: "Program", constants: list[Any], values: list[Any]) -> tuple[Any, ...]:
    from tisim.formulas.parse import symbol
    from tisim.kernels.maths.arithmetic import run_program

    return run_program(s, program, constants, [symbol(name) for name in "xyzt"], values)


@func
def deposit(s: Template, source: Template, cell: Value) -> None:
    if grid.owner_of(s, cell) == cell:
        request_substeps(s, cell)
        gained = grid.take(s, Sum.HEAT, cell) / (grid.ENERGY_UNITS * s.medium.atoms_per_cell[None])
        power = s.settings.electron_source[0]
        if ti.static(bool(source)):
            x, y, z = s.medium.edges[None] @ ((grid.place_of(s, cell) + 0.5) / s.grid.shape[None])
            first = s.grid.source_numbers[None]
            constants = [s.cell_values[first + k] for k in ti.static(range(len(source.slots)))]
            middle = time_of_positions(s) - s.settings.dt[None] / 2
            power = ti.static(_power(s, source, constants, [x, y, z, middle]))[0]
        if power != 0:
            sourced = power * s.settings.dt[None]
            gained += sourced
            grid.add_to(s, grid.SOURCED, sourced * s.medium.atoms_per_cell[None] * grid.ENERGY_UNITS)
        keep(s, cell, 0, s.cell_values[grid.word(s, Plane.ENERGY, cell)] + gained)


@func
def diffuse(s: Template, cell: Value, source: Template) -> None:
    """A link's flow is the same from both ends. It may not overshoot, which slows only very cold cells."""
    if grid.owner_of(s, cell) == cell:
        place, shape, is_open = grid.place_of(s, cell), s.grid.shape[None], s.status.open_axes[None]
        energy = s.cell_values[grid.word(s, Plane.ENERGY + source, cell)]
        kT, gained = s.cell_values[grid.word(s, Plane.KT + source, cell)], 0.0
        ease = s.medium.conductance[None] * s.settings.dt[None] / s.status.heat_substeps[None]
        for end in range(2 * s.grid.links[None]):
            step = ti.Vector([s.grid.link_steps[end >> 1, axis] for axis in ti.static(range(3))])
            beyond = place + ti.select(end & 1, step, -step)
            wrapped = beyond % shape
            other = grid.flat(s, wrapped)
            if (grid.owner_of(s, other) == other) & ((wrapped - beyond) * is_open == 0).all():
                flow = ease * (s.cell_values[grid.word(s, Plane.KT + source, other)] - kT)
                most = LARGEST_SHARE * ti.abs(s.cell_values[grid.word(s, Plane.ENERGY + source, other)] - energy)
                gained += s.medium.link_shares[end >> 1] * ti.math.clamp(flow, -most, most)
        keep(s, cell, ti.static(1 - source), energy + gained)


@func
def next_substep(s: Template) -> None:
    s.then.substep[None] = s.now.substep[None] + 1
    if s.now.substep[None] + 1 == s.status.heat_substeps[None]:
        s.then.substep[None] = 0
        next_phase(s)


@functools.cache
def diffusion_stages(per_launch: int) -> tuple[Stage, ...]:
    """Plans are even, so the result ends in the first buffer."""

    def stage(source: int) -> Stage:
        @func
        def work(s: Template, cell: Value) -> None:
            diffuse(s, cell, source)

        return Stage(work, PER_CELL, at_phase(Phase.DIFFUSE), next_substep)

    return (stage(0), stage(1)) * (per_launch // 2)
