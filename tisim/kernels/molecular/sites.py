"""Virtual sites: placed from their parents, to which they hand their force.

Weighted sums of the parents give an origin and two vectors X and Y. A site lies at the origin, or off it along X × Y,
or at an offset in the frame that those two span.
"""

from enum import IntEnum
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.box import frame_of, shift_atom
from tisim.kernels.lists.topology import nearest_separation
from tisim.kernels.maths.voigt import voigt_product
from tisim.kernels.molecular.geometry import unit
from tisim.kernels.motion.verlet import note_move
from tisim.kernels.stages import PER_ATOM, Phase, Stage, Threads, always, at_phase, next_phase
from tisim.kernels.tables import Rigging, rigging, whole_word

# A site's integers are its id, its kind and its parents' ids. Its reals are its offset, and three weights a parent.
MOST_PARENTS = 8


class Kind(IntEnum):
    AVERAGE = 0
    OUT_OF_PLANE = 1
    LOCAL = 2


@func
def integer(s: Template, site: Value, k: Value) -> Any:
    return whole_word(s, rigging(s, Rigging.SITE_INTEGERS) + site * (2 + rigging(s, Rigging.PARENTS)) + k)


@func
def triple(s: Template, site: Value, k: Value) -> Any:
    first = rigging(s, Rigging.SITE_REALS) + 3 * (site * (1 + rigging(s, Rigging.PARENTS)) + k)
    return ti.Vector([s.tables[first + axis] for axis in ti.static(range(3))])


@func
def located(s: Template, site: Value) -> Any:
    """The first parent's place in the store; the site's position from there; and X and Y."""
    first, sums = s.cells.place_of_id[integer(s, site, 2)], ti.Matrix.zero(float, 3, 3)
    for k in range(1, rigging(s, Rigging.PARENTS)):
        parent = s.cells.place_of_id[integer(s, site, 2 + k)]
        sums += triple(s, site, 1 + k).outer_product(nearest_separation(s, parent, first))
    position, x, y, offset = sums[0, :], sums[1, :], sums[2, :], triple(s, site, 0)
    if integer(s, site, 1) == Kind.LOCAL:
        z = unit(x.cross(y))
        position += offset[0] * unit(x) + offset[1] * z.cross(unit(x)) + offset[2] * z
    else:
        position += offset[2] * x.cross(y)
    return first, position, x, y


@func
def place_site(s: Template, site: Value) -> None:
    """From the parents alone, so that doing it twice changes nothing."""
    first, position, _x, _y = located(s, site)
    i, in_edges = s.cells.place_of_id[integer(s, site, 0)], (frame_of(s) * s.block.turn).inverse() @ position
    target = s.atoms.position[first] + ti.cast(ti.floor(in_edges * s.block.turn + 0.5), s.block.fraction)
    note_move(s, i, shift_atom(s, i, target - s.atoms.position[i]), s.settings.frame[None])


@func
def take_from_sites(s: Template, ledger: Template, i: Value) -> None:
    """The table has each atom's first entry, by id, and then entries that name a site and a parent of it."""
    table = rigging(s, Rigging.SITES_OF_ATOM)
    for entry in range(whole_word(s, table + s.atoms.id[i]), whole_word(s, table + s.atoms.id[i] + 1)):
        word = whole_word(s, table + entry)
        site, weights = word // MOST_PARENTS, triple(s, word // MOST_PARENTS, 1 + word % MOST_PARENTS)
        first, position, x, y = located(s, site)
        force, offset = ledger.force(s, s.cells.place_of_id[integer(s, site, 0)]), triple(s, site, 0)
        on_x, on_normal = ti.Vector([0.0, 0.0, 0.0]), offset[2] * force
        if integer(s, site, 1) == Kind.LOCAL:
            along, z = unit(x), unit(x.cross(y))
            on_x, on_normal = offset[0] * force + offset[1] * force.cross(z), on_normal + offset[1] * along.cross(force)
            on_x = (on_x - along * along.dot(on_x)) / x.norm()
            on_normal = (on_normal - z * z.dot(on_normal)) / x.cross(y).norm()
        share = weights[0] * force + weights[1] * (on_x + y.cross(on_normal)) + weights[2] * on_normal.cross(x)
        ledger.add_force(s, i, share)
        ledger.add_virial(s, i, -voigt_product(share, nearest_separation(s, i, first) - position))


@func
def clear_site(s: Template, ledger: Template, site: Value) -> None:
    i = s.cells.place_of_id[integer(s, site, 0)]
    ledger.add_force(s, i, -ledger.force(s, i))


@func
def site_count(s: Template) -> Any:
    return rigging(s, Rigging.SITES)


PER_SITE = Threads(site_count, PER_ATOM.bound)
PLACE = Stage(place_site, PER_SITE, at_phase(Phase.PLACE, always), next_phase)
