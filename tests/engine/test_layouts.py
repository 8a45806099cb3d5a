"""The loops that are particular to one kind of device, each against the plain ones."""

import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tisim.fields import layout
from tisim.scenarios.solids import IRON, moving, warm_iron
from tisim.scenarios.terms import TERMS


@pytest.mark.parametrize("name", ["eam from formulas", "eam alloy", "iron"])
def test_batches_push_as_reports_say(name):
    """A step's forces come from the vectorised loop, and a report's from a scalar one."""
    model, system = TERMS[name]()
    system = system.repeat(2).replace(velocities=(0, 0, 0))  # a thin box has no batches
    with ts.Simulation(system, model) as sim:
        before = sim.state.forces
        sim.run(ts.Dynamics(1e-3 * ts.fs, move_spins=False), 1)
        mean_force = (before + sim.state.forces) / 2
        expected = mean_force / system.masses[:, None] * 1e-3 * ts.fs / ts.units.EV_PER_U_A2_PS2
        assert_allclose(sim.state.velocities, expected, rtol=0, atol=1e-11 * np.abs(expected).max())


def test_a_small_magnet_steps_alike_when_laid_out_for_a_gpu(monkeypatch):
    """These steps are so long that they need more rounds than the joined kernel holds."""
    dynamics = ts.Dynamics(2 * ts.fs, ts.Langevin(600), ts.SpinLangevin(600, alpha=0.1))

    def stepped():
        with ts.Simulation(moving(warm_iron(), 14.0), IRON, seed=3) as sim, ts.Profile() as profile:
            sim.run(dynamics, 12, every=12)
            return sim.state.positions, sim.state.moments, set(profile.families)

    positions, moments, _ = stepped()
    of_gpu = dataclasses.replace(layout.layout_for("vulkan", 32768), ask_first=True)
    monkeypatch.setattr(layout, "layout_for", lambda *_: of_gpu)
    joined_positions, joined_moments, families = stepped()
    assert families >= {"forces, motion and spins", "spins"}
    assert_allclose(joined_positions, positions, rtol=0, atol=1e-11)
    assert_allclose(joined_moments, moments, rtol=0, atol=1e-9)
