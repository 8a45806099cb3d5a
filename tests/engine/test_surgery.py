import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tests.cases import ARGON, bits, free_atoms, warm_argon

VERLET = ts.Dynamics(5 * ts.fs)
MIXTURE = ts.LennardJones({"Ar": 0.01, "Ne": 0.003}, {"Ar": 3.4, "Ne": 2.8}, 7.5, mixing="lorentz-berthelot")


def insert(sim):
    sim.delete(ts.select(indices=[3]))
    sim.insert(ts.System("Ne", warm_argon().positions[3:4], velocities=(1, 2, 3)))


CHANGES = {
    "delete": lambda sim: sim.delete(ts.Sphere((0, 0, 0), 6)),
    "insert": insert,
    "transmute": lambda sim: sim.transmute(ts.select(indices=range(40)), "Ne"),
    "cutoff": lambda sim: setattr(sim, "model", sim.model.replace("lennard_jones", cutoff=6)),
    "terms": lambda sim: setattr(sim, "model", sim.model + ARGON - "lennard_jones"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_changed_simulation_equals_a_fresh_one(name):
    with ts.Simulation(warm_argon(), MIXTURE) as sim:
        sim.run(VERLET, 5)
        before = sim.state.potential_energy
        CHANGES[name](sim)
        assert sim.state.potential_energy != pytest.approx(before, rel=1e-4)
        system, model = sim.snapshot(), sim.model
        sim.run(VERLET, 5)
        assert (sim.state.step, sim.state.time) == (10, 0.05)
        expected = bits(sim)[1:]
    fresh = ts.Simulation(system, model)
    fresh.run(VERLET, 5)
    assert bits(fresh)[1:] == expected


def test_ids_noise_and_groups_stay_with_their_atoms():
    dynamics = ts.Dynamics(ts.fs, ts.Langevin(300, friction=50, group=ts.select(indices=[2, 5, 6])))
    with ts.Simulation(free_atoms(8), ARGON, seed=1) as sim:
        sim.run(dynamics, 10)
        expected = sim.state.velocities
    sim = ts.Simulation(free_atoms(8), ARGON, seed=1)
    sim.run(dynamics, 5)
    sim.delete(ts.select(indices=[0, 5]))
    sim.insert(ts.System("Fe", [(100, 100, 100)]))
    sim.run(dynamics, 5)
    assert sim.state.ids.tolist() == [1, 2, 3, 4, 6, 7, 8]
    assert_allclose(sim.state.velocities, [*expected[[1, 2, 3, 4, 6, 7]], (0, 0, 0)], rtol=1e-12)


def test_transmuting_takes_the_new_mass():
    sim = ts.Simulation(warm_argon(), ARGON)
    sim.transmute(ts.select(indices=[0]), "Ne")
    sim.transmute(ts.select(indices=[1]), "heavy", mass=100)
    sim.transmute(ts.select(indices=[2]), "heavy")
    assert_allclose(sim.snapshot().masses[:4], (20.18, 100, 100, 39.95), rtol=1e-3)


def test_excluded_pairs_stay_with_their_atoms():
    sim = ts.Simulation(ts.System("Ar", np.outer(range(4), (3.7, 0, 0))), ARGON + ts.Exclusions(pairs=[(0, 1), (2, 3)]))
    sim.delete(ts.select(indices=[0]))
    assert list(zip(*sim.pairs()[:2], strict=True)) == [(0, 1), (0, 2)]


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda sim: sim.delete(ts.select()), "leave no atoms"),
        (lambda sim: sim.delete([1, 2]), "must be a selection"),
        (lambda sim: sim.insert(ts.System("Xe", [(1, 1, 1)])), "no value for the species pair"),
        (lambda sim: sim.transmute(ts.select(), "Ne", mass=0), "mass"),
        (lambda sim: sim.model - "eam", "'lennard_jones', not 'eam'"),
    ],
)
def test_a_refused_change_loses_nothing(act, cause):
    sim = ts.Simulation(warm_argon(), MIXTURE)
    sim.run(VERLET, 2)
    before = bits(sim), sim.state.ids.tolist()
    with pytest.raises(ts.InputError, match=cause):
        act(sim)
    assert (bits(sim), sim.state.ids.tolist()) == before
