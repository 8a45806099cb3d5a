"""The one place that refuses what cannot work together, and counts the degrees of freedom."""

import numpy as np
from numpy.typing import NDArray

from tisim.dynamics.baths import LocalLangevin, PerReplica, Quench, check_grid_fits
from tisim.dynamics.dynamics import Dynamics, cells_of_dynamics, moving_components, spin_baths_of, thermostats_of
from tisim.dynamics.monte_carlo import MonteCarlo
from tisim.dynamics.plan import spin_couplings
from tisim.dynamics.roles import Roles
from tisim.errors import InputError, warn
from tisim.forces import Constraints, Exchange, Model
from tisim.system import System
from tisim.units import EV_PER_U_A2_PS2

Held = NDArray[np.bool_] | None


def conserved_axes(dynamics: Dynamics | None, model: Model, held: Held, *, baths_differ: bool) -> int:
    """Along how many axes the total momentum cannot change."""
    if dynamics is None or not dynamics.move_atoms:
        return 0
    stirs = any(
        not isinstance(b, LocalLangevin) and (baths_differ or not b._rescales) for b in thermostats_of(dynamics)
    )
    electrons = dynamics.electrons
    stirs |= bool(dynamics.stopping or (electrons and electrons.friction and not electrons.spare_cell_motion))
    if not dynamics.remove_momentum and (stirs or any(term._is_external for term in model.terms)):
        return 0
    return 3 if held is None else int((~held.any(axis=0)).sum())


def has_conserved_energy(dynamics: Dynamics | None, model: Model) -> bool:
    """Whether the total energy, less the heat that the thermostats book, stays constant."""
    if dynamics is None:
        return True
    is_open = any(not bath._rescales for bath in thermostats_of(dynamics)) or spin_baths_of(dynamics)
    is_driven = moving_components(dynamics) or any(term._does_work for term in model.terms)
    return not (is_open or is_driven or (dynamics.remove_momentum and any(t._is_external for t in model.terms)))


def check_combination(dynamics: Dynamics, model: Model, system: System, roles: Roles) -> None:
    held = roles.held
    if any(isinstance(bath.temperature, PerReplica) for bath in (*thermostats_of(dynamics), *spin_baths_of(dynamics))):
        raise InputError("a list of temperatures is for Replicas; a Simulation takes one, or a Ramp or a Table in time")
    if dynamics.remove_momentum and held is not None and np.ptp(held[~roles.sites].view(np.uint8), axis=0).any():
        raise InputError("remove_momentum does not combine with fixed atoms, which take up momentum by themselves")
    if dynamics.remove_momentum and roles.baths_differ and any(bath._rescales for bath in thermostats_of(dynamics)):
        raise InputError("remove_momentum does not combine with a Bussi or NoseHoover bath on a group")
    if isinstance(dynamics, MonteCarlo):
        _check_monte_carlo(model)
    if not model.magnetic:
        for option in ("spin_bath", "spin_substeps", "pinned", "max_turn", "move_atoms"):
            if getattr(dynamics, option) is not None and getattr(dynamics, option) is not True:
                shown = "move_atoms=False" if option == "move_atoms" else option
                raise InputError(f"{shown} needs a magnetic term, such as Exchange or Zeeman; the model is {model!r}")
    if dynamics.slow_every and not any(term._has_slow_part for term in model.terms):
        raise InputError(f"slow_every needs a term with a slow part, such as Coulomb with PME; the model is {model!r}")
    _check_constraints(dynamics, model, held)
    _check_box(moving_components(dynamics), system)
    if cells := cells_of_dynamics(dynamics):
        check_grid_fits(cells, system)
    if dynamics.stopping:
        dynamics.stopping._tables(system)
    if stretches(dynamics, model):
        _check_lengths_can_vary(model)


def stretches(dynamics: Dynamics | None, model: Model) -> bool:
    """Whether the lengths of moments vary."""
    if dynamics is None or not model.magnetic:
        return False
    holds_length = bool(dynamics.electrons) and any(term._holds_length for term in model.terms)
    return bool(spin_couplings(dynamics, holds_length=holds_length)[1].any())


