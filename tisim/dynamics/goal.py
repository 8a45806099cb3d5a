"""What a relaxation moves, and when it is done."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tisim import checks
from tisim.dynamics.box import COMPONENTS, Barostat, by_component
from tisim.dynamics.combinations import check_has_energy
from tisim.dynamics.dynamics import Dynamics
from tisim.dynamics.fire import FIRE
from tisim.dynamics.fixed import Fixed, as_fixed
from tisim.errors import InputError
from tisim.forces import Model
from tisim.kernels.motion.barostat import Mode
from tisim.system import Selection, System, as_selection, select
from tisim.units import GPA_PER_EV_A3

_LOOSEST_DEFAULT_TORQUE = 1e-6  # eV; 8 mT across an iron atom's moment
_NO_LIMIT = 1e30
# In distances between neighbours: the longest move, and the arc that stands for one radian of a spin.
_MOVE, _SPIN_LENGTH = 0.04, 0.1
_LARGEST_STRAIN = 0.01  # in one step
_SAMPLE = 5000


@dataclass(frozen=True, kw_only=True)
class Goal:
    """The arguments of `Simulation.minimize`. A tolerance of None is no condition."""

    fmax: float | None
    method: FIRE = field(default_factory=FIRE)
    torque_tolerance: float | None = None
    stress_tolerance: float = 1e-3
    group: Selection | None = None
    fixed: Any = None
    pinned: Selection | None = None
    cell: Any = False
    pressure: Any = 0.0
    move_atoms: bool = True
    move_spins: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.method, FIRE):
            raise InputError(f'method must be a FIRE, such as ts.FIRE("original"), not {self.method!r}')
        if self.fmax is not None:
            checks.positive("fmax", self.fmax)
        elif self.method.force_tol is None and self.method.energy_tol is None:
            raise InputError("fmax=None needs a FIRE with force_tol or energy_tol, or nothing would say when to stop")
        checks.positive("stress_tolerance", self.stress_tolerance)
        for option, needed in (("fixed", "move_atoms"), ("pinned", "move_spins"), ("torque_tolerance", "move_spins")):
            if not checks.flag(needed, getattr(self, needed)) and getattr(self, option) is not None:
                raise InputError(f"{option} has no effect unless {needed}=True")
        if self.torque_tolerance is not None:
            checks.positive("torque_tolerance", self.torque_tolerance)
        if any(as_selection(name, one).follows for name, one in self._selections.items() if one is not None):
            raise InputError("a relaxation's group and pinned spins cannot be chosen by a region with follow=True")

    @property
    def _selections(self) -> dict[str, Selection | None]:
        return {"group": self.group, "pinned": self.pinned}

    @property
    def tolerances(self) -> dict[str, float]:
        """On the largest force, torque and error in stress, under their names in the history."""
        torque = self.torque_tolerance or min(self.fmax or math.inf, _LOOSEST_DEFAULT_TORQUE)
        return {"fmax": self.fmax or _NO_LIMIT, "torque": torque, "stress_error": self.stress_tolerance}

    def pressures(self, system: System) -> dict[str, float]:
        """In GPa, for each component of the box that is free."""
        free = self._free_components(system)
        if not isinstance(self.pressure, Mapping):
            pressure = checks.number("pressure, unless a dict of components,", self.pressure)
            if pressure and not free:
                raise InputError("pressure has no effect unless the cell relaxes; pass cell=True")
            return {component: pressure * (component in COMPONENTS[:3]) for component in free}
        given = by_component("pressure", self.pressure, checks.number)
        if given.keys() - set(free) or self._is_isotropic:
            raise InputError(f"pressure names {', '.join(given)}, which cell={self.cell!r} does not free one by one")
        return dict.fromkeys(free, 0.0) | dict(given)

    def constraints(self, system: System, model: Model) -> Dynamics:
        """A dynamics that holds and frees the same things. It is never run."""
        if self.move_spins and not (model.magnetic and system.moments.any()):
            raise InputError(f"move_spins needs moments, and a magnetic term such as Exchange; the model is {model!r}")
        if self.move_spins:
            check_has_energy(model, "a relaxation of the spins")
        pressures = self.pressures(system)
        if not (self.move_atoms or self.move_spins or pressures):
            raise InputError("with move_atoms=False, and neither move_spins nor cell, nothing would move")
        others = ~(select() if self.group is None else self.group)
        pinned = others if self.pinned is None else others | self.pinned
        return Dynamics(
            1.0,
            barostat=Barostat(pressure=pressures, tau=10.0) if pressures else None,
            fixed=[Fixed(others if self.move_atoms else select()), *as_fixed(self.fixed)],
            pinned=(pinned if self.move_spins else select()) if model.magnetic else None,
        )

    def cell_settings(self, system: System) -> tuple[list[Mode], list[float]]:
        """Each component's mode, and its pressure in eV/Å³."""
        pressures, held = self.pressures(system), Mode.HELD_TOGETHER if self._is_isotropic else Mode.HELD
        modes = [held if component in pressures else Mode.FIXED for component in COMPONENTS]
        return modes, [pressures.get(component, 0.0) / GPA_PER_EV_A3 for component in COMPONENTS]

    def fire_settings(self, system: System, cutoff: float, longest_move: float, free_axes: Any) -> dict[str, Any]:
        """For the device's record. `free_axes` is N×3."""
        method, spacing = self.method, _spacing(system, cutoff)
        if (method.max_move or 0) > longest_move:
            raise InputError(f"max_move can be at most {longest_move:.3g} Å for this cutoff and box")
        max_move = method.max_move or min(_MOVE * spacing, longest_move)
        # A strain is then about as stiff as the fastest vibration.
        cell_length = math.sqrt(0.8 * min(system.volume or math.inf, len(system) * spacing**3) / spacing)
        group_atoms = free_axes.any(axis=1).sum() or len(system)
        return {
            **{name: getattr(method, name) for name in ("alpha_start", "finc", "fdec", "falpha", "nmin")},
            "alpha": method.alpha_start,
            "is_second": method.version == "2.0",
            "moves_spins": self.move_spins,
            "max_move": max_move,
            "spin_length": _SPIN_LENGTH * spacing,
            "cell_length": cell_length,
            "cell_weight": max_move / (_LARGEST_STRAIN * cell_length),
            "tolerances": np.divide(list(self.tolerances.values()), [1, 1, GPA_PER_EV_A3]),
            "norm_tolerance": method.force_tol * math.sqrt(free_axes.sum() or 1) if method.force_tol else _NO_LIMIT,
            "first_energy_change": 0 if self.fmax or method.force_tol else _NO_LIMIT,  # alone, it cannot tell yet
            "energy_tolerance": method.energy_tol * group_atoms if method.energy_tol else _NO_LIMIT,
        }

    @property
    def _is_isotropic(self) -> bool:
        return isinstance(self.cell, str) and self.cell == "isotropic"

    def _free_components(self, system: System) -> list[str]:
        if isinstance(self.cell, list | tuple):
            return list(by_component("cell", dict.fromkeys(map(str, self.cell), 0.0), checks.number))
        if isinstance(self.cell, str):
            checks.one_of("cell, unless True or a list of components,", self.cell, ("isotropic", "axes"))
        elif not checks.flag('cell, unless "isotropic", "axes" or a list of components,', self.cell):
            return []
        periodic = {axis for axis, wraps in zip("xyz", system.periodic, strict=True) if wraps}
        if not periodic:
            raise InputError("the cell can relax only in a system with a periodic axis")
        return [one for one in COMPONENTS[: 3 if isinstance(self.cell, str) else 6] if set(one) <= periodic]


def _spacing(system: System, cutoff: float) -> float:
    """The typical distance between nearest neighbours, which sets every length in a relaxation."""
    from scipy.spatial import KDTree

    positions = system.positions
    if len(positions) > _SAMPLE:
        distances = ((positions - positions[len(positions) // 2]) ** 2).sum(axis=1)
        positions = positions[np.argpartition(distances, _SAMPLE)[:_SAMPLE]]
    nearest = float(np.median(KDTree(positions).query(positions, k=[2])[0]))
    if all(system.periodic):
        nearest = min(nearest, 1.13 * ((system.volume or 0) / len(system)) ** (1 / 3))  # as in close packing
    return min(max(nearest, min(cutoff / 3, 1.0)), cutoff)  # overlapping atoms say nothing of the scale
