import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tisim as ts
from tests.cases import bits
from tisim import analysis
from tisim.backend.language import ti
from tisim.fields.pool import pool_of
from tisim.formats import read_frames
from tisim.scenarios.solids import ARGON, canted, warm_argon, warm_iron

IRON = warm_iron(6)
FRAMES = [canted(IRON.translate((0.1 * k, 0, 0)), seed=k) for k in range(4)]
LAYER = canted(ts.crystal("Fe", "sc", a=2.5, repeat=(6, 6, 1)))
OPEN, PLAIN = IRON.replace(box=None), ts.crystal("Cu", "fcc", a=3.6, repeat=2)
MOVE = ts.Dynamics(5 * ts.fs)

EVERY = {
    "r (Å)": lambda: analysis.rdf(IRON, cutoff=5, bins=20),
    "s_j": lambda: analysis.spin_correlation(IRON, cutoff=5, bins=20),
    "displacement (Å²)": lambda: analysis.msd(FRAMES, interval=1),
    "(Å²/ps²)": lambda: analysis.velocity_autocorrelation(FRAMES, interval=1),
    "time (ps)": lambda: analysis.spin_autocorrelation(FRAMES, interval=1),
    "q (1/Å)": lambda: analysis.structure_factor(IRON, q_max=2, bins=9),
    "ħω (meV)": lambda: analysis.dynamic_structure_factor(FRAMES, q=np.eye(3), magnetic=True, interval=1),
    "velocity (Å/ps)": lambda: analysis.profile(IRON, "velocity", axis="x", bins=4),
    "centrosymmetry (Å²)": lambda: analysis.centrosymmetry(IRON, neighbors=8),
    "frame": lambda: analysis.common_neighbors(FRAMES),
    "defects": lambda: analysis.wigner_seitz(FRAMES[1], IRON),
    "magnetisation (μB)": lambda: analysis.sublattice_magnetization(FRAMES),
    "plane (Å)": lambda: analysis.topological_charge(LAYER),
}


def test_results_are_read_only_and_plot_with_units(tmp_path):
    from matplotlib import pyplot

    for label, analyse in EVERY.items():
        result = analyse()
        arrays = [value for value in vars(result).values() if isinstance(value, np.ndarray)]
        assert arrays and not any(array.flags.writeable for array in arrays)
        axes = result.plot().axes[0]
        assert axes.has_data() and label in axes.get_xlabel() + axes.get_ylabel()
        pyplot.close()
    result.plot(tmp_path / "charge.png")
    assert (tmp_path / "charge.png").read_bytes().startswith(b"\x89PNG") and not pyplot.get_fignums()
    with pytest.raises(ts.InputError, match="cannot save"):
        result.plot(tmp_path / "missing" / "charge.png")


def test_other_sizes_compile_nothing_and_take_no_new_block(backend):
    def analyse(repeat, size):
        system = warm_iron(repeat)
        analysis.rdf(system, cutoff=size / 2, bins=size)
        analysis.centrosymmetry(system, neighbors=size)
        analysis.common_neighbors(system)
        analysis.wigner_seitz(system, system)
        analysis.profile(system, axis=0, bins=size)
        analysis.structure_factor(system, q_max=size / 8, bins=size)
        analysis.msd([system] * size, interval=1)
        return sum(len(kernel.compiled_kernels) for kernel in ti.lang.impl.get_runtime().kernels), len(
            pool_of(backend)._made
        )

    assert analyse(6, 8) == analyse(7, 12)


def test_analysing_live_changes_nothing_and_samples_bring_their_times():
    start = warm_argon(4)
    with ts.Simulation(start, ARGON) as sim:
        samples = list(sim.iterate(MOVE, 40, every=10))
        undisturbed = bits(sim)
    with ts.Simulation(start, ARGON) as sim:
        live = analysis.common_neighbors(sim.state for _ in sim.iterate(MOVE, 40, every=10))
        assert bits(sim) == undisturbed
        with pytest.raises(ts.InputError, match="evenly spaced"):
            analysis.msd(sim.iterate(MOVE, 25, every=10))
    assert_allclose(live.time, [0.05, 0.1, 0.15, 0.2])
    assert_array_equal(live.structures, analysis.common_neighbors(samples[-1].snapshot()).structures)
    result = analysis.msd(samples)
    assert_allclose(result.time, [0, 0.05, 0.1, 0.15])
    assert_allclose(result.values[-1], ((samples[-1].positions - samples[0].positions) ** 2).sum(axis=1).mean())
    energies = analysis.profile(samples[-1], lambda state: state.atom_energies, axis="x", bins=1).values
    assert_allclose(energies * len(start), samples[-1].potential_energy)


