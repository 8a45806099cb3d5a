"""Run dynamics, and leave a log, a trajectory, a plot and a checkpoint.

With a structure and an EAM file this is molecular dynamics at the given temperature. Without a potential the structure
must be iron, which gets the built-in model, with precessing spins if it has moments. With no structure, a crystal of
magnetic iron is heated from rest. Molecules take a force field or a topology, and leave a PDB and a DCD file too.
However a run ends, --resume goes on from its last checkpoint.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import tisim as ts
from tisim import checks
from tisim.backend.window import check_window_needs
from tisim.cli import inputs, molecules, results, setups
from tisim.cli.device_options import add_device_options, start_backend
from tisim.outputs import Output
from tisim.outputs.log_file import read_log
from tisim.parallel.launch import world

_STEPS, _ROWS, _FRAMES = 4000, 200, 10
_FOLDER = "tisim-run"
_LOG, _TRAJECTORY, _PLOT, _CHECKPOINT = "log.csv", "trajectory.extxyz", "plot.png", "run.ckpt"
_PDB, _DCD = "start.pdb", "trajectory.dcd"  # for molecules
# By the first start.
_SETTLED = ("temperature", "dt", "every", "seed", *inputs.READING, *molecules.SETTINGS)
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
        help=f"of the baths; by default none, but {setups.MOLECULAR_TEMPERATURE:g} K for molecules and "
        f"{setups.IRON_TEMPERATURE:g} K for the built-in iron",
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
    if options.dt is not None:
        checks.positive("--dt", options.dt)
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
    _report(folder, record, sim)


def _report(folder: Path, record: dict[str, Any], sim: ts.Simulation) -> None:
    summary = f"after {sim.state.time:g} ps: {sim.state.temperature:.0f} K"
    shown = ("spin_temperature", "magnetization_norm") if sim.model.magnetic else ("potential_energy", "total_energy")
    read_log(folder / _LOG).plot("temperature", *shown, path=folder / _PLOT)
    if sim.model.magnetic:
        summary += (
            f", spins at {sim.state.spin_temperature:.0f} K, magnetisation {sim.state.magnetization_norm:.3f} muB"
        )
    print(f"{summary}\nwrote {', '.join(str(folder / name) for name in _files(record.get('molecular')))}")
    if sim.state.step < record["steps"]:
        print(f"the window was closed at step {sim.state.step:,}; to go on: tisim run --resume --out {folder}")


def _started(options: argparse.Namespace) -> tuple[Path, dict[str, Any], ts.Simulation, list[Output]]:
    inputs.check_input_options(options)
    molecular = inputs.are_molecular(options)
    folder, backend = results.new_folder(options, _FOLDER, _files(molecular)), start_backend(options)
    sim, dynamics = setups.set_up(options, backend)
    dt = options.dt or round(dynamics.dt / ts.fs, 9)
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
        molecules.write_pdb(folder / _PDB, sim.snapshot())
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
    if not (checkpoint := folder / _CHECKPOINT).exists():
        raise ts.InputError(f"there is no checkpoint {checkpoint} to resume; start the run without --resume")
    try:
        record = json.loads((folder / results.RECORD).read_bytes())
        _check_same_run(options, record)
        options.precision, outputs = options.precision or record["precision"], _outputs(folder, record)
    except (json.JSONDecodeError, UnicodeDecodeError, LookupError, TypeError) as error:
        raise ts.InputError(f"{folder / results.RECORD} is not the record of a run: {error!r}") from error
    backend = start_backend(options)
    record["steps"] = record["steps"] if options.steps is None else options.steps
    reached = ts.Simulation.load(checkpoint).state.step
    if record["steps"] < reached:
        raise ts.InputError(f"--steps is the total, and this run has taken {reached:,} already")
    sim = ts.Simulation.load(checkpoint, outputs=outputs[:-1])
    record.setdefault("resumed", []).append(results.start_of(options, backend) | {"from_step": reached})
    results.write_record(folder, record)
    print(f"resuming at step {reached:,} of {record['steps']:,}")
    return folder, record, sim, outputs


def _check_same_run(options: argparse.Namespace, record: dict[str, Any]) -> None:
    """The first command may be repeated, but not changed."""
    for name in _SETTLED:
        first = record.get(name)
        if getattr(options, name) not in (None, first):
            was = "the first command left out" if first is None else f"was {first}"
            raise ts.InputError(f"--resume cannot change {inputs.flag_of(name)}, which {was}")
    for name, path in inputs.input_files(options).items():
        if results.fingerprint(path) != record["inputs"].get(name, {}).get("sha256"):
            raise ts.InputError(f"--resume cannot change the {name}, and the run did not start from {path}")


def _files(molecular: bool | None) -> tuple[str, ...]:
    return (_LOG, _TRAJECTORY, _PLOT, _CHECKPOINT, *((_PDB, _DCD) if molecular else ()))


def _outputs(folder: Path, record: dict[str, Any]) -> list[Output]:
    """The checkpoint comes last."""
    trajectories = (_TRAJECTORY, _DCD) if record.get("molecular") else (_TRAJECTORY,)
    return [
        ts.LogFile(folder / _LOG, record["row_steps"], overwrite=True),
        *(ts.Trajectory(folder / name, record["frame_steps"], overwrite=True) for name in trajectories),
        _TimelyCheckpoint(folder / _CHECKPOINT, record["row_steps"], overwrite=True),
    ]
