"""Pair and bond potentials against LAMMPS and closed forms."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import tisim as ts
from tests import peer
from tests.cases import all_pairs
from tisim.kernels.stages import run_on_four, run_on_two
from tisim.scenarios.solids import IRON, mixed, polymer_melt, rattled, salt, warm_argon
from tisim.scenarios.terms import EVERY_FUNCTION


def alloy():
    return rattled(mixed(ts.crystal("Fe", "bcc", a=2.95, repeat=6), ["Al", "Fe"]))


def dimers(distances, species=("Ar", "Ar")):
    starts = 20.0 * np.column_stack(np.unravel_index(np.arange(len(distances)), (8, 8, 8)))
    positions = np.concatenate([starts, starts + np.outer(distances, (1, 0, 0))])
    return ts.System(np.repeat(species, len(distances)), positions, 160)


def energies_and_slopes(model, distances, **options):
    state = ts.Simulation(dimers(distances, **options), model).state
    return 2 * state.atom_energies[: len(distances)], state.forces[: len(distances), 0]


@pytest.mark.portable
def test_kob_andersen(double):
    pairs = [("A", "A"), ("A", "B"), ("B", "B")]
    epsilon, sigma = dict(zip(pairs, (1, 1.5, 0.5), strict=True)), dict(zip(pairs, (1, 0.8, 0.88), strict=True))
    model = ts.LennardJones(epsilon, sigma, {pair: 2.5 * sigma[pair] for pair in pairs}, shift=True)
    system = rattled(mixed(ts.ReducedUnits().crystal("fcc", density=1.2, repeat=6), list("AAAAB")), 0.06)
    commands = "pair_style lj/cut 2.5\npair_modify shift yes\n" + "\n".join(
        f"pair_coeff {types} {epsilon[pair]} {sigma[pair]} {2.5 * sigma[pair]}"
        for types, pair in zip(("1 1", "1 2", "2 2"), pairs, strict=True)
    )
    peer.assert_same_as_lammps(system, model, commands, double)


@pytest.mark.portable
def test_kremer_grest(double):
    commands = f"""pair_style lj/cut {2 ** (1 / 6)}\npair_modify shift yes\npair_coeff * * 1 1\nspecial_bonds fene
        bond_style fene\nbond_coeff 1 30 1.5 1 1\ncomm_modify cutoff 3"""
    peer.assert_same_as_lammps(polymer_melt(), ts.WCA(1, 1) + ts.FENE(k=30, r_max=1.5), commands, double, "full")


@pytest.mark.portable
def test_weighed_bonded_pairs(double):
    model = ts.LennardJones(1, 0.9, 2.5) + ts.HarmonicBond(k=100, r0=0.9) + ts.Exclusions(lj=(0, 0.3, 0.5))
    commands = """pair_style lj/cut 2.5\npair_coeff * * 1 0.9\nspecial_bonds lj 0 0.3 0.5
        bond_style harmonic\nbond_coeff 1 50 0.9"""
    peer.assert_same_as_lammps(polymer_melt(), model, commands, double, "full")


_MIXED = {"epsilon": {"Al": 0.1, "Fe": 0.3}, "sigma": {"Al": 2.5, "Fe": 2.2}, "cutoff": 6}
_LIKE_PAIRS = "lj/cut 6\npair_coeff 1 1 0.1 2.5\npair_coeff 2 2 0.3 2.2\npair_modify mix"
NAMED = {
    "morse": (ts.Morse(0.4, 1.4, 2.8, 6), "morse 6\npair_coeff * * 0.4 1.4 2.8"),
    "buckingham": (ts.Buckingham(900, 0.3, 20, 6), "buck 6\npair_coeff * * 900 0.3 20"),
    "mie": (ts.Mie(0.1, 2.3, 6, n=9.5, m=5), "mie/cut 6\npair_coeff * * 0.1 2.3 9.5 5"),
    "yukawa": (ts.Yukawa(3, 0.8, 6), "yukawa 0.8 6\npair_coeff * * 3"),
    "soft harmonic": (ts.SoftHarmonic(2, 3.0), f"harmonic/cut\npair_coeff * * {1 / 9} 3.0"),
    "force shift": (ts.LennardJones(0.1, 2.3, 6, "force"), "lj/smooth/linear 6\npair_coeff * * 0.1 2.3"),
    "lorentz-berthelot": (ts.LennardJones(**_MIXED, mixing="lorentz-berthelot"), f"{_LIKE_PAIRS} arithmetic"),
    "geometric": (ts.LennardJones(**_MIXED, mixing="geometric"), f"{_LIKE_PAIRS} geometric"),
}


@pytest.mark.parametrize("name", NAMED)
def test_named_potentials(name, double):
    peer.assert_same_as_lammps(alloy(), NAMED[name][0], f"pair_style {NAMED[name][1]}", double)


def test_the_tail_correction():
    expected = peer.lammps_results(alloy(), f"pair_style {_LIKE_PAIRS} arithmetic tail yes")
    state = ts.Simulation(alloy(), ts.LennardJones(**_MIXED, mixing="lorentz-berthelot", tail=True)).state
    assert state.potential_energy == pytest.approx(expected["potential_energy"], rel=1e-10)
    assert_allclose(state.stress, expected["stress"], rtol=3e-7, atol=1e-7)


def test_the_tail_of_a_switched_potential_makes_up_for_the_switch_too():
    lone = ts.System("Ar", [(0, 0, 0)], 30)
    energy = ts.Simulation(lone, ts.PairPotential("-1/r**6", 5, switch=4.999999, tail=True)).state.potential_energy
    assert energy == pytest.approx(-2 * math.pi / (3 * 5**3 * 30**3), rel=1e-6)
    wide = ts.Simulation(lone, ts.PairPotential("-1/r**6", 5, switch=3, tail=True)).state.potential_energy
    r = np.linspace(3, 5, 100_001)
    x = (r - 3) / 2
    missing = np.mean((10 * x**3 - 15 * x**4 + 6 * x**5) / r**4) * 2
    assert wide - energy == pytest.approx(-2 * math.pi * missing / 30**3, rel=1e-4)


@pytest.mark.portable
def test_damped_coulomb():
    """LAMMPS approximates erfc to 1e-7, and rounds Coulomb's constant."""
    expected = peer.lammps_results(salt(), "pair_style coul/dsf 0.25 8\npair_coeff * *", style="full")
    state = ts.Simulation(salt(), ts.DampedCoulomb(8, alpha=0.25)).state
    assert state.potential_energy == pytest.approx(expected["potential_energy"], rel=3e-6)
    assert_allclose(state.forces, expected["forces"], rtol=0, atol=1e-5)


