"""How long a user waits: for the import, for the README's iron to take a step, and for a later Simulation."""

import argparse
import os
import subprocess
import sys
import tempfile
import time

SCRIPT = """
import sys, time
started = time.perf_counter()
import tisim as ts
imported = time.perf_counter()
ts.init(sys.argv[1])

def first_step(repeat, temperature):
    iron = ts.crystal("Fe", "bcc", a=2.8665, repeat=repeat, moment=(0, 0, 2.2))
    with ts.Simulation(iron, ts.EAM.builtin("Fe") + ts.Exchange.builtin("Fe"), seed=1) as sim:
        sim.run(ts.Dynamics(1 * ts.fs, ts.Langevin(temperature), ts.SpinLangevin(temperature)), 1, progress=False)
    return time.perf_counter()

first = first_step(8, 600)
print(imported - started, first_step(10, 300) - first, time.time() - (time.perf_counter() - first))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arch", default="auto")
    command = [sys.executable, "-c", SCRIPT, parser.parse_args().arch]
    print("| kernels | import (s) | launch to first step (s) | a later Simulation (s) |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"TI_OFFLINE_CACHE_FILE_PATH": cache, "CUDA_CACHE_PATH": cache}
        for kernels in ("not compiled", "cached", "cached"):
            launched = time.time()
            done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
            importing, later, stepped = map(float, done.stdout.split())
            print(f"| {kernels} | {importing:.2f} | {stepped - launched:.1f} | {later:.2f} |", flush=True)


if __name__ == "__main__":
    main()
