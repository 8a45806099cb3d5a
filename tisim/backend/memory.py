"""How much memory the running backend has."""

import contextlib
import functools
import math
import os
from pathlib import Path

from tisim.backend.devices import devices_of
from tisim.backend.runtime import Backend

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_of(backend: Backend) -> float:
    """In bytes, whatever other programs are using of it; infinite if the system does not say."""
    devices = devices_of(backend.arch)
    named = [device for device in devices if device.name == backend.name] or devices  # `ti.init` gives no name
    return max((device.memory or _host_memory() for device in named), default=math.inf)


@functools.cache
def _host_memory() -> float:
    limits = [math.inf]
    with contextlib.suppress(AttributeError, ValueError):
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):  # it may say "max"
            limits.append(int(Path(path).read_text()))
    return min(limits)
