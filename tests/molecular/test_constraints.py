"""Motion with constraints, virtual sites and multiple time steps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tests.cases import bits
from tests.molecules import KJ, openmm_system
from tisim.scenarios.molecules import CHAIN, rigid_water, solution, solution_model, waters, with_sites

FS = ts.fs


def whole_case():
    system, sites = with_sites(solution())
    return system, solution_model(system) + sites


def length_errors(sim):
    parts = [part for part in sim.model if isinstance(part, ts.Constraints)]
    pairs, lengths = (np.concatenate([getattr(part, name) for part in parts]) for name in ("pairs", "lengths"))
    return np.abs(np.linalg.norm(np.subtract(*sim.state.positions[pairs.T]), axis=1) - lengths)


@pytest.fixture(scope="module")
def warm():
    system, model = whole_case()
    with ts.Simulation(system, model, seed=1) as sim:
        assert sim.minimize(0.3).converged
        assert length_errors(sim).max() < 1e-5
        sim.draw_velocities(300)
        assert sim.state.temperature == pytest.approx(300, rel=1e-5)
        return sim.snapshot(), model


@pytest.mark.portable(costly=True)
def test_lengths_sites_and_energy_hold(warm, double):
    with ts.Simulation(*warm) as sim:
        log = sim.run(ts.Dynamics(1 * FS), 100 if double else 20, every=10)
        assert length_errors(sim).max() < (1e-10 if double else 3e-6)
        assert np.ptp(log["total_energy"]) < 0.01 * np.ptp(log["kinetic_energy"])
        positions = sim.state.positions
        assert_allclose(positions[-3], (0.5, 0.3, 0.2) @ positions[:3], atol=1e-5)
        assert not sim.state.velocities[-3:].any()
        assert sim.verify()
        waters = (len(positions) - CHAIN - 3) // 3
        assert sim.state.temperature * (6 * waters + 3 * CHAIN - 5 - 3) * ts.kB / 2 == pytest.approx(
            sim.state.kinetic_energy
        )


def test_rigid_molecules_move_as_in_openmm():
    """Its leapfrog makes the same positions as RATTLE, from velocities half a kick back."""
    system = solution()
    lengths = np.linalg.norm(np.diff(system.positions[:CHAIN], axis=0), axis=1)
    links = np.array([(0, 1), (1, 2), (2, 3), (3, 4), (5, 6), (6, 7)])
    pairs = np.random.default_rng(0).permutation(len(system))[:600].reshape(-1, 2)
    model = ts.Bonds(pairs, k=0.05, r0=3) + rigid_water(system) + ts.Constraints(links, lengths[links[:, 0]])
    system = system.replace(box=None, periodic=False)
    openmm, theirs = openmm_system(system)
    springs = openmm.HarmonicBondForce()
    for pair in pairs.tolist():
        springs.addBond(*pair, 0.3, 5 / KJ)
    theirs.addForce(springs)
    for part in list(model)[1:]:
        for pair, length in zip(part.pairs.tolist(), part.lengths, strict=True):
            theirs.addConstraint(*pair, length / 10)
    integrator = openmm.VerletIntegrator(2 * FS)
    integrator.setConstraintTolerance(1e-12)
    context = openmm.Context(theirs, integrator, openmm.Platform.getPlatformByName("Reference"))
    context.setPositions(system.positions / 10)
    with ts.Simulation(system, model, seed=1) as sim:
        sim.draw_velocities(300)
        kick = sim.state.forces / system.masses[:, None] * FS / ts.units.EV_PER_U_A2_PS2
        context.setVelocities((sim.state.velocities - kick) / 10)
        sim.run(ts.Dynamics(2 * FS), 50)
        integrator.step(50)
        expected = context.getState(getPositions=True).getPositions(asNumpy=True)._value * 10
        assert np.abs(expected - system.positions).max() > 3
        assert_allclose(sim.state.positions, expected, atol=1e-6)


def test_multiple_time_steps_conserve_energy_and_follow_the_plain_ones(warm):
    ends = []
    for every in (None, 3):
        with ts.Simulation(*warm) as sim:
            log = sim.run(ts.Dynamics(1 * FS, slow_every=every), 60, every=6)
            ends.append(sim.state.positions)
            assert np.ptp(log["total_energy"]) < 0.01 * np.ptp(log["kinetic_energy"])
    assert 1e-6 < np.abs(ends[0] - ends[1]).max() < 0.02


@pytest.mark.parametrize("bath", [ts.Langevin(300, friction=20), ts.Bussi(300, tau=0.02)])
def test_an_ideal_gas_of_rigid_molecules_takes_the_temperature_and_the_volume(bath):
    """Were the pressure that of atoms, or the freedoms miscounted, the volume would be far off."""
    system = waters(4, 12.0)
    model = ts.Bonds([(0, 1)], k=0, r0=1) + rigid_water(system)
    pressure = 64 * ts.kB * 300 / system.volume * ts.units.GPA_PER_EV_A3
    with ts.Simulation(system, model, seed=2) as sim:
        sim.draw_velocities(300)
        barostat = ts.Barostat(pressure=pressure, tau=0.1, modulus=pressure)
        log = sim.run(ts.Dynamics(4 * FS, bath, barostat=barostat), 6000, every=20)
        assert length_errors(sim).max() < 1e-9
    assert log["temperature"].mean() == pytest.approx(300, rel=0.02)
    if isinstance(bath, ts.Langevin):  # without collisions, nothing else shares energy between moving and turning
        assert log["volume"].mean() == pytest.approx(system.volume * 65 / 64, rel=0.05)
    assert log["pressure"].mean() == pytest.approx(pressure, rel=0.05)


def test_reading_and_saving_change_nothing(warm, tmp_path):
    dynamics = ts.Dynamics(2 * FS, ts.Langevin(300), barostat=ts.Barostat(pressure=0, tau=0.5), slow_every=2)
    with ts.Simulation(*warm, seed=1) as sim:
        sim.run(dynamics, 60, every=60)
        expected = bits(sim)
    with ts.Simulation(*warm, seed=1) as sim:
        sim.run(dynamics, 37, every=5, record={"slow": lambda state: state.slow_stress[0, 0]})
        sim.save(tmp_path / "a.ckpt")
    with ts.Simulation.load(tmp_path / "a.ckpt") as sim:
        sim.run(dynamics, 23)
        assert bits(sim) == expected


def test_fixed_atoms_anchor_their_constraints(warm):
    with ts.Simulation(*warm) as sim:
        fixed = ts.select(indices=[0, 1, CHAIN, CHAIN + 4])
        sim.run(ts.Dynamics(1 * FS, fixed=fixed), 30)
        assert_allclose(sim.state.positions[fixed.mask(warm[0])], warm[0].positions[fixed.mask(warm[0])], atol=1e-9)
        assert length_errors(sim).max() < 1e-10


@pytest.mark.portable
def test_free_rigid_molecules_keep_their_shape_and_energy(double):
    system = waters(2, 12.0)
    pairs = np.delete(rigid_water(system).pairs, 2, axis=0)  # the first is left to SHAKE
    lengths = np.linalg.norm(np.subtract(*system.positions[pairs.T]), axis=1)
    with ts.Simulation(system, ts.Bonds([(0, 1)], k=0, r0=1) + ts.Constraints(pairs, lengths), seed=1) as sim:
        sim.draw_velocities(300)
        log = sim.run(ts.Dynamics(2 * FS), 30, every=30)
        assert np.abs(sim.state.positions - system.positions).max() > 0.5
        assert length_errors(sim).max() < (1e-10 if double else 3e-6)
    assert_allclose(log["kinetic_energy"], (3 * 24 - len(pairs)) * ts.kB * 300 / 2, rtol=1e-3)


def test_lengths_that_cannot_be_met_are_reported():
    system = waters(2, 12.0)
    model = ts.Bonds([(0, 1)], k=0, r0=1) + ts.Constraints([(3, 4), (3, 5), (4, 5)], [1, 1.1, 3])
    with pytest.raises(ts.InstabilityError, match="constraints around atom 3"):
        ts.Simulation(system, model).run(ts.Dynamics(FS), 1)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_move": 0.1}, "combine with max_move"),
        ({"thermostat": ts.LocalLangevin(300, cells=1)}, "combine with LocalLangevin"),
        ({"fixed": ts.Fixed(ts.select(indices=[1]), axes="z")}, "only along all its axes"),
        ({"fixed": ts.select(indices=[1]), "barostat": ts.Barostat(pressure=0, tau=1)}, "use a Restraint"),
    ],
)
def test_refusals(options, cause):
    system = waters()
    with pytest.raises(ts.InputError, match=cause):
        ts.Simulation(system, ts.Coulomb(7) + rigid_water(system)).run(ts.Dynamics(FS, **options), 1)
