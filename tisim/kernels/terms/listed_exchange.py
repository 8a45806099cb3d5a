"""E = -½ Σ ŝ_i · T · ŝ_j over a list of bonds that is fixed by atom id, with a number or a tensor for each."""

import functools
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.magnetic.field import inverse
from tisim.kernels.scope import Formula, Listed
from tisim.kernels.stages import system_count
from tisim.kernels.tables import constant, whole_constant, whole_word

_PARTNERS, _SITES, _VALUES, _COUNT, _OFFSET, _STRENGTH = range(6)


@func
def count(s: Template, term: Template) -> Any:
    return whole_constant(s, term, _COUNT)


@func
def partner_id(s: Template, term: Template, i: Value, k: Value) -> Any:
    return whole_word(s, whole_constant(s, term, _PARTNERS) + k * system_count(s) + s.atoms.id[i])


@func
def partner(s: Template, term: Template, i: Value, k: Value) -> Any:
    """The atom itself, where there is none."""
    other = partner_id(s, term, i, k)
    return ti.select(other < 0, i, s.cells.place_of_id[ti.max(other, 0)])


@func
def strength(s: Template, term: Template, i: Value) -> Any:
    return constant(s, term, _STRENGTH) / s.atoms.moment_length[i]


@functools.cache
def listed_formula(*, tensors: bool) -> Formula:
    width = 9 if tensors else 1

    @func
    def bond(s: Template, term: Template, i: Value, k: Value, direction: Value) -> Any:
        """T · direction, and T's isotropic part."""
        site = whole_word(s, whole_constant(s, term, _SITES) + s.atoms.id[i])
        first = whole_constant(s, term, _VALUES) + (ti.max(site, 0) * count(s, term) + k) * width
        if ti.static(tensors):
            tensor = ti.Matrix(
                [[s.tables[first + 3 * a + b] for b in ti.static(range(3))] for a in ti.static(range(3))]
            )
            return tensor @ direction, tensor.trace() / 3
        return s.tables[first] * direction, s.tables[first]

    @func
    def field(s: Template, term: Template, i: Value, moments: Template) -> Any:
        total = ti.Vector([0.0, 0.0, 0.0])
        for k in range(count(s, term)):
            j = partner(s, term, i, k)
            part, _ = bond(s, term, i, k, moments[j] * ti.select(j == i, 0.0, inverse(s.atoms.moment_length[j])))
            total += part
        return total * inverse(s.atoms.moment_length[i])

    @func
    def energy(s: Template, term: Template, i: Value) -> Any:
        own, total = s.atoms.moment[i] * inverse(s.atoms.moment_length[i]), 0.0
        for k in range(count(s, term)):
            j = partner(s, term, i, k)
            part, isotropic = bond(s, term, i, k, s.atoms.moment[j] * inverse(s.atoms.moment_length[j]))
            acts = (partner_id(s, term, i, k) >= 0) & (s.atoms.moment_length[i] * s.atoms.moment_length[j] > 0)
            total += ti.select(acts, constant(s, term, _OFFSET) * isotropic - own.dot(part), 0.0)
        return total / 2

    return Formula(listed=Listed(field, energy, strength, count, partner, partner_id))
