import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import constants

import tisim as ts
from tisim import analysis
from tisim.scenarios.solids import SHEAR, mixed, strained, warm_iron


@pytest.mark.portable
def test_every_quantity_in_a_skewed_box(double):
    system = strained(mixed(warm_iron(6), ["Al", "Fe"]), SHEAR).translate((0, -60, 0))
    system = system.replace(moments=system.moments * system.types[:, None], velocities=system.velocities + 5)
    slab_of = (system.positions @ np.linalg.inv(system.box) % 1 * 5).astype(int)[:, 1]
    tensors = np.random.default_rng(0).normal(1, 1, (len(system), 3, 3))

    def expected(chosen):
        m, v, moments = system.masses[chosen], system.velocities[chosen], system.moments[chosen]
        flow, grams = np.average(v, axis=0, weights=m), 1e3 * constants.atomic_mass
        twice_kinetic = m @ ((v - flow) ** 2).sum(axis=1) * constants.atomic_mass * 1e4
        return [
            ("density", m.sum() * grams / (system.volume / 5 * 1e-24)),
            ("number_density", len(m) / (system.volume / 5)),
            ("temperature", twice_kinetic / (3 * (len(m) - 1) * constants.k)),
            ("velocity", flow),
            ("magnetization", moments[moments.any(axis=1)].mean(axis=0)),
            (tensors, tensors[chosen].mean(axis=0)),
            (lambda frame: frame.masses, m.mean()),
        ]

    for slabs in zip(*(expected(slab_of == slab) for slab in range(5)), strict=True):
        result = analysis.profile(system, slabs[0][0], axis="y", bins=5)
        values = np.array([value for _, value in slabs])
        assert_allclose(result.values, values, rtol=0, atol=(1e-8 if double else 2e-7) * abs(values).max())


def test_lattice_planes_on_the_slabs_faces_are_not_split():
    system = ts.crystal("Fe", "bcc", a=2.8665, repeat=7)
    result = analysis.profile(system, axis=2, bins=14)
    assert result.atoms.tolist() == [49] * 14
    assert_allclose(result.position, (np.arange(14) + 0.5) * 2.8665 / 2)


def test_frames_groups_limits_and_empty_slabs():
    frames = [ts.System(["Fe", "Fe", "Cu"], [[0, 0, z], [0, 0, 9.5], [0, 0, 0.5]], 10) for z in (0.5, 1.5)]
    iron = ts.select(species="Fe")
    result = analysis.profile(frames, lambda s: s.positions[:, 2], axis="z", bins=4, group=iron, limits=(-1, 3))
    assert_allclose(result.values, [9.5, 0.5, 1.5, np.nan])
    assert result.atoms.tolist() == [1, 0.5, 0.5, 0]


def test_open_axes():
    system = ts.System("Fe", [[0, 0, -4], [0, 0, 1], [0, 0, 8]], velocities=np.eye(3))
    assert_allclose(analysis.profile(system, "velocity", axis="z", bins=2).values, [[0.5, 0.5, 0], [0, 0, 1]])
    with pytest.warns(UserWarning, match="1 atoms lie outside"):
        assert analysis.profile(system.replace(box=10), axis="z", bins=2).atoms.tolist() == [1, 1]
