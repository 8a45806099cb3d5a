import errno
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tisim as ts
from tests.cases import bits
from tests.checkpoints.descriptions import model_and_dynamics
from tests.terms import TERMS
from tisim.checkpoints import codec, container
from tisim.dynamics.baths import Bath
from tisim.dynamics.dynamics import spin_baths_of, thermostats_of
from tisim.forces.model import Part
from tisim.scenarios.dynamics import DYNAMICS, FS
from tisim.scenarios.solids import ARGON, HEAT, SHEAR, strained, warm_argon

SAMPLES = Path(__file__).parents[1] / "data" / "checkpoints"


def everything(sim):
    state = sim.state
    return bits(sim), state.time, state.box.tobytes(), state.total_energy, state.ids.tobytes(), sim._session.baths


def assert_goes_on_exactly(system, model, dynamics, path, steps):
    with ts.Simulation(system, model, seed=5) as sim:
        sim.run(dynamics, steps, every=10**6)
        sim.save(path)
        saved = everything(sim)
        sim.run(dynamics, steps, every=10**6)
        expected = everything(sim)
    with ts.Simulation(system, model, seed=5) as sim:
        sim.run(dynamics, 2 * steps, every=10**6)
        assert everything(sim) == expected  # so saving changed nothing
    with ts.Simulation.load(path) as sim:
        assert (sim.dynamics, sim.seed, everything(sim)) == (dynamics, 5, saved)
        sim.save(path)
    with ts.Simulation.load(path) as sim:
        sim.run(sim.dynamics, steps, every=10**6)
        assert everything(sim) == expected


def test_the_tables_hold_every_term_and_bath():
    public = [kind for kind in map(vars(ts).get, ts.__all__) if isinstance(kind, type) and kind is not ts.Term]
    parts = {type(part) for make in TERMS.values() for part in ts.Model(make()[0])}
    assert {kind for kind in public if issubclass(kind, Part)} <= parts
    motions = [make()[2] for make in DYNAMICS.values()]
    baths = {type(bath) for dynamics in motions for bath in (*thermostats_of(dynamics), *spin_baths_of(dynamics))}
    assert {kind for kind in public if issubclass(kind, Bath)} <= baths


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.portable] * ("iron in" in name)) for name in DYNAMICS]
)
def test_every_dynamics_goes_on_exactly(name, tmp_path, double):
    assert_goes_on_exactly(*DYNAMICS[name](), tmp_path / "a.ckpt", 45 if double else 6)


@pytest.mark.full
@pytest.mark.parametrize("name", TERMS)
def test_every_term_goes_on_exactly(name, tmp_path):
    model, system = TERMS[name]()
    assert_goes_on_exactly(strained(system, SHEAR), model, ts.Dynamics(0.1 * ts.fs), tmp_path / "a.ckpt", 20)


def test_a_new_process_goes_on_exactly(tmp_path, backend):
    system, model, dynamics = DYNAMICS["no bath"]()
    with ts.Simulation(system, model, seed=1) as sim:
        sim.run(dynamics, 100)
        sim.save(tmp_path / "a.ckpt")
        sim.run(dynamics, 100)
        expected = bits(sim)
    script = (
        f"import tisim as ts; ts.init({backend.arch!r}, {backend.precision!r}); sim = ts.Simulation.load('a.ckpt');"
        "sim.run(sim.dynamics, 100); sim.save('b.ckpt')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert bits(ts.Simulation.load(tmp_path / "b.ckpt")) == expected


def test_another_dynamics_after_loading_is_as_without_the_break(tmp_path):
    first, second = ts.Dynamics(FS, ts.Langevin(300)), ts.Dynamics(FS / 2)
    with ts.Simulation(warm_argon(), ARGON, seed=1) as sim:
        sim.draw_velocities(50)
        sim.delete(ts.select(indices=[7]))
        sim.run(first, 20)
        sim.save(tmp_path / "a.ckpt")
        sim.run(second, 0)
        sim.save(tmp_path / "b.ckpt")
        sim.run(second, 20)
        sim.draw_velocities(50)
        expected = everything(sim)
    for name in ("a.ckpt", "b.ckpt"):
        with ts.Simulation.load(tmp_path / name) as sim:
            sim.run(second, 20)
            sim.draw_velocities(50)
            assert everything(sim) == expected


def test_another_seed_branches_off_from_the_same_state(tmp_path):
    with ts.Simulation(warm_argon(), ARGON, seed=1) as sim:
        sim.run(ts.Dynamics(FS, ts.Langevin(300)), 10)
        sim.save(tmp_path / "a.ckpt")
        saved = bits(sim)
    ends = []
    for seed in (None, 1, 2, 2, 3):
        with ts.Simulation.load(tmp_path / "a.ckpt", seed=seed) as sim:
            assert (bits(sim), sim.seed) == (saved, seed or 1)
            sim.run(sim.dynamics, 5)
            ends.append(bits(sim))
    assert [ends.index(end) for end in ends] == [0, 0, 2, 2, 4]


@pytest.mark.portable
@pytest.mark.parametrize("version", range(1, container.FORMAT_VERSION + 1))
def test_the_sample_of_each_format_loads_on_any_backend(version, double):
    """`tests/data/checkpoints/make.py` wrote it, in mixed precision on the CPU, and went on for five steps."""
    expected = np.load(SAMPLES / f"format-{version}.npz")
    sim = ts.Simulation.load(SAMPLES / f"format-{version}.ckpt")
    assert (sim.state.step, sim.state.time, sim.seed, sim.dynamics) == (20, pytest.approx(0.02), 11, HEAT)
    assert_array_equal(sim.state.moments, expected["saved_moments"])
    assert sim.state.potential_energy == pytest.approx(expected["saved_energy"], rel=1e-6)
    sim.run(sim.dynamics, 5)
    assert_allclose(sim.state.positions, expected["positions"], atol=1e-5)
    assert_allclose(sim.state.moments, expected["moments"], atol=1e-3)


@pytest.mark.parametrize("version", range(1, container.FORMAT_VERSION + 1))
def test_the_sample_of_every_description_loads(version):
    sim = ts.Simulation.load(SAMPLES / f"format-{version}-descriptions.ckpt")
    loaded_arrays, made_arrays = [], []
    loaded = codec.encoded((sim.model, sim.dynamics), loaded_arrays)
    # Both sides are stored as today's release would, so a field that is newer than the sample has its default in both.
    assert loaded == codec.encoded(model_and_dynamics(), made_arrays)
    for found, expected in zip(loaded_arrays, made_arrays, strict=True):
        assert_array_equal(found, expected)


@pytest.mark.quick
@pytest.mark.parametrize("dynamics", [ts.Dynamics(FS), ts.MonteCarlo(300)], ids=["Dynamics", "MonteCarlo"])
def test_a_field_newer_than_the_file_takes_its_default_and_one_newer_than_tisim_is_refused(dynamics):
    name, fields = codec.encoded(dynamics, [])["object"]

    def loaded(pairs):
        return codec.decoded({"object": [name, {"dict": pairs}]}, [])

    older = [pair for pair in fields["dict"] if pair[0] != "max_move"]
    assert len(older) < len(fields["dict"])
    assert loaded(older) == dynamics
    with pytest.raises(ts.InputError, match=f"{name} has gravity, which this tisim does not know"):
        loaded([*older, ["gravity", 9.8]])


@pytest.fixture
def saved(tmp_path):
    ts.Simulation(warm_argon(2), ARGON).save(tmp_path / "a.ckpt")
    return tmp_path / "a.ckpt"


@pytest.mark.quick
def test_any_damage_is_noticed(saved):
    whole = saved.read_bytes()
    for place in [0, 40, len(whole) - 70, len(whole) - 1, *np.random.default_rng(0).integers(len(whole), size=30)]:
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]):
            saved.write_bytes(damaged)
            with pytest.raises(ts.InputError, match=r"checksum|not a tisim checkpoint"):
                ts.Simulation.load(saved)


