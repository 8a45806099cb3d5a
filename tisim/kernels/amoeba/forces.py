"""The energy of multipoles and induced dipoles, and its forces and torques.

For mutual dipoles the energy is the functional that they make stationary,
U_perm - (μd·Ep + μp·Ed)/2 + μp·(1/α - T) μd/2. So its error is of second order in their residual.
"""

import functools
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.amoeba import born, frames, mesh, planes, radial, solver
from tisim.kernels.amoeba.fields import as_seen, pull
from tisim.kernels.amoeba.planes import Sum, add_sums, got, got_vector, keep_sums, number, parameter
from tisim.kernels.amoeba.radial import from_ladder
from tisim.kernels.amoeba.storage import Number, Parameter, Plane, couple_of, damping_of, moments_of, orders
from tisim.kernels.lists.rows import row_start
from tisim.kernels.maths.voigt import VOIGT, symmetric, voigt_product
from tisim.kernels.mesh.grid import BETA
from tisim.kernels.scope import Formula, Medium, Slow
from tisim.kernels.stages import PER_ATOM, PER_ROW, Phase, Stage, at_phase, go_to, next_phase
from tisim.kernels.tables import constant, whole_word
from tisim.units import COULOMB


@func
def add_permanent(c: Value, a: Template, b: Template, d: Value, pair: Template, sums: Template) -> Any:
    """Adds the gradient at fixed functions, and the derivatives by atom a's moments. Returns the invariants."""
    of_Q = c[4] * b.q - c[6] * b.D + c[9] * b.S
    mixed = c[5] * b.mu + 2 * c[8] * b.Qd
    pair.gradient += (c[1] * b.q + c[3] * b.D + c[6] * b.S) * a.mu + (c[3] * a.D - c[1] * a.q - c[6] * a.S) * b.mu
    pair.gradient += 2 * (of_Q * a.Qd + (c[4] * a.q + c[6] * a.D + c[9] * a.S) * b.Qd)
    pair.gradient += 2 * (a.Q @ mixed + b.Q @ (2 * c[8] * a.Qd - c[5] * a.mu))
    pair.lever += of_Q * d + 2 * mixed
    sums.by_dipole += pull(c, b, d)
    sums.by_quadrupole += 2 * c[7] * ti.Vector([b.Q[m, n] for m, n in ti.static(VOIGT)])
    return ti.Vector(
        [
            a.q * b.q,
            b.q * a.D - a.q * b.D,
            a.mu.dot(b.mu),
            a.D * b.D,
            a.q * b.S + b.q * a.S,
            2 * (b.mu.dot(a.Qd) - a.mu.dot(b.Qd)),
            a.D * b.S - b.D * a.S,
            2 * (a.Q * b.Q).sum(),
            4 * a.Qd.dot(b.Qd),
            a.S * b.S,
        ]
    )


@func
def add_induced(
    c: Value, a: Template, b: Template, u: Value, v: Value, d: Value, pair: Template, sums: Template
) -> Any:
    """Likewise for the dipole u on atom a with b's moments, and v on b with a's. The invariants are `of_dipoles`."""
    U, V = u.dot(d), v.dot(d)
    pair.gradient += (c[1] * b.q + c[3] * b.D + c[6] * b.S) * u + (c[3] * a.D - c[1] * a.q - c[6] * a.S) * v
    pair.gradient += c[3] * (U * b.mu + V * a.mu) + 2 * (c[5] * (a.Q @ v - b.Q @ u) + c[6] * (U * b.Qd - V * a.Qd))
    pair.lever += 2 * c[5] * v - c[6] * V * d
    sums.by_dipole += c[3] * V * d + c[2] * v
    crossed = 2 * (v.dot(a.Qd) - u.dot(b.Qd))
    return ti.Vector([b.q * U - a.q * V, u.dot(b.mu) + v.dot(a.mu), U * b.D + V * a.D, crossed, U * b.S - V * a.S])


@func
def of_dipoles(c: Value) -> Any:
    return ti.Vector([c[1], c[2], c[3], c[5], c[6]])


