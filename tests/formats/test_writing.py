import struct

import ase.io
import MDAnalysis
import numpy as np
import pytest
from ase.geometry import cell_to_cellpar
from ase.units import fs
from MDAnalysis.coordinates.DCD import DCDReader
from numpy.testing import assert_allclose, assert_array_equal

from tests.peer import lammps
from tisim.errors import InputError
from tisim.formats import read, read_frames, write
from tisim.system import System, select

pytestmark = pytest.mark.filterwarnings("ignore:DCDReader currently:DeprecationWarning")

BOXES = {
    "upright": np.diag([9.0, 8, 7]),
    "restricted": np.array([[9.0, 0, 0], [1, 8, 0], [2, -3, 7]]),
    "general": np.array([[0.0, 6, 7], [8, 1, 6], [7, 6, -1]]),
    "left-handed": np.array([[0.0, 9, 1], [8, 0, 0], [1, 0, 7]]),
}
EXTRAS = {
    "atomic": [],
    "charge": ["charges"],
    "molecular": ["molecules"],
    "full": ["charges", "molecules"],
    "spin": ["moments"],
}


def made_up(box="restricted"):
    random = np.random.default_rng(0)
    return System(
        ["Fe", "Cr", "Fe", "Cr", "Fe"],
        random.normal(0, 10, (5, 3)),
        BOXES[box],
        velocities=random.normal(size=(5, 3)),
        moments=random.normal(size=(5, 3)) * [[1], [1], [0], [1], [1]],
        charges=random.normal(size=5),
        molecules=[1, 1, 2, 2, 3],
    )


@pytest.fixture(scope="module")
def peer():
    instance = lammps()
    yield instance
    instance.close()


def held_by(peer):
    """What LAMMPS has, in order of id. It turns a general box upright."""
    count = peer.get_natoms()
    order = np.argsort(peer.numpy.extract_atom("id")[:count])
    (low, high, xy, yz, xz, *_), names = peer.extract_box(), ("id", "type", "x", "v", "q", "molecule", "image")
    held = {
        name: np.array(values[:count][order]) for name in names if (values := peer.numpy.extract_atom(name)) is not None
    }
    box = np.diag(np.subtract(high, low)) + np.array([[0, 0, 0], [xy, 0, 0], [xz, yz, 0]])
    images = np.array([peer.decode_image_flags(int(image)) for image in held["image"]])
    return held | {"box": box, "unwrapped": held["x"] + images @ box}


def rotation_to(held, system):
    return np.linalg.solve(system.box * [[1], [1], [np.sign(np.linalg.det(system.box))]], held["box"])


@pytest.mark.parametrize("wrap", [False, True])
@pytest.mark.parametrize("box", BOXES)
@pytest.mark.parametrize("style", EXTRAS)
def test_lammps_reads_a_data_file(tmp_path, peer, style, box, wrap):
    system, path = made_up(box), tmp_path / "a.data"
    if "molecules" in EXTRAS[style]:
        system = system.replace(bonds=[[0, 1], [3, 2]])
    write(path, system, wrap=wrap, columns=["velocities", *EXTRAS[style]])
    peer.commands_string(f"clear\nunits metal\natom_style {style}\natom_modify map array\nread_data {path}")
    held = held_by(peer)
    rotation = rotation_to(held, system)
    assert_allclose(rotation @ rotation.T, np.eye(3), atol=1e-12)
    assert_allclose(
        held["unwrapped"] - held["unwrapped"][0], (system.positions - system.positions[0]) @ rotation, atol=1e-11
    )
    assert_allclose(held["v"], system.velocities @ rotation, atol=1e-12)
    assert [peer.extract_atom("mass")[kind] for kind in held["type"]] == system.masses.tolist()
    if "charges" in EXTRAS[style]:
        assert_array_equal(held["q"], system.charges)
    if "molecules" in EXTRAS[style]:
        assert_array_equal(held["molecule"], system.molecules)
        assert sorted(sorted(bond[1:]) for bond in peer.numpy.gather_bonds().tolist()) == [[1, 2], [3, 4]]
    if style == "spin":
        peer.commands_string("compute s all property/atom spx spy spz sp\nrun 0 post no")
        spins = peer.numpy.extract_compute("s", 1, 2)[np.argsort(peer.numpy.extract_atom("id")[:5])]
        assert_allclose(spins[:, :3] * spins[:, 3:], system.moments @ rotation, atol=1e-12)
    back = read(path)
    assert_array_equal(back.species, system.species)
    for name in ("positions", "velocities", "bonds", *EXTRAS[style]):
        assert_allclose(getattr(back, name), getattr(system, name), atol=1e-13)


@pytest.mark.parametrize("name", ["a.extxyz", "a.dump"])
def test_a_virtual_site_is_read_back(tmp_path, name):
    system = System(["O", "X"], [[0, 0, 0], [0.15, 0, 0]], 9, masses={"X": 0})
    write(tmp_path / name, system)
    assert_array_equal(read(tmp_path / name).masses, system.masses)


