"""The speed of many replicas of magnetic iron, beside that of the `spin` workload as one system."""

import argparse
import sys
import time

import numpy as np

import tisim as ts
from tisim.benchmarks.timing import time_case
from tisim.benchmarks.workloads import SETTLING_STEPS, WORKLOADS
from tisim.cli.device_options import add_device_options, start_backend

SPIN = WORKLOADS["spin"]


def time_replicas(count: int, cells: int, seconds: float) -> tuple[float, list[str]]:
    """Atom-steps a second, timed as `tisim bench` does; and the checks that the mean over replicas fails."""
    case = SPIN.make(cells, None)
    atoms = len(case.system)
    started = time.perf_counter()
    with ts.Replicas([case.system] * count, case.model, seed=1) as replicas:
        replicas.run(case.dynamics, 1, progress=False)
    print(f"set-up and the first step took {time.perf_counter() - started:.1f} s with compiling", file=sys.stderr)
    with ts.Replicas([case.system] * count, case.model, seed=1) as replicas:

        def run(steps: int) -> float:
            started = time.perf_counter()
            replicas.run(case.dynamics, steps, every=2**40, progress=False)
            return time.perf_counter() - started

        replicas.draw_velocities(case.temperature)
        print(f"and {run(1):.1f} s without", file=sys.stderr)
        run(SETTLING_STEPS)
        overhead = run(1)
        steps = max(100, round(200 * seconds / max(run(201) - overhead, 1e-3)))
        taken = run(steps)
        print(f"a run of one step takes {overhead:.3f} s, and one of {steps:,} steps {taken:.3f} s", file=sys.stderr)
        means = [(check, np.mean(check.measure(replicas.state, atoms))) for check in SPIN.checks]
    scatter = max(1.0, np.sqrt(16_000 / (count * atoms)))
    return count * atoms * steps / taken, [
        f"the replicas' {check.name} is {mean:.5g}, not {check.expected:g} ± {check.tolerance * scatter:.2g}"
        for check, mean in means
        if not abs(mean - check.expected) <= check.tolerance * scatter
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicas", type=int, default=256, help="default: 256")
    parser.add_argument("--cells", type=int, default=10, help="along a replica's edge; default: 10, or 2,000 atoms")
    parser.add_argument("--single-cells", type=int, default=64, help="of the one system; default: 64, or 524,288 atoms")
    parser.add_argument("--seconds", type=float, default=5.0, help="length of each timed run; default: 5")
    add_device_options(parser)
    options = parser.parse_args()
    print(start_backend(options))
    single = time_case(SPIN, SPIN.make(options.single_cells, None), options.seconds)
    speed, failures = time_replicas(options.replicas, options.cells, options.seconds)
    print("| systems | atoms in each | million atom-steps/s | ratio |\n|---|---|---|---|")
    print(f"| 1 | {2 * options.single_cells**3:,} | {single.atom_steps_per_second / 1e6:.4g} | 1 |")
    ratio = speed / single.atom_steps_per_second
    print(f"| {options.replicas:,} | {2 * options.cells**3:,} | {speed / 1e6:.4g} | {ratio:.2f} |")
    sys.exit("\n".join(single.failures + failures) or None)


if __name__ == "__main__":
    main()
