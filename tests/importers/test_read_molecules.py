import csv
import json

import MDAnalysis
import numpy as np
import pytest
from numpy.testing import assert_allclose
from openmm import XmlSerializer, app

import tisim as ts
from tests.importers import reference
from tests.importers.peer import VILLIN
from tisim.cli import main

# A made-up ethanol of united atoms.
TOP = """[ defaults ]
1 2 yes 0.5 0.8
#include "types.itp"
[ moleculetype ]
ETH 3
[ atoms ]
1 C 1 ETH C1 1  0.1 15.035
2 C 1 ETH C2 1  0.2 14.027
3 O 1 ETH O  1 -0.7 15.999
4 H 1 ETH HO 1  0.4  1.008
[ bonds ]
1 2 1 0.150 200000
2 3 1 0.140 300000
3 4 1 0.100 400000
[ pairs ]
1 4 1
[ angles ]
1 2 3 1 100 400
2 3 4 1 110 300
[ dihedrals ]
1 2 3 4 3 1 2 3 4 0 0
[ system ]
made up
[ molecules ]
ETH 1
"""
TYPES = "[ atomtypes ]\nC 6 12.011 0.0 A 0.35 0.3\nO 8 15.999 0.0 A 0.3 0.7\nH 1 1.008 0.0 A 0.1 0.1\n"
GRO = """made up
4
    1ETH     C1    1   0.000   0.000   0.000
    1ETH     C2    2   0.160   0.000   0.000
    1ETH      O    3   0.160   0.140   0.000
    1ETH     HO    4   0.260   0.140   0.000
   3.00000   3.00000   3.00000
"""


@pytest.fixture
def gromacs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in (("a.top", TOP), ("types.itp", TYPES), ("a.gro", GRO)):
        (tmp_path / name).write_text(content)


@pytest.fixture
def tisim(backend, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: main([*line.split(), "--arch", backend.arch, "--precision", backend.precision])


def test_a_gromacs_topology_gives_the_energies_worked_out_by_hand(gromacs):
    system, model = ts.read_molecules("a.gro", topology="a.top", periodic=False)
    assert (system.names.tolist(), system.box) == (["C1", "C2", "O", "HO"], None)
    r = np.hypot(0.26, 0.14)
    expected = {
        "bonds": 200_000 / 2 * 0.01**2,
        "angles": 400 / 2 * np.radians(10) ** 2 + 300 / 2 * np.radians(20) ** 2,
        "ryckaert_bellemans": 1 + 2 + 3 + 4,
        "coulomb_14": 0.8 * 138.935458 * 0.1 * 0.4 / r,
        "lennard_jones_14": 0.5 * 4 * np.sqrt(0.3 * 0.1) * ((0.225 / r) ** 12 - (0.225 / r) ** 6),
        "coulomb": 0,
        "lennard_jones": 0,
    }
    energies = ts.Simulation(system, model).state.energies
    assert {name: energy / ts.kJ_per_mol for name, energy in energies.items()} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "options", "cutoff", "switch", "constraints"),
    [
        ("amber14", {"hydrogen_mass": 3}, 9, None, True),
        pytest.param("amber19", {"cutoff": 10, "switch": 8}, 10, 8, True, marks=pytest.mark.full),
        pytest.param("amber99sbildn", {}, 9, None, True, marks=pytest.mark.full),
        pytest.param("charmm36", {"constraints": "none"}, 12, 10, False, marks=pytest.mark.full),
    ],
)
def test_a_force_field_by_name_and_its_defaults(name, options, cutoff, switch, constraints):
    system, model = ts.read_molecules(VILLIN, force_field=name, **options)
    as_written, water = ts.read(VILLIN), ts.select(kind="water").mask(system)
    assert system.names.tolist() == as_written.names.tolist()
    assert_allclose(system.box, as_written.box)
    assert system.charges.sum() == pytest.approx(0, abs=1e-6)
    assert system.molecules.max() + 1 == 1 + 2 + water.sum() / 3
    assert (model["coulomb"].method, model["coulomb"].cutoff, model["lennard_jones"].switch) == ("pme", cutoff, switch)
    light = (system.species == "H") & ~water
    assert_allclose(system.masses[light], options.get("hydrogen_mass", 1.008), atol=1e-3)
    [held] = [part for part in model if isinstance(part, ts.Constraints)]
    assert len(held.pairs) == water.sum() + (light.sum() if constraints else 0)


