"""The running Taichi program: started by `init`, or adopted from the user's own `ti.init`."""

import atexit
import contextlib
import io
import os
import threading
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tisim import checks
from tisim.backend.devices import ARCHS, DOUBLE_ARCHS, Device, choose_device, usable_cores
from tisim.backend.language import kernel, ti
from tisim.backend.threads import kept_apart
from tisim.errors import BackendError, InputError, warn
from tisim.parallel.launch import launched

_TAICHI_ARCH_NAMES = {"x64": "cpu", "arm64": "cpu", "cuda": "cuda", "vulkan": "vulkan", "metal": "metal"}


@dataclass(frozen=True, eq=False)
class Backend:
    """Where simulations run.

    Attributes:
        arch: "cuda", "vulkan", "metal" or "cpu".
        precision: "mixed" or "double".
        name: the device's name.
        threads: how many threads the CPU backend uses.
    """

    arch: str
    precision: str
    name: str
    threads: int
    _device: int | None = field(repr=False)  # None when the user started Taichi
    _total: Any = field(repr=False)
    _runtime: Any = field(repr=False)
    _process_id: int = field(repr=False, default_factory=os.getpid)
    _thread: threading.Thread = field(repr=False, default_factory=threading.current_thread)

    def __str__(self) -> str:
        threads = f", {self.threads} thread{'s' * (self.threads > 1)}" if self.arch == "cpu" else ""
        return f"{self.arch} ({self.name}{threads}), {self.precision} precision"


@dataclass(frozen=True)
class Types:
    """NumPy types of pair arithmetic, of box fractions, and of sums over atoms."""

    real: Any
    fraction: Any
    total: Any


@dataclass
class _Process:
    backend: Backend | None = None
    cuda_device: int | None = None  # the driver fixes it at its first use


_process = _Process()