def test_coulomb_has_weights_of_its_own():
    chain = ts.System(
        "C", np.outer(range(5), (1.5, 0, 0)), charges=[1, -1, 0.5, 2, -1], bonds=[(k, k + 1) for k in range(4)]
    )
    lj, coulomb = (0, 0, 0.5), (0, 0.2, 0.8)
    model = ts.PairPotential("1/r", 9) + ts.DampedCoulomb(9, alpha=0) + ts.Exclusions(lj=lj, coulomb=coulomb)
    sim = ts.Simulation(chain, model)
    i, j = np.triu_indices(5, 1)
    r, apart, q = 1.5 * (j - i), j - i - 1, chain.charges
    pairs = np.take([*coulomb, 1], apart) * q[i] * q[j] * (1 / r - 1 / 9 + (r - 9) / 81)
    assert sim.state.energies["pair_potential"] == pytest.approx((np.take([*lj, 1], apart) / r).sum())
    assert sim.state.energies["damped_coulomb"] == pytest.approx(14.399645 * (pairs.sum() - (q**2).sum() / 9))
    assert sorted(sim.pairs().j - sim.pairs().i) == [2, 2, 2, 3, 3, 4]


def test_zbl_has_the_forces_of_lammps_inside_its_switch():
    distances = np.linspace(0.3, 2.9, 20)
    commands = "pair_style zbl 3 4\npair_coeff 1 1 13 13\npair_coeff 1 2 13 26\npair_coeff 2 2 26 26"
    expected = peer.lammps_results(dimers(distances, ("Al", "Fe")), commands)["forces"][:20, 0]
    assert_allclose(energies_and_slopes(ts.ZBL(4), distances, species=("Al", "Fe"))[1], expected, rtol=1e-7)


