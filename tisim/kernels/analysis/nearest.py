"""Picks each atom's nearest neighbours from the lists, in order of distance.

What works on them afterwards needs no block and no geometry, and so is compiled once.
"""

from tisim.backend.language import Array, Template, Value, func, kernel, ti
from tisim.kernels.analysis.flat import vector_in
from tisim.kernels.lists.rows import is_listed, visit_pairs
from tisim.kernels.stages import PER_ATOM, Stage, always

# The atoms from id FIRST_SEEKER on seek WANTED neighbours each, among those with an id below CANDIDATES.
# `integers` holds this head, and the neighbours' ids. `reals` holds the distance to each seeker's last neighbour, and
# then the vectors to all of them.
WANTED, FIRST_SEEKER, CANDIDATES, HEAD = range(4)
NOBODY = -1
FAR = 1e15  # Å; how far away a neighbour is that was not found


@kernel
def write_head(integers: Array, head: Array):
    for k in range(head.shape[0]):
        integers[k] = head[k]


@func
def fill_slot(s: Template, seekers: Value, slot: Value, neighbour: Value, vector: Value) -> None:
    s.integers[HEAD + slot] = neighbour
    for axis in ti.static(range(3)):
        s.reals[seekers + 3 * slot + axis] = vector[axis]


@func
def clear_slots(s: Template, atom: Value) -> None:
    wanted, first = s.integers[WANTED], s.integers[FIRST_SEEKER]
    if atom >= first:
        for k in range(wanted):
            fill_slot(s, s.status.atoms[None] - first, (atom - first) * wanted + k, NOBODY, ti.Vector([FAR, 0.0, 0.0]))


@func
def offer(s: Template, pair: Template, own: Template) -> None:
    if is_listed(pair) & (pair.r2 < own.farthest2) & (s.atoms.id[pair.j] < own.candidates):
        slot = ti.min(own.free, own.last)
        while slot > own.first:
            before = vector_in(s.reals, own.seekers, slot - 1)
            if before.norm_sqr() <= pair.r2:
                break
            fill_slot(s, own.seekers, slot, s.integers[HEAD + slot - 1], before)
            slot -= 1
        fill_slot(s, own.seekers, slot, s.atoms.id[pair.j], -pair.d)
        own.free += 1
        own.farthest2 = vector_in(s.reals, own.seekers, own.last).norm_sqr()


@func
def pick_nearest(s: Template, i: Value) -> None:
    wanted, seeker = s.integers[WANTED], s.atoms.id[i] - s.integers[FIRST_SEEKER]
    if seeker >= 0:
        own = ti.Struct(
            seekers=s.status.atoms[None] - s.integers[FIRST_SEEKER],
            candidates=s.integers[CANDIDATES],
            first=seeker * wanted,
            free=seeker * wanted,
            last=seeker * wanted + wanted - 1,
            farthest2=FAR * FAR,
        )
        for lane in range(s.layout.lanes):
            visit_pairs(s, i * s.layout.lanes + lane, offer, own)
        s.reals[seeker] = ti.sqrt(own.farthest2)


NEAREST = (Stage(clear_slots, PER_ATOM, always), Stage(pick_nearest, PER_ATOM, always))
