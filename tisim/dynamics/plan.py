"""Turns a Dynamics into the phases of a step, and the numbers that their stages read."""

import math

from tisim.dynamics.dynamics import Dynamics
from tisim.kernels.stages import Phase
from tisim.units import G_FACTOR, HBAR, kB

# The error that a substep's rounds may leave. It acts as a slight heating or cooling, which a spin bath outweighs.
_ROUND_TOLERANCE = {"mixed": 2e-5, "double": 1e-8}
_TOLERANCE_PER_ALPHA, _LOOSEST_TOLERANCE = 1e-2, 5e-4
_LARGEST_BATH_STEP = 0.01  # γ k T τ / ħ; the midpoint rule biases averages in proportion to it


def phases_of(dynamics: Dynamics, *, magnetic: bool, gathers: bool) -> list[Phase]:
    """`gathers` says whether the model has densities or couplings to sum before its forces."""
    spins = magnetic and dynamics.move_spins
    if not dynamics.move_atoms:
        return [Phase.SPINS_BEFORE, Phase.SPINS_AFTER]
    # The first half step of the spins uses the couplings stored before the move, so it may as well follow it.
    phases = [Phase.DRIFT] + [Phase.SPINS_BEFORE] * spins + [Phase.DENSITY, Phase.EMBED] * gathers
    phases += [Phase.SPINS_AFTER] * spins + [Phase.FORCE]
    if dynamics.remove_momentum:
        phases += [Phase.MEASURE_MOMENTUM, Phase.SUM_BLOCKS, Phase.SUM_TOTALS, Phase.REMOVE_MOMENTUM]
    return phases


def settings_of(dynamics: Dynamics, precision: str) -> dict[str, float]:
    half_step = dynamics.dt / 2
    friction, lattice_kT = 0.0, 0.0
    if dynamics.thermostat:
        friction, lattice_kT = dynamics.thermostat.friction, kB * dynamics.thermostat.temperature
    alpha, spin_kT = 0.0, 0.0
    if dynamics.spin_bath:
        alpha, spin_kT = dynamics.spin_bath.alpha, kB * dynamics.spin_bath.temperature
    tolerance = max(_ROUND_TOLERANCE[precision], min(_TOLERANCE_PER_ALPHA * alpha, _LOOSEST_TOLERANCE))
    return {
        "dt": dynamics.dt,
        "velocity_decay": math.exp(-friction * half_step / 2),
        "kick_energy": -lattice_kT * math.expm1(-2 * friction * half_step),  # exact for a free atom at any friction
        "alpha": alpha,
        "field_variance": 2 * alpha * HBAR * spin_kT / (G_FACTOR * half_step),  # for one substep, and 1 μB
        "contraction_per_field": dynamics.move_spins * (1 + alpha) * G_FACTOR / HBAR * half_step / 2,
        "bath_substeps": alpha * G_FACTOR * spin_kT * half_step / HBAR / _LARGEST_BATH_STEP,  # for 1 μB
        "log_tolerance": math.log(tolerance),
    }
