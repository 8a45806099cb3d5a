import signal

import ase.cluster
import ase.io
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tisim as ts
from tests.cases import MU_B, bits
from tisim.scenarios.solids import ARGON, IRON, SHEAR, canted, rattled, strained, warm_argon, warm_iron
from validation import statics

FE = statics.IRON.model


def largest(vectors):
    return np.linalg.norm(vectors, axis=1).max()


class Frames(ts.outputs.Output):
    def __init__(self):
        super().__init__(1)
        self.positions = []

    def write(self, state):
        self.positions.append(state.positions)


@pytest.mark.parametrize("metal", [statics.IRON, statics.COPPER])
def test_relaxed_properties_are_those_of_lammps(metal):
    for name, (own, peer), tolerance in statics.properties(metal):
        assert abs(own - peer) < tolerance, name


def test_it_takes_no_more_force_calls_than_lammps():
    starts = statics.rattled_starts(statics.with_dumbbell(statics.IRON.crystal(2.8553, 5)), 3)
    own, peer = statics.force_calls(starts, statics.IRON.file)
    assert own <= 1.2 * peer


@pytest.mark.parametrize(("shells", "energy"), [(2, -44.326801), (3, -279.248470)])
@pytest.mark.parametrize("version", ["2.0", "original"])
def test_icosahedra(shells, energy, version):
    cluster = rattled(ts.System("Ar", ase.cluster.Icosahedron("Ar", shells, latticeconstant=1.6).positions), 0.02)
    result = ts.Simulation(cluster, ts.LennardJones(1, 1, 50)).minimize(1e-6, method=ts.FIRE(version))
    assert result.converged
    assert result.potential_energy == pytest.approx(energy, abs=1e-6)


def test_the_unit_scale_makes_no_difference():
    steps = []
    for length, energy, mass in ((3.4, 0.01, 40), (3400, 1e3, 1e6), (0.01, 1e-5, 1)):
        system = rattled(ts.crystal("A", "fcc", a=1.56 * length, repeat=4, mass=mass), 0.03 * length)
        sim = ts.Simulation(system, ts.LennardJones(energy, length, 2.5 * length))
        steps.append(sim.minimize(1e-4 * energy / length).steps)
    assert max(steps) < 1.1 * min(steps) < 100


@pytest.mark.portable
def test_atoms_spins_and_cell_relax_together(double):
    with ts.Simulation(warm_iron(), IRON) as sim:
        result = sim.minimize(cell="axes", move_spins=True, pressure=2, torque_tolerance=1e-4)
        sim.state.velocities = (0, 0, 0)
        state = sim.state
        assert result.converged
        assert result.potential_energy == pytest.approx(state.potential_energy, rel=1e-12 if double else 1e-6)
        assert largest(state.forces) == pytest.approx(result.fmax, abs=1e-9 if double else 3e-5)
        assert largest(np.cross(state.moments, state.magnetic_fields * MU_B)) < 1e-4
        assert_allclose(state.stress, -2 * np.eye(3), atol=1e-3)
        assert state.magnetization_norm == pytest.approx(2.2, abs=1e-5)
        assert sim.minimize(cell="axes", move_spins=True, pressure=2, torque_tolerance=1e-4).steps == 0


def test_spins_alone_turn_to_the_field_but_for_those_pinned():
    system = canted(rattled(ts.crystal("Fe", "bcc", a=2.8665, repeat=4)))
    with ts.Simulation(system, IRON + ts.Zeeman((30, 0, 0))) as sim:
        assert sim.minimize(move_atoms=False, move_spins=True).converged
        assert_array_equal(sim.state.positions, system.positions)
        assert_allclose(sim.state.magnetization, (2.2, 0, 0), atol=1e-3)
    sim = ts.Simulation(system, IRON)
    sim.minimize(move_atoms=False, move_spins=True, pinned=ts.select(indices=5), torque_tolerance=1e-8)
    assert_allclose(sim.state.moments, np.tile(system.moments[5], (len(system), 1)), atol=1e-4)


def test_the_whole_cell_relaxes_to_a_given_stress():
    sim = ts.Simulation(strained(rattled(statics.IRON.crystal(2.86, 5)), (SHEAR + 2 * np.eye(3)) / 3), FE)
    assert sim.minimize(cell=True, pressure={"xx": 3, "yz": -1}).converged
    assert_allclose(sim.state.stress, [[-3, 0, 0], [0, 0, 1], [0, 1, 0]], atol=1e-3)


