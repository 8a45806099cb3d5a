"""Plans the box's strain for the next step. Positions are fractions of the box, so they follow by themselves.

Stochastic cell rescaling is that of Bernetti and Bussi, J. Chem. Phys. 153, 114107 (2020), component by component.
Berendsen's barostat is the same without noise, and leaves velocities alone.
"""

from enum import IntEnum
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.maths.noise import Use, keyed_normals
from tisim.kernels.maths.series import expm1
from tisim.kernels.stages import Fault, time_of_positions


class Mode(IntEnum):
    """What becomes of one of the six components, in Voigt order."""

    FIXED = 0
    HELD = 1
    HELD_TOGETHER = 2  # the three normal ones, by their mean pressure
    ENGINEERING_RATE = 3
    TRUE_RATE = 4


@func
def strain_of(s: Template, component: Value) -> Any:
    """The component of F - 1, and whether it comes from the barostat."""
    mode, dt, strain = s.status.box_modes[component], s.settings.dt[None], 0.0
    is_held = (mode == Mode.HELD) | (mode == Mode.HELD_TOGETHER)
    if is_held:
        totals = ti.static(s.block.totals)
        together = mode == Mode.HELD_TOGETHER
        per_volume, mobility = s.settings.inverse_volume[None], s.settings.box_mobility[None] * dt
        pressure = ti.cast(ti.select(together, (totals[0] + totals[1] + totals[2]) / 3, totals[component]), float)
        noise = keyed_normals(s, ti.select(together, 0, component), Use.BAROSTAT, 0)[0]
        variance = 2 * mobility * s.settings.lattice_kT[s.status.barostat_bath[None]] * per_volume
        strain = mobility * (pressure * per_volume - s.settings.box_targets[component])
        strain += noise * ti.sqrt(ti.select(together, variance / 3, variance))
        limit = s.settings.largest_strain[None]  # four widths of the noise or more, so it only tames a far start
        strain = ti.math.clamp(strain, -limit, limit)
    elif mode != Mode.FIXED:
        strain = s.settings.box_targets[component] * dt
    if component < 3:
        if mode == Mode.ENGINEERING_RATE:
            strain /= 1 + s.settings.box_targets[component] * (time_of_positions(s) - s.settings.strain_start[None])
        else:
            strain = expm1(strain)
    return strain, is_held


@func
def upper_triangle(voigt: Value) -> Any:
    return ti.Matrix([[voigt[0], voigt[5], voigt[4]], [0.0, voigt[1], voigt[3]], [0.0, 0.0, voigt[2]]])


@func
def plan_strain(s: Template) -> None:
    strains, of_barostat = ti.Vector.zero(float, 6), ti.Vector.zero(float, 6)
    for component in range(6):
        strain, is_held = strain_of(s, component)
        is_own = ti.Vector([0, 1, 2, 3, 4, 5]) == component  # a run-time index may not compile on Vulkan
        strains, of_barostat = ti.select(is_own, strain, strains), ti.select(is_own & is_held, strain, of_barostat)
    if s.status.barostat_scales_velocities[None]:
        s.settings.velocity_map[None] = (
            (ti.Matrix.identity(float, 3) + upper_triangle(of_barostat)).inverse().transpose()
        )
    plan_frame(s, strains)


@func
def half_skin2(s: Template, deformation: Value, skin: Value) -> Any:
    """What the deformation since a list was made leaves of its skin."""
    symmetric = (deformation + deformation.transpose()) / 2 - ti.Matrix.identity(float, 3)
    shrinkage = 0.0  # no distance has shrunk by more than this share
    for axis in ti.static(range(3)):
        row = symmetric[axis, :]
        shrinkage = ti.max(shrinkage, ti.abs(row).sum() - ti.abs(row[axis]) - row[axis])
    half_skin = (skin - shrinkage * s.settings.list_range[None]) / 2
    return ti.select(half_skin > 0, half_skin * half_skin, -1.0)


@func
def plan_frame(s: Template, strains: Value) -> None:
    planned = s.block.baths.frame[None] + ti.cast(upper_triangle(strains), s.block.total) @ s.block.baths.frame[None]
    s.block.baths.next_frame[None] = planned
    # In Å an edge, since a determinant in Å a unit would underflow.
    edges = ti.cast(planned * s.block.turn, float)
    inverse = edges.inverse()
    s.settings.next_frame[None], s.settings.inverse_frame[None] = ti.cast(planned, float), inverse * s.block.turn
    s.settings.next_inverse_volume[None] = s.settings.frames_per_box[None] * ti.abs(inverse.determinant())

    frame = ti.cast(planned, float)
    s.settings.half_skin2[None] = half_skin2(s, frame @ s.settings.built_inverse_frame[None], s.settings.skin[None])
    if ti.static(s.has.pruning):
        since_pruning = frame @ s.settings.pruned_inverse_frame[None]
        s.settings.half_inner_skin2[None] = half_skin2(s, since_pruning, s.settings.inner_skin[None])

    widths = 1 / ti.Vector([inverse[axis, :].norm() for axis in ti.static(range(3))])
    if ((widths < s.settings.least_widths[None]) | (widths > s.settings.most_widths[None])).any():
        s.status.fault[None] = Fault.OUTGREW_GRID


@func
def adopt_strain(s: Template) -> None:
    s.block.baths.frame[None] = s.block.baths.next_frame[None]
    s.settings.frame[None] = s.settings.next_frame[None]
    s.settings.inverse_volume[None] = s.settings.next_inverse_volume[None]
