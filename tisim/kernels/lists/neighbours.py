"""Builds the neighbour rows from the sorted cells.

The cells of a column along the third axis hold one contiguous run of atoms. Runs are tested into bit masks first, and
rows written from the masks afterwards, so that the tests have no branch and a GPU's threads store in lockstep.
A search of all pairs is the same build on a grid of one cell.
"""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.box import frame_of, image_code, open_image, separation, turns
from tisim.kernels.lists import cells, topology
from tisim.kernels.lists.pairs import CLASS_SHIFT
from tisim.kernels.lists.rows import row_start, store_entry, tier_of_row
from tisim.kernels.scope import MOST_TIERS
from tisim.kernels.stages import PER_ATOM, PER_ROW, Phase, Stage, is_sound, is_turn_of, list_is_stale

_MASK_BITS = 32
_HELD_MASKS = 24


@func
def distance2(s: Template, frame: Value, difference: Value, image: Value) -> Any:
    d = separation(s, frame, difference)
    if ti.static(s.thin):
        d += frame @ (image * s.block.turn)
    return d.norm_sqr()


@func
def write_entry(s: Template, row: Value, j: Value, image: Value, word: Value) -> Any:
    """Writes a candidate into its row, and says whether it is to stay there."""
    i = row // s.layout.lanes
    entry, code, wanted = j, 0, j != i
    if ti.static(s.thin):
        code = image_code(turns(s, s.built.position[i] - s.built.position[j]) + image)
        wanted |= (image != 0).any()
    if s.status.has_open_axis[None]:
        wanted &= (open_image(s, s.built, i, j) == 0).all()
    if ti.static(s.has.ranges):
        r2 = distance2(s, frame_of(s), s.built.position[i] - s.built.position[j], image)
        wanted &= r2 < topology.range2_of(s, s.built.species[i], s.built.species[j])
    if ti.static(s.has.exclusions):
        pair_class, is_bonded = topology.class_of(s, i, j, image)
        if ti.static(s.has.checksum):
            if wanted & is_bonded:
                s.work.bonded_met[row] = s.work.bonded_met[row] + 1
        wanted &= pair_class < topology.EXCLUDED
        if ti.static(s.has.classes):
            entry |= pair_class << CLASS_SHIFT
    store_entry(s, word, entry, code)
    return wanted


@func
def write_entries(s: Template, row: Value, held: Template, firsts: Template, masks: Template, image: Value) -> None:
    start, last = row_start(s, row, s.layout.tile), s.status.row_capacity[tier_of_row(s, row)] - 1
    taken, first, mask, length = 0, 0, 0, held.length
    while (mask != 0) | (taken < held.masks):
        if mask == 0:
            first, mask = firsts[taken], masks[taken]
            taken += 1
        j = first + ti.math.popcnt(~mask & (mask - 1)) * s.layout.lanes
        mask &= mask - 1
        wanted = write_entry(s, row, j, image, start + ti.min(length, last) * s.layout.tile)
        length += ti.select(wanted, 1, 0)
    held.masks, held.length = 0, length


