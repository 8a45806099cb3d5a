"""A way round a flaw of software Vulkan.

It gives up a work group as soon as the group's last threads have ended, and so drops the atomics that the others still
had to make. Groups of no more threads than it runs at once are safe.
"""

import contextlib
import functools
from collections.abc import Iterator

import numpy as np

from tisim import backend
from tisim.backend.language import ti
from tisim.errors import BackendError
from tisim.kernels.atomics import count_turns

_SAFE_GROUP, _MOST_GROUPS = 4, 65_500  # a few more hand the baton on


@contextlib.contextmanager
def whole_atomics(threads: int = 0) -> Iterator[None]:
    """Call any kernel within this that has an atomic in a loop or a branch. `threads` is its bound, if constant."""
    is_flawed, config = drops_atomics(backend.current()), ti.lang.impl.current_cfg()
    usual = config.default_gpu_block_dim
    if is_flawed:
        if threads > _SAFE_GROUP * _MOST_GROUPS:
            raise BackendError("this Vulkan driver cannot make sums over so many atoms; use arch='cpu'")
        config.default_gpu_block_dim = _SAFE_GROUP
    try:
        yield
    finally:
        config.default_gpu_block_dim = usual


@functools.lru_cache(maxsize=1)
def drops_atomics(running: backend.Backend) -> bool:
    if running.arch != "vulkan":
        return False
    counts = np.zeros(8, np.int32)
    count_turns(counts)
    return bool((counts != len(counts)).any())
