"""Taichi, for the rest of tisim, with the aliases that let kernels pass a type checker."""

import contextlib
import ctypes
import inspect
import os
import warnings
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np

os.environ.setdefault("ENABLE_TAICHI_HEADER_PRINT", "0")
os.environ.setdefault("TI_SKIP_VERSION_CHECK", "ON")  # or ti.init reports to a server every day

with warnings.catch_warnings():
    warnings.simplefilter("ignore", DeprecationWarning)
    warnings.simplefilter("ignore", SyntaxWarning)
    import taichi as ti

    from tisim.backend import frontend, refusals

frontend.speed_up()
refusals.explain()

__all__ = [
    "Array",
    "DeviceArray",
    "Template",
    "Value",
    "bind",
    "forgetting_failed_fields",
    "func",
    "host_view",
    "is_array",
    "kernel",
    "local_array",
    "subscript",
    "ti",
]

Function = TypeVar("Function", bound=Callable[..., Any])

if TYPE_CHECKING:
    Template: TypeAlias = Any
    Array: TypeAlias = Any
    Value: TypeAlias = Any

    def kernel(function: Function) -> Function: ...
    def func(function: Function) -> Function: ...
else:
    Template = ti.template()  # known when compiling, or passed by reference
    Array = ti.types.ndarray()
    Value = inspect.Parameter.empty  # a scalar, vector or struct, passed by value
    kernel, func = ti.kernel, ti.func


class DeviceArray(ti.ScalarNdarray):  # type: ignore[misc]
    """A one-dimensional `ti.ndarray` of zeros that may safely outlive its program.

    A plain one is freed by address in whichever program is running by then, where it can take another array with it.
    """

    def __init__(self, dtype: Any, length: int) -> None:
        self._owner = None
        super().__init__(dtype, (length,))
        self._owner = ti.lang.impl.get_runtime()

    def __del__(self) -> None:
        if self._owner is not None and self._owner.prog is not None:
            self._owner.prog.delete_ndarray(self.arr)


@contextlib.contextmanager
def forgetting_failed_fields() -> Iterator[None]:
    """After a tree could not be allocated, Taichi would trip over its fields and builders in every later kernel."""
    runtime = ti.lang.impl.get_runtime()
    builders = set(runtime.unfinalized_fields_builder)
    try:
        yield
    except RuntimeError:
        runtime.global_vars, runtime.grad_vars, runtime.dual_vars, runtime.matrix_fields = [], [], [], []
        for builder in runtime.unfinalized_fields_builder.keys() - {*builders, ti.lang.impl._root_fb}:
            runtime.finalize_fields_builder(builder)
        raise


def host_view(array: DeviceArray, dtype: Any) -> Any:
    """A NumPy view of an array of the CPU backend. It is good for as long as the array lives."""
    address = ti.lang.impl.get_runtime().prog.get_ndarray_data_ptr_as_int(array.arr)
    return np.frombuffer((ctypes.c_char * (array.shape[0] * np.dtype(dtype).itemsize)).from_address(address), dtype)


def is_array(value: Any) -> bool:
    """Whether it is a kernel's array argument, as seen while compiling."""
    return isinstance(value, ti.lang.any_array.AnyArray)


def subscript(storage: Any, *indices: Any) -> Any:
    """What `storage[indices]` means in a kernel, for plain Python that runs while compiling."""
    return ti.lang.impl.subscript(None, storage, *indices)


def local_array(dtype: Any, length: int) -> Any:
    """A thread's own vector of zeros, made while compiling. `Vector.zero` warns of one longer than 32."""
    return ti.lang.impl.expr_init(ti.types.vector(length, dtype)(0))


def bind(unbound: Any, *arguments: Any, is_large: bool = False) -> Callable[[], None]:
    """Compiles a kernel of templates and device arrays, and returns a call that launches it on these arguments.

    An ordinary call looks up the compiled variant and inspects every argument anew, which takes longer than a whole
    step of a small system. This leans on Taichi's internals, and is one reason for pinning its version.
    """
    primal = unbound._primal
    variant = primal.compiled_kernels[primal.ensure_compiled(*arguments)]
    runtime = ti.lang.impl.get_runtime()  # never its program, which must die when Taichi restarts
    config = runtime.prog.config()
    # Taichi's own optimiser takes most of the compile time. On the CPU, LLVM does the same work after it. Its cost
    # grows with the square of a kernel's length, so a large one is left to the device's compiler too. So is the
    # analysis of control flow, which takes half of the time and gains under 2% in speed.
    usual = config.advanced_optimization, config.cfg_optimization
    config.advanced_optimization, config.cfg_optimization = config.arch != ti.cpu and not is_large, False
    try:
        compiled = runtime.prog.compile_kernel(config, runtime.prog.get_device_caps(), variant)
    finally:
        config.advanced_optimization, config.cfg_optimization = usual
    arrays = [((slot,), array) for slot, array in enumerate(a for a in arguments if isinstance(a, ti.Ndarray))]

    def launch() -> None:
        context = variant.make_launch_context()
        for slot, array in arrays:
            context.set_arg_ndarray(slot, array.arr)
        runtime.prog.launch_kernel(compiled, context)

    return launch
