"""Writes the samples of the present format. Those of a released format must never be written again."""

from pathlib import Path

import numpy as np

import tisim as ts
from tests.checkpoints.descriptions import model_and_dynamics
from tisim.checkpoints.container import FORMAT_VERSION
from tisim.scenarios.solids import HEAT, IRON, warm_iron

stem = Path(__file__).parent / f"format-{FORMAT_VERSION}"
ts.init("cpu", "mixed")
sim = ts.Simulation(warm_iron(), IRON, seed=11)
sim.run(HEAT, 20)
sim.save(f"{stem}.ckpt")
saved = {"saved_moments": sim.state.moments, "saved_energy": sim.state.potential_energy}
sim.run(HEAT, 5)
np.savez(f"{stem}.npz", positions=sim.state.positions, moments=sim.state.moments, **saved)

sim.model, dynamics = model_and_dynamics()
sim._session.use(dynamics)
sim.save(f"{stem}-descriptions.ckpt")
