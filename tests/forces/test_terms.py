"""For every term, force, virial and field are the derivatives of its energy, and a checkpoint holds it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tests.terms import TERMS
from tisim.scenarios.solids import ARGON, SHEAR, alloy, strained
from tisim.units import BOHR_MAGNETON, GPA_PER_EV_A3


@pytest.fixture(params=TERMS)
def case(request):
    model, system = TERMS[request.param]()
    return model, strained(system, SHEAR).replace(velocities=(0, 0, 0))


def slope(model, system_at, step=1e-5):
    # Subtracting atom by atom keeps the rounding of a large total out of a small difference.
    energies = [ts.Simulation(system_at(x), model).state.atom_energies for x in (step, -step)]
    return (energies[0] - energies[1]).sum() / (2 * step)


def test_force(case):
    model, system = case
    forces = ts.Simulation(system, model).state.forces
    for direction in np.random.default_rng(0).normal(size=(2, len(system), 3)):
        expected = slope(model, lambda x, d=direction: system.replace(positions=system.positions + x * d), 1e-6)
        assert -(forces * direction).sum() == pytest.approx(expected, rel=1e-6)


def test_virial(case):
    model, system = case
    if {"wall", "spin_potential"} & set(ts.Model(model).names):  # forces from outside are no part of the stress
        assert not ts.Simulation(system, model).state.stress.any()
        return
    stress = ts.Simulation(system, model).state.stress * system.volume / GPA_PER_EV_A3
    for matrix in np.random.default_rng(0).normal(size=(2, 3, 3)):
        strain = matrix + matrix.T  # turning the lattice under the spins is no strain
        expected = slope(model, lambda x, e=strain: strained(system, np.eye(3) + x * e), 1e-7)
        assert (stress * strain).sum() == pytest.approx(expected, rel=1e-6)


def test_it_comes_back_from_a_checkpoint(case, tmp_path):
    model, system = case
    with ts.Simulation(system, model) as sim:
        sim.save(tmp_path / "a.ckpt")
        expected = sim.state.energies, sim.state.forces.tobytes()
    state = ts.Simulation.load(tmp_path / "a.ckpt").state
    assert (state.energies, state.forces.tobytes()) == expected


def test_field(case):
    model, system = case
    fields = ts.Simulation(system, model).state.magnetic_fields * BOHR_MAGNETON
    direction = np.random.default_rng(0).normal(size=(len(system), 3)) * system.moments.any(axis=1)[:, None]
    expected = slope(model, lambda x: system.replace(moments=system.moments + x * direction))
    assert -(fields * direction).sum() == pytest.approx(expected, rel=1e-6)


def test_atoms_add_up_to_the_totals(case):
    model, system = case
    state = ts.Simulation(system, model).state
    assert state.atom_energies.sum() == pytest.approx(state.potential_energy, rel=1e-12)
    assert_allclose(state.atom_virials.sum(axis=0) * GPA_PER_EV_A3 / state.volume, state.stress, atol=1e-10)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ts.LennardJones(1, -1, 2.5), "sigma must be positive"),
        (lambda: ts.LennardJones(float("nan"), 1, 2.5), "epsilon must be a finite number"),
        (lambda: ts.LennardJones({"A": 1}, 1, 2.5), "pairs of species"),
        (lambda: ts.LennardJones({("A", "B"): 1, ("B", "A"): 2}, 1, 2.5), "the same pair"),
        (lambda: ts.Simulation(alloy(), ts.LennardJones({("Al", "Al"): 1}, 1, 2.5)), r"\('Al', 'Fe'\), \('Fe', 'Fe'\)"),
        (lambda: ts.Simulation(alloy(), ts.EAM.builtin("Fe")), "no functions for the species 'Al'"),
        (lambda: ts.Simulation(alloy().replace(moments=(0, 0, 1)), ts.Exchange.builtin("Fe")), "'Al' have moments"),
        (lambda: ts.EAM.builtin("Cu"), "'Fe', not 'Cu'"),
        (lambda: ts.EAM.from_file("missing.eam"), "missing.eam"),
        (lambda: ts.EAM.builtin("Fe") + ts.EAM.builtin("Fe"), "only one EAM"),
        (lambda: ARGON + 1, "made of terms"),
        (lambda: ts.Zeeman(5), r"shape \(3,\)"),
    ],
)
def test_bad_terms_are_refused(make, cause):
    with pytest.raises(ts.InputError, match=cause):
        make()


def test_a_term_cannot_be_edited_in_vain():
    with pytest.raises(AttributeError, match=r"sim\.model"):
        ARGON.epsilon = 2
