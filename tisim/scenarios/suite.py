"""The one table of scenarios."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import tisim as ts
from tisim.scenarios import molecules, polarizable
from tisim.scenarios.dynamics import DYNAMICS
from tisim.scenarios.solids import ARGON, HEAT, IRON, SHEAR, moving, strained, warm_argon, warm_iron
from tisim.scenarios.terms import TERMS

_SHORT_STEP = 0.1 * ts.fs  # for light atoms in made-up models, which are far from any equilibrium


@dataclasses.dataclass(frozen=True)
class Scenario:
    """`action` is what to run, or the arguments of `minimize`. Few steps are taken, since rounding errors grow."""

    system: ts.System
    model: ts.Model | ts.Term
    action: ts.Dynamics | ts.MonteCarlo | dict[str, Any]
    steps: int = 20


def _of_term(name: str) -> Scenario:
    """From rest, so that all the motion is the term's doing."""
    model, system = TERMS[name]()
    dt = _SHORT_STEP if system.masses.min() < 10 else 0.5 * ts.fs
    return Scenario(strained(system, SHEAR).replace(velocities=(0, 0, 0)), model, ts.Dynamics(dt))


def _of_dynamics(name: str) -> Scenario:
    return Scenario(*DYNAMICS[name]())


def _solution(action: ts.Dynamics | dict[str, Any]) -> Scenario:
    system = molecules.solution()
    return Scenario(system, molecules.solution_model(system), action)


def _droplet(**options: Any) -> Scenario:
    model, system = polarizable.in_solvent(**options)
    return Scenario(system, model, ts.Dynamics(_SHORT_STEP, slow_every=2))


def _cut_off_charges() -> Scenario:
    system = molecules.waters()
    model = molecules.lennard_jones(system, evaluation="table") + ts.Coulomb(molecules.CUTOFF, method="reaction-field")
    return Scenario(system, model + molecules.rigid_water(system) + ts.Exclusions(), ts.Dynamics(_SHORT_STEP))


SCENARIOS: dict[str, Callable[[], Scenario]] = {
    **{name: functools.partial(_of_term, name) for name in TERMS},
    **{name: functools.partial(_of_dynamics, name) for name in DYNAMICS},
    "a thin box": lambda: Scenario(warm_iron(2), IRON, HEAT),
    # A GPU arranges its work in another way for so many atoms.
    "many atoms": lambda: Scenario(moving(warm_iron(26), 30.0), IRON, HEAT),
    "a solution at constant pressure": lambda: _solution(
        ts.Dynamics(ts.fs, ts.Langevin(300), barostat=ts.Barostat(pressure=1, tau=0.5, modulus=2), slow_every=2)
    ),
    "reaction field": _cut_off_charges,
    "dipoles by over-relaxation": lambda: _droplet(solver="sor", max_iterations=200),
    "direct dipoles": lambda: _droplet(polarization="direct"),
    "extrapolated dipoles": lambda: _droplet(polarization="extrapolated"),
    "relaxing atoms, spins and the cell": lambda: Scenario(
        strained(warm_iron(), SHEAR), IRON, {"cell": True, "move_spins": True}
    ),
    "the original FIRE": lambda: Scenario(warm_argon(), ARGON, {"method": ts.FIRE("original")}),
    "relaxing within constraints": lambda: _solution({}),
}
QUICK = ("iron in both baths", "barostat and strain", "the original FIRE", "a solution at constant pressure")
