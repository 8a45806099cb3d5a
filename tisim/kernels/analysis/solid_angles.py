"""The solid angles that triangles of spins span (Berg and Lüscher)."""

from tisim.backend.language import Array, kernel, ti
from tisim.kernels.analysis.flat import vector_in
from tisim.kernels.maths.arctangent import atan2


@kernel
def measure_solid_angles(moments: Array, triangles: Array, angles: Array):
    for triangle in range(angles.shape[0]):
        a, b, c = [vector_in(moments, 0, triangles[triangle, corner]).normalized() for corner in ti.static(range(3))]
        angles[triangle] = 2 * atan2(a.dot(b.cross(c)), 1 + a.dot(b) + b.dot(c) + c.dot(a))
