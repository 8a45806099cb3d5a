"""For every term, force, virial and field are the derivatives of its energy. A new term adds a row."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tests import peer
from tests.cases import (
    ARGON,
    EVERY_FUNCTION,
    IRON,
    SHEAR,
    mixed,
    polymer_melt,
    rattled,
    salt,
    strained,
    warm_argon,
    warm_iron,
)
from tisim.units import BOHR_MAGNETON, GPA_PER_EV_A3


def squeezed_iron():
    """One pair in the ZBL core, and one in the joint."""
    system = warm_iron()
    positions = system.positions.copy()
    positions[1], positions[41] = positions[0] + (0.9, 0.8, 0.9), positions[40] + (1.1, 1.1, 1.1)
    return system.replace(positions=positions)


def unequal_moments():
    system = warm_iron()
    return system.replace(moments=system.moments * np.resize([1, 0.4, 0, 1.3], len(system))[:, None])


def alloy(a=2.95):
    return rattled(mixed(ts.crystal("Fe", "bcc", a=a, repeat=6), ["Al", "Fe"]))


PAIRS = {("Al", "Al"): 3, ("Al", "Fe"): 5, ("Fe", "Fe"): 8}
GUPTA = ts.EAM.from_functions(
    "Cu",
    embedding="-sqrt(rho)",
    density="exp(-r) * (5 - r)^2",
    pair="900*exp(-3*r) * (5 - r)^2",
    cutoff=5,
    max_density=9,
)
TERMS = {
    "lennard_jones": lambda: (ARGON, warm_argon()),
    "eam file": lambda: (ts.EAM.from_file(peer.POTENTIALS / "AlFe_mm.eam.fs"), alloy()),
    "iron": lambda: (IRON, squeezed_iron()),
    "unequal moments in a field": lambda: (IRON + ts.Zeeman((3, -4, 12)), unequal_moments()),
    "morse, force shifted": lambda: (ts.Morse(0.4, 1.4, 2.8, 6, shift="force"), alloy()),
    "buckingham, switched": lambda: (ts.Buckingham(900, 0.3, {**PAIRS, ("Al", "Al"): 20}, 6, switch=4), alloy()),
    "mie, mixed": lambda: (ts.Mie({"Al": 0.1, "Fe": 0.2}, 2.3, 6, shift=True, n=9.5, m=5, mixing="geometric"), alloy()),
    "several on one list": lambda: (
        ts.WCA(0.1, 2.6) + ts.Yukawa(PAIRS, 0.8, 5, shift=True) + ts.ZBL(4, switch=3) + ts.SoftHarmonic(2, 3.1),
        alloy(),
    ),
    "damped coulomb": lambda: (ts.DampedCoulomb(8), salt()),
    "every function": lambda: (ts.PairPotential(EVERY_FUNCTION, 5, shift=True, a=0.7), alloy()),
    "table": lambda: (ts.PairTable(lambda r: np.cos(2 * r) / r**3, 6, shift=True), alloy()),
    "eam from formulas": lambda: (GUPTA, warm_argon().replace(species="Cu")),
    "weighed chains": lambda: (
        ts.LennardJones(1, 0.9, 2.5, True)
        + ts.HarmonicBond(k=50, r0=0.9)
        + ts.FENE(k=30, r_max=1.5)
        + ts.Exclusions(lj=(0, 0.3, 0.5)),
        polymer_melt(),
    ),
    "external": lambda: (
        ts.ExternalPotential("k*(x - 3)^2 + sin(y*z)", k=np.linspace(0, 1, 256), group=ts.select(indices=range(99)))
        + ts.ExternalForce((0.1, -0.2, 0.3))
        + ts.Wall("a/r**9", 5, point=(0, 0, -3), normal=(0, 0.1, 1), a=1e3),
        warm_argon(),
    ),
}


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
    if "wall" in ts.Model(model).names:  # forces from outside are no part of the stress
        assert not ts.Simulation(system, model).state.stress.any()
        return
    stress = ts.Simulation(system, model).state.stress * system.volume / GPA_PER_EV_A3
    for strain in np.random.default_rng(0).normal(size=(2, 3, 3)):
        expected = slope(model, lambda x, e=strain: strained(system, np.eye(3) + x * e), 1e-7)
        assert (stress * strain).sum() == pytest.approx(expected, rel=1e-6)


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