@pytest.mark.parametrize(("name", "interval"), [("run.extxyz", None), ("run.dump", 0.05)])
def test_a_stored_trajectory_gives_what_the_run_did(name, interval, tmp_path):
    path, start = tmp_path / name, warm_argon(4)
    with ts.Simulation(start, ARGON) as sim:
        sim.run(MOVE, 30, outputs=[ts.Trajectory(path, every=10)])
    with ts.Simulation(start, ARGON) as sim:
        live = [start, *sim.iterate(MOVE, 30, every=10)]
    expected, stored = analysis.msd(live, interval=0.05), analysis.msd(path, interval=interval)
    assert_allclose([stored.time, stored.values], [expected.time, expected.values], rtol=1e-5)
    assert_allclose(analysis.rdf(str(path), cutoff=6, bins=12).g, analysis.rdf(live, cutoff=6, bins=12).g)
    first, *_, last = read_frames(path)
    assert_array_equal(analysis.wigner_seitz(last, first).sites, np.arange(len(start)))


def test_bad_input_is_named():
    nowhere, following = ts.Sphere((0, 0, 500), 1), ts.Sphere((0, 0, 0), 5, follow=True)
    for message, call in {
        "no frames": lambda: analysis.rdf(iter([]), cutoff=5, bins=9),
        "must be a System": lambda: analysis.rdf(IRON.positions, cutoff=5, bins=9),
        "cutoff must be positive": lambda: analysis.rdf(IRON, cutoff=0, bins=9),
        "bins must be at least 1": lambda: analysis.rdf(IRON, cutoff=5, bins=0),
        "so it needs a box": lambda: analysis.rdf(OPEN, cutoff=5, bins=9),
        "selects no atoms": lambda: analysis.profile(OPEN, "velocity", axis=0, bins=9, group=nowhere),
        "partners must be a selection": lambda: analysis.rdf(IRON, cutoff=5, bins=9, partners="Fe"),
        "has a moment": lambda: analysis.spin_correlation(PLAIN, cutoff=5, bins=9),
        "must be even": lambda: analysis.centrosymmetry(IRON, neighbors=7),
        "too few": lambda: analysis.centrosymmetry(ts.System("Fe", np.eye(3)), neighbors=8),
        "on top of each other": lambda: analysis.common_neighbors(ts.System("Fe", np.zeros((30, 3)))),
        "reference must be": lambda: analysis.wigner_seitz(IRON, FRAMES),
        "the reference has": lambda: analysis.wigner_seitz(OPEN, IRON),
        "give interval=": lambda: analysis.msd(FRAMES),
        "two frames": lambda: analysis.msd(IRON, interval=1),
        "frame 1 has 32 atoms": lambda: analysis.msd([IRON, PLAIN], interval=1),
        "cannot follow": lambda: analysis.msd(FRAMES, interval=1, group=following),
        "without velocities": lambda: analysis.velocity_autocorrelation([PLAIN, PLAIN], interval=1),
        "either wave vectors": lambda: analysis.structure_factor(IRON, q=(1, 0, 0), bins=3),
        "only a periodic box": lambda: analysis.structure_factor(OPEN, q_max=3, bins=3),
        "below the shortest": lambda: analysis.structure_factor(IRON, q_max=0.1, bins=3),
        "millions": lambda: analysis.structure_factor(IRON, q_max=1e3, bins=3),
        "no value for Fe": lambda: analysis.structure_factor(IRON, q=(1, 0, 0), weights={}),
        "needs magnetic=True": lambda: analysis.structure_factor(IRON, q=(1, 0, 0), component="x"),
        "only 4": lambda: analysis.dynamic_structure_factor(FRAMES, q=(1, 0, 0), interval=1, segment=8),
        "quantity must be one of": lambda: analysis.profile(IRON, "heat", axis=0, bins=3),
        "quantity must have shape": lambda: analysis.profile(IRON, [1, 2], axis=0, bins=3),
        "density needs a box": lambda: analysis.profile(OPEN, axis=0, bins=3),
        "what sim.run returns": lambda: analysis.binder_cumulant([1, 2]),
    }.items():
        with pytest.raises(ts.InputError, match=message):
            call()
