import json
import signal
import threading

import pytest

import tisim as ts
from tisim.outputs.appended import AppendedFile
from tisim.scenarios.solids import ARGON, warm_argon

VERLET = ts.Dynamics(ts.fs)
KINDS = [(ts.LogFile, "a.csv"), *((ts.Trajectory, f"a.{suffix}") for suffix in ("extxyz", "dump.gz", "dcd"))]


@pytest.fixture(scope="module")
def samples():
    with ts.Simulation(warm_argon(), ARGON) as sim:
        return list(sim.iterate(VERLET, 5, every=1))


def written(output, states):
    for state in states:
        output.write(state)
    output.flush()
    return output


@pytest.mark.parametrize("kept", [0, 2])
@pytest.mark.parametrize(("kind", "name"), KINDS)
def test_a_rewound_file_ends_as_an_unbroken_one(tmp_path, samples, kind, name, kept):
    whole, path = written(kind(tmp_path / f"whole_{name}", 1), samples).path, tmp_path / name
    broken = written(kind(path, 1), samples[:kept])
    mark = json.loads(json.dumps(broken._mark()))
    written(broken, samples[kept:4])
    path.write_bytes(path.read_bytes()[:-7])

    resumed = kind(path, 1, overwrite=True)
    resumed._rewind(mark)
    assert path.read_bytes() == (
        written(kind(tmp_path / f"b{name}", 1), samples[:kept]).path.read_bytes() if kept else b""
    )
    written(resumed, samples[max(kept - 1, 0) :])
    assert path.read_bytes() == whole.read_bytes()


def test_a_file_that_has_lost_records_is_not_resumed(tmp_path, samples):
    path = tmp_path / "a.csv"
    mark = written(ts.LogFile(path, 1), samples)._mark()
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ts.InputError, match=r"a\.csv: it had"):
        ts.LogFile(path, 1, overwrite=True)._rewind(mark)
    path.unlink()
    with pytest.raises(ts.InputError, match=r"a\.csv: No such file"):
        ts.LogFile(path, 1, overwrite=True)._rewind(mark)


def test_a_full_disk_ends_the_run_and_leaves_whole_frames(tmp_path):
    resource = pytest.importorskip("resource")
    sim, frames = ts.Simulation(warm_argon(), ARGON), ts.Trajectory(tmp_path / "a.xyz", 1)
    sim.run(VERLET, 1, outputs=[frames])
    before, limits = frames.path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 1000, limits[1]))
    try:
        with pytest.raises(ts.InputError, match=r"cannot write .*a\.xyz: File too large"):
            sim.run(VERLET, 100, outputs=[frames])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert sim.state.step < 10
    assert frames.path.read_bytes() == before
    with pytest.raises(ts.InputError, match="File too large"):
        frames._mark()


def test_a_file_that_appears_meanwhile_is_left_alone(tmp_path, samples):
    rows = ts.LogFile(tmp_path / "a.csv", 1)
    rows.path.write_text("another run's")
    with pytest.raises(ts.InputError, match="File exists"):
        written(rows, samples)
    assert rows.path.read_text() == "another run's"


def test_writing_waits_only_when_the_queue_is_full(tmp_path, samples):
    disk = threading.Event()

    class Slow(AppendedFile):
        _suffixes, _backlog = (".txt",), 2

        def _record(self, state):
            return lambda: [b"%d" % state.step] * disk.wait(30)

    slow = Slow(tmp_path / "a.txt", 1, interval=None, overwrite=False)
    slow.write(samples[0])
    slow.write(samples[1])
    assert not slow.path.exists()
    threading.Timer(0.05, disk.set).start()
    slow.write(samples[2])
    assert disk.is_set()
    assert written(slow, []).path.read_text() == "123"
