import gzip
import random
import subprocess
import sys
import warnings

import numpy as np
import openmm as mm
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from openmm import app, unit

import tisim as ts
from tests.formats.test_mutations import mutated
from tests.importers.peer import VILLIN, assert_same_as_openmm

RNG = np.random.default_rng(1)
CHAIN = np.array([[0, 0, 0], [1.5, 0, 0], [2.1, 1.4, 0], [3.3, 1.6, 1.0], [4.5, 0.7, 1.2]])


def made(*forces, masses=(12.011,) * 5):
    system = mm.System()
    for mass in masses:
        system.addParticle(mass)
    for force in forces:
        system.addForce(force)
    return system


def nonbonded(method=mm.NonbondedForce.NoCutoff, charges=(0.3, -0.3, 0.2, 0.1, -0.3), **settings):
    force = mm.NonbondedForce()
    force.setNonbondedMethod(method)
    for charge in charges:
        force.addParticle(charge, 0.12, 0.4)
    force.addException(0, 1, 0, 1, 0)
    force.addException(0, 3, 0.01, 0.3, 0.2)
    for name, values in settings.items():
        getattr(force, name)(*values)
    return force


def custom(kind, noun, expression, atoms, **parameters):
    force = kind(expression)
    for name in parameters:
        getattr(force, f"addPer{noun}Parameter")(name)
    getattr(force, f"add{noun}")(*atoms, list(parameters.values()))
    return force


def springs(*pairs):
    force = mm.HarmonicBondForce()
    for pair in pairs:
        force.addBond(*pair, 0.15, 1e5)
    return force


def geometric(expression="A1*A2/r^12-C1*C2/r^6", **settings):
    force = mm.CustomNonbondedForce(expression)
    force.addPerParticleParameter("C")
    force.addPerParticleParameter("A")
    for _ in range(5):
        force.addParticle([0.05, 0.002])
    for name, values in settings.items():
        getattr(force, name)(*values)
    return force


def test_forms_that_no_reference_case_has():
    """Custom expressions, GROMOS and OPLS terms, every kind of site, and a reaction field in open space."""
    morse = custom(mm.CustomBondForce, "Bond", "lambda*D*(1-e)^2; e=exp(-2e1*d); d=r-pi;", (0, 1), pi=0.14, D=300, no=1)
    morse.addGlobalParameter("lambda", 0.7)
    bellemans = mm.RBTorsionForce()
    bellemans.addTorsion(0, 1, 2, 3, 9.3, 12.2, -13.1, -3.1, 26.2, -31.5)
    pairs = nonbonded(mm.NonbondedForce.CutoffNonPeriodic, RNG.normal(size=8) / 3, setReactionFieldDielectric=[20])
    pairs.setCutoffDistance(0.42)
    system = made(
        morse,
        custom(mm.CustomBondForce, "Bond", "0.25*k*(r^2-r0^2)^2", (1, 2), r0=0.14, k=7e6),
        custom(mm.CustomAngleForce, "Angle", "0.5*k*(cos(theta)-cos(theta0))^2", (0, 1, 2), theta0=1.7, k=500),
        custom(mm.CustomAngleForce, "Angle", "-name^2*theta", (1, 2, 3), name=3),
        custom(mm.CustomTorsionForce, "Torsion", "phi*sin(theta)", (1, 2, 3, 4), phi=8),
        bellemans,
        pairs,
        masses=[12] * 5 + [0] * 3,
    )
    system.setVirtualSite(5, mm.TwoParticleAverageSite(0, 4, 0.55, 0.45))
    system.setVirtualSite(6, mm.OutOfPlaneSite(0, 1, 2, -0.3, 0.4, 9))
    weights = [0.5, 0.2, 0.2, 0.1], [-1, 0.5, 0.5, 0], [0, -1, 0, 1]
    system.setVirtualSite(7, mm.LocalCoordinatesSite([4, 3, 2, 1], *weights, mm.Vec3(0.05, -0.1, 0.17)))
    context = mm.Context(system, mm.VerletIntegrator(1), mm.Platform.getPlatformByName("Reference"))
    context.setPositions(np.vstack([CHAIN, np.zeros((3, 3))]) / ts.nm)
    context.computeVirtualSites()
    positions = context.getState(getPositions=True).getPositions()
    ours, model = ts.from_openmm(system, positions)
    assert ours.box is None
    assert ours.species.tolist() == [*"CCCCCXXX"]
    assert model.names[:5] == ("custom_bonds", "bonds", "angles", "custom_angles", "custom_torsions")
    assert_same_as_openmm(ours, model, system)


def test_the_sources_own_pme_parameters_are_kept():
    force = nonbonded(mm.NonbondedForce.PME, setPMEParameters=[2.7, 17, 19, 23], setCutoffDistance=[0.9])
    _, model = ts.from_openmm(made(force), CHAIN)
    assert repr(model["coulomb"]) == "Coulomb(9.0, beta=0.27, grid=(17, 19, 23), order=5)"


