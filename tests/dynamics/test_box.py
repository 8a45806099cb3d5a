import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tests import peer
from tests.cases import bits
from tisim.scenarios.solids import ARGON, IRON, warm_argon, warm_iron
from validation import ensembles, metals

COLD = ts.Langevin(0, friction=5)


def cold_argon():
    return ts.crystal("Ar", "fcc", a=5.3, repeat=4)


@pytest.mark.parametrize("components", [(), ("zz",)])
def test_an_ideal_gas_has_the_right_mean_and_width_of_volume(components):
    for comparison in ensembles.ideal_volume(components, 12_000):
        assert abs(comparison.sigmas) < 3, comparison


@pytest.mark.parametrize("method", ["stochastic", "berendsen"])
def test_the_pressure_relaxes_in_tau(method):
    sim = ts.Simulation(cold_argon(), ARGON)
    start = sim.state.pressure
    barostat = ts.Barostat(pressure=start + 1e-3, tau=1.0, method=method)
    log = sim.run(ts.Dynamics(10 * ts.fs, barostat=barostat), 200, every=50)
    assert_allclose(log["pressure"] - start, 1e-3 * (1 - np.exp(-log["time"])), rtol=0.01, atol=1e-12)


def test_each_component_is_fixed_held_or_strained_by_itself():
    system = cold_argon()
    barostat = ts.Barostat(pressure={"xx": 0.05, "yx": -0.01}, tau=0.1, method="berendsen")
    sim = ts.Simulation(system, ARGON)
    sim.run(ts.Dynamics(10 * ts.fs, COLD, barostat=barostat, deform=ts.Deform(rate={"yy": 1e-4})), 400)
    assert (sim.state.stress[0, 0], sim.state.stress[0, 1]) == pytest.approx((-0.05, 0.01), abs=1e-4)
    assert_allclose(sim.state.box[:, 1:], [(0, 0), (21.2 * 1.0004, 0), (0, 21.2)], atol=1e-10)
    assert_allclose(sim.state.positions @ np.linalg.inv(sim.state.box), system.positions / 21.2, atol=1e-9)


@pytest.mark.portable(costly=True)
@pytest.mark.parametrize(("strain", "stretch"), [("engineering", lambda x: 1 + x), ("true", np.exp)])
def test_large_strains_keep_their_rate_and_their_lists(strain, stretch, double):
    sim = ts.Simulation(warm_argon(), ARGON)
    sim.run(ts.Dynamics(5 * ts.fs), 2)
    log = sim.run(ts.Dynamics(5 * ts.fs, deform=ts.Deform(rate={"xx": 1.9, "zz": -1.5}, strain=strain)), 20, every=6)
    time = log["time"] - log["time"][0]
    assert_allclose(
        [log["box_ax"], log["box_cz"]], 21.2 * stretch(np.outer((1.9, -1.5), time)), rtol=1e-12 if double else 1e-7
    )
    assert sim.verify()
    fresh = sim.snapshot(), sim.state.forces
    sim.close()
    assert_allclose(ts.Simulation(fresh[0], ARGON).state.forces, fresh[1], atol=1e-10 if double else 2e-6)


def test_no_pair_is_missed_when_only_the_box_moves():
    sim = ts.Simulation(cold_argon(), ARGON)
    squeeze = ts.Dynamics(5 * ts.fs, deform=ts.Deform(rate={"xy": 1.9, "yy": -0.2}), fixed=ts.select())
    for _ in sim.iterate(squeeze, 60, every=3):
        assert sim.verify()
    assert sim.state.box[1, 0] > 10


@pytest.mark.portable
def test_a_barostat_is_repeatable_however_it_is_watched():
    system = warm_iron()
    barostat = ts.Barostat(pressure=ts.Ramp(0, 900, 0.02), tau=0.02)
    dynamics = ts.Dynamics(2 * ts.fs, ts.Bussi(600), ts.SpinLangevin(600), barostat=barostat)

    def after(parts, every):
        with ts.Simulation(system, IRON, seed=1) as sim:
            for steps in parts:
                assert every > 1 or sim.state.pressure
                sim.run(dynamics, steps, every=every)
            assert sim.state.box[0, 0] < 0.88 * system.box[0, 0]  # so the cells were laid out anew
            return bits(sim), sim.state.box.tolist()

    assert after([12], 100) == after([5, 1, 6], 1)


