"""Neighbours for analyses, from the engine's lists."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tisim.analysis import storage
from tisim.backend.language import DeviceArray, ti
from tisim.checks import Floats
from tisim.engine.session import Session
from tisim.errors import InputError
from tisim.fields.arrays import device_array
from tisim.fields.record import TAICHI_TYPES
from tisim.forces.model import Model, Prepared, Target, Term
from tisim.kernels.analysis import nearest
from tisim.kernels.scope import Formula
from tisim.kernels.stages import Stage
from tisim.system import System, lattice

_SKIN = 1e-4  # of the cutoff; enough to cover rounding
_WIDENING = 1.5
_FEWEST_SAMPLED, _ONE_SAMPLED_IN, _SAMPLED_NEIGHBOUR = 256, 64, 8


class _Range(Term):
    """Asks for lists, and has no energy."""

    name = "range"
    cutoff: float

    def __init__(self, cutoff: float) -> None:
        self._keep(cutoff=cutoff)

    def _prepare(self, target: Target) -> Prepared:
        return Prepared(Formula(), [], self.cutoff, _SKIN * self.cutoff)


def run_on_lists(
    system: System,
    cutoff: float,
    stages: tuple[Stage, ...],
    integers: DeviceArray,
    reals: DeviceArray,
    read: Callable[[], NDArray[Any]],
) -> NDArray[Any]:
    """Lists a system apart from any Simulation, and runs stages. `read` waits for them, while the lists still exist."""
    session = Session(system, Model(_Range(cutoff)), 0)
    try:
        loaded = session.engine.listed()
        arrays = {"rows": loaded.arrays["rows"], "integers": integers, "reals": reals}
        loaded.bound(stages, lambda formula: False, arrays)()
        return read()
    finally:
        session.close()


class Nearest:
    """The `wanted` nearest neighbours within a cutoff: of each atom, or of the atoms after `sites` among those before.

    Attributes:
        reals: on the device, as `kernels.analysis.nearest` lays them out.
        reach: the distance to each seeker's last neighbour, or infinity if it has too few.
    """

    def __init__(self, system: System, wanted: int, cutoff: float, sites: int = 0) -> None:
        real, what = storage.types().real, "the nearest neighbours"
        self._seekers, self.wanted = len(system) - sites, wanted
        self._integers = device_array(ti.i32, nearest.HEAD + self._seekers * wanted, what)
        self.reals = device_array(TAICHI_TYPES[real], self._seekers * (1 + 3 * wanted), what)
        nearest.write_head(self._integers, np.array([wanted, sites, sites or len(system)], np.int32))
        reach = run_on_lists(
            system,
            cutoff,
            nearest.NEAREST,
            self._integers,
            self.reals,
            lambda: storage.part_of(self.reals, real, 0, self._seekers),
        )
        self.reach: Floats = np.where(reach < nearest.FAR / 2, reach, np.inf).astype(np.float64)

    def indices(self) -> NDArray[np.int64]:
        """-1 for a neighbour that was not found."""
        indices = storage.part_of(self._integers, np.int32, nearest.HEAD, self._seekers * self.wanted)
        return indices.reshape(-1, self.wanted).astype(np.int64)

    def vectors(self) -> Floats:
        vectors = storage.part_of(self.reals, storage.types().real, self._seekers, 3 * self._seekers * self.wanted)
        return vectors.reshape(-1, self.wanted, 3).astype(np.float64)


def find_nearest(system: System, wanted: int, leeway: float) -> Nearest:
    """Looks at least `leeway` times as far as the densest quarter of the atoms need.

    Without a limit, one atom that has flown away would make every other list all the rest.
    """
    cutoff = (3 * (1.5 * wanted + 6) / (4 * math.pi * _rough_density(system))) ** (1 / 3)
    across = math.inf if any(system.periodic) else 1.01 * float(np.linalg.norm(np.ptp(system.positions, axis=0)))
    while True:
        found = Nearest(system, wanted, cutoff)
        if cutoff >= across or np.isfinite(found.reach).all():
            return found
        needed = leeway * float(np.quantile(found.reach, 0.25, method="lower"))
        if needed <= cutoff:
            return found
        del found  # its memory is needed for the next
        cutoff = needed if math.isfinite(needed) else _WIDENING * cutoff


def _rough_density(system: System) -> float:
    """Where the atoms are, from a sample of them. The box's own would be far too low with a vacuum in it."""
    from scipy.spatial import cKDTree

    count = len(system)
    of_box = count / system.volume if system.volume and all(system.periodic) else 0.0
    if count <= _SAMPLED_NEIGHBOUR:
        return of_box or 1.0
    size = min(count, max(_FEWEST_SAMPLED, count // _ONE_SAMPLED_IN))
    chosen = np.random.default_rng(0).choice(count, size, replace=False)
    points = lattice.wrapped(system.positions[chosen], system.box, system.periodic)
    radius = float(np.median(cKDTree(points).query(points[:_FEWEST_SAMPLED], [_SAMPLED_NEIGHBOUR + 1])[0]))
    if not radius:
        raise InputError("most atoms lie on top of each other, so they have no nearest neighbours")
    return max(of_box, (_SAMPLED_NEIGHBOUR - 1) * count / size / (4 / 3 * math.pi * radius**3))
