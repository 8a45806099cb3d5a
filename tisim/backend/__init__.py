"""Starts or adopts Taichi, and says what the device can do."""

from tisim.backend.runtime import Backend, current, init

__all__ = ["Backend", "current", "init"]
