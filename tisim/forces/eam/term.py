"""The embedded-atom model."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from tisim import checks
from tisim.errors import InputError
from tisim.fields.arrays import Parameter
from tisim.forces.eam import iron
from tisim.forces.eam.core import checked_radii, cored_splines
from tisim.forces.eam.functions import sampled_tables
from tisim.forces.model import Prepared, Target, Term
from tisim.forces.splines import through_knots
from tisim.formats.eam import EAMTables, read_eam
from tisim.kernels.terms.eam import TABULATED_EAM
from tisim.system import element_of

_SKIN_PER_CUTOFF = 0.16


class EAM(Term):
    """E = Σ_i F(ρ_i) + Σ_{i<j} φ(r_ij), with ρ_i = Σ_j f(r_ij).

    Make one with `from_file`, `from_functions` or `builtin`. An atom gets the functions of the element that its
    species names, so "Fe" and "Fe2" are both iron.

    Attributes:
        elements: those that it has functions for.
        cutoff: in Å.
    """

    name = "eam"
    elements: tuple[str, ...]
    cutoff: float
    _tables: EAMTables | None
    _source: str
    _core: tuple[Any, Any] | None = None  # the inner and outer radii of a ZBL core
    _makers = ("builtin", "_of")

    def __init__(self, *_: object, **__: object) -> None:
        raise InputError("make an EAM with EAM.from_file(path), EAM.from_functions(...) or EAM.builtin('Fe')")

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> "EAM":
        """Reads an `eam`, `eam.alloy` or `eam.fs` file, and interpolates it as LAMMPS does."""
        tables = read_eam(path)
        return cls._of(tables, f"from_file({os.fspath(path)!r})")

    @classmethod
    def from_functions(
        cls,
        elements: str | Sequence[str],
        *,
        embedding: Any,
        density: Any,
        pair: Any,
        cutoff: float,
        max_density: float | None = None,
        **parameters: float,
    ) -> "EAM":
        """Samples three functions at 5,000 points each, and then treats them as a file's.

        Each is a formula, a Python function, or the arrays `(x, values)`. For several elements it may be a dict of
        those, keyed by element, or for `pair` by pair of elements.

        Args:
            elements: the names of the species or elements.
            embedding: F in eV, of `rho`.
            density: f, of `r` in Å: what an atom of the element gives its neighbours.
            pair: φ in eV, of `r`.
            cutoff: in Å.
            max_density: up to which F is sampled; beyond, it goes on linearly. By default where its arrays end.
            parameters: numbers that the formulas use.
        """
        names = tuple(elements) if isinstance(elements, tuple | list) else (elements,)
        if not names or not all(isinstance(name, str) for name in names):
            raise InputError(f"elements must be a name or a list of names, not {elements!r}")
        functions = {"embedding": embedding, "density": density, "pair": pair}
        tables = sampled_tables(
            tuple(sorted(map(str, names))), functions, checks.positive("cutoff", cutoff), max_density, parameters
        )
        return cls._of(tables, f"from_functions({elements!r}, ...)")

    @classmethod
    def _of(cls, tables: EAMTables, source: str, core: tuple[Any, Any] | None = None) -> "EAM":
        term = cls._blank("_of", tables, source, core)
        term._keep(elements=tables.elements, cutoff=tables.cutoff, _tables=tables, _source=source, _core=core)
        return term

    @classmethod
    def builtin(cls, element: str) -> "EAM":
        """For "Fe": Dudarev and Derlet's magnetic iron, with a ZBL core below 2 Å."""
        checks.one_of("the element of a built-in EAM", element, ["Fe"])
        term = cls._blank("builtin", element)
        term._keep(elements=("Fe",), cutoff=iron.CUTOFF, _tables=None, _source="builtin('Fe')")
        return term

    def with_zbl(self, inner: Any, outer: Any) -> "EAM":
        """A copy for collisions: ZBL's repulsion within `inner`, and this potential, unchanged, beyond `outer`.

        Between them the pair term is (1 − w) ZBL + w φ, where w rises as 10x³ − 15x⁴ + 6x⁵. The density's slope is
        multiplied by w, so within `inner` the density is constant and the force is ZBL's alone.

        Args:
            inner: in Å; a number, or a dict keyed by pair of elements.
            outer: likewise. Keep it below the shortest distance that the potential was fitted to.
        """
        if self._tables is None:
            raise InputError(f"{self!r} has a ZBL core already, within 1.8 Å and joined at 2 Å; use it as it is")
        return self._of(self._tables, self._source, checked_radii(self._tables, inner, outer))

    def __repr__(self) -> str:
        return f"EAM.{self._source}" + (f".with_zbl{self._core}" if self._core else "")

    def _prepare(self, target: Target) -> Prepared:
        used = [self._element_index(label) for label in target.system.labels]
        return iron.prepared_eam() if self._tables is None else _splined(self._tables, used, self._core)

    def _element_index(self, label: str) -> int:
        for name in (label, element_of(label)):
            if name in self.elements:
                return self.elements.index(name)
        raise InputError(f"{self!r} has no functions for the species {label!r}; it has {', '.join(self.elements)}")


def _splined(tables: EAMTables, used: Sequence[int], core: tuple[Any, Any] | None) -> Prepared:
    alloy = len(set(used)) > 1
    kept = list(used if alloy else used[:1])
    if core is None:
        from_i, pair = (through_knots(one[np.ix_(kept, kept)]) for one in (tables.density, tables.r_times_pair))
        spacing = tables.dr
    else:
        from_i, pair, spacing = cored_splines(tables, kept, core)
    radial = [from_i.swapaxes(0, 1), pair] + [from_i] * alloy
    embedding = through_knots(tables.embedding[kept])
    parameters: list[Parameter] = [
        np.concatenate(radial, axis=-1).reshape(-1, 4 * len(radial)),
        embedding.reshape(-1, 4),
        tables.cutoff**2,
        1 / spacing,
        from_i.shape[2],
        1 / tables.drho,
        embedding.shape[1],
        tables.rho_max,
    ]
    return Prepared(TABULATED_EAM, parameters, tables.cutoff, _SKIN_PER_CUTOFF * tables.cutoff, alloy)
