"""Any two features either work together or are refused by name. A new option of a dynamics adds a row."""

import contextlib
import dataclasses
import itertools
from collections.abc import Callable

import numpy as np
import pytest

import tisim as ts
from tests.cases import bits
from tisim.scenarios import polarizable
from tisim.scenarios.solids import LONG_IRON, moving, rattled, warm_iron

pytestmark = [pytest.mark.full, pytest.mark.filterwarnings("ignore:there is a thermostat but no spin_bath")]

DT, STEPS = 1 * ts.fs, 6
SYSTEM = moving(warm_iron(), 9.0)
SYSTEM = SYSTEM.replace(velocities=SYSTEM.velocities + 0.5, charges=np.resize([0.2, -0.2], len(SYSTEM)))
SOME = [20, 21, 40]
TOP, FEW = ts.Block((None, None, 5), None), ts.select(indices=SOME)
COULOMB = ts.Coulomb(4.5, beta=0.7, grid=(12, 12, 12))
SITE = ts.System("Fe", [(0.0, 1.4, 1.4)], SYSTEM.box, masses=0)


@dataclasses.dataclass(frozen=True)
class Feature:
    """`holds(start, state)` is what it promises, whatever else goes on."""

    options: dict = dataclasses.field(default_factory=dict)
    parts: tuple = ()
    edit: Callable = lambda system: system
    holds: Callable = lambda start, state: True


def moves(start, state):
    """Apart from following the box."""
    return state.positions @ np.linalg.solve(state.box, start.box) - start.positions


def distance(positions):
    return np.linalg.norm(positions[0] - positions[1])


def near(value, expected=0, tolerance=1e-7):
    return np.abs(np.subtract(value, expected)).max() < tolerance


OF_DYNAMICS = {
    **{
        type(bath).__name__: Feature({"thermostat": bath})
        for bath in (
            ts.Langevin(900),
            ts.Bussi(900),
            ts.NoseHoover(900),
            ts.LocalLangevin(900, cells=2),
            ts.QuantumLangevin(50, hold=2 * DT, frequencies=9),
            ts.Quench(group=TOP),
        )
    },
    "follow": Feature(
        {"thermostat": ts.Langevin(ts.Ramp(50, 900, 9 * DT), group=ts.Sphere((2, 2, 2), 2, follow=True))}
    ),
    "SpinLangevin": Feature(
        {"spin_bath": ts.SpinLangevin(900)},
        holds=lambda start, state: near(np.linalg.norm(state.moments[TOP.mask(start)], axis=1), 2.2),
    ),
    "LongitudinalLangevin": Feature({"spin_bath": ts.LongitudinalLangevin(900, rate=30)}),
    "barostat": Feature(
        {"barostat": ts.Barostat(pressure={"xx": 30}, tau=0.1, modulus=170)},
        holds=lambda start, state: state.box[0, 0] < start.box[0, 0],
    ),
    "deform": Feature(
        {"deform": ts.Deform(rate={"yy": 2.0})},
        holds=lambda start, state: near(state.box[1, 1] / start.box[1, 1], 1 + 2 * state.time, 1e-4),
    ),
    "electrons": Feature({"electrons": ts.Electrons(900, cells=2)}),
    "stopping": Feature(
        {"stopping": ts.ElectronicStopping({"Fe": ([0, 100], [1, 9])}, threshold=1)},
        holds=lambda start, state: state.stopping_loss > 0,
    ),
    "fixed": Feature({"fixed": FEW}, holds=lambda start, state: near(moves(start, state)[SOME])),
    "pinned": Feature({"pinned": FEW}, holds=lambda start, state: near(state.moments[SOME], start.moments[SOME])),
    "move_atoms": Feature({"move_atoms": False}, holds=lambda start, state: near(moves(start, state)[:128])),
    "move_spins": Feature({"move_spins": False}, holds=lambda start, state: near(state.moments, start.moments)),
    "spin_substeps": Feature({"spin_substeps": 5}),
    "max_move": Feature(
        {"max_move": 0.004},
        holds=lambda start, state: np.linalg.norm(moves(start, state)[:128], axis=1).max() < 1.01 * STEPS * 0.004,
    ),
    "slow_every": Feature({"slow_every": 2}, (COULOMB,)),
    "remove_momentum": Feature({"remove_momentum": True}, holds=lambda start, state: near(state.momentum)),
}
OF_MODELS = {
    "Exclusions": Feature(parts=(ts.Exclusions(pairs=[(0, 1)]),)),
    "ExternalForce": Feature(parts=(ts.ExternalForce((0.1, 0.2, 0.3), group=FEW),)),
    "Restraint": Feature(parts=(ts.Restraint(rattled(SYSTEM), k=1, group=TOP),)),
    "Coulomb": Feature(parts=(COULOMB,)),
    "Constraints": Feature(
        parts=(ts.Constraints([(0, 1)], distance(SYSTEM.positions)),),
        holds=lambda start, state: near(distance(state.positions), distance(start.positions)),
    ),
    "VirtualSites": Feature(
        parts=(ts.VirtualSites.average([128], [(0, 2)], (0.5, 0.5)),),
        edit=lambda system: system.join(SITE),
        holds=lambda start, state: near(state.positions[128], state.positions[[0, 2]].mean(axis=0)),
    ),
    "periodic": Feature(edit=lambda system: system.replace(periodic=(True, True, False))),
}
FEATURES = OF_DYNAMICS | OF_MODELS


