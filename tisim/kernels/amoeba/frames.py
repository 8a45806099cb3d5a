"""Local frames: the rotation of an atom's moments, and the forces on its frame's atoms that stand for a torque."""

from enum import IntEnum
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.amoeba.planes import keep, parameter, whole_parameter
from tisim.kernels.amoeba.storage import Parameter, Plane, Whole
from tisim.kernels.lists.topology import nearest_separation
from tisim.kernels.maths.voigt import VOIGT, symmetric, voigt_product
from tisim.kernels.molecular.geometry import unit


class Axes(IntEnum):
    Z_THEN_X = 0
    BISECTOR = 1
    Z_BISECT = 2
    THREE_FOLD = 3
    Z_ONLY = 4
    NONE = 5


@func
def frame_at(s: Template, term: Template, i: Value) -> Any:
    """Z and W are sums of the unit vectors to the frame's atoms. An absent one is given as the atom itself."""
    kind = whole_parameter(s, term, Whole.AXES, i)
    bonds, units = ti.Matrix.zero(float, 3, 3), ti.Matrix.zero(float, 3, 3)
    for k in ti.static(range(3)):
        bonds[k, :] = nearest_separation(s, s.cells.place_of_id[whole_parameter(s, term, Whole.FRAME_ATOMS + k, i)], i)
        units[k, :] = unit(bonds[k, :])
    in_z = ti.select(
        ti.Vector([True, (kind == Axes.BISECTOR) | (kind == Axes.THREE_FOLD), kind == Axes.THREE_FOLD]), 1.0, 0.0
    )
    in_w = ti.select(ti.Vector([False, kind < Axes.Z_ONLY, kind == Axes.Z_BISECT]), 1.0, 0.0)
    big_z, big_w = units.transpose() @ in_z, units.transpose() @ in_w
    if kind == Axes.NONE:
        big_z = ti.Vector([0.0, 0.0, 1.0])
    if kind >= Axes.Z_ONLY:
        big_w = ti.select(ti.abs(big_z[0]) < 0.866, ti.Vector([1.0, 0.0, 0.0]), ti.Vector([0.0, 1.0, 0.0]))
    z = unit(big_z)
    x = unit(big_w - big_w.dot(z) * z)
    return ti.Struct(
        kind=kind, bonds=bonds, in_z=in_z, in_w=in_w, big_z=big_z, big_w=big_w, axes=ti.Matrix.rows([x, z.cross(x), z])
    )


@func
def rotate_moments(s: Template, term: Template, i: Value) -> None:
    frame = frame_at(s, term, i)
    axes, to_z, to_x, to_y = frame.axes, frame.bonds[0, :], frame.bonds[1, :], frame.bonds[2, :]
    if (frame.kind == Axes.Z_THEN_X) & (to_y.dot(to_z.cross(to_x)) > 0):  # the mirror image of the parameters' molecule
        axes[1, :] = -axes[1, :]
    local = ti.Vector([parameter(s, term, k, i) for k in ti.static(range(Parameter.POLARIZABILITY))])
    quadrupole = axes.transpose() @ symmetric(local[3:]) @ axes
    keep(s, term, Plane.DIPOLE, i, axes.transpose() @ local[:3])
    keep(s, term, Plane.QUADRUPOLE, i, ti.Vector([quadrupole[a, b] for a, b in ti.static(VOIGT)]))


@func
def through_unit(force: Value, vector: Value) -> Any:
    """From a force on the vector's direction to one on itself."""
    along = unit(vector)
    return (force - along * along.dot(force)) / ti.max(vector.norm(), 1e-12)


@func
def spread_torque(s: Template, term: Template, i: Value, torque: Value) -> Any:
    """Keeps the forces on the frame's atoms. Returns that on the atom itself, and their virial."""
    frame = frame_at(s, term, i)
    x, y, z = frame.axes[0, :], frame.axes[1, :], frame.axes[2, :]
    on_w = ti.select(frame.kind < Axes.Z_ONLY, torque.dot(z), 0.0) / frame.big_w.dot(x) * y
    on_z = through_unit(torque.dot(y) * x - torque.dot(x) * y - frame.big_w.dot(z) * on_w, frame.big_z)
    own, virial = ti.Vector.zero(float, 3), ti.Vector.zero(float, 6)
    for k in ti.static(range(3)):
        force = through_unit(frame.in_z[k] * on_z + frame.in_w[k] * on_w, frame.bonds[k, :])
        force = ti.select(frame.kind == Axes.NONE, 0.0, force)
        keep(s, term, Plane.FRAME_FORCES + 3 * k, s.atoms.id[i], force)
        own -= force
        virial -= voigt_product(force, frame.bonds[k, :])
    return own, virial


@func
def torque_of(moments: Template, by_dipole: Value, by_quadrupole: Value) -> Any:
    """From the energy's derivatives, of which the second is a symmetric matrix."""
    product = moments.Q @ by_quadrupole
    twist = ti.Vector([product[1, 2] - product[2, 1], product[2, 0] - product[0, 2], product[0, 1] - product[1, 0]])
    return -moments.mu.cross(by_dipole) - 2 * twist
