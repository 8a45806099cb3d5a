"""Distances, angles and dihedrals, with their gradients. Where a gradient has no direction, it is zero."""

from typing import Any

from tisim.backend.language import Value, func, ti
from tisim.kernels.maths.arctangent import atan2

_TINY = 1e-24


@func
def unit(vector: Value) -> Any:
    return vector / ti.max(vector.norm(), 1e-12)


@func
def distance(a: Value, b: Value) -> Any:
    r = (b - a).norm()
    along = (b - a) / ti.max(r, 1e-12)
    return r, ti.Matrix.rows([-along, along])


@func
def angle(a: Value, b: Value, c: Value) -> Any:
    """At b."""
    u, v = a - b, c - b
    normal = u.cross(v)
    size = normal.norm()
    normal /= ti.max(size, 1e-12)
    of_a, of_c = u.cross(normal) / u.norm_sqr(), normal.cross(v) / v.norm_sqr()
    return atan2(size, u.dot(v)), ti.Matrix.rows([of_a, -of_a - of_c, of_c])


@func
def dihedral(a: Value, b: Value, c: Value, d: Value) -> Any:
    """About b–c: zero for cis, and positive if d lies clockwise from a, seen from b."""
    u, v, w = b - a, c - b, d - c
    first, second, length = u.cross(v), v.cross(w), v.norm()
    of_a, of_d = (
        first * (-length / ti.max(first.norm_sqr(), _TINY)),
        second * (length / ti.max(second.norm_sqr(), _TINY)),
    )
    between = (w.dot(v) * of_d - u.dot(v) * of_a) / v.norm_sqr()
    across, along = length * u.dot(second), first.dot(second)
    phi = atan2(across, ti.select((across == 0) & (along == 0), 1.0, along))
    return phi, ti.Matrix.rows([of_a, between - of_a, -between - of_d, of_d])


@func
def through_normal(on_normal: Value, u: Value, v: Value) -> Any:
    """From a gradient by u × v to those by u and v."""
    return v.cross(on_normal), on_normal.cross(u)


@func
def angle_in_plane(a: Value, b: Value, c: Value, d: Value) -> Any:
    """a–b–c, with b projected onto the plane of the others."""
    normal = (a - d).cross(c - d)
    height = normal.dot(b - d) / ti.max(normal.norm_sqr(), _TINY)  # in lengths of the normal
    theta, gradient = angle(a, b - height * normal, c)
    of_a, of_c = through_normal(-height * gradient[1, :], a - d, c - d)
    return theta, ti.Matrix.rows([gradient[0, :] + of_a, gradient[1, :], gradient[2, :] + of_c, -of_a - of_c])


@func
def angle_out_of_plane(a: Value, b: Value, c: Value, d: Value) -> Any:
    """Between the bond d–b and the plane of a, c and d."""
    normal, bond = (a - d).cross(c - d), b - d
    area = ti.max(normal.norm(), 1e-12)
    height = normal.dot(bond) / area
    level = bond - height / area * normal
    scale = ti.select(height < 0, -1.0, 1.0) / ti.max(level.norm(), 1e-12)
    of_b = scale * (normal / area - height / bond.norm_sqr() * bond)
    of_a, of_c = through_normal(scale / area * level, a - d, c - d)
    return atan2(ti.abs(height), level.norm()), ti.Matrix.rows([of_a, of_b, of_c, -of_a - of_b - of_c])


@func
def twist_of_planes(a: Value, b: Value, c: Value, d: Value, e: Value, f: Value) -> Any:
    """The dihedral about c–d between the normals of the planes a, b, d and e, f, c."""
    phi, gradient = dihedral(c + (a - d).cross(b - d), c, d, d + (e - c).cross(f - c))
    of_a, of_b = through_normal(gradient[0, :], a - d, b - d)
    of_e, of_f = through_normal(gradient[3, :], e - c, f - c)
    of_c, of_d = gradient[0, :] + gradient[1, :] - of_e - of_f, gradient[2, :] + gradient[3, :] - of_a - of_b
    return phi, ti.Matrix.rows([of_a, of_b, of_c, of_d, of_e, of_f])
