"""Run dynamics, and leave a log, a trajectory, a plot and a checkpoint.

With a structure and an EAM file this is molecular dynamics at the given temperature. Without a potential the structure
must be iron, which gets the built-in model, with precessing spins if it has moments. With no structure, a crystal of
magnetic iron is heated from rest. Molecules take a force field or a topology, and leave a PDB and a DCD file too.
However a run ends, --resume goes on from its last checkpoint.
"""

import argparse
import csv
import json
import time
from pathlib import Path
from typing import Any

import tisim as ts
from tisim import checks
from tisim.backend.window import check_window_needs
from tisim.cli import inputs, molecules, results
from tisim.cli.device_options import add_device_options, start_backend
from tisim.outputs import Output
from tisim.parallel.launch import world

_IRON_TEMPERATURE = 1000.0  # K
_IRON_CELLS = {"cpu": 8, "gpu": 20}
_FRICTION, _ALPHA = 5.0, 0.05
_MOLECULAR_TEMPERATURE, _MOLECULAR_FRICTION, _MOLECULAR_DT = 300.0, 1.0, 2.0  # K, 1/ps, fs
_STEPS, _ROWS, _FRAMES = 4000, 200, 10
_FOLDER, _FILES = "tisim-run", ("log.csv", "trajectory.extxyz", "plot.png", "run.ckpt")
# By the first start.
_SETTLED = ("temperature", "dt", "every", "seed", "format", "species", "atom_style", *molecules.SETTINGS)
_SECONDS_PER_ATOM = 6e-5  # between checkpoints: a minute for a million, which take about a second to save


class _TimelyCheckpoint(ts.Checkpoint):
    """Passes over the times when it is due, so as to take only a small share of the run."""

    _next_time = 0.0

    def _wants(self, state: ts.State) -> bool:
        return super()._wants(state) and world().on_first("running", lambda: time.monotonic() >= self._next_time)

    def write(self, state: ts.State) -> None:
        super().write(state)
        self._next_time = time.monotonic() + max(1.0, _SECONDS_PER_ATOM * len(state.ids))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_input_options(parser, needs_structure=False)
    parser.add_argument(
        "--temperature",
        type=float,
        metavar="K",
        help=f"of the baths; by default none, but {_MOLECULAR_TEMPERATURE:g} K for molecules and "
        f"{_IRON_TEMPERATURE:g} K for the built-in iron",
    )
    parser.add_argument("--steps", type=int, metavar="N", help=f"in all, also under --resume; default: {_STEPS}")
    parser.add_argument("--dt", type=float, metavar="FS", help="the time step in fs; default: 1, or 2 with constraints")
    parser.add_argument(
        "--every", type=int, metavar="N", help=f"steps between rows and frames; default: {_ROWS} rows, {_FRAMES} frames"
    )
    parser.add_argument("--seed", type=int, metavar="N", help="default: a fresh one, which is printed")
    parser.add_argument("--resume", action="store_true", help="go on from the checkpoint in DIR")
    parser.add_argument("--view", action="store_true", help="watch and steer it in a window; closing that ends the run")
    results.add_result_options(parser, _FOLDER)
    add_device_options(parser)


