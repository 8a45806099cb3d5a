import gzip
import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tisim as ts
from tisim.system.bond_partners import partner_table

RULE = "=" * 40
TB2J = f"""{RULE}
Information:
Made up, in the layout of TB2J.
{RULE}
Cell (Angstrom):
4.00000000  0.00000000  0.00000000
1.00000000  5.00000000  0.00000000
0.00000000  0.00000000  6.00000000

{RULE}
Atoms:
(Note: charge and magmoms only count the wannier functions.)
Atom_number   x    y    z   w_charge    M(x)      M(y)      M(z)
O1     1.0000 2.0000 3.0000 5.1000  0.0000 0.0000  0.0300
Mn1    0.0000 0.0000 0.0000 5.0000  0.0000 0.3000  3.0000
Mn2    2.0000 0.0000 0.0000 5.0000  0.0000 0.0000 -3.0000
Total                      15.1000  0.0000 0.3000  0.0300

{RULE}
Exchange:
    i      j          R        J_iso(meV)          vector          distance(A)
----------------------------------------
   Mn1   Mn2   ( -1,   0,   0) -7.2500   (-2.000,  0.000,  0.000)  2.000
J_iso: -7.2500
[Testing!] DMI: ( 0.1000 -0.2000  0.7000)
[Testing!]J_ani:
[[ 0.03  0.02 -0.  ]
 [ 0.02 -0.01  0.05]
 [-0.    0.05  0.04]]
----------------------------------------
   Mn2   Mn1   (  1,   0,   0) -7.2500   ( 2.000,  0.000,  0.000)  2.000
J_iso: -7.2500
[Testing!] DMI: (-0.1000  0.2000 -0.7000)
[Testing!]J_ani:
[[ 0.03  0.02 -0.  ]
 [ 0.02 -0.01  0.05]
 [-0.    0.05  0.04]]
Orbital contributions:
 [[-7.    0.1 ]
 [ 0.1  -0.45]]
----------------------------------------
   Mn1   Mn1   (  0,   1,   0)  1.5000   ( 1.000,  5.000,  0.000)  5.099
J_iso:  1.5000
----------------------------------------
   Mn1   Mn1   (  0,  -1,   0)  1.5000   (-1.000, -5.000,  0.000)  5.099
J_iso:  1.5000
"""
UCF = """# Unit cell size:
4.0 3.0 5.0
# Unit cell vectors:
1.0 0.0 0.0
0.0 1.0 0.0
0.0 0.0 1.0
# Atoms: id x y z material lc hc
2 2
0 0.0 0.0 0.0 0 0 0
1 0.5 0.25 0.0 1 0 0
# Interactions: id i j dx dy dz J
4 isotropic
0 0 1 0 0 0 -2.0e-21
1 1 0 0 0 0 -2.0e-21
2 1 1 0 1 0 3.0e-21
3 1 1 0 -1 0 3.0e-21
"""
JOULE = 1 / 1.602176634e-19
NEIGHBOURS = [step for step in itertools.product((-1, 0, 1), repeat=3) if np.abs(step).sum() == 1]


def read_ucf(path, **options):
    return ts.read_vampire(path, **{"moments": 2} | options)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="a.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def energy(bonds, system):
    sites, partners, tensors = partner_table(bonds, system)
    spins = np.vstack([system.moments, [0, 0, 0]])
    spins /= np.maximum(np.linalg.norm(spins, axis=1, keepdims=True), 1e-300)
    return -np.einsum("na,nkab,nkb", spins[:-1], tensors[sites], spins[partners]) / 2


def simple_cubic(kind, values):
    rows = "".join(f"{k} 0 0 {a} {b} {c} {values((a, b, c))}\n" for k, (a, b, c) in enumerate(NEIGHBOURS))
    return f"3 3 3\n1 0 0\n0 1 0\n0 0 1\n1\n0 0 0 0\n6 {kind}\n{rows}"


def test_tb2j_counts_each_pair_twice_and_vampire_once(saved):
    rows = "".join(f"Fe1 Fe1 {step} 10.0 {tuple(3 * k for k in step)} 3.0\n" for step in NEIGHBOURS)
    head = "Cell (Angstrom):\n3 0 0\n0 3 0\n0 0 3\nAtoms:\nFe1 0 0 0 8 2.2\nExchange:\n"
    bonds = ts.read_tb2j(saved(head + rows))
    assert_array_equal(bonds.cell.moments, [[0, 0, 2.2]])
    assert_allclose(energy(bonds, bonds.cell.repeat(3)) / 27, -6 * 0.010)
    bonds = read_ucf(saved(simple_cubic("isotropic", lambda _: 6e-21)))
    assert_allclose(energy(bonds, bonds.cell.repeat(3)) / 27, -3 * 6e-21 * JOULE)
    # The mean-field Curie point, zJ/3k, as VAMPIRE's users reckon it.
    assert_allclose(bonds.tensors[:, 2, 2].sum() / (3 * ts.kB), 6 * 6e-21 / (3 * 1.380649e-23))


