import gzip

import numpy as np
import pytest

from tests.peer import lammps
from tisim.errors import InputError
from tisim.formats.pair_table import read_pair_table

CLEAN = """# DATE: 2024-01-01 UNITS: metal

SOFT
N 4 R 1.0 2.5 FPRIME -3.0 0.0

1 1.0 4.5 6.0
2 1.5 2.0 4.0
3 2.0 0.5 2.0
4 2.5 0.0 0.0
"""
SECOND = "\n12\nN 2\n\n1 0.5 7 8\n2 3.5 9 10\n"


def saved(tmp_path, content):
    path = tmp_path / "a.table"
    path.write_bytes(content.encode())
    return path


def columns(table):
    return [table.r.tolist(), table.energy.tolist(), table.force.tolist()]


@pytest.mark.parametrize(("units", "in_ev"), [("metal", 1), ("real", 0.0433641042), ("lj", 1)])
def test_tables_that_lammps_writes(tmp_path, units, in_ev):
    path, peer = tmp_path / "morse.table", lammps()
    peer.commands_string(f"""
        units {units}
        region box block 0 20 0 20 0 20
        create_box 1 box
        mass 1 1
        pair_style morse 7
        pair_coeff 1 1 0.4 1.3 2.8
        pair_write 1 1 50 r 1.5 6 {path} EVEN
        pair_write 1 1 70 rsq 1.5 6 {path} SQUARES
        pair_write 1 1 8 bitmap 1.5 6 {path} BITS""")
    peer.close()
    for keyword, r in (("EVEN", np.linspace(1.5, 6, 50)), ("SQUARES", np.sqrt(np.linspace(2.25, 36, 70)))):
        table, decay = read_pair_table(path, keyword), np.exp(-1.3 * (r - 2.8))
        np.testing.assert_allclose(table.r, r, rtol=1e-14)
        np.testing.assert_allclose(table.energy, in_ev * 0.4 * (decay**2 - 2 * decay), rtol=1e-8)
        np.testing.assert_allclose(table.force, in_ev * 0.8 * 1.3 * (decay**2 - decay), rtol=1e-8)
    with pytest.raises(InputError, match="BITMAP"):
        read_pair_table(path, "BITS")
    with pytest.raises(InputError, match="keyword=, from 'EVEN', 'SQUARES', 'BITS'"):
        read_pair_table(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n").replace(" ", "\t"),
        CLEAN.replace("\n\n", "\n").strip(),
        CLEAN.replace("\n", " # note\n\n"),
        CLEAN.lower().replace("4.5", "0.45D+01"),
        CLEAN.replace(" R 1.0 2.5", "").replace("# DATE: 2024-01-01 UNITS: metal", "A title") + "END\n",
    ],
    ids=["clean", "windows", "tight", "comments", "case", "bare"],
)
def test_ways_of_saving(tmp_path, content):
    assert columns(read_pair_table(saved(tmp_path, content))) == [[1, 1.5, 2, 2.5], [4.5, 2, 0.5, 0], [6, 4, 2, 0]]


def test_a_later_table_of_a_compressed_file(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress((CLEAN + SECOND).encode()))
    assert columns(read_pair_table(tmp_path / "a.gz", "12")) == [[0.5, 3.5], [7, 9], [8, 10]]


def test_the_first_of_two_namesakes_is_used(tmp_path):
    with pytest.warns(UserWarning, match="2 tables are named 'SOFT'"):
        assert len(read_pair_table(saved(tmp_path, CLEAN + SECOND.replace("12", "SOFT")), "SOFT").r) == 4


def test_the_spacing_overrides_the_column(tmp_path):
    with pytest.warns(UserWarning, match="line 7 has r = 1.6"):
        assert read_pair_table(saved(tmp_path, CLEAN.replace("2 1.5", "2 1.6"))).r[1] == 1.5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("metal", "si", "line 1: .*si units"),
        ("SOFT", "HARD", "no table 'SOFT'; it has 'HARD'"),
        ("N 4 R", "4 R", "no pair table"),
        ("N 4 R", "R", "line 4: N, the number"),
        ("N 4", "N 1", "line 4: N must be at least 2"),
        ("N 4", "N 5", "line 9: .*after 4 of its 5"),
        ("N 4", "N 3", "line 9: .*past the table's end"),
        ("R 1.0 2.5", "R 2.5 1.0", "line 4: R must"),
        ("R 1.0 2.5", "R 1.0 2.5 RSQ 1.0 2.5", "line 4: R and RSQ"),
        ("FPRIME -3.0 0.0", "FPRIME -3.0", "line 4: FPRIME needs 2"),
        ("FPRIME -3.0 0.0", "EQ 1.0", "line 4: .*not 'EQ'"),
        ("R 1.0 2.5 FPRIME -3.0 0.0\n\n1 1.0", "\n\n1 1.5", "line 7: r must increase"),
        ("R 1.0 2.5 FPRIME -3.0 0.0\n\n1 1.0", "\n\n1 -1", "line 6: .*negative"),
        ("4.5", "inf", "line 6: energy must be a finite"),
        ("2 1.5 2.0 4.0", "2 1.5 2.0", "line 7: expected 4 values"),
    ],
)
def test_faults_are_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read_pair_table(saved(tmp_path, CLEAN.replace(old, new)), "SOFT")
