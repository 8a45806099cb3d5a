"""Multipoles on the Ewald mesh (Sagui et al., J. Chem. Phys. 120, 73 (2004)).

Two meshes go through each transform. With M for the permanent moments and C for the convolution, the energy is
(M + μd) C (M + μp) / 2, so the same two serve the solver's first round and the forces. While the forces are worked out,
the baton's substep is -1 less the couple that is on the mesh.
"""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.amoeba import frames
from tisim.kernels.amoeba.planes import Sum, add_sums
from tisim.kernels.amoeba.storage import Plane, couple_of, is_probed, moments_of
from tisim.kernels.maths.voigt import VOIGT
from tisim.kernels.mesh import grid
from tisim.kernels.mesh.convolution import virial_of_an_atom
from tisim.kernels.stages import PER_ROW, Phase, Stage, at_phase, fixed_threads, go_to, is_sound, next_phase, nothing
from tisim.kernels.tables import whole_constant
from tisim.units import COULOMB

ORDER = 5
_DERIVATIVES = tuple((a, b, c) for a in range(4) for b in range(4 - a) for c in range(4 - a - b))


def _place_of(*axes: int) -> int:
    return _DERIVATIVES.index((axes.count(0), axes.count(1), axes.count(2)))


@func
def splines(past: Value) -> Any:
    """A row for each derivative."""
    return ti.Matrix.rows([grid.spline(past, ORDER, derivative) for derivative in ti.static(range(4))])


@func
def column_of(matrix: Value, k: Value) -> Any:
    return ti.Vector([grid.picked(matrix[row, :], k) for row in ti.static(range(matrix.n))])


@func
def per_length(s: Template, term: Template) -> Any:
    """Takes a vector into mesh spacings."""
    reciprocal, shape = grid.reciprocal_edges(s, term), grid.shape_of(s, term)
    return ti.Matrix.rows([reciprocal[axis, :] * shape[axis] for axis in ti.static(range(3))])


@func
def on_mesh(s: Template, term: Template, i: Value) -> Any:
    """What the atom puts on both meshes now, with each one's dipole as a row."""
    substep, moments = s.now.substep[None], moments_of(s, term, i)
    weight = ti.select((substep == -1) | ((substep == 0) & (not is_probed(s))), 1.0, 0.0)
    dipoles = couple_of(s, term, ti.select(substep < 0, Plane.COUPLES - 6 * (substep + 1), Plane.DIRECTION), i)
    dipoles += ti.Vector([weight, weight]).outer_product(moments.mu)
    return ti.Struct(q=weight * moments.q, mu=dipoles, Q=weight * moments.Q)


@func
def spread(s: Template, row: Value) -> None:
    """The lanes share the points along the last axis, which a GPU then writes together."""
    term = ti.static(s.terms[0])
    i = row // s.layout.lanes
    c = row - i * s.layout.lanes
    if c < ORDER:
        source, scaling, shape = on_mesh(s, term, i), per_length(s, term), grid.shape_of(s, term)
        mu, Q = source.mu @ scaling.transpose(), scaling @ source.Q @ scaling.transpose()
        point, past = grid.place_on_mesh(s, term, i)
        x, y, z = [splines(past[axis]) for axis in ti.static(range(3))]
        while c < ORDER:
            z0, z1, z2 = column_of(z, c)[:3] * ti.static(grid.charge_units(s.block))
            level = source.q * z0 + Q[2, 2] * z2 + mu[:, 2] * z1
            by_x, by_y = mu[:, 0] * z0 + 2 * Q[0, 2] * z1, mu[:, 1] * z0 + 2 * Q[1, 2] * z1
            for a in range(ORDER):
                x0, x1, x2 = column_of(x, a)[:3]
                of_value, of_slope = level * x0 + by_x * x1 + Q[0, 0] * z0 * x2, by_y * x0 + 2 * Q[0, 1] * z0 * x1
                for b in ti.static(range(ORDER)):
                    amounts = of_value * y[0, b] + of_slope * y[1, b] + Q[1, 1] * z0 * x0 * y[2, b]
                    whole = ti.cast(ti.floor(amounts + 0.5), s.block.fraction)
                    word = grid.word_at(shape, point, a, b, c)
                    ti.atomic_add(s.mesh_charges[word], whole[0])
                    ti.atomic_add(s.mesh_charges[word + shape[0] * shape[1] * shape[2]], whole[1])
            c += s.layout.lanes


