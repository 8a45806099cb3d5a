"""The embedded-atom model."""

import os
from collections.abc import Sequence

import numpy as np

from tisim import checks
from tisim.errors import InputError
from tisim.fields.arrays import Parameter
from tisim.forces import iron
from tisim.forces.model import Prepared, Term
from tisim.forces.splines import through_knots
from tisim.formats.eam import EAMTables, read_eam
from tisim.kernels.terms.eam import TABULATED_EAM
from tisim.system import System, element_of

_SKIN_PER_CUTOFF = 0.16


class EAM(Term):
    """E = Σ_i F(ρ_i) + Σ_{i<j} φ(r_ij), with ρ_i = Σ_j f(r_ij). Make one with `from_file` or `builtin`.

    An atom gets the functions of the element that its species names, so "Fe" and "Fe2" are both iron.

    Attributes:
        elements: those that it has functions for.
        cutoff: in Å.
    """

    name = "eam"
    elements: tuple[str, ...]
    cutoff: float
    _tables: EAMTables | None
    _source: str

    def __init__(self, *_: object) -> None:
        raise InputError("make an EAM with EAM.from_file(path) or EAM.builtin('Fe')")

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> "EAM":
        """Reads an `eam`, `eam.alloy` or `eam.fs` file, and interpolates it as LAMMPS does."""
        tables = read_eam(path)
        term = cls.__new__(cls)
        source = f"from_file({os.fspath(path)!r})"
        term._keep(elements=tables.elements, cutoff=tables.cutoff, _tables=tables, _source=source)
        return term

    @classmethod
    def builtin(cls, element: str) -> "EAM":
        """For "Fe": Dudarev and Derlet's magnetic iron, with a ZBL core below 2 Å."""
        checks.one_of("the element of a built-in EAM", element, ["Fe"])
        term = cls.__new__(cls)
        term._keep(elements=("Fe",), cutoff=iron.CUTOFF, _tables=None, _source="builtin('Fe')")
        return term

    def __repr__(self) -> str:
        return f"EAM.{self._source}"

    def _prepare(self, system: System) -> Prepared:
        used = [self._element_index(label) for label in system.labels]
        return iron.prepared_eam() if self._tables is None else _splined(self._tables, used)

    def _element_index(self, label: str) -> int:
        for name in (label, element_of(label)):
            if name in self.elements:
                return self.elements.index(name)
        raise InputError(f"{self!r} has no functions for the species {label!r}; it has {', '.join(self.elements)}")


def _splined(tables: EAMTables, used: Sequence[int]) -> Prepared:
    alloy = len(set(used)) > 1
    kept = list(used if alloy else used[:1])
    from_i = through_knots(tables.density[np.ix_(kept, kept)])
    radial = [from_i.swapaxes(0, 1), through_knots(tables.r_times_pair[np.ix_(kept, kept)])] + [from_i] * alloy
    embedding = through_knots(tables.embedding[kept])
    parameters: list[Parameter] = [
        np.concatenate(radial, axis=-1).reshape(-1, 4 * len(radial)),
        embedding.reshape(-1, 4),
        tables.cutoff**2,
        1 / tables.dr,
        from_i.shape[2],
        1 / tables.drho,
        embedding.shape[1],
        tables.rho_max,
    ]
    return Prepared(TABULATED_EAM, parameters, tables.cutoff, _SKIN_PER_CUTOFF * tables.cutoff, alloy)
