"""The magnetic terms against LAMMPS's SPIN package, sums made by hand, and their stated signs."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tests import peer
from tests.cases import GYROMAGNETIC, MU_B, G, all_pairs, free_atoms
from tisim.analysis.samples import directions
from tisim.scenarios.solids import canted, magnetic_alloy, warm_iron

# LAMMPS's own constants: ħ, μB in `zeeman`, and μ₀μB²/4π over the physical one.
HBAR, ZEEMAN_MU_B, DIPOLAR_EXCESS = 4.135667403e-3 / (2 * np.pi), 5.78901e-5, 5.3669 / 5.36815
ALLOY = magnetic_alloy().cut(~ts.select(species="Al"))
CUBE = np.array([(1, 1, 0), (-1, 1, 0), (0, 0, 1)])
STRENGTHS = {("Fe", "Fe"): 0.027, ("Fe", "Ni"): -0.011, ("Ni", "Ni"): 0.005}
CUTOFFS = {("Fe", "Fe"): 4.4, ("Fe", "Ni"): 3.4, ("Ni", "Ni"): 2.7}


def radial(a):
    return f"4*{a} * (r/1.8)^2 * (1 - 0.2*(r/1.8)^2) * exp(-(r/1.8)^2)"


def pair_style(name, coefficients):
    return f"pair_style spin/{name} 4.4\npair_coeff * * {coefficients}"


def precession(term):
    return f"fix field all precession/spin {term}\nfix_modify field energy yes"


# Each term, with what LAMMPS needs for it. It divides the axis of `dmi` by its square, so that one has unit length.
CENTRAL = [
    (
        ts.Exchange.bethe_slater(STRENGTHS, 0.2, 1.8, CUTOFFS, offset=True),
        "pair_style spin/exchange 4.4\n"
        + "\n".join(
            f"pair_coeff {types} exchange {CUTOFFS[pair]} {STRENGTHS[pair]} 0.2 1.8 offset yes"
            for types, pair in zip(("1 1", "1 2", "2 2"), STRENGTHS, strict=True)
        ),
    ),
    (
        ts.Biquadratic(radial("k"), 3.4, offset=True, k=0.008),
        pair_style("exchange/biquadratic", "biquadratic 3.4 0 0.2 1.8 0.008 0.2 1.8 offset yes"),
    ),
]
OTHERS = [
    (
        ts.Exchange.bethe_slater(0.02, 0.2, 1.8, 3.4, offset=False),
        pair_style("exchange", "exchange 3.4 0.02 0.2 1.8"),
    ),
    (ts.DMI("d", 3.4, normal=(0, 3, 4), d=0.002), pair_style("dmi", "dmi 3.4 0.002 0 0.6 0.8")),
    (
        ts.Neel(radial("g"), 3.4, quadrupole=radial("q"), g=0.004, q=0.003),
        pair_style("neel", "neel 3.4 0.004 0.2 1.8 0.003 0.2 1.8"),
    ),
    (ts.Anisotropy(0.003, axis=(1, 2, 3)), precession("anisotropy 0.003 1 2 3")),
    (ts.CubicAnisotropy(0.004, -0.009, axes=CUBE), precession("cubic -0.004 0.009 1 1 0 -1 1 0 0 0 1")),
    (ts.Zeeman((0, 18, 24)), precession(f"zeeman {30 * MU_B / (2 * ZEEMAN_MU_B)} 0 3 4")),
]
DIPOLAR = pair_style("dipole/cut", "4.4")


def from_lammps(system, commands):
    """The energy, the torques m × B in eV, the forces and the stress. Each `run` changes its Zeeman field."""
    engine, count, (x, y, z) = peer.lammps(), len(system), system.box.diagonal()
    engine.commands_string(f"""
        units metal
        atom_style spin
        atom_modify map array sort 0 0
        region box block 0 {x} 0 {y} 0 {z}
        create_box 2 box
        mass * 56""")
    places = (system.positions % (x, y, z)).ravel().tolist()
    engine.create_atoms(count, list(range(1, count + 1)), (system.types + 1).tolist(), places)
    spins = directions(system.moments)
    for k, numbers in enumerate(np.column_stack([np.linalg.norm(system.moments, axis=1), spins]).tolist()):
        engine.command(f"set atom {k + 1} spin/atom {' '.join(map(str, numbers))}")
    if "pair_style" not in commands:
        commands += "\npair_style zero 3\npair_coeff * *"
    engine.commands_string(f"""
        {commands}
        fix move all nve/spin lattice moving
        compute omega all property/atom fmx fmy fmz
        thermo_style custom pe press
        run 0""")
    stress = [engine.get_thermo(f"p{k}") for k in ("xx", "xy", "xz", "xy", "yy", "yz", "xz", "yz", "zz")]
    results = {
        "energy": engine.get_thermo("pe"),
        "torques": HBAR * np.cross(spins, engine.numpy.extract_compute("omega", 1, 2)[:count]),
        "forces": engine.numpy.extract_atom("f")[:count].copy(),
        "stress": -ts.bar * np.reshape(stress, (3, 3)),
    }
    engine.close()
    return results


def torques(state):
    return MU_B * np.cross(state.moments, state.magnetic_fields)


def test_exchange_in_an_alloy_and_biquadratic_exchange_are_those_of_lammps():
    state = ts.Simulation(ALLOY, ts.Model(*(term for term, _ in CENTRAL))).state
    expected = [from_lammps(ALLOY, commands) for _, commands in CENTRAL]
    assert_allclose(list(state.energies.values()), [one["energy"] for one in expected], rtol=1e-12)
    for name, found in (("torques", torques(state)), ("forces", state.forces)):
        assert_allclose(found, sum(one[name] for one in expected), atol=1e-10)
    assert_allclose(state.stress, sum(one["stress"] for one in expected), rtol=1e-6)


def test_the_other_energies_and_torques_are_those_of_lammps():
    state = ts.Simulation(ALLOY, ts.Model(*(term for term, _ in OTHERS))).state
    # As one type, since LAMMPS leaves the cutoff of `neel` unset for a pair of types in falling order.
    expected = [from_lammps(ALLOY.replace(species="Fe"), commands) for _, commands in OTHERS]
    assert_allclose(list(state.energies.values()), [one["energy"] for one in expected], rtol=1e-8)
    assert_allclose(torques(state), sum(one["torques"] for one in expected), atol=1e-9)


def test_dipoles_are_those_of_lammps_whose_virial_has_the_wrong_sign():
    state, expected = ts.Simulation(ALLOY, ts.Dipolar(4.4)).state, from_lammps(ALLOY, DIPOLAR)
    found = {"energy": state.potential_energy, "torques": torques(state), "forces": state.forces}
    for name, value in found.items():
        assert_allclose(value, expected[name] * DIPOLAR_EXCESS**-1, rtol=1e-5, atol=1e-12)
    assert state.pressure * state.volume / ts.units.GPA_PER_EV_A3 == pytest.approx(state.potential_energy)  # for r⁻³


def test_spin_transfer_turns_spins_as_in_lammps_and_a_field_for_each_atom_as_by_hand():
    system, rate, dt = canted(free_atoms(8), 2), 0.7, 1e-6
    turning = -from_lammps(system, precession(f"stt {rate} 0 0.6 0.8"))["torques"] / HBAR
    fields = np.random.default_rng(0).normal(0, 3, (8, 3))
    sim = ts.Simulation(system, ts.SpinTransfer((0, 3, 4), damping_like=rate / GYROMAGNETIC) + ts.Zeeman(fields))
    assert_allclose(sim.state.magnetic_fields, fields, rtol=1e-8)
    assert_allclose(sim.state.atom_energies, -MU_B * (system.moments * fields).sum(axis=1), rtol=1e-8)
    sim.run(ts.Dynamics(dt, move_atoms=False), 1)
    larmor = GYROMAGNETIC * np.cross(fields, system.moments)
    assert_allclose((sim.state.moments - system.moments) / dt - larmor, 2.2 * turning, atol=1e-5)


def test_two_spins_settle_each_convention_and_a_helix_the_hand_of_the_dmi():
    j, cosine = 0.01, 0.6
    pair = ts.System("Fe", [(0, 0, 0), (2.5, 0, 0)], 20, moments=[(0, 0, 2), (0, 2.4, 1.8)])
    weights = {"lammps": 1, "vampire": 1, "tb2j": 2, "spilady": 2 * 3 / G**2}
    cases = list(itertools.product(weights, (False, True)))
    model = ts.Model(*(ts.Exchange("j", 3, convention=name, offset=offset, j=j) for name, offset in cases))
    model += ts.DMI("d", 3, d=0.002)
    expected = [-weights[name] * j * (cosine - offset) for name, offset in cases]
    with ts.Simulation(pair, model) as sim:
        assert_allclose(list(sim.state.energies.values()), [*expected, 0.002 * 0.8])
    angles = 2 * np.pi * np.arange(8) / 8  # anticlockwise about z as z rises: right-handed
    moments = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    helix = ts.System("Fe", np.outer(np.arange(8), (0, 0, 2.5)), 20, moments=moments)
    assert ts.Simulation(helix, model).state.energies["dmi"] == pytest.approx(-8 * 0.002 * np.sin(angles[1]))


def test_ten_shells_from_either_file_give_the_sums_over_distances(tmp_path):
    a, reach = 2.8665, 2.65  # the tenth shell of bcc lies at 2.60 a, and the next at 2.83 a
    sites, strength = np.array([(0, 0, 0), (0.5, 0.5, 0.5)]), lambda r: 0.3 * np.cos(2 * r) / r**3
    tb2j, ucf = [], []
    for i, j, *offset in itertools.product(range(2), range(2), *[range(-3, 4)] * 3):
        d = a * (sites[j] + offset - sites[i])
        if 0 < (r := np.linalg.norm(d)) < reach * a:
            tb2j.append(f"Fe{i + 1} Fe{j + 1} {tuple(offset)} {strength(r) / 2 / ts.meV} {tuple(d.tolist())} {r}\n")
            ucf.append(f"{len(ucf)} {i} {j} {' '.join(map(str, offset))} {strength(r) * 1.602176634e-19}\n")
    (tmp_path / "exchange.out").write_text(
        f"Cell (Angstrom):\n{a} 0 0\n0 {a} 0\n0 0 {a}\nAtoms:\nFe1 0 0 0 8 2.2\nFe2 {a / 2} {a / 2} {a / 2} 8 2.2\n"
        f"Exchange:\n{''.join(tb2j)}"
    )
    (tmp_path / "iron.ucf").write_text(
        f"{a} {a} {a}\n1 0 0\n0 1 0\n0 0 1\n2\n0 0 0 0\n1 0.5 0.5 0.5\n{len(ucf)} isotropic\n{''.join(ucf)}"
    )
    for bonds in (
        ts.read_tb2j(tmp_path / "exchange.out"),
        ts.read_vampire(tmp_path / "iron.ucf", species="Fe", moments=2.2),
    ):
        magnet = canted(bonds.cell.repeat((4, 5, 6)).cut(~ts.select(indices=[17])), 0.7)
        i, j, d = all_pairs(magnet, reach * a)
        r, spins, fields = np.linalg.norm(d, axis=1), magnet.moments / 2.2, np.zeros((len(magnet), 3))
        np.add.at(fields, i, strength(r)[:, None] * spins[j])
        assert len(np.unique(r.round(6))) == 10
        with ts.Simulation(magnet, ts.BondExchange(bonds, magnet)) as sim:
            assert_allclose(sim.state.atom_energies, -(spins * fields).sum(axis=1) / 2, atol=1e-12)
            assert_allclose(torques(sim.state), np.cross(spins, fields), atol=1e-9)


def listed(reference, value=0.01):
    bonds = ts.BondExchange.bonds(ts.crystal("Fe", "bcc", a=2.8665), [(0, 0, (0, 0, 1), value)], convention="tb2j")
    return ts.BondExchange(bonds, reference)


def exchange(expression="j", cutoff=3, **options):
    return ts.Exchange(expression, cutoff, **{"convention": "lammps", "offset": False, "j": 0.01} | options)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: exchange(convention="uppasd"), "convention must be one of"),
        (lambda: exchange(offset="yes"), "offset must be"),
        (lambda: exchange(cutoff=-1), "cutoff must be positive"),
        (lambda: exchange(shift=True), "not an option of Exchange"),
        (lambda: exchange(j={("Fe", "Fe"): 0.01}), "Ni"),
        (lambda: ts.Exchange.bethe_slater(np.nan, 1, 1, 3, offset=True), "a must be"),
        (lambda: ts.Exchange.from_table(([2, 1], [0, 1]), convention="tb2j", offset=True), "table|distances"),
        (lambda: ts.Exchange.builtin("Co"), "must be one of"),
        (lambda: ts.Exchange.builtin("Fe"), "is for iron"),
        (lambda: ts.BondExchange([(0, 0, (1, 0, 0), 0.01)], ALLOY), "takes bonds"),
        (lambda: listed(warm_iron()), "does not fit"),
        (lambda: ts.Biquadratic("k", 3, offset=True, k=1, unused=2), "unused"),
        (lambda: ts.Biquadratic("k", 3, offset=True, k={("Fe", "Fe"): 1}), "Ni"),
        (lambda: ts.DMI("d", 3, normal=(0, 0, 0), d=1), "normal must not be zero"),
        (lambda: ts.DMI("d", 3, normal=(0, 1), d=1), "normal must have shape"),
        (lambda: ts.DMI("ex", 3, ex=1), "'ex' cannot name"),
        (lambda: ts.Neel("g", 3, quadrupole="q", g=1), "q"),
        (lambda: ts.Dipolar(0), "cutoff must be positive"),
        (lambda: ts.Anisotropy(1, axis=(0, 0, 0)), "axis must not be zero"),
        (lambda: ts.Anisotropy([1, 2], axis=(0, 0, 1)), "2 values of k"),
        (lambda: ts.Anisotropy({"Fe": 1}, axis=(0, 0, 1)), "no value for the species 'Ni'"),
        (lambda: ts.Anisotropy({("Fe", "Fe"): 1}, axis=(0, 0, 1)), "must be species"),
        (lambda: ts.Anisotropy(1, axis=(0, 0, 1), group="Fe"), "group must be a selection"),
        (lambda: ts.CubicAnisotropy(1, axes=[(1, 0, 0), (1, 1, 0), (0, 0, 1)]), "right angles"),
        (lambda: ts.CubicAnisotropy(np.inf), "k1 must be"),
        (lambda: ts.Landau("r", 1), "'r'"),
        (lambda: ts.Landau("-m*rho", 1, m=2), "'m' cannot name"),
        (lambda: ts.Landau.builtin("Fe"), "is for iron"),
        (lambda: ts.Zeeman(2.0), "must be a vector"),
        (lambda: ts.Zeeman((0, 0, np.nan)), "field must be"),
        (lambda: ts.Zeeman(np.ones((5, 3))), "5 values of field"),
        (lambda: ts.Zeeman((0, 0, "sz*t"), sz=2), "'sz' cannot name"),
        (lambda: ts.Zeeman((0, "x", ts.Ramp(0, 1, duration=1))), "write this one as a formula"),
        (lambda: ts.SpinTransfer((0, 0, 0), damping_like=1), "polarization must not be zero"),
        (lambda: ts.SpinTransfer((0, 0, 1), damping_like="x"), "'x'"),
        (lambda: ts.SpinPotential("k*x", k=1), "does not depend on the spin"),
        (lambda: ts.SpinPotential("sqrt(k)*sz", k=-1), "undefined"),
        (lambda: ts.SpinPairPotential("si_e", 3), "change places"),
        (lambda: ts.SpinPairPotential("exp(-r)", 3), "does not depend on the spins"),
        (lambda: ts.Model(*[ts.Dipolar(3)] * 99), r"can have \d+ terms, not 99"),
    ],
)
def test_bad_input_is_refused(make, cause):
    with pytest.raises(ts.InputError, match=cause):
        ts.Simulation(ALLOY, make())