@func
def near_mask(s: Template, position: Value, image: Value, range2: Value, first: Value, end: Value) -> Any:
    """Which of this lane's next candidates lie within range."""
    frame, lanes = frame_of(s), ti.static(s.layout.lanes)
    mask = 0
    for k in range(ti.min(_MASK_BITS, (end - first + (lanes - 1)) // lanes)):
        r2 = distance2(s, frame, position - s.built.position[first + k * lanes], image)
        mask |= ti.select(r2 < range2, 1, 0) << k
    return mask


@func
def list_tier(s: Template, row: Value, tier: Value, image: Value, length: Value) -> Any:
    """Appends the neighbours of one tier, in one image of the frame, to a row, and returns its new length."""
    lanes = ti.static(s.layout.lanes)
    both = tier_of_row(s, row) * MOST_TIERS + tier
    position, grid, range2 = s.built.position[row // lanes], cells.grid_of(s, tier), s.settings.range2[both]
    reach = cells.triple(s.status.reach, both)
    low = cells.cell_of(s, tier, position) - reach
    high = low + ti.min(2 * reach + 1, grid)
    held = ti.Struct(masks=0, length=length)
    firsts, masks = ti.Vector.zero(ti.i32, _HELD_MASKS), ti.Vector.zero(ti.i32, _HELD_MASKS)
    for wrapped in range(ti.select((low[2] < 0) | (high[2] > grid[2]), 2, 1)):  # a run may go on past a face
        shift = wrapped * ti.select(low[2] < 0, grid[2], -grid[2])
        bottom, top = ti.max(low[2] + shift, 0), ti.min(high[2] + shift, grid[2])
        for x in range(low[0], high[0]):
            for y in range(low[1], high[1]):
                cell = ti.Vector([x, y, 0])
                column = cells.flat(s, tier, cell + ti.select(cell < 0, grid, 0) - ti.select(cell >= grid, grid, 0))
                first, end = s.cells.start[column + bottom], s.cells.start[column + top]
                first += (row - first) & (lanes - 1)
                while first < end:
                    mask = near_mask(s, position, image, range2, first, end)
                    firsts[held.masks], masks[held.masks] = first, mask
                    held.masks += ti.select(mask != 0, 1, 0)
                    if held.masks == _HELD_MASKS:
                        write_entries(s, row, held, firsts, masks, image)
                    first += _MASK_BITS * lanes
    write_entries(s, row, held, firsts, masks, image)
    return held.length


@func
def list_image(s: Template, row: Value, only_tier: Value, image: Value, length: Value) -> Any:
    if ti.static(s.has.tiers):
        for tier in range(MOST_TIERS):
            if s.settings.range2[tier_of_row(s, row) * MOST_TIERS + tier] > 0:
                length = list_tier(s, row, tier, image, length)
        return length
    return list_tier(s, row, only_tier, image, length)


@func
def list_images(s: Template, row: Value, only_tier: Value, length: Value) -> Any:
    """`only_tier` holds unless the species have tiers."""
    if ti.static(s.thin):
        most = s.status.images[None]
        for x in range(-most[0], most[0] + 1):
            for y in range(-most[1], most[1] + 1):
                for z in range(-most[2], most[2] + 1):
                    length = list_image(s, row, only_tier, ti.cast(ti.Vector([x, y, z]), float), length)
        return length
    return list_image(s, row, only_tier, ti.Vector([0.0, 0.0, 0.0]), length)


@func
def loops_still_run(s: Template) -> Any:
    """Software Vulkan silently cuts every loop short once a thread has made 65,535 turns in all."""
    later_turns = 0
    for turn in range(ti.min(s.status.atoms[None], 2) + 1):  # two or three, but no compiler knows which
        later_turns |= turn
    return later_turns != 0


@func
def finish_row(s: Template, row: Value, length: Value) -> None:
    if ti.static(s.has.pruning):
        s.work.outer_length[row] = length
    else:
        s.work.row_length[row] = length
    tier = tier_of_row(s, row)
    if length >= s.status.row_capacity[tier]:  # the last place takes what is written and not wanted
        s.status.overflowed[None] = 1
        ti.atomic_max(s.status.row_needed[tier], length + 1)
    if ti.static(s.block.limits_loops):
        if not loops_still_run(s):
            s.status.overflowed[None], s.status.cut_short[None] = 1, 1


@func
def build_row(s: Template, row: Value) -> None:
    i = row // s.layout.lanes
    if row & (s.layout.lanes - 1) == 0:
        cells.adopt_order(s, i)
    if ti.static(s.has.checksum):
        s.work.bonded_met[row] = 0
    finish_row(s, row, list_images(s, row, 0, 0))


@func
def rebuild_is_due(s: Template) -> Any:
    needs_rows = is_turn_of(s, Phase.PRUNE) | is_turn_of(s, Phase.DENSITY) | is_turn_of(s, Phase.FORCE)
    return list_is_stale(s) & is_sound(s) & needs_rows


@func
def count_build(s: Template) -> None:
    s.then.builds[None] = s.now.builds[None] + 1
    s.status.prunes_wanted[None] = s.now.prunes[None] + 1
    s.settings.built_frame[None] = s.settings.frame[None]
    s.settings.built_inverse_frame[None] = s.settings.inverse_frame[None]


REBUILD = (
    Stage(cells.count_atom, PER_ATOM, rebuild_is_due),
    Stage(cells.total_chunk, cells.PER_CHUNK, rebuild_is_due),
    Stage(cells.start_cells, cells.PER_CHUNK, rebuild_is_due),
    Stage(cells.enrol_atom, PER_ATOM, rebuild_is_due),
    Stage(cells.sort_atom, PER_ATOM, rebuild_is_due),
    Stage(build_row, PER_ROW, rebuild_is_due, count_build),
)
