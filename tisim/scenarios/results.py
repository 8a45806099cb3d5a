"""What a scenario gives, and how far that is from what it gave on the CPU in double precision."""

import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np

import tisim as ts
from tisim.checks import Floats
from tisim.scenarios.suite import Scenario

STORED = Path(__file__).with_name("stored.json")
TOLERANCES = {"double": 1e-8, "mixed": 1e-3}
_PROJECTIONS = 6
_LEAST_SIZE = 1e-9  # below it a quantity is only rounding

Results = dict[str, list[float]]


def sketch(values: Any) -> list[float]:
    """A few random projections. They keep about the distance between two arrays, whichever entries differ."""
    flat = np.ravel(values)
    weights = np.random.RandomState(0).standard_normal((_PROJECTIONS, len(flat)))  # its stream never changes
    return [float(number) for number in weights @ flat]


def _at_start(state: ts.State, model: ts.Model) -> dict[str, Floats]:
    found = {
        "given positions": state.positions,
        "energies by term": np.array(list(state.energies.values())),
        "energies by atom": state.atom_energies,
        "forces": state.forces,
        "virials": state.atom_virials,
        "magnetic fields": state.magnetic_fields,
    }
    if any(isinstance(part, ts.Multipoles) for part in model):
        found["induced dipoles"] = state.induced_dipoles
    return found


def _moving(state: ts.State) -> dict[str, Floats]:
    found = {"positions": state.positions, "velocities": state.velocities, "moments": state.moments}
    return found | {"time": np.array(state.time)} | ({} if state.box is None else {"box": state.box})


def results_of(scenario: Scenario) -> Results:
    with ts.Simulation(scenario.system, scenario.model, seed=1) as sim, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "not relaxed|a dipole tolerance")
        found, before = _at_start(sim.state, sim.model), _moving(sim.state)
        if isinstance(scenario.action, dict):
            sim.minimize(max_steps=scenario.steps, progress=False, **scenario.action)
        else:
            sim.run(scenario.action, scenario.steps, every=scenario.steps, progress=False)
        found |= {f"change of {name}": values - before[name] for name, values in _moving(sim.state).items()}
        if getattr(scenario.action, "electrons", None):
            found["electron temperatures"] = sim.state.electron_temperatures
    return {name: sketch(values) for name, values in found.items()}


def worth_storing(results: Results) -> Results:
    return {name: numbers for name, numbers in results.items() if np.linalg.norm(numbers) > _LEAST_SIZE}


def stored_results() -> dict[str, Results]:
    stored: dict[str, Results] = json.loads(STORED.read_text(encoding="utf-8"))
    return stored


def largest_error(found: Results, expected: Results) -> tuple[float, str]:
    """Relative to the quantity's size, and with its name. What is not a number is infinitely far off."""
    errors = {
        name: np.linalg.norm(np.subtract(found[name], numbers)) / np.linalg.norm(numbers)
        for name, numbers in expected.items()
    }
    return max((float(np.nan_to_num(error, nan=np.inf, posinf=np.inf)), name) for name, error in errors.items())
