"""The forces in two passes: from owned neighbours while the halo is under way, and then from the ghosts."""

import functools

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.forces import FORCE, add_listed_forces, finish_forces
from tisim.kernels.lists.rows import row_start
from tisim.kernels.stages import PER_ROW, Stage, next_phase


@functools.cache
def force_stages(*, with_virial: bool) -> tuple[Stage, Stage]:
    """Inner, and border."""

    @func
    def sum_inner(s: Template, row: Value) -> None:
        sums = ti.Struct(force=ti.Vector.zero(float, 3), virial=ti.Vector.zero(float, 6))
        start = row_start(s, row, s.layout.tile)
        add_listed_forces(s, row, start, s.block.inner_length[row], sums)
        s.work.force[row] = sums.force
        if ti.static(with_virial):
            s.work.virial[row] = sums.virial

    @func
    def sum_border(s: Template, row: Value) -> None:
        sums = ti.Struct(force=s.work.force[row], virial=ti.Vector.zero(float, 6))
        if ti.static(with_virial):
            sums.virial = s.work.virial[row]
        inner = s.block.inner_length[row]
        start = row_start(s, row, s.layout.tile) + inner * s.layout.tile
        add_listed_forces(s, row, start, s.work.row_length[row] - inner, sums)
        finish_forces(s, row, sums, with_virial)

    return Stage(sum_inner, PER_ROW, FORCE.due), Stage(sum_border, PER_ROW, FORCE.due, next_phase)
