"""The speed of several ranks against one, and where a rank's time goes. It calls mpirun itself."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import tisim as ts
from tisim.benchmarks.workloads import SETTLING_STEPS, STANDARD_WORKLOADS, WORKLOADS
from tisim.cli.device_options import add_device_options, start_backend
from tisim.parallel.launch import world

COSTS = {
    "halos": ("packing halos", "waiting for halos"),
    "migration": ("migration and new ghosts",),
    "agreeing": ("agreeing", "sums over ranks"),
}


def measured(name: str, options: argparse.Namespace) -> dict[str, Any]:
    """On each rank. The timed run includes its list builds and a report; the profile is of a run of its own."""
    workload = WORKLOADS[name]
    case = workload.make(round((options.atoms / workload.atoms_per_cell) ** (1 / 3)), None)
    with ts.Simulation(case.system, case.model, seed=1) as sim:
        sim.draw_velocities(case.temperature)

        def seconds_per_step(steps: int) -> float:
            started = time.perf_counter()
            sim.run(case.dynamics, steps, every=2**40, progress=False)
            return (time.perf_counter() - started) / steps

        seconds_per_step(SETTLING_STEPS)
        results = {"step": statistics.median(seconds_per_step(options.steps) for _ in range(options.repeats))}
        for check in workload.checks:
            if not abs((value := check.measure(sim.state, len(case.system))) - check.expected) <= check.tolerance:
                raise ValueError(f"{name}: {check.name} is {value:.5g}, not {check.expected:g} ± {check.tolerance:g}")
        if ts.parallel.size() > 1:
            with ts.Profile() as profile:
                seconds_per_step(options.steps)
            left = {family: seconds / options.steps for family, (_, seconds) in profile.families.items()}
            costs = {cost: sum(left.pop(family, 0) for family in families) for cost, families in COSTS.items()}
            engine = sim._session.engine
            own = costs | {"compute": sum(left.values()), "ghosts": engine.halo.ghosts / engine.domain.owned}
            results |= {key: statistics.mean(part[key] for part in world().gathered("timing", own)) for key in own}
    return results | {"atoms": len(case.system)}


def on_ranks(ranks: int, name: str) -> dict[str, Any]:
    launcher = shutil.which("mpirun", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    if launcher is None:
        sys.exit('there is no mpirun; pip install "tisim[mpi]"')
    command = [launcher, "-n", str(ranks), sys.executable, __file__, *sys.argv[1:], "--measure", name]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=STANDARD_WORKLOADS)
    parser.add_argument("--ranks", nargs="+", type=int, default=[2], help="each is compared with one; default: 2")
    parser.add_argument("--atoms", type=int, default=256_000, help="about so many in all; default: 256,000")
    parser.add_argument("--steps", type=int, default=60, help="in each timed run; default: 60")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    add_device_options(parser)
    options = parser.parse_args()
    if options.measure:
        results = {"device": str(start_backend(options))} | measured(options.measure, options)
        world().on_first("printing", lambda: print(json.dumps(results)))
        return
    columns = ("compute", *COSTS)
    print("| workload | atoms | ranks | one rank | step | speed-up |", " | ".join(columns), "| ghosts |")
    print("|---" * (7 + len(columns)) + "|")
    for name in options.workloads:
        one = on_ranks(1, name)
        for ranks in options.ranks:
            many = on_ranks(ranks, name)
            cells = [name, f"{one['atoms']:,}", str(ranks), *(f"{1e3 * run['step']:.2f}" for run in (one, many))]
            cells += [f"{one['step'] / many['step']:.2f}", *(f"{1e3 * many[column]:.2f}" for column in columns)]
            print("|", " | ".join(cells), f"| {many['ghosts']:.0%} |", flush=True)
    print(
        f"\nTimes are in ms a step, as means over the ranks. One rank: {one['device']}. Each of more: {many['device']}."
    )


if __name__ == "__main__":
    main()
