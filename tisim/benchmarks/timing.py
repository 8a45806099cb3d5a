"""Times tisim on a workload, through the public interface and with default settings."""

import math
import time
from dataclasses import dataclass

from tisim.benchmarks.workloads import SETTLING_STEPS, Case, Workload
from tisim.dynamics import Dynamics
from tisim.simulation import Simulation


@dataclass(frozen=True)
class Timing:
    steps: int
    atom_steps_per_second: float
    launches_per_step: float
    steps_per_build: float | None  # if there was a build
    bytes_per_atom: float  # on the device
    physics: dict[str, float]
    failures: list[str]


def seconds_per_step(sim: Simulation, dynamics: Dynamics, steps: int) -> float:
    """With the list builds, and a report at the end."""
    started = time.perf_counter()
    sim.run(dynamics, steps, every=2**40, progress=False)
    return (time.perf_counter() - started) / steps


def time_case(workload: Workload, case: Case, seconds: float) -> Timing:
    """The timed run lasts about `seconds`."""
    atoms = len(case.system)
    with Simulation(case.system, case.model, seed=1) as sim:
        sim.draw_velocities(case.temperature)
        seconds_per_step(sim, case.dynamics, SETTLING_STEPS - 100)
        steps = max(100, round(seconds / seconds_per_step(sim, case.dynamics, 100)))
        engine = sim._session.engine
        launches, builds = engine.launches, sim.list_statistics().builds
        speed = atoms / seconds_per_step(sim, case.dynamics, steps)
        launches, builds = engine.launches - launches, sim.list_statistics().builds - builds
        memory = engine.loaded.memory
        physics = {check.name: check.measure(sim.state, atoms) for check in workload.checks}
    scatter = max(1.0, math.sqrt(16_000 / atoms))
    failures = [
        f"{check.name} is {physics[check.name]:.5g}, not {check.expected:g} ± {check.tolerance * scatter:.2g}"
        for check in workload.checks
        if not abs(physics[check.name] - check.expected) <= check.tolerance * scatter
    ]
    life = steps / builds if builds else None
    return Timing(steps, speed, launches / steps, life, memory / atoms, physics, failures)
