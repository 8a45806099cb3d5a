import io

import ase.io
import numpy as np
import pytest
from ase.build import bulk
from ase.calculators.singlepoint import SinglePointCalculator
from ase.units import fs

from tisim.errors import InputError
from tisim.formats import append_frame, read, write
from tisim.system import System

CLEAN = """2
Lattice="4.0 0 0 1 5 0 0 0 6" Properties=species:S:1:pos:R:3:magmoms:R:1 pbc="T T F"
Fe 0.0 0.0 0.0 2.2
Ni 1.0 2.0 3.0e+00 -0.6
"""


@pytest.fixture
def read_text(tmp_path):
    def run(content, **options):
        path = tmp_path / "sample.xyz"
        path.write_bytes(content.encode())
        return read(path, **options)

    return run


@pytest.fixture
def system():
    random = np.random.default_rng(0)
    return System(
        ["Fe", "Fe_↑", "007", '#"1e5'],
        random.normal(size=(4, 3)),
        random.normal(size=(3, 3)),
        (True, False, True),
        masses=[56, 57, 1, 2],
        velocities=random.normal(size=(4, 3)),
        moments=random.normal(size=(4, 3)),
        charges=random.normal(size=4),
        molecules=[1, 1, 2, 3],
        bonds=[[0, 1], [3, 2]],
    )


@pytest.mark.parametrize("name", ["a.extxyz", "a.xyz.gz"])
def test_ase_reads_what_is_written(tmp_path, system, name):
    write(tmp_path / name, system)
    atoms = ase.io.read(tmp_path / name)
    assert (atoms.get_chemical_symbols(), tuple(atoms.pbc)) == (["Fe", "Fe", "X", "X"], system.periodic)
    assert atoms.arrays["labels"].tolist() == system.species.tolist()
    np.testing.assert_array_equal(atoms.positions, system.positions)
    np.testing.assert_array_equal(atoms.cell, system.box)
    np.testing.assert_array_equal(atoms.get_masses(), system.masses)
    np.testing.assert_array_equal(atoms.get_initial_magnetic_moments(), system.moments)
    np.testing.assert_allclose(atoms.get_velocities() * 1000 * fs, system.velocities, rtol=1e-14)


def test_round_trip(tmp_path, system):
    for original in (system, System("Cu", [[1, 2, 3]], velocities=(1, 2, 3))):
        write(tmp_path / "a.extxyz", original, overwrite=True)
        back = read(tmp_path / "a.extxyz")
        for name in ("species", "positions", "box", "periodic", "masses", "moments", "charges", "molecules", "bonds"):
            np.testing.assert_array_equal(getattr(back, name), getattr(original, name))
        np.testing.assert_allclose(back.velocities, original.velocities, rtol=1e-14)


def test_what_ase_writes_is_read(tmp_path):
    atoms = bulk("NaCl", "rocksalt", a=5.6)
    atoms.set_velocities(np.array([[1, 0, 0], [0, 2, 0]]) / (1000 * fs))
    atoms.calc = SinglePointCalculator(atoms, energy=1, forces=np.ones((2, 3)), magmoms=[1, 2], charges=[1, -1])
    ase.io.write(tmp_path / "a.extxyz", atoms)
    with pytest.warns(UserWarning, match="not read: forces"):
        system = read(tmp_path / "a.extxyz")
    np.testing.assert_allclose(system.box, atoms.cell)
    np.testing.assert_allclose(system.velocities, [[1, 0, 0], [0, 2, 0]], rtol=1e-7)
    assert (system.moments.tolist(), system.charges.tolist()) == ([[0, 0, 1], [0, 0, 2]], [1, -1])


def test_frames(tmp_path):
    path = tmp_path / "run.extxyz"
    with path.open("w") as file:
        for step in range(3):
            append_frame(file, System("Fe", [[step, 0, 0]]), {"step": np.int64(step), "time": np.float64(step / 4)})
    assert ase.io.read(path).info == {"step": 2, "time": 0.5}
    assert [read(path, index).positions[0, 0] for index in range(-3, 3)] == [0, 1, 2, 0, 1, 2]
    for index in (3, -4):
        with pytest.raises(InputError, match="has 3 frames"):
            read(path, index)


