"""The simulation and the dynamics that `tisim run` makes of its options."""

import argparse

import numpy as np

import tisim as ts
from tisim.cli import inputs, molecules

IRON_TEMPERATURE, MOLECULAR_TEMPERATURE = 1000.0, 300.0  # K

_IRON_CELLS = {"cpu": 8, "gpu": 20}
_FRICTION, _ALPHA = 5.0, 0.05
_MOLECULAR_FRICTION, _MOLECULAR_DT = 1.0, 2.0  # 1/ps, fs
_CLASH, _RELIEF, _MOST_STEPS = 15.0, 3.0, 500  # eV/Å; the largest force in warm water is about 5


def set_up(options: argparse.Namespace, backend: ts.Backend) -> tuple[ts.Simulation, ts.Dynamics]:
    if inputs.are_molecular(options):
        return _molecules(options)
    if options.structure is None:
        return _built_in_iron(options, backend)
    system, model = inputs.read_inputs(options)
    sim = ts.Simulation(system, model, options.seed)
    dynamics = _in_baths(sim, options.temperature, options.dt)
    if options.temperature is not None and not system.velocities.any() and len(system) > 1:
        sim.draw_velocities(options.temperature)
    return sim, dynamics


def _built_in_iron(options: argparse.Namespace, backend: ts.Backend) -> tuple[ts.Simulation, ts.Dynamics]:
    cells = _IRON_CELLS["cpu" if backend.arch == "cpu" else "gpu"]
    iron = ts.crystal("Fe", "bcc", a=2.8665, repeat=cells, moment=(0, 0, 2.2))
    sim = ts.Simulation(iron, inputs.model_for(iron, None), options.seed)
    return sim, _in_baths(sim, IRON_TEMPERATURE if options.temperature is None else options.temperature, options.dt)


def _in_baths(sim: ts.Simulation, temperature: float | None, femtoseconds: float | None) -> ts.Dynamics:
    dt = (femtoseconds or 1.0) * ts.fs
    if temperature is None:
        return ts.Dynamics(dt)
    thermostat = ts.Langevin(temperature, friction=_FRICTION)
    return ts.Dynamics(dt, thermostat, ts.SpinLangevin(temperature, alpha=_ALPHA) if sim.model.magnetic else None)


def _molecules(options: argparse.Namespace) -> tuple[ts.Simulation, ts.Dynamics]:
    """By default, bonds that are not constrained get half steps, which AMOEBA's slow forces skip."""
    temperature = MOLECULAR_TEMPERATURE if options.temperature is None else options.temperature
    bath = ts.Langevin(temperature, friction=_MOLECULAR_FRICTION)
    system, model = molecules.read(options)
    is_halved = options.dt is None and not any(isinstance(part, ts.Constraints) for part in model)
    slow_every = 2 if is_halved and "multipoles" in model.names else None
    dynamics = ts.Dynamics((options.dt or _MOLECULAR_DT / (1 + is_halved)) * ts.fs, bath, slow_every=slow_every)
    sim = ts.Simulation(system, model, options.seed)
    if not system.velocities.any():
        _relieve_clashes(sim)
        sim.draw_velocities(temperature)
    return sim, dynamics


def _relieve_clashes(sim: ts.Simulation) -> None:
    """A structure that was built or solvated a moment ago would blow up in its first steps."""
    largest = np.linalg.norm(sim.state.forces, axis=1).max()
    if largest > _CLASH:
        result = sim.minimize(_RELIEF, max_steps=_MOST_STEPS)
        print(f"relaxed for {result.steps} steps first, from forces of up to {largest:.3g} eV/A to {result.fmax:.3g}")
