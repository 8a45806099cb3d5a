import gc

import ase.build
import ase.optimize
import numpy as np
import pytest
from ase import Atoms
from ase.calculators.calculator import PropertyNotImplementedError
from ase.calculators.lj import LennardJones
from ase.constraints import FixAtoms
from numpy.testing import assert_allclose

import tisim as ts
from tisim.ase import Calculator
from tisim.backend import current
from tisim.backend.language import DeviceArray
from tisim.fields.pool import pool_of
from tisim.kernels.stages import run_on_four, run_on_two
from tisim.scenarios.solids import ARGON


def shapes():
    bulk = ase.build.bulk("Ar", "fcc", a=5.3)
    yield from (bulk, bulk.repeat((3, 2, 7)), ase.build.bulk("Ar", "fcc", a=5.2, cubic=True).repeat(4))
    yield ase.build.fcc111("Ar", (2, 2, 3), a=5.3, vacuum=4)
    yield Atoms("Ar3", [(0, 0, 0), (3.6, 0, 0), (0, 3.9, 1)])
    yield Atoms("Ar")


def test_any_atoms_agree_with_ase_and_compile_once():
    calculator, sizes = Calculator(ARGON), set()
    for atoms in shapes():
        atoms.rattle(0.1, seed=1)
        reference = atoms.copy()
        atoms.calc, reference.calc = calculator, LennardJones(epsilon=0.0104, sigma=3.4, rc=7.5)
        with_stress = ("stress", "stresses") * bool(atoms.cell.rank == 3)
        for name in ("potential_energy", "potential_energies", "forces", *with_stress):
            assert_allclose(getattr(atoms, f"get_{name}")(), getattr(reference, f"get_{name}")(), atol=1e-11)
        kernels = sum(len(kernel._primal.compiled_kernels) for kernel in (run_on_two, run_on_four))
        sizes.add((kernels, len(pool_of(current())._made)))
    assert len(sizes) == 1
    with pytest.raises(PropertyNotImplementedError):
        atoms.get_stress()
    assert Atoms(calculator=calculator).get_potential_energy() == 0


def test_calls_leave_nothing_behind():
    calculator, alive = Calculator(ARGON), []
    for _ in range(4):
        for atoms in shapes():
            calculator.get_forces(atoms)
        gc.collect()
        alive.append((sum(type(one) is DeviceArray for one in gc.get_objects()), len(gc.get_objects())))
    assert alive[-1][0] == alive[0][0]
    assert alive[-1][1] - alive[1][1] < 12  # fewer than one object a call


def test_ase_relaxes_with_it():
    atoms = Atoms("Ar2", [(0, 0, 0), (4.2, 0, 0)], calculator=Calculator(ARGON), constraint=FixAtoms([0]))
    ase.optimize.BFGS(atoms, logfile=None).run(1e-6)
    assert_allclose(atoms.positions, np.array([[0, 0, 0], [3.4 * 2 ** (1 / 6), 0, 0]]), atol=1e-4)


def test_new_labels_and_molecules_are_noticed():
    depths = {("Ar1", "Ar1"): 1, ("Ar1", "Ar2"): 2, ("Ar2", "Ar2"): 3}
    atoms = ts.System(["Ar1", "Ar2"], [(0, 0, 0), (3.4 * 2 ** (1 / 6), 0, 0)], molecules=[1, 2]).to_ase()
    atoms.calc = Calculator(ts.LennardJones(depths, 3.4, 7.5) + ts.Exclusions(molecules=True))
    assert atoms.get_potential_energy() == pytest.approx(-2)
    assert not atoms.calc.check_state(atoms)
    atoms.arrays["labels"][0] = "Ar2"
    assert atoms.get_potential_energy() == pytest.approx(-3)
    atoms.arrays["mol-id"][0] = 2
    assert atoms.get_potential_energy() == 0
