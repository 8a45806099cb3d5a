"""The Fourier transforms of the mesh on a GPU, by Stockham's passes in shared memory.

A crew takes a bundle of neighbouring lines through all passes of one axis, with a thread for each point. A pass has any
radix, so one loop serves every size, prime ones too. The last axis keeps only half its spectrum. Along the first, the
lines go there and back in one stage, with the convolution between.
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
    return grid.integer(s, ti.static(grid.term_of(s)), grid.FIRST_AXIS + Word.END * axis + word)


@func
def shared_number(shared: Template, crew: Template, buffer: Value, place: Value) -> Any:
    """Shared memory has three buffers of complex numbers: two that the passes take in turn, and the twiddles."""
    return ti.Vector([shared[2 * crew * buffer + place], shared[2 * crew * buffer + crew + place]])


@func
def share_number(shared: Template, crew: Template, buffer: Value, place: Value, value: Value) -> None:
    shared[2 * crew * buffer + place], shared[2 * crew * buffer + crew + place] = value


@func
def exchange(shared: Template, crew: Template, job: Template, value: Value) -> None:
    """Leaves the whole crew's values in `job.buffer`. The lines' points lie side by side."""
    job.buffer = 1 - job.buffer
    share_number(shared, crew, job.buffer, (job.point << job.bits) + job.side, value)
    ti.simt.block.sync()


@func
def transformed(
    s: Template, axis: Template, shared: Template, crew: Template, job: Template, value: Value, sign: Value
) -> Any:
    """Takes the thread's point of a line, and gives that of its transform."""
    span, gap = 1, job.size
    for number in range(word_of(s, axis, Word.PASSES)):
        radix = word_of(s, axis, Word.RADICES + number)
        group, gap = ti.raw_div(job.point, span * radix), ti.raw_div(gap, radix)
        within = job.point - group * span * radix
        source, turn = ((group * span + ti.raw_mod(within, span)) << job.bits) + job.side, 0
        exchange(shared, crew, job, value)
        value = ti.Vector([0.0, 0.0])
        for k in range(ti.select(job.point < job.size, radix, 0)):
            x, y = shared_number(shared, crew, job.buffer, source + k * ((gap * span) << job.bits))
            cosine, sine = shared_number(shared, crew, 2, turn) * ti.Vector([1.0, sign])
            value += ti.Vector([x * cosine - y * sine, x * sine + y * cosine])
            turn += within * gap
            turn -= ti.select(turn >= job.size, job.size, 0)
        span *= radix
    return value


@func
def transform_line(
    s: Template, axis: Template, phase: Template, shared: Template, crew: Template, job: Template, line: Value
) -> None:
    """Along one of the first two axes. Modes are counted on through all the meshes."""
    term = ti.static(grid.term_of(s))
    stride, exists = word_of(s, axis, Word.STRIDE), (line < job.lines) & (job.point < job.size)
    slab, value = ti.raw_div(line, stride), ti.Vector([0.0, 0.0])
    mode = (slab * (job.size - 1) + job.point) * stride + line
    word = grid.spectrum_word(s, term, 0, mode)
    if exists:
        value = stored_mode(s, word)
    value = transformed(s, axis, shared, crew, job, value, ti.static(1.0 if phase == Phase.TRANSFORM_BACK else -1.0))
    if ti.static(phase == Phase.CONVOLVE):
        if exists:
            value = convolved(s, term, grid.reciprocal_edges(s, term), slab, mode - slab * job.size * stride, value)
        value = transformed(s, axis, shared, crew, job, value, 1.0)
    if exists:
        s.scratch[word], s.scratch[word + 1] = value


@func
def real_lines(s: Template, job: Template, line: Value) -> Any:
    """The two that go through the last axis as the parts of one complex line: which exist, and where they are."""
    term = ti.static(grid.term_of(s))
    shape, both = grid.shape_of(s, term), 2 * line + ti.Vector([0, 1])
    modes = both * ((job.size >> 1) + 1) + ti.min(job.point, job.size - job.point)
    return ti.Struct(
        exist=ti.select((both < term.formula.meshes * shape[0] * shape[1]) & (job.point < job.size), 1, 0),
        points=both * job.size + job.point,
        words=grid.spectrum_word(s, term, 0, modes),
    )