@pytest.mark.parametrize("box", [None, 4.0])
def test_lammps_loses_no_atom_beyond_an_open_face(tmp_path, peer, box):
    system = made_up().replace(box=box, periodic=False)
    write(tmp_path / "a.data", system, columns=[])
    peer.commands_string(f"clear\nunits metal\nboundary f f f\nread_data {tmp_path}/a.data")
    assert_allclose(held_by(peer)["x"], system.positions)


@pytest.mark.parametrize("labels", [["OW", "bead"], ["Fe_↑", "Fe"], ["A", "Atoms"]])
def test_labels_survive_a_data_file(tmp_path, peer, labels):
    write(tmp_path / "a.data", System(labels, np.eye(3)[:2], 5, masses=[55.845, 2]))
    peer.commands_string(f"clear\nread_data {tmp_path}/a.data")
    assert peer.get_natoms() == 2
    assert read(tmp_path / "a.data").species.tolist() == labels


def test_a_label_cannot_break_a_file(tmp_path, peer):
    labels = ['#"1', "7", "ITEM:"]
    system = System(labels, np.eye(3), 5, masses=[1, 2, 3])
    with pytest.warns(UserWarning, match="species="):
        write(tmp_path / "a.data", system)
    write(tmp_path / "a.dump", system)
    peer.commands_string(f"clear\nread_data {tmp_path}/a.data\nread_dump {tmp_path}/a.dump 0 x y z")
    assert_array_equal(held_by(peer)["x"], system.positions)
    for name in ("a.data", "a.dump"):
        back = read(tmp_path / name, species=labels)
        assert (back.species.tolist(), back.masses.tolist()) == (labels, [1, 2, 3])


@pytest.mark.parametrize("wrap", [False, True])
def test_lammps_reads_a_dump(tmp_path, peer, wrap):
    system = made_up()
    write(tmp_path / "a.data", system.replace(positions=np.ones((5, 3)), charges=0.0), columns=["charges"])
    write(tmp_path / "a.dump", system, wrap=wrap)
    fields = "x y z vx vy vz q " + ("ix iy iz" if wrap else "wrapped no")
    peer.commands_string(
        f"clear\natom_style charge\nread_data {tmp_path}/a.data\nread_dump {tmp_path}/a.dump 0 {fields}"
    )
    held = held_by(peer)
    for theirs, ours in (("box", "box"), ("unwrapped", "positions"), ("v", "velocities"), ("q", "charges")):
        assert_allclose(held[theirs], getattr(system, ours), atol=1e-12)


@pytest.mark.parametrize("box", ["upright", "restricted", "general"])
@pytest.mark.parametrize("name", ["a.extxyz", "a.dump"])
def test_ase_reads_a_wrapped_group_with_chosen_columns(tmp_path, name, box):
    system, forces = made_up(box), np.arange(15.0).reshape(5, 3)
    columns = ["ids", "velocities", {"forces": forces, "i_rank": np.arange(5) * 2}]
    write(tmp_path / name, system, group=select(species="Cr"), wrap=True, columns=columns)
    atoms = ase.io.read(tmp_path / name, format="lammps-dump-text" if name == "a.dump" else None)
    assert (atoms.get_chemical_symbols(), atoms.arrays["i_rank"].tolist()) == (["Cr", "Cr"], [2, 6])
    assert_allclose(atoms.cell, system.box)
    assert_allclose(atoms.positions, system.wrap().positions[[1, 3]])
    assert_allclose(atoms.get_velocities() * 1000 * fs, system.velocities[[1, 3]], rtol=1e-6)
    assert_allclose(atoms.get_forces(), forces[[1, 3]], rtol=1e-6)
    assert not atoms.get_initial_charges().any()


@pytest.mark.filterwarnings("ignore::UserWarning:MDAnalysis")
def test_mdanalysis_reads_the_spins_of_a_dump(tmp_path):
    system = made_up()
    write(tmp_path / "a.dump", system)
    spins = ["spx", "spy", "spz", "sp"]
    step = MDAnalysis.Universe(tmp_path / "a.dump", format="LAMMPSDUMP", additional_columns=spins).trajectory.ts
    assert_allclose(np.transpose([step.data[name] * step.data["sp"] for name in spins[:3]]), system.moments)
    assert_allclose(step.positions, system.positions, rtol=1e-6)


@pytest.mark.parametrize("wrap", [False, True])
@pytest.mark.parametrize("box", BOXES)
def test_a_dump_is_read_back(tmp_path, box, wrap):
    system = made_up(box).replace(periodic=(True, False, True), masses=[1, 2, 3, 4, 5])
    write(tmp_path / "a.dump.gz", system, wrap=wrap)
    back = read(tmp_path / "a.dump.gz")
    assert (back.species.tolist(), back.periodic) == (system.species.tolist(), system.periodic)
    assert_allclose(back.box[:2], system.box[:2])
    for name in ("volume", "positions", "masses", "velocities", "moments", "charges", "molecules"):
        assert_allclose(getattr(back, name), getattr(system, name), atol=1e-13)


