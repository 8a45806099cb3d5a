"""Replicas against single Simulations. Those of up to 256 atoms share one block, and so its kernels."""

import dataclasses
import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tisim as ts
from tisim.engine.device import Loaded
from tisim.engine.launches.queue import Queue
from tisim.replicas.berth import Quarters
from tisim.scenarios.solids import (
    ARGON,
    HEAT,
    IRON,
    LONG_IRON,
    SHEAR,
    canted,
    moving,
    rattled,
    salt,
    strained,
    warm_argon,
)

SEED = 7
KELVINS = [100, 600, 2500]


def irons(repeat=4):
    """Each in a state and a box of its own."""
    crystals = [ts.crystal("Fe", "bcc", a=a, repeat=repeat) for a in (2.84, 2.8665, 2.9)]
    return [canted(moving(rattled(one, 0.05, k), 2 + 3 * k, k), seed=k) for k, one in enumerate(crystals)]


def argons():
    return [moving(strained(warm_argon(), np.eye(3) * (1 + 0.01 * k)), 1 + k, k) for k in range(3)]


def heat(kelvin):
    return ts.Dynamics(1 * ts.fs, ts.Langevin(kelvin, friction=10), ts.SpinLangevin(kelvin, alpha=0.1))


def assert_same(state, expected, double=True):
    assert_array_equal(state.step, expected.step)
    for name, scale in (("positions", 1), ("velocities", 100), ("moments", 10), ("box", 1), ("forces", 100)):
        assert_allclose(getattr(state, name), getattr(expected, name), rtol=0, atol=scale * (1e-10 if double else 3e-5))


