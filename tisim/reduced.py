"""Lennard-Jones units."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tisim import checks
from tisim.dynamics import Dynamics, Langevin
from tisim.engine.readout.state import State
from tisim.errors import InputError
from tisim.forces import LennardJones
from tisim.outputs.quantities import row_of, unit_of
from tisim.system import System, crystal
from tisim.units import EV_PER_U_A2_PS2, G_CM3_PER_U_A3, GPA_PER_EV_A3, kB


@dataclass(frozen=True)
class ReducedUnits:
    """Takes numbers in units of ε, σ and m, and gives results back in them.

    With the defaults, reduced lengths, energies, times and velocities are the same numbers as tisim's own.

    Args:
        epsilon: in eV.
        sigma: in Å.
        mass: in u.
    """

    epsilon: float = 1.0
    sigma: float = 1.0
    mass: float = 1 / EV_PER_U_A2_PS2

    def __post_init__(self) -> None:
        for name in ("epsilon", "sigma", "mass"):
            checks.positive(name, getattr(self, name))

    def time(self, reduced: float) -> float:
        """In ps."""
        return checks.number("time", reduced) * self.sigma * math.sqrt(self.mass * EV_PER_U_A2_PS2 / self.epsilon)

    def temperature(self, reduced: float) -> float:
        """In K."""
        return checks.number("temperature", reduced) * self.epsilon / kB

    def pressure(self, reduced: float) -> float:
        """In GPa."""
        return checks.number("pressure", reduced) * self.epsilon / self.sigma**3 * GPA_PER_EV_A3

    def crystal(self, structure: str, *, density: float, species: Any = "A", **options: Any) -> System:
        """A crystal of `density` atoms for each σ³; the options are those of `tisim.crystal`, but for `a` and `c`."""
        if options.get("c") is not None:
            raise InputError("c does not combine with density; give the lattice vectors as the structure instead")
        cell = crystal(species, structure, a=1.0, mass=self.mass, basis=options.get("basis"))
        a = self.sigma * (len(cell) / (cell.volume or 0) / checks.positive("density", density)) ** (1 / 3)
        return crystal(species, structure, a=a, mass=self.mass, **options)

    def lennard_jones(self, cutoff: float = 2.5, **options: Any) -> LennardJones:
        """With ε = σ = 1; `shift`, `switch` and `tail` are options."""
        if options.get("switch") is not None:
            options["switch"] = checks.number("switch", options["switch"]) * self.sigma
        return LennardJones(self.epsilon, self.sigma, checks.positive("cutoff", cutoff) * self.sigma, **options)

    def dynamics(
        self, dt: float = 0.005, temperature: float | None = None, *, friction: float | None = None, **options: Any
    ) -> Dynamics:
        """Velocity Verlet, with a Langevin bath if there is a temperature. Its `friction` is 1 by default.

        The options are those of `Dynamics`, in tisim's own units.
        """
        if temperature is None:
            if friction is not None:
                raise InputError("friction has no effect without a temperature")
            return Dynamics(self.time(dt), None, **options)
        rate = checks.number("friction", 1.0 if friction is None else friction) / self.time(1)
        return Dynamics(self.time(dt), Langevin(self.temperature(temperature), friction=rate), **options)

    def reduce(self, results: Mapping[str, Any] | State) -> dict[str, Any]:
        """A log's columns, or a state's scalars, in reduced units. Energies stay totals over the atoms."""
        units = {
            "ps": self.time(1),
            "K": self.temperature(1),
            "GPa": self.pressure(1),
            "eV": self.epsilon,
            "A": self.sigma,
            "A^3": self.sigma**3,
            "g/cm^3": self.mass / self.sigma**3 * G_CM3_PER_U_A3,
        }
        columns = row_of(results) if isinstance(results, State) else results
        return {
            name: value / units[unit_of(name)] if unit_of(name) in units else value for name, value in columns.items()
        }
