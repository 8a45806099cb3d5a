"""AMOEBA's bonded terms that need a geometry of their own. The others are formulas for Bonds, Angles and Torsions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.forces.arguments import atom_tuples, indices, term_name
from tisim.forces.model import Prepared, Target
from tisim.forces.molecular.bonded import FormulaTerm, MapTerm

# From a cubic's values and slopes at 0 and 1 to its coefficients, with the highest power first.
_HERMITE = np.array([[2, -2, 1, 1], [-3, 3, -2, -1], [0, 0, 1, 0], [1, 0, 0, 0]])


class InPlaneAngles(FormulaTerm):
    """As Angles, for M×4 indices. `theta` is the angle 1-2-3, with atom 2 projected onto the plane of the others."""

    _shape = "in plane"

    def __init__(
        self,
        atoms: ArrayLike,
        expression: str = "k/2 * (theta - theta0)^2",
        *,
        name: str = "in_plane_angles",
        **parameters: ArrayLike,
    ) -> None:
        self._read(atoms, expression, name, parameters)


class OutOfPlaneBends(FormulaTerm):
    """As Angles, for M×4 indices. `theta` is the angle, never negative, between the bond 4-2 and the plane 1-3-4."""

    _shape = "out of plane"

    def __init__(
        self,
        atoms: ArrayLike,
        expression: str = "k/2 * theta^2",
        *,
        name: str = "out_of_plane_bends",
        **parameters: ArrayLike,
    ) -> None:
        self._read(atoms, expression, name, parameters)


class PiTorsions(FormulaTerm):
    """As Torsions, for M×6 indices. `phi` is the twist about the bond 3-4 between the planes 1-2-4 and 5-6-3."""

    _shape = "pi"

    def __init__(
        self,
        atoms: ArrayLike,
        expression: str = "2*k * sin(phi)^2",
        *,
        name: str = "pi_torsions",
        **parameters: ArrayLike,
    ) -> None:
        self._read(atoms, expression, name, parameters)


class TorsionTorsions(MapTerm):
    """An energy of the two dihedrals along five atoms, from bicubic patches with given slopes.

    Args:
        atoms: M×5 indices.
        maps: arrays of n×n×4 for angles from -π to π inclusive: the energy in eV, its derivatives by the first and the
            second angle in radians, and that by both.
        which: the map's index, for all rows or for each.
        chiral: for each row, an atom K or -1. Both angles change sign if (K - C)·((B - C) × (D - C)) is negative.
        name: its key in `state.energies`.
    """

    def __init__(
        self,
        atoms: ArrayLike,
        maps: Sequence[ArrayLike],
        which: ArrayLike = 0,
        *,
        chiral: ArrayLike | None = None,
        name: str = "torsion_torsions",
    ) -> None:
        rows = atom_tuples("atoms", atoms, 5)
        marks = np.full(len(rows), -1) if chiral is None else checks.finite_array("chiral", chiral, (len(rows),))
        sixth = indices("chiral, unless -1,", np.where(marks == -1, rows[:, 2], marks), (len(rows),))
        self._keep(atoms=np.column_stack([rows, sixth]), name=term_name(name))
        self._read_maps(maps, which, (None, None, 4))
        if any(len(grid) < 3 for grid in self.maps):
            raise InputError("a map must have at least three points along each angle")

    def _prepare(self, target: Target) -> Prepared:
        from tisim.kernels.terms.bonded import CHIRAL_MAP

        return self._prepared_map(CHIRAL_MAP, [_patches(grid) for grid in self.maps], target)


def _patches(grid: Floats) -> Floats:
    side = len(grid) - 1
    scaled = (grid * (2 * np.pi / side) ** np.array([0, 1, 1, 2])).reshape(side + 1, side + 1, 2, 2)
    corners = np.lib.stride_tricks.sliding_window_view(scaled, (2, 2), axis=(0, 1))  # i, j, by ψ, by φ, next i, next j
    return np.asarray(_HERMITE @ corners.transpose(0, 1, 3, 4, 2, 5).reshape(side, side, 4, 4) @ _HERMITE.T)
