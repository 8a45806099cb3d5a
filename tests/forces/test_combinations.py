"""Each pair of a model's features works, or is refused by name."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tests.cases import all_pairs
from tisim.scenarios.solids import IRON, canted, magnetic_alloy, warm_iron

COUNT = 128
CHAIN = np.column_stack([np.arange(5), np.arange(1, 6)])
BOX = magnetic_alloy().replace(charges=np.resize([0.1, -0.1], COUNT), bonds=CHAIN, molecules=np.arange(COUNT) // 2)
SLAB, CLUSTER = BOX.replace(periodic=(True, True, False)), BOX.replace(periodic=False)
MAGNET = warm_iron().replace(bonds=CHAIN)
NICKEL, ALUMINIUM = ts.select(species="Ni"), ts.select(species="Al")
TYPES, DIPOLES = np.zeros(COUNT), np.tile([0.05, 0, 0.02], (COUNT, 1))
CORNERS = ts.BondExchange.bonds(
    ts.crystal("Fe", "bcc", a=2.8665),
    [(1, 0, offset, 0.02) for offset in np.ndindex(2, 2, 2)],
    convention="lammps",
)

# A maker, and valid arguments for it.
MAKERS = {
    "LennardJones": (ts.LennardJones, {"epsilon": 0.01, "sigma": 2, "cutoff": 5, "switch": 4}),
    "Mie": (ts.Mie, {"epsilon": 0.01, "sigma": 2, "cutoff": 5, "n": 9, "m": 6}),
    "WCA": (ts.WCA, {"epsilon": 1, "sigma": 2}),
    "SoftHarmonic": (ts.SoftHarmonic, {"epsilon": 1, "sigma": 2}),
    "Morse": (ts.Morse, {"depth": 1, "alpha": 1, "r0": 2, "cutoff": 5}),
    "Buckingham": (ts.Buckingham, {"a": 1, "rho": 1, "c": 1, "cutoff": 5}),
    "Yukawa": (ts.Yukawa, {"a": 1, "kappa": 1, "cutoff": 5}),
    "ZBL": (ts.ZBL, {"cutoff": 3}),
    "DampedCoulomb": (ts.DampedCoulomb, {"cutoff": 5, "alpha": 0.2}),
    "PairPotential": (ts.PairPotential, {"expression": "a/r", "cutoff": 5, "a": 1}),
    "PairTable": (ts.PairTable, {"table": [[1, 2, 3, 4], [4, 2, 1, 0]], "cutoff": 4, "start": 1}),
    "HarmonicBond": (ts.HarmonicBond, {"k": 1, "r0": 1}),
    "FENE": (ts.FENE, {"k": 1, "r_max": 9}),
    "EAM": (
        ts.EAM.from_functions,
        {"elements": "Fe", "embedding": "rho", "density": "a", "pair": "r", "cutoff": 4, "max_density": 9, "a": 1},
    ),
    "Exchange": (ts.Exchange, {"expression": "j", "cutoff": 3, "convention": "tb2j", "offset": True, "j": 1}),
    "Biquadratic": (ts.Biquadratic, {"expression": "k", "cutoff": 3, "offset": True, "k": 1}),
    "DMI": (ts.DMI, {"expression": "d", "cutoff": 3, "normal": [0, 0, 1], "d": 1}),
    "Neel": (ts.Neel, {"expression": "g", "cutoff": 3, "g": 1}),
    "Dipolar": (ts.Dipolar, {"cutoff": 3}),
    "SpinPairPotential": (ts.SpinPairPotential, {"expression": "k*si_sj", "cutoff": 3, "k": 1}),
    "SpinPotential": (ts.SpinPotential, {"expression": "k*sz", "k": 1}),
    "Anisotropy": (ts.Anisotropy, {"k": 1, "axis": [0, 0, 1]}),
    "CubicAnisotropy": (ts.CubicAnisotropy, {"k1": 1, "k2": 1, "axes": np.eye(3)}),
    "Landau": (ts.Landau, {"a": -1, "b": 1, "c": 0, "d": 0}),
    "Zeeman": (ts.Zeeman, {"field": [0, 0, 1]}),
    "SpinTransfer": (ts.SpinTransfer, {"polarization": [0, 0, 1], "damping_like": 1, "field_like": 1}),
    "ExternalForce": (ts.ExternalForce, {"force": [0, 0, 1]}),
    "ExternalPotential": (ts.ExternalPotential, {"expression": "k*x", "k": 1}),
    "Wall": (ts.Wall, {"expression": "k*r", "cutoff": 1, "point": [0, 0, 0], "normal": [0, 0, 1], "speed": 1, "k": 1}),
    "Restraint": (ts.Restraint, {"reference": BOX, "k": 1, "slack": 1}),
    "DistanceRestraint": (ts.DistanceRestraint, {"atoms": CHAIN, "k": 1, "r0": 1, "slack": 1}),
    "Bonds": (ts.Bonds, {"atoms": CHAIN, "k": np.ones(5), "r0": 1}),
    "Impropers": (ts.Impropers, {"atoms": [[0, 1, 2, 3]], "k": 1, "phi0": 1}),
    "RyckaertBellemans": (ts.RyckaertBellemans, {"atoms": [[0, 1, 2, 3]], "coefficients": np.ones(6)}),
    "CMAP": (ts.CMAP, {"atoms": [np.arange(8)], "maps": np.ones((1, 4, 4)), "which": 0}),
    "TorsionTorsions": (ts.TorsionTorsions, {"atoms": [np.arange(5)], "maps": np.ones((1, 3, 3, 4)), "chiral": [5]}),
    "PME": (ts.Coulomb, {"cutoff": 5, "tolerance": 1e-3, "beta": 0.5, "order": 4}),
    "reaction field": (ts.Coulomb, {"cutoff": 5, "method": "reaction-field", "dielectric": 9}),
    "TypedLennardJones": (ts.TypedLennardJones, {"types": TYPES, "a": [[9]], "b": [[1]], "cutoff": 5, "switch": 4}),
    "Multipoles": (
        ts.Multipoles,
        {"dipoles": DIPOLES, "polarizabilities": 0.5, "thole": 0.39, "tolerance": 1e-9, "cutoff": 5, "beta": 0.7},
    ),
    "BufferedVanDerWaals": (
        ts.BufferedVanDerWaals,
        {"types": TYPES, "sizes": [[2.6]], "depths": [[0.01]], "cutoff": 5, "scales": 1},
    ),
    "Kirkwood": (ts.Kirkwood, {"radii": [1], "scales": 1, "tanh": [1, 1, 1], "dielectric": 9, "cavity": 1, "probe": 1}),
    "SolventDispersion": (
        ts.SolventDispersion,
        {"radii": np.ones(COUNT), "depths": 1, "oxygen": [1, 1], "density": 1, "offset": 1, "overlap": 1},
    ),
    "Exclusions": (ts.Exclusions, {"pairs": CHAIN, "lj": [0, 0, 1], "coulomb": [0, 0, 1]}),
    "Constraints": (ts.Constraints, {"pairs": CHAIN, "lengths": 1}),
    "VirtualSites": (ts.VirtualSites.average, {"sites": [0], "parents": [[1, 2]], "weights": [0.5, 0.5]}),
}
WEIGHTS, BY_NAME = ts.Exclusions(lj=(0, 0, 0.5), coulomb=(0, 0, 0.5)), ts.Exclusions(pairs=[(0, 1)])


def made(name, /, **changes):
    maker, arguments = MAKERS[name]
    return maker(**arguments | changes)


def in_vacuum():
    return made("Multipoles", cutoff=None, beta=None)


@pytest.mark.quick
@pytest.mark.parametrize("name", MAKERS)
def test_nan_is_refused_in_every_argument(name):
    made(name)
    for argument, value in MAKERS[name][1].items():
        if not isinstance(value, str | ts.System):
            with pytest.raises(ts.InputError, match=rf"\b{argument}\b.*(nan|finite)"):
                made(name, **{argument: np.full(np.shape(value), np.nan).tolist()})


@pytest.mark.quick
@pytest.mark.parametrize("name", [name for name in MAKERS if name != "Kirkwood"])
def test_a_group_is_kept_or_refused(name):
    try:
        assert made(name, group=NICKEL).group is NICKEL
    except (ts.InputError, TypeError) as error:
        assert "group= is not an option" in str(error) or "unexpected keyword argument 'group'" in str(error)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("name", "argument"),
    [
        *((name, "cutoff") for name in ("LennardJones", "ZBL", "PairTable", "Exchange", "Dipolar")),
        *((name, "k") for name in ("HarmonicBond", "FENE", "Biquadratic", "SpinPairPotential")),
        ("LennardJones", "switch"),
        ("WCA", "sigma"),
        ("PairPotential", "a"),
        ("Exchange", "j"),
        ("DMI", "d"),
    ],
)
def test_a_missing_species_pair_is_named(name, argument):
    term = made(name, **{argument: {("Fe", "Fe"): MAKERS[name][1][argument]}})
    with pytest.raises(ts.InputError, match=rf"{name}.* has no value for the species pair .*'Ni'"):
        ts.Simulation(BOX, term)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("system", "make", "cause"),
    [
        # Exclusions
        (MAGNET, lambda: made("EAM") + WEIGHTS, "eam term cannot weigh"),
        (BOX, lambda: made("Exchange") + made("Morse") + WEIGHTS, "exchange term cannot weigh"),
        (BOX, lambda: made("DMI") + WEIGHTS, "dmi term cannot weigh"),
        (MAGNET, lambda: ts.BondExchange(CORNERS, MAGNET) + made("Morse") + WEIGHTS, "exchange term cannot weigh"),
        (BOX, lambda: made("PME") + ts.Exclusions(lj=(0, 0, 0)), r"Exclusions\(lj=...\) weighs no term"),
        (BOX, lambda: made("Morse") + WEIGHTS + ts.Exclusions(lj=(0, 0, 0)), "disagree on lj"),
        (BOX, lambda: made("Bonds") + made("HarmonicBond") + made("Zeeman") + BY_NAME, "act on pair terms"),
        (BOX, lambda: made("PME") + ts.Exclusions(species=[("Fe", "Ni")]), "mesh holds every pair"),
        (BOX, lambda: made("PME") + ts.Exclusions(groups=[(NICKEL, ALUMINIUM)]), "mesh holds every pair"),
        (BOX, lambda: made("PME") + ts.Exclusions(molecules=True), "mesh holds every pair"),
        (BOX, lambda: made("PME", cutoff=7) + BY_NAME, "half the box"),
        (BOX, lambda: made("Multipoles") + BY_NAME, "multipoles term scales its bonded pairs"),
        (BOX, lambda: made("BufferedVanDerWaals") + made("Morse") + BY_NAME, "van_der_waals term scales"),
        (CLUSTER, lambda: made("SolventDispersion") + BY_NAME, "solvent_dispersion term scales"),
        (BOX, lambda: made("LennardJones", tail=True) + ts.Exclusions(species=[("Fe", "Ni")]), "would count pairs"),
        (BOX, lambda: made("TypedLennardJones", tail=True) + ts.Exclusions(groups=[(NICKEL,) * 2]), "would count"),
        (BOX, lambda: ts.Exclusions(molecules=ts.Sphere((0, 0, 0), 3, follow=True)), "follow=True"),
        # Two terms
        (MAGNET, lambda: made("EAM") + IRON, "only one EAM"),
        (BOX, lambda: made("PME") + made("PME"), "mesh or multipoles, not coulomb and coulomb_2"),
        (BOX, lambda: made("Multipoles") + made("PME"), "not multipoles and coulomb"),
        (CLUSTER, lambda: in_vacuum() + in_vacuum(), "not multipoles and multipoles_2"),
        (BOX, lambda: made("Multipoles") + made("Zeeman"), "do not combine with magnetic terms"),
        (BOX, lambda: made("Bonds") + made("Bonds") + made("Bonds", name="bonds_2"), "would be called 'bonds_2'"),
        # The box
        (SLAB, lambda: made("LennardJones", tail=True), "tail correction of lennard_jones needs a box"),
        (SLAB, lambda: made("TypedLennardJones", tail=True), "tail correction of lennard_jones needs a box"),
        (SLAB, lambda: made("BufferedVanDerWaals", tail=True), "tail correction of van_der_waals needs a box"),
        (SLAB, lambda: made("PME"), "PME needs a box"),
        (SLAB, lambda: made("Multipoles"), "PME needs a box"),
        (SLAB, in_vacuum, "multipoles term has no cutoff"),
        (SLAB, lambda: made("SolventDispersion"), "solvent_dispersion term has no cutoff"),
        (SLAB, lambda: ts.Coulomb(None), "coulomb term has no cutoff"),
        # Species and parameters
        (BOX, lambda: made("EAM"), "no functions for the species 'Al'"),
        (
            MAGNET.replace(species=["M"] + ["Fe"] * 127, masses=[0] + [56] * 127),
            lambda: IRON + made("VirtualSites"),
            "'M'",
        ),
        (BOX, lambda: made("Landau", b={"Fe": 1}), "Landau's b has no value for the species 'Ni'"),
        (BOX, lambda: made("Wall", expression="z*r + k", z=2), "'z' cannot name a parameter of a Wall"),
        (BOX, lambda: with_nbfix({(0, 1): (2, -0.01)}), r"for \(0, 1\) cannot be negative"),
        (BOX, lambda: with_nbfix({(0, 1): (2, 0.01), (1, 0): (3, 0.01)}), "the same pair"),
    ],
)
def test_what_cannot_work_together_is_refused(system, make, cause):
    with pytest.raises(ts.InputError, match=cause):
        ts.Simulation(system, make())


def with_nbfix(nbfix):
    return ts.TypedLennardJones.from_parameters(TYPES, 5, sigma=[2, 2], epsilon=[1, 1], nbfix=nbfix)


@pytest.mark.quick
def test_a_name_means_one_term_though_it_was_added_twice():
    wall, field = made("Wall"), ts.Zeeman((0, 0, 1))
    model = field + wall + field
    assert [term.field[2] for term in (model.replace("zeeman_2", field=(0, 0, 5)) - wall).terms] == [1, 5]
    assert (model - "zeeman_2").names == ("zeeman", "wall")


@pytest.mark.quick
def test_exclusions_from_iterators_can_be_made_again():
    exclusions = ts.Exclusions(pairs=zip((0, 2), (1, 3), strict=True), species=iter([("Fe", "Ni")]))
    for again in (exclusions.replace(lj=(0, 0, 0)), pickle.loads(pickle.dumps(exclusions))):
        assert (again.pairs.tolist(), again.species) == ([[0, 1], [2, 3]], (("Fe", "Ni"),))


@pytest.mark.full
def test_exclusions_take_out_listed_bonds():
    crystal = canted(ts.crystal("Fe", "bcc", a=2.8665, repeat=4), 0.7)
    listed, index = ts.BondExchange(CORNERS, crystal), np.arange(COUNT)
    system = crystal.replace(species=np.where(index % 5, "Fe", "Co"), molecules=index // 16)
    first, second, bundled = index < 40, index % 3 == 0, index >= 96
    exclusions = ts.Exclusions(
        pairs=[(51, 50)],
        species=[("Co", "Co")],
        groups=[(ts.select(mask=first), ts.select(mask=second))],
        molecules=ts.select(mask=bundled),
    )
    i, j, _ = all_pairs(system, 2.6)
    causes = [
        np.isin(i, (50, 51)) & np.isin(j, (50, 51)),
        (i % 5 == 0) & (j % 5 == 0),
        (first[i] & second[j]) | (second[i] & first[j]),
        bundled[i] & bundled[j] & (i // 16 == j // 16),
    ]
    assert all(cause.any() for cause in causes)
    bonds = -0.02 * (system.moments[i] * system.moments[j]).sum(axis=1) / 2.2**2 * ~np.any(causes, axis=0)
    assert_allclose(
        ts.Simulation(system, listed + exclusions).state.atom_energies, np.bincount(i, bonds) / 2, atol=1e-12
    )


def rigged(system):
    """One atom becomes a virtual site amid its eight neighbours, and two others are constrained."""
    parents = np.argsort(np.linalg.norm(system.positions - system.positions[43], axis=1))[1:9]
    system = system.replace(masses=np.where(np.arange(COUNT) == 43, 0, 55.8), velocities=(0, 0, 0))
    length = np.linalg.norm(system.positions[1] - system.positions[0])
    return system, ts.VirtualSites.average([43], [parents], np.full(8, 1 / 8)) + ts.Constraints([(0, 1)], length)


def iron_on_a_mesh():
    system, rigging = rigged(warm_iron().replace(charges=BOX.charges))
    return system, IRON, made("PME", beta=0.7, tolerance=1e-4) + made("BufferedVanDerWaals"), rigging


def iron_with_dipoles():
    system = warm_iron().replace(charges=BOX.charges, periodic=False)
    return system, IRON + ts.Restraint(system, k=1) + made("DampedCoulomb"), in_vacuum(), ts.Model()


def dipoles_on_a_mesh():
    system = warm_iron().replace(charges=BOX.charges)
    return system, IRON["eam"] + made("TypedLennardJones"), made("Multipoles", grid=32), ts.Model()


@pytest.mark.full
@pytest.mark.parametrize("case", [iron_on_a_mesh, iron_with_dipoles, dipoles_on_a_mesh])
def test_terms_of_different_families_add_up_and_keep_the_energy(case):
    system, first, second, rigging = case()
    with ts.Simulation(system, first + second + rigging) as sim:
        log = sim.run(ts.Dynamics(0.25 * ts.fs), 80, every=20)
        system, energies, forces = sim.snapshot(), sim.state.energies, sim.state.forces
    assert np.ptp(log["total_energy"]) < 1e-3 * np.ptp(log["kinetic_energy"])
    apart = [ts.Simulation(system.replace(masses=55.8), model).state for model in (first, second)]
    assert energies == pytest.approx(apart[0].energies | apart[1].energies, rel=1e-8)
    if not list(rigging):
        assert_allclose(forces, apart[0].forces + apart[1].forces, rtol=0, atol=1e-7)
