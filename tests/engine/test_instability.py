import numpy as np
import pytest

import tisim as ts
from tisim.scenarios.solids import ARGON, HEAT, IRON, warm_argon, warm_iron

pytestmark = pytest.mark.portable


def with_overlap(system, gap):
    positions = system.positions.copy()
    positions[17] = positions[5] + (gap, 0, 0)
    return system.replace(positions=positions)


@pytest.mark.parametrize("gap", [0, 0.05])
@pytest.mark.parametrize(
    ("system", "model", "term"), [(warm_iron(), IRON, "eam"), (warm_argon(), ARGON, "lennard_jones")]
)
def test_overlapping_atoms_are_named_and_nothing_moves(system, model, term, gap):
    sim = ts.Simulation(with_overlap(system, gap), model)
    with pytest.raises(ts.InstabilityError, match=rf"step 0: atom 5 .* {term} term.* atom 17.* overlapping") as caught:
        sim.run(ts.Dynamics(1 * ts.fs), 10)
    assert (caught.value.step, caught.value.atoms, caught.value.term) == (0, (5, 17), term)
    assert (sim.state.positions == with_overlap(system, gap).positions).all()
    assert (sim.state.velocities == system.velocities).all()

    sim.state.positions = system.positions
    assert np.isfinite(sim.run(ts.Dynamics(1 * ts.fs), 2)["total_energy"]).all()


def test_nan_is_never_read():
    state = ts.Simulation(with_overlap(warm_argon(), 0), ARGON).state
    for name in ("potential_energy", "forces", "pressure"):
        with pytest.raises(ts.InstabilityError, match="not finite"):
            getattr(state, name)


@pytest.mark.parametrize("remove_momentum", [False, True])
def test_too_long_a_step(remove_momentum):
    sim = ts.Simulation(warm_argon(), ARGON)
    with pytest.raises(ts.InstabilityError, match="shorter dt") as caught:
        sim.run(ts.Dynamics(250 * ts.fs, remove_momentum=remove_momentum), 1000, every=2)
    assert 0 < caught.value.step == sim.state.step < 50
    assert np.isfinite(caught.value.log["total_energy"]).all()
    assert np.isfinite(sim.state.velocities).all()
    with pytest.raises(ts.InstabilityError):
        sim.run(sim.dynamics, 1)


def test_a_step_in_the_wrong_unit_loses_nothing():
    system = warm_iron()
    sim = ts.Simulation(system, IRON)
    with pytest.raises(ts.InstabilityError, match=r"ts\.fs") as caught:
        sim.run(ts.Dynamics(dt=1), 10)
    assert caught.value.step == 0
    assert (sim.state.positions == system.positions).all()
    sim.run(HEAT, 2)
    assert (sim.state.step, sim.state.time) == (2, 2 * ts.fs)


def test_spins_that_no_substep_could_follow():
    with pytest.raises(ts.InstabilityError, match="substeps") as caught:
        ts.Simulation(warm_iron(), IRON).run(ts.Dynamics(dt=10, move_atoms=False), 1)
    assert caught.value.term == "exchange"


def test_any_error_that_ends_a_run_holds_the_rows_so_far():
    sim = ts.Simulation(warm_argon(), ARGON)
    with pytest.raises(ts.InputError, match="finite") as caught:
        sim.run(ts.Dynamics(1 * ts.fs), 9, every=2, record={"x": lambda state: 1 if state.step < 5 else np.nan})
    assert caught.value.log["step"].tolist() == [0, 2, 4]
