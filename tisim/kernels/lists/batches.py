"""The CPU's loops over a row, for the embedded atom and for spins.

From an entry to a spline's value is so long a chain of steps that a CPU can overlap few pairs of one loop, and LLVM
vectorises no loop that gathers. So a batch of pairs goes through short loops, each of which either copies or computes.
Whatever is copied and then not used is compiled away.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from tisim.backend.language import Template, Value, func, local_array, ti
from tisim.kernels.box import frame_of, separation
from tisim.kernels.lists.pairs import atom_and_class
from tisim.kernels.scope import Scope

_BATCH = 40  # its room is cleared for each atom, so a longer one gains nothing
_LAST_LINE = 2**31 - 16  # told that no index can overflow, LLVM copies a cubic in one move


class Visits(NamedTuple):
    """What is called with the scope, each pair and the sums. `plain` needs `s.splined`, and so many of its cubics."""

    plain: Callable[..., Any] | None = None
    cubics: int = 0
    other: Callable[..., Any] | None = None


class _Batch(NamedTuple):
    """Local arrays with a place for each pair. A vector has one for each axis, and a cubic four places for a pair."""

    position: list[Any]
    moment: list[Any]
    d: list[Any]
    cubics: list[Any]
    species: Any
    line: Any
    slope: Any
    length: Any
    r2: Any
    r: Any
    inverse_r: Any


def _new_batch(s: Scope, cubics: int) -> _Batch:
    def arrays(number: int, dtype: Any = s.block.real, words: int = 1) -> list[Any]:
        return [local_array(dtype, words * _BATCH) for _ in range(number)]

    return _Batch(
        arrays(3, s.block.fraction), arrays(3), arrays(3), arrays(cubics, words=4), *arrays(2, ti.i32), *arrays(5)
    )


@func
def copy_partners(s: Template, first: Value, count: Value, batch: Template) -> None:
    for word in range(first, first + count):
        j, _bonds_apart = atom_and_class(s, s.rows[word])
        k = word - first
        batch.species[k], batch.slope[k] = s.atoms.species[j], s.work.embedding_slope[j]
        batch.length[k] = s.atoms.moment_length[j]
        for axis in ti.static(range(3)):
            batch.position[axis][k], batch.moment[axis][k] = s.atoms.position[j][axis], s.atoms.moment[j][axis]


@func
def vector_at(components: Template, k: Value) -> Any:
    return ti.Vector([components[axis][k] for axis in ti.static(range(3))])


@func
def measure(s: Template, i: Value, count: Value, batch: Template) -> None:
    position, frame = s.atoms.position[i], frame_of(s)
    for k in range(count):
        d = separation(s, frame, position - vector_at(batch.position, k))
        r2 = d.norm_sqr()
        r = ti.sqrt(r2)
        batch.d[0][k], batch.d[1][k], batch.d[2][k] = d
        batch.r2[k], batch.r[k], batch.inverse_r[k] = r2, r, 1 / r
        if ti.static(len(batch.cubics)):
            pair = ti.Struct(i=i, r=r, species=batch.species[k])
            batch.line[k], _t = s.splined.formula.splines.place(s, s.splined, pair)


@func
def copy_cubics(s: Template, i: Value, count: Value, batch: Template) -> None:
    for k in range(count):
        pair = ti.Struct(i=i, r=batch.r[k], r2=batch.r2[k], species=batch.species[k])
        line = ti.min(batch.line[k], _LAST_LINE)
        for which in ti.static(range(len(batch.cubics))):
            cubic = s.splined.formula.splines.cubic(s, s.splined, pair, line, which)
            for power in ti.static(range(4)):
                batch.cubics[which][4 * k + power] = cubic[power]


@func
def visit_one(s: Template, i: Value, first: Value, k: Value, batch: Template, visit: Template, sums: Template) -> None:
    j, bonds_apart = atom_and_class(s, s.rows[first + k])
    pair = ti.Struct(
        i=i,
        j=j,
        d=vector_at(batch.d, k),
        r2=batch.r2[k],
        r=batch.r[k],
        inverse_r=batch.inverse_r[k],
        bonds_apart=bonds_apart,
    )
    visit(s, pair, sums)


@func
def visit_near(
    s: Template, i: Value, first: Value, count: Value, batch: Template, visit: Template, sums: Template
) -> None:
    """Leaves out the pairs in the skin."""
    reach2 = (1.0001 * (s.settings.list_range[None] - s.settings.skin[None])) ** 2
    near, kept = ti.types.vector(_BATCH, ti.i32)(0), 0
    for k in range(count):
        near[kept] = k
        kept += ti.select(batch.r2[k] < reach2, 1, 0)
    for number in range(kept):
        visit_one(s, i, first, near[number], batch, visit, sums)


@func
def visit_plain(
    s: Template, i: Value, first: Value, count: Value, batch: Template, visit: Template, sums: Template
) -> None:
    """With all that plain formulas read at hand, so that LLVM vectorises them."""
    for k in range(count):
        j, _bonds_apart = atom_and_class(s, s.rows[first + k])
        cubics = [[held[4 * k + power] for power in ti.static(range(4))] for held in ti.static(batch.cubics)]
        pair = ti.Struct(
            i=i,
            j=j,
            d=vector_at(batch.d, k),
            r2=batch.r2[k],
            r=batch.r[k],
            inverse_r=batch.inverse_r[k],
            species=batch.species[k],
            slope=batch.slope[k],
            moment=vector_at(batch.moment, k),
            length=batch.length[k],
            cubics=ti.Matrix(cubics),
        )
        visit(s, pair, sums)


@func
def visit_batches(s: Template, i: Value, start: Value, length: Value, visits: Template, sums: Template) -> None:
    batch = ti.static(_new_batch(s, visits.cubics))
    for number in range((length + (_BATCH - 1)) // _BATCH):
        first, count = start + number * _BATCH, ti.min(length - number * _BATCH, _BATCH)
        copy_partners(s, first, count, batch)
        measure(s, i, count, batch)
        if ti.static(visits.plain):
            copy_cubics(s, i, count, batch)
            visit_plain(s, i, first, count, batch, visits.plain, sums)
            if ti.static(visits.other):
                for k in range(count):
                    visit_one(s, i, first, k, batch, visits.other, sums)
        else:
            visit_near(s, i, first, count, batch, visits.other, sums)
