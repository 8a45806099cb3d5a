"""Every way of building the lists gives exactly the pairs that brute force finds."""

import dataclasses
import itertools

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.transform import Rotation

import tisim as ts
from tests.cases import all_pairs
from tisim.engine import device
from tisim.fields import layout
from tisim.fields.tiers import Tiers
from tisim.kernels.scope import Features, Geometry
from tisim.scenarios.solids import ARGON, IRON, polymer_melt, warm_argon, warm_iron

LABELS = ("A", "B", "C")
SOFT = "(1 - r/9)**2"


@dataclasses.dataclass(frozen=True)
class Draw:
    seed: int
    atoms: int
    periodic: tuple[bool, bool, bool]
    size: float  # of the box, in units of the least that avoids images
    skew: float
    clumped: bool
    all_pairs: bool
    overflows: bool


DRAWS = st.builds(
    Draw,
    seed=st.integers(0, 2**32),
    atoms=st.integers(1, 160),
    periodic=st.tuples(st.booleans(), st.booleans(), st.booleans()) | st.just((True,) * 3),
    size=st.sampled_from([0.0, 0.3, 1.0, 3.0, 60.0]),
    skew=st.sampled_from([0.0, 0.3, 1.5]),
    clumped=st.booleans(),
    all_pairs=st.booleans(),
    overflows=st.booleans(),
)


def random_case(draw, thin):
    """A system, a model, and what decides which of its pairs are listed."""
    rng, count = np.random.default_rng(draw.seed), draw.atoms
    cutoffs = rng.choice([0.0, 0.7, 1.5, 3.0], (3, 3)) * rng.uniform(0.8, 1, (3, 3))
    cutoffs = np.triu(cutoffs) + np.triu(cutoffs, 1).T
    box = np.diag(rng.uniform(1, 2, 3)) + np.tril(rng.uniform(-1, 1, (3, 3)), -1) * draw.skew
    box = box @ Rotation.random(random_state=draw.seed % 2**32).as_matrix() if draw.skew else box
    narrowest = 1 / np.linalg.norm(np.linalg.inv(box), axis=0).max()
    box *= (1.0 + 5 * draw.size if thin else 8.1 * (1 + draw.size)) / narrowest
    positions = rng.normal(0, 2.5, (count, 3)) if draw.clumped else rng.uniform(0, 1, (count, 3)) @ box
    positions += rng.integers(-2, 3, (count, 3)) * (rng.random((count, 1)) < 0.2) @ box
    positions[0] = 0  # on three faces

    def some_pairs(number):
        ends = rng.integers(count, size=(number, 2))
        return np.unique(np.sort(ends[ends[:, 0] != ends[:, 1]], axis=1), axis=0)

    species, molecules = rng.choice(LABELS, count, p=(0.7, 0.2, 0.1)), 1 + rng.integers(12, size=count)
    system = ts.System(species, positions, box, draw.periodic, masses=1.0, bonds=some_pairs(count), molecules=molecules)
    first, second, bundled = rng.random((3, count)) < [[0.2], [0.3], [0.5]]
    first[0] = second[0] = bundled[0] = True
    weights = rng.choice([0, 0.5, 1], 3) if len(system.bonds) else np.ones(3)
    named, by_species = some_pairs(count), [tuple(rng.choice(system.labels, 2).tolist())] * rng.integers(2)
    exclusions = ts.Exclusions(
        pairs=named, species=by_species, groups=[(ts.select(mask=first), ts.select(mask=second))],
        molecules=ts.select(mask=bundled), lj=weights,
    )  # fmt: skip
    by_pair = {(a, b): cutoffs[LABELS.index(a), LABELS.index(b)] for a, b in itertools.product(LABELS, LABELS)}

    i, j, d = all_pairs(system, 3.0)
    r, kinds = np.linalg.norm(d, axis=1), np.searchsorted(LABELS, species)
    out = np.outer(first, second) | (np.equal.outer(molecules, molecules) & np.outer(bundled, bundled))
    out[tuple(named.T)] = True
    for a, b in by_species:
        out |= np.outer(species == a, species == b)
    adjacent, nearest = np.zeros((count, count)), np.full((count, count), np.inf)
    adjacent[tuple(system.bonds.T)] = 1
    np.minimum.at(nearest, (i, j), r)
    apart = np.minimum(shortest_path(adjacent, directed=False), 4).astype(int)[i, j] * (r == nearest[i, j])
    weight = np.take([1, *weights, 1], apart)
    kept = (r < cutoffs[kinds[i], kinds[j]]) & ~(out | out.T)[i, j] & (weight > 0)
    energy = (weight * (1 - r / 9) ** 2)[kept].sum() / 2
    return system, ts.PairPotential(SOFT, by_pair) + exclusions, (i[kept], j[kept], d[kept]), energy


