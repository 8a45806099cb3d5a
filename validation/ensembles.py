"""The mean and the width of the kinetic energy under each thermostat, and of the volume under the default barostat.

Run it from the repository's root, as `python -m validation.ensembles`. It fails if any is more than three standard
errors from its reference. The systems are small, so that a wrong count of freedoms would show.
"""

import math
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

import tisim as ts
from tisim.benchmarks.peer import start_lammps
from tisim.outputs.statistics import Estimate, estimate

LJ = ts.ReducedUnits()
KT, BLOCKS = 1.5, 40
TEMPERATURE = LJ.temperature(KT)
THERMOSTATS = {
    "Langevin": ts.Langevin(TEMPERATURE, friction=10),
    "Bussi": ts.Bussi(TEMPERATURE, tau=0.05),
    "NoseHoover": ts.NoseHoover(TEMPERATURE, tau=0.05),
}


class Comparison(NamedTuple):
    name: str
    found: Estimate
    expected: Estimate

    @property
    def sigmas(self) -> float:
        return (self.found.value - self.expected.value) / math.hypot(self.found.error, self.expected.error)


def mean_and_width(samples: Any) -> list[Estimate]:
    return [estimate(samples[len(samples) // 20 :], statistic, BLOCKS) for statistic in (np.mean, np.std)]


def compared(name: str, samples: Any, expected: list[Estimate]) -> list[Comparison]:
    found = mean_and_width(samples)
    return [Comparison(f"{name}, {what}", found[k], expected[k]) for k, what in enumerate(("mean", "width"))]


def of_gamma(shape: float, scale: float) -> list[Estimate]:
    return [Estimate(shape * scale, 0), Estimate(math.sqrt(shape) * scale, 0)]


def sampled(system: ts.System, model: ts.Term, dynamics: ts.Dynamics, steps: int) -> ts.Log:
    with ts.Simulation(system, model, seed=1) as sim:
        sim.draw_velocities(TEMPERATURE)
        return sim.run(dynamics, steps, every=25)


def kinetic_energy(name: str, steps: int) -> list[Comparison]:
    """32 atoms of a Lennard-Jones fluid, whose kinetic energy has a gamma distribution."""
    dynamics = ts.Dynamics(0.003, THERMOSTATS[name])
    log = sampled(LJ.crystal("fcc", density=0.4, repeat=2), LJ.lennard_jones(1.8, shift="force"), dynamics, steps)
    return compared(
        f"{name}: kinetic energy", log["kinetic_energy"], of_gamma((96 if name == "Langevin" else 93) / 2, KT)
    )


def ideal_volume(components: tuple[str, ...], steps: int) -> list[Comparison]:
    """32 atoms that do not interact, whose volume has a gamma distribution."""
    # One component relaxes the volume three times slower than all, and blocks must be longer than that.
    pressure, tau = LJ.pressure(0.15), 0.05 * (len(components) or 3)
    barostat = ts.Barostat(pressure=dict.fromkeys(components, pressure) or pressure, tau=tau)
    dynamics = ts.Dynamics(0.003, THERMOSTATS["Langevin"], barostat=barostat)
    log = sampled(LJ.crystal("fcc", density=0.1, repeat=2), ts.SoftHarmonic(0, 0.5), dynamics, steps)
    return compared(f"ideal gas, {' '.join(components) or 'even'}: volume", log["volume"], of_gamma(33, KT / 0.15))


def fluid_volume(steps: int) -> list[Comparison]:
    """256 atoms of a dense fluid, against LAMMPS's Nosé–Hoover barostat."""
    lammps = start_lammps()
    lammps.commands_string(f"""
        lattice fcc 0.7
        region box block 0 4 0 4 0 4
        create_box 1 box
        create_atoms 1 box
        mass 1 1
        pair_style lj/smooth/linear 2.2
        pair_coeff * * 1 1
        velocity all create {KT} 1
        neigh_modify every 1 delay 0
        timestep 0.003
        fix move all npt temp {KT} {KT} 0.2 iso 3 3 0.5 pchain 3
        variable volume equal vol
        fix volumes all vector 25 v_volume
        run {steps}""")
    reference = np.array([lammps.extract_fix("volumes", 0, 1, row) for row in range(steps // 25)])
    dynamics = ts.Dynamics(0.003, THERMOSTATS["Bussi"], barostat=ts.Barostat(pressure=LJ.pressure(3), tau=0.2))
    log = sampled(LJ.crystal("fcc", density=0.7, repeat=4), LJ.lennard_jones(2.2, shift="force"), dynamics, steps)
    return compared("dense fluid: volume", log["volume"], mean_and_width(reference))


def every_check(steps: int) -> Iterator[Callable[[], list[Comparison]]]:
    yield from (lambda name=name: kinetic_energy(name, steps) for name in THERMOSTATS)
    yield from (lambda components=components: ideal_volume(components, steps) for components in ((), ("zz",)))
    yield lambda: fluid_volume(steps // 2)


def main() -> bool:
    worst = 0.0
    for check in every_check(100_000):
        for one in check():
            print(f"{one.name:40}{one.found!s:>22}{one.expected!s:>22}{one.sigmas:+6.1f} σ", flush=True)
            worst = max(worst, abs(one.sigmas))
    print(f"largest deviation: {worst:.1f} σ")
    return worst < 3


if __name__ == "__main__":
    sys.exit(not main())
