"""A term's mesh: where its parts lie, and the B-splines that tie an atom to it. `fields.mesh` lays it out.

The mesh follows the edges of the user's box, of which the frame may be another basis.
"""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.box import frame_of, turns
from tisim.kernels.tables import whole_constant, whole_word

# The term's last constants. The scratch holds the potential, the spectrum, and a copy of the charges' spectrum.
BETA, INTEGERS, REALS, SCRATCH = range(4, 8)
# Among the integers. The reals are each axis's spline moduli, and then the twiddles.
SHAPE, TO_BOX, SPECTRUM, FIRST_AXIS = 0, 3, 12, 13
_HEADROOM_BITS = 6  # a point of the mesh holds up to 32 e


def term_of(s: Any) -> Any:
    return next(term for term in s.terms if term.formula.mesh)


def charge_units(block: Any) -> float:
    """In one e."""
    return float(2 ** (block.fraction_bits - _HEADROOM_BITS))


@func
def integer(s: Template, term: Template, which: Value) -> Any:
    return whole_word(s, whole_constant(s, term, INTEGERS) + which)


@func
def shape_of(s: Template, term: Template) -> Any:
    return ti.Vector([integer(s, term, SHAPE + axis) for axis in ti.static(range(3))])


@func
def mode_count(s: Template, term: Template) -> Any:
    """In one mesh's spectrum."""
    shape = shape_of(s, term)
    return shape[0] * shape[1] * ((shape[2] >> 1) + 1)


@func
def spectrum_word(s: Template, term: Template, which: Value, mode: Value) -> Any:
    return whole_constant(s, term, SCRATCH) + integer(s, term, SPECTRUM) + 2 * (which * mode_count(s, term) + mode)


@func
def to_box(s: Template, term: Template) -> Any:
    return ti.Matrix([[integer(s, term, TO_BOX + 3 * a + b) for b in ti.static(range(3))] for a in ti.static(range(3))])


@func
def reciprocal_edges(s: Template, term: Template) -> Any:
    """As rows, without 2π."""
    return ti.cast(to_box(s, term), float) @ (frame_of(s) * s.block.turn).inverse()


@func
def place_on_mesh(s: Template, term: Template, i: Value) -> Any:
    """The point below the atom, which may be negative, and how far past it the atom is."""
    half_turn = ti.cast(1, s.block.fraction) << (s.block.fraction_bits - 1)
    in_box = ti.cast(to_box(s, term), s.block.fraction) @ (s.atoms.position[i] ^ half_turn)  # it wraps
    if ti.static(term.formula.medium):  # where Tinker and OpenMM put the mesh for multipoles
        in_box ^= half_turn
    place = turns(s, in_box) * shape_of(s, term)
    return ti.cast(ti.floor(place), ti.i32), place - ti.floor(place)


@func
def wrapped(point: Value, size: Value) -> Any:
    """For a mesh no smaller than the splines' order."""
    point += ti.select(point < 0, size, 0)
    return point + ti.select(point < 0, size, 0)


@func
def word_at(shape: Value, point: Value, a: Value, b: Value, c: Value) -> Any:
    """Of the point so many below the given one."""
    x, y, z = wrapped(point - ti.Vector([a, b, c]), shape)
    return (x * shape[1] + y) * shape[2] + z


@func
def picked(values: Value, k: Value) -> Any:
    """`values[k]`. An index that is not known when compiling would take them out of a GPU's registers."""
    value = values[0]
    for other in ti.static(range(1, values.n)):
        value = ti.select(k == other, values[other], value)
    return value


@func
def spline(t: Value, order: Template, derivative: Template) -> Any:
    """Entry k weighs the point k below `place_on_mesh`'s."""
    weights = ti.Vector.unit(order, 0, float)
    for n in ti.static(range(2, order + 1)):
        for k in ti.static(range(n - 1, -1, -1)):
            below = weights[ti.static((k - 1) % order)] if ti.static(k > 0) else 0.0
            if ti.static(n <= order - derivative):
                weights[k] = ((t + k) * weights[k] + (n - k - t) * below) * (1 / (n - 1))
            else:
                weights[k] -= below
    return weights
