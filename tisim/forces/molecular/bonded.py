"""Terms over listed pairs, triples and quadruples of atoms, taken between nearest images. Angles are in radians."""

import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.fields.arrays import Parameter, Scratch, gather_table
from tisim.forces.arguments import atom_tuples, by_row, check_atoms_exist, indices, term_name
from tisim.forces.model import Prepared, Target, Term
from tisim.forces.per_atom import per_atom_tables
from tisim.kernels.molecular.tuples import DETAIL_WORDS
from tisim.kernels.scope import Formula
from tisim.system import Selection, as_selection
from tisim.system.arguments import Integers

_TURN = repr(math.tau)


class TupleTerm(Term):
    """`atoms` has a row of indices for each tuple."""

    atoms: Integers
    _names_atoms = True
    _advice = "relax the structure first, and check the units of the term's parameters"

    def _prepared(self, formula: Formula, own: Sequence[Parameter], target: Target) -> Prepared:
        """`own` are the two parameters that the formula reads for itself."""
        check_atoms_exist(f"the {self.name} term", self.atoms, target.system)
        slots, (count, size) = self.atoms.T.ravel(), self.atoms.shape
        gather = gather_table(slots, np.arange(len(slots)), len(target.system))
        return Prepared(formula, [*own, slots, count, gather, Scratch((3 * size + DETAIL_WORDS) * count)])


class FormulaTerm(TupleTerm):
    expression: str
    parameters: Mapping[str, Any]
    _energy: Any
    _coordinates: tuple[str, ...]
    _shape: ClassVar[str]

    def _read(self, atoms: ArrayLike, expression: str, name: str, parameters: Mapping[str, Any]) -> None:
        from tisim.formulas.parse import check_all_used, parse
        from tisim.kernels.terms.bonded import SHAPES

        size, coordinates = SHAPES[self._shape]
        # A parameter may take the name of any coordinate but the first.
        variables = [one for k, one in enumerate(coordinates) if k == 0 or one not in parameters]
        rows, energy = atom_tuples("atoms", atoms, size), parse(expression, variables, parameters)
        check_all_used(parameters, energy)
        used = tuple(one for one in variables if one in map(str, energy.free_symbols))
        self._keep(_coordinates=used or tuple(variables[:1]))
        values = {key: by_row(key, value, len(rows)) for key, value in parameters.items()}
        self._keep(atoms=rows, expression=expression, name=term_name(name))
        self._keep(parameters=MappingProxyType(values), _energy=energy)

    def _prepare(self, target: Target) -> Prepared:
        from tisim.formulas.parse import symbol
        from tisim.formulas.program import program_for
        from tisim.kernels.terms.bonded import bonded_formula

        slopes = [self._energy.diff(symbol(one)) for one in self._coordinates]
        program = program_for([self._energy, *slopes], self._coordinates)
        tables, differ = per_atom_tables(self, program, self.parameters, len(self.atoms))
        return self._prepared(bonded_formula(self._shape, self._coordinates, program, differ), tables, target)


class Bonds(FormulaTerm):
    """An energy for each listed pair. It excludes nothing, so it also serves Urey–Bradley terms and 1-4 pairs.

    Args:
        atoms: M×2 indices.
        expression: in eV, of the distance `r` in Å and the parameters.
        name: its key in `state.energies`.
        parameters: each a number, or one for each row.
    """

    _shape = "bond"

    def __init__(
        self, atoms: ArrayLike, expression: str = "k/2 * (r - r0)^2", *, name: str = "bonds", **parameters: ArrayLike
    ) -> None:
        self._read(atoms, expression, name, parameters)


class Angles(FormulaTerm):
    """As Bonds, for M×3 indices and the angle `theta` at the middle atom. The two bonds are `r1` and `r2`."""

    _shape = "angle"

    def __init__(
        self,
        atoms: ArrayLike,
        expression: str = "k/2 * (theta - theta0)^2",
        *,
        name: str = "angles",
        **parameters: ArrayLike,
    ) -> None:
        self._read(atoms, expression, name, parameters)


class Torsions(FormulaTerm):
    """As Bonds, for M×4 indices and the dihedral `phi`, which is zero for cis and lies between -π and π.

    The bonds along it are `r1`, `r2` and `r3`, and the angles between them `theta1` and `theta2`.
    """

    _shape = "torsion"

    def __init__(
        self,
        atoms: ArrayLike,
        expression: str = "k * (1 + cos(n*phi - phase))",
        *,
        name: str = "torsions",
        **parameters: ArrayLike,
    ) -> None:
        self._read(atoms, expression, name, parameters)


class Impropers(FormulaTerm):
    """CHARMM's k (φ - φ₀)², without a half, and with the difference taken the short way round."""

    _shape = "torsion"

    def __init__(self, atoms: ArrayLike, *, k: ArrayLike, phi0: ArrayLike = 0.0, name: str = "impropers") -> None:
        rest = np.remainder(by_row("phi0", phi0, len(atom_tuples("atoms", atoms, 4))) + math.pi, math.tau) - math.pi
        self._read(atoms, f"k * min(abs(phi - phi0), {_TURN} - abs(phi - phi0))^2", name, {"k": k, "phi0": rest})