def test_four_site_water_from_pdb_and_mmcif(tmp_path):
    source = VILLIN.with_name("tip4pew.pdb")
    pdb = app.PDBFile(str(source))
    with (tmp_path / "a.cif").open("w") as file:
        app.PDBxFile.writeFile(pdb.topology, pdb.positions, file)
    ts.write(tmp_path / "own.pdb", ts.read_molecules(source, force_field="tip4pew.xml")[0])
    for path in (source, tmp_path / "a.cif", tmp_path / "own.pdb"):
        system, model = ts.read_molecules(path, force_field="tip4pew.xml")
        [sites] = [part.sites for part in model if isinstance(part, ts.VirtualSites)]
        assert sites.tolist() == list(range(3, len(system), 4))
        assert system.species[:4].tolist() == [*"OHHX"]
        assert np.bincount(system.molecules).tolist() == [4] * len(sites)
        assert ts.select(kind="water").mask(system.replace(residue_names=None)).all()


def test_an_amber_restart_gives_its_velocities(gromacs, tmp_path):
    numbers = np.concatenate([[0, 0, 0, 1.6, 0, 0, 1.6, 1.4, 0, 2.6, 1.4, 0], np.arange(12) / 10])
    lines = ["".join(f"{number:12.7f}" for number in row) for row in numbers.reshape(4, 6)]
    (tmp_path / "a.rst7").write_text("\n".join(["made up", "    4", *lines, ""]))
    system, _ = ts.read_molecules("a.rst7", topology="a.top")
    assert_allclose(system.velocities.ravel(), numbers[12:] * 20.455)  # AMBER's unit of time is 1/20.455 ps
    assert system.box is None


def test_a_serialized_system_takes_a_gro(gromacs, tmp_path):
    (tmp_path / "a.xml").write_text(XmlSerializer.serialize(app.GromacsTopFile("a.top").createSystem()))
    with pytest.warns(UserWarning, match="CMMotionRemover"):
        system, _ = ts.read_molecules("a.gro", topology="a.xml")
    assert system.names.tolist() == ["C1", "C2", "O", "HO"]
    assert_allclose(system.positions[3], [2.6, 1.4, 0])
    with pytest.warns(UserWarning, match="CMMotionRemover"), pytest.raises(ts.InputError, match="box has no effect"):
        ts.read_molecules("a.gro", topology="a.xml", box=30)


def test_a_missing_box_and_a_crystals_cell_are_told(gromacs, tmp_path):
    water = ts.read(VILLIN).cut(ts.select(indices=range(8864, 8867)))
    ts.write("dry.pdb", water.replace(box=None, periodic=False))
    with pytest.warns(UserWarning, match="water but no box"):
        ts.read_molecules("dry.pdb", force_field="tip3p.xml")
    cell = "CRYST1   40.000   40.000   40.000  90.00  90.00  90.00 P 21 21 21    4\n"
    (tmp_path / "crystal.pdb").write_text(cell + (tmp_path / "dry.pdb").read_text())
    with pytest.warns(UserWarning, match="cell of a crystal in P 21 21 21,"):
        ts.read_molecules("crystal.pdb", force_field="tip3p.xml")
    assert ts.read_molecules("crystal.pdb", force_field="tip3p.xml", periodic=False)[0].box is None
    with pytest.warns(UserWarning, match="box is left out for the implicit solvent"):
        ts.read_molecules("crystal.pdb", force_field="amoeba2018_gk")


@pytest.mark.parametrize(
    ("structure", "options", "message"),
    [
        ("a.gro", {}, "either force_field=.* or topology="),
        ("a.gro", {"force_field": "amber14"}, "needs a PDB or mmCIF"),
        (VILLIN, {"force_field": "amber41"}, "no force field 'amber41'; give one of amber14"),
        (VILLIN, {"force_field": "tip3p.xml"}, "cannot assign parameters .*No template found for residue 0"),
        (VILLIN, {"topology": "a.top"}, r"a.top has 4 atoms, and .*test.pdb 8,867"),
        ("a.gro", {"topology": "a.psf"}, "give CHARMM's files as parameters="),
        ("a.gro", {"topology": "a.top", "parameters": "a.prm"}, "parameters= is for a PSF"),
        ("a.gro", {"topology": "types.itp"}, "must end in .psf"),
        ("a.gro", {"topology": "b.top"}, "cannot read b.top"),
        ("a.top", {"topology": "a.top"}, "must end in .pdb"),
        ("a.gro", {"topology": "a.xml", "cutoff": 8}, "has settled its cutoffs"),
        ("a.gro", {"topology": "a.top", "switch": 10}, "switch cannot be beyond the cutoff of 9"),
        ("a.gro", {"topology": "a.top", "periodic": False, "method": "pme"}, "PME needs a box"),
        ("a.gro", {"topology": "a.top", "periodic": False, "tolerance": 1e-4}, "tolerance is for PME"),
        ("a.gro", {"topology": "a.top", "box": np.eye(3)[::-1] * 30}, "a along x"),
        ("a.gro", {"topology": "a.top", "constraints": "HBonds"}, "constraints must be one of 'hydrogen'"),
    ],
)
def test_refusals(gromacs, structure, options, message):
    with pytest.raises(ts.InputError, match=message):
        ts.read_molecules(structure, **options)


