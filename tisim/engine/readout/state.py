"""What users read from a simulation, and may assign."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tisim import checks
from tisim.checks import Floats, frozen
from tisim.dynamics.combinations import has_conserved_energy
from tisim.engine.readout import electrostatics
from tisim.engine.readout.cells import CellTemperatures, cell_temperatures
from tisim.engine.readout.group import GroupState, spin_temperature_of
from tisim.engine.session import Session
from tisim.errors import InputError
from tisim.kernels.report import Column
from tisim.kernels.scope import Observing
from tisim.system import Selection, System, as_selection
from tisim.units import BOHR_MAGNETON, EV_PER_U_A2_PS2, G_CM3_PER_U_A3, GPA_PER_EV_A3, kB

_FROM_VOIGT = np.array([[0, 5, 4], [5, 1, 3], [4, 3, 2]])
_LARGEST_STEP = 2**60


class State:
    """The state of a simulation. Totals are over all atoms, and per-atom arrays are in the System's order.

    Arrays are read-only float64 copies: change a simulation by assigning `positions`, `velocities`, `moments`, `box`
    or `step`. Reading never changes a trajectory.
    """

    __slots__ = ("_session",)  # so that a misspelt assignment fails

    def __init__(self, session: Session) -> None:
        self._session = session

    def __repr__(self) -> str:
        return f"<State of {len(self._session.base):,} atoms at step {self.step:,}, {self.time:g} ps>"

    def snapshot(self) -> System:
        """The atoms as they are in this state."""
        return self._session.snapshot()

    def of(self, group: Selection) -> GroupState:
        """Energies, temperatures, magnetisation and more of a selection."""
        session, selection = self._session, as_selection("group", group)
        return GroupState(session, session.members.for_reading(selection, session.snapshot))

    @property
    def ids(self) -> NDArray[np.int64]:
        """A number for each atom, at first its index, that stays with it when others are inserted or deleted."""
        return self._session.ids

    @property
    def step(self) -> int:
        """Steps taken. It also numbers the baths' noise; assigning it leaves `time` alone."""
        return self._session.step

    @step.setter
    def step(self, step: int) -> None:
        self._session.renumber(checks.integer("step", step, at_most=_LARGEST_STEP))

    @property
    def time(self) -> float:
        """In ps."""
        return self._session.time

    @property
    def dt(self) -> float:
        """The length of the last step, in ps."""
        return self._session.clock.dt

    @property
    def energies(self) -> dict[str, float]:
        """The potential energy of each term, in eV."""
        names = self._session.model.names
        return dict(zip(names, self._total(Column.TERMS, len(names)).tolist(), strict=True))

    @property
    def potential_energy(self) -> float:
        """In eV."""
        return sum(self.energies.values())

    @property
    def kinetic_energy(self) -> float:
        """In eV."""
        return float(self._total(Column.MOMENTUM_FLUX, 3).sum()) * EV_PER_U_A2_PS2 / 2

    @property
    def total_energy(self) -> float:
        """Potential, kinetic and the electrons', in eV."""
        return self.potential_energy + self.kinetic_energy + self.electron_energy

    @property
    def electron_energy(self) -> float:
        """The heat in the electrons' grid, in eV; zero without one."""
        electrons = self._session.baths.electrons
        return electrons.energy if electrons else 0.0

    @property
    def stopping_loss(self) -> float:
        """What electronic stopping has taken from the atoms so far, in eV."""
        return self._session.baths.stopped

    @property
    def conserved_energy(self) -> float:
        """The total energy, less the work of rescaling baths, a source and stopping, in eV."""
        if not has_conserved_energy(self._session.dynamics, self._session.model):
            raise InputError("no energy is conserved with a Langevin bath, a moving box, or a force that does work")
        return self.total_energy - self._session.baths.heat

    @property
    def enthalpy(self) -> float:
        """The total energy plus `pressure` times `volume`, in eV."""
        return self.total_energy + self.pressure * self.volume / GPA_PER_EV_A3

    @property
    def temperature(self) -> float:
        """In K, from the free axes of the atoms, less constraints and the axes along which momentum is conserved."""
        freedoms = self._session.freedoms
        return 2 * self.kinetic_energy / (freedoms * kB) if freedoms else 0.0

    @property
    def spin_temperature(self) -> float:
        """Of the spins' directions, in K; zero if no spin has a field.

        For terms linear in a spin it is Σ|m × B|² / (2 k Σ m · B), without the part of B that exerts no torque.
        """
        return spin_temperature_of(self._total(Column.TRANSVERSE, 2))

    @property
    def longitudinal_temperature(self) -> float:
        """Σ|∂E/∂m|² / (k Σ ∇²E), in K. It is a temperature only where the lengths of moments vary."""
        return spin_temperature_of(self._total(Column.LONGITUDINAL, 2))

    @property
    def electron_temperature(self) -> float:
        """The mean over the cells that hold electrons, in K; zero without any."""
        electrons = self._session.baths.electrons
        return float(electrons.temperatures[electrons.occupied].mean()) if electrons else 0.0

    @property
    def electron_temperatures(self) -> Floats:
        """Of each cell, in K, and zero in one that holds none."""
        if self._session.baths.electrons is None:
            raise InputError("there are no electron temperatures until a dynamics with electrons has run")
        return frozen(self._session.baths.electrons.temperatures)

    def cell_temperatures(self, cells: ArrayLike | None = None) -> CellTemperatures:
        """Those of the lattice and the spins on a grid over the box; by default on that of the dynamics."""
        return cell_temperatures(self._session, cells)

    @property
    def momentum(self) -> Floats:
        """In u Å/ps."""
        return frozen(self._total(Column.MOMENTUM, 3).copy())

    @property
    def magnetization(self) -> Floats:
        """The mean moment of the magnetic atoms, in μB."""
        return frozen(self._total(Column.MOMENT, 3) / max(self._session.magnetic_atoms, 1))

    @property
    def magnetization_norm(self) -> float:
        """The length of `magnetization`, in μB."""
        return float(np.linalg.norm(self.magnetization))

    @property
    def volume(self) -> float:
        """Of the box, in Å³."""
        if self.box is None:
            raise InputError("a system without a box has no volume, density, pressure or stress")
        return abs(float(np.linalg.det(self.box)))

    @property
    def density(self) -> float:
        """In g/cm³."""
        return float(self._session.base.masses.sum()) / self.volume * G_CM3_PER_U_A3

    @property
    def stress(self) -> Floats:
        """3×3, in GPa, with the kinetic part, and positive in tension."""
        voigt = self._total(Column.VIRIAL, 6) - self._total(Column.MOMENTUM_FLUX, 6) * EV_PER_U_A2_PS2
        return frozen(voigt[_FROM_VOIGT] * GPA_PER_EV_A3 / self.volume)

    @property
    def pressure(self) -> float:
        """Minus a third of the trace of `stress`, in GPa."""
        return -float(np.trace(self.stress)) / 3

    @property
    def forces(self) -> Floats:
        """N×3, in eV/Å, without the baths' forces."""
        return frozen(self._per_atom(Column.FORCE, 3))

    @property
    def slow_forces(self) -> Floats:
        """The part of `forces` that `slow_every` applies seldom. The rest is fast."""
        return frozen(self.forces - self._session.other_reading(Observing.FAST).per_atom(Column.FORCE, 3))

    @property
    def slow_stress(self) -> Floats:
        """Their part of `stress`."""
        voigt = self._total(Column.VIRIAL, 6) - self._session.other_reading(Observing.FAST).total(Column.VIRIAL, 6)
        return frozen(voigt[_FROM_VOIGT] * GPA_PER_EV_A3 / self.volume)

    @property
    def atom_energies(self) -> Floats:
        """Each atom's share of the potential energy, in eV; a pair's energy is split evenly."""
        return frozen(self._per_atom(Column.TERMS, len(self._session.model.names)).sum(axis=1))

    @property
    def atom_kinetic_energies(self) -> Floats:
        """In eV."""
        return frozen(self._per_atom(Column.MOMENTUM_FLUX, 3).sum(axis=1) * EV_PER_U_A2_PS2 / 2)

    @property
    def atom_virials(self) -> Floats:
        """N×3×3, in eV, without the kinetic part, and positive in tension."""
        return frozen(self._per_atom(Column.VIRIAL, 6)[:, _FROM_VOIGT])

    @property
    def magnetic_fields(self) -> Floats:
        """-∂E/∂m, N×3, in tesla; zero on an atom without a moment."""
        return frozen(self._per_atom(Column.FIELD, 3) / BOHR_MAGNETON)

    @property
    def induced_dipoles(self) -> Floats:
        """N×3, in e Å: those of the d set, with any solvent."""
        return frozen(electrostatics.dipoles_of(self._session).induced)

    @property
    def vacuum_dipoles(self) -> Floats:
        """What they would be without the solvent."""
        return frozen(electrostatics.dipoles_of(self._session, Observing.VACUUM).induced)

    @property
    def solvation_energy(self) -> float:
        """What the implicit solvent adds, in eV: reaction field, cavity and any SolventDispersion."""
        return electrostatics.solvation_energy(self._session)

    @property
    def dipole_moment(self) -> Floats:
        """Of the charges and all dipoles, about the centre of mass and with molecules whole, in e Å."""
        return electrostatics.dipole_moment(self._session)

    @property
    def dipole_iterations(self) -> int:
        """How many the last solution for the induced dipoles took."""
        return electrostatics.dipoles_of(self._session).iterations

    @property
    def dipole_residual(self) -> float:
        """The RMS change that one more would have made, in debye."""
        return electrostatics.dipoles_of(self._session).residual

    @property
    def positions(self) -> Floats:
        """N×3, in Å, unwrapped."""
        return self.snapshot().positions

    @positions.setter
    def positions(self, positions: ArrayLike) -> None:
        self._session.edit(positions=checks.finite_array("positions", positions, (len(self._session.base), 3)))

    @property
    def velocities(self) -> Floats:
        """N×3, in Å/ps."""
        return self.snapshot().velocities

    @velocities.setter
    def velocities(self, velocities: ArrayLike) -> None:
        self._session.edit(velocities=velocities)

    @property
    def moments(self) -> Floats:
        """N×3, in μB."""
        return self.snapshot().moments

    @moments.setter
    def moments(self, moments: ArrayLike) -> None:
        self._session.edit(moments=moments)

    @property
    def box(self) -> Floats | None:
        """The edges as rows, in Å. Assigning it does not move atoms."""
        return self._session.box

    @box.setter
    def box(self, box: Any) -> None:
        if box is None and self.box is not None:
            raise InputError("a simulation's box cannot be taken away; make a new one of snapshot().replace(box=None)")
        self._session.edit(box=box)

    def _deferred_positions(self) -> Callable[[], Floats]:
        return self._session.deferred_positions()

    def _total(self, first: int, number: int) -> Floats:
        return self._session.reading().total(first, number)

    def _per_atom(self, first: int, number: int) -> Floats:
        return self._session.reading().per_atom(first, number)
