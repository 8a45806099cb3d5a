"""The periodic frame in which the device holds positions.

Along a periodic axis the frame is the box. An open axis wraps too, in a frame that fits the bulk of the atoms; image
counts keep the true positions, so an atom that flies away costs the others no resolution.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.kernels.box import MOST_IMAGES
from tisim.kernels.scope import Geometry
from tisim.system import System

NO_CUTOFF = 3e4  # Å; it stands for none
_ROAMING = 24.0  # Å, the skin of a list of all pairs
_MOST_IMAGES_SEEN = 20_000
_COARSEST_RESOLUTION = 1e-5  # of the cutoff
_FARTHEST_IMAGE = 2**29


@dataclass(frozen=True, eq=False)
class Frame:
    edges: Floats  # rows
    open_axes: tuple[bool, ...]
    cutoff: float
    skin: float
    moving: frozenset[str] = frozenset()  # the components of the box that may change
    room: float = 0.0  # the share by which it may shrink before its cells are laid out anew
    any_box: bool = False  # use the kernels that serve every box, though this one may not need them
    inner_skin: float = 0.0  # of the rows, if they are pruned from outer ones
    unbounded: bool = False  # the cutoff is the system's diameter, and stands for none

    @property
    def list_range(self) -> float:
        return self.cutoff + self.skin

    @property
    def widths(self) -> Floats:
        return widths_of(self.edges)

    @property
    def least_widths(self) -> Floats:
        """Cells and images are laid out for these, which leaves a moving box some room to shrink."""
        return self.widths * (1 - self.room)

    @property
    def images(self) -> list[int]:
        """How many images beyond the nearest can be in range, on either side of each axis."""
        return [math.ceil(self.list_range / width - 0.5) for width in self.least_widths]

    @property
    def geometry(self) -> Geometry:
        if self.any_box or any(self.images):
            return Geometry.THIN
        shears = any(a != b for a, b in map(tuple, self.moving))
        return (
            Geometry.SKEWED if shears or (self.edges != np.diag(self.edges.diagonal())).any() else Geometry.ORTHOGONAL
        )

    @property
    def longest_move(self) -> float:
        """An atom that would go farther in one step has lost touch with its neighbours."""
        return min(self.cutoff / 2, 0.4 * float(self.widths.min()), self.skin / 6 if self.unbounded else math.inf)

    def check_resolution(self, dtype: Any) -> None:
        edge = float(np.linalg.norm(self.edges, axis=1).max())
        resolution = edge / 2.0 ** np.iinfo(dtype).bits
        if resolution > _COARSEST_RESOLUTION * self.cutoff:
            raise InputError(
                f"in a box of {edge:.3g} Å, positions would be rounded to {resolution:.1g} Å, too coarse for a "
                f"cutoff of {self.cutoff:g} Å; leave the empty axes open with periodic=False, or use double precision"
            )

    def encode(self, positions: Floats, dtype: Any) -> tuple[NDArray[Any], NDArray[np.int32]]:
        """Integer fractions, which run from the most negative to the most positive over an edge, and image counts."""
        in_edges = positions @ np.linalg.inv(self.edges)
        if np.abs(in_edges).max() > _FARTHEST_IMAGE:
            atom = int(np.abs(in_edges).max(axis=1).argmax())
            raise InputError(f"atom {atom} at {positions[atom]} is over {_FARTHEST_IMAGE:,} boxes from the origin")
        images = np.floor(in_edges)
        turn = 2.0 ** np.iinfo(dtype).bits
        fractions = np.minimum(np.rint((in_edges - images - 0.5) * turn), np.floor(np.nextafter(turn / 2, 0)))
        return fractions.astype(dtype), images.astype(np.int32)

    def decode(self, fractions: NDArray[Any], images: NDArray[np.int32], deformation: Floats) -> Floats:
        """In few operations: on a writer's thread, each waits for the interpreter's lock."""
        in_edges = fractions * 2.0 ** -np.iinfo(fractions.dtype).bits
        in_edges += 0.5
        in_edges += images
        return np.asarray(in_edges @ (self.edges @ deformation))


def frame_for(
    system: System,
    cutoff: float,
    skin: float,
    moving: frozenset[str] = frozenset(),
    *,
    bonded: bool = False,
    inner_skin: float = 0.0,
) -> Frame:
    periodic, unbounded = np.array(system.periodic), cutoff >= NO_CUTOFF
    if unbounded:
        radius = np.linalg.norm(system.positions - system.positions.mean(axis=0), axis=1).max()
        cutoff, skin, inner_skin = max(2 * float(radius), _ROAMING / 3), _ROAMING, 0.0
        if cutoff > NO_CUTOFF / 2:
            raise InputError(
                f"without a cutoff, a system can be {NO_CUTOFF / 2:,.0f} Å across, and this one is {cutoff:.3g}"
            )
    room = min(max(1.3 / math.sqrt(len(system)), 0.04), 0.25) if moving else 0.0  # a small box fluctuates more
    edges = np.eye(3) if system.box is None else np.array(system.box)
    if periodic.any():
        edges = _with_open_axes_upright(edges, periodic)
        is_thin = widths_of(edges)[periodic].min() < 2 * (cutoff + skin)
        if (is_thin or bonded) and (edges != np.diag(edges.diagonal())).any():
            from ase.geometry import minkowski_reduce

            edges = np.array(minkowski_reduce(edges, periodic)[0])  # the same lattice, as little skewed as can be
        width = (1 - room) * float(widths_of(edges)[periodic].min())
        if inner_skin:  # an outer list is not worth a second image
            skin = min(skin, max(0.499 * width - cutoff, inner_skin))
        skin = min(skin, 0.24 * width)  # see `image_code`
    else:
        edges = np.eye(3)
    for axis in np.flatnonzero(~periodic):
        low, high = np.quantile(system.positions @ edges[axis], [0.01, 0.99])
        ranges = min(1.05 * (high - low) / (cutoff + skin), 4 * math.sqrt(len(system)))
        edges[axis] *= (ranges + 4) * (cutoff + skin)
    frame = Frame(
        edges,
        tuple(bool(axis) for axis in ~periodic),
        cutoff,
        skin,
        moving,
        room,
        inner_skin=min(inner_skin, skin),
        unbounded=unbounded,
    )
    seen = math.prod(2 * images + 1 for images in frame.images)
    if seen > _MOST_IMAGES_SEEN or max(frame.images) > MOST_IMAGES:
        raise InputError(
            f"the box is {frame.widths.min():.3g} Å thin, so a cutoff of {cutoff:g} Å reaches {seen:,} of its images; "
            f"the limit is {_MOST_IMAGES_SEEN:,}, and {MOST_IMAGES} on either side of an axis. Are both in Å?"
        )
    return frame


def widths_of(edges: Floats) -> Floats:
    return np.asarray(1 / np.linalg.norm(np.linalg.inv(edges), axis=0), np.float64)


def _with_open_axes_upright(edges: Floats, periodic: NDArray[np.bool_]) -> Floats:
    """Replaces each open edge by a unit vector at right angles to all the others."""
    upright, done = edges.copy(), list(np.flatnonzero(periodic))
    for axis in np.flatnonzero(~periodic):
        others = upright[done]
        upright[axis] -= others.T @ np.linalg.solve(others @ others.T, others @ upright[axis])
        upright[axis] /= np.linalg.norm(upright[axis])
        done.append(axis)
    return upright
