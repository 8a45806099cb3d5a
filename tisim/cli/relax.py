"""Relax a structure with FIRE, and leave it as relaxed.extxyz.

Molecules take a force field or a topology, and leave relaxed.pdb too. Without those or a potential the structure must
be iron, which gets the built-in model. The exit status is 1 if the tolerance was not reached; the structure is written
all the same, and also after Ctrl-C or SIGTERM.
"""

import argparse
import warnings
from pathlib import Path
from typing import Any

import tisim as ts
from tisim import checks
from tisim.cli import inputs, molecules, results
from tisim.cli.device_options import add_device_options, start_backend
from tisim.formats import saving
from tisim.outputs.log import csv_lines
from tisim.statics import Relaxation

_FOLDER = "tisim-relax"
_STRUCTURE, _HISTORY, _PLOT = "relaxed.extxyz", "history.csv", "plot.png"
_PDB = "relaxed.pdb"  # for molecules
_HEADINGS = {
    "step": "step",
    "potential_energy": "potential_energy (eV)",
    "fmax": "fmax (eV/A)",
    "torque": "torque (eV)",
    "stress_error": "stress_error (GPa)",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_input_options(parser, needs_structure=True)
    parser.add_argument("--fmax", type=float, default=1e-3, help="the largest force left, in eV/A; default: 0.001")
    parser.add_argument("--max-steps", type=int, default=10_000, metavar="N", help="default: 10000")
    parser.add_argument("--cell", action="store_true", help="relax the cell too")
    parser.add_argument(
        "--cell-mode", choices=("isotropic", "axes"), help="relax only its size, or only its three lengths"
    )
    parser.add_argument("--pressure", type=float, default=0.0, metavar="GPA", help="on the cell; default: 0")
    parser.add_argument("--spins", action="store_true", help="relax the moments too")
    results.add_result_options(parser, _FOLDER)
    add_device_options(parser)


def main(options: argparse.Namespace) -> None:
    if checks.number("--pressure", options.pressure) and not (options.cell or options.cell_mode):
        raise ts.InputError("--pressure needs --cell")
    checks.positive("--fmax", options.fmax)
    checks.integer("--max-steps", options.max_steps)
    inputs.check_input_options(options)
    files = (_STRUCTURE, _HISTORY, _PLOT, *[_PDB] * inputs.are_molecular(options))
    folder = results.new_folder(options, _FOLDER, files)
    system, model = inputs.read_inputs(options)
    backend = start_backend(options)
    sim = ts.Simulation(system, model)
    record = results.record_of(options, backend, sim) | {"converged": False}
    with results.profiled(options, folder):
        try:
            result, shortfall = _relaxed(sim, options)
        except (KeyboardInterrupt, SystemExit) as stop:
            _leave(folder, sim, record)
            vars(stop)["advice"] = f"{folder / _STRUCTURE} is as far as it got, and can be relaxed further"
            raise
        _leave(folder, sim, record | {"converged": result.converged, "steps": result.steps})
    rows = zip(*(result.history[name].tolist() for name in _HEADINGS), strict=True)
    saving.save(folder / _HISTORY, [csv_lines([list(_HEADINGS.values()), *rows])], overwrite=True)
    result.plot(folder / _PLOT)
    print(
        f"{len(system):,} atoms, {result.steps:,} steps: {result.potential_energy:.6f} eV, largest force "
        f"{result.fmax:.2g} eV/A\nwrote {', '.join(str(folder / name) for name in files)}"
    )
    if shortfall:
        raise ts.ConvergenceError(shortfall)


def _relaxed(sim: ts.Simulation, options: argparse.Namespace) -> tuple[Relaxation, str]:
    """And why it fell short, if it did. `minimize` says so in its last warning, which the command makes an error."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        result = sim.minimize(
            options.fmax,
            max_steps=options.max_steps,
            cell=options.cell_mode or options.cell,
            pressure=options.pressure,
            move_spins=options.spins,
        )
    shortfall = "" if result.converged else str(caught.pop().message)
    for other in caught:
        warnings.warn(other.message, stacklevel=1)
    return result, shortfall


def _leave(folder: Path, sim: ts.Simulation, record: dict[str, Any]) -> None:
    results.clear(folder, (_HISTORY, _PLOT))
    ts.write(folder / _STRUCTURE, sim.snapshot(), overwrite=True)
    if record["molecular"]:
        molecules.write_pdb(folder / _PDB, sim.snapshot())
    results.write_record(folder, record)
