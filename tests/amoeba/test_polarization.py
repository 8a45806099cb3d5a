"""Induced dipoles and the solvent, against closed forms and finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tests.cases import bits
from tisim.scenarios.molecules import CHAIN, along_chain, waters
from tisim.scenarios.polarizable import droplet, in_a_box, in_solvent, kirkwood, multipoles, van_der_waals
from tisim.scenarios.solids import SHEAR, strained
from tisim.units import COULOMB, GPA_PER_EV_A3


def slope(sim, system_at, step=1e-5):
    energies = []
    for system in (system_at(step), system_at(-step)):
        sim.state.box, sim.state.positions = system.box, system.positions
        energies.append(sim.state.atom_energies)
    return (energies[0] - energies[1]).sum() / (2 * step)


@pytest.mark.parametrize("mode", ["direct", "extrapolated"])
@pytest.mark.parametrize("make", [in_solvent, in_a_box])
def test_forces_and_virial_of_the_other_modes_are_derivatives(make, mode):
    model, system = make(polarization=mode)
    system, random = strained(system, SHEAR), np.random.default_rng(0)
    with ts.Simulation(system, model) as sim:
        forces, virial = sim.state.forces, sim.state.stress * system.volume / GPA_PER_EV_A3
        for atoms in (CHAIN, len(system)):
            move = random.normal(size=forces.shape) * (np.arange(len(system)) < atoms)[:, None]
            expected = slope(sim, lambda x, move=move: system.replace(positions=system.positions + x * move), 1e-6)
            assert -(forces * move).sum() == pytest.approx(expected, rel=1e-6)
        strain = np.array([[1, 0.3, 0.5], [0.3, -2, 0.2], [0.5, 0.2, 0.4]])
        expected = slope(sim, lambda x: strained(system, np.eye(3) + x * strain), 1e-7)
        assert (virial * strain).sum() == pytest.approx(expected, rel=1e-6)


def test_both_solvers_find_all_four_sets():
    """The forces need the p sets, and the solvation energy both of those in vacuum."""
    results = []
    for solver in ("cg", "sor"):
        model, system = in_solvent(solver=solver, max_iterations=200)
        with ts.Simulation(system, model) as sim:
            state = sim.state
            results.append([state.forces, state.induced_dipoles, state.vacuum_dipoles, state.solvation_energy])
            results[-1].append(state.dipole_iterations)
            assert 0 < state.dipole_residual <= 1e-9
            assert not state.induced_dipoles[2].any()
    for first, second in zip(results[0][:-1], results[1][:-1], strict=True):
        assert_allclose(first, second, atol=1e-7)
    assert results[0][-1] < results[1][-1]
    assert np.abs(results[0][1] - results[0][2]).max() > 1e-3


def test_an_ion_in_solvent_has_born_and_onsager_energies():
    radius, alpha, dipole = 2.0, 1.5, np.array([0.1, 0.2, 0.3])
    solvent = ts.Kirkwood([radius], dielectric=30, cavity=0)
    model = ts.Multipoles([dipole], polarizabilities=alpha, solvent=solvent, tolerance=1e-9)
    reaction = 2 * 29 / 61 / radius**3
    with ts.Simulation(ts.System("Cl", [(1, 2, 3)], charges=-1), model) as sim:
        total = dipole / (1 - alpha * reaction)
        assert sim.state.solvation_energy == pytest.approx(
            -COULOMB / 2 * (29 / 30 / radius + reaction * dipole @ total)
        )
        assert_allclose(sim.state.dipole_moment, total)


def two_atoms(distance, **options):
    system = ts.System("Ar", [(0, 0, 0), (0, 0, distance)], charges=(0.5, 0))
    return ts.Simulation(system, ts.Multipoles(np.zeros((2, 3)), polarizabilities=1.6, thole=0, **options))


def test_two_polarizable_points():
    """Silberstein's polarizabilities, and the potential of a charge and two dipoles."""
    r, alpha, point = 2.5, 1.6, np.array([1.0, 2.0, -1.5])
    with two_atoms(r, tolerance=1e-10) as sim:
        across, along = 2 * alpha / (1 + alpha / r**3), 2 * alpha / (1 - 2 * alpha / r**3)
        assert_allclose(sim.polarizability(), np.diag([across, across, along]), atol=1e-8)
        second = alpha * 0.5 / r**2 / (1 - (2 * alpha / r**3) ** 2)
        dipoles = np.outer([2 * alpha / r**3 * second, second], (0, 0, 1))
        assert_allclose(sim.state.induced_dipoles, dipoles, atol=1e-9)
        offsets = point - sim.state.positions
        distances = np.linalg.norm(offsets, axis=1)
        expected = COULOMB * (0.5 / distances[0] + ((dipoles * offsets).sum(axis=1) / distances**3).sum())
        assert sim.potential_at([point]) == pytest.approx([expected])


def test_a_catastrophe_is_told_from_too_few_iterations():
    with pytest.raises(ts.ConvergenceError, match=r"catastrophe.*worst atoms are [01] \(Ar\)"):
        two_atoms(1.2).state.forces  # noqa: B018
    with two_atoms(2.0, solver="sor", max_iterations=3) as sim:
        with pytest.raises(ts.ConvergenceError, match=r"too few iterations at step 0: after 3,.*worst atoms"):
            sim.run(ts.Dynamics(1 * ts.fs), 5)
        sim.model = sim.model.replace("multipoles", max_iterations=99)
        assert sim.run(ts.Dynamics(1 * ts.fs), 5)["dipole_iterations"][-1] > 0