@pytest.mark.portable
def test_every_function_of_a_formula(double):
    r, a = np.linspace(0.5, 4.9, 200), 0.7
    expected = (
        np.exp(-a * r) + np.log(r) / np.sqrt(r) + np.sin(r) * np.cos(np.pi * r) + np.tan(r / 9) + np.arctan(r - 3)
        + np.sinh(r / 5) / np.cosh(r / 4) + np.tanh(3 - r) + special.erf(r - 3) + special.erfc(a * r) + abs(r - 2.7)
        + np.minimum(r, 2.9) * np.maximum(r, 4.1) + (r > 4) * (r - 4) ** 2 + r**-a + r**1.5 + r**3 / 50
    )  # fmt: skip
    found = energies_and_slopes(ts.PairPotential(EVERY_FUNCTION, 5, a=a), r)[0]
    assert_allclose(found, expected, rtol=0, atol=1e-11 if double else 3e-5)


@pytest.mark.portable
@pytest.mark.parametrize(
    ("term", "distance", "energy", "slope"),
    [
        (ts.PairPotential("1/(1 + exp((r - 5)/0.01))", 6), 5, 0.5, -25),
        (ts.PairPotential("(s/r)^50 + sqrt((r - 2)^2)", 6.4, s=6), 6, 5, 1 - 50 / 6),
        (ts.LennardJones(0.025, 2000, 5000), 2000, 0, -24 * 0.025 / 2000),
    ],
)
def test_no_part_of_a_formula_leaves_the_range_of_a_float(term, distance, energy, slope):
    state = ts.Simulation(ts.System("Ar", [(0, 0, 0), (distance, 0, 0)]), term).state
    assert (state.potential_energy, state.forces[0, 0]) == pytest.approx((energy, slope), rel=1e-4, abs=1e-6)


def test_terms_can_be_pickled():
    system = alloy().replace(moments=(0, 0, 0), charges=np.resize([1, -2], 432))
    model = ts.LennardJones(**_MIXED, mixing="geometric") + ts.PairPotential("(qi - qj)^2/r", 4) + IRON["exchange"]
    copy = pickle.loads(pickle.dumps(model))
    assert ts.Simulation(system, copy).state.energies == ts.Simulation(system, model).state.energies


def test_new_parameters_compile_nothing():
    morse = ts.PairPotential("D*(exp(-2*a*(r-r0)) - 2*exp(-a*(r-r0)))", cutoff=6, D=0.01, a=1.4, r0=3.8)
    sim = ts.Simulation(warm_argon(), morse)
    sim.run(ts.Dynamics(ts.fs), 1)
    compiled = [len(kernel._primal.compiled_kernels) for kernel in (run_on_two, run_on_four)]
    sim.model = morse.replace(D=0.02, a=1.1, cutoff=6.5, shift=True)
    sim.run(ts.Dynamics(ts.fs), 1)
    assert [len(kernel._primal.compiled_kernels) for kernel in (run_on_two, run_on_four)] == compiled
    r = np.linalg.norm(all_pairs(sim.snapshot(), 6.5)[2], axis=1)
    u = [0.02 * (np.exp(-2.2 * (x - 3.8)) - 2 * np.exp(-1.1 * (x - 3.8))) for x in (r, 6.5)]
    assert sim.state.potential_energy == pytest.approx((u[0] - u[1]).sum() / 2)


def lennard_jones(r):
    return 4 * ((1 / r) ** 12 - (1 / r) ** 6)


def its_force(r):
    return 24 * (2 / r**13 - 1 / r**7)


GRID = np.linspace(0.8, 2.5, 2000)