def set_up(*names, without=None):
    """One that is left out still narrows another bath's group, and brings any term that its option needs."""
    system, parts, given = SYSTEM, [], {}
    for name in names:
        feature = FEATURES[name]
        if name != without or feature.options:
            system, parts = feature.edit(system), [*parts, *feature.parts]
        for option, value in feature.options.items():
            given.setdefault(option, {})[name] = value
    options = {}
    for option, values in given.items():
        if len(values) > 1:
            options[option] = [
                bath for name, bath in zip(values, apart(*values.values()), strict=True) if name != without
            ]
        elif without not in values:
            [options[option]] = values.values()
    return system, ts.Model(LONG_IRON, *parts), ts.Dynamics(DT, **options)


def apart(first, second):
    return [
        dataclasses.replace(first, group=TOP),
        dataclasses.replace(second, group=~TOP if second.group in (None, TOP) else second.group),
    ]


def outcome(*names, without=None):
    system, model, dynamics = set_up(*names, without=without)
    with ts.Simulation(system, model, seed=1) as sim:
        sim.run(dynamics, STEPS, every=STEPS)
        assert [name for name in names if name != without and not FEATURES[name].holds(system, sim.state)] == []
        return np.concatenate([sim.state.positions[:128], sim.state.moments[:128], sim.state.forces[:128]])


THERMOSTATS = [name for name, feature in OF_DYNAMICS.items() if "thermostat" in feature.options]
SPIN_BATHS = ["SpinLangevin", "LongitudinalLangevin"]
REFUSED = {
    "move_atoms": [
        *THERMOSTATS,
        "barostat",
        "deform",
        "stopping",
        "fixed",
        "max_move",
        "slow_every",
        "remove_momentum",
    ],
    "move_spins": [*SPIN_BATHS, "pinned", "spin_substeps", "move_atoms"],
    "electrons": [*SPIN_BATHS, "Langevin", "Bussi", "NoseHoover", "LocalLangevin", "QuantumLangevin"],
    "max_move": ["QuantumLangevin", "slow_every"],
    "remove_momentum": ["fixed"],
    "Constraints": ["LocalLangevin", "QuantumLangevin", "Quench", "electrons", "stopping", "max_move"],
    "periodic": ["slow_every"],
    "replicas": ["electrons", "max_move", "slow_every", "Coulomb", "Constraints", "VirtualSites"],
}
PAIRS = [*itertools.combinations(OF_DYNAMICS, 2), *itertools.product(OF_DYNAMICS, OF_MODELS)]
PAIRS.remove(("slow_every", "Coulomb"))  # the first brings the second
PAIRS.remove(("move_atoms", "Constraints"))  # which then hold by themselves


