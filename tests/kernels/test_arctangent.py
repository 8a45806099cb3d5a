import numpy as np
import pytest
from numpy.testing import assert_allclose

from tisim.backend.language import Array, kernel
from tisim.kernels.maths.arctangent import atan2


@kernel
def angles_of(y: Array, x: Array, angles: Array):
    for k in angles:
        angles[k] = atan2(y[k], x[k])


@pytest.mark.portable
def test_it_is_good_to_a_few_roundings_in_every_quadrant():
    y, x = np.random.default_rng(0).normal(size=(2, 5000)).astype(np.float32)
    y[:6], x[:6] = (0, 0, 1, -1, 1e-9, 2), (1, -1, 0, 0, 1, 2)
    angles = np.zeros_like(x)
    angles_of(y, x, angles)
    assert_allclose(angles, np.arctan2(y, x, dtype=float), rtol=5e-7)