@pytest.mark.portable
@pytest.mark.parametrize(
    "table",
    [lennard_jones, (GRID, lennard_jones(GRID)), (GRID, lennard_jones(GRID), its_force(GRID))],
    ids=["function", "energies", "forces too"],
)
def test_tables(table, double):
    r = np.linspace(0.9, 2.6, 100)
    energies, slopes = energies_and_slopes(ts.PairTable(table, 2.5), r)
    assert_allclose(energies, lennard_jones(r) * (r < 2.5), rtol=0, atol=1e-8 if double else 1e-4)
    assert_allclose(slopes, -its_force(r) * (r < 2.5), rtol=0, atol=1e-5 if double else 1e-3)


def test_a_table_file_of_lammps_for_each_species_pair(tmp_path):
    path, keywords, lammps = tmp_path / "morse.table", {}, peer.lammps()
    lammps.commands_string(
        "units metal\nregion box block 0 20 0 20 0 20\ncreate_box 2 box\nmass * 1\npair_style morse 7"
    )
    depths = {("Al", "Al"): 0.3, ("Al", "Fe"): 0.35, ("Fe", "Fe"): 0.4}
    types = dict(zip(depths, ("1 1", "1 2", "2 2"), strict=True))
    lammps.commands_list([f"pair_coeff {types[pair]} {depth} 1.4 2.8" for pair, depth in depths.items()])
    for pair in depths:
        keywords[pair] = "_".join(pair)
        lammps.command(f"pair_write {types[pair]} 2000 rsq 1.0 6.0 {path} {keywords[pair]}")
    forces = [
        ts.Simulation(alloy(), term).state.forces
        for term in (ts.PairTable.from_file(path, keywords), ts.Morse(depths, 1.4, 2.8, 6))
    ]
    assert_allclose(*forces, rtol=0, atol=1e-7)


def test_an_eam_from_formulas_functions_or_arrays():
    system, r_max = alloy(), 5.0
    i, j, d = all_pairs(system, r_max)
    r, strength = np.linalg.norm(d, axis=1), np.where(system.species == "Al", 1.0, 2.0)
    rho = np.bincount(i, strength[j] * np.exp(-r) * (r_max - r) ** 2)
    expected = -(strength * np.sqrt(rho)).sum() + (90 * np.exp(-3 * r) * (r_max - r) ** 2).sum() / 2
    grid = np.linspace(1, r_max, 500)
    term = ts.EAM.from_functions(
        ["Fe", "Al"],
        embedding={"Al": "-sqrt(rho)", "Fe": lambda rho: -2 * math.sqrt(rho)},
        density={"Al": (grid, np.exp(-grid) * (r_max - grid) ** 2), "Fe": "2*exp(-r)*(c - r)^2"},
        pair="90*exp(-3*r)*(c - r)^2",
        cutoff=r_max,
        max_density=30,
        c=r_max,
    )
    assert ts.Simulation(system, term).state.potential_energy == pytest.approx(expected, rel=1e-9)


@pytest.mark.portable
@pytest.mark.parametrize(
    ("model", "distance", "advice"),
    [
        (ts.FENE(k=30, r_max=1.5), 1.6, "shorter than r_max"),
        (ts.PairTable(lennard_jones, 2.5, start=0.8), 0.7, "start of its table"),
    ],
)
def test_a_pair_outside_the_domain_of_its_term_is_an_error(model, distance, advice):
    sim = ts.Simulation(dimers([1.0, distance]).replace(bonds=[(0, 2), (1, 3)]), model)
    with pytest.raises(ts.InstabilityError, match=advice) as caught:
        sim.run(ts.Dynamics(ts.fs), 1)
    assert (caught.value.atoms[0], caught.value.term) == (1, model.name)


@pytest.mark.parametrize(
    "box", [None, (3.0, 40, 40), [(30, 0, 0), (14, 3, 0), (0, 0, 30)], [(30, 0, 0), (0, 25, 0), (0, 87, 26)]]
)
def test_a_bond_joins_nearest_images_at_any_length(box):
    system = ts.System("C", [(0, 0, 0), (1.0, 1.0, 14 if box else 500)], box, bonds=[(0, 1)])
    i, j, d = all_pairs(system, 15 if box else 501)
    shortest = np.linalg.norm(d[i != j], axis=1).min()
    assert ts.Simulation(system, ts.HarmonicBond(k=2, r0=1)).state.potential_energy == pytest.approx(
        (shortest - 1) ** 2
    )