@pytest.mark.parametrize("info", [{"two words": 1}, {"pbc": 1}, {"energy": np.nan}])
def test_bad_info_writes_nothing(system, info):
    file = io.StringIO()
    with pytest.raises(InputError):
        append_frame(file, system, info)
    assert file.getvalue() == ""


def test_atoms_are_ordered_by_id_with_their_bonds(read_text):
    system = read_text('3\nProperties=id:I:1:species:S:1:pos:R:3 bonds="0 1"\n9 O 9 0 0\n2 H 2 0 0\n5 C 5 0 0\n')
    assert (system.species.tolist(), system.positions[:, 0].tolist()) == (["H", "C", "O"], [2, 5, 9])
    assert system.bonds.tolist() == [[2, 0]]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n").replace(" ", "\t"),
        "\n" + CLEAN.replace("2.2\n", "2.2 # up\n\n#Cu 0 0 0 0\n") + "\n\n",
        CLEAN.replace("2.2\n", "2.2\n#Cu 0 0 0 0\n"),
        CLEAN.replace("e+00", "D+00").replace("4.0", "0.4d1"),
        CLEAN.upper(),
        CLEAN.lower(),
        CLEAN.replace("species:S", "Z:I").replace("Fe", "26").replace("Ni", "28"),
    ],
    ids=["windows", "comments", "commented atom", "fortran", "upper", "lower", "atomic numbers"],
)
def test_ways_of_saving(read_text, content):
    system = read_text(content)
    assert (system.species.tolist(), system.periodic) == (["Fe", "Ni"], (True, True, False))
    assert system.box.tolist() == [[4, 0, 0], [1, 5, 0], [0, 0, 6]]
    assert system.positions.tolist() == [[0, 0, 0], [1, 2, 3]]
    assert system.moments.tolist() == [[0, 0, 2.2], [0, 0, -0.6]]


def test_plain_xyz_with_numbered_types(read_text):
    content = "2\nAnn's Lattice under stress\n2 0 0 0\n1 1 1 1\n"
    system = read_text(content, species=["Fe", "C"])
    assert (system.species.tolist(), system.box) == (["C", "Fe"], None)
    with pytest.raises(InputError, match=r"line 3: .*species="):
        read_text(content)


def test_velocities_of_unknown_unit_are_not_guessed(read_text):
    with pytest.warns(UserWarning, match="velo.*unit"):
        assert not read_text("1\nProperties=species:S:1:pos:R:3:velo:R:3\nFe 0 0 0 1 1 1").velocities.any()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2\nL", "3\nL", "line 1: .*ends after 2"),
        ("2\nL", "1\nL", "line 4: the count of atoms"),
        ("2\nL", "99999999999\nL", r"line 1: .*2\*\*28"),
        (' 6"', '"', "line 2: Lattice must be 9"),
        ("1 5 0", "0 0 0", "line 2: axis y is periodic"),
        ("T T F", "T T", "line 2: pbc"),
        ("pos:R:3", "pos:R:2", "line 2: .*pos"),
        ("pos:R:3", "pos:R", "line 2: Properties"),
        (" -0.6", "", "line 4: expected 5 values"),
        (" -0.6", " -0.6 1", "line 4: expected 5 values"),
        ("2.0", "inf", "line 4: .*finite"),
        ("Ni", "Qq", "'Qq' names no element"),
        (CLEAN, "", "empty"),
    ],
)
def test_faults_are_located(read_text, old, new, message):
    with pytest.raises(InputError, match=rf"sample\.xyz.*{message}"):
        read_text(CLEAN.replace(old, new))


def test_a_lattice_may_be_a_matrix_of_rows(read_text):
    system = read_text(CLEAN.replace('"4.0 0 0 1 5 0 0 0 6"', "[[4.0, 0, 0], [1, 5, 0], [0, 0, 6]]"))
    assert system.box.tolist() == [[4, 0, 0], [1, 5, 0], [0, 0, 6]]
