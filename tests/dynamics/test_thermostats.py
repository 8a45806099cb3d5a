import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import solve_ivp

import tisim as ts
from tests.cases import GYROMAGNETIC, free_atoms
from tisim.scenarios.solids import ARGON, IRON, moving, warm_argon, warm_iron
from validation import ensembles


@pytest.mark.parametrize("name", ensembles.THERMOSTATS)
def test_the_kinetic_energy_has_the_canonical_mean_and_width(name):
    for comparison in ensembles.kinetic_energy(name, 8000):
        assert abs(comparison.sigmas) < 3, comparison


@pytest.mark.portable
@pytest.mark.usefixtures("hardware")
@pytest.mark.parametrize("atoms", [1, 2, 500])
def test_instant_rescaling_draws_from_the_gamma_distribution(atoms):
    bath = ts.Bussi(300, tau=1e-9, group=ts.select(indices=range(atoms)))
    sim = ts.Simulation(moving(free_atoms(501)), ARGON, seed=1)
    log = sim.run(ts.Dynamics(1e-5, bath), 400, every=1, record={"bathed": lambda s: s.of(bath.group).kinetic_energy})
    assert stats.kstest(log["bathed"][1:] / (300 * ts.kB), stats.gamma(1.5 * atoms).cdf).pvalue > 1e-3


def test_a_chain_on_free_atoms_follows_its_differential_equations():
    sim = ts.Simulation(free_atoms(8), ARGON, seed=1)
    sim.draw_velocities(100)
    log = sim.run(ts.Dynamics(1 * ts.fs, ts.NoseHoover(300, tau=0.05)), 200, every=20)

    def rates(_, y):
        ratio, a, b, c = y
        return -2 * a * ratio, (ratio - 1) / 0.05**2 - a * b, 21 * a**2 - 0.05**-2 - b * c, b**2 - 0.05**-2

    exact = solve_ivp(
        rates, (0, 0.2), [log["temperature"][0] / 300, 0, 0, 0], t_eval=log["time"], rtol=1e-10, atol=1e-10
    )
    assert_allclose(log["temperature"], 300 * exact.y[0], rtol=5e-4)


@pytest.mark.portable
@pytest.mark.parametrize("bath", [ts.Bussi(150, tau=0.02), ts.NoseHoover("200 + 500*t", tau=0.02)], ids=repr)
def test_the_conserved_energy(bath):
    log = ts.Simulation(warm_argon(), ARGON, seed=1).run(ts.Dynamics(2 * ts.fs, bath), 20, every=4)
    assert np.ptp(log["total_energy"]) > 1
    assert np.ptp(log["conserved_energy"]) < 1e-3 * np.ptp(log["total_energy"])


def test_a_chain_outlives_an_edit_but_not_another_dynamics():
    chain = ts.Dynamics(2 * ts.fs, ts.NoseHoover(150, tau=0.02))

    def after(between):
        with ts.Simulation(warm_argon(), ARGON) as sim:
            sim.run(chain, 10)
            between(sim)
            return sim.run(chain, 10)["temperature"][-1]

    plain = after(lambda sim: None)
    assert after(lambda sim: setattr(sim, "model", ARGON)) == pytest.approx(plain, rel=1e-9)
    assert after(lambda sim: sim.run(ts.Dynamics(2 * ts.fs), 0)) != pytest.approx(plain, rel=1e-2)


def test_a_langevin_bath_has_no_conserved_energy():
    sim = ts.Simulation(warm_argon(), ARGON)
    assert "conserved_energy" not in sim.run(ts.Dynamics(ts.fs, ts.Langevin(50)), 1)
    with pytest.raises(ts.InputError, match="no energy is conserved"):
        _ = sim.state.conserved_energy


@pytest.mark.portable
@pytest.mark.parametrize(
    "temperature",
    [
        ts.Ramp(100, 900, 0.016, start=0.002),
        ts.Table([0.002, 0.01, 0.018], [100, 500, 900]),
        "min(900, max(100, 5e4*t))",
    ],
    ids=repr,
)
def test_a_temperature_follows_its_schedule(temperature):
    sim = ts.Simulation(free_atoms(4096), ARGON, seed=1)
    log = sim.run(ts.Dynamics(1 * ts.fs, ts.Langevin(temperature, friction=1e5)), 20, every=5)
    assert_allclose(log["temperature"][1:], [250, 500, 750, 900], rtol=4 * np.sqrt(2 / (3 * 4096)))


@pytest.mark.portable
def test_a_field_follows_its_schedule(double):
    sim = ts.Simulation(free_atoms(2, moments=[(2, 0, 0), (0, 0, 1)]), ts.Zeeman((0, 0, "100 + 1e4*t")))
    sim.run(ts.Dynamics(1 * ts.fs, move_atoms=False), 20, every=7)
    turned = GYROMAGNETIC * (100 * 0.02 + 1e4 * 0.02**2 / 2)
    assert_allclose(sim.state.moments[0], (2 * np.cos(turned), 2 * np.sin(turned), 0), atol=2e-4)
    assert_allclose(sim.state.magnetic_fields[1], (0, 0, 300), rtol=1e-12 if double else 1e-6)


