import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tisim import analysis
from tisim.scenarios.solids import SHEAR, canted, mixed, rattled, strained, warm_iron


@pytest.mark.portable
def test_any_wave_vector_in_a_large_system(double):
    generator = np.random.default_rng(0)
    system = canted(mixed(ts.System("Fe", generator.uniform(-500, 1500, (700, 3))), ["Fe", "Ti"]), 2.0)
    q = generator.normal(0, 3, (20, 3))
    waves, tolerance = np.exp(1j * q @ system.positions.T), 1e-10 if double else 1e-4
    lengths = np.array([9.45, -3.4])[system.types]
    nuclear = analysis.structure_factor(system, q=q, weights={"Fe": 9.45, "Ti": -3.4})
    assert_allclose(nuclear.s, abs(waves @ lengths) ** 2 / (lengths**2).sum(), atol=tolerance, rtol=0)

    amplitudes = waves @ system.moments / len(system) ** 0.5
    total, along = (abs(amplitudes) ** 2).sum(axis=1), abs((amplitudes * q).sum(axis=1)) ** 2 / (q**2).sum(axis=1)
    for component, expected in {None: total, "y": abs(amplitudes[:, 1]) ** 2, "perpendicular": total - along}.items():
        magnetic = analysis.structure_factor(system, q=q, magnetic=True, component=component)
        assert_allclose(magnetic.s, expected, atol=2.2**2 * tolerance, rtol=0)


def test_bragg_peaks_and_extinctions():
    system = ts.crystal(["Fe", "Fe"], "B2", a=2.9, repeat=4, moment=[(0, 0, 2), (0, 0, -2)])
    q = 2 * np.pi / 2.9 * np.array([[1, 0, 0], [1, 1, 0], [0.25, 0, 0]])
    assert_allclose(analysis.structure_factor(system, q=q).s, [0, 128, 0], atol=1e-9)
    assert_allclose(analysis.structure_factor(system, q=q, magnetic=True).s, [4 * 128, 0, 0], atol=1e-9)


@pytest.mark.parametrize("periodic", [True, (True, True, False)])
def test_shells_average_over_every_allowed_vector_and_frame(periodic):
    frames = [strained(rattled(warm_iron(3), 0.4, seed), SHEAR).replace(periodic=periodic) for seed in (4, 5)]
    orders = np.array(list(itertools.product(range(-7, 8), range(-7, 8), range(-7, 8) if periodic is True else [0])))
    q = 2 * np.pi * orders @ np.linalg.inv(frames[0].box).T
    q[:, 2] *= periodic is True
    q = q[orders.any(axis=1) & (np.linalg.norm(q, axis=1) < 4)]
    s = np.mean([abs(np.exp(1j * q @ frame.positions.T).sum(axis=1)) ** 2 / 54 for frame in frames], axis=0)
    lengths = np.linalg.norm(q, axis=1)
    shells = [(lengths * 3).astype(int) == shell for shell in np.unique((lengths * 3).astype(int))]

    result = analysis.structure_factor(frames, q_max=4, bins=12)
    assert_allclose(result.vectors, [shell.sum() for shell in shells])
    assert_allclose(result.q, [lengths[shell].mean() for shell in shells])
    assert_allclose(result.s, [s[shell].mean() for shell in shells])


def test_a_spin_wave_and_a_sound_wave_peak_at_their_own_frequencies():
    chain = ts.crystal("Fe", "sc", a=2.5, repeat=(16, 1, 1))
    k, omega, x = 2 * np.pi * 3 / 40, 2 * np.pi * 5 / 0.64, chain.positions[:, 0]
    frames = [
        chain.replace(
            positions=chain.positions + 1e-3 * np.cos(k * x + 2 * omega * t)[:, None] * [1, 0, 0],
            moments=np.column_stack([0.3 * np.cos(k * x - omega * t), 0.3 * np.sin(k * x - omega * t), 2 + 0 * x]),
        )
        for t in 0.01 * np.arange(128)
    ]
    q = [[k, 0, 0], [-k, 0, 0], [0, 0, 0]]
    for magnetic, segment, peak, weight in [(True, None, omega, 0.3**2 / 2), (False, 64, -2 * omega, (k * 5e-4) ** 2)]:
        result = analysis.dynamic_structure_factor(frames, q=q, magnetic=magnetic, interval=0.01, segment=segment)
        assert_allclose(result.omega[result.s[:2].argmax(axis=1)], [peak, -peak])
        integrals = result.s.sum(axis=1) * np.diff(result.omega).mean()
        assert_allclose(integrals / (16 * weight), [1, 1, 0], atol=1e-4)
    assert_allclose(result.energy, 6.582119569e-4 * result.omega)
