"""The atoms at one moment, and what has been worked out about them for drawing."""

import functools
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tisim.analysis.defects import Defects, wigner_seitz
from tisim.analysis.local_order import common_neighbors
from tisim.analysis.sites import Sites
from tisim.engine.readout.electrostatics import has_multipoles
from tisim.engine.readout.state import State
from tisim.system import System

AT_HOME, INTERSTITIAL, ANTISITE, DISPLACED = range(4)
_FAR_FROM_HOME = 0.25  # of the distance between sites; few vibrations reach so far


@dataclass(eq=False)
class Moment:
    """`state` is None where there is no model, as in a file. `time` is None where it stands still or is unknown."""

    system: System
    step: int | None = None
    time: float | None = None
    state: State | None = None
    _defects: Defects | None = field(default=None, init=False)

    @classmethod
    def of(cls, state: State, *, is_timed: bool = True) -> "Moment":
        dynamics = state._session.dynamics
        is_timed = is_timed and (dynamics is None or bool(dynamics.dt))  # Monte Carlo counts sweeps
        return cls(state.snapshot(), state.step, state.time if is_timed else None, state)

    @property
    def ids(self) -> NDArray[np.int64]:
        return np.arange(len(self.system)) if self.state is None else self.state.ids

    @functools.cached_property
    def is_magnetic(self) -> bool:
        return bool(self.system.moments.any())

    @property
    def is_polarizable(self) -> bool:
        return self.state is not None and has_multipoles(self.state._session)

    @functools.cached_property
    def structures(self) -> NDArray[np.int32]:
        return common_neighbors(self.system).structures

    def defects(self, reference: System) -> Defects:
        if self._defects is None:
            self._defects = wigner_seitz(self.system, reference)
        return self._defects

    def defect_kinds(self, reference: System) -> NDArray[np.int64]:
        """For each atom, one of `AT_HOME` and so on."""
        defects = self.defects(reference)
        of_sites = np.full(len(defects.occupancy), AT_HOME)
        of_sites[defects.interstitials], of_sites[defects.antisites] = INTERSTITIAL, ANTISITE
        kinds = of_sites[defects.sites]
        kinds[(kinds == AT_HOME) & (defects.distances > _FAR_FROM_HOME * Sites(reference).spacing)] = DISPLACED
        return kinds
