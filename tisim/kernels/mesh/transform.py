"""The Fourier transforms of the mesh on a GPU, by Stockham's passes in shared memory.

A crew of threads takes a bundle of neighbouring lines through all passes of one axis. A pass has any radix, so one loop
serves every size, prime ones too. The last axis keeps only half its spectrum. Along the first, the lines go there and
back in one stage, with the convolution between.
"""

import functools
from enum import IntEnum
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.mesh import grid
from tisim.kernels.mesh.convolution import convolved, stored_mode
from tisim.kernels.stages import PER_ROW, Phase, Stage, Threads, at_phase, next_phase
from tisim.kernels.tables import whole_constant

MOST_PASSES = 4
_CREW = 256


class Word(IntEnum):
    """What describes an axis."""

    LINES = 0
    STRIDE = 1  # between a line's points in the spectrum
    BUNDLE_BITS = 2  # a bundle has two to this power of lines
    TWIDDLES = 3
    PASSES = 4
    RADICES = 5
    END = RADICES + MOST_PASSES


@func
def word_of(s: Template, axis: Template, word: Value) -> Any:
    return grid.integer(s, ti.static(s.terms[0]), grid.FIRST_AXIS + Word.END * axis + word)


@func
def shared_number(shared: Template, room: Template, buffer: Value, place: Value) -> Any:
    """Shared memory has three buffers of complex numbers: two that the passes take in turn, and the twiddles."""
    return ti.Vector([shared[2 * room * buffer + place], shared[2 * room * buffer + room + place]])


@func
def share_number(shared: Template, room: Template, buffer: Value, place: Value, value: Value) -> None:
    shared[2 * room * buffer + place], shared[2 * room * buffer + room + place] = value


@func
def run_passes(s: Template, axis: Template, shared: Template, room: Template, job: Template, sign: Value) -> None:
    """A bundle's points lie side by side for its lines. `job.buffer` follows them."""
    span = 1
    for number in range(job.passes):
        radix = word_of(s, axis, Word.RADICES + number)
        gap, place = ti.raw_div(job.size, radix), job.member
        turns = ti.raw_div(gap, span)
        ti.simt.block.sync()
        while place < job.size << job.bits:
            group = ti.raw_div(place >> job.bits, span * radix)
            within = (place >> job.bits) - group * span * radix
            source = ((group * span + ti.raw_mod(within, span)) << job.bits) + (place & ((1 << job.bits) - 1))
            total, turn = shared_number(shared, room, job.buffer, source), 0
            for k in range(1, radix):
                turn += within * turns
                turn -= ti.select(turn >= job.size, job.size, 0)
                x, y = shared_number(shared, room, job.buffer, source + k * (gap << job.bits))
                cosine, sine = shared_number(shared, room, 2, turn) * ti.Vector([1.0, sign])
                total += ti.Vector([x * cosine - y * sine, x * sine + y * cosine])
            share_number(shared, room, 1 - job.buffer, place, total)
            place += _CREW
        job.buffer, span = 1 - job.buffer, span * radix


@func
def mode_at(axis: Template, job: Template, line: Value, point: Value) -> Any:
    """Counted on through all the meshes."""
    if ti.static(axis == 2):
        return line * ((job.size >> 1) + 1) + point
    return ti.raw_div(line, job.stride) * (job.size - 1) * job.stride + line + point * job.stride


@func
def read_point(s: Template, axis: Template, phase: Template, job: Template, line: Value, point: Value) -> Any:
    """Charges are cleared as they are read."""
    if ti.static(axis == 2 and phase == Phase.TRANSFORM):
        charge = s.mesh_charges[line * job.size + point]
        s.mesh_charges[line * job.size + point] = ti.cast(0, s.block.fraction)
        return ti.Vector([ti.cast(charge, float) * ti.static(1 / grid.charge_units(s.block)), 0.0])
    is_mirrored = ti.static(axis == 2) and 2 * point > job.size
    mode = mode_at(axis, job, line, ti.select(is_mirrored, job.size - point, point))
    return stored_mode(s, job.spectrum + 2 * mode) * ti.Vector([1.0, ti.select(is_mirrored, -1.0, 1.0)])