def assert_follows_simulations(systems, model_at, dynamics_at, values, steps, double=True):
    """Both are functions of one replica's value, or of the list of them."""
    with ts.Replicas(systems, model_at(values), SEED) as replicas:
        log = replicas.run(dynamics_at(values), steps, every=steps // 2)
        for k, value in enumerate(values):
            with ts.Simulation(systems[k], model_at(value), replicas.seeds[k]) as sim:
                own = sim.run(dynamics_at(value), steps, every=steps // 2)
                assert_same(replicas.state.replicas[k], sim.state, double)
                assert list(log) == list(own)
                assert_allclose(log["total_energy"][k], own["total_energy"], rtol=1e-10 if double else 1e-5)
        return [session.engine.loaded.status["builds"] for session in replicas._sessions]


@pytest.mark.portable(costly=True)
def test_each_follows_a_simulation_of_its_own(double):
    builds = assert_follows_simulations(irons(), lambda _: IRON, heat, KELVINS, 40, double)
    assert len(set(builds)) > 1  # so they rebuilt their lists at different steps


@pytest.mark.portable
def test_records_reach_their_own_replicas(backend):
    quarters = Quarters(3, 128)
    storage = quarters.on(backend, lambda *_: None)
    mirror = storage.mirrors["grid"]
    rows = np.arange(3 * mirror.record.size).reshape(3, -1)
    for replica, row in enumerate(rows):
        mirror.write(replica, row)
    mirror.before_launch([1, 2])
    assert_array_equal(mirror.record.members[0].to_numpy()[:3], rows[:, 0])
    assert_array_equal(mirror.row(2)[0], rows[2])
    quarters.release()


def test_none_depends_on_the_others():
    first, *others = irons()
    crowded = strained(others[0], 0.85 * np.eye(3))  # its rows make the shared arrays grow
    with ts.Replicas([first, *others], IRON, SEED) as replicas:
        replicas.run(HEAT, 30)
        expected = replicas.snapshot()[0]
    with ts.Replicas([first, crowded, first, first], IRON, SEED) as replicas:
        replicas.run(heat([900, 3000, 0, 900]), 30, every=7)
        state = replicas.state
        assert_array_equal(state.positions[0], expected.positions)
        assert_array_equal(state.moments[0], expected.moments)
        assert abs(state.moments[3] - state.moments[0]).max() > 0.1  # equal but for their noise


def test_rows_may_overflow_in_the_middle_of_a_run(monkeypatch):
    size_rows, grown = Loaded.size_rows, []

    def record_growth(loaded, lengths):
        if loaded.status["step"]:
            grown.append(getattr(loaded, "replica", None))
        size_rows(loaded, lengths)

    monkeypatch.setattr(Loaded, "size_rows", record_growth)
    sparse = irons()[0].replace(box=30.0)  # the mean density promises short rows
    squeezed = sparse.replace(velocities=-12 * (sparse.positions - sparse.positions.mean(axis=0)))
    assert_follows_simulations([irons()[1], squeezed, sparse], lambda _: IRON, heat, KELVINS, 40)
    assert 1 in grown


def test_results_have_a_replica_axis(tmp_path):
    with ts.Replicas(irons(), IRON, SEED) as replicas:
        replicas.draw_velocities(KELVINS)
        state = replicas.state
        assert_allclose(state.temperature, KELVINS)
        record, outputs = (
            {"top": lambda s: s.positions[:, :, 2].max(axis=1)},
            {1: [ts.Trajectory(tmp_path / "1.extxyz", 4)]},
        )
        log = replicas.run(HEAT, 8, every=2, record=record, outputs=outputs)
        assert (log["magnetization"].shape, state.stress.shape, state.forces.shape) == (
            (3, 5, 3),
            (3, 3, 3),
            (3, 128, 3),
        )
        assert_array_equal(log["top"][:, -1], state.positions[:, :, 2].max(axis=1))
        assert_array_equal(log["energy_exchange"][:, -1], state.energies["exchange"])
        assert_allclose(log.mean("temperature", blocks=2).value, log["temperature"].mean(axis=1))
        assert_allclose(state.of(ts.select()).kinetic_energy, state.kinetic_energy)
        assert_allclose(ts.read(tmp_path / "1.extxyz").moments, state.moments[1], atol=1e-6)
        log.to_csv(tmp_path / "log.csv")
        table = np.loadtxt(tmp_path / "log.csv", delimiter=",", skiprows=1)
        assert_allclose(table[table[:, 0] == 2, 3], log["temperature"][2])
        assert len(log.plot("temperature").axes[0].lines) == 3

        samples = list(replicas.iterate(HEAT, 4, every=2))
        assert [sample.step.tolist() for sample in samples] == [[10] * 3, [12] * 3]
        assert_array_equal(samples[1].forces, state.forces)
        assert replicas.run(HEAT, 50, every=1, until=lambda s: (s.step >= 15).all())["step"][:, -1].tolist() == [15] * 3
        state.moments = -state.moments
        assert (state.magnetization[:, 2] < -1).all()


def test_set_up_takes_the_same_launches_for_any_number(monkeypatch):
    launch, launches = Queue.launch, []
    monkeypatch.setattr(Queue, "launch", lambda *arguments: launches.append(launch(*arguments)))

    def launches_for(count):
        launches.clear()
        with ts.Replicas(irons()[:1] * count, IRON, SEED) as replicas:
            assert np.ptp(replicas.state.potential_energy) == 0
            replicas.run(HEAT, 1)
        return len(launches)

    assert launches_for(12) == launches_for(2)


def test_an_output_goes_by_the_step_of_its_own_replica(tmp_path):
    with ts.Replicas(irons(), IRON, SEED) as replicas:
        replicas.state.step = [0, 5, 0]
        replicas.run(HEAT, 8, every=8, outputs={1: [ts.LogFile(tmp_path / "1.csv", every=4)]})
    assert np.loadtxt(tmp_path / "1.csv", delimiter=",", skiprows=1)[:, 0].tolist() == [8, 12]


@pytest.mark.parametrize("call", [lambda one: one.run(HEAT, 1), lambda one: next(one.iterate(HEAT, 1))])
def test_an_error_at_set_up_is_that_of_a_simulation(call):
    systems = irons()
    positions = systems[1].positions.copy()
    positions[1] = positions[0]
    systems[1] = systems[1].replace(positions=positions)
    with ts.Simulation(systems[1], IRON) as sim, pytest.raises(ts.TisimError) as alone:
        call(sim)
    with ts.Replicas(systems, IRON, SEED) as replicas:
        with pytest.raises(type(alone.value)) as caught:
            call(replicas)
        assert str(caught.value) == f"replica 1: {alone.value}"
        replicas.state.replicas[1].positions = irons()[1].positions
        call(replicas)
        assert replicas.state.step[1] == 1


def test_a_checkpoint_goes_on_with_the_same_noise(tmp_path):
    path, held = tmp_path / "replicas.ckpt", ts.select(region=ts.Sphere((3, 3, 3), 4))
    dynamics = dataclasses.replace(heat([300, "100 + 2e4*t", 900]), fixed=held)
    with ts.Replicas(irons(), IRON, SEED) as replicas:
        replicas.run(dynamics, 10)
        replicas.save(path)
        *_, expected = replicas.iterate(dynamics, 10, every=10)
    with ts.Replicas.load(path) as loaded:
        assert (loaded.seed, loaded.dynamics) == (SEED, dynamics)
        loaded.run(loaded.dynamics, 10)
        assert_same(loaded.state, expected)
    with pytest.raises(ts.InputError, match="holds replicas; read it with Replicas"):
        ts.Simulation.load(path)
    ts.Simulation(irons()[0], IRON).save(path)
    with pytest.raises(ts.InputError, match="holds one Simulation"):
        ts.Replicas.load(path)


def test_a_blow_up_names_its_replica_and_spares_the_others():
    systems = irons()
    with ts.Replicas(systems, IRON, SEED) as replicas:
        *_, expected = replicas.iterate(HEAT, 1)
    systems[1] = moving(systems[1], 5000)
    with ts.Replicas(systems, IRON, SEED) as replicas:
        with pytest.raises(ts.InstabilityError, match=r"^replica 1: ") as caught:
            replicas.run(HEAT, 1)
        assert caught.value.replica == 1
        assert_same(replicas.state.replicas[2], expected.replicas[2])


@pytest.mark.full
@pytest.mark.portable
def test_each_relaxes_as_it_would_alone(double):
    options = {"cell": "axes", "move_spins": True, "pressure": 2, "torque_tolerance": 1e-4}
    with ts.Replicas(irons(), IRON) as replicas:
        results = replicas.minimize(**options)
        assert results.converged.all()
        for k, system in enumerate(irons()):
            with ts.Simulation(system, IRON) as sim:
                own = sim.minimize(**options)
                assert results.potential_energy[k] == pytest.approx(own.potential_energy, abs=1e-8 if double else 1e-2)
                if double:
                    assert results.steps[k] == own.steps
                    assert_allclose(replicas.state.positions[k], sim.state.positions, atol=1e-7)
        with pytest.warns(UserWarning, match="3 of 3 replicas fell short"):
            assert not replicas.minimize(1e-9, max_steps=2).converged.any()


FAMILIES = {
    "fields": (irons, lambda field: IRON + ts.Zeeman(field), lambda _: HEAT, [(0, 0, 50), (80, 0, 0), (0, -20, 5)]),
    "anisotropy and DMI": (
        irons,
        lambda _: IRON + ts.Anisotropy(0.01, axis=(1, 0, 0)) + ts.DMI("0.002", 2.7),
        heat,
        KELVINS,
    ),
    "variable lengths": (
        irons,
        lambda _: LONG_IRON,
        lambda kelvin: ts.Dynamics(1 * ts.fs, spin_bath=ts.LongitudinalLangevin(kelvin, rate=100)),
        KELVINS,
    ),
    "Monte Carlo": (irons, lambda _: IRON, ts.MonteCarlo, KELVINS),
    "Bussi and a barostat": (
        argons,
        lambda _: ARGON,
        lambda kelvin: ts.Dynamics(5 * ts.fs, ts.Bussi(kelvin), barostat=ts.Barostat(pressure=0.3, tau=0.5)),
        [20, 60, 150],
    ),
    "a box that outgrows its cells": (
        argons,
        lambda _: ARGON,
        lambda kelvin: ts.Dynamics(5 * ts.fs, ts.NoseHoover(kelvin, tau=0.2), deform=ts.Deform(rate={"yy": -0.6})),
        [20, 60, 150],
    ),
    "boxes of different kinds": (
        lambda: [warm_argon(), strained(warm_argon(), SHEAR), warm_argon((2, 4, 8))],
        lambda _: ARGON,
        lambda kelvin: ts.Dynamics(5 * ts.fs, ts.Langevin(kelvin)),
        [20, ts.Ramp(20, 200, duration=0.1), "50 + 100*t"],
    ),
    "a list of models": (
        argons,
        lambda depth: [*map(argon_of, depth)] if np.ndim(depth) else argon_of(depth),
        lambda _: ts.Dynamics(5 * ts.fs),
        [0.01, 0.02, 0.01],
    ),
}


def argon_of(depth):
    return ts.LennardJones(depth, 3.4, 7.5, shift=True)


@pytest.mark.full
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_follows_simulations(family):
    systems, model_at, dynamics_at, values = FAMILIES[family]
    assert_follows_simulations(systems(), model_at, dynamics_at, values, 40)


@pytest.mark.full
@pytest.mark.portable
def test_replicas_that_search_by_cells(double):
    assert_follows_simulations(irons(7), lambda _: IRON, heat, KELVINS, 20, double)


@pytest.mark.full
def test_the_magnetization_curve_is_that_of_monte_carlo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = runpy.run_path(Path(__file__).parents[2] / "demos" / "replicas" / "magnetization_curve.py")
    assert (tmp_path / "magnetization.png").stat().st_size
    for k in (0, 4, 15):  # where the lattice's motion matters little
        log = ts.Simulation(names["iron"], IRON, 1).run(ts.MonteCarlo(names["kelvins"][k]), 3000, every=10)
        sampled = log["magnetization_norm"][100:].mean()
        assert names["curve"].value[k] == pytest.approx(sampled, abs=0.1 if k == 15 else 0.04)


def three():
    return ts.Replicas(irons(), IRON)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ts.Replicas(irons()[0], IRON), r"must be a list, such as \[system\] \* 8"),
        (lambda: ts.Replicas([], IRON), "systems is empty"),
        (lambda: ts.Replicas([irons()[0], irons(5)[0]], IRON), r"systems\[1\] has 250 atoms, and the first 128"),
        (lambda: ts.Replicas(irons(), [IRON, IRON]), "models has 2 values, and there are 3 replicas"),
        (lambda: ts.Replicas(irons(), [IRON, IRON, LONG_IRON]), "same terms: model 2"),
        (lambda: ts.Replicas(irons(), IRON + ts.Zeeman(np.ones((2, 3)))), "field has 2 values, and there are 3"),
        (lambda: ts.Replicas([irons()[0]] * 128, IRON + ts.Zeeman(np.ones((128, 3)))), "replicas or for the atoms"),
        (lambda: ts.Replicas([irons()[0], irons()[1].replace(species="Cu")], IRON), "^replica 1: .*Cu"),
        (lambda: ts.Replicas([salt()] * 2, ts.Coulomb(8.0, method="pme")), "do not cover coulomb"),
        (lambda: ts.Replicas([irons(10)[0]] * 32_769, IRON), "can be 32,768 replicas"),
        (lambda: three().run(heat([1, 2]), 1), "temperature of Langevin has 2 values, and there are 3"),
        (lambda: three().run(heat([1, 2, -3]), 1), "temperature"),
        (lambda: three().run([HEAT] * 3, 1), "one Dynamics for all"),
        (lambda: three().run(ts.Dynamics(ts.fs, max_move=0.1), 1), "do not cover a dynamics with max_move"),
        (lambda: three().run(ts.Dynamics(ts.fs, electrons=ts.Electrons(300, cells=(1, 1, 1))), 1), "with electrons"),
        (lambda: three().run(HEAT, 1, outputs=[ts.Trajectory("a.extxyz", 1)]), "dict of lists by replica"),
        (lambda: three().run(HEAT, 1, outputs={0: [ts.Checkpoint("a.ckpt", 1)]}), "do not cover Checkpoint"),
        (lambda: three().draw_velocities([1, 2]), "temperature has 2 values"),
        (lambda: three().minimize(outputs=[]), "no option outputs"),
        (lambda: ts.Simulation(irons()[0], IRON).run(heat(KELVINS), 1), "list of temperatures is for Replicas"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ts.InputError, match=message):
        call()
