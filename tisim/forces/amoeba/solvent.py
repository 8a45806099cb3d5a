"""AMOEBA's implicit water."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.forces.amoeba.slow_term import SlowTerm, prepared, work_space
from tisim.forces.arguments import not_negative_by_atom, term_name
from tisim.forces.model import Prepared, Target
from tisim.kernels.amoeba.born import LARGEST_RADIUS
from tisim.kernels.amoeba.dispersion import DISPERSION, Plane
from tisim.units import kcal_per_mol

_OXYGEN, _HYDROGEN = (1.7025, 0.11 * kcal_per_mol), (1.3275, 0.0135 * kcal_per_mol)


@dataclass(frozen=True, eq=False)
class Kirkwood:
    """Generalized Kirkwood solvent with Grycuk's Born radii, for `Multipoles(solvent=...)`. Lengths are in Å.

    Args:
        radii: of each atom. One of zero gets the largest Born radius, 30 Å.
        scales: an atom keeps the solvent out of a ball of this share of its descreening radius.
        descreening_radii: by default `radii`.
        descreening_offset: nothing within this distance of an atom's own surface changes its Born radius.
        tanh: the three coefficients of the rescaling for crevices, such as (0.9563, 0.2578, 0.081); by default none.
        dielectric: of the solvent.
        cavity: the cavity's energy is this, in eV/Å², times Σ (ρ + probe)² (ρ/R)⁶, for Born radii R.
        cavity_offset: ρ is the radius plus this.
        probe: the radius of a water.
    """

    radii: Any
    _: KW_ONLY
    scales: Any = 0.69
    descreening_radii: Any = None
    descreening_offset: float = 0.0
    tanh: Any = None
    dielectric: float = 78.3
    cavity: float = 0.0216 * math.pi * kcal_per_mol
    cavity_offset: float = 0.09
    probe: float = 1.4

    def __post_init__(self) -> None:
        count = len(checks.finite_array("radii", self.radii, (None,)))
        for name in ("radii", "scales", *["descreening_radii"] * (self.descreening_radii is not None)):
            object.__setattr__(self, name, not_negative_by_atom(name, getattr(self, name), count))
        if self.radii.max(initial=0) >= LARGEST_RADIUS:
            raise InputError(f"radii must be below {LARGEST_RADIUS:g} Å, not {self.radii.max():g}")
        if self.tanh is not None:
            object.__setattr__(self, "tanh", checks.finite_array("tanh", self.tanh, (3,)))
            checks.positive("the first coefficient of tanh", self.tanh[0])
        checks.number("dielectric", self.dielectric, at_least=1)
        checks.number("cavity", self.cavity)
        for name in ("descreening_offset", "cavity_offset", "probe"):
            checks.number(name, getattr(self, name), at_least=0)

    @property
    def _by_atom(self) -> list[Floats]:
        """From `kernels.amoeba.storage.Parameter.START` on."""
        descreening = self.radii if self.descreening_radii is None else self.descreening_radii
        start, outer = np.maximum(self.radii, descreening) + self.descreening_offset, self.radii + self.cavity_offset
        return [start, self.scales * descreening, self.radii, self.cavity * (outer + self.probe) ** 2 * outer**6]

    @property
    def _numbers(self) -> list[float]:
        factors = [(n + 1) * (1 - self.dielectric) / (n + (n + 1) * self.dielectric) for n in range(3)]
        return [*factors, *((0, 0, 0) if self.tanh is None else self.tanh)]


class SolventDispersion(SlowTerm):
    """The dispersion between the atoms and a uniform water around them, after Weeks, Chandler and Andersen.

    Args:
        radii: of each atom, in Å.
        depths: of their wells, in eV.
        oxygen: the radius and the depth of the water's oxygen.
        hydrogen: and of its hydrogens.
        density: of the water, in molecules an Å³.
        offset: of the water's surface, in Å.
        overlap: an atom displaces a ball of this share of its radius.
        name: its key in `state.energies`.
    """

    _by_atom: Floats
    offset: float

    def __init__(
        self,
        radii: ArrayLike,
        depths: ArrayLike,
        *,
        oxygen: ArrayLike = _OXYGEN,
        hydrogen: ArrayLike = _HYDROGEN,
        density: float = 0.033428,
        offset: float = 0.26,
        overlap: float = 0.81,
        name: str = "solvent_dispersion",
    ) -> None:
        count = len(checks.finite_array("radii", radii, (None,)))
        own, wells = not_negative_by_atom("radii", radii, count), not_negative_by_atom("depths", depths, count)
        self._keep(_count=count, offset=checks.number("offset", offset, at_least=0), name=term_name(name))
        rows, alone = [checks.number("overlap", overlap, at_least=0) * own], np.zeros(count)
        for number, (label, site) in enumerate((("oxygen", oxygen), ("hydrogen", hydrogen)), 1):
            radius, well = (checks.positive(label, value) for value in checks.finite_array(label, site, (2,)))
            size = 2 * (own**3 + radius**3) / (own**2 + radius**2)
            depth = number * checks.positive("density", density) * 4 * wells * well / (np.sqrt(wells) + well**0.5) ** 2
            start = size / 2 + self.offset
            outer = np.maximum(start, size)
            beyond = outer**3 * ((size / outer) ** 14 / 11 - (size / outer) ** 7 / 2)
            alone += 4 * math.pi * depth * (beyond - (outer**3 - start**3) / 3)
            rows += [size, depth]
        self._keep(_by_atom=np.concatenate([*rows, alone]))

    def _prepare(self, target: Target) -> Prepared:
        self._check_fits(target.system, None)
        return prepared(DISPERSION, [work_space(Plane.END), np.array([self.offset]), self._by_atom], None)
