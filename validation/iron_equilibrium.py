"""Equilibrium averages of magnetic iron against SPILADY's, with moving atoms (sldh) and on a rigid lattice (sdh).

Run it from the repository's root, as `python -m validation.iron_equilibrium`. It fails if any average is more than
four combined standard errors away.
"""

import csv
import math
import sys
from pathlib import Path
from typing import NamedTuple

import tisim as ts

REFERENCE = Path(__file__).parents[1] / "tests" / "data" / "spilady"
MOMENT, G = 2.2, 2.0023193
BLOCKS, DISCARDED = 14, 0.3


class Deviation(NamedTuple):
    mean: float
    reference: float
    sigmas: float


def reference_rows(mode: str) -> dict[float, dict[str, str]]:
    with (REFERENCE / f"equilibrium_{mode}.csv").open() as file:
        return {float(row["T"]): row for row in csv.DictReader(file)}


def compare(mode: str, temperature: float, duration: float) -> dict[str, Deviation]:
    iron = ts.crystal("Fe", "bcc", a=2.8665, repeat=6, moment=(0, 0, MOMENT), mass=55.847)
    thermostat = ts.Langevin(temperature, friction=10) if mode == "sldh" else None
    spin_bath = ts.SpinLangevin(temperature, alpha=0.05 * MOMENT / G)
    dynamics = ts.Dynamics(1 * ts.fs, thermostat, spin_bath, move_atoms=mode == "sldh")
    with ts.Simulation(iron, ts.EAM.builtin("Fe") + ts.Exchange.builtin("Fe"), seed=1) as sim:
        log = sim.run(dynamics, duration=duration, every=10)
    series = {
        "m": log["magnetization_norm"] / MOMENT,
        "magnetic_plus_offset": log["energy_exchange"] / len(iron),
        "T_spin": log["spin_temperature"],
    }
    if mode == "sldh":
        series |= {
            "lattice": log["energy_eam"] / len(iron),
            "T_lattice": log["temperature"],
            "pressure_GPa": log["pressure"],
        }
    reference, found = reference_rows(mode)[temperature], {}
    for name, values in series.items():
        length = int(len(values) * (1 - DISCARDED)) // BLOCKS
        means = values[-BLOCKS * length :].reshape(BLOCKS, length).mean(axis=1)
        error = math.hypot(means.std(ddof=1) / math.sqrt(BLOCKS), float(reference[f"{name}_err"]))
        found[name] = Deviation(means.mean(), float(reference[name]), (means.mean() - float(reference[name])) / error)
    return found


def main() -> bool:
    worst = 0.0
    for mode in ("sldh", "sdh"):
        for temperature in reference_rows(mode):
            for name, (mean, reference, sigmas) in compare(mode, temperature, duration=20.0).items():
                print(
                    f"{mode:5}{temperature:5.0f} K  {name:21}{mean:11.5f}{reference:11.5f}{sigmas:+6.1f} σ", flush=True
                )
                worst = max(worst, abs(sigmas))
    print(f"largest deviation: {worst:.1f} σ")
    return worst < 4


if __name__ == "__main__":
    sys.exit(not main())
