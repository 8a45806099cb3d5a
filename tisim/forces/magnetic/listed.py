"""Exchange as a list of bonds."""

from typing import Any

import numpy as np

from tisim import checks
from tisim.errors import InputError
from tisim.fields.arrays import Parameter
from tisim.forces.model import Prepared, Target, Term
from tisim.kernels.terms.listed_exchange import listed_formula
from tisim.system import System
from tisim.system.bond_list import ExchangeBonds, exchange_bonds
from tisim.system.bond_partners import partner_table


class BondExchange(Term):
    """E = -Σ_{i<j} ŝ_i · J_ij · ŝ_j, with a number or a tensor J for each bond of a unit cell.

    The bonds are laid once over a reference system, and then stay with its atoms wherever they move. So the term
    exerts no force, has no cutoff, and does not allow inserting or deleting atoms.

    Args:
        bonds: from `read_tb2j`, `read_vampire` or `BondExchange.bonds`.
        reference: a supercell of `bonds.cell`, such as `bonds.cell.repeat(10)`, with the simulation's atoms in their
            order. It may have open axes and vacancies.
        offset: make each bond's isotropic energy zero for parallel spins.
    """

    name = "exchange"
    magnetic = True
    offset: bool
    _table: tuple[Any, Any, Any]
    _needs_fixed_lengths = True

    def __init__(self, bonds: ExchangeBonds, reference: System, *, offset: bool = False) -> None:
        if not (isinstance(bonds, ExchangeBonds) and isinstance(reference, System)):
            raise InputError("BondExchange takes bonds, as from read_tb2j or BondExchange.bonds, and then a System")
        self._keep(offset=checks.flag("offset", offset), _table=partner_table(bonds, reference))

    @staticmethod
    def bonds(cell: System, bonds: Any, *, convention: str) -> ExchangeBonds:
        """From a list of `(i, j, (a, b, c), J)`: atom i of the unit cell, and atom j of the cell at that offset.

        J is a number or a 3×3 matrix, in eV. A bond's reverse may be left out. `convention` is "lammps" or "vampire"
        if each pair counts once, and "tb2j" if twice.
        """
        return exchange_bonds(cell, bonds, convention)

    def __repr__(self) -> str:
        sites, partners, _ = self._table
        return f"<BondExchange of {len(sites):,} atoms, with up to {partners.shape[1]} bonds each>"

    def _prepare(self, target: Target) -> Prepared:
        sites, partners, tensors = self._table
        if len(sites) != len(target.system):
            raise InputError(f"{self!r} does not fit a system of {len(target.system):,}; make it for these atoms")
        if len(unbonded := np.flatnonzero((sites < 0) & target.system.moments.any(axis=1))):
            raise InputError(f"atom {unbonded[0]} has a moment, but no site in the unit cell of {self!r}")
        if target.takes_out:
            partners = np.where(target.takes_out(np.arange(len(sites))[:, None], partners), -1, partners)
        has_tensors = bool((tensors != tensors[..., :1, :1] * np.eye(3)).any())
        parameters: list[Parameter] = [
            partners.T.ravel(),
            sites,
            (tensors if has_tensors else tensors[..., 0, 0]).ravel(),
            partners.shape[1],
            float(self.offset),
            float(np.linalg.norm(tensors, 2, axis=(2, 3)).sum(axis=1).max()),
        ]
        return Prepared(listed_formula(tensors=has_tensors), parameters)