def main(options: argparse.Namespace) -> None:
    for name, least in (("steps", 0), ("every", 1)):
        if getattr(options, name) is not None:
            checks.integer(f"--{name}", getattr(options, name), at_least=least)
    if options.view:
        check_window_needs()  # before any file is made
    folder, record, sim, outputs = _resumed(options) if options.resume else _started(options)
    assert sim.dynamics is not None
    print(f"{record['atoms']:,} atoms, {record['model']}, on {start_backend(options)}; seed {sim.seed}", flush=True)
    with results.profiled(options, folder):
        try:
            if options.view:
                sim.show(steps=record["steps"] - sim.state.step, outputs=outputs, title="tisim run")
            else:
                sim.run(sim.dynamics, record["steps"] - sim.state.step, every=2**60, outputs=outputs)
        except (KeyboardInterrupt, SystemExit) as stop:
            vars(stop)["advice"] = f"to go on from its last checkpoint: tisim run --resume --out {folder}"
            raise
    for output in outputs:  # the last step has a row and a frame
        output.write(sim.state)

    plot_path, summary = folder / "plot.png", f"after {sim.state.time:g} ps: {sim.state.temperature:.0f} K"
    shown = ("spin_temperature", "magnetization_norm") if sim.model.magnetic else ("potential_energy", "total_energy")
    _log_in(folder / "log.csv").plot("temperature", *shown, path=plot_path)
    if sim.model.magnetic:
        summary += (
            f", spins at {sim.state.spin_temperature:.0f} K, magnetisation {sim.state.magnetization_norm:.3f} muB"
        )
    print(f"{summary}\nwrote {', '.join(str(folder / name) for name in _files(record.get('molecular')))}")
    if sim.state.step < record["steps"]:
        print(f"the window was closed at step {sim.state.step:,}; to go on: tisim run --resume --out {folder}")


