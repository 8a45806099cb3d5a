"""Runs pytest once for each backend and precision that this machine has, two at a time. Arguments go to pytest."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from tisim.backend.devices import ARCHS, DOUBLE_ARCHS, devices_of


def configurations(quick):
    yield "cpu", "double"
    for arch in () if quick else ARCHS:
        if devices_of(arch):
            yield arch, "mixed"
            if arch in DOUBLE_ARCHS and arch != "cpu":
                yield arch, "double"
        elif arch == "vulkan" and os.environ.get("CI"):
            sys.exit("CI must test Vulkan, and no Vulkan device was found")
        else:
            print(f"no {arch} device, so that backend is not tested")


def passes(configuration):
    arch, precision = configuration
    command = [sys.executable, "-m", "pytest", "-q", f"--arch={arch}", f"--precision={precision}", *sys.argv[1:]]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    print(f"===== {arch}, {precision} =====\n{done.stdout}", flush=True)
    return done.returncode == 0


if __name__ == "__main__":
    chosen = list(configurations("--size=quick" in sys.argv))
    print("testing", ", ".join(" ".join(configuration) for configuration in chosen), flush=True)
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(passes, chosen))
    sys.exit(not all(results))
