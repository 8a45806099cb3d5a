import numpy as np
import pytest

import tisim as ts
from tests.cases import IRON, G, spilady_case
from validation.iron_equilibrium import compare

TOLERANCES = np.array([1.4e-6, 1.2e-4, 1.4e-3])  # Å, Å/ps and spin components, at 0.1 fs


def errors(name, dt, **options):
    case, system = spilady_case(name)
    final, baths = case["converged"], []
    if "baths" in case:
        alpha = case["baths"]["gamma_S_H"] * 2.2 / G
        baths = [
            ts.Langevin(0, friction=case["baths"]["gamma_L_over_mass"] * ts.per_second),
            ts.SpinLangevin(0, alpha=alpha),
        ]
    sim = ts.Simulation(system, IRON)
    duration = final.get("time_fs") or final["dt_fs"] * final["n_steps"]
    sim.run(ts.Dynamics(dt * ts.fs, *baths, **options), duration=duration * ts.fs, every=1000)
    found = {"positions": sim.state.positions, "velocities": sim.state.velocities, "spins": -sim.state.moments / G}
    return np.array([np.abs(values - final[f"final_{key}"]).max() for key, values in found.items()])


@pytest.mark.parametrize("name", [pytest.param("nve_sldh", marks=pytest.mark.quick), "damped_sldh"])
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


@pytest.mark.portable
@pytest.mark.usefixtures("hardware")
@pytest.mark.parametrize("mode", ["sldh", "sdh"])
def test_equilibrium_at_600_k(mode):
    for quantity, deviation in compare(mode, 600, duration=4.0).items():
        assert abs(deviation.sigmas) < 4, (quantity, deviation)