def test_a_bond_with_plain_numbers_joins_unlike_species():
    water = ts.System(["O", "H", "H"], [(0, 0, 0), (1.5, 0, 0), (0, 2, 0)], bonds=[(0, 1), (0, 2)])
    assert ts.Simulation(water, ts.HarmonicBond(k=2, r0=1)).state.potential_energy == pytest.approx(0.5**2 + 1)


@pytest.mark.quick
def test_reduced_units_hold_for_a_switch_and_a_basis():
    lj = ts.ReducedUnits(sigma=2.0)
    assert lj.lennard_jones(2.5, switch=2.25).switch == 4.5
    system = lj.crystal("sc", density=0.8, basis=[(0, 0, 0), (0.5, 0.5, 0)], repeat=2)
    assert len(system) * 2.0**3 / system.volume == pytest.approx(0.8)


def test_reduced_units_do_not_depend_on_the_material():
    logs = []
    for lj in (ts.ReducedUnits(), ts.ReducedUnits(epsilon=0.0104, sigma=3.4, mass=39.95)):
        with ts.Simulation(lj.crystal("fcc", density=0.8442, repeat=4), lj.lennard_jones(2.5), seed=1) as sim:
            sim.draw_velocities(lj.temperature(1.44))
            logs.append(lj.reduce(sim.run(lj.dynamics(0.005, temperature=1.0), 20)))
    assert logs[0]["potential_energy"][0] / 256 == pytest.approx(-6.773368, abs=1e-6)
    assert (logs[0]["temperature"][0], logs[0]["density"][0], logs[0]["time"][-1]) == pytest.approx((1.44, 0.8442, 0.1))
    for name, column in logs[0].items():
        assert_allclose(logs[1][name], column, rtol=1e-9)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ts.PairPotential("a/r", 5, a=1, b=2), "b= is not an option"),
        (lambda: ts.PairPotential("qi/r", 5), "change places"),
        (lambda: ts.LennardJones(1, 1, 2.5, shift=True, tail=True), "shift does not combine with tail"),
        (lambda: ts.LennardJones(1, 1, 2.5, switch=3), "below the cutoff"),
        (lambda: ts.LennardJones(1, 1, 2.5, mixing="average"), "mixing"),
        (lambda: ts.LennardJones(1, 1, 2.5, tale=True), "tale= is not an option"),
        (lambda: ts.Simulation(alloy(), ts.PairPotential("1/r**3", 5, tail=True)), "faster than 1/r³"),
        (lambda: ts.Simulation(alloy(), ts.Mie(1, 1, 3, n=6, m=6)), "not finite"),
        (lambda: ts.Simulation(alloy(), ts.FENE(k=1, r_max=2)), "has none"),
        (lambda: ts.Simulation(polymer_melt(), ts.ZBL(3)), "names no element"),
        (lambda: ts.PairTable(lambda r: (1, 2), 5), "finite number"),
        (lambda: ts.PairTable({}, 5), "empty"),
        (lambda: ts.Simulation(polymer_melt(), ts.WCA(1, 1) + ts.Exclusions(coulomb=(0, 0, 0))), "weighs no term"),
        (lambda: ts.PairTable(lennard_jones), "needs a cutoff"),
        (lambda: ts.PairTable((GRID, lennard_jones(GRID)), 3), "covers 0.8 to 2.5"),
        (lambda: ts.PairTable((GRID, lennard_jones(GRID), -its_force(GRID))), "check their sign"),
        (lambda: ts.EAM.from_functions("Cu", embedding="rho", density="r", pair="r", cutoff=5), "max_density"),
        (lambda: ts.ReducedUnits().dynamics(friction=2), "friction has no effect"),
        (lambda: ts.ReducedUnits().crystal("hcp", density=1, c=2), "c does not combine with density"),
    ],
)
def test_bad_potentials_are_refused(make, cause):
    with pytest.raises(ts.InputError, match=cause):
        make()
