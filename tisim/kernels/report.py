"""The passes that observe. They write columns and totals only, so they cannot change a trajectory."""

from dataclasses import replace
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.forces import embed, lane_total, special_energy, weighed_pair
from tisim.kernels.lists.rows import visit_pairs
from tisim.kernels.lists.topology import visit_bonds, visit_specials
from tisim.kernels.magnetic.field import inverse, stored_spins
from tisim.kernels.maths.voigt import voigt_product, voigt_square
from tisim.kernels.motion.verlet import whole_step_velocity
from tisim.kernels.reduce import MOST_COLUMNS, put_vector, slot_of, summing_stages
from tisim.kernels.roles import PINNED, TERM_SHIFT, along_free_axes, roles_of
from tisim.kernels.scope import Scope
from tisim.kernels.stages import PER_ATOM, Stage, always


class Column:
    """Where each reported quantity starts. Atoms are in the user's order, and tensors in Voigt order."""

    VELOCITY = 0
    MOMENTUM = 3
    MOMENTUM_FLUX = 6  # m v v
    MOMENT = 12
    FORCE = 15
    VIRIAL = 18
    FIELD = 24
    # A temperature is the sum of a squared gradient of the energy, over that of its Laplacian.
    TRANSVERSE = 27  # both, on the sphere of a spin's directions
    LONGITUDINAL = 29  # and in the space of its moments
    TERMS = 31  # then each term's energy, and after those the size of its force


