"""Clusters: the atoms that constraints join, or a single free atom. A thread works on one.

A cluster's entries keep their working values in planes of the scratch.
"""

from enum import IntEnum
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.lists.topology import nearest_separation
from tisim.kernels.maths.voigt import voigt_product, voigt_square
from tisim.kernels.roles import roles_of
from tisim.kernels.stages import PER_ATOM, Threads
from tisim.kernels.tables import Rigging, rigging, whole_word
from tisim.units import EV_PER_U_A2_PS2


class Plane(IntEnum):
    PLACE = 0  # from the cluster's first atom, before the move
    VALUE = 3  # a velocity or a force to project, or a move
    CORRECTION = 6
    WEIGHT = 9
    END = 10


@func
def cluster_count(s: Template) -> Any:
    return rigging(s, Rigging.CLUSTERS)


PER_CLUSTER = Threads(cluster_count, PER_ATOM.bound)


@func
def cluster_of(s: Template, number: Value) -> Any:
    """Each has three words: its first entry, its first constraint, and whether it is a triangle for SETTLE."""
    word = rigging(s, Rigging.CLUSTER_HEADS) + 3 * number
    head = [whole_word(s, word + k) for k in ti.static(range(5))]
    return ti.Struct(
        first=head[0],
        end=head[3],
        first_link=head[1],
        end_link=head[4],
        is_water=head[2],
        # These would be read again after every store.
        entries=rigging(s, Rigging.ENTRIES),
        links=rigging(s, Rigging.LINKS),
        lengths=rigging(s, Rigging.LENGTHS),
        planes=rigging(s, Rigging.SCRATCH),
        stride=s.status.atoms[None],
    )


@func
def atom_of(s: Template, cluster: Template, entry: Value) -> Any:
    return s.cells.place_of_id[whole_word(s, cluster.entries + entry)]


@func
def ends_of(s: Template, cluster: Template, link: Value) -> Any:
    return whole_word(s, cluster.links + 2 * link), whole_word(s, cluster.links + 2 * link + 1)


@func
def got(s: Template, cluster: Template, plane: Template, entry: Value) -> Any:
    return ti.Vector([s.scratch[cluster.planes + (plane + k) * cluster.stride + entry] for k in ti.static(range(3))])


@func
def keep(s: Template, cluster: Template, plane: Template, entry: Value, values: Value) -> None:
    for k in ti.static(range(values.n)):
        s.scratch[cluster.planes + (plane + k) * cluster.stride + entry] = values[k]


@func
def weight_of(s: Template, cluster: Template, entry: Value) -> Any:
    return s.scratch[cluster.planes + Plane.WEIGHT * cluster.stride + entry]


@func
def take_up(s: Template, cluster: Template, by_mass: Value) -> None:
    """Notes the places, and as weights the inverse masses or ones; a fixed atom has none."""
    first = atom_of(s, cluster, cluster.first)
    for entry in range(cluster.first, cluster.end):
        i = atom_of(s, cluster, entry)
        keep(s, cluster, Plane.PLACE, entry, nearest_separation(s, i, first))
        weight = ti.select(by_mass, 1 / s.atoms.mass[i], 1.0)
        keep(s, cluster, Plane.WEIGHT, entry, ti.Vector([ti.select(roles_of(s, i) & 7, 0.0, weight)]))


@func
def centre_of(s: Template, cluster: Template, plane: Template) -> Any:
    total, mass = ti.Vector([0.0, 0.0, 0.0]), 0.0
    for entry in range(cluster.first, cluster.end):
        total += s.atoms.mass[atom_of(s, cluster, entry)] * got(s, cluster, plane, entry)
        mass += s.atoms.mass[atom_of(s, cluster, entry)]
    return total / mass


@func
def add_tension(s: Template, cluster: Template, ledger: Template) -> None:
    """Makes the stress that of the clusters' centres, which on average is what the constraints' forces would.

    The values are the velocities.
    """
    centre, drift = centre_of(s, cluster, Plane.PLACE), centre_of(s, cluster, Plane.VALUE)
    for entry in range(cluster.first, cluster.end):
        i = atom_of(s, cluster, entry)
        spin = s.atoms.mass[i] * EV_PER_U_A2_PS2 * voigt_square(got(s, cluster, Plane.VALUE, entry) - drift)
        ledger.add_virial(s, i, voigt_product(got(s, cluster, Plane.PLACE, entry) - centre, ledger.force(s, i)) + spin)