def test_the_grid_of_multipoles_does_not_depend_on_how_the_box_is_turned():
    force = mm.AmoebaMultipoleForce()
    force.setNonbondedMethod(force.PME)
    force.setCutoffDistance(0.7)
    for _ in CHAIN:
        force.addMultipole(0, [0] * 3, [0] * 9, force.NoAxisType, -1, -1, -1, 0.39, 0.3, 1e-3)
    system, box = made(force), np.diag([20.0, 25, 30])
    for edges in (box, box[:, [1, 2, 0]]):
        _, model = ts.from_openmm(system, ts.System("C", CHAIN, edges))
        assert "grid=[36, 44, 53]" in repr(model["multipoles"])


def test_only_split_molecules_move():
    system = made(springs((0, 1), (1, 2)), nonbonded(mm.NonbondedForce.PME))
    system.addConstraint(3, 4, 0.1)
    system.getForce(1).addException(1, 2, 0, 1, 0)
    system.getForce(1).addException(3, 4, 0, 1, 0)
    system.getForce(1).setExceptionsUsePeriodicBoundaryConditions(True)
    whole = CHAIN + np.outer([0, 0, 0, 1, 1], [40, 0, 0])
    ours, _ = ts.from_openmm(system, whole + np.outer([0, 1, -2, 0, 1], [0, 20, 0]))
    assert_allclose(ours.positions, whole, atol=1e-12)
    assert ours.molecules.tolist() == [0, 0, 0, 1, 1]


@pytest.mark.parametrize("options", [{"hydrogenMass": 4, "rigidWater": False}, {"constraints": app.HAngles}])
def test_elements_and_bonds_follow_from_masses_and_springs(options):
    pdb = app.PDBFile(str(VILLIN))
    field = app.ForceField("amber14-all.xml", "amber14/tip3p.xml")
    system = field.createSystem(pdb.topology, removeCMMotion=False, **options)
    inferred, told = (ts.from_openmm(system, pdb.positions, topology=given)[0] for given in (None, pdb.topology))
    assert inferred.species.tolist() == [atom.element.symbol for atom in pdb.topology.atoms()]
    assert inferred.bonds.tolist() == sorted(sorted([a.index, b.index]) for a, b in pdb.topology.bonds())
    assert_array_equal(told.bonds, inferred.bonds)
    assert told.names.tolist() == [atom.name for atom in pdb.topology.atoms()]


