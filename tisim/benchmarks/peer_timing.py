"""Times LAMMPS on the same workloads and cores, in each of its settings. It too skips no list build."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tisim.benchmarks.peer import potentials_folder
from tisim.benchmarks.workloads import Case
from tisim.errors import TisimError
from tisim.forces.eam import iron
from tisim.kernels.terms.iron import BAND_ENERGY, MAGNETIC_ENERGY

_SETTLING_STEPS = 50

_CRYSTAL = """
region box block 0 {cells} 0 {cells} 0 {cells}
create_box 1 box
create_atoms 1 box
"""
_SCRIPTS = {
    "lj": f"""
units lj
lattice fcc 0.8442
{_CRYSTAL}
mass 1 1.0
velocity all create 1.44 1 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
fix move all nve
timestep 0.005
""",
    "eam": f"""
units metal
lattice fcc 3.615
{_CRYSTAL}
pair_style eam
pair_coeff 1 1 potential
velocity all create 1600 1 loop geom
fix move all nve
timestep 0.005
""",
    # Its exchange has another radial form, so it gets its own fit for iron, over the same neighbours.
    "spin": f"""
units metal
atom_style spin
atom_modify map array
lattice bcc 2.8665
{_CRYSTAL}
set group all spin/atom 2.2 0 0 1
pair_style hybrid/overlay eam/alloy spin/exchange 3.75
pair_coeff * * eam/alloy potential Fe
pair_coeff * * spin/exchange exchange 3.75 0.02726 0.2171 1.841 offset yes
velocity all create 600 1 loop geom
fix field all precession/spin zeeman 0 0 0 1
fix bath all langevin 300 300 0.1 1
fix spin_bath all langevin/spin 300 0.05 1
fix move all nve/spin lattice moving
timestep 0.001
""",
}
_SKINS = {"lj": (0.3, 0.45), "eam": (0.7, 1.0), "spin": (0.3, 0.5)}


def time_lammps(name: str, case: Case, cells: int, steps: int, cores: int) -> tuple[float, str]:
    """Atom-steps a second in the fastest setting, and that setting."""
    program = potentials_folder().parents[2] / "lmp"
    ranks = [str(Path(sys.prefix, "bin", "mpiexec")), "-n", str(cores), str(program), "-sf", "opt"]
    threads = [str(program), "-sf", "omp", "-pk", "omp", str(cores)]
    environment = os.environ | {"LD_LIBRARY_PATH": str(Path(sys.prefix, "lib")), "OMP_NUM_THREADS": "1"}
    speeds = {}
    with tempfile.TemporaryDirectory() as folder:
        potential = case.potential_file.read_bytes() if case.potential_file else _iron_table().encode()
        Path(folder, "potential").write_bytes(potential)
        for skin in _SKINS[name]:
            script = (
                _SCRIPTS[name].format(cells=cells) + f"neighbor {skin} bin\nneigh_modify every 1 delay 0 check yes\n"
            )
            Path(folder, "in").write_text(script + f"run {_SETTLING_STEPS}\nrun {steps}\n")
            for setting, command in ((f"opt, {cores} ranks", ranks), (f"omp, {cores} threads", threads)):
                done = subprocess.run(
                    [*command, "-in", "in"], cwd=folder, env=environment, capture_output=True, text=True, check=False
                )
                times = re.findall(r"^Loop time of (\S+)", done.stdout, re.MULTILINE)
                if done.returncode or len(times) != 2:
                    raise TisimError(f"LAMMPS ({setting}) failed: {(done.stdout + done.stderr).strip()[-300:]}")
                speeds[f"{setting}, skin {skin}"] = len(case.system) * steps / float(times[1])
    best = max(speeds, key=speeds.__getitem__)
    return speeds[best], best


def _iron_table(knots: int = 2000) -> str:
    """The built-in iron, less its core, as an eam.alloy file."""
    r, rho = np.linspace(0, iron.CUTOFF, knots), np.linspace(0, 3, knots)
    magnetic = MAGNETIC_ENERGY * (1 - np.sqrt(rho)) * np.log(np.maximum(2 - rho, 1))
    tables = [
        -BAND_ENERGY * np.sqrt(rho) - magnetic,
        iron.sum_of_cubes(iron.DENSITY_TERMS, r)[0],
        iron.sum_of_cubes(iron.PAIR_TERMS, r)[0] * r,
    ]
    header = f"\n\n\n1 Fe\n{knots} {rho[1]:.17g} {knots} {r[1]:.17g} {iron.CUTOFF}\n26 55.845 2.8665 bcc\n"
    return header + "".join(f"{value:.17g}\n" for value in np.concatenate(tables))