@func
def add_polarization(
    s: Template, term: Template, own: Template, j: Value, d: Value, pair: Template, sums: Template
) -> None:
    """The mean of both sets goes with the full functions. A scaled pair then takes off what it must not have."""
    a, b = as_seen(own.moments, d), as_seen(moments_of(s, term, j), d)
    c = from_ladder(pair.bare * pair.scales[0], 0) + pair.medium.values
    invariants = add_permanent(c, a, b, d, pair, sums)
    sums.energy += c.dot(invariants)
    pair.slope += (from_ladder(pair.bare * pair.scales[0], 1) + pair.medium.slopes).dot(invariants)
    pair.by_radii += pair.medium.by_radii.dot(invariants)
    theirs = couple_of(s, term, Plane.COUPLES, j)
    for part in range(ti.select(pair.scales[1] + pair.scales[2] < 2, 2, 1)):
        weights, whole = ti.select(part, ti.Vector([pair.scales[2], pair.scales[1]]) - 1, 1.0) / 2, 1.0 - part
        c = from_ladder(pair.damped, 0) + whole * pair.medium.values
        induced = add_induced(c, a, b, own.dipoles.transpose() @ weights, theirs.transpose() @ weights, d, pair, sums)
        sums.energy += of_dipoles(c).dot(induced)
        pair.slope += of_dipoles(from_ladder(pair.damped, 1) + whole * pair.medium.slopes).dot(induced)
        pair.by_radii += whole * of_dipoles(pair.medium.by_radii).dot(induced)


@func
def add_couples(s: Template, term: Template, own: Template, j: Value, d: Value, pair: Template, sums: Template) -> None:
    c, slopes = from_ladder(pair.damped, 0) + pair.medium.values, from_ladder(pair.damped, 1) + pair.medium.slopes
    for couple in range(ti.select(own.orders, 2, 0), own.orders + 1):
        plane = Plane.COUPLES + 6 * couple
        ours, theirs = couple_of(s, term, plane, own.i), couple_of(s, term, plane, j)
        A, B = ours @ d, theirs @ d
        invariants = (
            ti.Vector([ours[0, :].dot(theirs[1, :]) + ours[1, :].dot(theirs[0, :]), A[0] * B[1] + A[1] * B[0]]) / 2
        )
        pair.gradient += c[3] / 2 * (B[1] * ours[0, :] + B[0] * ours[1, :] + A[1] * theirs[0, :] + A[0] * theirs[1, :])
        sums.energy += ti.select(own.orders, 0.0, c[2:4].dot(invariants))
        pair.slope += slopes[2:4].dot(invariants)
        pair.by_radii += pair.medium.by_radii[2:4].dot(invariants)


@func
def add_pair(s: Template, term: Template, own: Template, j: Value, d: Value, sums: Template) -> None:
    r2 = d.norm_sqr()
    bare = radial.bare_ladder(r2)
    m, d_scale, p_scale = radial.scales(s, term, planes.bonds_apart(s, own.specials, j), own.i, j)
    pair = ti.Struct(
        bare=bare,
        damped=radial.damped_ladder(s, bare, r2, own.damping, damping_of(s, term, j)),
        medium=radial.of_medium(s, term, own.i, j, bare, r2),
        scales=ti.Vector([m, d_scale, p_scale]),
        gradient=ti.Vector.zero(float, 3),
        lever=ti.Vector.zero(float, 3),  # times d, a part of the derivative by the quadrupole
        slope=0.0,
        by_radii=0.0,
    )
    add_polarization(s, term, own, j, d, pair, sums)
    add_couples(s, term, own, j, d, pair, sums)
    force = pair.gradient + pair.slope * d
    sums.force += force
    sums.virial += voigt_product(force, d)
    sums.by_quadrupole += voigt_product(pair.lever, d)
    if ti.static(term.formula.medium == Medium.SOLVENT):
        sums.by_radius += pair.by_radii * got(s, term, Plane.RADIUS, j)


