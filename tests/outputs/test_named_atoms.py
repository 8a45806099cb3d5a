import MDAnalysis
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tisim as ts
from tisim.scenarios.solids import ARGON, warm_argon
from tisim.system.naming import FIELDS

PINNED = ts.select(chain="B", residue=range(20, 40)) | ts.select(kind="backbone")
DYNAMICS = ts.Dynamics(10 * ts.fs, fixed=PINNED)


def named_argon():
    argon = warm_argon()
    atom = np.arange(len(argon))
    return argon.replace(
        names=np.array(["AR1", "AR2"])[atom % 2],
        residue_names="DIM",
        residue_numbers=atom // 4 + 1,
        insertion_codes=np.array(["", "A"])[atom // 2 % 2],
        chains=np.where(atom < 40, "A", "B"),
    )


def test_names_and_their_selections_survive_surgery_and_a_checkpoint(tmp_path):
    system, gone = named_argon(), ts.select(residue=3)
    sim = ts.Simulation(system, ARGON, seed=1)
    sim.run(DYNAMICS, 2)
    sim.delete(gone)
    sim.save(tmp_path / "a.ckpt")
    loaded, expected = ts.Simulation.load(tmp_path / "a.ckpt"), system.cut(~gone)
    assert loaded.dynamics == DYNAMICS
    loaded.run(loaded.dynamics, 2)
    for field in FIELDS:
        assert_array_equal(getattr(loaded.snapshot(), field), getattr(expected, field))
    moved = np.linalg.norm(loaded.state.positions - expected.positions, axis=1) > 1e-6
    assert_array_equal(moved, ~PINNED.mask(expected))


@pytest.mark.filterwarnings("ignore:DCDReader currently", "ignore:Reader has no dt")
def test_mdanalysis_opens_a_pdb_trajectory_and_a_dcd_beside_a_pdb(tmp_path):
    system, group = named_argon(), ts.select(chain="B")
    sim, chosen = ts.Simulation(system, ARGON, seed=1), group.mask(system)
    ts.write(tmp_path / "start.pdb", system, group=group)
    sim.run(DYNAMICS, 4, outputs=[ts.Trajectory(tmp_path / name, 2, group=group) for name in ("a.pdb", "a.dcd")])
    for files in (["a.pdb"], ["start.pdb", "a.dcd"]):
        universe = MDAnalysis.Universe(*(str(tmp_path / name) for name in files))
        assert len(universe.trajectory) == 3
        universe.trajectory[-1]
        assert_allclose(universe.atoms.positions, sim.state.positions[chosen], atol=6e-4)
        assert_allclose(universe.dimensions[:3], system.box.diagonal(), atol=6e-4)
        assert universe.atoms.names.tolist() == system.names[chosen].tolist()
        assert len(universe.residues) == chosen.sum() // 2
    clocks = [(frame.step, frame.time) for frame in ts.read_frames(tmp_path / "a.pdb")]
    assert clocks == [(0, 0), (2, pytest.approx(0.02)), (4, pytest.approx(0.04))]
