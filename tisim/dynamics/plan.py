"""Turns a Dynamics into the phases of a step, and the numbers that their stages read."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tisim.checks import Floats
from tisim.dynamics.baths import Bussi, Langevin, LocalLangevin, NoseHoover, QuantumLangevin
from tisim.dynamics.box import COMPONENTS
from tisim.dynamics.dynamics import Dynamics, first_thermostat, moving_components, spin_baths_of, thermostats_of
from tisim.dynamics.monte_carlo import MonteCarlo
from tisim.dynamics.passes import Passes
from tisim.kernels.motion.barostat import Mode
from tisim.kernels.motion.control import MOMENTUM_COLUMNS, PRESSURE_COLUMNS
from tisim.kernels.roles import MOST_BATHS
from tisim.kernels.scope import Formula, reads_density
from tisim.kernels.stages import Phase
from tisim.schedules import Scaled, scaled
from tisim.units import G_FACTOR, GPA_PER_EV_A3, HBAR, kB

CONTROL_PHASES = [Phase.MEASURE, Phase.SUM_BLOCKS, Phase.SUM_TOTALS, Phase.DECIDE]
HELD_MODES = (Mode.HELD, Mode.HELD_TOGETHER)
GATHER_PHASES = [Phase.DENSITY, Phase.EMBED]
PACE_PHASES = [Phase.PACE, Phase.PACE_BLOCKS, Phase.PACE_TOTAL, Phase.CHOOSE_STEP]

# The error that a substep's rounds may leave. It acts as a slight heating or cooling, which a spin bath outweighs.
_ROUND_TOLERANCE = {"mixed": 2e-5, "double": 1e-8}
_TOLERANCE_PER_ALPHA, _LOOSEST_TOLERANCE, _LEEWAY_OF_ELECTRONS = 1e-2, 5e-4, 5
_LARGEST_BATH_STEP = 0.01  # γ k T τ / ħ; the midpoint rule biases averages in proportion to it
_DEFAULT_TURN = math.tau / 10


def phases_of(dynamics: Dynamics, formulas: Sequence[Formula], passes: Passes, *, updates: bool) -> list[Phase]:
    """`updates`: there are schedules or following regions."""
    spins = dynamics.move_spins and any(formula.magnetic for formula in formulas)
    stretches = spins and bool(spin_couplings(dynamics, holds_length=_holds_length(formulas))[1].any())
    update = [Phase.SCHEDULES, Phase.REGROUP] * updates
    if isinstance(dynamics, MonteCarlo):
        return [Phase.SWEEP]
    if not dynamics.move_atoms:  # a new field, temperature or length may need other rounds, which the gathering plans
        replans = updates or stretches or any(formula.follows_time for formula in formulas)
        after = exchange_phases(dynamics) + PACE_PHASES * dynamics._adapts
        return [Phase.SPINS_BEFORE, *update, *GATHER_PHASES * replans, Phase.SPINS_AFTER, *after]
    # The first half step of the spins uses the couplings stored before the move, so it may as well follow it.
    phases = [Phase.DRIFT, *passes.placing] + [Phase.SPINS_BEFORE] * spins + update
    phases += passes.before_forces(with_virial=bool(dynamics.barostat)) + GATHER_PHASES * _gathers(formulas)
    phases += [Phase.SPINS_AFTER] * spins + [Phase.EMBED_AGAIN] * (spins and reads_density(formulas)) + [Phase.FORCE]
    phases += passes.after_forces + exchange_phases(dynamics) + PACE_PHASES * bool(dynamics.max_move)
    rescales = any(bath._rescales for bath in thermostats_of(dynamics))
    return phases + CONTROL_PHASES * bool(dynamics.remove_momentum or rescales or moving_components(dynamics))


def exchange_phases(dynamics: Dynamics) -> list[Phase]:
    """Those of `kernels.baths`. An adaptive step needs the first, since it changes dt while the kick would be owed."""
    baths, electrons = thermostats_of(dynamics), dynamics.electrons
    damps = bool(dynamics.move_atoms and electrons and electrons.friction)
    pools = bool(damps and electrons and electrons.spare_cell_motion) or any(
        isinstance(b, LocalLangevin) for b in baths
    )
    settles = pools or damps or bool(dynamics.stopping)
    needed = {
        Phase.CLOSE: settles or dynamics.max_move or any(bath._acts_after_kick for bath in baths),
        Phase.POOL: pools,
        Phase.SETTLE: settles,
        Phase.DEPOSIT: electrons,
        Phase.BOOK: electrons or dynamics.stopping,
        Phase.DIFFUSE: electrons and electrons.conductivity and math.prod(electrons.cells) > 1,
    }
    return [phase for phase, is_needed in needed.items() if is_needed]


def priming_of(dynamics: Dynamics, formulas: Sequence[Formula], passes: Passes) -> list[Phase]:
    """What must have been worked out before the first step."""
    phases = passes.constraining * dynamics.move_atoms + passes.placing
    phases += passes.before_forces(with_virial=bool(dynamics.barostat)) if dynamics.move_atoms else passes.listing
    phases += GATHER_PHASES * _gathers(formulas) + [Phase.COLOUR] * isinstance(dynamics, MonteCarlo)
    phases += [Phase.FORCE, *passes.after_forces] * dynamics.move_atoms
    phases += [Phase.CLOSE] * any(isinstance(bath, QuantumLangevin) for bath in thermostats_of(dynamics))
    return phases + PACE_PHASES * dynamics._adapts + CONTROL_PHASES * bool(moving_components(dynamics))


def spin_couplings(dynamics: Dynamics, *, holds_length: bool) -> tuple[Floats, Floats]:
    """By bath, the α and the longitudinal rate. The electrons are the bath of the spins that have no other."""
    alpha, rate = (by_bath([getattr(bath, name, 0) for bath in spin_baths_of(dynamics)]) for name in ("alpha", "rate"))
    if dynamics.electrons and dynamics.move_spins:
        alpha[0], rate[0] = dynamics.electrons._spin_coupling(holds_length=holds_length)
    return alpha, rate


def targets_of(dynamics: Dynamics | None) -> dict[tuple[str, int], float | Scaled]:
    """The entries of the settings' tables that may follow a schedule."""
    targets: dict[tuple[str, int], float | Scaled] = {}
    for name, baths in (("lattice_kT", thermostats_of(dynamics)), ("spin_kT", spin_baths_of(dynamics))):
        for number, bath in enumerate(baths, start=1):
            least = 1e-9 if isinstance(bath, NoseHoover) else 0
            targets[name, number] = scaled("the temperature", bath.temperature, kB, at_least=least)
    for component, pressure in dynamics.barostat.components.items() if dynamics and dynamics.barostat else ():
        targets["box_targets", COMPONENTS.index(component)] = scaled("the pressure", pressure, 1 / GPA_PER_EV_A3)
    for component, rate in dynamics.deform.rate.items() if dynamics and dynamics.deform else ():
        targets["box_targets", COMPONENTS.index(component)] = rate
    if dynamics and dynamics.electrons and not isinstance(dynamics.electrons.source, str):
        targets["electron_source", 0] = scaled("the source", dynamics.electrons.source, 1.0)
    return targets


