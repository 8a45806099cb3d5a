"""The mesh of an Ewald sum: its size, and the tables from which `kernels.mesh` works."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.fields.arrays import Parameter, Placement, Scratch
from tisim.kernels.mesh.transform import OUTPUTS_A_THREAD, Word

MOST_POINTS = 2**28
_LARGEST_RADIX = 96  # a pass more costs a GPU more than a longer sum does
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
        passes = _passes(self.count, shape)
        to_box = np.rint(frame.edges @ np.linalg.inv(box)).T.ravel()
        integers = np.concatenate([shape, to_box, [spectrum_start(self.count, shape)], passes.ravel()]).astype(np.int64)
        twiddles = [np.exp(2j * np.pi * np.arange(size) / size).view(np.float64) for size in shape]
        reals = np.concatenate([*(self._moduli(size) for size in shape), *twiddles])
        return [integers, reals, Scratch(_spectra(self.count, shape)[2])]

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


def pass_count(shape: Shape) -> int:
    """In either direction."""
    return sum(len(_radices(size)) for size in shape)


def spectrum_start(meshes: int, shape: Shape) -> int:
    """Within the term's scratch, after the forward passes."""
    return _spectra(meshes, shape)[(pass_count(shape) - 1) % 2]


def _spectra(meshes: int, shape: Shape) -> list[int]:
    """The starts of the two, and the end. They follow the potential."""
    x, y, z = meshes * shape[0], *shape[1:]
    words = 2 * x * y * (z // 2 + 1 if len(_radices(z)) == 1 else z)
    return [x * y * z + x * y * z % 2 + k * words for k in range(3)]


def _fast_size(least: int) -> int:
    def is_fast(size: int) -> bool:
        return pow(math.prod(_FAST_PRIMES), size.bit_length(), size) == 0

    return next(size for size in range(least, 2 * least + 1) if is_fast(size))


def _radices(size: int) -> list[int]:
    factor = max(k for k in range(1, math.isqrt(size) + 1) if size % k == 0)
    return [size] if size <= _LARGEST_RADIX or factor == 1 else [*_radices(size // factor), factor]


def _passes(meshes: int, shape: Shape) -> NDArray[Any]:
    """Forwards the last axis comes first, and backwards last, since only half of it is kept between."""
    x, y, z = shape
    half, spectra = z // 2 + 1, _spectra(meshes, shape)
    passes: list[list[int]] = []
    lines, strides = (y * half, x * half, x * y), (y * half, half, 1)
    for axis, forwards in ((2, True), (1, True), (0, True), (0, False), (1, False), (2, False)):
        size, radices = shape[axis], _radices(shape[axis])
        for k, radix in enumerate(radices):
            written = half if axis == 2 and forwards and k == len(radices) - 1 else size
            span = math.prod(radices[:k])
            groups = math.ceil(min(radix, math.ceil(written / span)) / OUTPUTS_A_THREAD)
            words = {
                Word.THREADS: meshes * lines[axis] * groups * size // radix,
                Word.GROUPS: groups,
                Word.SIZE: size,
                Word.READ: half if axis == 2 and not forwards and k == 0 else size,
                Word.WRITTEN: written,
                Word.STRIDE: strides[axis],
                Word.RADIX: radix,
                Word.SPAN: span,
                Word.SOURCE: spectra[(len(passes) + 1) % 2],
                Word.TARGET: spectra[len(passes) % 2],
                Word.TWIDDLES: sum(shape) + 2 * sum(shape[:axis]),
            }
            passes.append([words[word] for word in sorted(words)])
    passes[-1][Word.TARGET] = 0  # the potential
    return np.array(passes)


def _spline_moduli(size: int, order: int) -> Floats:
    """Of the transform of the spline. An odd order has a zero, for which its neighbours stand in."""
    from scipy.interpolate import BSpline

    values = BSpline.basis_element(np.arange(order + 1))(np.arange(order))
    moduli = np.abs(np.fft.fft(values, size)) ** 2
    return np.where(moduli < _LEAST_MODULUS, (np.roll(moduli, 1) + np.roll(moduli, -1)) / 2, moduli)