def init(arch: str = "auto", precision: str = "mixed", device: int = 0, threads: int | None = None) -> Backend:
    """Chooses where simulations run. Optional: the first Simulation calls it with these defaults.

    Starting another backend ends the Simulations of the one before; asking for the running one again keeps them.

    Args:
        arch: "cuda", "vulkan", "metal", "cpu", or "auto" for the first of these that has real hardware.
            A named backend that is missing is an error.
        precision: "mixed" (32-bit pair arithmetic, 64-bit totals), or "double" on CUDA and the CPU.
        device: which of the backend's GPUs. Under MPI it is that of a node's first rank, and the others take the next.
        threads: for the CPU backend; by default, one per core that this process may use, shared out among ranks.
    """
    checks.one_of("arch", arch, ("auto", *ARCHS))
    checks.one_of("precision", precision, ("mixed", "double"))
    device = checks.integer("device", device)
    if threads is not None:
        threads = checks.integer("threads", threads, at_least=1, at_most=1024)
    if arch == "auto" and os.environ.get("TI_ARCH"):
        names = _TAICHI_ARCH_NAMES | {"cpu": "cpu"}
        arch = names[checks.one_of("the environment variable TI_ARCH", os.environ["TI_ARCH"], names)]
    if arch != "auto":
        _check_precision(arch, precision)

    running = _running()
    fits = running and running.precision == precision and threads in (None, running.threads)
    if running and fits and arch in ("auto", running.arch) and device == (running._device or 0):
        return running
    chosen = choose_device(arch, precision, device, launched().place_on_node)
    if threads is not None and arch not in ("auto", "cpu"):
        raise InputError(f"threads= is for the CPU backend, not for {arch}")
    if running and running._device is None:
        warn("tisim.init restarts Taichi, which ends the fields made since your own ti.init")
    _start(chosen, precision, threads or max(1, usable_cores() // launched().sharing_cores))
    _process.backend = _describe(chosen.name, device)
    return _process.backend


def current() -> Backend:
    """The running backend, started if there is none."""
    return _running() or init()


def is_alive(backend: Backend) -> bool:
    return backend._runtime is ti.lang.impl.get_runtime()


def check_caller(backend: Backend) -> None:
    """Taichi would hang in a forked child, and fail in another thread."""
    if backend._process_id != os.getpid():
        cause = "in a process that was forked after it had started"
    elif backend._thread is not threading.current_thread():
        cause = "in another thread than the one that started it"
    else:
        return
    raise BackendError(
        f"tisim cannot run {cause}; use Replicas, or processes from multiprocessing.get_context('spawn')"
    )


def types_of(backend: Backend) -> Types:
    if backend.precision == "double":
        return Types(np.float64, np.int64, np.float64)
    return Types(np.float32, np.int32, backend._total)


@atexit.register
def _end() -> None:
    """Taichi saves its compiled kernels when its program ends, which Python's own exit may never bring about."""
    backend = _process.backend
    if backend and backend._device is not None and is_alive(backend) and backend._process_id == os.getpid():
        if launched().size > 1:  # one rank saves them, and the others would warn that they cannot
            ti.set_logging_level(ti.ERROR)
        ti.reset()


def _running() -> Backend | None:
    if _process.backend is None or not is_alive(_process.backend):
        started = ti.lang.impl.get_runtime().prog is not None
        _process.backend = _describe("chosen by ti.init", None) if started else None
    if _process.backend:
        check_caller(_process.backend)
    return _process.backend


def _check_precision(arch: str, precision: str) -> None:
    if precision == "double" and arch not in DOUBLE_ARCHS:
        raise BackendError(
            f"{arch} cannot run in double precision, as it lacks 64-bit exp, log and sin; "
            "use precision='mixed', or the cuda or cpu backend"
        )


def _start(device: Device, precision: str, threads: int) -> None:
    if device.arch == "cuda":
        _select_cuda_device(device.index)
    elif device.arch == "vulkan":
        os.environ["TI_VISIBLE_DEVICE"] = str(device.index)
    override = os.environ.pop("TI_ARCH", None)  # it would beat arch=, and abort the process if misspelt
    try:
        with contextlib.redirect_stdout(io.StringIO()), kept_apart(threads if device.arch == "cpu" else 0):
            ti.init(
                arch=getattr(ti, device.arch),
                default_fp=ti.f64 if precision == "double" else ti.f32,
                cpu_max_num_threads=threads,
                enable_fallback=False,
                log_level=ti.WARN,
            )
    except RuntimeError as error:
        raise BackendError(f"{device.arch} could not start on {device.name}: {error}") from error
    finally:
        if override is not None:
            os.environ["TI_ARCH"] = override


def _select_cuda_device(index: int) -> None:
    """Taichi takes the first visible device, so hide the others."""
    if _process.cuda_device is None and index > 0:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        os.environ["CUDA_VISIBLE_DEVICES"] = visible.split(",")[index] if visible else str(index)
    elif _process.cuda_device not in (None, index):
        raise BackendError(f"this process already uses cuda device {_process.cuda_device}; start another for {index}")
    _process.cuda_device = index


def _describe(name: str, device: int | None) -> Backend:
    config = ti.lang.impl.current_cfg()
    arch = _TAICHI_ARCH_NAMES.get(config.arch.name)
    if arch is None:
        raise BackendError(f"Taichi runs on {config.arch.name}, but tisim needs one of {', '.join(ARCHS)}")
    runtime = ti.lang.impl.get_runtime()
    if runtime.default_ip != ti.i32:
        raise BackendError("tisim needs Taichi's default_ip to be ti.i32; leave it out of ti.init")
    precision = "double" if runtime.default_fp == ti.f64 else "mixed"
    _check_precision(arch, precision)
    total = np.float64 if arch in DOUBLE_ARCHS or (arch == "vulkan" and _adds_doubles()) else np.float32
    return Backend(arch, precision, name, config.cpu_max_num_threads, device, total, runtime)


def _adds_doubles() -> bool:
    """Taichi's own list of extensions denies 64-bit floats to every Vulkan device, so try them."""

    @kernel
    def plus_one(x: ti.f64) -> ti.f64:
        return x + 1

    try:
        return bool(plus_one(1e-12) > 1)
    except RuntimeError:
        return False
