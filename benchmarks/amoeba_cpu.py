"""The AMOEBA workloads on one core, beside OpenMM's Reference platform, which is its only way to run them on a CPU.

Times are CPU seconds for an outer step of 2 fs. OpenMM takes minutes for each, so it gets only one after its first.
"""

import argparse
import time
from pathlib import Path

import tisim as ts
from tisim.benchmarks.protein import PROTEINS, Protein

OUTER_STEPS = 10


def seconds_in_tisim(protein: Protein, folder: Path) -> float:
    case = protein.workload.make(1, folder)
    steps = OUTER_STEPS * (protein.slow_every or 1)
    with ts.Simulation(case.system, case.model, seed=1) as sim:
        sim.draw_velocities(case.temperature)
        sim.run(case.dynamics, steps, every=2**40, progress=False)
        started = time.process_time()
        sim.run(case.dynamics, steps, every=2**40, progress=False)
        return (time.process_time() - started) / OUTER_STEPS


def seconds_in_openmm(protein: Protein, folder: Path) -> float:
    _context, integrator = protein.in_openmm(folder, "Reference", {})
    integrator.step(1)  # it also finds the forces of the start
    started = time.process_time()
    integrator.step(1)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("structures", type=Path, help="the folder that holds OpenMM's 5dfr_*.pdb")
    parser.add_argument("--precision", choices=("mixed", "double"), default="mixed")
    options = parser.parse_args()
    print(ts.init("cpu", options.precision, threads=1))
    print("| workload | atoms | tisim (s) | OpenMM (s) | ratio |\n|---|---|---|---|---|")
    for name in ("amoeba-gk", "amoeba-pme"):
        protein = PROTEINS[name]
        ours, theirs = seconds_in_tisim(protein, options.structures), seconds_in_openmm(protein, options.structures)
        print(f"| {name} | {protein.atoms:,} | {ours:.3g} | {theirs:.3g} | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