MOST_TERMS = min((MOST_COLUMNS - Column.TERMS) // 2, 31 - TERM_SHIFT)


def column_count(terms: int) -> int:
    return Column.TERMS + 2 * terms


@func
def report_motion(s: Template, i: Value) -> None:
    roles, mass, place = roles_of(s, i), s.atoms.mass[i], slot_of(s, i)
    velocity = whole_step_velocity(s, i, roles)
    if s.now.scaling_owed[None]:  # a drift that is taken away is not a virtual site's
        velocity = along_free_axes(roles, velocity)
    put_vector(s, Column.VELOCITY, place, velocity)
    put_vector(s, Column.MOMENTUM, place, mass * velocity)
    put_vector(s, Column.MOMENTUM_FLUX, place, mass * voigt_square(velocity))
    put_vector(s, Column.MOMENT, place, s.atoms.moment[i])
    if ti.static(s.has.density):  # spins may have moved on a rigid lattice; a step does this again before its forces
        embed(s, i)


@func
def add_central(term: Template, pair: Template, energy: Value, slope: Value, sums: Template) -> None:
    sums.energies[term.place] += 0.5 * energy
    sums.pushes[term.place] += ti.abs(slope) * pair.r
    sums.force -= slope * pair.d
    sums.virial += (0.5 * slope) * voigt_square(pair.d)


@func
def add_bond(s: Template, pair: Template, sums: Template) -> None:
    for term in ti.static(s.terms):
        if ti.static(term.formula.bond):
            energy, slope = term.formula.bond(s, term, pair)
            add_central(term, pair, energy, slope, sums)


@func
def add_special(s: Template, pair: Template, sums: Template) -> None:
    for term in ti.static(s.terms):
        if ti.static(term.formula.special):
            energy, slope = special_energy(s, term, pair)
            add_central(term, pair, energy, slope, sums)


@func
def add_shares(s: Template, i: Value, lane: Value, sums: Template) -> None:
    if ti.static(s.specials):
        visit_specials(s, i, lane, add_special, sums)
    for term in ti.static(s.terms):
        if ti.static(term.formula.share):
            energy, force, virial = term.formula.share(s, term, i, lane)
            sums.energies[term.place] += energy
            sums.pushes[term.place] += force.norm()
            sums.force += force
            sums.virial += virial


@func
def add_spin_pair(s: Template, term: Template, pair: Template, sums: Template) -> None:
    spins = stored_spins(s, pair)
    energy, force = term.formula.spin_pair(s, term, pair, spins)
    field, along, _ = term.formula.pair_field(s, term, pair, spins)
    sums.energies[term.place] += 0.5 * energy
    sums.pushes[term.place] += force.norm()
    sums.force += force
    sums.virial -= 0.5 * voigt_product(force, pair.d)
    sums.field += field
    sums.along += along
    sums.curvature += term.formula.pair_curvature(s, term, pair, spins)


@func
def add_pair(s: Template, pair: Template, sums: Template) -> None:
    for term in ti.static(s.terms):
        if ti.static(term.formula.pair):
            energy, slope = weighed_pair(s, term, pair)
            add_central(term, pair, energy, slope, sums)
        if ti.static(term.formula.coupling):
            coupling = term.formula.coupling(s, term, pair)
            sums.field += ti.select(pair.j == pair.i, 0.0, coupling) * s.atoms.moment[pair.j]
            sums.along += ti.select(pair.j == pair.i, coupling, 0.0) * s.atoms.moment_length[pair.j]
        if ti.static(term.formula.longitudinal):
            sums.along += term.formula.longitudinal(s, term, pair)
        if ti.static(term.formula.spin_pair):
            add_spin_pair(s, term, pair, sums)


@func
def add_atom(s: Template, term: Template, i: Value, sums: Template) -> None:
    if ti.static(term.formula.embedding):
        energy, _ = term.formula.embedding(s, term, i, lane_total(s, s.work.density, i))
        sums.energies[term.place] += energy
    if ti.static(term.formula.site):
        site_energy, field, along = term.formula.site(s, term, i, s.atoms.moment[i], s.atoms.moment_length[i])
        sums.energies[term.place] += site_energy
        sums.field += field
        sums.along += along
    if ti.static(term.formula.site_curvature):
        sums.curvature += term.formula.site_curvature(s, term, i)
    if ti.static(term.formula.listed):
        listed_field = term.formula.listed.field(s, term, i, s.atoms.moment)
        sums.energies[term.place] += term.formula.listed.energy(s, term, i)
        sums.field += listed_field
        sums.along -= listed_field.dot(s.atoms.moment[i]) * inverse(s.atoms.moment_length[i])
    if ti.static(term.formula.external):
        external_energy, force = term.formula.external(s, term, i)
        sums.energies[term.place] += external_energy
        sums.pushes[term.place] += force.norm()
        sums.force += force
    if ti.static(term.formula.own):
        own_energy, virial = term.formula.own(s, term, i)
        sums.energies[term.place] += own_energy
        sums.virial += virial * ti.Vector([1, 1, 1, 0, 0, 0])


@func
def model_sums(s: Template, i: Value) -> Any:
    """All that the model gives one atom. What the caller does not use is compiled away."""
    terms = ti.static(len(s.terms))
    sums = ti.Struct(
        energies=ti.Vector.zero(float, terms),
        pushes=ti.Vector.zero(float, terms),
        force=ti.Vector.zero(float, 3),
        virial=ti.Vector.zero(float, 6),
        field=ti.Vector.zero(float, 3),
        along=0.0,
        curvature=ti.Vector.zero(float, 2),
    )
    for lane in range(s.layout.lanes):
        visit_pairs(s, i * s.layout.lanes + lane, add_pair, sums)
        add_shares(s, i, lane, sums)
    if ti.static(s.bonded):
        visit_bonds(s, i, add_bond, sums)
    for term in ti.static(s.terms):
        add_atom(s, term, i, sums)
    return sums


def _quick_to_compile(s: Scope) -> Scope:
    """A small system's report is over in microseconds, whether or not its pair loop is unrolled."""
    is_small = s.layout.lanes > 1 and not (s.has.pruning or s.has.unbounded)
    return s._replace(layout=replace(s.layout, unroll=1)) if is_small else s


@func
def report_model(s: Template, i: Value) -> None:
    sums = model_sums(ti.static(_quick_to_compile(s)), i)
    moment, length, place = s.atoms.moment[i], s.atoms.moment_length[i], slot_of(s, i)
    field = ti.select(length > 0, sums.field + moment * (sums.along / length), 0.0)
    across, lengthwise = sums.curvature
    temperatures = ti.Vector(
        [
            moment.cross(sums.field).norm_sqr(),
            2 * moment.dot(sums.field) + across,
            field.norm_sqr(),
            lengthwise + (across * inverse(length) - 2 * sums.along) * inverse(length),
        ]
    )
    put_vector(s, Column.FORCE, place, sums.force)
    put_vector(s, Column.VIRIAL, place, sums.virial)
    put_vector(s, Column.FIELD, place, field)
    put_vector(s, Column.TRANSVERSE, place, ti.select(roles_of(s, i) & PINNED, 0.0, temperatures))
    put_vector(s, Column.TERMS, place, sums.energies)
    put_vector(s, Column.TERMS + sums.energies.n, place, sums.pushes)


@func
def reported_columns(s: Template) -> Any:
    return ti.static(column_count(len(s.terms)))


REPORT = (
    Stage(report_motion, PER_ATOM, always),
    Stage(report_model, PER_ATOM, always),
    *summing_stages(reported_columns, always, always, None),
)