@pytest.mark.parametrize(("dmi", "anisotropic"), [(True, True), (False, True), (True, False)])
def test_tb2js_energy_with_dmi_and_anisotropy(saved, dmi, anisotropic):
    bonds = ts.read_tb2j(saved(TB2J), dmi=dmi, anisotropic=anisotropic)
    assert bonds.cell.species.tolist() == ["O1", "Mn1", "Mn2"]
    assert_array_equal(bonds.cell.moments, [[0, 0, 0], [0, 0.3, 3], [0, 0, -3]])
    cell = ts.random_spins(bonds.cell, seed=1)
    a, b = cell.moments[1:] / np.linalg.norm(cell.moments[1:], axis=1, keepdims=True)
    symmetric = np.array([[0.03, 0.02, 0], [0.02, -0.01, 0.05], [0, 0.05, 0.04]])
    pair = -7.25 * a @ b + dmi * np.cross(a, b) @ (0.1, -0.2, 0.7) + anisotropic * a @ symmetric @ b
    assert_allclose(energy(bonds, cell.repeat(3)) / 27, -2 * (pair + 1.5) * 1e-3)


def test_tb2js_oldest_and_newest_layouts(saved):
    oldest = TB2J.replace("  Mn1 ", " 0(Mn1  ) ").replace("  Mn2 ", " 1(Mn2  ) ").replace("Testing", "Experimental")
    combined = "Combined J tensor (meV) [J = Jiso*I + DMI_antisymmetric]:\n[[1.5 0 0]\n [0 1.5 0]\n [0 0 1.5]]\n"
    expected = ts.read_tb2j(saved(TB2J)).tensors
    for content in (oldest, TB2J + combined):
        assert_array_equal(ts.read_tb2j(saved(content)).tensors, expected)


def test_a_cutoff_drops_the_far_bonds(saved):
    assert ts.read_tb2j(saved(TB2J), cutoff=5).bonds.tolist() == [[1, 2, -1, 0, 0], [2, 1, 1, 0, 0]]
    with pytest.raises(ts.InputError, match="no bond within"):
        ts.read_tb2j(saved(TB2J), cutoff=1)


def test_vampires_cell_and_materials(saved):
    cell = ts.read_vampire(saved(UCF), species=["Fe", "Gd"], moments=[2, -7]).cell
    assert cell.species.tolist() == ["Fe", "Gd"]
    assert_array_equal(cell.positions, [[0, 0, 0], [2, 0.75, 0]])
    assert_array_equal(cell.moments, [[0, 0, 2], [0, 0, -7]])
    with pytest.warns(UserWarning, match="no moments"):
        assert ts.read_vampire(saved(UCF)).cell.labels == ("M0", "M1")


def test_the_ways_of_writing_a_skewed_cell(saved):
    box = np.array([[4, 0, 0], [1, 3, 0], [2, 1, 6]])
    lengths = np.linalg.norm(box, axis=1)
    for size, shape in ((np.ones(3), box), (lengths, box / lengths[:, None]), (lengths, box / lengths)):
        head = "".join(f"{x} {y} {z}\n" for x, y, z in [size, *shape])
        assert_allclose(read_ucf(saved(head + UCF[UCF.index("# Atoms") :])).cell.box, box, atol=1e-14)


@pytest.mark.parametrize(
    ("kind", "values", "exchange", "along_x"),
    [
        ("0", lambda _: "1e-21", None, 1e-21 * JOULE * np.eye(3)),
        ("vectorial", lambda _: "1e-21 2e-21 3e-21", None, 1e-21 * JOULE * np.diag([1, 2, 3])),
        (
            "tensorial",
            lambda step: f"0 {step[0]}e-21 0 {-step[0]}e-21 0 0 0 0 5e-21",
            None,
            1e-21 * JOULE * np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 5]]),
        ),
        ("normalised-isotropic", lambda _: 0.5, 0.04, 0.02 * np.eye(3)),
        ("normalized-vectorial", lambda _: "1 2 3", [[[0.1, 0.2, 0.3]]], np.diag([0.1, 0.4, 0.9])),
        ("normalised-tensorial", lambda _: "1 0 0 0 2 0 0 0 3", [[0.1]], np.diag([0.1, 0.2, 0.3])),
        ("", lambda _: "", 0.04, 0.04 * np.eye(3)),
    ],
)
def test_vampires_kinds(saved, kind, values, exchange, along_x):
    bonds = read_ucf(saved(simple_cubic(kind, values)), exchange=exchange)
    assert_allclose(bonds.tensors[bonds.bonds.tolist().index([0, 0, 1, 0, 0])], along_x)


