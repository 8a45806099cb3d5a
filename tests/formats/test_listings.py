import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tisim.formats.molecular.listings import read_crd, read_gro

GRO = """two frames
2
99999SOL     OW99999-100.12345   0.20000   0.30000
    0SOL    HW1    0   1.00000-200.00000   3.00000
3 4 5 0 0 0.1 0 0.2 0.3
the second
"""
CRD = """* a title
*
    2
    1    1 ALA  N   -100.12345-200.00000   0.30000 PROA 27A    0.00000
    210000 TIP3 OH2    1.00000   2.00000   3.00000 SOLV 9999   0.00000
"""
EXTENDED = "* a title\n*\n         2  EXT\n" + "".join(
    f"{1:10}{1:10}  {residue:8}  {name:8}{x:20.10f}{y:20.10f}{z:20.10f}  {segment:8}  {identifier:8}{0:20.10f}\n"
    for residue, name, x, y, z, segment, identifier in (
        ("ALA", "N", -100.12345, -200, 0.3, "PROA", "27A"),
        ("TIP3", "OH2", 1, 2, 3, "SOLV", "9999"),
    )
)


def test_a_gro_of_any_precision_in_a_skewed_box(tmp_path):
    (tmp_path / "a.gro").write_text(GRO)
    found = read_gro(tmp_path / "a.gro")
    assert_allclose(found.positions, [[-1001.2345, 2, 3], [10, -2000, 30]])
    assert_allclose(found.box, [[30, 0, 0], [1, 40, 0], [2, 3, 50]])
    assert found.velocities is None
    assert found.labels == {"names": ["OW", "HW1"], "residue_names": ["SOL"] * 2, "residue_numbers": [99999, 0]}


@pytest.mark.parametrize("content", [CRD, EXTENDED], ids=["plain", "extended"])
def test_a_crd_whose_columns_touch(tmp_path, content):
    (tmp_path / "a.crd").write_text(content, "utf-8-sig", newline="\r\n")
    found = read_crd(tmp_path / "a.crd")
    assert_allclose(found.positions, [[-100.12345, -200, 0.3], [1, 2, 3]])
    assert found.labels == {
        "names": ["N", "OH2"],
        "residue_names": ["ALA", "TIP3"],
        "residue_numbers": [27, 9999],
        "insertion_codes": ["A", ""],
        "chains": ["PROA", "SOLV"],
    }


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_gro, "", "is empty"),
        (read_gro, GRO.replace("\n2\n", "\n1\n"), "line 4: expected the 3 or 9 numbers of the box"),
        (read_gro, GRO.replace("\n2\n", "\n9\n"), "line 2: there are to be 9 atoms"),
        (read_gro, GRO.replace("two frames\n", ""), "line 2: the number of atoms"),
        (read_gro, GRO.replace("3.00000", "    nan"), "line 4: .*finite number, not 'nan'"),
        (read_gro, GRO[: GRO.index("3 4 5")], "ends without its box"),
        (read_crd, "* only a title\n", "is empty"),
        (read_crd, CRD[:-25], "line 5: an atom's numbers must reach column 50"),
        (read_crd, CRD.replace("   1.00000   2.00000   3.00000", "9999.00000" * 3), "line 5: .*not been placed"),
        (read_crd, CRD.replace("27A", "A27"), "line 4: a residue's number"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)
def test_refusals(tmp_path, read, content, message):
    (tmp_path / "a").write_text(content)
    with pytest.raises(ts.InputError, match=message):
        read(tmp_path / "a")
