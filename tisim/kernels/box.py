"""Positions as integer fractions of the frame, in which a wrapped difference is the minimum image.

Only signed arithmetic is used: unsigned casts and shifts gave wrong cells on NVIDIA's Vulkan.
"""

from typing import Any

from tisim.backend.language import Template, Value, func, ti

_IMAGE_BITS = 10
MOST_IMAGES = 2 ** (_IMAGE_BITS - 2) - 2  # on either side, along one axis


@func
def frame_of(s: Template) -> Any:
    """Å per unit of each integer coordinate, as columns."""
    return s.settings.frame[None]


@func
def transformed(s: Template, matrix: Value, vector: Value) -> Any:
    if ti.static(s.skewed):
        return matrix @ vector
    return ti.Vector([matrix[axis, axis] * vector[axis] for axis in ti.static(range(3))])


@func
def separation(s: Template, frame: Value, difference: Value) -> Any:
    return transformed(s, frame, ti.cast(difference, float))


@func
def turns(s: Template, difference: Value) -> Any:
    """A difference of coordinates, in frame edges."""
    return ti.cast(difference, float) * (1 / s.block.turn)


@func
def image_code(edges: Value) -> Any:
    """Names an image by the half-integer point nearest to its separation in frame edges.

    Whole edges would not do: the wrapped difference jumps by one when it passes a half, which it may between builds.
    """
    halves = ti.cast(ti.floor(2 * edges + 0.5), ti.i32) + (1 << (_IMAGE_BITS - 1))
    return halves[0] | (halves[1] << _IMAGE_BITS) | (halves[2] << (2 * _IMAGE_BITS))


@func
def image_separation(s: Template, frame: Value, difference: Value, code: Value) -> Any:
    fields = ti.Vector([code, code >> _IMAGE_BITS, code >> (2 * _IMAGE_BITS)]) & ((1 << _IMAGE_BITS) - 1)
    halves = fields - (1 << (_IMAGE_BITS - 1))
    rest = difference ^ (ti.cast(halves, s.block.fraction) << (s.block.fraction_bits - 1))
    return frame @ (ti.cast(rest, float) + ti.cast(halves, float) * (s.block.turn / 2))


@func
def open_image(s: Template, store: Template, i: Value, j: Value) -> Any:
    """An open axis wraps like any other. This is how many frame edges the wrapped difference then leaves out."""
    apart = turns(s, store.position[i]) - turns(s, store.position[j]) + (store.image[i] - store.image[j])
    return ti.floor(apart - turns(s, store.position[i] - store.position[j]) + 0.5) * s.status.open_axes[None]


@func
def nearest_image(s: Template, difference: Value, forwards: Value) -> Any:
    """The frame edges to add to a wrapped difference to make it shortest, which in a skewed frame may be some."""
    sign, wrapped = ti.select(forwards, 1, -1), turns(s, difference)
    edges, periodic = frame_of(s) * s.block.turn, 1 - s.status.open_axes[None]
    nearest, shortest = ti.Vector([0.0, 0.0, 0.0]), 1e30
    for x in range(-periodic[0], periodic[0] + 1):
        for y in range(-periodic[1], periodic[1] + 1):
            for z in range(-periodic[2], periodic[2] + 1):
                image = ti.cast(sign * ti.Vector([x, y, z]), float)
                length = (edges @ (wrapped + image)).norm_sqr()
                if length < shortest:
                    nearest, shortest = image, length
    return nearest


@func
def unwrapped_position(s: Template, i: Value) -> Any:
    return separation(s, frame_of(s), s.atoms.position[i]) + frame_of(s) @ ((s.atoms.image[i] + 0.5) * s.block.turn)


@func
def displace(s: Template, i: Value, displacement: Value) -> Any:
    shift = ti.cast(ti.round(transformed(s, s.settings.inverse_frame[None], displacement)), s.block.fraction)
    return shift_atom(s, i, shift)


@func
def shift_atom(s: Template, i: Value, shift: Value) -> Any:
    """Moves atom i, counts the faces that it crosses, and returns its new coordinates."""
    old = s.atoms.position[i]
    new = old + shift
    s.atoms.position[i] = new
    wrapped = ((old ^ new) & (shift ^ new)) < 0
    if wrapped.any():
        s.atoms.image[i] = s.atoms.image[i] + ti.select(wrapped, ti.select(new < 0, 1, -1), 0)
    return new
