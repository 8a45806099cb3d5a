import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tests.cases import bits, free_atoms
from tisim.scenarios.solids import ARGON, warm_argon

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


def test_a_group_in_use_means_the_same_atoms_when_it_is_read():
    group, sim = ts.select(indices=[10, 11]), ts.Simulation(warm_argon(), MIXTURE)
    sim.transmute(ts.select(indices=[0]), "Ne")
    sim.run(ts.Dynamics(ts.fs, fixed=group), 1)
    sim.delete(ts.select(indices=range(3)))
    sim.run(sim.dynamics, 1)
    assert sim.state.ids[sim.state.of(group).indices].tolist() == [10, 11]
    assert sim.state.of(group).kinetic_energy == 0
    assert sim.state.of(ts.select(species="Ne")).count == 0


def test_reading_a_region_does_not_choose_its_atoms_for_a_later_dynamics():
    sphere, sim = ts.Sphere((5, 5, 5), 6), ts.Simulation(warm_argon(), ARGON)
    read = sim.state.of(sphere).indices
    sim.state.positions = sim.state.positions + 4
    expected = sphere.indices(sim.snapshot())
    sim.run(ts.Dynamics(ts.fs, fixed=sphere), 1)
    assert np.flatnonzero(~sim.state.velocities.any(axis=1)).tolist() == expected.tolist() != read.tolist()


def test_atoms_may_stray_into_two_baths_across_an_edit():
    inner, outer = ts.Sphere((5, 5, 5), 6, follow=True), ~ts.Sphere((5, 5, 5), 6)
    dynamics = ts.Dynamics(ts.fs, [ts.Langevin(50, group=inner), ts.Langevin(50, group=outer)])
    sim = ts.Simulation(warm_argon(), ARGON)
    sim.run(dynamics, 1)
    sim.state.positions = sim.state.positions + 4
    assert sim.state.of(inner & outer).count > 0
    assert sim.run(dynamics, 1)["step"][-1] == 2


def test_the_barostat_measures_a_new_material_afresh():
    dynamics = ts.Dynamics(2 * ts.fs, barostat=ts.Barostat(pressure=0, tau=0.1))
    with ts.Simulation(warm_argon(), ARGON) as sim:
        sim.run(dynamics, 3)
        sim.model = ARGON.replace(epsilon=0.7)
        system = sim.snapshot()
        volume = sim.run(dynamics, 5)["volume"][-1]
    assert volume == pytest.approx(
        ts.Simulation(system, ARGON.replace(epsilon=0.7)).run(dynamics, 5)["volume"][-1], rel=1e-12
    )


def test_freedoms_and_booked_energy_with_momentum():
    sim = ts.Simulation(warm_argon().replace(velocities=warm_argon().velocities + 2), ARGON)
    log = sim.run(ts.Dynamics(ts.fs, remove_momentum=True), 2)
    assert np.ptp(log["conserved_energy"]) < 1e-4 * np.ptp(log["total_energy"])
    sim.run(ts.Dynamics(ts.fs, ts.Bussi(50, group=ts.select(species="Ar"))), 0)
    assert sim.state.temperature == pytest.approx(2 * sim.state.kinetic_energy / (765 * ts.kB))
    sim.run(ts.Dynamics(ts.fs, fixed=ts.select(indices=range(128))), 0)
    sim.draw_velocities(50)
    assert np.abs(sim.state.momentum).max() < 1e-9