def settings_of(dynamics: Dynamics, formulas: Sequence[Formula], precision: str) -> dict[str, Any]:
    """Tables by bath have a first entry for the atoms without one."""
    baths = thermostats_of(dynamics)
    friction = by_bath([b.friction if isinstance(b, Langevin) and not b._acts_after_kick else 0 for b in baths])
    inverse_tau = by_bath([1 / bath.tau if isinstance(bath, Bussi) else 0 for bath in baths])
    return {
        "friction": friction,
        "inverse_tau": inverse_tau,
        "velocity_decay": np.exp(-friction * dynamics.dt / 4),
        "kick_share": -np.expm1(-friction * dynamics.dt),  # of k T; exact for a free atom at any friction
        "renewal": -np.expm1(-inverse_tau * dynamics.dt),
        "inverse_tau2": by_bath([bath.tau**-2 if isinstance(bath, NoseHoover) else 0 for bath in baths]),
        "owed_drift": 0,
        "lattice_kT": 0,
        "electron_source": 0,
        "longest_dt": dynamics.dt,
        "max_move": dynamics.max_move or 0,
        "pace_per_field": dynamics.move_spins * G_FACTOR / HBAR / (dynamics.max_turn or _DEFAULT_TURN),
        **_spin_settings(dynamics, formulas, precision),
    }


