"""The mesh of an Ewald sum: its size, and the tables from which `kernels.mesh` works."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tisim.backend import Backend
from tisim.checks import Floats
from tisim.errors import BackendError, InputError
from tisim.fields.arrays import Parameter, Placement, Scratch
from tisim.fields.atomics import drops_atomics
from tisim.kernels.mesh.transform import MOST_PASSES, Word

MOST_POINTS = 2**28
LONGEST_AXIS = 1024  # on a GPU, where a line's points are threads of one crew
_MOST_POINTS_AN_ATOM = 30_000  # where a driver cuts loops short
_USUAL_CREW = 512
_LARGEST_RADIX = 10  # up to here, a pass more costs more than the longer sums do
_FAST_PRIMES = (2, 3, 5, 7)
_LEAST_MODULUS = 1e-7

Shape = tuple[int, int, int]


@dataclass(frozen=True)
class Mesh:
    """Without a `grid`, it has `density` points for each Å of each edge."""

    order: int
    grid: Shape | None
    density: float
    for_multipoles: bool = False

    @property
    def count(self) -> int:
        """How many go through each transform."""
        return 1 + self.for_multipoles

    def shape_in(self, box: Floats) -> Shape:
        x, y, z = self.grid or (
            _fast_size(max(self.order + 1, math.ceil(self.density * edge))) for edge in np.linalg.norm(box, axis=1)
        )
        if x * y * z > MOST_POINTS:
            raise InputError(f"a mesh of {x}×{y}×{z} points is beyond the limit of {MOST_POINTS:,}")
        return x, y, z

    def parameters(self, placement: Placement) -> list[Parameter]:
        """The integers, the reals and the scratch of `kernels.mesh.grid`."""
        box, frame = np.asarray(placement.system.box), placement.frame
        shape = self.shape_in(box)
        start, axes = spectrum_start(self.count, shape), _axes(self.count, shape)
        to_box = np.rint(frame.edges @ np.linalg.inv(box)).T.ravel()
        integers = np.concatenate([shape, to_box, [start], axes.ravel()]).astype(np.int64)
        twiddles = [np.exp(2j * np.pi * np.arange(size) / size).view(np.float64) for size in shape]
        reals = np.concatenate([*(self._moduli(size) for size in shape), *twiddles])
        return [integers, reals, Scratch(start + 4 * self.count * shape[0] * shape[1] * (shape[2] // 2 + 1))]

    def _moduli(self, size: int) -> Floats:
        moduli = _spline_moduli(size, self.order)
        if not self.for_multipoles:
            return moduli
        # Sagui's correction for aliasing, as Tinker and OpenMM have it.
        modes = np.arange(size) - size * (np.arange(size) >= size // 2)
        ratios = modes[1:, None] / (modes[1:, None] + size * np.arange(-50, 51))
        weights = 1 / moduli
        weights[1:] *= ((ratios**self.order).sum(axis=1) / (ratios ** (2 * self.order)).sum(axis=1)) ** 2
        return np.asarray(2 / (weights + np.roll(weights[::-1], 1)))  # a mode stands for its mirror too


def check_device_takes_mesh(backend: Backend, shape: tuple[int, ...], atoms: int) -> None:
    if math.prod(shape) > _MOST_POINTS_AN_ATOM * atoms and drops_atomics(backend):
        raise BackendError("this Vulkan driver cuts long loops short, and so few atoms have too fine a mesh for it")
    if max(shape) > LONGEST_AXIS and backend.arch != "cpu":
        raise BackendError(
            f"a GPU takes at most {LONGEST_AXIS:,} points along an edge of the mesh, not {max(shape):,}; "
            "use a coarser grid with a longer cutoff, or arch='cpu'"
        )


def spectrum_start(meshes: int, shape: Shape) -> int:
    """Within the term's scratch, after the potential."""
    return 2 * math.ceil(meshes * math.prod(shape) / 2)


def crew_for(shape: Shape) -> int:
    """The threads that transform a bundle of lines; see `kernels.mesh.transform`."""
    return _USUAL_CREW if max(shape) <= _USUAL_CREW else LONGEST_AXIS


def _fast_size(least: int) -> int:
    def is_fast(size: int) -> bool:
        return pow(math.prod(_FAST_PRIMES), size.bit_length(), size) == 0

    return next(size for size in range(least, 2 * least + 1) if is_fast(size))


def _radices(size: int) -> list[int]:
    factor = max(k for k in range(1, math.isqrt(size) + 1) if size % k == 0)
    return [size] if size <= _LARGEST_RADIX or factor == 1 else [*_radices(size // factor), *_radices(factor)]


def _axes(meshes: int, shape: Shape) -> NDArray[Any]:
    x, y, half = *shape[:2], shape[2] // 2 + 1
    rows = np.zeros((3, Word.END), np.int64)
    rows[:, Word.LINES] = meshes * y * half, meshes * x * half, math.ceil(meshes * x * y / 2)
    rows[:, Word.STRIDE] = y * half, half, 1
    for axis, size in enumerate(shape):
        radices = _radices(size)[:MOST_PASSES]  # only an axis too long for a GPU has more
        rows[axis, Word.BUNDLE_BITS] = max(crew_for(shape) // size, 1).bit_length() - 1
        rows[axis, Word.TWIDDLES], rows[axis, Word.PASSES] = sum(shape) + 2 * sum(shape[:axis]), len(radices)
        rows[axis, Word.RADICES :][: len(radices)] = radices
    return rows


def _spline_moduli(size: int, order: int) -> Floats:
    """Of the transform of the spline. An odd order has a zero, for which its neighbours stand in."""
    from scipy.interpolate import BSpline

    values = BSpline.basis_element(np.arange(order + 1))(np.arange(order))
    moduli = np.abs(np.fft.fft(values, size)) ** 2
    return np.where(moduli < _LEAST_MODULUS, (np.roll(moduli, 1) + np.roll(moduli, -1)) / 2, moduli)