class RyckaertBellemans(FormulaTerm):
    """Σ c_n cosⁿ(φ - π) for n from 0 to 5. `coefficients` are six in eV, or six for each row."""

    _shape = "torsion"

    def __init__(self, atoms: ArrayLike, coefficients: ArrayLike, *, name: str = "ryckaert_bellemans") -> None:
        shape = (6,) if np.ndim(np.array(coefficients, object)) == 1 else (None, 6)
        values = {f"c{n}": c for n, c in enumerate(checks.finite_array("coefficients", coefficients, shape).T)}
        expression = "c0 - cos(phi)*(c1 - cos(phi)*(c2 - cos(phi)*(c3 - cos(phi)*(c4 - cos(phi)*c5))))"
        self._read(atoms, expression, name, values)


class DistanceRestraint(FormulaTerm):
    """k/2 (|r - r0| - slack)² for each listed pair that is more than `slack` away from r0.

    Between runs, `sim.model = sim.model.replace("distance_restraint", k=...)` changes its strength.

    Args:
        atoms: M×2 indices. Or two selections, whose atoms are paired in order; one of them may hold a single atom.
        k: in eV/Å². Like `r0` and `slack`, in Å, it is a number or one for each pair.
    """

    _shape = "bond"
    _ends: tuple[Selection, ...] = ()

    def __init__(
        self, atoms: Any, *, k: ArrayLike, r0: ArrayLike, slack: ArrayLike = 0.0, name: str = "distance_restraint"
    ) -> None:
        values = {"k": k, "r0": r0, "slack": slack}
        if isinstance(atoms, tuple | list) and any(isinstance(end, Selection) for end in atoms):
            self._keep(_ends=tuple(as_selection("each of atoms", end) for end in atoms))
            if len(self._ends) != 2 or any(end.follows for end in self._ends):
                raise InputError("atoms must be two selections, without a region that has follow=True")
            atoms = [(0, 1)] * max(np.size(np.array(value, object)) for value in values.values())  # to check the rest
        self._read(atoms, "k/2 * max(abs(r - r0) - slack, 0)^2", name, values)
        for key, value in self.parameters.items():
            if np.any(value < 0):
                raise InputError(f"{key} cannot be negative, but is {np.min(value):g}")

    def _prepare(self, target: Target) -> Prepared:
        if not self._ends:
            return super()._prepare(target)
        first, second = (np.flatnonzero(target.members(end)) for end in self._ends)
        if not min(len(first), len(second)) or (len(first) != len(second) and 1 not in (len(first), len(second))):
            raise InputError(
                f"the selections of {self.name} hold {len(first)} and {len(second)} atoms, which do not pair"
            )
        return self.replace(atoms=np.column_stack(np.broadcast_arrays(first, second)))._prepare(target)


class MapTerm(TupleTerm):
    maps: tuple[Floats, ...]
    which: Integers

    def _read_maps(self, maps: Any, which: Any, shape: tuple[int | None, ...]) -> None:
        if not isinstance(maps, Sequence | np.ndarray) or not len(maps):
            raise InputError(f"maps must be a list of square arrays, not {maps!r}")
        grids, rows = tuple(checks.finite_array("each of maps", one, shape) for one in maps), len(self.atoms)
        for grid in grids:
            if not grid.shape[0] == grid.shape[1] >= 2:
                raise InputError(f"a map must be square and at least 2×2, not of shape {grid.shape}")
        chosen = indices("which", np.broadcast_to(by_row("which", which, rows), rows), (rows,))
        if chosen.max(initial=0) >= len(grids):
            raise InputError(f"which names map {chosen.max()}, but there are only {len(grids)}")
        self._keep(maps=grids, which=chosen)

    def _prepared_map(self, formula: Formula, patches: Sequence[Floats], target: Target) -> Prepared:
        """Each map has n×n patches of 4×4 coefficients."""
        sides = np.array([len(one) for one in patches])
        heads = np.column_stack([np.cumsum(sides**2) - sides**2, sides])
        return self._prepared(formula, [heads[self.which].ravel(), np.concatenate(patches, axis=None)], target)


class CMAP(MapTerm):
    """An energy of two dihedrals, from a periodic bicubic spline through a map.

    Args:
        atoms: M×8 indices: the four of φ, and the four of ψ.
        maps: square arrays in eV. Entry [i, j] of one with n rows is at φ = 2π i/n and ψ = 2π j/n.
        which: the map's index, for all rows or for each.
        name: its key in `state.energies`.
    """

    def __init__(
        self, atoms: ArrayLike, maps: Sequence[ArrayLike], which: ArrayLike = 0, *, name: str = "cmap"
    ) -> None:
        rows = indices("atoms", atoms, (None, 8))
        atom_tuples("a dihedral's atoms", rows.reshape(-1, 4), 4)
        self._keep(atoms=rows, name=term_name(name))
        self._read_maps(maps, which, (None, None))

    def _prepare(self, target: Target) -> Prepared:
        from tisim.kernels.terms.bonded import CORRECTION_MAP

        return self._prepared_map(CORRECTION_MAP, [_patches(grid) for grid in self.maps], target)


def _patches(grid: Floats) -> Floats:
    from scipy.interpolate import CubicSpline

    knots = np.arange(len(grid) + 1)
    along_phi = CubicSpline(knots, np.pad(grid, (0, 1), "wrap"), bc_type="periodic").c
    both = CubicSpline(knots, along_phi, axis=2, bc_type="periodic").c  # ψ's power and cell, then φ's
    return np.asarray(both.transpose(3, 1, 2, 0))
