"""Temperatures on a grid of cells."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tisim.checks import Floats, frozen
from tisim.dynamics.baths import check_grid_fits, checked_cells
from tisim.dynamics.dynamics import cells_of_dynamics
from tisim.engine.session import Session
from tisim.errors import InputError
from tisim.fields.grid import cells_of
from tisim.kernels.report import Column
from tisim.units import EV_PER_U_A2_PS2, kB


@dataclass(frozen=True, eq=False)
class CellTemperatures:
    """Arrays with the shape of the grid, in K. A cell that has no such temperature has zero.

    Attributes:
        lattice: from the atoms' motion within their cell, whose own motion is left out.
        spin: as `state.spin_temperature`.
        longitudinal: as `state.longitudinal_temperature`.
        atoms: how many each cell holds.
    """

    lattice: Floats
    spin: Floats
    longitudinal: Floats
    atoms: NDArray[np.int64]


def cell_temperatures(session: Session, cells: Any) -> CellTemperatures:
    shape = cells_of_dynamics(session.dynamics) if cells is None else checked_cells(cells)
    if shape is None:
        raise InputError("the dynamics has no grid of its own, so give cells, as in cells=(4, 4, 4)")
    system = session.snapshot()
    check_grid_fits(shape, system)
    place, reading = cells_of(system, shape), session.reading()

    def sums(columns: NDArray[Any]) -> Floats:
        return np.array([np.bincount(place, column, math.prod(shape)).reshape(shape) for column in columns.T])

    def kelvin(energies: Floats, freedoms: Floats) -> Floats:
        return frozen(np.divide(energies, kB * freedoms, out=np.zeros(shape), where=freedoms != 0))

    free = np.ones((len(system), 3)) if session.held is None else ~session.held
    free = free * (system.masses > 0)[:, None]
    constraints = sums(session.binding.rig.constraint_shares(session.held)[:, None])[0]
    masses, moving = sums(system.masses[:, None] * free), sums(free)
    of_cell = np.divide(sums(reading.per_atom(Column.MOMENTUM, 3)) ** 2, masses, out=0 * masses, where=masses > 0)
    within = (sums(reading.per_atom(Column.MOMENTUM_FLUX, 3)) - of_cell).sum(axis=0) * EV_PER_U_A2_PS2
    return CellTemperatures(
        kelvin(within, np.maximum(np.maximum(moving - 1, 0).sum(axis=0) - constraints, 0)),
        kelvin(*sums(reading.per_atom(Column.TRANSVERSE, 2))),
        kelvin(*sums(reading.per_atom(Column.LONGITUDINAL, 2))),
        frozen(np.bincount(place, minlength=math.prod(shape)).reshape(shape)),
    )