def test_a_cell_may_have_far_to_go():
    sim = ts.Simulation(ts.crystal("Ar", "fcc", a=6.0, repeat=4), ARGON)
    sim.minimize(cell="isotropic", pressure=0.5)
    assert sim.state.pressure == pytest.approx(0.5, abs=1e-3)
    assert sim.state.box[0, 0] < 21
    before = bits(sim)
    with pytest.raises(ts.ConvergenceError, match="swells"):
        sim.minimize(cell="isotropic", pressure=-5)
    assert bits(sim) == before


def test_fixed_atoms_and_axes_stay_and_do_not_count():
    system, first = warm_argon(), ts.select(indices=range(200))
    sim = ts.Simulation(system, ARGON)
    result = sim.minimize(1e-5, group=first, fixed=ts.Fixed(axes="z"))
    assert_array_equal(sim.state.positions[200:], system.positions[200:])
    assert_array_equal(sim.state.positions[:, 2], system.positions[:, 2])
    assert largest(sim.state.forces[:200, :2]) == pytest.approx(result.fmax)
    assert 100 * result.fmax < 1e-3 < min(largest(sim.state.forces[200:]), abs(sim.state.forces[:, 2]).max())
    assert result.potential_energy == pytest.approx(sim.state.potential_energy)
    assert_array_equal(sim.state.velocities, system.velocities)
    assert (sim.state.step, sim.state.time) == (0, 0)


@pytest.mark.parametrize("version", ["2.0", "original"])
def test_the_cap_holds_from_the_first_step_on_overlapping_atoms(version):
    system = ts.System("Ar", np.random.default_rng(0).uniform(0, 21, (256, 3)), 21)
    system = system.replace(positions=np.vstack([system.positions[1] + 0.02, system.positions[1:]]))
    frames = Frames()
    result = ts.Simulation(system, ARGON).minimize(0.01, method=ts.FIRE(version, max_move=0.2), outputs=[frames])
    moves = np.linalg.norm(np.diff(frames.positions, axis=0), axis=2).max(axis=1)
    assert result.converged
    assert len(moves) == result.steps < 400
    assert 0.15 < moves.max() <= 0.2 * (1 + 1e-9)


def test_atoms_in_one_place_are_named():
    system = warm_argon()
    sim = ts.Simulation(system.replace(positions=np.vstack([system.positions[9], system.positions[1:]])), ARGON)
    with pytest.raises(ts.InstabilityError) as raised:
        sim.minimize()
    assert set(raised.value.atoms) == {0, 9}


def test_hoomds_tolerances():
    method = ts.FIRE("original", alpha_start=0.1, finc=1.1, fdec=0.5, falpha=0.99, nmin=5, force_tol=1e-4)
    with ts.Simulation(warm_argon(), ARGON) as sim:
        sim.minimize(None, method=method)
        assert 2e-5 < np.sqrt(np.mean(sim.state.forces**2)) < 1e-4
    result = ts.Simulation(warm_argon(), ARGON).minimize(None, method=ts.FIRE("original", energy_tol=1e-7))
    changes = np.abs(np.diff(result.history["potential_energy"])) / 256
    assert changes[-1] <= 1e-7 < changes[:-1].min()


def test_running_out_of_steps_warns_and_keeps_the_progress(tmp_path):
    sim = ts.Simulation(warm_argon(), ARGON)
    with pytest.warns(UserWarning, match="not relaxed after 7 steps"):
        result = sim.minimize(1e-6, max_steps=7, outputs=[ts.Trajectory(tmp_path / "a.extxyz", 5)], progress=True)
    assert (result.converged, result.steps, len(result.history["fmax"])) == (False, 7, 8)
    assert sim.state.potential_energy == pytest.approx(result.history["potential_energy"][-1])
    frames = ase.io.read(tmp_path / "a.extxyz", ":")
    assert [frame.info["step"] for frame in frames] == [0, 5, 7]
    assert not frames[1].get_velocities().any()
    assert len(result.plot(tmp_path / "a.png").axes) == 2


def test_a_tolerance_below_the_precision_is_said():
    with pytest.warns(UserWarning, match="below what double precision can give"):
        result = ts.Simulation(warm_argon(), ARGON).minimize(1e-25)
    assert not result.converged
    assert result.steps < 1000
    assert result.fmax < 1e-13


