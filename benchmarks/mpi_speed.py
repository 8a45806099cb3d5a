"""The speed of several ranks against one, and where a rank's time goes. It calls mpirun itself.

The split system and a whole one on the first rank are timed in turn, so that both meet the same load on the machine.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import tisim as ts
from tisim.benchmarks.timing import seconds_per_step
from tisim.benchmarks.workloads import SETTLING_STEPS, STANDARD_WORKLOADS, WORKLOADS
from tisim.cli.device_options import add_device_options, start_backend
from tisim.parallel.launch import world

COSTS = {
    "halos": ("packing halos", "waiting for halos"),
    "migration": ("migration and new ghosts",),
    "agreeing": ("agreeing", "sums over ranks"),
}


def measured(name: str, options: argparse.Namespace) -> dict[str, Any]:
    """On each rank; the first one's results count."""
    workload, is_first = WORKLOADS[name], ts.parallel.rank() == 0
    case = workload.make(round((options.atoms / workload.atoms_per_cell) ** (1 / 3)), None)
    split = ts.Simulation(case.system, case.model, seed=1)
    split.draw_velocities(case.temperature)
    seconds_per_step(split, case.dynamics, SETTLING_STEPS)
    settled, laps = split.snapshot(), []
    with ts.parallel.alone():
        whole = ts.Simulation(settled, case.model, seed=1)
    for _ in range(1 + options.repeats):  # the first lap compiles
        with ts.parallel.alone():
            one = seconds_per_step(whole, case.dynamics, options.steps) if is_first else 0
        world().gathered("timing", None)
        laps.append((one, seconds_per_step(split, case.dynamics, options.steps)))
    for check in workload.checks:
        if not abs((value := check.measure(split.state, len(settled))) - check.expected) <= check.tolerance:
            raise ValueError(f"{name}: {check.name} is {value:.5g}, not {check.expected:g} ± {check.tolerance:g}")
    ones, steps = zip(*laps[1:], strict=True)
    results = {"atoms": len(settled), "one": statistics.median(ones), "step": statistics.median(steps)}
    return (
        results
        | {"gains": sorted(one / step for one, step in laps[1:])}
        | costs_of(split, case.dynamics, options.steps)
    )


def costs_of(split: ts.Simulation, dynamics: ts.Dynamics, steps: int) -> dict[str, Any]:
    """From a run of its own, as means over the ranks."""
    with ts.Profile() as profile:
        seconds_per_step(split, dynamics, steps)
    left = {family: seconds / steps for family, (_, seconds) in profile.families.items()}
    costs = {cost: sum(left.pop(family, 0) for family in families) for cost, families in COSTS.items()}
    engine = split._session.engine
    own = costs | {"compute": sum(left.values()), "ghosts": engine.halo.ghosts / engine.domain.owned}
    return {key: statistics.mean(part[key] for part in world().gathered("timing", own)) for key in own}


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
    parser.add_argument("--steps", type=int, default=24, help="in each lap; default: 24")
    parser.add_argument("--repeats", type=int, default=7, help="laps; default: 7")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    add_device_options(parser)
    options = parser.parse_args()
    if min(options.ranks) < 2:
        parser.error("--ranks must be 2 or more")
    if options.measure:
        results = {"device": str(start_backend(options))} | measured(options.measure, options)
        world().on_first("printing", lambda: print(json.dumps(results)))
        return
    columns = ("compute", *COSTS)
    print("| workload | atoms | ranks | one rank | step | speed-up |", " | ".join(columns), "| ghosts |")
    print("|---" * (7 + len(columns)) + "|")
    for name in options.workloads:
        for ranks in options.ranks:
            run = on_ranks(ranks, name)
            cells = [name, f"{run['atoms']:,}", str(ranks), *(f"{1e3 * run[key]:.2f}" for key in ("one", "step"))]
            cells += [f"{statistics.median(run['gains']):.2f} ({run['gains'][0]:.2f} to {run['gains'][-1]:.2f})"]
            cells += [f"{1e3 * run[column]:.2f}" for column in columns]
            print("|", " | ".join(cells), f"| {run['ghosts']:.0%} |", flush=True)
    print(
        f"\nIn ms a step; the speed-up is the laps' median and range. Each rank, also the one alone: {run['device']}."
    )


if __name__ == "__main__":
    main()
