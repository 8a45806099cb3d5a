"""Coulomb's law by particle-mesh Ewald.

With g = (3 - r²/c²)/2c for a cutoff c, a pair's fast part is 1/r - g, which ends smoothly, and its slow part
g - erf(βr)/r. Everything on the mesh is slow too. Within the cutoff erf(βr)/r is a short polynomial in r².
"""

import functools
import math
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.lists.topology import EXCLUDED, visit_specials
from tisim.kernels.maths.series import erfc
from tisim.kernels.mesh import charges
from tisim.kernels.mesh.grid import BETA
from tisim.kernels.scope import Formula, Weights
from tisim.kernels.tables import constant, whole_constant
from tisim.kernels.terms.nonbonded import CUTOFF2, tabulated
from tisim.units import COULOMB

_ROOT_PI = math.sqrt(math.pi)
_NUMBERS = 3  # the background energy of an atom times the volume, 1/c, three long polynomials, and the short slope


@func
def polynomial(s: Template, first: Value, length: Template, t: Value) -> Any:
    value = s.tables[first]
    for k in ti.static(range(1, length)):
        value = value * t + s.tables[first + k]
    return value


@func
def argument_of(s: Template, numbers: Value, r2: Value) -> Any:
    return ti.min(r2 * (2 * s.tables[numbers + 1] * s.tables[numbers + 1]) - 1, 1.0)


@func
def screening(s: Template, term: Template, r2: Value, lengths: Template) -> Any:
    """erf(βr)/r and its derivative over r, within the cutoff. A step needs only that, so only it is cut short."""
    numbers = whole_constant(s, term, _NUMBERS)
    t = argument_of(s, numbers, r2)
    short, long = ti.static(lengths)
    value = polynomial(s, numbers + 2, long, t)
    if ti.static(s.block.fraction_bits == 64):
        return value, polynomial(s, numbers + (2 + long), long, t)
    return value, polynomial(s, numbers + (2 + 3 * long), short, t)


@func
def screening_lost(s: Template, term: Template, r2: Value, lengths: Template) -> Any:
    """erf(βr)/r, less its value at no distance."""
    numbers = whole_constant(s, term, _NUMBERS)
    return r2 * polynomial(s, numbers + (2 + 2 * lengths[1]), ti.static(lengths[1]), argument_of(s, numbers, r2))


@func
def left_out(s: Template, pair: Template) -> Any:
    """The share of a special pair that the list does not count."""
    return 1 - ti.select(
        pair.bonds_apart >= EXCLUDED, 0.0, s.settings.weights[Weights.COULOMB, pair.bonds_apart & (EXCLUDED - 1)]
    )


@func
def add_left_out_charge(s: Template, pair: Template, charge: Template) -> None:
    charge += left_out(s, pair) * s.atoms.charge[pair.j]


@func
def own_energy(s: Template, term: Template, i: Value) -> Any:
    """A charge's self energy, and its share of the background that makes the box neutral.

    It takes over what the special pairs' energies would be at no distance, which in a neutral molecule cancels it.
    """
    background, charge = (
        s.tables[whole_constant(s, term, _NUMBERS)] * s.settings.inverse_volume[None],
        s.atoms.charge[i],
    )
    for lane in range(ti.select(s.status.wants_details[None], s.layout.lanes, 0)):
        visit_specials(s, i, lane, add_left_out_charge, charge)
    own = -COULOMB / _ROOT_PI * constant(s, term, BETA) * s.atoms.charge[i] * charge
    return s.settings.slow_weight[None] * (own + background), -s.settings.slow_weight[None] * background


@functools.cache
def ewald_formula(order: int, lengths: tuple[int, int], *, from_table: bool) -> Formula:
    """`lengths` are those of the short polynomial and of the long ones."""

    @func
    def pair_energy(s: Template, term: Template, pair: Template) -> Any:
        product, slow = (COULOMB * s.atoms.charge[pair.i]) * s.atoms.charge[pair.j], s.settings.slow_weight[None]
        if ti.static(from_table):
            return tabulated(s, term, pair, ti.Vector([product, product * slow]))
        per_c = s.tables[whole_constant(s, term, _NUMBERS) + 1]
        screened, its_slope = screening(s, term, pair.r2, lengths)
        energy = pair.inverse_r + (slow - 1) * (1.5 - pair.r2 * (per_c * per_c / 2)) * per_c - slow * screened
        slope = (1 - slow) * per_c**3 - pair.inverse_r**3 - slow * its_slope
        product = ti.select(pair.r2 < constant(s, term, CUTOFF2), product, 0.0)
        return product * energy, product * slope

    @func
    def special(s: Template, term: Template, pair: Template, weight: Value) -> Any:
        """Takes off the mesh what the list leaves out of a pair, but for the part in `own_energy`."""
        _, slope = screening(s, term, pair.r2, lengths)
        value = screening_lost(s, term, pair.r2, lengths)
        if pair.r2 >= constant(s, term, CUTOFF2):
            beta = constant(s, term, BETA)
            value = (1 - erfc(s, beta * pair.r)) * pair.inverse_r
            slope = (2 / _ROOT_PI * beta * ti.exp(-beta * beta * pair.r2) - value) / pair.r2
            value -= 2 / _ROOT_PI * beta
        product = (
            COULOMB * s.atoms.charge[pair.i] * s.atoms.charge[pair.j] * (weight - 1) * s.settings.slow_weight[None]
        )
        return product * value, product * slope

    @func
    def share(s: Template, term: Template, i: Value, lane: Value) -> Any:
        return charges.mesh_share(s, term, order, i, lane)

    return Formula(pair=pair_energy, special=special, own=own_energy, share=share, weights=Weights.COULOMB, mesh=order)