@func
def derivatives(
    s: Template, term: Template, which: Value, point: Value, past: Value, lane: Value, lanes: Template
) -> Any:
    """A lane's share of the potential on one mesh and its derivatives, by mesh spacings. Those unused compile away."""
    shape, sums, c = grid.shape_of(s, term), ti.Vector.zero(float, ti.static(len(_DERIVATIVES))), lane
    first = whole_constant(s, term, grid.SCRATCH) + which * shape[0] * shape[1] * shape[2]
    x, y, z = [splines(past[axis]) for axis in ti.static(range(3))]
    while c < ORDER:
        across = ti.Matrix.zero(float, 4, 4)
        for a in range(ORDER):
            values = [s.scratch[first + grid.word_at(shape, point, a, b, c)] for b in ti.static(range(ORDER))]
            across += column_of(x, a).outer_product(y @ ti.Vector(values))
        along_z = column_of(z, c)
        sums += ti.Vector([across[m, n] * along_z[k] for m, n, k in ti.static(_DERIVATIVES)])
        c += lanes
    return sums


@func
def gradient_of(sums: Value) -> Any:
    return ti.Vector([sums[ti.static(_place_of(a))] for a in ti.static(range(3))])


@func
def hessian_of(sums: Value, axis: Template) -> Any:
    """Of the derivative along an axis, or with -1 of the potential itself."""
    return ti.Matrix(
        [[sums[ti.static(_place_of(a, b, axis))] for b in ti.static(range(3))] for a in ti.static(range(3))]
    )


@func
def fields(s: Template, term: Template, i: Value, lane: Value) -> Any:
    both = ti.Matrix.zero(float, 2, 3)
    if lane < ORDER:
        point, past = grid.place_on_mesh(s, term, i)
        for which in range(2):
            gradient = gradient_of(derivatives(s, term, which, point, past, lane, s.layout.lanes))
            both += ti.select(ti.Vector([0, 1]) == which, -1 / COULOMB, 0.0).outer_product(gradient)
        both = both @ per_length(s, term)
    return both


@func
def read_mesh(s: Template, row: Value) -> None:
    term = ti.static(s.terms[0])
    i, couple = row // s.layout.lanes, -1 - s.now.substep[None]
    lane = row - i * s.layout.lanes
    if lane < ORDER:
        source, scaling = on_mesh(s, term, i), per_length(s, term)
        point, past = grid.place_on_mesh(s, term, i)
        Q, energy, force = scaling @ source.Q @ scaling.transpose(), 0.0, ti.Vector.zero(float, 3)
        by_dipole, by_quadrupole = ti.Vector.zero(float, 3), ti.Matrix.zero(float, 3, 3)
        strain = ti.Matrix.zero(float, 3, 3)
        for which in range(2):
            sums = derivatives(s, term, which, point, past, lane, s.layout.lanes) / 2
            mu = ti.select(which, source.mu[0, :], source.mu[1, :])
            slope, curvature = gradient_of(sums), hessian_of(sums, -1)
            energy += source.q * sums[0] + (scaling @ mu).dot(slope) + (Q * curvature).sum()
            third = ti.Vector([(Q * hessian_of(sums, a)).sum() for a in ti.static(range(3))])
            force -= source.q * slope + curvature @ (scaling @ mu) + third
            by_dipole += slope
            by_quadrupole += curvature
            strain -= mu.outer_product(scaling.transpose() @ slope)
        by_quadrupole = scaling.transpose() @ by_quadrupole @ scaling
        strain -= 2 * source.Q @ by_quadrupole
        virial = ti.Vector([strain[a, b] + strain[b, a] for a, b in ti.static(VOIGT)]) / 2
        if (lane == 0) & (s.status.wants_details[None] != 0):
            virial += virial_of_an_atom(s)
        torque = frames.torque_of(moments_of(s, term, i), scaling.transpose() @ by_dipole, by_quadrupole)
        add_sums(s, term, Sum.FORCE, row, scaling.transpose() @ force)
        add_sums(s, term, Sum.TORQUE, row, ti.select(couple == 0, torque, 0.0))
        add_sums(s, term, Sum.ENERGY, row, ti.Vector([ti.select(couple < 2, energy / 2, 0.0)]))
        add_sums(s, term, Sum.VIRIAL, row, virial)


@func
def is_for_forces(s: Template) -> Any:
    return is_sound(s) & (s.now.substep[None] < 0)


@func
def to_forces(s: Template) -> None:
    go_to(s, s.status.after[Phase.INTERACT])


@func
def next_couple(s: Template) -> None:
    s.then.substep[None] = s.now.substep[None] + 1
    if s.now.substep[None] == -1:
        next_phase(s)
    else:
        go_to(s, Phase.SPREAD)


SPREAD = Stage(spread, PER_ROW, at_phase(Phase.SPREAD), next_phase, scatters=True)
DIVERT = Stage(nothing, fixed_threads(1), at_phase(Phase.RESPOND, is_for_forces), to_forces)
READ = Stage(read_mesh, PER_ROW, at_phase(Phase.READ_MESH), next_couple)
