"""The centrosymmetry parameter, from the nearest neighbours."""

from tisim.backend.language import Array, kernel, ti
from tisim.kernels.analysis.flat import vector_in
from tisim.kernels.analysis.nearest import FAR

MOST_NEIGHBOURS = 32


@kernel
def measure_centrosymmetry(nearest: Array, wanted: int, cutoff: float, values: Array):
    for atom in range(values.shape[0]):
        atoms, first, kept = values.shape[0], atom * wanted, wanted >> 1
        total = 0.0
        if nearest[atom] < cutoff:
            least = ti.Vector.zero(float, MOST_NEIGHBOURS // 2) + FAR
            for j in range(1, wanted):
                one = vector_in(nearest, atoms, first + j)
                for k in range(j):
                    lopsided = (one + vector_in(nearest, atoms, first + k)).norm_sqr()
                    if lopsided < least[kept - 1]:
                        for place in range(kept):
                            other = least[place]
                            least[place], lopsided = ti.min(other, lopsided), ti.max(other, lopsided)
            for place in range(kept):
                total += least[place]
        values[atom] = total
