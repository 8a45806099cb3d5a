"""A made-up prmtop: two residues of one atom that are bonded, and a water."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.io import netcdf_file

import tisim as ts

POSITIONS = np.array([[0, 0, 0], [2, 0, 0], [5, 0, 0], [5.8, 0.6, 0], [4.2, 0.6, 0]])
SECTIONS = {
    "POINTERS": [5, 1, 3, 1, 0, 0, 0, 0, 0, 0, 6, 3, 1, 0, 0, 3, *[0] * 15],
    "ATOM_NAME": ["NA", "FE", "O", "H1", "H2"],
    "CHARGE": [-9.0, 9.0, -14.0, 7.0, 7.0],
    "MASS": [14.01, 55.85, 16.0, 1.008, 1.008],
    "ATOM_TYPE_INDEX": [1] * 5,
    "NUMBER_EXCLUDED_ATOMS": [1, 1, 2, 1, 1],
    "NONBONDED_PARM_INDEX": [1],
    "RESIDUE_LABEL": ["HIE", "HEM", "WAT"],
    "RESIDUE_POINTER": [1, 2, 3],
    "BOND_FORCE_CONSTANT": [50.0, 500.0, 500.0],
    "BOND_EQUIL_VALUE": [2.0, 1.0, 1.6],
    **{f"ANGLE_{name}": [] for name in ("FORCE_CONSTANT", "EQUIL_VALUE")},
    **{f"DIHEDRAL_{name}": [] for name in ("FORCE_CONSTANT", "PERIODICITY", "PHASE")},
    "LENNARD_JONES_ACOEF": [1000.0],
    "LENNARD_JONES_BCOEF": [10.0],
    "BONDS_INC_HYDROGEN": [6, 9, 2, 6, 12, 2, 9, 12, 3],
    "BONDS_WITHOUT_HYDROGEN": [0, 3, 1],
    **{f"{kind}_{which}_HYDROGEN": [] for kind in ("ANGLES", "DIHEDRALS") for which in ("INC", "WITHOUT")},
    "EXCLUDED_ATOMS_LIST": [2, 0, 4, 5, 5, 0],
    "HBOND_ACOEF": [],
    "HBOND_BCOEF": [],
}
FORMATS = {int: ("10I8", 10, "8"), float: ("5E16.8", 5, "16.8E"), str: ("20a4", 20, "4")}


@pytest.fixture(autouse=True)
def restart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with netcdf_file("a.ncrst", "w") as file:
        file.createDimension("atom", 5)
        file.createDimension("spatial", 3)
        file.createVariable("coordinates", "d", ("atom", "spatial"))[:] = POSITIONS


def prmtop(name="a.prmtop", **changes):
    lines = ["%VERSION  made up"]
    for flag, values in (SECTIONS | changes).items():
        if values is not None:
            fortran, count, python = FORMATS[type(values[0]) if values else int]
            rows = (values[start : start + count] for start in range(0, len(values) or 1, count))
            lines += [f"%FLAG {flag}", f"%FORMAT({fortran})", *("".join(format(v, python) for v in r) for r in rows)]
    Path(name).write_text("\n".join(lines))
    return name


@pytest.mark.parametrize("name", ["a.parm7", "a.top"])
def test_names_are_kept_and_an_old_files_elements_follow_from_masses(name):
    system, _ = ts.read_molecules("a.ncrst", topology=prmtop(name))
    assert_allclose(system.positions, POSITIONS)
    assert system.names.tolist() == SECTIONS["ATOM_NAME"]
    assert system.residue_names.tolist() == ["HIE", "HEM", "WAT", "WAT", "WAT"]
    assert system.chains.tolist() == ["A", "A", "", "", ""]
    assert system.species.tolist() == ["N", "Fe", "O", "H", "H"]


def test_water_is_flexible_only_without_constraints():
    with pytest.raises(ts.InputError, match="only constraints='none' leaves it flexible"):
        ts.read_molecules("a.ncrst", topology=prmtop(), rigid_water=False)
    _, model = ts.read_molecules("a.ncrst", topology=prmtop(), rigid_water=False, constraints="none")
    assert not any(isinstance(part, ts.Constraints) for part in model)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"IPOL": [1]}, "cannot honour AMBER's polarizable"),
        ({"AMOEBA_FORCEFIELD": [1]}, "cannot honour AMOEBA's parameters"),
        ({"HBOND_BCOEF": None}, "no %FLAG HBOND_BCOEF; is it cut short"),
        (dict.fromkeys(SECTIONS), "is it a prmtop file"),
        ({"MASS": [0.0, *SECTIONS["MASS"][1:]]}, "atom 1, NA of HIE, has no mass"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(ts.InputError, match=message):
        ts.read_molecules("a.ncrst", topology=prmtop(**changes))


@pytest.mark.parametrize(
    ("field", "message"), [("NaN", "a.rst7: the position of atom 1 is not finite"), ("*" * 12, "restart file a.rst7")]
)
def test_a_restart_of_a_run_that_blew_up(field, message):
    Path("a.rst7").write_text(f"made up\n    1\n{field:>12}{0:12.7f}{0:12.7f}\n")
    with pytest.raises(ts.InputError, match=message):
        ts.read_molecules("a.rst7", topology=prmtop())
