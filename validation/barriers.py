"""The barrier to a vacancy's jump in iron, against LAMMPS's climbing-image band with the same EAM file.

Run it from the repository's root, as `python -m validation.barriers`. LAMMPS takes an MPI rank for each image.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import tisim as ts
from tisim.benchmarks.peer import potentials_folder
from validation import harness
from validation.statics import IRON

LATTICE_CONSTANT = 2.855325
TOLERANCE = 5 * ts.meV


def vacancy_jump(crystal: ts.System) -> list[ts.System]:
    """Before and after the first atom's neighbour has moved into its empty site; neither is relaxed."""
    before = crystal.translate((0.3, 0.3, 0.3)).cut(~ts.select(indices=0))
    site, positions = crystal.positions[0] + 0.3, before.positions.copy()
    positions[np.linalg.norm(positions - site, axis=1).argmin()] = site
    return [before, before.replace(positions=positions)]


def relaxed(systems: list[ts.System], model: ts.Model, **options: bool) -> list[ts.System]:
    with ts.Replicas(systems, model) as replicas:
        replicas.minimize(1e-4, **options)
        return replicas.snapshot()


def energies_in_lammps(ends: list[ts.System], images: int) -> np.ndarray:
    """It relaxes the ends by itself, within the band."""
    programs = Path(sys.executable).parent
    with tempfile.TemporaryDirectory() as folder:
        ts.write(Path(folder, "first.data"), ends[0])
        rows = [f"{k} {x} {y} {z}" for k, (x, y, z) in enumerate(ends[1].positions, start=1)]
        Path(folder, "last.txt").write_text("\n".join([str(len(rows)), *rows, ""]))
        Path(folder, "band.in").write_text(f"""
            units metal
            atom_modify map array sort 0 0
            read_data first.data
            pair_style eam/fs
            pair_coeff * * {potentials_folder() / IRON.file} Fe
            fix band all neb 1.0
            timestep 0.005
            min_style fire
            neb 0 1e-3 100 2000 100 final last.txt
        """)
        command = [programs / "mpiexec", "-n", str(images), programs / "lmp", "-partition", f"{images}x1"]
        subprocess.run([*command, "-in", "band.in", "-screen", "none"], cwd=folder, check=True, timeout=1800)
        last_row = Path(folder, "log.lammps").read_text().splitlines()[-1].split()
    return np.array(last_row[1 - 2 * images :: 2], float)


def check(options: argparse.Namespace) -> bool:
    ends = vacancy_jump(IRON.crystal(LATTICE_CONSTANT, options.cells))
    band = ts.neb(relaxed(ends, IRON.model), IRON.model, images=options.images)
    peer = energies_in_lammps(ends, options.images)
    print(f"converged in {band.steps} steps" if band.converged else "not converged")
    if options.plot:
        band.plot(options.plot)
    return band.converged and harness.all_within(
        {
            "energy before the jump (eV)": (band.energies[0], peer[0], TOLERANCE),
            "barrier (eV)": (band.barrier, peer.max() - peer[0], TOLERANCE),
        }
    )


if __name__ == "__main__":
    harness.run(check, __doc__, cells=(5, "along an edge"), images=(7, "with the ends"))
