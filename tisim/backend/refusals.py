"""A kernel's call copies NumPy arrays to and from the device, which may have no room left for them."""

from typing import Any

from taichi.lang.kernel_impl import Kernel

from tisim.backend.frontend import is_ours
from tisim.errors import BackendError

_WORDINGS = ("CUDA_ERROR_OUT_OF_MEMORY", "Failed to allocate")  # CUDA's and Vulkan's

_call = Kernel.__call__


class _NoRoomError(BackendError, RuntimeError):
    """Still what Taichi would raise, for a program that copies fields of its own."""


def _explaining_call(kernel: Any, *arguments: Any, **named: Any) -> Any:
    try:
        return _call(kernel, *arguments, **named)
    except RuntimeError as error:
        if not (is_ours(kernel.func) and any(words in str(error) for words in _WORDINGS)):
            raise
        raise _NoRoomError(
            "the device has no memory left for copying to or from it; see whether other programs are using its "
            "memory, close() the Simulations that are done, or use fewer atoms"
        ) from error


def explain() -> None:
    """In Taichi itself, since `to_numpy` and `from_numpy` are its own kernels."""
    Kernel.__call__ = _explaining_call
