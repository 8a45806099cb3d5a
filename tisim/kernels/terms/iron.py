"""Iron after Dudarev and Derlet, J. Phys.: Condens. Matter 17, 7097 (2005), with a ZBL core.

Beyond the core its radial functions are piecewise cubic, so the splines of `eam` hold them exactly. Here the pair
spline is the energy itself, not r times it. The second table holds the quintic that joins the core to the rest.
"""

import math
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.scope import Formula, Splines
from tisim.kernels.tables import coefficients, constant, whole_constant
from tisim.kernels.terms import eam

_JOINT = 1
CORE_END, JOINT_END = 1.8, 2.0  # Å
ZBL_STRENGTH = 14.3992 * 26**2  # eV Å
_SCREENING_LENGTH = 0.88535 * 0.52917720859 / (2 * 26**0.23)
ZBL_SCREENING = tuple(
    (weight, rate / _SCREENING_LENGTH)
    for weight, rate in ((0.1818, 3.2), (0.5099, 0.9423), (0.2802, 0.4029), (0.02817, 0.2016))
)
BAND_ENERGY, MAGNETIC_ENERGY = 4.100199340884814, 1.565647547483517 / math.log(2)  # eV


@func
def core(s: Template, term: Template, r: Value) -> Any:
    energy, slope = 0.0, 0.0
    if r <= CORE_END:
        for weight, rate in ti.static(ZBL_SCREENING):
            part = ZBL_STRENGTH * weight * ti.exp(-rate * r) / r
            energy += part
            slope -= part * (rate + 1 / r)
    else:
        for k in range(6):
            slope = slope * (r - CORE_END) + energy
            energy = energy * (r - CORE_END) + s.tables[whole_constant(s, term, _JOINT) + k]
    return energy, slope


@func
def cubic_or_core(s: Template, term: Template, pair: Template, first: Value, which: Template) -> Any:
    """Within the core, its tangent stands in for the pair's cubic. What follows then needs no branch."""
    c = coefficients(s, first, which)
    if ti.static(which == eam.PAIR):
        if pair.r2 < JOINT_END**2:
            energy, slope = core(s, term, pair.r)
            _, t = eam.radial_place(s, term, pair)
            slope /= constant(s, term, eam.PER_R)
            c = ti.Vector([energy - slope * t, slope, 0.0, 0.0])
    return c


@func
def pair_energy(s: Template, term: Template, pair: Template) -> Any:
    energy, slope, embedding_slope = eam.spline_and_slopes(s, term, pair)
    return eam.cut(s, term, pair, energy), eam.cut(s, term, pair, (slope + embedding_slope) * pair.inverse_r)


@func
def embedding(s: Template, term: Template, i: Value, rho: Value) -> Any:
    root = ti.sqrt(ti.max(rho, 0.0))
    root_slope = ti.select(rho > 1e-30, 0.5 / root, 0.0)  # a lone atom has no density, and feels no force
    energy, slope = -BAND_ENERGY * root, -BAND_ENERGY * root_slope
    if rho < 1:
        energy -= MAGNETIC_ENERGY * (1 - root) * ti.log(2 - rho)
        slope += MAGNETIC_ENERGY * (ti.log(2 - rho) * root_slope + (1 - root) / (2 - rho))
    return energy, slope


IRON_EAM = Formula(
    pair=pair_energy,
    density=eam.density,
    embedding=embedding,
    splines=Splines(eam.radial_place, cubic_or_core),
    is_plain=True,
)
