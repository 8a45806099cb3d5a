"""Common-neighbour analysis, from the nearest neighbours. A set of an atom's neighbours is a mask of bits."""

import math
from typing import Any

from tisim.backend.language import Array, Template, Value, func, kernel, ti
from tisim.kernels.analysis.flat import vector_in
from tisim.kernels.analysis.nearest import FAR

OTHER, FCC, HCP, BCC, ICOSAHEDRAL = range(5)
CLOSE_PACKED_SHELL, BCC_SHELL = 12, 14

_BETWEEN_SHELLS = (1 + math.sqrt(2)) / 2
_BCC_FIRST_SHELL, _BCC_SECOND_OVER_FIRST = 8, 2 / math.sqrt(3)
# An atom's signatures are counted in four bits each of one word.
_421, _422, _555, _444, _666 = (1 << 4 * place for place in range(5))


@func
def lowest_of(mask: Value) -> Any:
    return ti.math.popcnt(~mask & (mask - 1))


@func
def signature(bonds: Template, common: Value) -> Any:
    """That of the neighbours that two atoms have in common, or zero for one that none of the structures has."""
    ends, bonded, left = 0, 0, common
    while left != 0:
        partners = bonds[lowest_of(left)] & common
        ends += ti.math.popcnt(partners)
        bonded |= partners
        left &= left - 1
    chain, visited = bonded & -bonded, 0
    while chain != visited:
        member = lowest_of(chain & ~visited)
        visited |= 1 << member
        chain |= bonds[member] & common
    size, found = ti.math.popcnt(common), 0
    if (size == 4) & (ends == 4):
        found = ti.select(chain == bonded, _422, _421)
    elif (ends == 2 * size) & (chain == bonded):
        found = ti.select(size == 4, _444, ti.select(size == 5, _555, ti.select(size == 6, _666, 0)))
    return found


@func
def structure_of(nearest: Template, atoms: Value, first: Value, shell: Value, cutoff: Value) -> Any:
    bonds = ti.Vector.zero(ti.i32, BCC_SHELL)
    for j in range(1, shell):
        one = vector_in(nearest, atoms, first + j)
        for k in range(j):
            if (one - vector_in(nearest, atoms, first + k)).norm_sqr() < cutoff * cutoff:
                bonds[j] |= 1 << k
                bonds[k] |= 1 << j
    counts, structure = 0, OTHER
    for j in range(shell):
        counts += signature(bonds, bonds[j])
    if shell == BCC_SHELL:
        structure = ti.select(counts == 6 * _444 + 8 * _666, BCC, OTHER)
    elif counts == 12 * _421:
        structure = FCC
    elif counts == 6 * _421 + 6 * _422:
        structure = HCP
    elif counts == 12 * _555:
        structure = ICOSAHEDRAL
    return structure


@func
def adapted_cutoff(nearest: Template, atoms: Value, first: Value, shell: Value) -> Any:
    total = 0.0
    for j in range(shell):
        scale = ti.select((shell == BCC_SHELL) & (j < _BCC_FIRST_SHELL), _BCC_SECOND_OVER_FIRST, 1.0)
        total += scale * vector_in(nearest, atoms, first + j).norm()
    return _BETWEEN_SHELLS * total / shell


@kernel
def classify(nearest: Array, wanted: int, fixed_cutoff: float, structures: Array):
    """A cutoff of zero adapts to each atom. A fixed one needs one neighbour more, to see that it lies outside."""
    for atom in range(structures.shape[0]):
        atoms, first = structures.shape[0], atom * wanted
        structure, shell = OTHER, CLOSE_PACKED_SHELL
        while (structure == OTHER) & (shell <= BCC_SHELL):
            cutoff, last = fixed_cutoff, vector_in(nearest, atoms, first + shell - 1).norm()
            fits = last < FAR / 2
            if fixed_cutoff > 0:
                fits = (last < cutoff) & (vector_in(nearest, atoms, first + shell).norm() >= cutoff)
            else:
                cutoff = adapted_cutoff(nearest, atoms, first, shell)
            if fits:
                structure = structure_of(nearest, atoms, first, shell, cutoff)
            shell += BCC_SHELL - CLOSE_PACKED_SHELL
        structures[atom] = structure
