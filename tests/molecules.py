"""Small molecular systems, and OpenMM's answers for them."""

import numpy as np
import pytest

import tisim as ts

KJ = ts.kJ_per_mol


def openmm_system(system):
    openmm = pytest.importorskip("openmm")
    theirs = openmm.System()
    for mass in system.masses:
        theirs.addParticle(mass)
    if system.box is not None:
        theirs.setDefaultPeriodicBoxVectors(*system.box / 10)
    return openmm, theirs


def openmm_answer(theirs, system):
    """The energy and the forces, in tisim's units."""
    import openmm

    context = openmm.Context(theirs, openmm.VerletIntegrator(1e-3), openmm.Platform.getPlatformByName("Reference"))
    context.setPositions(system.positions / 10)
    context.computeVirtualSites()
    state = context.getState(getEnergy=True, getForces=True)
    forces = state.getForces(asNumpy=True)._value * (KJ / 10) * (system.masses > 0)[:, None]
    return state.getPotentialEnergy()._value * KJ, forces


def assert_agrees(system, model, theirs, tolerance):
    energy, forces = openmm_answer(theirs, system)
    with ts.Simulation(system, model) as sim:
        assert sim.state.potential_energy == pytest.approx(energy, rel=tolerance)
        assert np.linalg.norm(sim.state.forces - forces) < tolerance * np.linalg.norm(forces)
