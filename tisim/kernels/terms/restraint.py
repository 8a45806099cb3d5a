"""Springs from atoms to reference points, which are fractions of the frame and so follow the box."""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.box import frame_of, separation
from tisim.kernels.maths.voigt import voigt_product
from tisim.kernels.roles import is_in_group
from tisim.kernels.scope import Formula
from tisim.kernels.tables import constant, whole_constant, whole_word

_STRENGTH, _SLACK, _AXES, _REFERENCE = 0, 1, 2, 5  # by id, a reference is three fractions and three image counts


@func
def restraint(s: Template, term: Template, i: Value, lane: Value) -> Any:
    energy, force, virial = 0.0, ti.Vector.zero(float, 3), ti.Vector.zero(float, 6)
    if (lane == 0) & is_in_group(s, term, i):
        first = whole_constant(s, term, _REFERENCE) + 6 * s.atoms.id[i]
        fractions = ti.Vector([ti.bit_cast(s.tables[first + k], s.block.fraction) for k in ti.static(range(3))])
        images = s.atoms.image[i] - ti.Vector([whole_word(s, first + 3 + k) for k in ti.static(range(3))])
        position = s.atoms.position[i]
        wrapped = position - fractions
        images += ti.select(((position ^ fractions) & (position ^ wrapped)) < 0, ti.select(wrapped < 0, 1, -1), 0)
        d = separation(s, frame_of(s), wrapped) + frame_of(s) @ (images * s.block.turn)
        held = d * ti.Vector([constant(s, term, _AXES + axis) for axis in ti.static(range(3))])
        stretch = ti.max(held.norm() - constant(s, term, _SLACK), 0.0)
        energy = constant(s, term, _STRENGTH) / 2 * stretch * stretch
        force = -constant(s, term, _STRENGTH) * stretch / ti.max(held.norm(), 1e-12) * held
        virial = -voigt_product(force, d)
    return energy, force, virial


RESTRAINT = Formula(share=restraint)
