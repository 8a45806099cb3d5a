"""tisim's models as an ASE calculator."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from ase import Atoms
from ase.calculators import calculator
from ase.stress import full_3x3_to_voigt_6_stress

from tisim.engine.readout.state import State
from tisim.engine.session import Session
from tisim.forces import Model, Term
from tisim.system import System
from tisim.system.ase_atoms import LABELS_ARRAY, MOLECULES_ARRAY

__all__ = ["Calculator"]


class Calculator(calculator.Calculator):
    """Gives the energy, forces, stress, and per-atom energies and stresses of any `Atoms`, in ASE's units.

    Moments and charges are the initial ones of the Atoms. Its kernels serve every cell, so within a size class nothing
    is compiled twice, and between calls it holds nothing on the device.

    Args:
        model: a term, or a sum of terms.
    """

    implemented_properties = ["energy", "free_energy", "energies", "forces", "stress", "stresses"]  # noqa: RUF012

    def __init__(self, model: Term | Model) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._model = Model(model)

    def _get_name(self) -> str:
        return "tisim"

    def check_state(self, atoms: Atoms, tol: float = 1e-15) -> list[str]:
        """What has changed since the last call. ASE itself does not watch the labels and the molecules."""
        known = {} if self.atoms is None else self.atoms.arrays
        changes: list[str] = super().check_state(atoms, tol)  # type: ignore[no-untyped-call]
        names = (LABELS_ARRAY, MOLECULES_ARRAY)
        return changes + [name for name in names if not np.array_equal(known.get(name, ()), atoms.arrays.get(name, ()))]

    def calculate(
        self,
        atoms: Atoms | None = None,
        properties: Sequence[str] = ("energy",),
        system_changes: Sequence[str] = tuple(calculator.all_changes),
    ) -> None:
        super().calculate(atoms, properties, system_changes)  # type: ignore[no-untyped-call]
        assert self.atoms is not None
        free = self.atoms.copy()
        del free.constraints  # ASE applies them itself
        energies, forces, virials = self._per_atom(free) if len(free) else (np.zeros(0), np.zeros((0, 3)), None)
        self.results = {"energies": energies, "forces": forces} | dict.fromkeys(
            ("energy", "free_energy"), energies.sum()
        )
        if free.cell.rank == 3:
            stresses = np.zeros((0, 6)) if virials is None else full_3x3_to_voigt_6_stress(virials) / free.get_volume()
            self.results |= {"stresses": stresses, "stress": stresses.sum(axis=0)}

    def _per_atom(self, atoms: Atoms) -> tuple[Any, Any, Any]:
        with contextlib.closing(Session(System.from_ase(atoms), self._model, 0, any_box=True)) as session:
            state = State(session)
            return state.atom_energies.copy(), state.forces.copy(), state.atom_virials
