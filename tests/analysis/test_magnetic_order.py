import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tisim import analysis
from tisim.outputs import Log
from tisim.scenarios.solids import canted, rattled

SQUARE = ts.System("Fe", [[0, 0, 1]], [2, 2, 9]).repeat((20, 20, 1))
TRIANGULAR = ts.System("Fe", [[0, 0, 1]], [[2, 0, 0], [1, 3**0.5, 0], [0, 0, 9]]).repeat((20, 20, 1))


def skyrmion(layer, winding):
    """Down at its core and up outside, so that Q is minus the winding."""
    x, y, _ = (layer.positions - layer.positions.mean(axis=0)).T
    polar, azimuth = np.pi * np.clip(1 - np.hypot(x, y) / 14, 0, 1), winding * np.arctan2(y, x) + 0.4
    spins = [np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)]
    return layer.replace(moments=2.2 * np.column_stack(spins))


@pytest.mark.portable
@pytest.mark.parametrize("periodic", [True, (True, False, False), False])
def test_skyrmions_have_their_charge(periodic, double):
    for layer in (SQUARE, TRIANGULAR, rattled(SQUARE, 0.1)):
        frames = [skyrmion(layer.replace(periodic=periodic), winding) for winding in (1, -1, 2, 0)]
        assert_allclose(analysis.topological_charge(frames).charges, [-1, 1, -2, 0], atol=1e-12 if double else 1e-4)


def test_any_spins_on_a_torus_have_a_whole_charge():
    charges = analysis.topological_charge(canted(SQUARE, 5.0, seed) for seed in range(5)).charges
    assert_allclose(charges, np.rint(charges), atol=1e-10)
    assert np.ptp(charges) > 1


def test_one_layer_of_several_in_another_plane():
    film = skyrmion(SQUARE, 1).repeat((1, 1, 3))
    film = film.replace(positions=np.roll(film.positions, 1, axis=1), box=[27, 40, 40])
    first = ts.select(indices=range(400))
    assert_allclose(analysis.topological_charge(film, axis="x", group=first).charge, -1)
    for axis in "xz":
        with pytest.raises(ts.InputError, match="not one layer"):
            analysis.topological_charge(film, axis=axis)


def test_binder_cumulants_of_ordered_and_disordered_magnets():
    noise = np.random.default_rng(0).normal(size=(20_000, 3))
    log = Log([{"time": k, "magnetization": m, "magnetization_norm": np.linalg.norm(m)} for k, m in enumerate(noise)])
    for name, exact in (("magnetization_norm", 4 / 9), ("magnetization_z", 0)):
        value, error = analysis.binder_cumulant(log, name)
        assert abs(value - exact) < 3 * error
    assert_allclose(error, (24 / len(noise)) ** 0.5 / 3, rtol=0.4)  # that of a normal sample's kurtosis
    ordered = Log([{"time": k, "magnetization_norm": 2.0 if k >= 10 else 0.1} for k in range(50)])
    assert_allclose(analysis.binder_cumulant(ordered, discard=10), (2 / 3, 0), atol=1e-12)


@pytest.mark.parametrize("layer", [SQUARE, TRIANGULAR], ids=["square", "triangular"])
def test_starting_skyrmions_have_polarity_times_vorticity(layer):
    layer, cases = (
        layer.replace(moments=(0, 0, 2)),
        [(-1, 1, "neel"), (1, 1, "bloch"), (-1, -1, "neel"), (1, 2, "bloch")],
    )
    frames = [ts.skyrmion(layer, radius=8, center=(3, 1, 0), polarity=p, vorticity=v, kind=k) for p, v, k in cases]
    assert_allclose(analysis.topological_charge(frames).charges, [-1, 1, 1, 2], atol=1e-10)
    upright = layer.replace(positions=np.roll(layer.positions, 1, axis=1), box=np.roll(layer.box, (1, 1), axis=(0, 1)))
    assert_allclose(analysis.topological_charge(ts.skyrmion(upright, radius=8, axis=(1, 0, 0)), axis="x").charge, -1)


def test_sublattices_of_a_ferrimagnet():
    moments = [[0, 0, 2], [0, 0, -7], [0, 0, 0], [2, 0, 0]]
    cell = ts.System(["Fe", "Gd", "O", "Fe"], np.arange(12).reshape(4, 3), 12, moments=moments)
    result = analysis.sublattice_magnetization([cell, cell.replace(moments=-3 * cell.moments)])
    assert result.norms == pytest.approx({"Fe": 2 * 2**0.5, "Gd": 14})
    assert_allclose(result.staggered, [[0.5, 0, 4], [-1.5, 0, -12]])
    own = analysis.sublattice_magnetization(cell, groups={"first three": ts.select(indices=range(3))})
    assert_allclose(own.vectors, [[[0, 0, -2.5]]])
    with pytest.raises(ts.InputError, match="two sublattices, not 1"):
        _ = own.staggered
    with pytest.raises(ts.InputError, match="has a moment"):
        analysis.sublattice_magnetization(cell, groups={"oxygen": ts.select(species="O")})
