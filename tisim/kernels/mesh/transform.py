"""The Fourier transform of the mesh, by Stockham's passes, and the convolution between its two directions.

A pass has any radix, and a thread for every few outputs that share their inputs. So one loop serves every size, prime
ones too, and a small axis takes a single pass. The last axis keeps only half its spectrum.
"""

import functools
import math
from enum import IntEnum
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.mesh import grid
from tisim.kernels.reduce import put_vector, summing_stages
from tisim.kernels.rows import voigt_square
from tisim.kernels.stages import PER_ATOM, PER_ROW, Phase, Stage, Threads, at_phase, next_phase
from tisim.kernels.tables import constant, whole_constant
from tisim.units import COULOMB

HEADROOM_BITS = 6  # a point of the mesh holds up to 32 e
OUTPUTS_A_THREAD = 4
_OUTPUTS = tuple(range(OUTPUTS_A_THREAD))
_READ_TOGETHER = 4


class Word(IntEnum):
    """What describes a pass. Lines have `SIZE` points, of which `READ` and `WRITTEN` are stored, `STRIDE` apart."""

    THREADS = 0
    SIZE = 1
    READ = 2
    WRITTEN = 3
    STRIDE = 4
    RADIX = 5
    SPAN = 6  # the product of the radices before it
    SOURCE = 7
    TARGET = 8
    TWIDDLES = 9
    GROUPS = 10  # threads with the same inputs
    END = 11


def charge_units(block: Any) -> float:
    """In one e."""
    return float(2 ** (block.fraction_bits - HEADROOM_BITS))


@func
def read_input(s: Template, words: Value, first: Value, point: Value, forwards: Template, is_real: Template) -> Any:
    """`first` is the line's first number."""
    if ti.static(forwards and is_real):
        return ti.Vector([ti.cast(s.mesh_charges[first + point], float) * ti.static(1 / charge_units(s.block)), 0.0])
    is_mirrored = ti.static(not forwards) and point >= words[Word.READ]
    stored = ti.select(is_mirrored, words[Word.SIZE] - point, point)
    word = words[Word.SOURCE] + 2 * (first + stored * words[Word.STRIDE])
    return ti.Vector([s.scratch[word], ti.select(is_mirrored, -1.0, 1.0) * s.scratch[word + 1]])


@func
def transform_points(s: Template, words: Value, thread: Value, forwards: Template, is_real: Template) -> None:
    """`is_real`: it reads the charges, or writes the potential."""
    size, stride, radix, span = words[Word.SIZE], words[Word.STRIDE], words[Word.RADIX], words[Word.SPAN]
    gap, along = ti.raw_div(size, radix), ti.raw_div(thread, stride)
    line, across = ti.raw_div(along, gap * words[Word.GROUPS]), thread - along * stride
    group = ti.raw_div(along, gap) - line * words[Word.GROUPS]
    source = ti.raw_mod(along, gap)
    digits = group + words[Word.GROUPS] * ti.Vector(_OUTPUTS)
    within = ti.raw_mod(source, span) + span * ti.min(digits, radix - 1)
    points, steps = ti.raw_div(source, span) * span * radix + within, 2 * within * ti.raw_div(gap, span)
    first, turns = line * words[Word.READ] * stride + across, ti.Vector.zero(ti.i32, OUTPUTS_A_THREAD)
    x, y = ti.Vector.zero(float, OUTPUTS_A_THREAD), ti.Vector.zero(float, OUTPUTS_A_THREAD)
    while source < size:
        inputs = [
            read_input(s, words, first, ti.min(source + k * gap, size - 1), forwards, is_real)
            for k in ti.static(range(_READ_TOGETHER))
        ]
        for k in ti.static(range(_READ_TOGETHER)):
            value, at = ti.select(source + k * gap < size, inputs[k], 0.0), words[Word.TWIDDLES] + turns
            cosines = ti.Vector([s.tables[at[m]] for m in ti.static(_OUTPUTS)])
            sines = ti.Vector([s.tables[at[m] + 1] for m in ti.static(_OUTPUTS)]) * (
                -1.0 if ti.static(forwards) else 1.0
            )
            x, y = x + value[0] * cosines - value[1] * sines, y + value[0] * sines + value[1] * cosines
            turns += steps
            turns = ti.select(turns >= 2 * size, turns - 2 * size, turns)
        source += _READ_TOGETHER * gap
    for k in ti.static(_OUTPUTS):
        if (digits[k] < radix) & (points[k] < words[Word.WRITTEN]):
            output = (line * words[Word.WRITTEN] + points[k]) * stride + across
            if ti.static(is_real and not forwards):
                s.scratch[words[Word.TARGET] + output] = x[k]
            else:
                s.scratch[words[Word.TARGET] + 2 * output] = x[k]
                s.scratch[words[Word.TARGET] + 2 * output + 1] = y[k]


@func
def all_rows(s: Template) -> Any:
    """However few of them are in use."""
    return ti.static(PER_ROW.bound(s.block))


