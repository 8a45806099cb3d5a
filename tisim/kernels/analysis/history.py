"""Compares a vector of each atom with what it was at earlier times."""

from tisim.backend.language import Array, Template, kernel, ti
from tisim.kernels.analysis.flat import vector_in


@kernel
def copy_into(source: Array, target: Array, first: int):
    for k in range(source.shape[0]):
        target[first + k] = source[k]


@kernel
def correlate(now: Array, origins: Array, length: int, subtracts: int, total: Template, sums: Array):
    """For each origin and each run of `length` atoms, by axis: the sum of products, or of squared differences."""
    for origin, run in ti.ndrange(sums.shape[0], sums.shape[1]):
        atoms, summed = now.shape[0] // 3, ti.Vector.zero(total, 3)
        for atom in range(run * length, ti.min((run + 1) * length, atoms)):
            new, old = vector_in(now, 0, atom), vector_in(origins, 3 * atoms * origin, atom)
            summed += ti.cast(ti.select(subtracts != 0, (new - old) * (new - old), new * old), total)
        for axis in ti.static(range(3)):
            sums[origin, run, axis] = summed[axis]