@func
def interact(s: Template, row: Value) -> None:
    term = ti.static(s.terms[0])
    i = row // s.layout.lanes
    own = ti.Struct(
        i=i,
        moments=moments_of(s, term, i),
        dipoles=couple_of(s, term, Plane.COUPLES, i),
        damping=damping_of(s, term, i),
        specials=planes.specials_of(s, term, i),
        orders=orders(s, term),
    )
    vector, tensor = ti.Vector.zero(float, 3), ti.Vector.zero(float, 6)
    sums = ti.Struct(energy=0.0, by_radius=0.0, force=vector, by_dipole=vector, by_quadrupole=tensor, virial=tensor)
    if ti.static(term.formula.slow.is_listed):
        for k in range(s.work.partner_count[row]):
            j = s.partners[row_start(s, row, s.layout.tile) + k * s.layout.tile]
            add_pair(s, term, own, j, planes.to_partner(s, i, j), sums)
    else:
        planes.visit_partners(s, term, row, add_pair, own, sums)
    keep_sums(s, term, Sum.FORCE, row, COULOMB * sums.force)
    torque = frames.torque_of(own.moments, sums.by_dipole, symmetric(sums.by_quadrupole))
    keep_sums(s, term, Sum.TORQUE, row, COULOMB * torque)
    keep_sums(s, term, Sum.BY_RADIUS, row, COULOMB * ti.Vector([sums.by_radius, sums.energy / 2]))
    keep_sums(s, term, Sum.VIRIAL, row, COULOMB / 2 * sums.virial)


@func
def on_to_mesh(s: Template) -> None:
    if ti.static(s.terms[0].formula.mesh):
        s.then.substep[None] = -1 - orders(s, s.terms[0])
        go_to(s, Phase.SPREAD)
    else:
        next_phase(s)


@func
def collect(s: Template, i: Value) -> None:
    """Adds what an atom has by itself to its first row."""
    term = ti.static(s.terms[0])
    alpha, dipoles = parameter(s, term, Parameter.POLARIZABILITY, i), couple_of(s, term, Plane.COUPLES, i)
    is_mutual, torque, background = orders(s, term) == 0, planes.atom_sums(s, term, Sum.TORQUE, 3, i), 0.0
    polarized = got_vector(s, term, ti.select(is_mutual, Plane.COUPLES, solver.term_plane(s, term, 0)) + 3, i)
    energy = ti.select(alpha > 0, COULOMB / 2 * dipoles[0, :].dot(polarized) / alpha, 0.0)
    if ti.static(term.formula.medium == Medium.PERIODIC):
        own, beta, both = moments_of(s, term, i), constant(s, term, BETA), dipoles[0, :] + dipoles[1, :]
        squared = own.mu.dot(own.mu + both) + ti.select(is_mutual, dipoles[0, :].dot(dipoles[1, :]), 0.0)
        background = number(s, term, Number.BACKGROUND) * s.settings.inverse_volume[None]
        energy -= COULOMB * beta / radial.ROOT_PI * (own.q**2 + 8 / 5 * beta**4 * (own.Q * own.Q).sum())
        energy += background - COULOMB / 2 * radial.self_response(s, term) * squared
        torque += COULOMB / 2 * radial.self_response(s, term) * own.mu.cross(both)
    if ti.static(term.formula.medium == Medium.SOLVENT):
        energy += born.close_radius(s, term, i)
    force, virial = frames.spread_torque(s, term, i, torque)
    add_sums(s, term, Sum.FORCE, i * s.layout.lanes, force)
    add_sums(s, term, Sum.ENERGY, i * s.layout.lanes, ti.Vector([energy]))
    add_sums(s, term, Sum.VIRIAL, i * s.layout.lanes, virial - background * ti.Vector([1, 1, 1, 0, 0, 0]))


@func
def share(s: Template, term: Template, i: Value, lane: Value) -> Any:
    """An entry of GATHER is four times the id of an atom in whose frame this one is, plus its place there."""
    energy, force, virial = planes.row_share(s, term, i, lane)
    entry, end = planes.entries_of(s, term, planes.GATHER, i) + ti.Vector([lane, 0])
    while (entry < end) & (s.settings.slow_weight[None] != 0):
        slot = whole_word(s, entry)
        force += s.settings.slow_weight[None] * got_vector(s, term, Plane.FRAME_FORCES + 3 * (slot & 3), slot >> 2)
        entry += s.layout.lanes
    return energy, force, virial


@functools.cache
def multipole_formula(medium: Medium) -> Formula:
    is_periodic = medium == Medium.PERIODIC
    slow = Slow(solver.survey, born.integrate if medium == Medium.SOLVENT else None, is_listed=is_periodic)
    return Formula(slow=slow, medium=medium, share=share, mesh=mesh.ORDER * is_periodic)


INTERACT = Stage(interact, PER_ROW, at_phase(Phase.INTERACT), on_to_mesh)
COLLECT = Stage(collect, PER_ATOM, at_phase(Phase.COLLECT), next_phase)
