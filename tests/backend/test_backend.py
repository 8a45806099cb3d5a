"""Starting Taichi is process-wide, so these tests use processes of their own."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import tisim as ts
from tisim.backend import devices
from tisim.backend.devices import Device, choose_device
from tisim.backend.language import ti
from tisim.scenarios.solids import ARGON, warm_argon


def output_of(script, **environment):
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)],
        capture_output=True,
        text=True,
        check=False,
        env=os.environ | environment,
        cwd=Path(__file__).parents[2],
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def machine(monkeypatch):
    """A machine with only the devices given."""

    def set_up(*present):
        everything = [*present, Device("cpu", 0, "processor")]
        monkeypatch.setattr(devices, "devices_of", lambda arch: tuple(one for one in everything if one.arch == arch))

    return set_up


CUDA, RADEON, LAVAPIPE = Device("cuda", 0, "H100"), Device("vulkan", 1, "Radeon"), Device("vulkan", 0, "llvmpipe", True)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("present", "precision", "chosen"),
    [
        ((CUDA, RADEON), "mixed", "H100"),
        ((RADEON, LAVAPIPE), "mixed", "Radeon"),
        ((RADEON,), "double", "processor"),
        ((LAVAPIPE,), "mixed", "processor"),
    ],
)
def test_what_auto_takes(machine, present, precision, chosen):
    machine(*present)
    assert choose_device("auto", precision, 0).name == chosen


@pytest.mark.quick
def test_a_named_backend_has_no_fallback(machine):
    machine(RADEON, LAVAPIPE)
    assert choose_device("vulkan", "mixed", 1) == LAVAPIPE
    with pytest.raises(ts.BackendError, match="no cuda device was found"):
        choose_device("cuda", "mixed", 0)
    with pytest.raises(ts.BackendError, match="no vulkan device 2; the choices are 0: Radeon"):
        choose_device("vulkan", "mixed", 2)


@pytest.mark.quick
def test_bad_requests_leave_the_backend_running(backend):
    with pytest.raises(ts.BackendError, match="vulkan cannot run in double"):
        ts.init("vulkan", "double")
    with pytest.raises(ts.InputError, match="arch must be one of"):
        ts.init("gpu")
    assert ts.init(backend.arch, backend.precision) is backend


def test_starting_is_silent_and_arch_beats_the_environment():
    script = "import os, tisim; print(tisim.init('cpu').arch, os.environ['TI_SKIP_VERSION_CHECK'])"
    assert output_of(script, TI_ARCH="nonsense") == "cpu ON\n"


def test_the_import_leaves_heavy_libraries_for_later():
    script = "import sys, tisim; print({'ase', 'matplotlib', 'PIL', 'scipy', 'sympy'} & set(sys.modules))"
    assert output_of(script) == "set()\n"


def test_workers_get_cores_of_their_own_and_kernels_are_saved(tmp_path):
    if devices.usable_cores() < 2:
        pytest.skip("needs two cores")
    script = """
        import os, tisim as ts
        from tisim.fields import arrays
        ts.init("cpu", threads=2)
        kept = arrays.copied_to_device(ts.crystal("Fe", "bcc", a=3).masses.astype("f"), "the masses")
        for _ in range(2000):
            kept.to_numpy()
        def wakings(thread):
            return int(open(f"/proc/self/task/{thread}/status").read().split("voluntary_ctxt_switches:")[1].split()[0])
        others = sorted(set(map(int, os.listdir("/proc/self/task"))) - {os.getpid()}, key=wakings)
        first, second = map(os.sched_getaffinity, others[-2:])
        print(first & second, first | second == os.sched_getaffinity(0))
    """
    assert output_of(script, TI_OFFLINE_CACHE_FILE_PATH=str(tmp_path)) == "set() True\n"
    assert list(tmp_path.glob("*.tic"))


def test_the_users_own_kernels_may_be_methods():
    @ti.data_oriented
    class Doubler:
        @ti.func
        def twice(self, x):
            return 2 * x

        @ti.kernel
        def of(self, x: int) -> int:
            return self.twice(x)

    assert Doubler().of(21) == 42


def test_the_users_own_taichi_is_adopted():
    script = """
        import taichi as ti, tisim as ts
        ti.init(arch=ti.cpu, default_fp=ti.f64)
        own = ti.field(ti.i32, ())
        own[None] = 42
        sim = ts.Simulation(ts.System("Ar", [(0, 0, 0), (2 ** (1 / 6), 0, 0)]), ts.LennardJones(1, 1, 3))
        print(round(sim.state.potential_energy, 12), own[None])
        ti.init(arch=ti.cpu)
        try:
            sim.run(ts.Dynamics(0.001), 1)
        except ts.BackendError as error:
            print(error)
    """
    output = output_of(script)
    assert "-1.0 42" in output
    assert "Taichi was restarted" in output


@pytest.mark.full
def test_memory_that_the_device_cannot_give_is_named_and_the_process_goes_on():
    script = """
        import os, resource, tisim as ts
        from tisim.scenarios.solids import ARGON, warm_argon
        ts.init("cpu", "double", threads=1)
        before = ts.Simulation(warm_argon(), ARGON).state.potential_energy
        for repeat, cutoff in ((20, 45), (90, 3)):
            sim = ts.Simulation(ts.crystal("Ar", "fcc", a=5.3, repeat=repeat), ts.LennardJones(0.01, 3.4, cutoff))
            used = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
            resource.setrlimit(resource.RLIMIT_AS, (used + 10**9, -1))
            try:
                sim.state.forces
            except ts.BackendError as error:
                print(error)
            resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
        first, second = (ts.Simulation(warm_argon(), ARGON) for _ in range(2))
        print(first.state.potential_energy == second.state.potential_energy == before)
    """
    output = output_of(script)
    assert "neighbour lists need 2" in output and "the fields for 3,145,728 atoms need" in output
    assert output.count("which the cpu device could not give") == 2 and "\nTrue\n" in output


@pytest.mark.parametrize("precision", ["mixed", pytest.param("double", marks=pytest.mark.full)])
def test_the_thread_count_changes_no_bit(precision):
    script = f"""
        import tisim as ts
        from tests.cases import bits
        from tisim.scenarios.solids import HEAT, IRON, moving, warm_iron
        results = []
        for threads in (1, 3):
            assert ts.init("cpu", "{precision}", threads=threads).threads == threads
            sim = ts.Simulation(moving(warm_iron(12), 9.0), IRON, seed=1)
            log = sim.run(HEAT, 30)
            results.append((bits(sim), log["total_energy"].tolist()))
        print(results[0] == results[1])
    """
    assert output_of(script) == "True\n"


def test_another_thread_is_refused_by_name(backend):
    with ThreadPoolExecutor(1) as thread, pytest.raises(ts.BackendError, match="another thread"):
        thread.submit(lambda: ts.Simulation(warm_argon(), ARGON).state.forces).result()


def test_so_is_a_forked_child():
    script = """
        import multiprocessing, tisim as ts
        ts.init("cpu")
        with multiprocessing.get_context("fork").Pool(1) as pool:
            pool.apply_async(ts.init, ["cpu"], error_callback=print).wait(30)
    """
    assert "forked after it had started" in output_of(script, PYTHONWARNINGS="ignore::DeprecationWarning")
