"""Lennard-Jones and Coulomb terms, against OpenMM, LAMMPS's closed forms and the Madelung constant."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tests.molecules import KJ, assert_agrees, openmm_system
from tisim.scenarios.molecules import (
    BETA,
    CHAIN,
    CUTOFF,
    EPSILON,
    GRID,
    SIGMA,
    lennard_jones,
    solution,
    types_of,
    waters,
)
from tisim.scenarios.solids import rattled, salt, strained
from tisim.units import COULOMB, GPA_PER_EV_A3

AMBER = ts.Exclusions(lj=(0, 0, 0.5), coulomb=(0, 0, 1 / 1.2))
TILT = np.array([[1, 0, 0], [0.2, 1, 0], [-0.1, 0.15, 1]])


def nonbonded_force(system, method, *, lj=1.0, charge=1.0):
    openmm, theirs = openmm_system(system)
    force = openmm.NonbondedForce()
    for q, kind in zip(system.charges, types_of(system), strict=True):
        force.addParticle(charge * q, SIGMA[kind] / 10, lj * EPSILON[kind] / KJ)
    force.createExceptionsFromBonds(system.bonds.tolist(), 1 / 1.2, 0.5)
    force.setNonbondedMethod(getattr(force, method))
    force.setCutoffDistance(CUTOFF / 10)
    force.setUseDispersionCorrection(False)
    theirs.addForce(force)
    return theirs, force


@pytest.mark.portable
@pytest.mark.parametrize("grid", [GRID, (101, 13, 100)])
def test_pme_with_a_net_charge_a_switch_and_a_tail_in_a_tilted_box(grid, double):
    system = strained(solution(), TILT)
    theirs, force = nonbonded_force(system, "PME")
    force.setPMEParameters(10 * BETA, *grid)
    force.setUseSwitchingFunction(True)
    force.setSwitchingDistance(0.6)
    force.setUseDispersionCorrection(True)
    model = lennard_jones(system, switch=6, tail=True) + ts.Coulomb(CUTOFF, beta=BETA, grid=grid) + AMBER
    assert_agrees(system, model, theirs, 1e-8 if double else 2e-5)


@pytest.mark.portable(costly=True)
def test_the_longest_axis_of_a_mesh(double):
    system = rattled(solution(), 0.1)  # on the lattice, the rounding of equal distances adds up
    theirs, force = nonbonded_force(system, "PME")
    force.setPMEParameters(10 * BETA, 1024, 9, 11)
    model = lennard_jones(system, switch=6) + ts.Coulomb(CUTOFF, beta=BETA, grid=(1024, 9, 11)) + AMBER
    force.setUseSwitchingFunction(True)
    force.setSwitchingDistance(0.6)
    assert_agrees(system, model, theirs, 1e-8 if double else 2e-5)


@pytest.mark.portable
def test_a_gpu_refuses_a_longer_axis():
    if ts.backend.current().arch == "cpu":
        pytest.skip("the CPU takes any")
    with pytest.raises(ts.BackendError, match="at most 1,024 points along an edge of the mesh, not 1,025"):
        ts.Simulation(solution(), ts.Coulomb(CUTOFF, beta=BETA, grid=(9, 1025, 9))).state.forces  # noqa: B018


def test_tables_and_the_grid_from_a_tolerance():
    system = solution()
    theirs, force = nonbonded_force(system, "PME")
    force.setPMEParameters(10 * np.sqrt(-np.log(2e-3)) / CUTOFF, 18, 18, 18)
    force.setUseDispersionCorrection(True)
    coulomb = ts.Coulomb(CUTOFF, tolerance=1e-3, evaluation="table")
    assert_agrees(system, lennard_jones(system, tail=True, evaluation="table") + coulomb + AMBER, theirs, 2e-5)


def test_reaction_field():
    system = waters()
    theirs, force = nonbonded_force(system, "CutoffPeriodic", lj=0)
    force.setReactionFieldDielectric(40)
    model = ts.Coulomb(CUTOFF, method="reaction-field", dielectric=40) + ts.Exclusions(coulomb=(0, 0, 0))
    assert_agrees(system, model, theirs, 1e-8)


def test_no_cutoff():
    system = solution().replace(box=None, periodic=False)
    model = lennard_jones(system, None) + ts.Coulomb(None) + AMBER
    assert_agrees(system, model, nonbonded_force(system, "NoCutoff")[0], 1e-8)


def test_a_list_of_all_pairs_follows_atoms_that_fly_apart():
    velocities = [(-300, 0, 0), (300, 0, 0)]
    system = ts.System(["O", "O"], [(0, 0, 0), (3, 0, 0)], charges=1, velocities=velocities)
    with ts.Simulation(system, ts.Coulomb(None)) as sim:
        energy = sim.state.total_energy
        sim.run(ts.Dynamics(0.5 * ts.fs), 400)
        distance = np.ptp(sim.state.positions[:, 0])
        assert distance > 120
        assert sim.state.potential_energy == pytest.approx(COULOMB / distance, rel=1e-10)
        assert sim.state.total_energy == pytest.approx(energy, rel=1e-4)


SCHEMES = {
    "energy": "(A/r^12 - B/r^6) * select(step(r - rs), (rc^2 - r^2)^2 * (rc^2 + 2*r^2 - 3*rs^2) / (rc^2 - rs^2)^3, 1)",
    "force": "select(step(r - rs), A*rc^6/(rc^6 - rs^6)*(1/r^6 - 1/rc^6)^2 - B*rc^3/(rc^3 - rs^3)*(1/r^3 - 1/rc^3)^2,"
    "A*(1/r^12 - 1/(rs*rc)^6) - B*(1/r^6 - 1/(rs*rc)^3))",
}


@pytest.mark.parametrize("scheme", SCHEMES)
def test_charmm_switches_with_shifted_coulomb_nbfix_and_tables_for_1_4_pairs(scheme):
    system, fix = solution(), (3.4, 0.9 * KJ)
    openmm, theirs = openmm_system(system)
    sigma, epsilon = np.add.outer(SIGMA, SIGMA) / 20, np.sqrt(np.outer(EPSILON, EPSILON)) / KJ
    sigma[0, 2] = sigma[2, 0] = fix[0] / 10
    epsilon[0, 2] = epsilon[2, 0] = fix[1] / KJ
    energy = (
        f"{SCHEMES[scheme]} + {COULOMB / KJ / 10!r} * qq * (1 - r^2/rc^2)^2 / r; rc=0.7; rs=0.2; A=4*e*s^12; B=4*e*s^6"
    )
    force = openmm.CustomNonbondedForce(f"{energy}; s=sigma(t1, t2); e=epsilon(t1, t2); qq=q1*q2")
    modified = openmm.CustomBondForce(energy)
    for name, table in (("sigma", sigma), ("epsilon", epsilon)):
        force.addTabulatedFunction(name, openmm.Discrete2DFunction(4, 4, table.ravel()))
    for name in ("t", "q"):
        force.addPerParticleParameter(name)
    for name in ("s", "e", "qq"):
        modified.addPerBondParameter(name)
    for row in zip(types_of(system), system.charges, strict=True):
        force.addParticle(row)
    for i in range(CHAIN - 3):
        modified.addBond(i, i + 3, [0.9 * sigma[2, 3], 0.3 * epsilon[2, 3], system.charges[[i, i + 3]].prod()])
    force.createExclusionsFromBonds(system.bonds.tolist(), 3)
    force.setNonbondedMethod(force.CutoffPeriodic)
    force.setCutoffDistance(0.7)
    theirs.addForce(force)
    theirs.addForce(modified)
    ours = lennard_jones(
        system, switch=2, scheme=scheme, nbfix={(2, 0): fix}, sigma14=0.9 * SIGMA, epsilon14=0.3 * EPSILON
    )
    model = ours + ts.Coulomb(CUTOFF, method="shifted") + ts.Exclusions(lj=(0, 0, 1), coulomb=(0, 0, 1))
    assert_agrees(system, model, theirs, 1e-9)


def test_madelung_energy_and_pressure_in_a_skewed_cell_of_two_ions():
    a = 5.64
    cell = a / 2 * np.array([[0, 1, 1], [1, 0, 1], [2, 2, 2]])  # a sum of the usual edges
    system = ts.System(["Na", "Cl"], [(0, 0, 0), (a / 2, 0, 0)], cell, charges=(1, -1))
    with ts.Simulation(system, ts.Coulomb(8, tolerance=1e-8, order=6)) as sim:
        energy = -1.747564594633 * COULOMB / (a / 2)
        assert sim.state.potential_energy == pytest.approx(energy, rel=1e-6)
        assert_allclose(sim.state.stress * system.volume / GPA_PER_EV_A3, -energy / 3 * np.eye(3), atol=1e-5)


def test_energy_depends_neither_on_the_splitting_nor_on_images():
    system = salt()
    system = system.replace(charges=system.charges + 0.02)
    moved = system.positions + np.random.default_rng(0).integers(-2, 3, (len(system), 3)) @ system.box
    energies = [
        ts.Simulation(one, ts.Coulomb(9, beta=beta, grid=80, order=6)).state.potential_energy
        for one, beta in ((system, 0.42), (system, 0.48), (system.replace(positions=moved), 0.48))
    ]
    assert energies[0] == pytest.approx(energies[1], rel=2e-7)
    assert energies[1] == pytest.approx(energies[2], rel=1e-12)


def test_fast_and_slow_parts():
    """The fast part is Coulomb's law less a smooth function, which a formula can give too."""
    system = salt()
    fast = ts.PairPotential("k*qi*qj * (1/r - (3 - r^2/c^2) / (2*c))", 9, k=COULOMB, c=9)
    expected = ts.Simulation(system, fast).state
    forces, stress = expected.forces, expected.stress
    with ts.Simulation(system, ts.Coulomb(9, beta=0.42, order=6)) as sim:
        whole = sim.state.forces
        assert_allclose(whole - sim.state.slow_forces, forces, atol=1e-10)
        assert_allclose(sim.state.stress - sim.state.slow_stress, stress, atol=1e-10)
        assert np.abs(sim.state.slow_forces).max() > 1e-3
        assert (sim.state.forces == whole).all()


