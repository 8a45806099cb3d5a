"""The state of some of the atoms."""

import numpy as np
from numpy.typing import NDArray

from tisim.checks import Floats, frozen
from tisim.engine.session import Session
from tisim.errors import InputError
from tisim.kernels.report import Column
from tisim.units import EV_PER_U_A2_PS2, kB


class GroupState:
    """Sums and means over a selection, as `state.of(group)` gives them. They are zero for an empty one.

    Read them before the simulation moves on; those of a sample keep.
    """

    def __init__(self, session: Session, members: NDArray[np.bool_]) -> None:
        self._session, self._mask, self._ids = session, members, session.ids

    @property
    def _members(self) -> NDArray[np.bool_]:
        if self._session.ids is not self._ids:
            raise InputError("atoms have been inserted or deleted since; ask state.of(group) again")
        return self._mask

    @property
    def indices(self) -> NDArray[np.int64]:
        return frozen(np.flatnonzero(self._members))

    @property
    def count(self) -> int:
        return int(self._members.sum())

    @property
    def potential_energy(self) -> float:
        """In eV."""
        return float(self._sum(Column.TERMS, len(self._session.model.names)).sum())

    @property
    def kinetic_energy(self) -> float:
        """In eV."""
        return float(self._sum(Column.MOMENTUM_FLUX, 3).sum()) * EV_PER_U_A2_PS2 / 2

    @property
    def temperature(self) -> float:
        """In K, from the free axes of its atoms, less their share of the constraints."""
        freedoms = float(self._session.atom_freedoms(self._session.held)[self._members].sum())
        return 2 * self.kinetic_energy / (freedoms * kB) if freedoms else 0.0

    @property
    def spin_temperature(self) -> float:
        """In K."""
        return spin_temperature_of(self._sum(Column.TRANSVERSE, 2))

    @property
    def longitudinal_temperature(self) -> float:
        """In K."""
        return spin_temperature_of(self._sum(Column.LONGITUDINAL, 2))

    @property
    def magnetization(self) -> Floats:
        """The mean moment of its magnetic atoms, in μB."""
        magnetic = self._session.base.moments[self._members].any(axis=1).sum()
        return frozen(self._sum(Column.MOMENT, 3) / max(magnetic, 1))

    @property
    def magnetization_norm(self) -> float:
        """In μB."""
        return float(np.linalg.norm(self.magnetization))

    @property
    def momentum(self) -> Floats:
        """In u Å/ps."""
        return self._sum(Column.MOMENTUM, 3)

    @property
    def force(self) -> Floats:
        """On all its atoms together, in eV/Å."""
        return self._sum(Column.FORCE, 3)

    @property
    def center_of_mass(self) -> Floats:
        """Of the unwrapped positions, in Å."""
        masses = self._session.base.masses[self._members]
        return frozen(masses @ self._session.snapshot().positions[self._members] / (masses.sum() or 1))

    def _sum(self, first: int, number: int) -> Floats:
        return frozen(self._session.reading().per_atom(first, number)[self._members].sum(axis=0))


def spin_temperature_of(sums: Floats) -> float:
    gradient2, laplacian = sums.tolist()
    return float(gradient2 / (kB * laplacian)) if laplacian else 0.0
