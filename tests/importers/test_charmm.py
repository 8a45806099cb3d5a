"""A made-up molecule with a lone pair, and an ion whose type another file defines."""

from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import tisim as ts

FILES = {
    "a.psf": """PSF

       1 !NTITLE
 REMARKS made up, in Å

       5 !NATOM
       1 LIG  7    HIE  CL   CLX   -0.300000       35.4500           0
       2 LIG  7    HIE  OM   OX     0.000000       15.9990           0
       3 LIG  7    HIE  D1   HX     0.200000        1.0080           0
       4 LIG  7    HIE  LP1  LPX    0.100000        0.0000          -1
       5 ION  1    SOD  SOD  NAX    1.000000       22.9900           0

       3 !NBOND: bonds
       1       2       2       3       1       4
       1 !NTHETA: angles
       1       2       3

       0 !NPHI: dihedrals


       0 !NIMPHI: impropers


       0 !NNB

       0       0       0       0       0

       1       3 !NUMLP NUMLPH
       2       1   F  -1.50000   0.00000   0.00000
       4       1       2
""",
    "LIGAND.INP": """* in Å
*
ATOMS
MASS 1 CLX 35.45 CL
MASS 2 HX 1.008 H
MASS 3 OX 15.999 O
MASS 4 LPX 0 X
BONDS
CLX OX 300 1.7 ! Å
OX HX 300 1.0
ANGLES
CLX OX HX 50 100
NONBONDED
CLX 0 -0.1 2.0
OX 0 -0.1 1.7
HX 0 -0.01 0.5
LPX 0 0 0
NBFIX
CLX NAX -0.5 3.0
END
""",
    "ion.str": """* made up
*
set app append
read rtf card @app
MASS 5 NAX 22.99 NA
RESI SOD 1
ATOM SOD NAX 1
END
read param card flex @app
BONDS
OX HX 300 0.9
NONBONDED
NAX 0 -0.05 1.4
END
return
""",
    "a.rst7": "made up\n    5\n"
    + "".join(
        "".join(f"{number:12.7f}" for number in row) + "\n"
        for row in ([0, 0, 0, 1.7, 0, 0], [1.9, 0.9, 0, -1.5, 0, 0], [0, 0, 3])
    ),
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        Path(name).write_text(content, "utf-8-sig" if name == "a.psf" else "latin-1")


def change(name, old, new):
    assert old in FILES[name]
    Path(name).write_text(FILES[name].replace(old, new), "latin-1")


def read(*parameters):
    return ts.read_molecules("a.rst7", topology="a.psf", parameters=parameters or ["LIGAND.INP", "ion.str"])


def test_names_are_kept_and_do_not_decide_the_bonds():
    system, model = read()
    assert system.names.tolist() == ["CL", "OM", "D1", "LP1", "SOD"]
    assert system.residue_names.tolist() == ["HIE"] * 4 + ["SOD"]
    assert (system.chains[0], system.residue_numbers[0]) == ("LIG", 7)
    assert system.species.tolist() == ["Cl", "O", "H", "X", "Na"]
    assert system.bonds.tolist() == [[0, 1], [0, 3], [1, 2]]
    assert [part.sites.tolist() for part in model if isinstance(part, ts.VirtualSites)] == [[3]]


@pytest.mark.parametrize(("order", "length"), [(["LIGAND.INP", "ion.str"], 0.9), (["ion.str", "LIGAND.INP"], 1.0)])
def test_the_later_file_wins_and_nbfix_holds_in_any_order(order, length):
    _, model = read(*order)
    assert_allclose([part.lengths for part in model if isinstance(part, ts.Constraints)], [[length]])
    (types, a, b, _), _ = model["lennard_jones"]._given
    assert b[types[0], types[4]] ** 2 / (4 * a[types[0], types[4]]) == pytest.approx(0.5 * ts.kcal_per_mol)


def test_types_by_number_must_be_unambiguous():
    change("a.psf", "NAX ", "5   ")
    assert read()[0].species[4] == "Na"
    change("LIGAND.INP", "MASS 4", "MASS 5")
    with pytest.raises(ts.InputError, match=r"atom 5, SOD of SOD, has the type 5, .*both LPX and NAX"):
        read()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("PSF", "PSF CMAP", "promises CMAP"), ("22.9900           0", "22.9900           1", "1 of its atoms as fixed")],
)
def test_doubts_are_told(old, new, message):
    change("a.psf", old, new)
    with pytest.warns(UserWarning, match=message):
        read()


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("a.psf", "PSF", "PSF DRUDE", "has Drude particles"),
        ("a.psf", "PSF", "", "does not start with PSF"),
        ("a.psf", "       0 !NPHI" + FILES["a.psf"].partition("!NPHI")[2], "", "no !NPHI section; is it cut short"),
        ("a.psf", "0 !NNB", "1 !NNB", "line 24: .*explicit exclusions"),
        ("a.psf", "5 !NATOM", "6 !NATOM", "line 6: there are to be 6 atoms, but 5 follow"),
        ("a.psf", "ION", "   ", "an atom needs a number, segment, .*unlike '5 1 SOD"),
        ("a.psf", "NAX", "KX ", "atom 5, SOD of SOD, has the type KX, which no file has a MASS line for"),
        ("ion.str", "NAX 0 -0.05 1.4", "", "type NAX, which no file has a NONBONDED line for"),
        ("ion.str", "MASS 5 NAX 22.99 NA", "", "ion.str: .*NAX not present.*MASS line"),
        ("ion.str", "300 0.9", "300 0,9", "ion.str, line 11: .*bond equilibrium"),
        ("ion.str", "return", "stream more.str", "line 15: tisim does not follow 'stream more.str'"),
        ("ion.str", "flex @app", "name more.prm", "line 9: tisim does not follow"),
        ("ion.str", FILES["ion.str"], "toppar/a.prm\n", "ion.str holds none of CHARMM's parameters"),
        ("LIGAND.INP", "CLX OX HX 50 100", "", "a.psf: OpenMM cannot find its parameters .*Missing angle"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(name, old, new, message):
    change(name, old, new)
    with pytest.raises(ts.InputError, match=message):
        read()
