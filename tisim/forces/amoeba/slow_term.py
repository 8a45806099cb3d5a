"""What the terms with passes of their own share; see `kernels.amoeba.planes`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tisim.errors import InputError
from tisim.fields.arrays import Parameter, Placed, Placement, Scratch, gather_table
from tisim.fields.frame import widths_of
from tisim.forces.arguments import check_atoms_exist
from tisim.forces.model import Prepared, Term
from tisim.kernels.amoeba.planes import APART_BITS, plane_start
from tisim.kernels.scope import Formula
from tisim.system import System
from tisim.system.arguments import Integers
from tisim.system.topology import bond_separations, distinct_pairs

_MOST_ATOMS = 2 ** (31 - APART_BITS)
_OUTER_SKIN, _INNER_SKIN = 3.0, 0.8  # Å
_SKIN_WITHOUT_A_LIST = 10.0  # so that the empty one is seldom rebuilt


class SlowTerm(Term):
    _count: int  # of the atoms that it has parameters for
    _names_atoms = _has_slow_part = True
    _advice = "relax the structure first, and check the units of the term's parameters"

    def _check_fits(self, system: System, cutoff: float | None) -> None:
        if len(system) != self._count:
            raise InputError(f"the {self.name} term is for {self._count:,} atoms, and the system has {len(system):,}")
        if len(system) > _MOST_ATOMS:
            raise InputError(f"the {self.name} term can serve {_MOST_ATOMS:,} atoms, not {len(system):,}")
        if cutoff is None and any(system.periodic):
            raise InputError(f"the {self.name} term has no cutoff, so the system must not be periodic")
        if cutoff is not None and system.box is not None:
            widths = widths_of(system.box)[list(system.periodic)]
            if (2 * cutoff > (1 + 1e-9) * widths).any():
                raise InputError(
                    f"the {self.name} term's cutoff can be at most half the box's width of {widths.min():.4g} Å; "
                    "use a shorter one or a larger system"
                )


def prepared(formula: Formula, parameters: Sequence[Parameter | Placed], reach: float | None, **more: Any) -> Prepared:
    if reach is None:
        return Prepared(formula, parameters, skin=_SKIN_WITHOUT_A_LIST, **more)
    return Prepared(formula, parameters, reach, _OUTER_SKIN, inner_skin=_INNER_SKIN, **more)


def work_space(planes: int, kept: range = range(0)) -> Placed:
    """The `kept` planes go into a checkpoint."""

    def scratch(placement: Placement) -> list[Parameter]:
        first, end, words = (plane_start(placement.block, plane) for plane in (kept.start, kept.stop, planes))
        return [Scratch(words, range(first, end))]

    return Placed(scratch)


def specials_table(owner: str, system: System, pairs: Integers | None, depth: int) -> Integers:
    """For the atoms up to `depth` of these pairs, or of the system's bonds, apart. Each is bonded to itself."""
    from scipy import sparse

    if pairs is not None:
        check_atoms_exist(f"the {owner} term", pairs, system)
        system = system.replace(bonds=distinct_pairs(pairs))
    apart = sparse.csr_array(bond_separations(system, depth) + sparse.identity(len(system), np.int8, "csr"))
    apart.sort_indices()
    atoms = np.repeat(np.arange(len(system)), np.diff(apart.indptr))
    return gather_table(atoms, apart.indices.astype(np.int64) << APART_BITS | apart.data, len(system))
