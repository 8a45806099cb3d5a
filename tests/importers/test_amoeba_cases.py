import numpy as np
import pytest

import tisim as ts
from tests.cases import rms
from tests.importers.reference import FORCE, Case, folder

full, portable = pytest.mark.full, pytest.mark.portable
NAMES = {
    "AmoebaBondForce": "bonds",
    "AmoebaAngleForce": "angles",
    "AmoebaInPlaneAngleForce": "in_plane_angles",
    "AmoebaOutOfPlaneBendForce": "out_of_plane_bends",
    "AmoebaStretchBendForce": "stretch_bends",
    "PeriodicTorsionForce": "torsions",
    "AmoebaPiTorsionForce": "pi_torsions",
    "AmoebaStretchTorsionForce": "stretch_torsions",
    "AmoebaAngleTorsionForce": "angle_torsions",
    "AmoebaTorsionTorsionForce": "torsion_torsions",
    "HarmonicBondForce": "urey_bradley",
    "AmoebaVdwForce": "van_der_waals",
    "AmoebaMultipoleForce": "multipoles",
    "AmoebaWcaDispersionForce": "solvent_dispersion",
}
# Compiling takes most of the time, so the cases whose models these two cover are left to the full suite.
ALWAYS = ("amoeba_peptide20_gk", "amoeba_water215_pme")
OTHERS = ("amoeba_ala2_gk", "dhfr_amoeba_gk", "edge/amoeba_bpti_gk", "edge/amoeba_nucleic_vacuum")
RAW = ("edge/amoeba2009_mt_extrapolated", "edge/amoeba_mt_frames_tanh", "edge/amoeba_mt_mirror_gk_direct")
SKEWED = "edge/amoeba_ions_triclinic_pme"

pytestmark = pytest.mark.filterwarnings("ignore:a dipole tolerance")


def loaded(case):
    if case.xml.exists():
        return case.from_xml()
    system, model = ts.read_molecules(folder() / f"{case.entry['coordinates']}.gz", force_field="amoeba2018_gk")
    return system, model.replace("multipoles", tolerance=1e-7)


def van_der_waals_of_all_pairs(system, term):
    """OpenMM's Reference list loses pairs in a small skewed cell: its energy changes by 0.2 kJ/mol on translation."""
    parents = system.positions[term.parents]
    sites = parents + term.reductions[:, None] * (system.positions - parents)
    d = sites[:, None] - sites
    r = np.linalg.norm(d - np.rint(d @ np.linalg.inv(system.box)) @ system.box, axis=2)
    r[tuple(term.excluded.T)] = term.cutoff
    i, j = np.triu_indices(len(r), 1)
    x, t = r[i, j] / term.sizes[term.types[i], term.types[j]], np.clip(10 * r[i, j] / term.cutoff - 9, 0, 1)
    shape = (1.07 / (x + 0.07)) ** 7 * (1.12 / (x**7 + 0.12) - 2) * (1 - 10 * t**3 + 15 * t**4 - 6 * t**5)
    return term.depths[term.types[i], term.types[j]] @ shape


def nearly_flat(system, model):
    """The atoms of bends within 1e-4 Å of their plane, but not in it. OpenMM clamps their forces."""
    atoms = model["out_of_plane_bends"].atoms if "out_of_plane_bends" in model.names else np.empty((0, 4), int)
    a, b, c = (system.positions[atoms[:, k]] - system.positions[atoms[:, 3]] for k in range(3))
    heights = np.abs((np.cross(a, c) * b).sum(axis=1)) / np.linalg.norm(np.cross(a, c), axis=1)
    return np.unique(atoms[(heights > 1e-9) & (heights < 1e-4)])


@portable
@pytest.mark.parametrize("name", [*ALWAYS, *(pytest.param(name, marks=full) for name in (*OTHERS, *RAW, SKEWED))])
def test_energies_forces_and_dipoles_are_openmms(name, double):
    case, tolerance = Case(name), 1e-6 if double else 1e-4
    system, model = loaded(case)
    expected = {NAMES[term["name"]]: term["energy"] for term in case.entry["terms"] if term["name"] in NAMES}
    if name == SKEWED:
        model = model.replace("van_der_waals", tail=False)
        expected["van_der_waals"] = van_der_waals_of_all_pairs(system, model["van_der_waals"]) / ts.kJ_per_mol
    with ts.Simulation(system, model) as sim:
        for term in expected.keys() | set(model.names):
            energy = sim.state.energies.get(term, 0) / ts.kJ_per_mol
            assert energy == pytest.approx(expected[term], rel=tolerance, abs=1e-4), term
        if name != SKEWED:
            errors = np.delete(sim.state.forces / FORCE - case.arrays["forces"], nearly_flat(system, model), axis=0)
            assert rms(errors) < tolerance * rms(case.arrays["forces"])
        if "induced_dipoles" in case.arrays:
            dipoles = case.arrays["induced_dipoles"] * ts.nm
            assert rms(sim.state.vacuum_dipoles - dipoles) < tolerance * rms(dipoles)
        if name in (*RAW, SKEWED):
            sim.model, forces = model["multipoles"], case.arrays["forces_multipole"]
            assert rms(sim.state.forces / FORCE - forces) < tolerance * rms(forces)


def test_a_nearly_flat_bend_has_the_gradient_that_openmm_lacks():
    case = Case("amoeba_peptide20_gk")
    system, model = case.from_xml()
    assert nearly_flat(system, model).tolist() == [130, 131, 133, 138]
    move, energies = np.zeros((len(system), 3)), []
    move[131, 2] = 3e-6
    with ts.Simulation(system, model.replace("multipoles", tolerance=1e-10)) as sim:
        force = sim.state.forces[131, 2]
        for sign in (1, -1):
            sim.state.positions = system.positions + sign * move
            energies.append(sim.state.atom_energies)
    slope = (energies[0] - energies[1]).sum() / 6e-6
    assert abs(force + slope) < 0.01 * abs(case.arrays["forces"][131, 2] * FORCE + slope)


@pytest.mark.parametrize("mode", ["mutual", "direct", "extrapolated"])
def test_every_mode_with_and_without_the_solvent(mode):
    case = Case("amoeba_peptide20_gk")
    system, model = case.from_xml()
    if mode != "mutual":
        model = model.replace("multipoles", polarization=mode, tolerance=None, max_iterations=None)
    wet, dry = (case.entry["multipole_energy_variants"][f"{medium}_{mode}"] for medium in ("gk", "vacuum"))
    with ts.Simulation(system, model) as sim:
        energies = sim.state.energies
        assert energies["multipoles"] / ts.kJ_per_mol == pytest.approx(wet, rel=1e-6)
        solvation = sim.state.solvation_energy - energies["solvent_dispersion"]
        assert solvation / ts.kJ_per_mol == pytest.approx(wet - dry, rel=1e-6)


@pytest.mark.parametrize(("name", "force_field"), [(ALWAYS[0], "amoeba2018_gk"), (ALWAYS[1], "amoeba2018")])
def test_one_call_gives_the_same_model(name, force_field):
    case = Case(name)
    options = {"tolerance": 1e-4} if "pme" in name else {}
    system, model = ts.read_molecules(folder() / f"{case.entry['coordinates']}.gz", force_field=force_field, **options)
    assert not any(isinstance(part, ts.Constraints) for part in model)
    energy = ts.Simulation(system, model).state.potential_energy / ts.kJ_per_mol
    assert energy == pytest.approx(case.entry["total_energy"], rel=1e-5)
    assert "polarization='direct'" in repr(model.replace("multipoles", polarization="direct")["multipoles"])
