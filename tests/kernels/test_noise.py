import numpy as np
import pytest

from tisim.backend.language import Array, kernel, ti
from tisim.kernels.maths.noise import philox


@kernel
def draw(words: Array):
    for i in range(words.shape[0]):
        counter, key = ti.Vector([words[i, k] for k in ti.static(range(4))]), ti.Vector([words[i, 4], words[i, 5]])
        result = philox(counter, key)
        for k in ti.static(range(4)):
            words[i, k] = result[k]


def plain_philox(a, b, c, d, low, high):
    for _ in range(7):
        (p_high, p_low), (q_high, q_low) = divmod(a * 0xD2511F53, 2**32), divmod(c * 0xCD9E8D57, 2**32)
        a, b, c, d = q_high ^ b ^ low, q_low, p_high ^ d ^ high, p_low
        low, high = (low + 0x9E3779B9) % 2**32, (high + 0xBB67AE85) % 2**32
    return [a, b, c, d]


@pytest.mark.portable
def test_the_device_gives_the_bits_of_exact_integer_arithmetic():
    words = np.random.default_rng(0).integers(2**32, size=(50, 6), dtype=np.uint32)
    words[0] = 0
    expected = [plain_philox(*row) for row in words.tolist()]
    draw(words)
    assert words[:, :4].tolist() == expected
    assert expected[0] == [0x5F6FB709, 0x0D893F64, 0x4F121F81, 0x4F730A48]  # Random123's known answer