@pytest.mark.portable
def test_a_cell_stays_put_at_the_limit_of_the_precision(hardware, double):
    with ts.Simulation(warm_iron(), IRON) as sim, pytest.warns(UserWarning, match="stalled"):
        history = sim.minimize(cell=True, move_spins=True, stress_tolerance=1e-25).history
    assert history["fmax"][-100:].max() < (1e-12 if double else 2e-5)
    assert history["stress_error"][-100:].max() < (1e-12 if double else 1e-4)


def test_ctrl_c_keeps_the_progress():
    class Interrupting(Frames):
        def write(self, state):
            if state.step == 9:
                signal.raise_signal(signal.SIGINT)

    sim = ts.Simulation(warm_argon(), ARGON)
    before = sim.state.potential_energy
    with pytest.raises(KeyboardInterrupt):
        sim.minimize(1e-9, outputs=[Interrupting()])
    assert sim.state.potential_energy < before - 0.1


def test_an_equation_of_state_agrees_with_the_other_routes_and_changes_nothing(tmp_path):
    model = ARGON.replace(cutoff=7.0)  # between two shells
    sim = ts.Simulation(ts.crystal("Ar", "fcc", a=5.29, repeat=4), model, seed=1)
    fit = sim.equation_of_state()
    sim.minimize(cell="isotropic", stress_tolerance=1e-7)
    assert fit.volume == pytest.approx(sim.state.volume, rel=1e-5)
    assert fit.energy == pytest.approx(sim.state.potential_energy, rel=1e-6)
    moduli = -np.gradient(fit.pressures, np.log(fit.volumes))
    assert fit.bulk_modulus == pytest.approx(np.interp(fit.volume, fit.volumes, moduli), rel=2e-3)
    assert fit.bulk_modulus_slope == pytest.approx(8, rel=0.01)  # exact for a Lennard-Jones lattice
    assert fit.plot(tmp_path / "a.png").axes

    heat, system = ts.Dynamics(10 * ts.fs, ts.Langevin(20)), sim.snapshot()
    sim.run(heat, 10)
    sim.equation_of_state(points=4, relax=False)
    sim.run(heat, 10)
    expected = bits(sim)
    sim.close()
    sim = ts.Simulation(system, model, seed=1)
    sim.run(heat, 20)
    assert bits(sim) == expected


def test_elastic_constants_relax_the_basis():
    """In hcp the two sublattices slide under shear in the plane, which softens C66 and leaves C33 alone."""
    sim = ts.Simulation(ts.crystal("Fe", "hcp", a=2.6, repeat=(6, 4, 4)), FE)
    sim.minimize(cell="axes", stress_tolerance=1e-5)
    relaxed, rigid = sim.elastic_constants(), sim.elastic_constants(relax=False)
    assert relaxed[5, 5] < 0.99 * rigid[5, 5]
    assert relaxed[2, 2] == pytest.approx(rigid[2, 2], rel=1e-6)
    assert relaxed[5, 5] == pytest.approx((relaxed[0, 0] - relaxed[0, 1]) / 2, rel=5e-3)


def test_a_strain_that_drowns_in_rounding_is_told():
    with pytest.warns(UserWarning, match="rounding spoils"):
        ts.Simulation(warm_argon(), ARGON).elastic_constants(strain=1e-15, relax=False)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda sim: sim.minimize(0), "fmax"),
        (lambda sim: sim.minimize(None), "when to stop"),
        (lambda sim: sim.minimize(pressure=1), "cell=True"),
        (lambda sim: sim.minimize(cell="full"), "isotropic"),
        (lambda sim: sim.minimize(cell="axes", pressure={"xy": 1}), "does not free"),
        (lambda sim: sim.minimize(move_spins=True), "magnetic term"),
        (lambda sim: sim.minimize(move_atoms=False), "nothing would move"),
        (lambda sim: sim.minimize(torque_tolerance=1), "no effect"),
        (lambda sim: sim.minimize(method="fire"), "FIRE"),
        (lambda sim: sim.minimize(method=ts.FIRE(fdec=2)), "fdec"),
        (lambda sim: sim.minimize(method=ts.FIRE(max_move=50)), "max_move"),
        (lambda sim: sim.elastic_constants(strain=1), "strain"),
        (lambda sim: sim.equation_of_state(strain=1e-4), "no minimum"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ts.InputError, match=cause):
        call(ts.Simulation(warm_argon(), ARGON))
