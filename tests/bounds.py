"""Taichi's bounds checks, without its debug mode, which would print each of the overflows that wrap a position."""

from tisim.backend.language import Array, DeviceArray, kernel, ti


@kernel
def read(values: Array, place: ti.i32) -> ti.i32:
    return values[place]


def raise_any_violation():
    """A violation waits in the runtime, until a kernel is launched in debug mode."""
    config, values = ti.lang.impl.current_cfg(), DeviceArray(ti.i32, 1)
    read(values, 0)  # so that it is not compiled in that mode
    config.debug = True
    try:
        read(values, 0)
    finally:
        config.debug = False
