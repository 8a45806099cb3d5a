"""The electric fields that the solver needs: of the permanent moments, once, and of trial dipoles in each round."""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.amoeba import mesh, planes, radial
from tisim.kernels.amoeba.planes import Sum, keep_sums
from tisim.kernels.amoeba.storage import Plane, couple_of, damping_of, moments_of
from tisim.kernels.lists.rows import row_start, word_within
from tisim.kernels.scope import Medium
from tisim.kernels.stages import PER_ROW, Phase, Stage, at_phase, is_sound, next_phase

FIELDS_SUM = Sum.FORCE  # and the three planes after it
PERMANENT_SUM = Sum.VIRIAL


@func
def as_seen(moments: Template, d: Value) -> Any:
    Qd = moments.Q @ d
    return ti.Struct(q=moments.q, mu=moments.mu, Q=moments.Q, D=moments.mu.dot(d), Qd=Qd, S=d.dot(Qd))


@func
def pull(c: Value, other: Template, d: Value) -> Any:
    """The derivative of a pair's energy by this atom's dipole, which is minus the other's field."""
    return (c[1] * other.q + c[3] * other.D + c[6] * other.S) * d + c[2] * other.mu - 2 * c[5] * other.Qd


@func
def coupling_of(damped: Value, of_medium: Value) -> Any:
    """a and b, such that the field of a dipole μ is -(a μ + b (μ·d) d)."""
    return ti.Vector([damped[1] + of_medium[2], of_medium[3] - damped[2]])


@func
def add_permanent(s: Template, term: Template, own: Template, j: Value, d: Value, sums: Template) -> None:
    r2 = d.norm_sqr()
    if radial.is_within_cutoff(s, term, r2):
        bare, other = radial.bare_ladder(r2), as_seen(moments_of(s, term, j), d)
        damped = radial.damped_ladder(s, bare, r2, own.damping, damping_of(s, term, j))
        of_medium = radial.of_medium(s, term, own.i, j, bare, r2).values
        _, d_scale, p_scale = radial.scales(s, term, planes.bonds_apart(s, own.specials, j), own.i, j)
        sums.fields -= ti.Vector([d_scale, p_scale]).outer_product(pull(radial.from_ladder(damped, 0), other, d))
        if ti.static(term.formula.medium != Medium.VACUUM):
            sums.common -= pull(of_medium, other, d)
        if ti.static(term.formula.slow.is_listed):
            # A third of the list is within the cutoff, and its couplings hold for every round.
            s.partners[sums.word] = j
            coupling = coupling_of(damped, of_medium)
            s.couplings[sums.word], s.couplings[sums.word + s.status.coupling_words[None]] = coupling
            sums.word += s.layout.tile


@func
def permanent_fields(s: Template, row: Value) -> None:
    term = ti.static(s.terms[0])
    i, start = row // s.layout.lanes, row_start(s, row, s.layout.tile)
    own = ti.Struct(i=i, damping=damping_of(s, term, i), specials=planes.specials_of(s, term, i))
    sums = ti.Struct(fields=ti.Matrix.zero(float, 2, 3), common=ti.Vector.zero(float, 3), word=start)
    planes.visit_partners(s, term, row, add_permanent, own, sums)
    if ti.static(term.formula.slow.is_listed):
        s.work.partner_count[row] = (sums.word - start) // s.layout.tile
    for k in ti.static(range(2)):
        keep_sums(s, term, PERMANENT_SUM + 3 * k, row, sums.fields[k, :] + sums.common)


@func
def add_coupled(s: Template, term: Template, j: Value, d: Value, coupling: Value, sums: Template) -> None:
    trial = couple_of(s, term, Plane.DIRECTION, j)
    sums.fields -= coupling[0] * trial + (coupling[1] * (trial @ d)).outer_product(d)


@func
def add_induced(s: Template, term: Template, own: Template, j: Value, d: Value, sums: Template) -> None:
    r2 = d.norm_sqr()
    bare = radial.bare_ladder(r2)
    damped = radial.damped_ladder(s, bare, r2, own.damping, damping_of(s, term, j))
    add_coupled(s, term, j, d, coupling_of(damped, radial.of_medium(s, term, own.i, j, bare, r2).values), sums)


@func
def stored_coupling(s: Template, start: Value, length: Value, k: Value) -> Any:
    """Fetched ahead, as in `rows.entries_from`."""
    word = word_within(s, start, length, k)
    coupling = ti.Vector([s.couplings[word], s.couplings[word + s.status.coupling_words[None]]])
    return ti.select(k < length, s.partners[word], 0), ti.select(k < length, coupling, 0.0)


@func
def respond(s: Template, row: Value) -> None:
    term = ti.static(s.terms[0])
    i, sums = row // s.layout.lanes, ti.Struct(fields=ti.Matrix.zero(float, 2, 3))
    if ti.static(term.formula.slow.is_listed):
        start, length = row_start(s, row, s.layout.tile), s.work.partner_count[row]
        next_j, next_coupling = stored_coupling(s, start, length, 0)
        for k in range(length):
            j, coupling = next_j, next_coupling
            next_j, next_coupling = stored_coupling(s, start, length, k + 1)
            add_coupled(s, term, j, planes.to_partner(s, i, j), coupling, sums)
        sums.fields += mesh.fields(s, term, i, row - i * s.layout.lanes)
    else:
        own = ti.Struct(i=i, damping=damping_of(s, term, i))
        planes.visit_partners(s, term, row, add_induced, own, sums)
    for k in ti.static(range(2)):
        keep_sums(s, term, FIELDS_SUM + 3 * k, row, sums.fields[k, :])


@func
def is_solving(s: Template) -> Any:
    return is_sound(s) & (s.now.substep[None] >= 0)


PERMANENT = Stage(permanent_fields, PER_ROW, at_phase(Phase.FIELDS), next_phase)
RESPOND = Stage(respond, PER_ROW, at_phase(Phase.RESPOND, is_solving), next_phase)