def check_has_energy(model: Model, activity: str) -> None:
    for term in model.terms:
        if not term._has_energy:
            raise InputError(f"{activity} goes by the energy, and {term!r} has none; take it out of the model")


def check_stopping_reaches(dynamics: Dynamics, system: System) -> None:
    assert dynamics.stopping is not None
    energies = system.masses * (system.velocities**2).sum(axis=1) * EV_PER_U_A2_PS2 / 2
    ends = np.array([table[0, -1] for table in dynamics.stopping._tables(system)])[system.types]
    if energies[atom := (energies / ends).argmax()] > ends[atom] * (1 + 1e-6):
        raise InputError(f"atom {atom} has {energies[atom]:.6g} eV, and its stopping table ends at {ends[atom]:g} eV")


def warn_of_surprises(dynamics: Dynamics, model: Model, system: System) -> None:
    heats = any(not isinstance(bath, Quench) for bath in thermostats_of(dynamics))
    if model.magnetic and not system.moments.any():
        warn(f"no atom has a moment, so the magnetic terms of {model!r} do nothing")
    elif model.magnetic and dynamics.move_spins and heats and not (dynamics.spin_bath or dynamics.electrons):
        warn(
            "there is a thermostat but no spin_bath. Exchange conserves the total moment, so the magnetisation cannot "
            "relax to that of the temperature; add spin_bath=SpinLangevin(temperature)"
        )


def warn_of_idle_rescaling(system: System, freedoms: int) -> None:
    if not system.velocities.any():
        warn("the atoms are at rest, which rescaling cannot heat; draw_velocities first")
    elif freedoms <= 0:
        warn("these atoms can move only as a whole, which rescaling leaves alone; use Langevin")


def _check_constraints(dynamics: Dynamics, model: Model, held: Held) -> None:
    for part in model:
        if not (isinstance(part, Constraints) and len(part.pairs) and dynamics.move_atoms):
            continue
        baths = [type(bath).__name__ for bath in thermostats_of(dynamics) if bath._acts_after_kick]
        for name in (*baths, *(name for name in ("electrons", "stopping", "max_move") if getattr(dynamics, name))):
            raise InputError(f"Constraints do not combine with {name}")
        if held is not None and (partly := held[part.pairs].sum(axis=2) % 3 > 0).any():
            raise InputError(f"atom {part.pairs[partly][0]} is constrained, so it can be fixed only along all its axes")
        if held is not None and moving_components(dynamics) and (fixed := held[part.pairs, 0]).any():
            raise InputError(
                f"atom {part.pairs[fixed][0]} is constrained, so it cannot be fixed in a moving box; use a Restraint"
            )


def _check_monte_carlo(model: Model) -> None:
    if not model.magnetic:
        raise InputError(f"MonteCarlo moves only spins, so it needs a magnetic term; the model is {model!r}")
    check_has_energy(model, "MonteCarlo")


def _check_lengths_can_vary(model: Model) -> None:
    if not any(term._holds_length for term in model.terms):
        raise InputError(
            f"moments of variable length need a Landau term, as Landau.builtin('Fe'); the model is {model!r}"
        )
    for term in model.terms:
        if term._needs_fixed_lengths:
            raise InputError(
                f"{term!r} is for unit vectors, so it does not combine with moments of variable length; "
                'use Exchange with convention="spilady", or a bath with alpha'
            )
    if len({term.offset for term in model.terms if isinstance(term, Exchange)}) > 1:
        raise InputError("with moments of variable length, all Exchange terms must have the same offset")


def _check_box(components: frozenset[str], system: System) -> None:
    if components and system.box is None:
        raise InputError("for the box to move, the system must have one")
    for axis in np.flatnonzero(~np.array(system.periodic)) if components else ():
        assert system.box is not None
        letter, periodic_edges = "xyz"[axis], system.box[np.array(system.periodic)]
        if np.abs(periodic_edges[:, axis]).max(initial=0) > 1e-9 * np.abs(system.box).max():
            raise InputError(
                f"for the box to move, its periodic edges must be at right angles to the open axis {letter}"
            )
        for component in sorted(components):
            if letter in component:
                raise InputError(
                    f"the box cannot move in {component}, as its {letter} axis is open; name only periodic components, "
                    'as in pressure={"xx": 0}'
                )
