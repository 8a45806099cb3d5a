"""Measure speed on standard workloads.

Speeds are in million atom-steps a second (M/s), and each run's physics is checked. On the CPU, LAMMPS runs too if it
is installed. For the proteins, OpenMM runs too, and speeds are also in ns/day.
"""

import argparse
import importlib.util
import json
import math
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tisim import checks
from tisim.backend import Backend
from tisim.benchmarks.peer_timing import time_lammps
from tisim.benchmarks.protein import PROTEINS
from tisim.benchmarks.timing import Timing, time_case
from tisim.benchmarks.workloads import STANDARD_WORKLOADS, WORKLOADS
from tisim.cli.device_options import add_device_options, start_backend
from tisim.errors import InputError, TisimError
from tisim.parallel.launch import check_alone

_WORKLOADS = WORKLOADS | {name: protein.workload for name, protein in PROTEINS.items()}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "workloads", nargs="*", metavar="WORKLOAD", help=f"{', '.join(_WORKLOADS)}; default: the first three"
    )
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--size", choices=("small", "large", "both"), help="default: small on the CPU, both on a GPU")
    size.add_argument("--cells", type=int, metavar="N", help="or this many unit cells along each edge")
    parser.add_argument("--seconds", type=float, default=3.0, help="length of each timed run; default: 3")
    parser.add_argument("--no-peer", action="store_true", help="leave LAMMPS and OpenMM out")
    parser.add_argument("--potentials", type=Path, metavar="DIR", help="holds Cu_u3.eam; default: LAMMPS's folder")
    parser.add_argument("--structures", type=Path, metavar="DIR", help="for the proteins: holds OpenMM's 5dfr_*.pdb")
    parser.add_argument("--json", action="store_true", help="print a JSON object for each run instead")
    add_device_options(parser)


def main(options: argparse.Namespace) -> None:
    check_alone("`tisim bench`")
    names = [checks.one_of("a workload", name, _WORKLOADS) for name in options.workloads or STANDARD_WORKLOADS]
    checks.positive("--seconds", options.seconds)
    if options.cells is not None:
        checks.integer("--cells", options.cells, at_least=4)
    proteins = [name for name in names if name in PROTEINS]
    if bool(proteins) != (options.structures is not None):
        raise InputError(
            f"--structures goes with {', '.join(PROTEINS)}, which need it; the folder is examples/benchmarks in "
            "OpenMM's repository"
        )
    if names == proteins and (options.size or options.cells):
        raise InputError(f"{names[0]} has one size")
    backend = start_backend(options)
    size = options.size or ("small" if backend.arch == "cpu" else "both")
    with_peer = backend.arch == "cpu" and not options.no_peer and importlib.util.find_spec("lammps") is not None
    if not options.json:
        print(
            f"{backend}\n{'':17}{'atoms':>10}{'M/s':>10}{'launches/step':>15}{'steps/build':>13}{'B/atom':>8}  physics"
        )
    failures = []
    for name in names:
        workload, is_protein = _WORKLOADS[name], name in PROTEINS
        sizes = [workload.small_cells] * (size != "large") + [workload.large_cells] * (size != "small")
        for cells in [1] if is_protein else [options.cells] if options.cells else sizes:
            case = workload.make(cells, options.structures if is_protein else options.potentials)
            timing = time_case(workload, case, options.seconds)
            failures += [f"{name}: {failure}" for failure in timing.failures]
            record = {"workload": name, "atoms": len(case.system), "backend": str(backend), **asdict(timing)}
            line = (
                f"{name:17}{len(case.system):10,}{timing.atom_steps_per_second / 1e6:10,.2f}"
                f"{timing.launches_per_step:15.2f}{timing.steps_per_build or math.inf:13.1f}"
                f"{timing.bytes_per_atom:8,.0f}  "
                + ", ".join(f"{quantity} {value:.5g}" for quantity, value in timing.physics.items())
            )
            if with_peer and name in STANDARD_WORKLOADS:
                speed, setting = time_lammps(name, case, cells, timing.steps, backend.threads)
                record |= {"lammps_atom_steps_per_second": speed, "lammps_setting": setting}
                ratio = timing.atom_steps_per_second / speed
                line += f"\n{'LAMMPS':>27}{speed / 1e6:10,.2f}  ({setting}); tisim runs at {ratio:.2f}× that"
            if is_protein:
                line += _compared_with_openmm(options, backend, timing, record)
            print(json.dumps(record) if options.json else line, flush=True)
    if failures:
        raise TisimError(f"the physics is wrong, so these speeds do not count: {'; '.join(failures)}")


def _compared_with_openmm(options: argparse.Namespace, backend: Backend, timing: Timing, record: dict[str, Any]) -> str:
    """Adds to the record, and gives the lines to print."""
    protein = PROTEINS[record["workload"]]
    speed = record["ns_per_day"] = protein.ns_per_day(timing.atom_steps_per_second / record["atoms"])
    lines = f"\n{'tisim':>27}{speed:10,.2f} ns/day"
    if options.no_peer:
        return lines
    peer = protein.time_openmm(options.structures, backend, options.seconds)
    if peer is None:
        warnings.warn(f"this OpenMM has no platform for {backend.arch} devices, so it is left out", stacklevel=1)
        return lines
    record |= {f"openmm_{name}": value for name, value in asdict(peer).items()}
    return (
        f"{lines}\n{'OpenMM':>27}{peer.ns_per_day:10,.2f} ns/day ({peer.setting}), potential/atom "
        f"{peer.potential_per_atom:.5g}; tisim runs at {speed / peer.ns_per_day:.2f}× that"
    )
