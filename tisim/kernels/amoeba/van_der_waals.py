"""Halgren's buffered 14-7 potential, between sites that lie on the way from an atom to its parent."""

import functools
from enum import IntEnum
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.amoeba import planes
from tisim.kernels.amoeba.planes import Sum, got, got_vector, keep, keep_sums, number, parameter
from tisim.kernels.lists.topology import nearest_separation
from tisim.kernels.maths.voigt import voigt_square
from tisim.kernels.scope import Formula, Slow
from tisim.kernels.tables import whole_word

TAPER_START = 0.9  # of the cutoff
_REDUCTION, _SCALE = range(2)
_TYPE, _PARENT = range(2)
_CUTOFF, _TAIL, _TYPES, _TABLE = range(4)  # the table has 1/Rm and ε for each pair of types


class Plane(IntEnum):
    OFFSET = 3
    TYPE = 6
    SCALE = 7
    END = 8


@func
def survey(s: Template, term: Template, i: Value) -> None:
    parent = s.cells.place_of_id[planes.whole_parameter(s, term, _PARENT, i)]
    keep(s, term, Plane.OFFSET, i, (1 - parameter(s, term, _REDUCTION, i)) * nearest_separation(s, parent, i))
    kind = ti.cast(planes.whole_parameter(s, term, _TYPE, i), float)
    keep(s, term, Plane.TYPE, i, ti.Vector([kind, parameter(s, term, _SCALE, i)]))


@func
def buffered(x: Value) -> Any:
    """In units of ε, and its derivative."""
    x6 = (x * x) ** 3
    near, far = 1 / (x + 0.07), 1 / (x6 * x + 0.12)
    core = (1.07 * near) ** 7
    energy = core * (1.12 * far - 2)
    return energy, -7 * (energy * near + core * 1.12 * far * far * x6)


@func
def lennard_jones(x: Value) -> Any:
    inverse6 = (1 / (x * x)) ** 3
    return 4 * inverse6 * (inverse6 - 1), -24 * inverse6 * (2 * inverse6 - 1) / x


@func
def share(s: Template, term: Template, i: Value, lane: Value) -> Any:
    """GATHER lists the atoms of which this one is the parent."""
    energy, force, virial = planes.row_share(s, term, i, lane)
    force *= parameter(s, term, _REDUCTION, i)
    first, end = planes.entries_of(s, term, planes.GATHER, i)
    for entry in range(first, end):
        child = s.cells.place_of_id[whole_word(s, entry)]
        _, on_site, _unused = planes.row_share(s, term, child, lane)
        force += (1 - parameter(s, term, _REDUCTION, child)) * on_site
    return energy, force, virial


@func
def tail(s: Template, term: Template, i: Value) -> Any:
    energy = s.settings.slow_weight[None] * number(s, term, _TAIL) * s.settings.inverse_volume[None]
    return energy, -energy


@functools.cache
def van_der_waals_formula(*, is_buffered: bool, has_cutoff: bool) -> Formula:
    potential = buffered if is_buffered else lennard_jones

    @func
    def add_pair(s: Template, term: Template, own: Template, j: Value, apart: Value, sums: Template) -> None:
        d = apart + (got_vector(s, term, Plane.OFFSET, j) - own.offset)
        if (d.norm_sqr() < own.cutoff * own.cutoff) & (planes.bonds_apart(s, own.specials, j) == 0):
            entry, per_r = own.line + 2 * ti.cast(got(s, term, Plane.TYPE, j), ti.i32), ti.rsqrt(d.norm_sqr())
            r, per_size = d.norm_sqr() * per_r, number(s, term, entry)
            depth = number(s, term, entry + 1) * own.scale * got(s, term, Plane.SCALE, j)
            energy, slope = potential(r * per_size)
            slope *= per_size
            if ti.static(has_cutoff):
                t = ti.max(r * own.per_taper - TAPER_START / (1 - TAPER_START), 0.0)
                taper = 1 - t * t * t * (10 + t * (6 * t - 15))
                energy, slope = energy * taper, slope * taper - energy * 30 * (t * (1 - t)) ** 2 * own.per_taper
            sums.energy += depth * energy
            sums.force += (depth * slope * per_r) * d
            sums.virial += (depth * slope * per_r) * voigt_square(d)

    @func
    def pairs(s: Template, term: Template, row: Value) -> None:
        i, cutoff = row // s.layout.lanes, number(s, term, _CUTOFF)
        own = ti.Struct(
            offset=got_vector(s, term, Plane.OFFSET, i),
            line=_TABLE + 2 * ti.cast(number(s, term, _TYPES) * got(s, term, Plane.TYPE, i), ti.i32),
            scale=got(s, term, Plane.SCALE, i),
            specials=planes.specials_of(s, term, i),
            cutoff=cutoff,
            per_taper=1 / ((1 - TAPER_START) * cutoff),
        )
        sums = ti.Struct(energy=0.0, force=ti.Vector.zero(float, 3), virial=ti.Vector.zero(float, 6))
        planes.visit_partners(s, term, row, add_pair, own, sums)
        keep_sums(s, term, Sum.FORCE, row, sums.force)
        keep_sums(s, term, Sum.ENERGY, row, ti.Vector([sums.energy / 2]))
        keep_sums(s, term, Sum.VIRIAL, row, sums.virial / 2)

    return Formula(slow=Slow(survey, pairs, is_listed=has_cutoff), share=share, own=tail)
