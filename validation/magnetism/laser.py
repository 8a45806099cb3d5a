"""A laser pulse demagnetises iron. Its energy must be accounted for, and end where SPILADY's equilibrium puts it."""

import math
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

import tisim as ts
from validation.harness import BLUE, GREEN, GREY, ORANGE, all_within, panels, run
from validation.spilady import IRON, MOMENT, iron, reference_rows

START, CUBES, CELLS, BETA = 300.0, 4, 8, 2e-4
POWER, DEPTH, CENTRE, WIDTH = 2.5, 150.0, 0.3, 0.05  # eV/ps an atom, Å, ps, ps
DURATION, SETTLED = 6.0, 4.0
TEMPERATURES = {"electrons": "electron_temperature", "spins": "spin_temperature", "lattice": "temperature"}


def absorbed(thickness: float) -> float:
    """In eV an atom."""
    return POWER * WIDTH * math.sqrt(math.pi) * -math.expm1(-thickness / DEPTH) * DEPTH / thickness


def equilibrium_after(heat: float) -> tuple[float, float]:
    """The temperature and the magnetisation, from the reference's Monte Carlo energies."""
    rows = reference_rows("equilibrium_sldh").values()
    kelvin, lattice, magnetic, m = (
        np.array([row[name] for row in rows]) for name in ("T", "mc_lattice", "mc_magnetic_plus_offset", "mc_m")
    )
    energies = lattice + magnetic + 1.5 * ts.kB * kelvin + 3 * ts.kB / BETA * np.log(np.cosh(BETA * kelvin))
    final = np.interp(np.interp(START, kelvin, energies) + heat, energies, kelvin)
    return float(final), float(np.interp(final, kelvin, m))


def order_in_cubes(state: ts.State) -> float:
    """M/M(0) in parts of the reference's size. The whole bar's is lower, and noisy, through a few slow magnons."""
    return float(np.linalg.norm(state.moments.reshape(CUBES, -1, 3).mean(axis=1), axis=1).mean() / MOMENT)


def draw(path: Path, log: Any, atoms: int, kelvin: float, m: float) -> None:
    time = log["time"] - log["time"][0]
    with panels(path, 3) as (left, middle, right):
        for (label, column), colour in zip(TEMPERATURES.items(), (ORANGE, BLUE, GREEN), strict=True):
            left.plot(time, log[column], color=colour, lw=1, label=label)
        middle.plot(time, log["m"], color=BLUE, lw=1)
        for axes, level in ((left, kelvin), (middle, m)):
            axes.axhline(level, color=GREY, lw=0.8, ls="--", label="equilibrium")
        for label, energies, colour in (
            ("all", log["total_energy"], "black"),
            ("electrons", log["electron_energy"], ORANGE),
            ("spins", log["energy_exchange"], BLUE),
            ("lattice", log["energy_eam"] + log["kinetic_energy"], GREEN),
        ):
            right.plot(time, (energies - energies[0]) / atoms / ts.meV, color=colour, lw=1, label=label)
        for axes, label in ((left, "temperature (K)"), (middle, "M / M(0)"), (right, "energy gained (meV an atom)")):
            axes.set(xlabel="time (ps)", ylabel=label)
        left.legend()
        right.legend(ncols=2, loc=(0.2, 0.68), columnspacing=1, handlelength=1.2)


def check(options: Namespace) -> bool:
    system = iron(6).repeat((1, 1, CUBES))
    with ts.Simulation(system, IRON, seed=1) as sim:
        sim.run(ts.Dynamics(1 * ts.fs, ts.Langevin(START, friction=10), ts.SpinLangevin(START, alpha=0.1)), 1000)
        pulse = f"{POWER} * exp(-z/{DEPTH} - ((t - {sim.state.time + CENTRE})/{WIDTH})^2)"
        electrons = ts.Electrons(START, cells=(1, 1, CELLS), source=pulse, beta=BETA)
        dynamics = ts.Dynamics(1 * ts.fs, electrons=electrons)
        log = sim.run(dynamics, duration=DURATION, every=10, record={"m": order_in_cubes})
    heat, time = absorbed(system.box[2, 2]), log["time"] - log["time"][0]
    kelvin, m = equilibrium_after(heat)
    for name, column in TEMPERATURES.items():
        print(f"{name} peak at {log[column].max():.0f} K after {time[log[column].argmax()]:.2f} ps")
    lowest = log["m"].argmin()
    print(f"M/M(0) falls to {log['m'][lowest]:.3f} after {time[lowest]:.2f} ps")
    if options.plot:
        draw(options.plot, log, len(system), kelvin, m)
    gained = (log["total_energy"][-1] - log["total_energy"][0]) / len(system)
    return all_within(
        {
            "energy gained (eV an atom)": (gained, heat, 0.002 * heat),
            "range of the energy less the source's": (np.ptp(log["conserved_energy"]) / len(system), 0, 0.002 * heat),
            **{
                f"final temperature of the {name} (K)": (log.mean(column, discard=SETTLED).value, kelvin, 0.03 * kelvin)
                for name, column in TEMPERATURES.items()
            },
            "final M/M(0)": (log.mean("m", discard=SETTLED).value, m, 0.02),
        }
    )


if __name__ == "__main__":
    run(check, __doc__)
