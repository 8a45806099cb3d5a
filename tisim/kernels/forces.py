"""The passes over the neighbour rows that move the atoms: densities and couplings first, then forces."""

import dataclasses
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.box import frame_of, separation
from tisim.kernels.lists.batches import Visits, visit_batches
from tisim.kernels.lists.rows import row_start, visit_pairs, visit_run
from tisim.kernels.lists.topology import EXCLUDED, visit_bonds, visit_specials
from tisim.kernels.magnetic import plan
from tisim.kernels.magnetic.field import pair_stiffness, store_separation, stored_spins
from tisim.kernels.maths.voigt import VOIGT, voigt_product
from tisim.kernels.roles import along_free_axes, roles_of
from tisim.kernels.stages import (
    PER_ATOM,
    PER_ROW,
    Fault,
    Phase,
    Stage,
    always,
    at_phase,
    list_is_whole,
    next_phase,
    raise_fault,
)
from tisim.units import EV_PER_U_A2_PS2


@func
def lane_total(s: Template, values: Template, i: Value) -> Any:
    total = values[i * s.layout.lanes]
    for lane in ti.static(range(1, s.layout.lanes)):
        total += values[i * s.layout.lanes + lane]
    return total


@func
def add_density(s: Template, pair: Template, sums: Template) -> None:
    for term in ti.static(s.terms):
        if ti.static(term.formula.density):
            sums.density += term.formula.density(s, term, pair)


@func
def store_coupling(s: Template, pair: Template, sums: Template) -> None:
    """Couplings change only when atoms move, so all spin rounds share one short row of them."""
    coupling = 0.0
    for term in ti.static(s.terms):
        if ti.static(term.formula.coupling):
            coupling += term.formula.coupling(s, term, pair)
    coupling = ti.select(pair.j == pair.i, 0.0, coupling)  # a spin's own images exert no torque
    sums.stiffness += ti.abs(coupling) * s.atoms.moment_length[pair.j]
    is_partner = coupling != 0
    if ti.static(s.spin_pairs):
        stiffness = pair_stiffness(s, pair)
        is_partner, sums.stiffness = is_partner | (stiffness >= 0), sums.stiffness + ti.max(stiffness, 0.0)
    if is_partner | s.layout.batches:  # a CPU would mispredict the branch, so there the next pair overwrites this one
        s.partners[sums.word], s.couplings[sums.word] = pair.j, coupling
        if ti.static(s.spin_pairs):
            store_separation(s, sums.word, pair.d)
    sums.word += ti.select(is_partner, s.layout.partner_tile, 0)


@func
def gather_pair(s: Template, pair: Template, sums: Template) -> None:
    add_density(s, pair, sums)
    if ti.static(s.magnetic):
        store_coupling(s, pair, sums)


@func
def gather_row(s: Template, row: Value) -> None:
    start = row_start(s, row, s.layout.partner_tile)
    sums = ti.Struct(density=0.0, stiffness=0.0, word=start)
    if ti.static(s.splined):
        visits = ti.static(Visits(add_density, 1, store_coupling if s.magnetic else None))
        visit_batches(s, row, row_start(s, row, 1), s.work.row_length[row], visits, sums)
    else:
        visit_pairs(s, row, gather_pair, sums)
    s.work.density[row] = sums.density
    if ti.static(s.magnetic):
        s.work.stiffness[row] = sums.stiffness
        s.work.partner_count[row] = (sums.word - start) // s.layout.partner_tile


@func
def embed(s: Template, i: Value) -> None:
    for term in ti.static(s.terms):
        if ti.static(term.formula.embedding):
            _, s.work.embedding_slope[i] = term.formula.embedding(s, term, i, lane_total(s, s.work.density, i))
    for term in ti.static(s.terms):
        if ti.static(s.has.density and term.formula.density_slope):
            s.work.embedding_slope[i] = s.work.embedding_slope[i] + term.formula.density_slope(s, term, i)


@func
def embed_and_plan(s: Template, i: Value) -> None:
    embed(s, i)
    if ti.static(s.magnetic):
        plan.request_rounds(s, i, lane_total(s, s.work.stiffness, i))


@func
def weighed_pair(s: Template, term: Template, pair: Template) -> Any:
    energy, slope = term.formula.pair(s, term, pair)
    if ti.static(s.has.classes and term.formula.is_weighed):
        weight = s.settings.weights[term.formula.weights, pair.bonds_apart]
        energy, slope = ti.select(weight == 0, 0.0, weight * ti.Vector([energy, slope]))  # even where it is infinite
    return energy, slope


@func
def add_slope(pair: Template, slope: Value, sums: Template) -> None:
    force = slope * pair.d
    sums.force -= force
    sums.virial += ti.Vector([force[a] * pair.d[b] for a, b in ti.static(VOIGT)])  # compiled away unless it is stored


@func
def add_force(s: Template, pair: Template, sums: Template) -> None:
    slope = 0.0
    for term in ti.static(s.terms):
        if ti.static(term.formula.pair):
            _, part = weighed_pair(s, term, pair)
            slope += part
        if ti.static(term.formula.spin_pair):
            _, force = term.formula.spin_pair(s, term, pair, stored_spins(s, pair))
            sums.force += force
            sums.virial -= voigt_product(force, pair.d)
    add_slope(pair, slope, sums)


