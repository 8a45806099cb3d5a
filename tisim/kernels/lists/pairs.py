"""What a formula is told of two atoms."""

from typing import Any

from tisim.backend.language import Template, Value, func, ti

CLASS_SHIFT = 28  # an entry of a row is an atom's place, below the pair's class
ATOM_MASK = (1 << CLASS_SHIFT) - 1


@func
def atom_and_class(s: Template, entry: Value) -> Any:
    if ti.static(s.has.classes):
        return entry & ATOM_MASK, entry >> CLASS_SHIFT
    return entry, 0


@func
def pair_of(i: Value, j: Value, d: Value, r2: Value, bonds_apart: Value) -> Any:
    inverse_r = ti.rsqrt(r2)
    return ti.Struct(i=i, j=j, d=d, r2=r2, r=r2 * inverse_r, inverse_r=inverse_r, bonds_apart=bonds_apart)


@func
def of_partner(pair: Template, field: Template, name: Template) -> Any:
    """Atom j's entry of a field. A pair of a batch has it at hand, under that name."""
    if ti.static(name in pair.keys):
        return pair[name]
    return field[pair.j]
