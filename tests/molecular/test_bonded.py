"""Bonded terms, restraints and virtual sites, against OpenMM and closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tests.molecules import KJ, assert_agrees, openmm_system
from tisim.scenarios.molecules import along_chain, bonded_terms, solution, waters, with_sites


@pytest.mark.portable
def test_bonded_terms_on_atoms_and_sites_equal_openmm(double):
    system, sites = with_sites(solution())
    sites = ts.Model(*(part for part in sites if isinstance(part, ts.VirtualSites)))
    model = bonded_terms(system)
    openmm, theirs = openmm_system(system)
    first = len(system) - 3
    theirs.setVirtualSite(first, openmm.ThreeParticleAverageSite(0, 1, 2, 0.5, 0.3, 0.2))
    theirs.setVirtualSite(first + 1, openmm.OutOfPlaneSite(3, 4, 5, 0.2, 0.1, 3))
    weights = (0.6, 0.4, 0, 0), (1, -1, 0, 0), (0, -1, 0.5, 0.5)
    theirs.setVirtualSite(first + 2, openmm.LocalCoordinatesSite((8, 7, 6, 5), *weights, (0.03, 0.02, 0.01)))

    bonds, angles, torsions = openmm.HarmonicBondForce(), openmm.HarmonicAngleForce(), openmm.PeriodicTorsionForce()
    rb, cmap = openmm.RBTorsionForce(), openmm.CMAPTorsionForce()
    impropers = openmm.CustomTorsionForce(f"{0.3 / KJ}*min(d, {2 * np.pi} - d)^2; d = abs(theta - 3)")
    for row, r0 in zip(model["bonds"].atoms.tolist(), model["bonds"].parameters["r0"], strict=True):
        bonds.addBond(*row, r0 / 10, 100 * 2 / KJ)
    for row in along_chain(3).tolist():
        angles.addAngle(*row, 2.0, 4 / KJ)
    for n, row in enumerate(along_chain(4).tolist(), 1):
        torsions.addTorsion(*row, n, 0.4, 0.1 / KJ)
        rb.addTorsion(*row, *np.arange(1, 7) * 0.02 / KJ)
        impropers.addTorsion(*row)
    for grid in model["cmap"].maps:
        cmap.addMap(len(grid), grid.T.ravel() / KJ)
    for which, row in zip(model["cmap"].which.tolist(), model["cmap"].atoms.tolist(), strict=True):
        cmap.addTorsion(which, *row)
    for force in (bonds, angles, torsions, rb, cmap, impropers):
        force.setUsesPeriodicBoundaryConditions(True)
        theirs.addForce(force)
    assert_agrees(system, model + sites, theirs, 1e-9 if double else 2e-5)


def test_straight_angles_and_dihedrals_stay_finite():
    system = ts.System("C", np.outer(np.arange(4), (1.5, 0, 0)))
    model = ts.Angles([(0, 1, 2)], k=4, theta0=2) + ts.Torsions([(0, 1, 2, 3)], k=1, n=2, phase=1)
    with ts.Simulation(system, model) as sim:
        assert sim.state.energies["angles"] == pytest.approx(2 * (np.pi - 2) ** 2)
        assert np.abs(sim.state.forces).max() < 10


def test_restraints_follow_the_box_and_can_be_weakened():
    reference = waters()
    oxygens, shifts = ts.select(species="O"), np.random.default_rng(0).normal(0, 9, reference.positions.shape)
    system = reference.replace(positions=1.1 * reference.positions + shifts, box=1.1 * reference.box)
    model = ts.Restraint(reference, k=2, group=oxygens, slack=3, axes="xz")
    model += ts.DistanceRestraint([ts.select(indices=[0, 3]), ts.select(indices=[1, 4])], k=3, r0=(1, 30), slack=0.5)
    stretches = np.maximum(np.linalg.norm(shifts[::3, ::2], axis=1) - 3, 0)
    vectors = system.positions[[0, 3]] - system.positions[[1, 4]]
    distances = np.linalg.norm(vectors - np.rint(vectors / system.box[0, 0]) * system.box[0, 0], axis=1)
    expected = [(stretches**2).sum(), 1.5 * ((np.abs(distances - (1, 30)) - 0.5) ** 2).sum()]
    with ts.Simulation(system, model) as sim:
        assert_allclose(list(sim.state.energies.values()), expected)
        sim.model = sim.model.replace("restraint", k=1).replace("distance_restraint", k=1.5)
        assert_allclose(list(sim.state.energies.values()), np.divide(expected, 2))
        sim.run(ts.Dynamics(0.1 * ts.fs, deform=ts.Deform(rate={"xx": 50})), 40)
        assert sim.state.box[0, 0] > 1.3 * reference.box[0, 0]
        assert_allclose(sim.state.forces, ts.Simulation(sim.snapshot(), sim.model).state.forces, atol=1e-9)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ts.Bonds([(0, 0)], k=1, r0=1), "different atoms"),
        (lambda: ts.Bonds([(0, 1.5)], k=1, r0=1), "must be indices"),
        (lambda: ts.Bonds([(0, 1)], k=1), "unknown name 'r0'"),
        (lambda: ts.Angles([(0, 1, 2)], k=[1, 2], theta0=1), r"k must have shape \(1,\)"),
        (lambda: ts.Simulation(waters(2), ts.Bonds([(0, 24)], k=1, r0=1)), "names atom 24"),
        (lambda: ts.CMAP([range(8)], [np.ones((3, 4))]), "square"),
        (lambda: ts.CMAP([range(8)], [np.ones((3, 3))], 1), "names map 1"),
        (lambda: ts.DistanceRestraint([(0, 1)], k=-1, r0=1), "k cannot be negative"),
        (lambda: ts.Simulation(waters(2), ts.Restraint(waters(3), k=1)), "reference has 81 atoms"),
        (lambda: ts.Simulation(waters(2), ts.Bonds([(0, 1)], k=1, r0=1)).delete(ts.select(indices=[5])), "by index"),
        (lambda: ts.VirtualSites.average([3], [(0, 1)], (0.5, 0.6)), "add up to 1"),
        (lambda: ts.Simulation(waters(2).replace(masses={"H": 0}), ts.Coulomb(3)), "no mass and is no virtual site"),
        (lambda: ts.Simulation(waters(2), ts.Coulomb(3) + ts.VirtualSites.average([1], [[0]], [1])), "must be zero"),
    ],
)
def test_refusals(make, cause):
    with pytest.raises(ts.InputError, match=cause):
        make()
