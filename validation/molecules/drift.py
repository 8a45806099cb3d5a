"""The drift of the energy without a bath, in kT for each degree of freedom and ns, with OpenMM's beside it.

The cases are dhfr (amber14 with PME and constraints, at 2 fs), and amoeba-gk and amoeba-pme (at 0.5 fs).
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import tisim as ts
from tisim import checks
from tisim.checks import Floats
from tisim.importers.openmm_files import Files
from validation.harness import all_within, run
from validation.molecules import peer

TEMPERATURE, ROWS, SETTLING_STEPS = 300, 200, 4000
_FLEXIBLE = {"constraints": None, "rigidWater": False}
# The force field, its options, the step, the length of a run, and the limit.
CASES: dict[str, tuple[str, dict[str, Any], float, float, float]] = {
    "dhfr": ("amber14", {"nonbondedMethod": "PME", "nonbondedCutoff": 9, "constraints": "HBonds"}, 2, 1000, 5e-4),
    "amoeba-gk": ("amoeba2018_gk", {"nonbondedMethod": "NoCutoff", **_FLEXIBLE}, 0.5, 50, 0.01),
    "amoeba-pme": (
        "amoeba2018",
        {"nonbondedMethod": "PME", "nonbondedCutoff": 7, "vdwCutoff": 9, **_FLEXIBLE},
        0.5,
        50,
        0.01,
    ),
}


def check(options: argparse.Namespace) -> bool:
    force_field, settings, femtoseconds, length, limit = CASES[checks.one_of("--case", options.case, CASES)]
    with tempfile.TemporaryDirectory() as scratch:
        files, path = Files(Path(scratch)), Path(options.structure)
        atoms = files.coordinates(path, for_amber=False)
        theirs = files.parameterized(path, files.force_field([force_field]), atoms.topology, **settings)
    system, model = ts.from_openmm(theirs, atoms.positions, topology=atoms.topology)
    dt = femtoseconds * ts.fs
    every = max(1, round((options.duration or length) / dt / ROWS))
    freedoms = 3 * len(system) - theirs.getNumConstraints() - 3

    def drift(energies: Floats) -> float:
        slope = np.polyfit(np.arange(len(energies)) * every * dt / ts.ns, energies, 1)[0]
        return float(slope / (ts.kB * TEMPERATURE * freedoms))

    ours, reference = [], []
    for seed in range(options.seed, options.seed + options.runs):
        with ts.Simulation(system, model, seed=seed) as sim:
            sim.draw_velocities(TEMPERATURE)
            sim.run(ts.Dynamics(dt, ts.Langevin(TEMPERATURE, friction=10)), SETTLING_STEPS, every=SETTLING_STEPS)
            start = sim.snapshot()
            ours.append(drift(sim.run(ts.Dynamics(dt), ROWS * every, every=every)["total_energy"][2:]))
        print(f"seed {seed}: tisim {ours[-1]:.2g}")
        if len(ours) <= options.peer_runs:
            reference.append(drift(peer.total_energies(theirs, start, dt, ROWS * every, every)))
            print(f"seed {seed}: OpenMM {reference[-1]:.2g}")
    if reference and options.case != "dhfr":
        limit = max(limit, 2 * abs(float(np.mean(reference))))
    return all_within({"mean drift": (float(np.mean(ours)), 0, limit)})


if __name__ == "__main__":
    run(
        check,
        __doc__,
        case=("dhfr", "which"),
        structure=("5dfr_solv-cube_equil.pdb", "its PDB file"),
        duration=(0.0, "of a run, in ps; 0 means 1,000 for dhfr and 50 for the others"),
        seed=(0, "of the first run"),
        runs=(3, "how many"),
        peer_runs=(3, "how many of them OpenMM repeats"),
    )