def test_normalised_exchange_goes_by_the_two_materials(saved):
    path = saved(UCF.replace("4 iso", "4 normalised-iso").replace("e-21", ""))
    assert_allclose(read_ucf(path, exchange=[[9, 0.1], [0.1, 0.01]]).tensors[:, 1, 1], [-0.2, -0.2, 0.03, 0.03])
    for exchange, cause in ((None, "give the material"), (7e-21, "ts.joule"), ([[1, 2], [3, 4]], "either order")):
        with pytest.raises(ts.InputError, match=cause):
            read_ucf(path, exchange=exchange)
    with pytest.raises(ts.InputError, match="is for normalised files"):
        read_ucf(saved(UCF), exchange=0.1)


@pytest.mark.parametrize(("read", "content"), [(ts.read_tb2j, TB2J), (read_ucf, UCF)], ids=["tb2j", "vampire"])
def test_files_as_people_save_them(saved, read, content):
    clean = read(saved(content))
    edited = content.replace("e-21", "D-21").replace("-7.2500", "-0.725d1").replace("  ", "\t")
    edited = "\ufeff" + edited.replace("\n", " # noted\r\n\r\n")
    for path in (saved(edited), saved(gzip.compress(content.encode()), "a.gz")):
        assert_array_equal(read(path).bonds, clean.bonds)
        assert_array_equal(read(path).tensors, clean.tensors)


@pytest.mark.parametrize(
    ("old", "new", "message", "first"),
    [
        ("1 1 0 0 0 0 -2.0", "1 1 0 0 0 0 -4.0", "line 13.*line 14.*mean is used", -3),
        ("3 1 1 0 -1 0", "3 1 1 0 -2 0", "2 of the bonds are listed in one direction", -2),
        ("-1 0 3.0e-21\n", "-1 0 3.0e-21\n1 isotropic\n0 0 1 0 0 0 1e-22\n", "biquadratic", -2),
    ],
)
def test_vampire_warns_of_what_it_changes(saved, old, new, message, first):
    with pytest.warns(UserWarning, match=message):
        assert_allclose(read_ucf(saved(UCF.replace(old, new))).tensors[0, 0, 0], first * 1e-21 * JOULE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("J_iso:  1.5000", "[Testing!] Jprime: -5.0,  B: -1.0", "left out: biquadratic"),
        ("Exchange:", "Single Ion Anisotropy (meV):\nMn1 0.1 (0, 0, 1)\nExchange:", "single-ion"),
        ("( 2.000,", "(-2.000,", "vector on line 31"),
    ],
)
def test_tb2j_warns_of_what_it_leaves_out(saved, old, new, message):
    with pytest.warns(UserWarning, match=message):
        ts.read_tb2j(saved(TB2J.replace(old, new)))


@pytest.mark.parametrize(
    ("content", "old", "new", "cause"),
    [
        (TB2J, "Exchange:", "", "no Exchange section"),
        (TB2J, "Mn2   Mn1", "Mn3   Mn1", "line 31: the Atoms section has no 'Mn3'"),
        (TB2J, "J_iso:  1.5000", "J_iso:  1.5100", "line 43: J_iso is 1.51 here, but 1.5 on line 42"),
        (TB2J, " 0.1000 -0.2000", " nan -0.2000", "line 25: each value of DMI must be a finite number"),
        (TB2J, " [-0.    0.05  0.04]]\n", "", "line 26: expected 9 numbers for J_ani"),
        (TB2J, "-1,   0)  1.5000   (-1.000, -5", "1,   0)  1.5000   (1.000, 5", "line 45.*repeats the bond on line 42"),
        (UCF, "2 2\n", "999999999999 2\n", "line 8: the number of atoms must be at most"),
        (UCF, "4 iso", "5 iso", "line 12: there should be 5 interactions, but the file ends after 4"),
        (UCF, "4 iso", "3 iso", "line 16: more interactions than the 3 of line 12"),
        (UCF, "isotropic", "vectorial", "line 13: expected 9 values"),
        (UCF, "isotropic", "cubic", "line 12: the kind of exchange must be"),
        (UCF, "2 1 1", "2 1 2", "line 15: the interaction names an atom outside"),
        (UCF, "1 0.5", "2 0.5", "line 10: atoms must be numbered in order"),
        (UCF, "3.0e-21", "0.03", "line 15: an exchange of .* eV is absurd"),
    ],
    ids=lambda value: value[:20],
)
def test_errors_name_the_file_the_line_and_the_cause(saved, content, old, new, cause):
    with pytest.raises(ts.InputError, match=f"a.txt.*{cause}"):
        (ts.read_tb2j if content is TB2J else read_ucf)(saved(content.replace(old, new, 1)))
