import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tisim.formats import read_frames
from tisim.scenarios.solids import ARGON, warm_argon


def test_a_run_leaves_numbered_files_with_time_and_forces(tmp_path):
    sim = ts.Simulation(warm_argon(), ARGON)
    outputs = [ts.SpiladyFiles(tmp_path / name, every=3) for name in ("con-a_*.dat", "vsm-a_*.ascii")]
    sim.run(ts.Dynamics(5 * ts.fs), 6, outputs=outputs)
    assert sorted(path.name for path in tmp_path.glob("con*")) == [f"con-a_000{k}.dat" for k in range(3)]
    for name in ("con-a_0002.dat", "vsm-a_0002.ascii"):
        [(system, _, time)] = read_frames(tmp_path / name)
        assert time == pytest.approx(0.03)
        assert_allclose(system.velocities, sim.state.velocities)
    assert_allclose(np.loadtxt(tmp_path / "con-a_0002.dat", skiprows=3, usecols=(8, 9, 10)), sim.state.forces)
    for name, cause in (("con-a_*.dat", "exists"), ("con-b.dat", r"needs one \*")):
        with pytest.raises(ts.InputError, match=cause):
            ts.SpiladyFiles(tmp_path / name, every=3)


def test_a_step_between_two_multiples_does_not_replace_the_file_before_it(tmp_path):
    """A relaxation writes its last step wherever that falls."""
    sim, files = ts.Simulation(warm_argon(), ARGON), ts.SpiladyFiles(tmp_path / "con-a_*.dat", every=3)
    sim.run(ts.Dynamics(5 * ts.fs), 4, outputs=[files])
    files.write(sim.state)
    times = [frame.time for path in sorted(tmp_path.iterdir()) for frame in read_frames(path)]
    assert times == pytest.approx([0, 0.015, 0.02])