def in_order(i, j, d):
    order = np.lexsort((d @ [1, 2.7, 7.3], j, i))
    return i[order], j[order], d[order]


@pytest.mark.parametrize(
    ("transposed", "thin"),
    [
        pytest.param(transposed, thin, marks=pytest.mark.portable(costly=transposed == thin))
        for transposed, thin in itertools.product((False, True), repeat=2)
    ],
)
@settings(max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(draw=DRAWS)
def test_the_pairs_are_those_of_brute_force(backend, thin, transposed, draw):
    system, model, expected, energy = random_case(draw, thin)
    shape = {"lanes": 4, "tile": 32, "unroll": 2} if transposed else {"lanes": 1, "tile": 1, "unroll": 1}
    chosen = dataclasses.replace(layout.layout_for(backend.arch, 4096), **shape)
    with pytest.MonkeyPatch.context() as patch:
        # The data must not choose what is compiled, so every feature is on; the other tests cover them off.
        patch.setattr(device, "features_of", lambda *_: Features(True, True, True, True, True))
        patch.setattr("tisim.fields.frame.Frame.geometry", Geometry.THIN if thin else Geometry.SKEWED)
        patch.setattr("tisim.forces.pair.radial.RadialTerm._differs_by_species", lambda *_: True)
        patch.setattr(layout, "layout_for", lambda *_: chosen)
        patch.setattr(layout, "searches_all_pairs", lambda *_: draw.all_pairs)
        if draw.overflows:
            patch.setattr(Tiers, "expected_row_lengths", lambda *_: [1, 1, 1])
        with ts.Simulation(system, model) as sim:
            try:
                i, j, d = sim.pairs()
            except ts.BackendError:
                assume("llvmpipe" not in backend.name)  # it may refuse the densest cases, but not get them wrong
                raise
            found = in_order(np.concatenate([i, j]), np.concatenate([j, i]), np.concatenate([d, -d]))
            expected = in_order(*expected)
            assert (found[0].tolist(), found[1].tolist()) == (expected[0].tolist(), expected[1].tolist())
            assert_allclose(found[2], expected[2], rtol=0, atol=1e-9 if backend.precision == "double" else 2e-5)
            assert sim.state.potential_energy == pytest.approx(energy, rel=1e-5)


def colloids():
    """Eight large atoms among small ones, five times smaller."""
    grid = np.column_stack(np.unravel_index(np.arange(16**3), (16,) * 3)) * 1.25
    large = np.column_stack(np.unravel_index(np.arange(8), (2,) * 3)) * 10.0 + 5
    small = grid[np.linalg.norm(grid[:, None] - large, axis=2).min(axis=1) > 3.2]
    species = ["big"] * 8 + ["small"] * len(small)
    return ts.System(species, np.concatenate([large, small]), 20, masses=ts.ReducedUnits().mass)


@pytest.mark.portable(costly=True)
def test_a_mixture_does_not_pay_the_large_cutoff_for_every_pair():
    sim = ts.Simulation(colloids(), ts.WCA(1, {"small": 1, "big": 5}, mixing="lorentz-berthelot"), seed=1)
    sim.draw_velocities(1 / ts.kB)
    log = sim.run(ts.Dynamics(0.005), 20, every=10)
    mixture = sim.list_statistics()
    assert mixture.builds > 2
    assert sim.verify()
    assert np.ptp(log["total_energy"]) < 0.01 * np.ptp(log["kinetic_energy"])
    at_the_large_cutoff = len(colloids()) / 20**3 * 4 / 3 * np.pi * (5 * 2 ** (1 / 6)) ** 3
    assert mixture.mean_neighbors < at_the_large_cutoff / 50
    assert mixture.memory < 4 * len(colloids()) * at_the_large_cutoff / 8


@pytest.mark.portable(costly=True)
def test_chains_keep_their_bonds_and_exclusions_through_builds():
    model = ts.LennardJones(1, 0.9, 2.5, shift=True) + ts.HarmonicBond(k=100, r0=0.9) + ts.Exclusions(lj=(0, 0.3, 0.5))
    sim = ts.Simulation(polymer_melt().replace(masses=ts.ReducedUnits().mass), model, seed=1)
    sim.draw_velocities(3 / ts.kB)
    log = sim.run(ts.Dynamics(0.003), 30, every=10)
    assert sim.list_statistics().builds > 2
    assert sim.verify()
    assert np.ptp(log["total_energy"]) < 0.01 * np.ptp(log["kinetic_energy"])


def test_verify_says_what_differs():
    sim = ts.Simulation(warm_argon(), ARGON)
    checked = sim.verify()
    assert checked
    assert checked.pairs_checked == len(sim.pairs().i) == len(all_pairs(warm_argon(), 7.5)[0]) // 2

    loaded = sim._session.engine.loaded
    rows = loaded.arrays["rows"].to_numpy()
    rows[:10] = rows[10]
    loaded.arrays["rows"].from_numpy(rows)
    loaded.block.cells.start.fill(7)
    report = sim.verify()
    assert not report
    assert all(
        part in str(report) for part in ("missing from the lists, such as", "listed twice", "cells do not start")
    )


def test_memory_follows_the_atoms_and_not_the_volume():
    memory = [ts.Simulation(warm_argon().replace(box=edge), ARGON).list_statistics().memory for edge in (21.2, 1e5)]
    assert memory[1] < 1.5 * memory[0]


def test_a_box_that_shrinks_past_the_range_and_grows_again():
    sim = ts.Simulation(warm_argon(), ts.SoftHarmonic(0.1, 7.5))
    for scale in (0.5, 0.5, 9):
        sim.state.positions, sim.state.box = scale * sim.state.positions, scale * sim.state.box
        sim.run(ts.Dynamics(5 * ts.fs), 3)
        assert sim.verify()
        assert len(sim.pairs().i) == len(all_pairs(sim.snapshot(), 7.5)[0]) // 2


def test_excluding_a_species_pair_separates_an_eam_into_two():
    system = warm_iron().replace(species=np.resize(["Fe", "Fe", "Fe2"], 128))
    parts = [
        ts.Simulation(system.cut(ts.select(species=label)), IRON).state.potential_energy for label in ("Fe", "Fe2")
    ]
    whole = ts.Simulation(system, IRON + ts.Exclusions(species=[("Fe2", "Fe")])).state.potential_energy
    assert whole == pytest.approx(sum(parts), rel=1e-12)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ts.Exclusions(pairs=(0, 1)), "list of pairs"),
        (lambda: ts.Exclusions(pairs=[(1, 1)]), "two different atoms"),
        (lambda: ts.Exclusions(species=("A", "B")), "list of pairs"),
        (lambda: ts.Exclusions(lj=(0, 0)), r"shape \(3,\)"),
        (lambda: ts.Simulation(warm_argon(), ts.Exclusions(pairs=[(0, 1)])), "at least one term"),
        (lambda: ts.Simulation(warm_argon(), ARGON + ts.Exclusions(pairs=[(0, 999)])), "atom 999"),
        (lambda: ts.Simulation(warm_argon(), ARGON + ts.Exclusions(species=[("Ar", "Xe")])), "only Ar"),
        (lambda: ts.Simulation(warm_argon(), ARGON + ts.Exclusions(molecules=True)), "all 0"),
        (lambda: ts.Simulation(warm_argon(), ARGON + ts.Exclusions(lj=(0, 0, 0))), "no bonds"),
        (
            lambda: ts.Simulation(warm_iron().replace(bonds=[(0, 1)]), IRON + ts.Exclusions(lj=(0, 1, 1))),
            "eam term cannot weigh",
        ),
    ],
)
def test_bad_exclusions_are_refused(make, cause):
    with pytest.raises(ts.InputError, match=cause):
        make()
