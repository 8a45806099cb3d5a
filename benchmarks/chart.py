"""Draws speed against size, and prints it with the memory, from the lines of `tisim bench --json`."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure

# Million atom-steps a second on an H100, by atoms; see the performance page.
PEERS = {
    "lj": ("HOOMD-blue", {32_000: 461, 1_048_576: 921}),
    "eam": ("GPUMD", {32_000: 126, 1_048_576: 380}),
    "spin": ("SPILADY", {16_000: 0.10, 524_288: 4.6}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, help="a file of those lines")
    parser.add_argument("picture", type=Path)
    options = parser.parse_args()
    runs = sorted(map(json.loads, options.runs.read_text().splitlines()), key=lambda run: run["atoms"])
    figure = Figure(figsize=(8, 2.9), layout="constrained")
    panels = figure.subplots(1, len(PEERS), sharey=True)
    print("| workload | atoms | M/s | bytes an atom |\n|---|---|---|---|")
    for axes, (workload, (peer, theirs)) in zip(panels, PEERS.items(), strict=True):
        own = [run for run in runs if run["workload"] == workload]
        speeds = [run["atom_steps_per_second"] / 1e6 for run in own]
        for run, speed in zip(own, speeds, strict=True):
            print(f"| {workload} | {run['atoms']:,} | {speed:,.0f} | {run['bytes_per_atom']:,.0f} |")
        axes.loglog([run["atoms"] for run in own], speeds, "o-", color="#1f6fb2", label="tisim")
        axes.loglog(list(theirs), list(theirs.values()), "s", color="#d9620f", label=peer)
        axes.set(title=workload, xlabel="atoms")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, loc="lower right")
    panels[0].set_ylabel("million atom-steps/s")
    figure.savefig(options.picture, dpi=110)


if __name__ == "__main__":
    main()