def test_a_tolerance_beyond_the_precision_is_raised():
    with two_atoms(3, tolerance=1e-20) as sim, pytest.warns(UserWarning, match="raised to 1e-12 D"):
        assert sim.state.dipole_residual <= 1e-12


def test_the_periodic_potential_is_what_a_small_charge_feels():
    model, system = in_a_box()
    system = strained(system, SHEAR)
    alphas = model["multipoles"].polarizabilities * (np.arange(len(system)) >= CHAIN)  # so the d and p sets agree
    model = model.replace("multipoles", polarizabilities=alphas)
    point, charge = np.array([40.0, -3.1, 6.2]), 1e-4
    with ts.Simulation(system, model) as sim:
        [potential] = sim.potential_at([point])
    _, options = model["multipoles"]._given
    longer = {"frames": [*options["frames"], "none"], "frame_atoms": np.vstack([options["frame_atoms"], [-1] * 3])}
    longer |= {"polarizabilities": [*options["polarizabilities"], 0], "groups": [*options["groups"], 9999]}
    longer |= {name: np.concatenate([options[name], 0 * options[name][:1]]) for name in ("dipoles", "quadrupoles")}
    probed = ts.Multipoles(**options | longer)
    probed += van_der_waals(system.join(ts.System("C", [point], system.box)), 7, scales=0)  # the same kernels serve
    energies = [
        ts.Simulation(system.join(ts.System("C", [point], system.box, charges=q)), probed).state.potential_energy
        for q in (charge, -charge)
    ]
    assert potential == pytest.approx((energies[0] - energies[1]) / (2 * charge), abs=1e-6)


def moving_droplet():
    system = droplet()
    lengths = np.linalg.norm(np.subtract(*system.positions[system.bonds.T]), axis=1)
    model, _ = in_solvent(solvent=kirkwood(system), tolerance=1e-5)
    parts = [model[name] for name in ("multipoles", "van_der_waals", "solvent_dispersion")]
    springs = ts.Bonds(np.vstack([system.bonds, along_chain(3)[:, ::2]]), k=30, r0=[*lengths, *[2.6] * (CHAIN - 2)])
    return system, ts.Model(*parts, springs)


@pytest.mark.portable(costly=True)
@pytest.mark.parametrize("every", [None, 2])
def test_energy_is_conserved_and_the_prediction_saves_iterations(every):
    with ts.Simulation(*moving_droplet()) as sim:
        log = sim.run(ts.Dynamics(0.1 * ts.fs, slow_every=every), 100, every=10)
    assert np.ptp(log["total_energy"]) < 2e-3 * np.ptp(log["kinetic_energy"])
    assert log["dipole_iterations"][-1] <= log["dipole_iterations"][0] - 2
    assert log["dipole_residual"].max() <= 1e-5


def test_reading_and_saving_leave_the_predictor_alone(tmp_path):
    dynamics = ts.Dynamics(0.2 * ts.fs, ts.Langevin(300))
    with ts.Simulation(*moving_droplet(), seed=1) as sim:
        sim.run(dynamics, 30, every=30)
        expected = bits(sim)
    with ts.Simulation(*moving_droplet(), seed=1) as sim:
        sim.run(dynamics, 17, every=3, record={"solvation": lambda state: state.solvation_energy})
        sim.polarizability()
        sim.save(tmp_path / "a.ckpt")
    with ts.Simulation.load(tmp_path / "a.ckpt") as sim:
        sim.run(dynamics, 13)
        assert bits(sim) == expected


@pytest.mark.quick
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ts.Multipoles(np.zeros((1, 3)), [np.eye(3)]), "traceless"),
        (lambda: ts.Multipoles(np.zeros((2, 3)), frames="bisector"), "frame of atom 0 needs more atoms"),
        (lambda: ts.Multipoles(np.zeros((2, 3)), frames="ZThenX"), "z-then-x"),
        (lambda: ts.Multipoles(np.zeros((2, 3)), polarizabilities=[1, -1]), "that of atom 1"),
        (lambda: multipoles(droplet(), polarization="direct", tolerance=1e-3), "tolerance has no effect"),
        (lambda: multipoles(droplet(), beta=0.4), "without a cutoff"),
        (lambda: multipoles(droplet(), cutoff=7, solvent=kirkwood(droplet())), "without a cutoff or a periodic box"),
        (lambda: multipoles(droplet(), solvent=ts.Kirkwood([1, 2])), "has 2 radii"),
        (lambda: ts.Simulation(waters(), multipoles(droplet())), "the system has 648"),
        (lambda: ts.Simulation(*in_a_box(cutoff=9.5, beta=0.4)[::-1]), "half the box"),
        (lambda: ts.Simulation(droplet(), multipoles(droplet()) + ts.Exclusions(pairs=[(0, 1)])), "by itself"),
        (lambda: ts.Simulation(waters(), ts.Coulomb(7)).state.induced_dipoles, "needs a Multipoles term"),
    ],
)
def test_refusals(make, cause):
    with pytest.raises(ts.InputError, match=cause):
        make()
