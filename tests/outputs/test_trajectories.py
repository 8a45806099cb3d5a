import ase.io
import numpy as np
import pandas
import pytest
from MDAnalysis.coordinates.DCD import DCDReader
from numpy.testing import assert_allclose, assert_array_equal

import tisim as ts
from tisim.engine.session import Session
from tisim.formats import read_frames
from tisim.scenarios.solids import ARGON, HEAT, IRON, warm_argon, warm_iron

VERLET = ts.Dynamics(2 * ts.fs)


def test_chosen_columns_reach_ase(tmp_path):
    sim, some = ts.Simulation(warm_iron(), IRON, seed=1), [3, 70]
    own = {"v_speed": lambda state: np.linalg.norm(state.velocities, axis=1)}
    columns = ["ids", "moments", "forces", "atom_energies", "magnetic_fields", "atom_virials", own]
    options = {"group": ts.select(indices=some), "wrap": True, "columns": columns}
    sim.run(HEAT, 4, outputs=[ts.Trajectory(tmp_path / name, 2, **options) for name in ("a.xyz", "a.lammpstrj")])
    state = sim.state
    for name, format in (("a.xyz", "extxyz"), ("a.lammpstrj", "lammps-dump-text")):
        *earlier, atoms = ase.io.read(tmp_path / name, ":", format=format)
        assert len(earlier) == 2
        assert_allclose(atoms.positions, sim.snapshot().wrap().positions[some])
        assert_allclose(atoms.get_forces(), state.forces[some], rtol=1e-6)
        assert_array_equal(atoms.arrays["v_speed"], own["v_speed"](state)[some])
        with pytest.warns(UserWarning, match="not read"):
            assert_allclose(ts.read(tmp_path / name).moments, state.moments[some])
    atoms = ase.io.read(tmp_path / "a.xyz")
    assert atoms.arrays["id"].tolist() == some
    assert_array_equal(atoms.get_potential_energies(), state.atom_energies[some])
    assert_array_equal(atoms.arrays["magnetic_fields"], state.magnetic_fields[some])
    assert_array_equal(atoms.arrays["atom_virials"], state.atom_virials[some].reshape(2, 9))


@pytest.mark.filterwarnings("ignore:DCDReader currently:DeprecationWarning")
def test_dcd_frames_reach_mdanalysis_without_a_snapshot(tmp_path, monkeypatch):
    sim, argon = ts.Simulation(warm_argon(), ARGON), ts.select(species="Ar") & ~ts.select(indices=[0])
    sim.run(VERLET, 3)
    outputs = [ts.Trajectory(tmp_path / "a.dcd", 3), ts.Trajectory(tmp_path / "b.dcd", 3, group=argon, wrap=True)]
    sim.run(VERLET, 3, outputs=outputs)
    with monkeypatch.context() as patch:
        patch.setattr(Session, "snapshot", None)
        sim.run(VERLET, 3, outputs=outputs)
    end = sim.snapshot()
    for output, expected in zip(outputs, (end.positions, end.wrap().positions[1:]), strict=True):
        with DCDReader(str(output.path)) as reader:
            assert_allclose([step.time for step in reader], [0.006, 0.012, 0.018], rtol=1e-6)
            assert_allclose(reader[-1].positions, expected, atol=1e-5)
    assert int.from_bytes(outputs[0].path.read_bytes()[8:12], "little") == 3


def test_a_dcd_frame_out_of_step_gets_no_false_time(tmp_path):
    sim, frames = ts.Simulation(warm_argon(), ARGON), ts.Trajectory(tmp_path / "a.dcd", 2)
    sim.run(VERLET, 4, outputs=[frames])
    sim.run(ts.Dynamics(ts.fs), 4, outputs=[frames])
    found = [frame[1:] for frame in read_frames(frames.path, like=sim.snapshot())]
    assert found == [(0, 0), (2, 0.004), (4, 0.008), (None, None), (None, None)]


def test_ids_and_types_last_through_edits_but_a_dcd_file_cannot(tmp_path):
    sim = ts.Simulation(warm_argon(), ARGON)
    dump, dcd = (ts.Trajectory(tmp_path / name, 1) for name in ("a.dump", "a.dcd"))
    sim.run(VERLET, 0, outputs=[dump, dcd])
    sim.delete(ts.select(indices=[0]))
    sim.transmute(ts.select(indices=[0]), "Al")
    sim.run(VERLET, 1, outputs=[dump])
    assert [line.split()[:3] for line in dump.path.read_text().splitlines()[-255:-253]] == [
        ["2", "2", "Al"],
        ["3", "1", "Ar"],
    ]
    with pytest.raises(ts.InputError, match="step 1 has 255 atoms"):
        sim.run(VERLET, 1, outputs=[dcd])


@pytest.mark.parametrize(
    ("name", "columns", "message"),
    [("a.dcd", ["forces"], "only positions"), ("a.xyz", ["force"], "'forces'"), ("a.xyz", {"mine": [1]}, "function")],
)
def test_wrong_columns_are_refused_before_the_run(tmp_path, name, columns, message):
    with pytest.raises(ts.InputError, match=message):
        ts.Trajectory(tmp_path / name, 1, columns=columns)


def test_a_log_goes_to_csv_numpy_and_pandas(tmp_path):
    record = {'odd, "name"\n': lambda state: state.step / 2}
    rows = ts.LogFile(tmp_path / "live.csv", 1, record=record)
    log = ts.Simulation(warm_argon(), ARGON).run(VERLET, 2, record=record, outputs=[rows])
    log.to_csv(tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == rows.path.read_bytes()
    with pytest.raises(ts.InputError, match="overwrite=True"):
        log.to_csv(tmp_path / "a.csv")
    table = pandas.read_csv(tmp_path / "a.csv")
    assert_allclose(table["stress_xy (GPa)"], log["stress"][:, 0, 1], rtol=1e-11)
    assert table['odd, "name"\n'].tolist() == [0, 0.5, 1]
    for table in (log.to_numpy(), log.to_pandas()):
        assert table["step"].dtype == np.int64
        assert_array_equal(table["stress_xy"], log["stress"][:, 0, 1])
    assert log.to_pandas().attrs["units"]["temperature"] == log.units["temperature"] == "K"


def test_a_group_of_indices_keeps_its_atoms_through_a_deletion(tmp_path):
    sim, step = ts.Simulation(warm_argon(), ARGON), ts.Dynamics(1 * ts.fs)
    file = ts.Trajectory(tmp_path / "one.extxyz", 1, group=ts.select(indices=[50]))
    sim.run(step, 1, outputs=[file])
    sim.delete(ts.select(indices=[0]))
    sim.run(step, 1, outputs=[file])
    assert np.abs(ts.read(file.path, index=-1).positions - sim.state.positions[49]).max() < 1e-6
