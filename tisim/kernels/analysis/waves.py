"""Fourier sums over atoms.

Positions are integer fractions of a cube, and a wave's turns along its edge a whole number and a rest. The product of
the two integers wraps at exactly one turn, so phases keep their precision in a large system.
"""

import math

from tisim.backend.language import Array, Template, kernel, ti
from tisim.kernels.analysis.flat import vector_in


@kernel
def sum_waves(
    fractions: Array,
    weights: Array,
    turns: Array,
    rests: Array,
    length: int,
    unit: float,
    components: Template,
    total: Template,
    sums: Array,
):
    """Σ w exp(i q·r) for each run of `length` atoms and each wave. `unit` is the share of the edge in one integer."""
    for run, wave in ti.ndrange(sums.shape[0], sums.shape[1]):
        whole, rest = vector_in(turns, 0, wave), vector_in(rests, 0, wave)
        summed = ti.Vector.zero(total, 2 * components)
        for atom in range(run * length, ti.min((run + 1) * length, fractions.shape[0] // 3)):
            position = vector_in(fractions, 0, atom)
            phase = (ti.cast(whole.dot(position), float) + rest.dot(ti.cast(position, float))) * (2 * math.pi * unit)
            cosine, sine = ti.cos(phase), ti.sin(phase)
            for k in ti.static(range(components)):
                summed[2 * k] += ti.cast(weights[components * atom + k] * cosine, total)
                summed[2 * k + 1] += ti.cast(weights[components * atom + k] * sine, total)
        for k in ti.static(range(2 * components)):
            sums[run, wave, k] = summed[k]