def any_refusal(*pair):
    for name, other in (pair, pair[::-1]):
        if other in REFUSED.get(name, ()):
            return pytest.raises(ts.InputError, match=f"(?i){name}")
    return contextlib.nullcontext()


@pytest.mark.parametrize("pair", PAIRS, ids="+".join)
def test_both_act(pair):
    with any_refusal(*pair):
        both = outcome(*pair)
        assert [name for name in pair if near(both, outcome(*pair, without=name), 1e-12)] == []


@pytest.mark.parametrize("name", FEATURES)
def test_with_a_checkpoint(name, tmp_path):
    system, model, dynamics = set_up(name)
    with ts.Simulation(system, model, seed=1) as sim:
        sim.run(dynamics, 3)
        sim.save(tmp_path / "half.ckpt")
        sim.run(dynamics, 3)
        expected = bits(sim)
    with ts.Simulation.load(tmp_path / "half.ckpt") as sim:
        sim.run(sim.dynamics, 3)
        assert bits(sim) == expected


@pytest.mark.parametrize("name", FEATURES)
def test_with_replicas(name):
    system, model, dynamics = set_up(name)
    with any_refusal("replicas", name), ts.Replicas([system] * 2, model, seed=1) as replicas:
        replicas.run(dynamics, STEPS)
        found = replicas.snapshot()[1]
        with ts.Simulation(system, model, seed=replicas.seeds[1]) as sim:
            sim.run(dynamics, STEPS)
            assert near(found.positions, sim.state.positions) and near(found.moments, sim.state.moments)


@pytest.mark.parametrize("name", OF_MODELS)
def test_with_a_relaxation(name):
    system, model, _ = set_up(name)
    with ts.Simulation(system, model) as sim:
        assert sim.minimize(1e-2, fixed=ts.select(indices=[41]), move_spins=True, torque_tolerance=1e-2).converged
        assert FEATURES[name].holds(system, sim.state)
        assert np.abs(np.delete(sim.state.forces, [0, 1, 41], axis=0)).max() < 1e-2


@pytest.mark.parametrize("name", OF_MODELS)
def test_with_monte_carlo(name):
    system, model, _ = set_up(name)
    with ts.Simulation(system, model, seed=1) as sim:
        log = sim.run(ts.MonteCarlo(300), 300, every=1)
        assert FEATURES[name].holds(system, sim.state) and near(sim.state.positions[:128], SYSTEM.positions)
    assert log["spin_temperature"][50:].mean() == pytest.approx(300, rel=0.04)


@pytest.mark.parametrize(
    "name", ["Bussi", "NoseHoover", "Quench", "stopping", "fixed", "max_move", "remove_momentum", "Constraints"]
)
def test_with_multipoles(name):
    (model, system), feature = polarizable.in_solvent(), FEATURES[name]
    system, parts = moving(system, 30.0), [part.replace(lengths=distance(system.positions)) for part in feature.parts]
    options = feature.options
    if name == "stopping":
        options = {"stopping": ts.ElectronicStopping(dict.fromkeys(system.labels, ([0, 100], [1, 9])), threshold=1)}
    ends = []
    for extra, dynamics in (((), ts.Dynamics(DT / 5)), (parts, ts.Dynamics(DT / 5, **options))):
        with ts.Simulation(system, ts.Model(model, *extra), seed=1) as sim:
            sim.run(dynamics, STEPS)
            ends.append(sim.state.positions)
            held, forces = feature.holds(system, sim.state), sim.state.forces
    assert held and not near(*ends)
    with ts.Simulation(system.replace(positions=ends[1]), model) as sim:
        assert near(forces[2:], sim.state.forces[2:], 1e-5)
