import numpy as np
import pytest

import tisim as ts
from tests.cases import G, spilady_case
from tisim.scenarios.solids import IRON, LONG_IRON
from validation.spilady import (
    TOLERANCES_OF_THREE,
    compare,
    compare_monte_carlo,
    compare_quantum_bath,
    compare_three_temperatures,
)

TOLERANCES = np.array([1.4e-6, 1.2e-4, 1.4e-3])  # Å, Å/ps and spin components, at 0.1 fs


def errors(name, dt, **options):
    case, system = spilady_case(name)
    final, baths, stretches = case["converged"], [], name.endswith("hl")
    if "baths" in case:
        given = case["baths"]
        baths = [
            ts.Langevin(0, friction=given["gamma_L_over_mass"] * ts.per_second),
            ts.LongitudinalLangevin(0, rate=given["gamma_S_HL"] * ts.per_second)
            if stretches
            else ts.SpinLangevin(0, alpha=given["gamma_S_H"] * 2.2 / G),
        ]
    sim = ts.Simulation(system, LONG_IRON if stretches else IRON)
    duration = final.get("time_fs") or final["dt_fs"] * final["n_steps"]
    sim.run(ts.Dynamics(dt * ts.fs, *baths, **options), duration=duration * ts.fs, every=1000)
    found = {"positions": sim.state.positions, "velocities": sim.state.velocities, "spins": -sim.state.moments / G}
    return np.array([np.abs(values - final[f"final_{key}"]).max() for key, values in found.items()])


@pytest.mark.parametrize("name", [pytest.param("nve_sldh", marks=pytest.mark.quick), "damped_sldh", "damped_sldhl"])
def test_converges_to_the_reference_in_second_order(name):
    fine, coarse = errors(name, 0.1), errors(name, 0.2)
    assert (fine < TOLERANCES).all()
    assert coarse / fine == pytest.approx([4, 4, 4], rel=0.1)


@pytest.mark.portable
@pytest.mark.parametrize("name", ["nve_sldh", "damped_sldh"])
def test_every_backend_follows_the_reference(name):
    assert (errors(name, 0.4) < 16 * TOLERANCES).all()


def test_substeps_buy_accuracy_for_the_spins():
    assert errors("nve_sldh", 1.0, spin_substeps=4)[2] < errors("nve_sldh", 1.0)[2] / 10


def test_four_substeps_are_as_accurate_as_spiladys_sweep():
    case, _ = spilady_case("nve_sldh")
    assert (case["ordered"]["dt_fs"], case["ordered"]["n_steps"]) == (1, 20)
    of_sweep = np.abs(np.subtract(case["ordered"]["final_spins"], case["converged"]["final_spins"])).max()
    assert errors("nve_sldh", 1.0, spin_substeps=4)[2] <= of_sweep


@pytest.mark.portable
@pytest.mark.usefixtures("hardware")
@pytest.mark.parametrize("mode", ["sldh", "sdh"])
def test_equilibrium_at_600_k(mode):
    assert_agrees(compare(mode, 600, duration=4.0))


def test_equilibrium_with_variable_lengths():
    assert_agrees(compare("sldhl", 600, duration=2.0))


def test_monte_carlo_gives_the_same_equilibrium():
    assert_agrees(compare_monte_carlo(600, sweeps=4000))


def test_the_quantum_bath_keeps_zero_point_motion():
    assert_agrees(compare_quantum_bath(50, duration=6.0))


def test_three_temperatures_relax_as_in_spilady():
    departures = compare_three_temperatures(seeds=2, duration=0.3)
    assert all(departures[name] < TOLERANCES_OF_THREE[name] for name in TOLERANCES_OF_THREE), departures


def assert_agrees(deviations):
    for quantity, deviation in deviations.items():
        assert abs(deviation.sigmas) < 4, (quantity, deviation)