@functools.cache
def _pass_stage(number: int, *, forwards: bool, is_real: bool, is_last: bool) -> Stage:
    """The passes of a direction share a phase, since they are always queued together."""

    @func
    def transform(s: Template, first_thread: Value) -> None:
        term = ti.static(s.terms[0])
        words = ti.Vector(
            [grid.integer(s, term, grid.FIRST_PASS + Word.END * number + k) for k in ti.static(range(Word.END))]
        )
        words[Word.SOURCE] += whole_constant(s, term, grid.SCRATCH)
        words[Word.TARGET] += whole_constant(s, term, grid.SCRATCH)
        words[Word.TWIDDLES] += whole_constant(s, term, grid.REALS)
        thread = first_thread
        while thread < words[Word.THREADS]:
            transform_points(s, words, thread, forwards, is_real)
            thread += ti.static(PER_ROW.bound(s.block))

    due = at_phase(Phase.TRANSFORM if forwards else Phase.TRANSFORM_BACK)
    return Stage(transform, Threads(all_rows, PER_ROW.bound), due, next_phase if is_last else None)


def transforming_stages(passes: int) -> tuple[Stage, ...]:
    """From the charges to the potential, with so many passes in either direction."""
    there = [_pass_stage(k, forwards=True, is_real=k == 0, is_last=k == passes - 1) for k in range(passes)]
    last = 2 * passes - 1
    back = [_pass_stage(k, forwards=False, is_real=k == last, is_last=k == last) for k in range(passes, last + 1)]
    return (*there, CONVOLVE, *back)


@func
def influence(s: Template, term: Template, reciprocal: Value, mode: Value) -> Any:
    """What turns a mode of the charges into one of the potential, and into its virial and that of any mirror left out.

    A mode on the edge of the spectrum stands for two waves, which in a skewed box differ in length.
    """
    shape = grid.shape_of(s, term)
    half = (shape[2] >> 1) + 1
    line, moduli = ti.raw_div(mode, half), whole_constant(s, term, grid.REALS)
    k = ti.Vector([ti.raw_div(line, shape[1]), ti.raw_mod(line, shape[1]), mode - line * half])
    smoothing = s.tables[moduli + k[0]] * s.tables[moduli + shape[0] + k[1]]
    smoothing *= s.tables[moduli + shape[0] + shape[1] + k[2]]
    factor, virial, waves = 0.0, ti.Vector.zero(float, 6), ti.select((2 * k == shape).any(), 2, 1)
    for wave in range(ti.select(mode == 0, 0, waves)):
        m = reciprocal.transpose() @ ti.cast(k - ti.select(2 * k >= shape + wave, shape, 0), float)
        exponent = m.norm_sqr() * (math.pi / constant(s, term, grid.BETA)) ** 2
        share = ti.exp(-ti.min(exponent, 80.0)) / m.norm_sqr()
        factor += share
        virial += share * (2 * (1 + exponent) / m.norm_sqr() * voigt_square(m) - ti.Vector([1, 1, 1, 0, 0, 0]))
    scale = COULOMB / math.pi * ti.abs(reciprocal.determinant()) / (waves * smoothing)
    return scale * factor, ti.select((k[2] == 0) | (2 * k[2] == shape[2]), 0.5, 1.0) * scale * virial


@func
def convolve(s: Template, i: Value) -> None:
    """There is a thread for each atom, so that the virial can be summed like any column. It also clears the charges."""
    term = ti.static(s.terms[0])
    atoms = s.status.atoms[None]
    shape, reciprocal = grid.shape_of(s, term), grid.reciprocal_edges(s, term)
    spectrum = whole_constant(s, term, grid.SCRATCH) + grid.integer(s, term, grid.SPECTRUM)
    mode, modes, virial = i, shape[0] * shape[1] * ((shape[2] >> 1) + 1), ti.Vector.zero(float, 6)
    while mode < modes:
        factor, of_virial = influence(s, term, reciprocal, mode)
        words = [spectrum + 2 * (mode + k * modes) for k in ti.static(range(term.formula.meshes))]
        values = [ti.Vector([s.scratch[word], s.scratch[word + 1]]) for word in ti.static(words)]
        for k in ti.static(range(term.formula.meshes)):
            s.scratch[words[k]], s.scratch[words[k] + 1] = factor * values[k]
        virial += values[0].dot(values[ti.static(term.formula.meshes - 1)]) * of_virial
        mode += atoms
    if s.status.wants_details[None]:
        put_vector(s, 0, i, virial)
    point = i
    while point < term.formula.meshes * shape[0] * shape[1] * shape[2]:
        s.mesh_charges[point] = ti.cast(0, s.block.fraction)
        point += atoms


@func
def six_columns(s: Template) -> Any:
    return 6


CONVOLVE = Stage(convolve, PER_ATOM, at_phase(Phase.CONVOLVE), next_phase)
SUM_VIRIAL = summing_stages(six_columns, at_phase(Phase.MESH_BLOCKS), at_phase(Phase.MESH_TOTAL), next_phase)
