"""Spreads charges onto the mesh, in fixed point so that order makes no difference, and reads the potential back."""

import functools
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.mesh import grid
from tisim.kernels.mesh.convolution import virial_of_an_atom
from tisim.kernels.molecular import tuples
from tisim.kernels.stages import Phase, Stage, Threads, at_phase, skip_if_weightless
from tisim.kernels.tables import whole_constant


@functools.cache
def spreading_stage(order: int, threads: int) -> Stage:
    """`threads` for each atom: one, or one for each point along the last axis, which a GPU then writes together.

    The stage works out the bonded tuples too. A GPU does so in more threads, while these wait for their atomics.
    """
    in_all = threads + (threads > 1)

    @func
    def spread(s: Template, thread: Value) -> None:
        term = ti.static(grid.term_of(s))
        i = thread // threads
        if s.atoms.charge[i] != 0:
            shape = grid.shape_of(s, term)
            point, past = grid.place_on_mesh(s, term, i)
            along_x, along_y, along_z = [grid.spline(past[axis], order, 0) for axis in ti.static(range(3))]
            first = thread - i * threads
            charge = s.atoms.charge[i] * ti.static(grid.charge_units(s.block))
            shares = [charge * grid.picked(along_z, first + c) for c in ti.static(range(order // threads))]
            for a in range(order):
                for b in ti.static(range(order)):
                    for c in ti.static(range(order // threads)):
                        amount = ti.floor(grid.picked(along_x, a) * along_y[b] * shares[c] + 0.5)
                        word = grid.word_at(shape, point, a, b, first + c)
                        ti.atomic_add(s.mesh_charges[word], ti.cast(amount, s.block.fraction))

    @func
    def spread_and_work_out_tuples(s: Template, thread: Value) -> None:
        atoms = s.status.atoms[None]
        if ti.static(threads == 1) or thread < atoms:
            tuples.work_out_among(s, thread, atoms)
        if (s.settings.slow_weight[None] != 0) & (ti.static(threads == 1) or thread >= atoms):
            spread(s, thread - ti.static(in_all - threads) * atoms)

    @func
    def count(s: Template) -> Any:
        return s.status.atoms[None] * in_all

    bounded = Threads(count, lambda block: block.capacity * in_all)
    return Stage(spread_and_work_out_tuples, bounded, at_phase(Phase.SPREAD), skip_if_weightless, scatters=True)


@func
def mesh_share(s: Template, term: Template, order: Template, i: Value, lane: Value) -> Any:
    """The lanes share the points along the last axis."""
    potential, gradient, virial = 0.0, ti.Vector.zero(float, 3), ti.Vector.zero(float, 6)
    weight = s.settings.slow_weight[None]
    if (weight != 0) & (lane < order):
        shape, first = grid.shape_of(s, term), whole_constant(s, term, grid.SCRATCH)
        point, past = grid.place_on_mesh(s, term, i)
        along_x, along_y, along_z = [grid.spline(past[axis], order, 0) for axis in ti.static(range(3))]
        by_x, by_y, by_z = [grid.spline(past[axis], order, 1) for axis in ti.static(range(3))]
        c = lane
        while c < order:
            sums = ti.Vector.zero(float, 3)
            for a in ti.static(range(order)):
                words = [first + grid.word_at(shape, point, a, b, c) for b in ti.static(range(order))]
                values = ti.Vector([s.scratch[word] for word in ti.static(words)])
                value = values.dot(along_y)
                sums += ti.Vector([by_x[a] * value, along_x[a] * values.dot(by_y), along_x[a] * value])
            weight_z = grid.picked(along_z, c)
            potential += weight_z * sums[2]
            gradient += sums * ti.Vector([weight_z, weight_z, grid.picked(by_z, c)])
            c += s.layout.lanes
        gradient = grid.reciprocal_edges(s, term).transpose() @ (gradient * shape)
        if (lane == 0) & (s.status.wants_details[None] != 0):
            virial = virial_of_an_atom(s)
    charge = weight * s.atoms.charge[i]
    return charge * potential / 2, -charge * gradient, weight * virial
