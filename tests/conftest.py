"""One process tests one backend and precision. See `tests/run.py` for all of them."""

import gc
import os
import signal

import pytest

import tisim as ts
from tests import bounds
from tisim.backend.devices import devices_of
from tisim.fields.pool import pool_of

os.environ.setdefault("MPLBACKEND", "agg")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts its background jobs with Ctrl-C ignored
_HOST_ONLY = ("system", "formats")
_PART_OF_FOLDER = dict.fromkeys(("dynamics", "outputs", "cli", "statics", "checkpoints", "scenarios"), "stepping")
_PART_OF_FOLDER |= dict.fromkeys(("molecular", "amoeba", "importers"), "molecules")


def pytest_addoption(parser):
    parser.addoption("--arch", default="cpu")
    parser.addoption("--precision", default="double")
    parser.addoption("--threads", type=int)
    parser.addoption("--part", choices=("stepping", "molecules", "rest"), help="one of three that share few kernels")
    parser.addoption("--size", choices=("quick", "normal", "full"), default="normal")
    parser.addoption("--check-bounds", action="store_true", help="of every index in a kernel; for the CPU")


def spares_compiling(option):
    """Compiling is most of the suite's time. It is cut short except on a real GPU, and in the full suite."""
    return option.size != "full" and (option.arch == "cpu" or all(one.software for one in devices_of(option.arch)))


def pytest_collection_modifyitems(config, items):
    is_reference = (config.option.arch, config.option.precision) == ("cpu", "double")
    is_sparing = spares_compiling(config.option)

    def wanted(item):
        marks = {mark.name for mark in item.iter_markers()}
        if "full" in marks and config.option.size != "full":
            return False
        if config.option.size == "quick" and not ("quick" in marks or item.path.parent.name in _HOST_ONLY):
            return False
        if config.option.part and _PART_OF_FOLDER.get(item.path.parent.name, "rest") != config.option.part:
            return False
        portable = item.get_closest_marker("portable")
        return is_reference or (portable is not None and not (portable.kwargs.get("costly") and is_sparing))

    config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
    items[:] = filter(wanted, items)
    gc.freeze()  # so that no collection goes through the imported modules again


@pytest.fixture(scope="session", autouse=True)
def backend(request):
    option = request.config.option
    if option.arch == "vulkan" and spares_compiling(option):
        os.environ["TI_CFG_OPTIMIZATION"] = "0"  # this one pass of Taichi's takes a third of the time
    if option.check_bounds:
        os.environ["TI_CHECK_OUT_OF_BOUND"] = "1"
    started = ts.init(option.arch, option.precision, threads=option.threads)
    assert (started.arch, started.precision) == (option.arch, option.precision)
    return started


@pytest.fixture
def double(backend):
    return backend.precision == "double"


@pytest.fixture
def hardware(backend):
    """Skips long runs on software Vulkan, where a step takes 40 ms."""
    if "llvmpipe" in backend.name:
        pytest.skip("too long for a software Vulkan driver")


@pytest.fixture(autouse=True)
def _within_bounds(backend, request):
    yield
    if request.config.option.check_bounds:
        bounds.raise_any_violation()


@pytest.fixture(autouse=True)
def _free_blocks(backend):
    """A Simulation that a traceback keeps alive would make the next test compile everything again."""
    yield
    pool = pool_of(backend)
    if len(pool._made) > sum(map(len, pool._free.values())):  # a collection takes longer than most tests
        gc.collect()