@func
def add_listed_forces(s: Template, row: Value, start: Value, length: Value, sums: Template) -> None:
    """From a run of the row's entries."""
    if ti.static(s.splined):
        visit_batches(s, row, start, length, ti.static(Visits(add_force, 3 if s.splined.by_species else 2)), sums)
    else:
        visit_run(s, row // s.layout.lanes, start, length, add_force, sums)


@func
def add_bond_force(s: Template, pair: Template, sums: Template) -> None:
    for term in ti.static(s.terms):
        if ti.static(term.formula.bond):
            _, slope = term.formula.bond(s, term, pair)
            add_slope(pair, slope, sums)


@func
def special_energy(s: Template, term: Template, pair: Template) -> Any:
    weight = s.settings.weights[term.formula.weights, pair.bonds_apart & (EXCLUDED - 1)]
    return term.formula.special(s, term, pair, ti.select(pair.bonds_apart >= EXCLUDED, 0.0, weight))


@func
def add_special_force(s: Template, pair: Template, sums: Template) -> None:
    for term in ti.static(s.terms):
        if ti.static(term.formula.special):
            _, slope = special_energy(s, term, pair)
            add_slope(pair, slope, sums)


@func
def add_shares(s: Template, i: Value, lane: Value, sums: Template) -> None:
    if ti.static(s.specials):
        visit_specials(s, i, lane, add_special_force, sums)
    for term in ti.static(s.terms):
        if ti.static(term.formula.share):
            _, force, virial = term.formula.share(s, term, i, lane)
            sums.force += force
            sums.virial += 2 * virial


@func
def check_within_reach(s: Template, i: Value) -> None:
    """A list of all pairs was laid out for the atoms as they were. It never goes stale: the host lays out another."""
    if ti.static(s.has.unbounded):
        if separation(s, frame_of(s), s.atoms.position[i] - s.built.position[i]).norm() > s.settings.skin[None] / 3:
            s.status.fault[None] = Fault.OUTGREW_GRID


@func
def add_unlisted_forces(s: Template, i: Value, sums: Template) -> None:
    if ti.static(s.bonded):
        visit_bonds(s, i, add_bond_force, sums)
    for term in ti.static(s.terms):
        if ti.static(term.formula.external):
            _, part = term.formula.external(s, term, i)
            sums.force += part
        if ti.static(term.formula.own):
            _, virial = term.formula.own(s, term, i)
            sums.virial += 2 * virial * ti.Vector([1, 1, 1, 0, 0, 0])


@func
def exceeds(s: Template, value: Value, limit: Value) -> Any:
    """Compares the bits of two magnitudes, so that NaN exceeds every limit; fast math would drop a float test."""
    magnitude = ti.bit_cast(value, s.block.fraction)
    return (magnitude < 0) | (magnitude > ti.bit_cast(limit, s.block.fraction))


@func
def sum_forces(s: Template, row: Value, with_virial: Template) -> None:
    sums = ti.Struct(force=ti.Vector.zero(float, 3), virial=ti.Vector.zero(float, 6))
    add_listed_forces(s, row, row_start(s, row, s.layout.tile), s.work.row_length[row], sums)
    finish_forces(s, row, sums, with_virial)


@func
def finish_forces(s: Template, row: Value, sums: Template, with_virial: Template) -> None:
    i, dt = row // s.layout.lanes, s.settings.dt[None]
    add_shares(s, i, row & (s.layout.lanes - 1), sums)
    if row & (s.layout.lanes - 1) == 0:
        add_unlisted_forces(s, i, sums)
        check_within_reach(s, i)
    s.work.force[row] = sums.force
    if ti.static(with_virial):
        s.work.virial[row] = sums.virial / 2
    # A blow-up is caught before the move that it would spoil, while the state still shows its cause.
    velocity = s.atoms.velocity[i] + sums.force * (dt / EV_PER_U_A2_PS2 / s.atoms.mass[i])
    move = along_free_axes(roles_of(s, i), velocity) * dt
    if exceeds(s, move.norm_sqr(), s.settings.longest_move2[None]):
        raise_fault(s, Fault.MOVES_TOO_FAR, i)


@func
def force_row(s: Template, row: Value) -> None:
    sum_forces(s, row, False)


@func
def force_and_virial_row(s: Template, row: Value) -> None:
    sum_forces(s, row, True)


@func
def finish_gather(s: Template) -> None:
    plan.forget_plan(s)
    next_phase(s)


GATHER = (
    Stage(gather_row, PER_ROW, at_phase(Phase.DENSITY, list_is_whole), finish_gather),
    Stage(embed_and_plan, PER_ATOM, at_phase(Phase.EMBED, always), next_phase),
)
EMBED_AGAIN = Stage(embed, PER_ATOM, at_phase(Phase.EMBED_AGAIN, always), next_phase)  # for spins that have moved since
FORCE = Stage(force_row, PER_ROW, at_phase(Phase.FORCE, list_is_whole), next_phase, lambda layout: layout.row_crew)
FORCE_AND_VIRIAL = dataclasses.replace(FORCE, work=force_and_virial_row)