@func
def transform_charges(s: Template, shared: Template, crew: Template, job: Template, line: Value) -> None:
    """It clears them too."""
    two, value = real_lines(s, job, line), ti.Vector([0.0, 0.0])
    for k in ti.static(range(2)):
        charge = ti.cast(s.mesh_charges[two.exist[k] * two.points[k]], float)
        value[k] = two.exist[k] * charge * ti.static(0.5 / grid.charge_units(s.block))
    value = transformed(s, 2, shared, crew, job, value, -1.0)
    exchange(shared, crew, job, value)
    mirror = ti.select((job.point > 0) & (job.point < job.size), job.size - job.point, 0)
    x, y = shared_number(shared, crew, job.buffer, (mirror << job.bits) + job.side)
    modes = ti.Matrix([[value[0] + x, value[1] - y], [value[1] + y, x - value[0]]])
    for k in ti.static(range(2)):
        if two.exist[k]:
            s.mesh_charges[two.points[k]] = ti.cast(0, s.block.fraction)
            if 2 * job.point <= job.size:
                s.scratch[two.words[k]], s.scratch[two.words[k] + 1] = modes[k, :]


@func
def transform_to_potential(s: Template, shared: Template, crew: Template, job: Template, line: Value) -> None:
    two, first = real_lines(s, job, line), whole_constant(s, ti.static(grid.term_of(s)), grid.SCRATCH)
    half = ti.select(job.point == 0, 0.0, ti.math.sign(ti.cast(job.size - 2 * job.point, float)))
    a, b = [ti.select(two.exist[k], stored_mode(s, two.exist[k] * two.words[k]), 0.0) for k in ti.static(range(2))]
    value = transformed(s, 2, shared, crew, job, ti.Vector([a[0] - half * b[1], half * a[1] + b[0]]), 1.0)
    for k in ti.static(range(2)):
        if two.exist[k]:
            s.scratch[first + two.points[k]] = value[k]


@func
def all_rows(s: Template) -> Any:
    """However few of them are in use."""
    return ti.static(PER_ROW.bound(s.block))


def _axis_stage(axis: int, phase: Phase, crew: int, *, ends_phase: bool) -> Stage:
    @func
    def transform(s: Template, thread: Value) -> None:
        term = ti.static(grid.term_of(s))
        shared = ti.simt.block.SharedArray((6 * crew,), s.block.real)
        member, bundle, bits = thread & (crew - 1), thread // crew, word_of(s, axis, Word.BUNDLE_BITS)
        job = ti.Struct(
            size=grid.shape_of(s, term)[axis],
            lines=word_of(s, axis, Word.LINES),
            bits=bits,
            point=member >> bits,
            side=member & ((1 << bits) - 1),
            buffer=0,
        )
        if bundle << bits < job.lines:
            turn = (
                whole_constant(s, term, grid.REALS) + word_of(s, axis, Word.TWIDDLES) + 2 * ti.min(member, job.size - 1)
            )
            share_number(shared, crew, 2, member, ti.Vector([s.tables[turn], s.tables[turn + 1]]))
            while bundle << bits < job.lines:
                line = (bundle << bits) + job.side
                if ti.static(axis != 2):
                    transform_line(s, axis, phase, shared, crew, job, line)
                elif ti.static(phase == Phase.TRANSFORM):
                    transform_charges(s, shared, crew, job, line)
                else:
                    transform_to_potential(s, shared, crew, job, line)
                bundle += all_rows(s) // crew
            ti.simt.block.sync()  # the crew may be given other threads' work

    threads = Threads(all_rows, PER_ROW.bound)
    return Stage(transform, threads, at_phase(phase), next_phase if ends_phase else None, lambda layout: crew)


@functools.cache
def transforming_stages(crew: int) -> tuple[Stage, ...]:
    """From the charges to the potential. Those of a phase are always queued together."""
    return (
        _axis_stage(2, Phase.TRANSFORM, crew, ends_phase=False),
        _axis_stage(1, Phase.TRANSFORM, crew, ends_phase=True),
        _axis_stage(0, Phase.CONVOLVE, crew, ends_phase=True),
        _axis_stage(1, Phase.TRANSFORM_BACK, crew, ends_phase=False),
        _axis_stage(2, Phase.TRANSFORM_BACK, crew, ends_phase=True),
    )
