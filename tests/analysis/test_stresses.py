import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tests.cases import all_pairs
from tisim.analysis import atomic_stress
from tisim.scenarios.solids import ARGON, SHEAR, strained, warm_argon


@pytest.mark.portable
def test_local_volumes_follow_the_neighbours_and_weigh_the_stresses_to_the_total(double):
    system = strained(warm_argon(), SHEAR).cut(~ts.Sphere((10, 10, 10), 5))
    state, rtol = ts.Simulation(system, ARGON).state, 1e-10 if double else 1e-5
    found = atomic_stress(state, cutoff=4.5)
    i, _, d = all_pairs(system, 4.5)
    r = np.linalg.norm(d, axis=1)
    cubes = (np.bincount(i, 1 / r) / np.bincount(i, 1 / r**2)) ** 3
    assert_allclose(found.volumes, cubes / cubes.sum() * system.volume, rtol=rtol)
    assert_allclose(np.average(found.values, 0, found.volumes), state.stress, atol=rtol)
    assert np.average(found.pressures, 0, found.volumes) == pytest.approx(state.pressure, abs=rtol)


def test_a_stretched_crystal_has_its_stress_at_every_atom():
    state = ts.Simulation(strained(ts.crystal("Ar", "fcc", a=5.3, repeat=4), np.diag([1.02, 1, 1])), ARGON).state
    found = atomic_stress(state, cutoff=4.5)
    assert_allclose(found.values - state.stress, 0, atol=1e-10)
    assert_allclose(found.von_mises, state.stress[0, 0] - state.stress[1, 1])
    assert_allclose(atomic_stress(state, cutoff=4.5, volume=state.volume / 2).values, 2 * found.values)
    assert "GPa" in found.plot().axes[0].get_xlabel()


def test_a_lone_atom_has_its_kinetic_stress_and_frames_are_averaged():
    system = ts.System("Ar", [(1, 1, 1), (4.7, 1, 1), (20, 20, 20)], 40, velocities=[(0, 0, 0), (0, 0, 0), (0, 3, 0)])
    samples = list(ts.Simulation(system, ARGON).iterate(ts.Dynamics(20 * ts.fs), 20, every=10))
    first, second, both = (atomic_stress(given, cutoff=5) for given in (*samples, samples))
    assert first.volumes[2] / first.volumes[0] == pytest.approx((5 / np.ptp(samples[0].positions[:2, 0])) ** 3)
    assert first.values[2, 1, 1] == pytest.approx(-39.948 * 1.66054e-27 * 300**2 / (first.volumes[2] * 1e-21), rel=1e-3)
    assert_allclose(both.volumes, (first.volumes + second.volumes) / 2)
    assert_allclose(
        2 * both.pressures * both.volumes, first.pressures * first.volumes + second.pressures * second.volumes
    )


def test_bad_input_is_named():
    system = warm_argon()
    state, film = (ts.Simulation(one, ARGON).state for one in (system, system.replace(periodic=(True, True, False))))
    for cause, given, options in (
        ("needs a model", system, {"cutoff": 4.5}),
        ("give volume=", film, {"cutoff": 4.5}),
        ("no atom has a neighbour", state, {"cutoff": 2.5}),
        ("cutoff must be positive", state, {"cutoff": 0}),
        ("volume must be positive", state, {"cutoff": 4.5, "volume": -1}),
    ):
        with pytest.raises(ts.InputError, match=cause):
            atomic_stress(given, **options)
