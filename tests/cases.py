"""Systems and models that several tests use. Sharing them shares compiled kernels."""

import itertools
import json
from pathlib import Path

import numpy as np
from scipy import constants

import tisim as ts

G = 2.0023193043622
GYROMAGNETIC = constants.value("electron gyromag. ratio") * 1e-12  # rad/(ps T)
MU_B = constants.value("Bohr magneton in eV/T")
SPILADY = Path(__file__).parent / "data" / "spilady"


def free_atoms(count, **properties):
    """Too far apart to feel each other."""
    sites = 30.0 * np.column_stack(np.unravel_index(np.arange(count), (16, 16, 16)))
    return ts.System("Fe", sites, 480, **properties)


def spilady_case(name):
    """The file's contents, and its starting configuration."""
    case = json.loads((SPILADY / f"{name}.json").read_text())
    moments = -G * np.array(case["spins"]) if "spins" in case else None
    masses, velocities = case.get("mass_u"), case.get("velocities")
    system = ts.System("Fe", case["positions"], case["box"], masses=masses, velocities=velocities, moments=moments)
    return case, system


def all_pairs(system, cutoff):
    """Every ordered pair within the cutoff, in every image, by brute force: i, j and the vector from i to j."""
    box, periodic = np.eye(3) if system.box is None else system.box, np.array(system.periodic)
    nearest = system.positions[None] - system.positions[:, None]
    nearest -= (np.rint(nearest @ np.linalg.inv(box)) * periodic) @ box
    reach = np.floor(cutoff * np.linalg.norm(np.linalg.inv(box), axis=0) + 0.5).astype(int) * periodic
    found = []
    for image in itertools.product(*(range(-most, most + 1) for most in reach)):
        d = nearest + np.array(image) @ box
        i, j = np.nonzero(((d**2).sum(axis=2) < cutoff**2) & (any(image) | ~np.eye(len(system), dtype=bool)))
        found.append((i, j, d[i, j]))
    return tuple(np.concatenate(column) for column in zip(*found, strict=True))


def bits(sim):
    """Everything that moves, for exact comparison."""
    state = sim.state
    return state.step, state.positions.tobytes(), state.velocities.tobytes(), state.moments.tobytes()


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))
