"""Builds the neighbour rows from the sorted cells.

The cells of a column along the third axis hold one contiguous run of atoms. Runs are tested into bit masks first, and
rows written from the masks afterwards, so that the tests have no branch and a GPU's threads store in lockstep.
"""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels import cells
from tisim.kernels.box import frame_of, image_code, separation, turns
from tisim.kernels.rows import row_start, store_entry
from tisim.kernels.stages import PER_ATOM, PER_ROW, Phase, Stage, is_sound, is_turn_of, list_is_stale

MASK_BITS = 32
_HELD_MASKS = 24


@func
def is_same_side(s: Template, i: Value, j: Value) -> Any:
    """An open axis wraps like any other; image counts tell true neighbours from those a whole frame away."""
    apart = turns(s, s.built.position[i]) - turns(s, s.built.position[j]) + (s.built.image[i] - s.built.image[j])
    return (ti.abs(apart) * s.status.open_axes[None]).max() < 0.5


@func
def write_entries(s: Template, row: Value, held: Template, firsts: Template, masks: Template, image: Value) -> None:
    i, start, last = row // s.layout.lanes, row_start(s, row), s.status.row_capacity[None] - 1
    has_open_axis = s.status.open_axes[None].any()
    taken, first, mask, length = 0, 0, 0, held.length
    while (mask != 0) | (taken < held.masks):
        if mask == 0:
            first, mask = firsts[taken], masks[taken]
            taken += 1
        j = first + ti.math.popcnt(~mask & (mask - 1)) * s.layout.lanes
        mask &= mask - 1
        code, wanted = 0, j != i
        if ti.static(s.thin):
            code = image_code(turns(s, s.built.position[i] - s.built.position[j]) + image)
            wanted |= image.any()
        if has_open_axis:
            wanted &= is_same_side(s, i, j)
        store_entry(s, start + ti.min(length, last) * s.layout.tile, j, code)
        length += ti.select(wanted, 1, 0)
    held.masks, held.length = 0, length


@func
def near_mask(s: Template, position: Value, image: Value, first: Value, end: Value) -> Any:
    """Which of this lane's next candidates lie within the list's range."""
    frame, range2, lanes = frame_of(s), s.settings.range2[None], ti.static(s.layout.lanes)
    candidates = ti.min(MASK_BITS, (end - first + (lanes - 1)) // lanes)
    mask = 0
    for k in range(candidates):
        d = separation(s, frame, position - s.built.position[first + k * lanes])
        if ti.static(s.thin):
            d += frame @ (image * s.block.turn)
        mask |= ti.select(d.norm_sqr() < range2, 1, 0) << k
    return mask


@func
def run_of_cells(s: Template, column: Value, middle: Value, wrapped: Value) -> Any:
    """The atoms of a column within reach of the cell `middle`: those inside the grid, or those wrapped round it."""
    height, reach = s.status.grid[None][2], s.status.reach[None][2]
    shift = wrapped * ti.select(middle < reach, height, -height)
    low = ti.math.clamp(middle - reach + shift, 0, height)
    high = ti.math.clamp(middle + reach + 1 + shift, 0, height)
    return s.cells.start[column + low], s.cells.start[column + high]


@func
def list_image(s: Template, row: Value, image: Value, length: Value) -> Any:
    """Appends the neighbours in one image of the frame to a row, and returns its new length."""
    lanes = ti.static(s.layout.lanes)
    position, grid, reach = s.built.position[row // lanes], s.status.grid[None], s.status.reach[None]
    home = cells.cell_of(s, position)
    held = ti.Struct(masks=0, length=length)
    firsts, masks = ti.Vector.zero(ti.i32, _HELD_MASKS), ti.Vector.zero(ti.i32, _HELD_MASKS)
    parts = ti.select((home[2] < reach[2]) | (home[2] + reach[2] >= grid[2]), 2, 1)
    for wrapped in range(parts):
        for x in range(home[0] - reach[0], home[0] + reach[0] + 1):
            for y in range(home[1] - reach[1], home[1] + reach[1] + 1):
                cell = ti.Vector([x, y, 0])
                cell += ti.select(cell < 0, grid, 0) - ti.select(cell >= grid, grid, 0)
                first, end = run_of_cells(s, cells.flat(s, cell), home[2], wrapped)
                first += (row - first) & (lanes - 1)
                while first < end:
                    mask = near_mask(s, position, image, first, end)
                    firsts[held.masks], masks[held.masks] = first, mask
                    held.masks += ti.select(mask != 0, 1, 0)
                    if held.masks == _HELD_MASKS:
                        write_entries(s, row, held, firsts, masks, image)
                    first += MASK_BITS * lanes
    write_entries(s, row, held, firsts, masks, image)
    return held.length


@func
def build_row(s: Template, row: Value) -> None:
    i = row // s.layout.lanes
    if row & (s.layout.lanes - 1) == 0:
        cells.copy_atom(s.built, i, s.atoms, i)
    length = 0
    if ti.static(s.thin):
        most = s.status.images[None]
        for x in range(-most[0], most[0] + 1):
            for y in range(-most[1], most[1] + 1):
                for z in range(-most[2], most[2] + 1):
                    length = list_image(s, row, ti.cast(ti.Vector([x, y, z]), float), length)
    else:
        length = list_image(s, row, ti.Vector([0.0, 0.0, 0.0]), 0)
    s.work.row_length[row] = length
    if length >= s.status.row_capacity[None]:  # the last place takes what is written and not wanted
        ti.atomic_max(s.status.row_needed[None], length + 1)


@func
def rebuild_is_due(s: Template) -> Any:
    return list_is_stale(s) & is_sound(s) & (is_turn_of(s, Phase.DENSITY) | is_turn_of(s, Phase.FORCE))


@func
def count_build(s: Template) -> None:
    s.then.builds[None] = s.now.builds[None] + 1


REBUILD = (
    Stage(cells.count_atom, PER_ATOM, rebuild_is_due),
    Stage(cells.total_chunk, cells.PER_CHUNK, rebuild_is_due),
    Stage(cells.start_cells, cells.PER_CHUNK, rebuild_is_due),
    Stage(cells.enrol_atom, PER_ATOM, rebuild_is_due),
    Stage(cells.sort_atom, PER_ATOM, rebuild_is_due),
    Stage(build_row, PER_ROW, rebuild_is_due, count_build),
)