def test_a_slab_holds_its_periodic_components():
    sim = ts.Simulation(cold_argon().replace(periodic=(True, True, False)), ARGON)
    with pytest.raises(ts.InputError, match="its z axis is open"):
        sim.run(ts.Dynamics(10 * ts.fs, barostat=ts.Barostat(pressure=0)), 1)
    sim.run(ts.Dynamics(20 * ts.fs, COLD, barostat=ts.Barostat(pressure={"xx": 0.02, "yy": 0.02}, tau=0.2)), 400)
    assert_allclose(sim.state.stress.diagonal(), (-0.02, -0.02, 0), atol=1e-3)
    assert sim.state.box[2, 2] == pytest.approx(21.2)


def test_a_tail_correction_and_bonds_count_in_the_barostats_pressure():
    system = cold_argon().replace(bonds=[(0, 1), (2, 3)])
    sim = ts.Simulation(system, ts.LennardJones(0.0104, 3.4, 7, tail=True) + ts.HarmonicBond(k=0.3, r0=4))
    sim.run(ts.Dynamics(20 * ts.fs, COLD, barostat=ts.Barostat(pressure=0.01, tau=0.2)), 500)
    assert sim.state.pressure == pytest.approx(0.01, abs=2e-5)


def test_the_expansion_of_copper():
    own, lammps = metals.expansion(1500, repeat=4)
    assert own == pytest.approx(lammps, rel=0.03)


def test_a_grain_boundary_has_the_energy_of_lammps():
    grains = [
        ts.crystal("Cu", "fcc", a=3.615, repeat=(2, 3, 4), orient=[(1, -3 * side, 0), (3 * side, 1, 0), (0, 0, 1)])
        for side in (1, -1)
    ]
    bicrystal = grains[0].join(grains[1], axis="y").remove_overlaps(1.5)
    energy = ts.Simulation(bicrystal, ts.EAM.from_file(metals.COPPER)).state.potential_energy

    # LAMMPS builds its own from the two lattices.
    lammps, (x, y, z) = peer.lammps(), bicrystal.box.diagonal()
    lammps.commands_string(f"""
        units metal
        region box block -0.01 {x - 0.01} -0.01 {y - 0.01} -0.01 {z - 0.01} units box
        create_box 1 box
        region lower block INF INF INF {y / 2 - 0.01} INF INF units box
        region upper block INF INF {y / 2 - 0.01} INF INF INF units box
        lattice fcc 3.615 orient x 1 -3 0 orient y 3 1 0
        create_atoms 1 region lower
        lattice fcc 3.615 orient x 1 3 0 orient y -3 1 0
        create_atoms 1 region upper
        pair_style eam/alloy
        pair_coeff * * {metals.COPPER} Cu
        delete_atoms overlap 1.5 all all
        run 0""")
    assert len(bicrystal) == lammps.get_natoms()
    assert energy == pytest.approx(lammps.get_thermo("pe"), abs=1e-6)
    print(f"boundary energy {(energy + 3.54 * len(bicrystal)) / (2 * x * z) * 16.0218:.3f} J/m²")


@pytest.mark.quick
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ts.Barostat(pressure={"x": 0}), "a key of pressure"),
        (lambda: ts.Barostat(pressure={"xy": 0, "yx": 0}), "twice"),
        (lambda: ts.Barostat(pressure=0, method="andersen"), "method"),
        (lambda: ts.Deform(rate=0.1), "dict of components"),
        (lambda: ts.Dynamics(ts.fs, deform=ts.Deform(rate={"xx": 1e9})), "per_second"),
        (
            lambda: ts.Dynamics(ts.fs, barostat=ts.Barostat(pressure=0), deform=ts.Deform(rate={"xx": 1})),
            "both strained",
        ),
        (lambda: ts.Dynamics(ts.fs, barostat=ts.Barostat(pressure=0), move_atoms=False), "barostat has no effect"),
        (
            lambda: ts.Simulation(cold_argon().replace(box=None), ARGON).run(
                ts.Dynamics(ts.fs, barostat=ts.Barostat(pressure=0)), 1
            ),
            "the system must have one",
        ),
    ],
)
def test_bad_boxes_are_refused(make, cause):
    with pytest.raises(ts.InputError, match=cause):
        make()