@pytest.mark.portable
def test_several_baths_act_on_their_own_groups():
    system = moving(free_atoms(4096))
    first, second, third = (ts.select(indices=range(start, 4096, 4)) for start in range(3))
    baths = [
        ts.Langevin(100, friction=1e4, group=first),
        ts.Bussi(900, tau=1e-4, group=second),
        ts.Langevin(0, friction=1e4, group=third),
    ]
    sim = ts.Simulation(system, ARGON, seed=1)
    sim.run(ts.Dynamics(1 * ts.fs, baths), 5, every=5)
    assert_allclose(
        [sim.state.of(group).temperature for group in (first, second, third)], (100, 900, 0), rtol=0.1, atol=1e-6
    )
    assert_allclose(sim.state.velocities[3::4], system.velocities[3::4], rtol=1e-6)


def test_pinned_spins_and_a_spin_bath_on_a_group():
    system, pinned = warm_iron(), ts.select(indices=range(0, 128, 2))
    sim = ts.Simulation(system, IRON)
    sim.run(ts.Dynamics(ts.fs, pinned=pinned), 10)
    assert_allclose(sim.state.moments[::2], system.moments[::2], atol=1e-14)
    assert np.linalg.norm(sim.state.moments - system.moments, axis=1)[1::2].min() > 0.01

    sim = ts.Simulation(free_atoms(2, moments=(2, 0, 0)), ts.Zeeman((0, 0, 500)))
    sim.run(ts.Dynamics(ts.fs, None, ts.SpinLangevin(0, alpha=1, group=ts.select(indices=[1])), move_atoms=False), 200)
    assert_allclose(sim.state.moments[:, 2], (0, 2), atol=1e-6)


REGIONS = {
    "block": lambda follow: ts.Block((-4, 2, None), (5, 15, 12), follow=follow),
    "sphere": lambda follow: ts.Sphere((1, 20, 2), 9, follow=follow),
    "combined": lambda follow: (
        ~ts.Cylinder((3, 3, 3), "y", 6, follow=follow)
        & (ts.Cylinder((9, 9, 9), (1, 1, 0), 7, 25, follow=follow) | ts.select(indices=range(50)))
    ),
}


@pytest.mark.portable
@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize("name", REGIONS)
def test_a_region_keeps_its_atoms_or_follows_their_positions(name, follow):
    """The force marks the atoms that the device takes to be inside."""
    system, region = moving(warm_argon(), 20.0), REGIONS[name](follow)
    sim = ts.Simulation(system, ts.ExternalForce((1e-6, 0, 0), group=region))
    sim.run(ts.Dynamics(10 * ts.fs), 12, every=12)
    at_first, now = region.mask(system), region.mask(sim.snapshot())
    assert (at_first != now).sum() > 10
    assert (sim.state.forces[:, 0] > 0).tolist() == (now if follow else at_first).tolist()
    assert sim.state.of(region).indices.tolist() == np.flatnonzero(now if follow else at_first).tolist()


def test_a_bath_in_a_following_region_stops_atoms_as_they_enter():
    system = ts.System("Ar", [(0, 0, 0), (-30, 20, 0)], velocities=(100, 0, 0))
    trap = ts.Langevin(0, friction=1e5, group=ts.Block((10, None, None), None, follow=True))
    sim = ts.Simulation(system, ARGON)
    sim.run(ts.Dynamics(1 * ts.fs, trap), 500)
    assert_allclose(sim.state.positions[:, 0], 10, atol=0.11)


def test_warnings():
    with pytest.warns(UserWarning, match="no spin_bath"):
        ts.Simulation(warm_iron(), IRON).run(ts.Dynamics(ts.fs, ts.Langevin(300)), 0)
    with pytest.warns(UserWarning, match="draw_velocities"):
        ts.Simulation(free_atoms(2), ARGON).run(ts.Dynamics(ts.fs, ts.Bussi(300)), 0)


def run_argon(*baths, steps=1, **options):
    ts.Simulation(warm_argon(), ARGON).run(ts.Dynamics(ts.fs, list(baths), **options), steps)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ts.Bussi("20 + x"), "unknown name 'x'"),
        (lambda: ts.Langevin(lambda t: t), "a Ramp, a Table or a formula"),
        (lambda: ts.Langevin(ts.Ramp(5, -5, 1)), "at least 0"),
        (lambda: ts.Table([0, 0], [1, 2]), "rising"),
        (lambda: ts.NoseHoover(0), "above zero"),
        (lambda: ts.Dynamics(0.1, ts.NoseHoover(1, tau=0.1)), "two steps"),
        (lambda: ts.Fixed(ts.Sphere((0, 0, 0), 1, follow=True)), "follow=True"),
        (lambda: run_argon(ts.Langevin("10 - 100*t"), steps=500), "is -0.1 at t = 0.101 ps"),
        (lambda: run_argon(ts.Langevin(1), ts.Bussi(1, group=ts.select(indices=[7]))), "atom 7 is in two baths"),
        (lambda: run_argon(pinned=ts.select()), "pinned needs a magnetic term"),
    ],
)
def test_bad_baths_are_refused(make, cause):
    with pytest.raises(ts.InputError, match=cause):
        make()
