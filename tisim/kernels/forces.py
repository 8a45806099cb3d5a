"""The passes over the neighbour rows that move the atoms: densities and couplings first, then forces."""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels import spins
from tisim.kernels.rows import row_start, visit_pairs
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
from tisim.kernels.topology import visit_bonds
from tisim.units import EV_PER_U_A2_PS2


@func
def lane_total(s: Template, values: Template, i: Value) -> Any:
    total = values[i * s.layout.lanes]
    for lane in ti.static(range(1, s.layout.lanes)):
        total += values[i * s.layout.lanes + lane]
    return total


@func
def add_density_and_coupling(s: Template, pair: Template, sums: Template) -> None:
    coupling = 0.0
    for term in ti.static(s.terms):
        if ti.static(term.formula.density):
            sums.density += term.formula.density(s, term, pair)
        if ti.static(term.formula.coupling):
            coupling += term.formula.coupling(s, term, pair)
    if ti.static(s.magnetic):
        # Couplings change only when atoms move, so all spin rounds share one short row of them.
        coupling = ti.select(pair.j == pair.i, 0.0, coupling)  # a spin's own images exert no torque
        s.partners[sums.word], s.couplings[sums.word] = pair.j, coupling
        sums.word += ti.select(coupling != 0, s.layout.tile, 0)
        sums.stiffness += ti.abs(coupling) * s.atoms.moment_length[pair.j]


@func
def gather_row(s: Template, row: Value) -> None:
    start = row_start(s, row)
    sums = ti.Struct(density=0.0, stiffness=0.0, word=start)
    visit_pairs(s, row, add_density_and_coupling, sums)
    s.work.density[row] = sums.density
    if ti.static(s.magnetic):
        s.work.stiffness[row] = sums.stiffness
        s.work.partner_count[row] = (sums.word - start) // s.layout.tile


@func
def embed_atom(s: Template, i: Value) -> None:
    for term in ti.static(s.terms):
        if ti.static(term.formula.embedding):
            _, s.work.embedding_slope[i] = term.formula.embedding(s, term, i, lane_total(s, s.work.density, i))
    if ti.static(s.magnetic):
        spins.request_rounds(s, i, lane_total(s, s.work.stiffness, i))


@func
def weighed_pair(s: Template, term: Template, pair: Template) -> Any:
    energy, slope = term.formula.pair(s, term, pair)
    if ti.static(s.has.classes and term.formula.is_weighed):
        weight = s.settings.weights[term.formula.weights, pair.bonds_apart]
        energy, slope = ti.select(weight == 0, 0.0, weight * ti.Vector([energy, slope]))  # even where it is infinite
    return energy, slope


@func
def add_force(s: Template, pair: Template, force: Template) -> None:
    slope = 0.0
    for term in ti.static(s.terms):
        if ti.static(term.formula.pair):
            _, part = weighed_pair(s, term, pair)
            slope += part
    force -= slope * pair.d


@func
def add_bond_force(s: Template, pair: Template, force: Template) -> None:
    for term in ti.static(s.terms):
        if ti.static(term.formula.bond):
            _, slope = term.formula.bond(s, term, pair)
            force -= slope * pair.d


@func
def add_unlisted_forces(s: Template, i: Value, force: Template) -> None:
    if ti.static(s.bonded):
        visit_bonds(s, i, add_bond_force, force)
    for term in ti.static(s.terms):
        if ti.static(term.formula.external):
            _, part = term.formula.external(s, term, i)
            force += part


@func
def along_free_axes(s: Template, i: Value, vector: Value) -> Any:
    if s.status.holds_atoms[None]:
        vector = ti.select(s.atoms.held_axes[i] & ti.Vector([1, 2, 4]), 0.0, vector)
    return vector


@func
def exceeds(s: Template, value: Value, limit: Value) -> Any:
    """Compares the bits of two magnitudes, so that NaN exceeds every limit; fast math would drop a float test."""
    magnitude = ti.bit_cast(value, s.block.fraction)
    return (magnitude < 0) | (magnitude > ti.bit_cast(limit, s.block.fraction))


@func
def force_row(s: Template, row: Value) -> None:
    force = ti.Vector([0.0, 0.0, 0.0])
    visit_pairs(s, row, add_force, force)
    i, dt = row // s.layout.lanes, s.settings.dt[None]
    if row & (s.layout.lanes - 1) == 0:
        add_unlisted_forces(s, i, force)
    s.work.force[row] = force
    # A blow-up is caught before the move that it would spoil, while the state still shows its cause.
    move = along_free_axes(s, i, s.atoms.velocity[i] + force * (dt / EV_PER_U_A2_PS2 / s.atoms.mass[i])) * dt
    if exceeds(s, move.norm_sqr(), s.settings.longest_move2[None]):
        raise_fault(s, Fault.MOVES_TOO_FAR, i)


@func
def finish_gather(s: Template) -> None:
    spins.forget_plan(s)
    next_phase(s)


GATHER = (
    Stage(gather_row, PER_ROW, at_phase(Phase.DENSITY, list_is_whole), finish_gather),
    Stage(embed_atom, PER_ATOM, at_phase(Phase.EMBED, always), next_phase),
)
FORCE = Stage(force_row, PER_ROW, at_phase(Phase.FORCE, list_is_whole), next_phase)