def test_the_tail_pressure_makes_up_for_a_short_cutoff():
    """In a gas of ideal structure, a long cutoff needs little correction, and the two must agree."""
    positions = np.random.default_rng(0).uniform(0, 30, (2000, 3))
    system = ts.System("O", positions, 30)
    pressures = [
        ts.Simulation(system, ts.TypedLennardJones([0] * 2000, [[0]], [[50]], cutoff, tail=tail)).state.pressure
        for cutoff, tail in ((6, False), (6, True), (14, True))
    ]
    assert pressures[1] - pressures[0] == pytest.approx(pressures[2] - pressures[0], rel=0.02)


def test_the_checksum_finds_a_bond_that_the_list_has_lost():
    system = waters(8)
    positions = system.positions.copy()
    positions[4] += (12, 12, 12)
    with ts.Simulation(system.replace(positions=positions), lennard_jones(system) + AMBER) as sim:
        for _ in range(2):
            with pytest.raises(ts.InstabilityError, match=r"checksum.*atom 3 "):
                sim.state.forces  # noqa: B018


def test_molecules_that_the_boundary_splits_have_their_own_dipole_moment():
    whole = waters()
    split = whole.translate((1.5, 1.5, 1.5)).wrap()
    expected = whole.charges @ whole.positions
    assert np.abs(split.charges @ split.positions - expected).max() > 5
    assert_allclose(ts.Simulation(split, ts.Coulomb(7)).state.dipole_moment, expected, atol=1e-9)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ts.Coulomb(None, method="pme"), "needs a cutoff"),
        (lambda: ts.Coulomb(9, dielectric=4), "dielectric has no effect"),
        (lambda: ts.Coulomb(9, beta=3.1), "in 1/Å"),
        (lambda: ts.Coulomb(9, grid=(32, 32, 4)), "at least 5"),
        (lambda: ts.Coulomb(9, beta=0.3, grid=32, tolerance=1e-4), "tolerance has no effect"),
        (lambda: ts.Simulation(salt(), ts.Coulomb(9, grid=1024)), "beyond the limit"),
        (lambda: ts.Simulation(salt(), ts.Coulomb(None)), "must not be periodic"),
        (lambda: ts.Simulation(salt().replace(periodic=(True, True, False)), ts.Coulomb(9)), "every axis"),
        (lambda: ts.Simulation(salt(), ts.Coulomb(9) + ts.Coulomb(8)), "only one term with a mesh"),
        (lambda: ts.Simulation(salt(), ts.Coulomb(9) + ts.Exclusions(species=[("Cs", "Cs")])), "holds every pair"),
        (lambda: ts.Simulation(salt(), ts.Coulomb(12) + ts.Exclusions(pairs=[(0, 1)])), "half the box"),
        (lambda: ts.Simulation(salt(), lennard_jones(waters())), "types for 648 atoms"),
        (lambda: ts.TypedLennardJones([0, 2], np.eye(2), np.eye(2), 9), "names type 2"),
        (lambda: ts.TypedLennardJones([0], [[1, 2], [3, 4]], np.eye(2), 9), "symmetric"),
        (lambda: lennard_jones(waters(), scheme="force"), "needs switch="),
        (lambda: lennard_jones(waters(), scheme="force", switch=5, tail=True), "no tail"),
        (lambda: lennard_jones(waters(), nbfix={(0, 4): (1, 1)}), "names type 4"),
        (lambda: ts.Simulation(salt(), ts.DampedCoulomb(8)).run(ts.Dynamics(1e-3, slow_every=2), 1), "slow part"),
    ],
)
def test_refusals(make, cause):
    with pytest.raises(ts.InputError, match=cause):
        make()
