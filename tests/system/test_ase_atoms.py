import numpy as np
import pytest
from ase import Atoms
from ase.build import bulk
from ase.calculators.singlepoint import SinglePointCalculator
from ase.constraints import FixAtoms

from tisim.errors import InputError
from tisim.system import System
from tisim.units import EV_PER_U_A2_PS2


def test_round_trip():
    random = np.random.default_rng(0)
    system = System(
        ["Fe2", "A", "Cu"],
        random.normal(size=(3, 3)),
        random.normal(size=(3, 3)),
        (True, False, True),
        masses=[56, 1, 63],
        velocities=random.normal(size=(3, 3)),
        moments=random.normal(size=(3, 3)),
        charges=[1, -1, 0],
        molecules=[4, 4, 7],
    )
    atoms = system.to_ase()
    assert atoms.get_chemical_symbols() == ["Fe", "X", "Cu"]
    kinetic = 0.5 * EV_PER_U_A2_PS2 * system.masses @ (system.velocities**2).sum(axis=1)
    assert atoms.get_kinetic_energy() == pytest.approx(kinetic, rel=1e-7)
    back = System.from_ase(atoms)
    assert (back.species.tolist(), back.periodic) == (["Fe2", "A", "Cu"], system.periodic)
    for name in ("positions", "box", "masses", "velocities", "moments", "charges", "molecules"):
        np.testing.assert_allclose(getattr(back, name), getattr(system, name), rtol=1e-14)


def test_edits_in_ase_win_over_stored_labels():
    atoms = System("Fe2", np.eye(3)).to_ase()
    atoms.symbols[1] = "Cr"
    atoms.append("H")
    assert System.from_ase(atoms).species.tolist() == ["Fe2", "Cr", "Fe2", "H"]


def test_moments_are_the_initial_ones_or_else_the_calculated():
    atoms = Atoms("Fe2", np.eye(3)[:2])
    atoms.calc = SinglePointCalculator(atoms, magmoms=[2.0, -2.0])
    assert System.from_ase(atoms).moments.tolist() == [[0, 0, 2], [0, 0, -2]]
    atoms.set_initial_magnetic_moments([[1, 0, 0], [0, 1, 0]])
    assert System.from_ase(atoms).moments.tolist() == [[1, 0, 0], [0, 1, 0]]


def test_zero_edges():
    atoms = Atoms("C2", [[0, 0, 0], [0, 0, 7]], cell=[2, 3, 0], pbc=[True, True, False])
    np.testing.assert_allclose(System.from_ase(atoms).box, np.diag([2, 3, 7]))
    assert System.from_ase(Atoms("C")).box is None
    atoms.pbc = True
    with pytest.raises(InputError, match="axis z is periodic"):
        System.from_ase(atoms)


def test_constraints_are_not_dropped_silently():
    atoms = bulk("Cu")
    atoms.set_constraint(FixAtoms([0]))
    with pytest.warns(UserWarning, match="FixAtoms"):
        System.from_ase(atoms)


def test_bonds_are_not_dropped_silently():
    with pytest.warns(UserWarning, match="no place for bonds") as caught:
        System("C", np.eye(3), bonds=[[0, 1]]).to_ase()
    assert caught[0].filename == __file__
