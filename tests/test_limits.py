"""The least that can be simulated, and long use of one process."""

import copy
import gc
import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tisim.scenarios.solids import ARGON, HEAT, IRON, warm_argon, warm_iron

LONE = ts.System("Ar", [(1, 2, 3)], velocities=(1, 0, 0))


def resident_megabytes():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ts.System([], np.zeros((0, 3))), "at least one atom"),
        (lambda: ts.Simulation(LONE.replace(masses=0), ARGON), "atom 0 has no mass"),
        (lambda: LONE.replace(positions=[(1, np.nan, 3)]), r"positions\[0, 1\] is nan"),
        (lambda: ts.Dynamics(np.nan), "dt must be a finite number"),
        (lambda: ts.Simulation(LONE, ts.LennardJones({("Ne", "Ne"): 1}, 3, 7)), "'Ar'"),
    ],
)
def test_what_cannot_be_simulated_is_named(make, cause):
    with pytest.raises(ts.InputError, match=cause):
        make()


def test_one_atom_flies_straight_and_is_relaxed():
    with ts.Simulation(LONE, ARGON) as sim:
        sim.run(ts.Dynamics(0.1), 30)
        with pytest.warns(UserWarning, match="move only as a whole") as caught:
            sim.run(ts.Dynamics(0.1, ts.Bussi(300)), 30)
        assert caught[0].filename == __file__
        assert_allclose(sim.state.positions, [(7, 2, 3)])
        assert sim.minimize().steps == 0


@pytest.mark.full
def test_a_million_steps_keep_the_memory_and_the_energy_level():
    with ts.Simulation(warm_argon(2).replace(periodic=False), ARGON.replace(shift="force")) as sim:
        sim.state.step = 2**31 - 500_000
        first = sim.run(ts.Dynamics(2 * ts.fs), 10_000)["total_energy"].mean()
        before = resident_megabytes()
        last = sim.run(ts.Dynamics(2 * ts.fs), 10**6)["total_energy"]
        assert sim.state.step == 2**31 + 510_000
    assert resident_megabytes() - before < 10
    assert_allclose(last, first, atol=1e-4)


@pytest.mark.full
def test_a_thousand_simulations_keep_the_memory_level():
    """Half are closed, and half only dropped."""
    cases = [(warm_argon(repeat), ARGON, ts.Dynamics(5 * ts.fs)) for repeat in (2, 4, 7, 11)]
    cases += [(warm_iron(repeat), IRON, HEAT) for repeat in (2, 5, 9)]
    energies, sizes = {}, []
    for number in range(1000):
        system, model, dynamics = cases[number % len(cases)]
        sim = ts.Simulation(system, model, seed=1)
        energy = sim.run(dynamics, 2)["total_energy"][-1]
        assert energies.setdefault(number % len(cases), energy) == energy
        if number % 2:
            sim.close()
        del sim
        if number % 100 == 99:
            sizes.append(resident_megabytes())
    print("resident memory in MB:", np.round(sizes))
    assert max(sizes) - sizes[0] < 30


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy])
def test_a_copy_that_would_share_the_device_is_refused(copied):
    for original in (ts.Simulation(warm_argon(), ARGON), ts.Replicas([warm_argon()], ARGON)):
        with pytest.raises(ts.InputError, match="cannot be copied"):
            copied(original)
