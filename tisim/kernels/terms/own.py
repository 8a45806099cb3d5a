"""What a pair term gives each atom by itself: a tail correction, and a charge's self energy.

The term's first table holds, for each species, the tail's energy and virial times the volume, and the energy per e².
"""

from typing import Any

from tisim.backend.language import Template, Value, func
from tisim.kernels.tables import whole_constant


@func
def own_energy(s: Template, term: Template, i: Value) -> Any:
    first, per_volume = whole_constant(s, term, 0) + 3 * s.atoms.species[i], s.settings.inverse_volume[None]
    energy = s.tables[first] * per_volume + s.tables[first + 2] * s.atoms.charge[i] ** 2
    return energy, s.tables[first + 1] * per_volume
