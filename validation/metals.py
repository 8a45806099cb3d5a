"""The thermal expansion of copper, and a tensile test of aluminium, against LAMMPS with the same EAM files.

Run it from the repository's root, as `python -m validation.metals`.
"""

import sys
from typing import Any

import numpy as np

import tisim as ts
from tisim.benchmarks.peer import potentials_folder, start_lammps

COPPER, ALUMINIUM = potentials_folder() / "Cu_mishin1.eam.alloy", potentials_folder() / "Al_zhou.eam.alloy"
RATE, SETTLING_STEPS, EVERY = 0.01, 1500, 10


def lammps_crystal(element: str, a: float, repeat: int, temperature: float, dt: float) -> Any:
    lammps = start_lammps("-sf", "opt")
    lammps.commands_string(f"""
        units metal
        lattice fcc {a}
        region box block 0 {repeat} 0 {repeat} 0 {repeat}
        create_box 1 box
        create_atoms 1 box
        pair_style eam/alloy
        pair_coeff * * {COPPER if element == "Cu" else ALUMINIUM} {element}
        velocity all create {2 * temperature} 1
        neighbor 1.0 bin
        neigh_modify every 1 delay 0
        timestep {dt}
        fix move all npt temp {temperature} {temperature} 0.1 iso 0 0 0.5 drag 0.5
        run {SETTLING_STEPS}""")
    return lammps


def lammps_series(lammps: Any, formula: str, steps: int) -> Any:
    lammps.commands_string(f"variable value equal {formula}\nfix series all vector {EVERY} v_value\nrun {steps}")
    return np.array([lammps.extract_fix("series", 0, 1, row) for row in range(steps // EVERY + 1)])


def settled_crystal(element: str, a: float, repeat: int, temperature: float, dt: float) -> ts.Simulation:
    model = ts.EAM.from_file(COPPER if element == "Cu" else ALUMINIUM)
    sim = ts.Simulation(ts.crystal(element, "fcc", a=a, repeat=repeat), model, seed=1)
    sim.draw_velocities(2 * temperature)
    sim.run(
        ts.Dynamics(dt, ts.Bussi(temperature), barostat=ts.Barostat(pressure=0, tau=0.3)), SETTLING_STEPS, every=10**6
    )
    return sim


def expansion(steps: int, repeat: int = 5) -> tuple[float, float]:
    """tisim's and LAMMPS's linear coefficient between 300 and 900 K, in 1/K."""
    volumes = []
    for temperature in (300, 900):
        with settled_crystal("Cu", 3.615, repeat, temperature, 0.004) as sim:
            own = sim.run(sim.dynamics, steps, every=EVERY).mean("volume").value
        volumes.append(
            (own, lammps_series(lammps_crystal("Cu", 3.615, repeat, temperature, 0.004), "vol", steps).mean())
        )
    own, peer = (np.cbrt(np.divide(volumes[1], volumes[0])) - 1) / 600
    return own, peer


def tension(strain: float, repeat: int = 8, temperature: float = 100) -> tuple[Any, Any]:
    """tisim's and LAMMPS's slope (to 3% strain) and peak stress, in GPa, pulled along [100] with free sides."""
    dt = 0.004
    steps = round(strain / RATE / dt)
    with settled_crystal("Al", 4.08, repeat, temperature, dt) as sim:
        sides = ts.Barostat(pressure={"yy": 0, "zz": 0}, tau=0.05)
        pull = ts.Dynamics(dt, ts.Bussi(temperature), barostat=sides, deform=ts.Deform(rate={"xx": RATE}))
        own = sim.run(pull, steps, every=EVERY)["stress_xx"]
    lammps = lammps_crystal("Al", 4.08, repeat, temperature, dt)
    lammps.commands_string(f"""
        unfix move
        fix move all npt temp {temperature} {temperature} 0.1 y 0 0 0.5 z 0 0 0.5 drag 0.5
        fix pull all deform 1 x erate {RATE} remap x""")
    strains = np.linspace(0, strain, len(own))
    return tuple(
        np.array([np.polyfit(strains[strains <= 0.03], stress[strains <= 0.03], 1)[0], stress.max()])
        for stress in (own, lammps_series(lammps, "-pxx/1e4", steps))
    )


def main() -> bool:
    (own_slope, own_peak), (slope, peak) = tension(0.24)
    is_right = True
    for name, own, peer, tolerance in (
        ("copper: expansion (1e-6/K)", *np.multiply(expansion(8000), 1e6), 0.03),
        ("aluminium: slope (GPa)", own_slope, slope, 0.03),
        ("aluminium: peak (GPa)", own_peak, peak, 0.05),
    ):
        print(f"{name:30}{own:10.3f}   LAMMPS {peer:10.3f}{own / peer - 1:+8.1%}")
        is_right &= abs(own / peer - 1) < tolerance
    return is_right


if __name__ == "__main__":
    sys.exit(not main())