@pytest.mark.parametrize(
    "code",
    [
        "<Script>{}</Script>",
        "<InitializationScript>{}</InitializationScript>",
        '<NonbondedForce coulomb14scale="1" lj14scale="1" useDispersionCorrection="{}"/>',
    ],
)
def test_code_in_a_force_field_is_not_run(gromacs, tmp_path, code):
    (tmp_path / "outer.xml").write_text('<ForceField><Include file="inner.xml"/></ForceField>')
    (tmp_path / "inner.xml").write_text(f"<ForceField>{code}</ForceField>".format("open('ran', 'w').close()"))
    with pytest.raises(ts.InputError, match=r"inner\.xml has Python code"):
        ts.read_molecules(VILLIN, force_field=["amber14", "outer.xml"])
    assert not (tmp_path / "ran").exists()


@pytest.mark.filterwarnings("ignore:DCDReader currently")
def test_the_command_runs_a_prmtop_and_resumes(tisim, tmp_path, capsys):
    stem = reference.folder() / "amber" / "alanine-dipeptide-explicit"
    line = f"run {stem}.inpcrd.gz --topology {stem}.prmtop.gz --every 10 --seed 1 --out here"
    assert tisim(f"{line} --steps 10") == 0
    assert tisim(f"{line} --steps 20 --resume") == 0
    rows = list(csv.DictReader((tmp_path / "here" / "log.csv").read_text().splitlines()))
    assert [float(row["time (ps)"]) for row in rows] == pytest.approx([0, 0.02, 0.04])
    assert 150 < float(rows[-1]["temperature (K)"]) < 450
    universe = MDAnalysis.Universe("here/start.pdb", "here/trajectory.dcd")
    assert universe.residues.resnames[:4].tolist() == ["ACE", "ALA", "NME", "WAT"]
    first = universe.atoms.positions
    universe.trajectory[2]
    assert 0.05 < np.linalg.norm(universe.atoms.positions - first, axis=1).mean() < 1
    assert_allclose(universe.select_atoms("resname WAT").bonds.values(), 0.9572, atol=1e-4)
    assert tisim(f"{line} --resume --cutoff 8") == 1
    assert "--resume cannot change --cutoff" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run --force-field amber14", "needs a structure"),
        ("run a.gro", "does not tell its elements; read it as molecules, with --topology"),
        ("run a.gro --topology a.top --switch 10", "switch cannot be beyond the cutoff"),
        ("run a.gro --topology a.top --no-periodic --box 30", "box has no effect"),
        ("run a.gro --constraints none", "--constraints needs"),
        ("run a.gro --cutoff 8", "--cutoff needs --force-field or --topology"),
        ("relax a.gro --topology a.top --potential a.eam", "--potential does not go with"),
        ("run a.gro --topology a.psf", "as --parameters"),
        (f"run {VILLIN}", "or a force field with --force-field"),
        ("bench dhfr", "--structures goes with dhfr"),
    ],
)
def test_the_commands_refusals(tisim, gromacs, tmp_path, capsys, line, cause):
    assert tisim(line) == 1
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.glob("tisim-*"))


@pytest.mark.full
def test_the_commands_relieve_a_clash_and_relax(tisim, gromacs, tmp_path, capsys):
    (tmp_path / "a.gro").write_text(GRO.replace("0.000   0.000   0.000", "0.100   0.000   0.000"))
    assert tisim("run a.gro --topology a.top --steps 100 --seed 1") == 0
    assert "relaxed for" in capsys.readouterr().out
    assert tisim("relax a.gro --topology a.top --fmax 0.01") == 0
    relaxed = ts.read(tmp_path / "tisim-relax" / "relaxed.pdb")
    assert np.linalg.norm(relaxed.positions[0] - relaxed.positions[1]) == pytest.approx(1.5, abs=0.02)


@pytest.mark.full
def test_the_dhfr_bench_checks_its_physics_and_runs_openmm(tisim, capsys):
    assert tisim(f"bench dhfr --structures {reference.folder()}/dhfr --seconds 1 --json") == 0
    record = json.loads(capsys.readouterr().out)
    assert record["physics"]["potential/atom"] == pytest.approx(record["openmm_potential_per_atom"], abs=0.001)
    assert record["ns_per_day"] == pytest.approx(record["atom_steps_per_second"] / 23_558 * 4e-6 * 86_400)