def test_xml_needs_no_openmm(tmp_path):
    xml = mm.XmlSerializer.serialize(made(springs((0, 1)), nonbonded(mm.NonbondedForce.PME)))
    (tmp_path / "a.xml.gz").write_bytes(gzip.compress(("\ufeff" + xml.replace("\n", "\r\n")).encode()))
    ts.write(tmp_path / "a.pdb", ts.System("N", CHAIN, 31, names="N1"))
    script = f"""
import sys
sys.modules["openmm"] = None
import tisim as ts
system, model = ts.read_molecules({str(tmp_path / "a.pdb")!r}, topology={str(tmp_path / "a.xml.gz")!r})
print(system.names[0], system.box[0, 0], system.charges[0], *model.names)
ts.read_molecules("a.pdb", force_field="amber14")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert "N1 31.0 0.3 bonds lennard_jones coulomb lennard_jones_14 coulomb_14" in done.stdout
    assert 'InputError: reading a force field or its topology needs OpenMM: pip install "tisim[openmm]"' in done.stderr


@pytest.mark.parametrize(
    ("force", "advice"),
    [
        (mm.CMMotionRemover(), "remove_momentum=True"),
        (mm.AndersenThermostat(310, 1), r"Langevin\(310\)"),
        (mm.MonteCarloBarostat(2, 300), r"Barostat\(pressure=2 \* bar"),
        (mm.MonteCarloAnisotropicBarostat((1, 2, 3), 300, False, False, True), r'\{"zz": 3 \* bar\}'),
        (mm.MonteCarloMembraneBarostat(1, 200, 300, 0, 0), "surface tension of 200"),
        (mm.MonteCarloFlexibleBarostat(1, 300), "Barostat"),
    ],
)
def test_what_belongs_to_the_dynamics_is_told(force, advice):
    with pytest.warns(UserWarning, match=f"{type(force).__name__} is not part of a model.*{advice}"):
        _, model = ts.from_openmm(made(springs((0, 1)), force.__copy__()), CHAIN)
    assert model.names == ("bonds",)


def test_doubtful_positions_are_told():
    line = np.outer(np.arange(12), [1.5, 0, 0])
    with pytest.warns(UserWarning, match="0.1 times their rest lengths; positions are in Å"):
        ts.from_openmm(made(springs(*zip(range(11), range(1, 12), strict=True)), masses=[12] * 12), line / 10)
    with pytest.warns(UserWarning, match=r"atoms \[0, 3\] of NonbondedForce are over half a box apart"):
        ts.from_openmm(made(nonbonded(mm.NonbondedForce.PME)), CHAIN * 4)


def with_offset():
    force = nonbonded(addGlobalParameter=["scale", 1])
    force.addParticleParameterOffset("scale", 0, 1, 0, 0)
    return [force]


@pytest.mark.parametrize(
    ("forces", "message"),
    [
        (lambda: [mm.GBSAOBCForce(), mm.DrudeForce()], "cannot honour GBSAOBCForce, DrudeForce"),
        (lambda: [mm.CustomExternalForce("x")], "cannot honour CustomExternalForce"),
        (lambda: [nonbonded(mm.NonbondedForce.LJPME)], "force 0, NonbondedForce: its method is LJPME"),
        (lambda: [nonbonded(mm.NonbondedForce.Ewald)], "its method is Ewald"),
        (lambda: [nonbonded(setIncludeDirectSpace=[False])], "direct space"),
        (with_offset, "NonbondedForce: tisim has nothing for its ParticleOffsets"),
        (lambda: [nonbonded(), nonbonded()], "force 1, NonbondedForce: an earlier force has charges"),
        (lambda: [nonbonded(charges=[1] * 4)], "it has 4 particles, and the System has 5"),
        (lambda: [nonbonded(), geometric()], "CustomNonbondedForce: it leaves out other pairs"),
        (lambda: [nonbonded(mm.NonbondedForce.PME), geometric()], "only one is periodic"),
        (lambda: [geometric("A1*A2/r^9", setName=["Soft"])], r"CustomNonbondedForce \(Soft\): 'A1\*A2/r\^9' is none"),
        (lambda: [geometric(addInteractionGroup=[[0], [1]])], "InteractionGroups"),
        (lambda: [custom(mm.CustomBondForce, "Bond", "floor(r)", (0, 1))], "CustomBondForce: unknown function 'floor'"),
        (lambda: [custom(mm.CustomBondForce, "Bond", "a; a=a*r", (0, 1))], "uses a, which is not defined"),
        (lambda: [custom(mm.CustomBondForce, "Bond", "exit(r)", (0, 1))], "unknown function 'exit'"),
        (lambda: [springs((0, 5))], "HarmonicBondForce: entry 0 has p2=5, but there are 5 particles"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(forces, message):
    with pytest.raises(ts.InputError, match=message):
        ts.from_openmm(made(*forces()), CHAIN)


@pytest.mark.parametrize(
    ("source", "positions", "message"),
    [
        (made(), CHAIN[:4], "it has 5 particles, and the positions 4"),
        (made(), CHAIN * unit.kelvin, "positions must be lengths"),
        (mm.VerletIntegrator(1), CHAIN, "not a VerletIntegrator"),
        (3, CHAIN, "not a int"),
        ("missing.xml", CHAIN, "cannot read missing.xml"),
    ],
    ids=range(5),
)
def test_wrong_arguments(source, positions, message):
    with pytest.raises(ts.InputError, match=message):
        ts.from_openmm(source, positions)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not well-formed XML: no element found: line 1"),
        (mm.XmlSerializer.serialize(mm.VerletIntegrator(1)), "holds a VerletIntegrator"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><System/>', "DOCTYPE"),
        (mm.XmlSerializer.serialize(made()).replace("12.011", "nan"), "mass= of a <Particle> must be a finite number"),
    ],
    ids=range(4),
)
def test_a_wrong_file(tmp_path, content, message):
    (tmp_path / "a.xml").write_text(content)
    with pytest.raises(ts.InputError, match=rf"a\.xml: .*{message}"):
        ts.from_openmm(tmp_path / "a.xml", CHAIN)


def test_a_damaged_file_is_read_or_refused_by_name(tmp_path):
    torsion = custom(mm.CustomTorsionForce, "Torsion", "k*d^2; d=theta-1", (1, 2, 3, 4), k=8)
    system = made(springs((0, 1)), torsion, nonbonded(mm.NonbondedForce.PME), mm.MonteCarloBarostat(1, 300))
    system.setParticleMass(4, 0)
    system.setVirtualSite(4, mm.TwoParticleAverageSite(0, 1, 0.5, 0.5))
    clean, path, rng, refusals = mm.XmlSerializer.serialize(system), tmp_path / "a.xml", random.Random(1), []
    for _ in range(250):
        pieces = clean.split('"')  # most damage to the markup itself is the XML parser's to find
        place = rng.randrange(1, len(pieces), 2)
        pieces[place] = mutated(pieces[place], rng)
        path.write_text('"'.join(pieces), encoding="utf-8")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            try:
                ts.from_openmm(path, CHAIN)
            except ts.InputError as error:
                refusals.append(str(error))
    assert 75 < len(refusals) < 250
    assert [message for message in refusals if "a.xml" not in message] == []
