"""u = A / r¹² - B / r⁶ - shift. The table holds A, B, the shift and the squared cutoff for each species pair."""

from typing import Any

from tisim.backend.language import Template, func, ti
from tisim.kernels.scope import Formula
from tisim.kernels.tables import species_pair, whole_constant

_TABLE = 0


@func
def pair_energy(s: Template, term: Template, pair: Template) -> Any:
    first = whole_constant(s, term, _TABLE) + 4 * species_pair(s, term, pair)
    repulsion, attraction, shift, cutoff2 = [s.tables[first + k] for k in ti.static(range(4))]
    inside = ti.select(pair.r2 < cutoff2, 1.0, 0.0)
    inverse2 = inside / pair.r2
    inverse6 = inverse2 * inverse2 * inverse2
    energy = inverse6 * (repulsion * inverse6 - attraction) - inside * shift
    return energy, inverse6 * (6 * attraction - 12 * repulsion * inverse6) * inverse2


LENNARD_JONES = Formula(pair=pair_energy)
