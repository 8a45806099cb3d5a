"""AMOEBA's repulsion and dispersion between atoms."""

import math

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.fields.arrays import Parameter, Placed, gather_table
from tisim.fields.frame import NO_CUTOFF
from tisim.forces.amoeba.slow_term import SlowTerm, prepared, specials_table, work_space
from tisim.forces.arguments import (
    atom_tuples,
    indices,
    not_negative_by_atom,
    optional_cutoff,
    symmetric_table,
    term_name,
)
from tisim.forces.model import Prepared, Target
from tisim.kernels.amoeba.van_der_waals import TAPER_START, Plane, van_der_waals_formula
from tisim.system import System, lattice
from tisim.system.arguments import Integers

_TAIL_END, _TAIL_CELLS_AN_A = 200.0, 20  # as in OpenMM
_STRETCH = 1.3  # the list allows for sites that move so much farther from their atoms


class BufferedVanDerWaals(SlowTerm):
    """Halgren's ε (1.07/(x + 0.07))⁷ (1.12/(x⁷ + 0.12) - 2), with x = r/size, tapered over the cutoff's last tenth.

    Args:
        types: each atom's row in the tables.
        sizes: a symmetric table of the distances of the minima, in Å.
        depths: and of ε, in eV.
        cutoff: in Å, or None for all pairs of a system that is not periodic.
        parents: for each atom, the one towards which its site is drawn; by default itself.
        reductions: the site lies this share of the way from the parent to the atom.
        scales: each atom's factor on ε.
        excluded: pairs of indices. By default those that are one or two of the System's bonds apart.
        tail: add what a uniform fluid would give beyond the taper to the energy and the pressure.
        potential: "buffered", or "lennard-jones" for 4ε (x⁻¹² - x⁻⁶).
        name: its key in `state.energies`.
    """

    types: Integers
    sizes: Floats
    depths: Floats
    cutoff: float | None
    parents: Integers
    reductions: Floats
    scales: Floats
    excluded: Integers | None
    tail: bool
    potential: str

    def __init__(
        self,
        types: ArrayLike,
        sizes: ArrayLike,
        depths: ArrayLike,
        cutoff: float | None,
        *,
        parents: ArrayLike | None = None,
        reductions: ArrayLike = 1.0,
        scales: ArrayLike = 1.0,
        excluded: ArrayLike | None = None,
        tail: bool = False,
        potential: str = "buffered",
        name: str = "van_der_waals",
    ) -> None:
        self._keep(types=indices("types", types, (None,)), name=term_name(name), tail=checks.flag("tail", tail))
        count, rows = len(self.types), len(checks.finite_array("sizes", sizes, (None, None)))
        self._keep(
            _count=count,
            sizes=symmetric_table("sizes", sizes, rows),
            depths=symmetric_table("depths", depths, rows),
            cutoff=optional_cutoff(cutoff),
            parents=np.arange(count) if parents is None else indices("parents", parents, (count,)),
            reductions=not_negative_by_atom("reductions", reductions, count),
            scales=not_negative_by_atom("scales", scales, count),
            excluded=None if excluded is None else atom_tuples("excluded", excluded, 2),
            potential=checks.one_of("potential", potential, ("buffered", "lennard-jones")),
        )
        for wrong, cause in (
            (
                self.types.max(initial=0) >= rows,
                f"types names type {self.types.max(initial=0)}, but the tables have {rows} rows",
            ),
            (
                self.parents.max(initial=0) >= count,
                f"parents names atom {self.parents.max(initial=0)}, but there are only {count}",
            ),
            ((self.sizes < 0).any() or (self.depths < 0).any(), "sizes and depths cannot be negative"),
            (parents is None and (self.reductions != 1).any(), "reductions have no effect without parents"),
            (tail and cutoff is None, "tail needs a cutoff"),
        ):
            if wrong:
                raise InputError(cause)

    def _prepare(self, target: Target) -> Prepared:
        system = target.system
        self._check_fits(system, self.cutoff)
        present, types = np.unique(self.types, return_inverse=True)
        sizes, depths = (table[np.ix_(present, present)] for table in (self.sizes, self.depths))
        sizes, depths = np.where(sizes > 0, sizes, 1), depths * (sizes > 0)
        tail = self._tail(sizes, depths, np.bincount(types)) if self.tail else 0
        numbers = np.concatenate(
            [[self.cutoff or NO_CUTOFF, tail, len(present)], np.dstack([1 / sizes, depths]).ravel()]
        )
        children = np.flatnonzero(self.reductions != 1)
        parameters: list[Parameter | Placed] = [
            work_space(Plane.END),
            numbers,
            np.concatenate([self.reductions, self.scales]),
            np.concatenate([types, self.parents]),
            *[0] * 4,
            specials_table(self.name, system, self.excluded, 2 if self.excluded is None else 1),
            gather_table(self.parents[children], children, len(system)),
        ]
        formula = van_der_waals_formula(is_buffered=self.potential == "buffered", has_cutoff=self.cutoff is not None)
        reach = self.cutoff and self.cutoff + 2 * _STRETCH * self._largest_offset(system)
        return prepared(formula, parameters, reach, has_tail=self.tail)

    def _largest_offset(self, system: System) -> float:
        bonds = system.positions - system.positions[self.parents]
        bonds += lattice.nearest_image_shifts(bonds, lattice.periodic_edges(system.box, system.periodic))
        farthest = float((np.abs(1 - self.reductions) * np.linalg.norm(bonds, axis=1)).max())
        return math.ceil(20 * farthest) / 20  # so that it seldom changes when the system is edited

    def _tail(self, sizes: Floats, depths: Floats, population: Integers) -> float:
        """For each atom, times the volume."""
        assert self.cutoff is not None
        start = TAPER_START * self.cutoff
        edges = np.linspace(start, max(_TAIL_END, 2 * start), int(_TAIL_CELLS_AN_A * max(_TAIL_END - start, start)) + 1)
        r = (edges[1:] + edges[:-1]) / 2
        t = np.minimum((r - start) / (self.cutoff - start), 1)
        weights = r**2 * t**3 * (10 + t * (6 * t - 15)) * np.diff(edges)
        integrals = np.array([self._shape(r / row[:, None]) @ weights for row in sizes])
        return float(2 * math.pi * population @ (depths * integrals) @ population / self._count)

    def _shape(self, x: Floats) -> Floats:
        if self.potential == "buffered":
            return (1.07 / (x + 0.07)) ** 7 * (1.12 / (x**7 + 0.12) - 2)
        return 4 * (x**-12 - x**-6)
