"""A made-up force field and system, laid out as pdb2gmx does."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts

FILES = {
    "library/toy.ff/forcefield.itp": """A banner, in Å
[ defaults ]
1 2 yes 0.5 0.8
#include "types.itp"
""",
    "library/toy.ff/types.itp": """[ atomtypes ]
C  6 12.011 0.0 A 0.35 0.3
OW 8 15.999 0.0 A 0.31 0.6
HW 1  1.008 0.0 A 0.0  0.0
K+ 0 39.098 0 A 0.3  0.5
[ bondtypes ]
C C 1 0.15 \\
  200000
[ cmaptypes ]
C-* C-ONE C-TWO C-TWO C-* 1 2 2 1 1 1 1
C-* C-TWO C-TWO C-TWO C-* 1 2 2 5 5 5 5
""",
    "types.itp": "[ wrong ]\nthe including file's folder comes first\n",
    "chain.itp": """[ moleculetype ]
Chain 3
[ atoms ]
1 C 41 ONE C1 1  0.1
2 C 41 ONE C2 1  0.2
3 C 42 TWO C3 1 -0.3
4 C 42 TWO C4 1  0.4
5 C 42 TWO C5 1 -0.4
[ bonds ]
1 2 1
2 3 1
3 4 1
[ constraints ]
4 5 1 0.15
[ pairs ]
1 4 1 ; and not 2 5
[ cmap ]
1 2 3 4 5 1
#ifdef POSRES
[ position_restraints ]
1 1 1000 1000 1000
#endif
""",
    "a.top": """; made up
#include "toy.ff/forcefield.itp"
#include "chain.itp"
[ moleculetype ]
SOL 2
[ atoms ]
1 OW 1 SOL OW  1 -0.8
2 HW 1 SOL HW1 1  0.4
3 HW 1 SOL HW2 1  0.4
[ settles ]
1 1 0.1 0.16
[ exclusions ]
1 2 3
2 3
[ moleculetype ]
POT 1
[ atoms ]
1 K+ 1 POT POT 1 1
[ system ]
made up
[ molecules ]
Chain 1
SOL 1
POT 1
""",
    "a.gro": """made up
    9
   41ONE     C1    1   0.000   0.000   0.000  0.1000 -0.2000  0.3000
   41ONE     C2    2   0.150   0.000   0.000  0.0000  0.0000  0.0000
   42TWO     C3    3   0.150   0.150   0.000  0.0000  0.0000  0.0000
   42TWO     C4    4   0.150   0.150   0.150  0.0000  0.0000  0.0000
   42TWO     C5    5   0.300   0.150   0.150  0.0000  0.0000  0.0000
   43SOL     OW    6   1.000   1.000   1.000  0.0000  0.0000  0.0000
   43SOL    HW1    7   1.080   1.060   1.000  0.0000  0.0000  0.0000
   43SOL    HW2    8   0.920   1.060   1.000  0.0000  0.0000  0.0000
   44POT    POT    9   2.000   2.000   2.000  0.0000  0.0000  0.0000
   3.0 3.0 3.0

""",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GMXLIB", str(tmp_path / "library"))
    (tmp_path / "library" / "toy.ff").mkdir(parents=True)
    for name, content in FILES.items():
        Path(name).write_text(content, "latin-1")


def change(name, old, new):
    assert old in FILES[name]
    Path(name).write_text(FILES[name].replace(old, new), "latin-1")


def test_names_bonds_elements_and_velocities_are_the_files():
    Path("b.top.gz").write_bytes(gzip.compress(FILES["a.top"].encode("utf-8-sig")))
    system, _ = ts.read_molecules("a.gro", topology="b.top.gz")
    assert system.species.tolist() == [*"CCCCCOHHK"]
    assert system.names[5:].tolist() == ["OW", "HW1", "HW2", "POT"]
    assert system.residue_numbers.tolist() == [41, 41, 42, 42, 42, 43, 43, 43, 44]
    assert system.chains.tolist() == ["A"] * 5 + [""] * 4
    assert system.bonds.tolist() == [[0, 1], [1, 2], [2, 3], [3, 4], [5, 6], [5, 7]]
    assert_allclose(system.velocities[0], [1, -2, 3])


@pytest.mark.full
def test_only_listed_pairs_interact_and_a_map_is_chosen_by_residue():
    energies = ts.Simulation(*ts.read_molecules("a.gro", topology="a.top", periodic=False)).state.energies
    assert energies["coulomb_14"] / ts.kJ_per_mol == pytest.approx(0.8 * 138.935458 * 0.04 / (0.15 * np.sqrt(3)))
    assert energies["cmap"] / ts.kJ_per_mol == pytest.approx(1)


def test_atoms_in_another_order_are_told():
    change("a.top", "SOL 1\nPOT 1", "POT 1\nSOL 1")
    with pytest.warns(UserWarning, match="atom 6 is OW of SOL, but POT of POT in a.top, and 3 differ"):
        system, _ = ts.read_molecules("a.gro", topology="a.top")
    assert system.names[5] == "POT"


def test_residues_that_the_structure_merges_stay_apart():
    change("a.gro", "42TWO", "41ONE")
    assert ts.read_molecules("a.gro", topology="a.top")[0].residues.tolist() == [0, 0, 1, 1, 1, 2, 2, 2, 3]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("a.top", "; made up", "#define POSRES", r"chain.itp, line 21: .*\[ position_restraints \].*add a Restraint"),
        ("a.top", "POT 1\n[ a", "POT 1\n[ pairs_nb ]\n1 2 1\n[ a", r"line 18: tisim cannot honour \[ pairs_nb \]"),
        ("a.top", "[ system ]", "[ intermolecular_interactions ]\n[ bonds ]", "honour .*intermolecular_interactions"),
        ("a.top", "; made up", "#if 0", "line 1: '#if 0' is none of #include"),
        ("a.top", "[ system ]", "#ifdef X", "has no #endif"),
        ("a.top", "chain.itp", "a.top", "a.top includes itself"),
        ("a.top", "toy.ff", "lost.ff", "line 2: .*lost.ff/forcefield.itp.*GMXLIB"),
        ("a.top", FILES["a.top"], "", r"lists no \[ molecules \]"),
        ("chain.itp", "Chain 3", "Chain 1", "a.top: .*Chain asks for with nrexcl = 1: .*atoms 1 and 3"),
        ("chain.itp", "1 4 1 ;", "1 4 1\n4 1 1 ;", r"Chain repeats one of its \[ pairs \]"),
        ("chain.itp", "2 3 1", "2 3 7", "chain.itp, line 11: .*Unsupported function type"),
    ],
    ids=lambda value: value[:20],
)
def test_what_openmm_would_pass_over_is_refused(name, old, new, message):
    change(name, old, new)
    with pytest.raises(ts.InputError, match=message):
        ts.read_molecules("a.gro", topology="a.top")


def test_water_that_is_only_rigid_cannot_be_flexible():
    with pytest.raises(ts.InputError, match=r"SOL has \[ settles \]"):
        ts.read_molecules("a.gro", topology="a.top", rigid_water=False)