@func
def write_point(
    s: Template, axis: Template, phase: Template, job: Template, line: Value, point: Value, value: Value
) -> None:
    if ti.static(axis == 2 and phase == Phase.TRANSFORM_BACK):
        s.scratch[job.potential + line * job.size + point] = value[0]
    elif ti.static(axis != 2) or 2 * point <= job.size:
        word = job.spectrum + 2 * mode_at(axis, job, line, point)
        s.scratch[word], s.scratch[word + 1] = value


@func
def convolve_bundle(s: Template, shared: Template, room: Template, job: Template, line: Value) -> None:
    term = ti.static(s.terms[0])
    reciprocal, which, place = grid.reciprocal_edges(s, term), ti.raw_div(line, job.stride), job.member
    while place < ti.select(line < job.lines, job.size << job.bits, 0):
        mode = line + ((place >> job.bits) - which) * job.stride
        value = convolved(s, term, reciprocal, which, mode, shared_number(shared, room, job.buffer, place))
        share_number(shared, room, job.buffer, place, value)
        place += _CREW


@func
def transform_bundle(
    s: Template, axis: Template, phase: Template, shared: Template, room: Template, job: Template, bundle: Value
) -> None:
    """A thread keeps to one line, and to the same places in every pass. Lines past the last are left as they are."""
    line = (bundle << job.bits) + (job.member & ((1 << job.bits) - 1))
    end, place = ti.select(line < job.lines, job.size << job.bits, 0), job.member
    while place < end:
        share_number(shared, room, job.buffer, place, read_point(s, axis, phase, job, line, place >> job.bits))
        place += _CREW
    for way in range(ti.static(2 if phase == Phase.CONVOLVE else 1)):
        is_back = ti.static(phase == Phase.TRANSFORM_BACK) or way == 1
        if ti.static(phase == Phase.CONVOLVE):
            if is_back:
                convolve_bundle(s, shared, room, job, line)
        run_passes(s, axis, shared, room, job, ti.select(is_back, 1.0, -1.0))
    place = job.member
    while place < end:
        write_point(s, axis, phase, job, line, place >> job.bits, shared_number(shared, room, job.buffer, place))
        place += _CREW


@func
def all_rows(s: Template) -> Any:
    """However few of them are in use."""
    return ti.static(PER_ROW.bound(s.block))


def _axis_stage(axis: int, phase: Phase, room: int, *, ends_phase: bool) -> Stage:
    @func
    def transform(s: Template, thread: Value) -> None:
        term = ti.static(s.terms[0])
        shared = ti.simt.block.SharedArray((6 * room,), s.block.real)
        job = ti.Struct(
            member=thread & (_CREW - 1),
            size=grid.shape_of(s, term)[axis],
            lines=word_of(s, axis, Word.LINES),
            stride=word_of(s, axis, Word.STRIDE),
            bits=word_of(s, axis, Word.BUNDLE_BITS),
            passes=word_of(s, axis, Word.PASSES),
            potential=whole_constant(s, term, grid.SCRATCH),
            spectrum=grid.spectrum_word(s, term, 0, 0),
            buffer=0,
        )
        bundle, turn = thread // _CREW, job.member
        twiddles = whole_constant(s, term, grid.REALS) + word_of(s, axis, Word.TWIDDLES)
        while turn < ti.select(bundle << job.bits < job.lines, job.size, 0):
            twiddle = ti.Vector([s.tables[twiddles + 2 * turn], s.tables[twiddles + 2 * turn + 1]])
            share_number(shared, room, 2, turn, twiddle)
            turn += _CREW
        while bundle << job.bits < job.lines:
            transform_bundle(s, axis, phase, shared, room, job, bundle)
            bundle += all_rows(s) // _CREW

    threads = Threads(all_rows, PER_ROW.bound)
    return Stage(transform, threads, at_phase(phase), next_phase if ends_phase else None, crew=_CREW)


@functools.cache
def transforming_stages(room: int) -> tuple[Stage, ...]:
    """From the charges to the potential, with `room` for so many points in a bundle. They are queued together."""
    return (
        _axis_stage(2, Phase.TRANSFORM, room, ends_phase=False),
        _axis_stage(1, Phase.TRANSFORM, room, ends_phase=True),
        _axis_stage(0, Phase.CONVOLVE, room, ends_phase=True),
        _axis_stage(1, Phase.TRANSFORM_BACK, room, ends_phase=False),
        _axis_stage(2, Phase.TRANSFORM_BACK, room, ends_phase=True),
    )