def _started(options: argparse.Namespace) -> tuple[Path, dict[str, Any], ts.Simulation, list[Output]]:
    molecular = molecules.are_asked_for(options)
    folder, backend = results.new_folder(options, _FOLDER, _files(molecular)), start_backend(options)
    dt = None if options.dt is None else checks.positive("--dt", options.dt)
    sim, dynamics = _set_up_molecules(options, dt) if molecular else _set_up(options, backend, (dt or 1.0) * ts.fs)
    dt = dt or round(dynamics.dt / ts.fs, 9)
    sim._session.use(dynamics)
    steps = _STEPS if options.steps is None else options.steps
    row_steps = options.every or max(1, steps // _ROWS)
    record = results.record_of(options, backend, sim) | {name: getattr(options, name) for name in _SETTLED}
    record |= {"seed": sim.seed, "dt": dt, "precision": backend.precision, "steps": steps}
    record |= {
        "row_steps": row_steps,
        "frame_steps": options.every or row_steps * max(1, steps // row_steps // _FRAMES),
    }
    results.clear(folder, _files(molecular))
    if molecular:
        molecules.write_pdb(folder / molecules.FILES[0], sim.snapshot())
    results.write_record(folder, record)
    outputs = _outputs(folder, record)
    outputs[-1]._join(sim._session, outputs)
    outputs[-1].write(sim.state)  # before the compiling, so that there is always one to resume from
    return folder, record, sim, outputs


def _resumed(options: argparse.Namespace) -> tuple[Path, dict[str, Any], ts.Simulation, list[Output]]:
    if options.overwrite:
        raise ts.InputError("--resume goes on with a run and --overwrite replaces it; choose one")
    if options.out is None and Path(f"{_FOLDER}-2").exists():
        raise ts.InputError("there are several runs here; say which to resume with --out")
    folder = options.out or Path(_FOLDER)
    if not (folder / "run.ckpt").exists():
        raise ts.InputError(f"there is no checkpoint {folder / 'run.ckpt'} to resume; start the run without --resume")
    try:
        record = json.loads((folder / results.RECORD).read_bytes())
        _check_same_run(options, record)
        options.precision, outputs = options.precision or record["precision"], _outputs(folder, record)
    except (json.JSONDecodeError, UnicodeDecodeError, LookupError, TypeError) as error:
        raise ts.InputError(f"{folder / results.RECORD} is not the record of a run: {error!r}") from error
    backend = start_backend(options)
    record["steps"] = record["steps"] if options.steps is None else options.steps
    reached = ts.Simulation.load(folder / "run.ckpt").state.step
    if record["steps"] < reached:
        raise ts.InputError(f"--steps is the total, and this run has taken {reached:,} already")
    sim = ts.Simulation.load(folder / "run.ckpt", outputs=outputs[:-1])
    record.setdefault("resumed", []).append(results.start_of(options, backend) | {"from_step": reached})
    results.write_record(folder, record)
    print(f"resuming at step {reached:,} of {record['steps']:,}")
    return folder, record, sim, outputs


def _check_same_run(options: argparse.Namespace, record: dict[str, Any]) -> None:
    """The first command may be repeated, but not changed."""
    for name in _SETTLED:
        if getattr(options, name) not in (None, record.get(name)):
            flag = name.replace("_", "-")
            raise ts.InputError(f"--resume cannot change --{flag}, which was {record.get(name) or 'not given'}")
    for name, path in results.input_files(options).items():
        if results.fingerprint(path) != record["inputs"].get(name, {}).get("sha256"):
            raise ts.InputError(f"--resume cannot change the {name}, and the run did not start from {path}")


def _files(molecular: bool | None) -> tuple[str, ...]:
    return (*_FILES, *molecules.FILES) if molecular else _FILES


def _outputs(folder: Path, record: dict[str, Any]) -> list[Output]:
    trajectories = [name for name in _files(record.get("molecular")) if name.startswith("trajectory")]
    return [
        ts.LogFile(folder / "log.csv", record["row_steps"], overwrite=True),
        *(ts.Trajectory(folder / name, record["frame_steps"], overwrite=True) for name in trajectories),
        _TimelyCheckpoint(folder / "run.ckpt", record["row_steps"], overwrite=True),
    ]


def _log_in(path: Path) -> ts.Log:
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file)
        return ts.Log([{name.split(" ")[0]: float(value or "nan") for name, value in row.items()} for row in rows])


def _set_up_molecules(options: argparse.Namespace, dt: float | None) -> tuple[ts.Simulation, ts.Dynamics]:
    """`dt` is in fs. By default, bonds that are not constrained get half steps, which AMOEBA's slow forces skip."""
    temperature = _MOLECULAR_TEMPERATURE if options.temperature is None else options.temperature
    bath = ts.Langevin(temperature, friction=_MOLECULAR_FRICTION)
    system, model = molecules.read(options)
    is_halved = dt is None and not any(isinstance(part, ts.Constraints) for part in model)
    slow_every = 2 if is_halved and "multipoles" in model.names else None
    dynamics = ts.Dynamics((dt or _MOLECULAR_DT / (1 + is_halved)) * ts.fs, bath, slow_every=slow_every)
    sim = ts.Simulation(system, model, options.seed)
    if not system.velocities.any():
        molecules.relieve_clashes(sim)
        sim.draw_velocities(temperature)
    return sim, dynamics


def _set_up(options: argparse.Namespace, backend: ts.Backend, dt: float) -> tuple[ts.Simulation, ts.Dynamics]:
    temperature = options.temperature
    if options.structure is None:
        for name in ("potential", "format", "species", "atom_style"):
            if getattr(options, name):
                raise ts.InputError(f"--{name.replace('_', '-')} needs a structure, as in `tisim run my.data ...`")
        cells = _IRON_CELLS["cpu" if backend.arch == "cpu" else "gpu"]
        system = ts.crystal("Fe", "bcc", a=2.8665, repeat=cells, moment=(0, 0, 2.2))
        temperature = _IRON_TEMPERATURE if temperature is None else temperature
    else:
        system = inputs.read_structure(options)
    sim = ts.Simulation(system, inputs.model_for(system, options.potential), options.seed)
    if temperature is None:
        return sim, ts.Dynamics(dt)
    thermostat = ts.Langevin(temperature, friction=_FRICTION)
    if options.structure is not None and not system.velocities.any() and len(system) > 1:
        sim.draw_velocities(temperature)
    return sim, ts.Dynamics(dt, thermostat, ts.SpinLangevin(temperature, alpha=_ALPHA) if sim.model.magnetic else None)
