"""What turns the spectrum of the charges into that of the potential, and the virial that goes with it."""

import math
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.maths.voigt import voigt_square
from tisim.kernels.mesh import grid
from tisim.kernels.reduce import put_vector, summing_stages
from tisim.kernels.stages import PER_ATOM, Phase, Stage, at_phase, next_phase
from tisim.kernels.tables import constant, whole_constant
from tisim.units import COULOMB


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
def convolved(s: Template, term: Template, reciprocal: Value, which: Value, mode: Value, value: Value) -> Any:
    """Of one of the meshes. The charges' mode is kept, for the virial."""
    if s.status.wants_details[None]:
        word = grid.spectrum_word(s, term, term.formula.meshes + which, mode)
        s.scratch[word], s.scratch[word + 1] = value
    factor, _ = influence(s, term, reciprocal, mode)
    return factor * value


@func
def stored_mode(s: Template, word: Value) -> Any:
    return ti.Vector([s.scratch[word], s.scratch[word + 1]])


@func
def convolve(s: Template, i: Value) -> None:
    """Between the host's transforms."""
    term = ti.static(grid.term_of(s))
    reciprocal, mode = grid.reciprocal_edges(s, term), i
    while mode < grid.mode_count(s, term):
        for which in ti.static(range(term.formula.meshes)):
            word = grid.spectrum_word(s, term, which, mode)
            s.scratch[word], s.scratch[word + 1] = convolved(s, term, reciprocal, which, mode, stored_mode(s, word))
        mode += s.status.atoms[None]


@func
def share_virial(s: Template, i: Value) -> None:
    """There is a thread for each atom, so that the virial can be summed like any column."""
    term = ti.static(grid.term_of(s))
    meshes = ti.static(term.formula.meshes)
    reciprocal, mode, virial = grid.reciprocal_edges(s, term), i, ti.Vector.zero(float, 6)
    while mode < ti.select(s.status.wants_details[None], grid.mode_count(s, term), 0):
        first, last = [
            stored_mode(s, grid.spectrum_word(s, term, k, mode)) for k in ti.static((meshes, 2 * meshes - 1))
        ]
        _, of_virial = influence(s, term, reciprocal, mode)
        virial += first.dot(last) * of_virial
        mode += s.status.atoms[None]
    put_vector(s, 0, i, virial)


@func
def virial_of_an_atom(s: Template) -> Any:
    """They share the sum evenly."""
    return ti.Vector([ti.cast(s.block.totals[k], float) for k in ti.static(range(6))]) / s.status.atoms[None]


@func
def six_columns(s: Template) -> Any:
    return 6


CONVOLVE = Stage(convolve, PER_ATOM, at_phase(Phase.CONVOLVE), next_phase)
SUM_VIRIAL = (
    Stage(share_virial, PER_ATOM, at_phase(Phase.MESH_BLOCKS)),
    *summing_stages(six_columns, at_phase(Phase.MESH_BLOCKS), at_phase(Phase.MESH_TOTAL), next_phase),
)