def _spin_settings(dynamics: Dynamics, formulas: Sequence[Formula], precision: str) -> dict[str, Any]:
    """Under an adaptive step, rounds are planned for the longest."""
    half_step, (alpha, rate) = dynamics.dt / 2, spin_couplings(dynamics, holds_length=_holds_length(formulas))
    damping = alpha + rate * HBAR
    tolerance = np.maximum(_ROUND_TOLERANCE[precision], np.minimum(_TOLERANCE_PER_ALPHA * damping, _LOOSEST_TOLERANCE))
    if dynamics.electrons:  # they are no outside bath, so what the rounds leave undone is lost from the total energy
        tolerance[0] = min(tolerance[0], _LEEWAY_OF_ELECTRONS * _ROUND_TOLERANCE[precision])
    hottest = np.max(np.asarray(dynamics.electrons.temperature)) if dynamics.electrons else 0
    return {
        "alpha": alpha,
        "stretch_rate": rate * G_FACTOR**2,
        "spin_noise": 4 * (alpha * HBAR / G_FACTOR + rate * G_FACTOR**2),  # variance × dt, for 1 μB and k T = 1 eV
        "bath_substeps": damping * G_FACTOR * half_step / HBAR / _LARGEST_BATH_STEP,  # likewise
        "contraction_per_field": dynamics.move_spins * (1 + alpha) * G_FACTOR / HBAR * half_step / 2,
        "contraction_per_curvature": rate * G_FACTOR**2 * half_step / 2,
        "log_tolerance": np.log(tolerance),
        "spin_kT": np.pad([kB * hottest], (0, MOST_BATHS)),
    }


def status_of(dynamics: Dynamics) -> dict[str, Any]:
    baths, barostat = thermostats_of(dynamics), dynamics.barostat
    is_stochastic = bool(barostat and barostat.method == "stochastic")
    momentum_column = PRESSURE_COLUMNS * bool(barostat)
    first = first_thermostat(dynamics)
    return {
        "fewest_substeps": dynamics.spin_substeps or 1,
        "is_adaptive": dynamics._adapts,
        "heat_plan": 2,
        "colours": 0,
        "removes_momentum": dynamics.remove_momentum,
        "restores_kinetic_energy": dynamics.restore_kinetic_energy,
        "baths": len(baths),
        "rescaling_baths": sum(bath._rescales for bath in baths),
        "links": by_bath([bath.links if isinstance(bath, NoseHoover) else 0 for bath in baths]),
        "momentum_column": momentum_column,
        "bath_column": momentum_column + MOMENTUM_COLUMNS * dynamics.remove_momentum,
        "holds_pressure": bool(barostat),
        "wants_details": bool(barostat),
        "slow_every": dynamics.slow_every or 1,
        "takes_middle_steps": any(isinstance(bath, Langevin) for bath in baths),
        "moves_box": bool(moving_components(dynamics)),
        "box_modes": [_mode_of(dynamics, component) for component in COMPONENTS],
        "barostat_bath": baths.index(first) + 1 if first and is_stochastic else 0,
        "barostat_scales_velocities": is_stochastic,
    }


def box_mobility(dynamics: Dynamics, modulus: float) -> float:
    """The strain of one component in 1 ps, for each eV/Å³ of pressure in excess. `modulus` is in GPa."""
    return GPA_PER_EV_A3 / (3 * dynamics.barostat.tau * modulus) if dynamics.barostat else 0.0


def _mode_of(dynamics: Dynamics, component: str) -> Mode:
    if dynamics.barostat and component in dynamics.barostat.components:
        return Mode.HELD if isinstance(dynamics.barostat.pressure, Mapping) else Mode.HELD_TOGETHER
    if dynamics.deform and component in dynamics.deform.rate:
        return Mode.TRUE_RATE if dynamics.deform.strain == "true" else Mode.ENGINEERING_RATE
    return Mode.FIXED


def _gathers(formulas: Sequence[Formula]) -> bool:
    return any(formula.gathers for formula in formulas)


def _holds_length(formulas: Sequence[Formula]) -> bool:
    return any(formula.holds_length for formula in formulas)


def by_bath(values: Sequence[float]) -> Floats:
    return np.pad(np.array(values, np.float64), (1, MOST_BATHS - len(values)))