@pytest.mark.parametrize("box", BOXES)
def test_mdanalysis_reads_a_dcd_file(tmp_path, box):
    system = made_up(box)
    write(tmp_path / "a.dcd", system)
    right_handed = system.box * [[1], [1], [np.sign(np.linalg.det(system.box))]]
    with DCDReader(str(tmp_path / "a.dcd")) as reader:
        assert_allclose(reader.ts.dimensions, cell_to_cellpar(right_handed), rtol=1e-6)
        fractions = reader.ts.positions @ np.linalg.inv(reader.ts.triclinic_dimensions)
    assert_allclose(fractions, system.positions @ np.linalg.inv(right_handed), atol=1e-5)
    back = read(tmp_path / "a.dcd", like=system)
    assert_allclose(back.box, system.box, atol=1e-12)
    assert_allclose(back.positions, system.positions, atol=1e-5)
    assert not back.velocities.any() and not back.moments.any()


def test_the_dcd_file_that_lammps_writes_is_read(tmp_path, peer):
    system, path = made_up().wrap(), tmp_path / "a.dcd"
    write(tmp_path / "a.data", system, columns=["velocities"])
    peer.commands_string(f"""
        clear
        units metal
        read_data {tmp_path}/a.data
        reset_timestep 20
        fix move all nve
        dump frames all dcd 10 {path}
        dump_modify frames unwrap yes
        run 20 post no
        undump frames""")
    frames = list(read_frames(path, like=system))
    assert [(frame.step, frame.time) for frame in frames] == [(20, None), (30, None), (40, None)]
    assert_allclose(frames[2].system.positions, system.positions + 0.02 * system.velocities, atol=1e-5)
    assert_allclose(frames[2].system.box, system.box, atol=1e-12)

    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(InputError, match=r"a\.dcd, frame 2: the file ends"):
        read(path, like=system)
    with pytest.warns(UserWarning, match="left out"):
        assert len(list(read_frames(path, like=system, skip_truncated=True))) == 2
    with pytest.raises(InputError, match="like="):
        read(path)
    with pytest.raises(InputError, match="has 5 atoms, but like has 10"):
        read(path, like=system.repeat((2, 1, 1)))


def test_a_big_endian_dcd_file_with_angles_in_degrees(tmp_path):
    records = [
        struct.pack(">4s20i", b"CORD", 1, 0, 1, *[0] * 7, 1, *[0] * 8, 24),
        struct.pack(">i", 0),
        struct.pack(">i", 1),
        struct.pack(">6d", 4, 60, 4, 90, 90, 6),
        *(struct.pack(">f", x) for x in (1, 2, 3)),
    ]
    path = tmp_path / "a.dcd"
    path.write_bytes(b"".join(struct.pack(f">i{len(one)}si", len(one), one, len(one)) for one in records))
    system = read(path, like=System("Fe", [[0, 0, 0]]))
    assert system.positions.tolist() == [[1, 2, 3]]
    assert_allclose(system.box, [[4, 0, 0], [2, 12**0.5, 0], [0, 0, 6]])


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.cif", {}, "to_ase"),
        ("a.txt", {}, "cannot tell the format"),
        ("a.data", {}, "no atom style .*columns="),
        ("a.data", {"columns": {"mine": range(5)}}, "no place for mine"),
        ("a.dcd", {"columns": ["velocities"]}, "only positions"),
        ("a.dcd.gz", {}, "cannot be compressed"),
        ("a.xyz", {"columns": ["forces"]}, "a column must be one of"),
        ("a.xyz", {"columns": {"a:R:1\n": range(5)}}, "one word"),
        ("a.xyz", {"columns": [{"mine": range(5)}, {"Mine": range(5)}]}, "twice"),
        ("a.dump", {"columns": {"XU": range(5)}}, "already means something"),
        ("a.dump", {"columns": {"mine": range(4)}}, "each of the 5 atoms"),
        ("a.dump", {"columns": {"mine": list("a b c")}}, "real numbers"),
        ("a.dump", {"group": ~select(species=["Fe", "Cr"])}, "no atoms"),
    ],
)
def test_a_refusal_leaves_an_earlier_file_as_it_was(tmp_path, name, options, message):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(InputError, match=message):
        write(tmp_path / name, made_up(), overwrite=True, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_file_is_replaced_only_when_asked(tmp_path):
    path = tmp_path / "a.xyz"
    path.write_text("earlier")
    with pytest.raises(InputError, match="overwrite=True"):
        write(path, made_up())
    assert path.read_text() == "earlier"
    write(path, made_up(), overwrite=True)
    assert len(read(path)) == 5
