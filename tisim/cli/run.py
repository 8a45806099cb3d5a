"""Run dynamics, and leave a log, a trajectory and a plot.

With a structure and an EAM file this is molecular dynamics at the given temperature. Without a potential the structure
must be iron, which gets the built-in model, with precessing spins if it has moments. With no structure, a crystal of
magnetic iron is heated from rest.
"""

import argparse
import itertools
import warnings
from pathlib import Path

import tisim as ts
from tisim import checks
from tisim.cli.device_options import add_device_options, start_backend
from tisim.system import element_of

_IRON_TEMPERATURE = 1000.0  # K
_IRON_CELLS = {"cpu": 8, "gpu": 20}
_FRICTION, _ALPHA = 5.0, 0.05
_ROWS, _FRAMES = 200, 10
_FILES = ("log.csv", "trajectory.extxyz", "plot.png")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("structure", nargs="?", type=Path, metavar="STRUCTURE", help="a LAMMPS data or extxyz file")
    parser.add_argument("--potential", type=Path, metavar="FILE", help="an eam, eam.alloy or eam.fs file")
    parser.add_argument("--species", nargs="+", metavar="NAME", help="of each atom type, if the file does not tell")
    parser.add_argument("--atom-style", metavar="STYLE", help="of a data file, if it does not tell")
    parser.add_argument(
        "--temperature",
        type=float,
        metavar="K",
        help=f"of the baths; without it a structure has none, and the built-in iron {_IRON_TEMPERATURE:g} K",
    )
    parser.add_argument("--steps", type=int, default=4000, metavar="N", help="default: 4000")
    parser.add_argument("--dt", type=float, default=1.0, metavar="FS", help="the time step in fs; default: 1")
    parser.add_argument(
        "--every", type=int, metavar="N", help=f"steps between rows and frames; default: {_ROWS} rows, {_FRAMES} frames"
    )
    parser.add_argument("--seed", type=int, metavar="N", help="default: a fresh one, which is printed")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: tisim-run, numbered if that exists")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier run's files in DIR")
    add_device_options(parser)


def main(options: argparse.Namespace) -> None:
    steps = checks.integer("--steps", options.steps)
    every = None if options.every is None else checks.integer("--every", options.every, at_least=1)
    folder = _folder(options.out, overwrite=options.overwrite)
    backend = start_backend(options)
    sim, dynamics = _set_up(options, backend)
    print(f"{len(sim.snapshot()):,} atoms, {sim.model!r}, on {backend}; seed {sim.seed}", flush=True)

    folder.mkdir(parents=True, exist_ok=True)
    log_path, trajectory_path, plot_path = (folder / name for name in _FILES)
    row_steps = every or max(1, steps // _ROWS)
    rows = ts.LogFile(log_path, row_steps, overwrite=options.overwrite)
    frames = ts.Trajectory(
        trajectory_path, every or row_steps * max(1, steps // row_steps // _FRAMES), overwrite=options.overwrite
    )
    log = sim.run(dynamics, steps, every=row_steps, outputs=[rows, frames])
    rows.write(sim.state)
    frames.write(sim.state)

    summary = f"after {sim.state.time:g} ps: {sim.state.temperature:.0f} K"
    if sim.model.magnetic:
        log.plot("temperature", "spin_temperature", "magnetization_norm", path=plot_path)
        summary += (
            f", spins at {sim.state.spin_temperature:.0f} K, magnetisation {sim.state.magnetization_norm:.3f} muB"
        )
    else:
        log.plot("temperature", "potential_energy", "total_energy", path=plot_path)
    print(f"{summary}\nwrote {log_path}, {trajectory_path} and {plot_path}")


def _folder(chosen: Path | None, *, overwrite: bool) -> Path:
    if chosen is None:
        names = itertools.chain(["tisim-run"], (f"tisim-run-{number}" for number in itertools.count(2)))
        return next(path for path in map(Path, names) if overwrite or not path.exists())
    for name in _FILES:
        if (chosen / name).exists() and not overwrite:
            raise ts.InputError(f"{chosen / name} exists; choose another --out, or pass --overwrite")
    return chosen


def _set_up(options: argparse.Namespace, backend: ts.Backend) -> tuple[ts.Simulation, ts.Dynamics]:
    dt, temperature = checks.positive("--dt", options.dt) * ts.fs, options.temperature
    if options.structure is None:
        for name in ("potential", "species", "atom_style"):
            if getattr(options, name):
                raise ts.InputError(f"--{name.replace('_', '-')} needs a structure, as in `tisim run my.data ...`")
        cells = _IRON_CELLS["cpu" if backend.arch == "cpu" else "gpu"]
        system = ts.crystal("Fe", "bcc", a=2.8665, repeat=cells, moment=(0, 0, 2.2))
        temperature = _IRON_TEMPERATURE if temperature is None else temperature
    else:
        system = ts.read(options.structure, species=options.species, atom_style=options.atom_style)
    sim = ts.Simulation(system, _model(system, options.potential), options.seed)
    if temperature is None:
        return sim, ts.Dynamics(dt)
    thermostat = ts.Langevin(temperature, friction=_FRICTION)
    if options.structure is not None and not system.velocities.any() and len(system) > 1:
        sim.draw_velocities(temperature)
    return sim, ts.Dynamics(dt, thermostat, ts.SpinLangevin(temperature, alpha=_ALPHA) if sim.model.magnetic else None)


def _model(system: ts.System, potential: Path | None) -> ts.Term | ts.Model:
    if potential is not None:
        if system.moments.any():
            warnings.warn(
                f"{potential.name} has no magnetic terms, so the structure's moments stay fixed", stacklevel=1
            )
        return ts.EAM.from_file(potential)
    if any(element_of(label) != "Fe" for label in system.labels):
        raise ts.InputError(f"only iron is built in; give an EAM file for {', '.join(system.labels)} with --potential")
    return ts.EAM.builtin("Fe") + ts.Exchange.builtin("Fe") if system.moments.any() else ts.EAM.builtin("Fe")