@pytest.mark.quick
def test_it_is_a_zip_of_json_and_plain_arrays(saved):
    with zipfile.ZipFile(saved) as archive:
        assert archive.testzip() is None
        names = archive.namelist()
    assert names[0] == "manifest.json"
    assert all(np.load(saved, allow_pickle=False)[name].dtype != object for name in names[1:])


@pytest.mark.quick
def test_what_it_does_not_know_is_refused(saved, monkeypatch):
    for contents in ({"part": ["Popen", "", [], {"dict": []}]}, {"part": ["EAM", "from_file", ["x"], {"dict": []}]}):
        container.write(saved, contents, [])
        with pytest.raises(ts.InputError, match=r"does not know|maker"):
            ts.Simulation.load(saved)
    with monkeypatch.context() as patch:
        patch.setattr(container, "FORMAT_VERSION", 99)
        container.write(saved, {}, [])
    with pytest.raises(ts.InputError, match="format 99"):
        ts.Simulation.load(saved)

    class Own(ts.LennardJones):
        pass

    with pytest.raises(ts.InputError, match="cannot hold a Own"):
        ts.Simulation(warm_argon(), Own(1, 1, 2)).save(saved)


@pytest.mark.quick
def test_a_full_disk_leaves_the_last_one(saved, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ts.InputError, match="No space"):
        ts.Simulation(warm_argon(3), ARGON).save(saved)
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (before, [saved])


def test_outputs_go_on_from_a_checkpoint(tmp_path):
    def outputs(name):
        return [
            ts.LogFile(tmp_path / f"{name}.csv", 4, overwrite=True),
            ts.Trajectory(tmp_path / f"{name}.xyz", 5, overwrite=True),
        ]

    dynamics = ts.Dynamics(FS, ts.Langevin(300))
    ts.Simulation(warm_argon(), ARGON, seed=1).run(dynamics, 40, outputs=outputs("whole"))
    with ts.Simulation(warm_argon(), ARGON, seed=1) as sim:
        sim.run(dynamics, 33, outputs=[ts.Checkpoint(tmp_path / "a.ckpt", 20), *outputs("broken")])
        with pytest.raises(ts.InputError, match="exists"):
            sim.run(dynamics, 1, outputs=[ts.Checkpoint(tmp_path / "a.ckpt", 20)])
    with pytest.raises(ts.InputError, match="no note of"):
        ts.Simulation.load(tmp_path / "a.ckpt", outputs=outputs("whole"))
    sim = ts.Simulation.load(tmp_path / "a.ckpt", outputs=(files := outputs("broken")))
    assert sim.state.step == 20
    sim.run(dynamics, 20, outputs=[ts.Checkpoint(tmp_path / "a.ckpt", 20), *files])
    for suffix in ("csv", "xyz"):
        assert (tmp_path / f"broken.{suffix}").read_bytes() == (tmp_path / f"whole.{suffix}").read_bytes()
