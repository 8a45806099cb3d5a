"""A model and a system for every term. A new term adds a row, which also tests its derivatives and its checkpoints."""

from collections.abc import Callable

import numpy as np

import tisim as ts
from tisim.scenarios import molecules, polarizable
from tisim.scenarios.solids import (
    ARGON,
    IRON,
    alloy,
    magnetic_alloy,
    polymer_melt,
    salt,
    squeezed_iron,
    unequal_moments,
    warm_argon,
    warm_iron,
)

EVERY_FUNCTION = (
    "exp(-a*r) + log(r)/sqrt(r) + sin(r)*cos(pi*r) + tan(r/9) + atan(r - 3) + sinh(r/5)/cosh(r/4) + tanh(3 - r)"
    " + erf(r - 3) + erfc(a*r) + abs(r - 2.7) + min(r, 2.9)*max(r, 4.1) + step(r - 4)*(r - 4)^2"
    " + r^-a + r**1.5 + r**3/50"
)


def tensor_bonds(system: ts.System) -> ts.BondExchange:
    cell, tensor = ts.crystal("Fe", "bcc", a=2.8665), np.arange(9).reshape(3, 3) * 1e-3
    bonds = [(0, 1, (0, 0, 0), tensor), (0, 0, (1, 0, 0), 0.01), (1, 0, (2, -1, 0), tensor.T**2)]
    return ts.BondExchange(ts.BondExchange.bonds(cell, bonds, convention="tb2j"), system, offset=True)


MAGNETIC_PAIRS = {("Fe", "Fe"): 0.002, ("Fe", "Ni"): -0.001, ("Ni", "Ni"): 0.0005}
SPIN_PAIRS = (
    ts.Exchange("j*exp(2.5 - r)", 4.4, convention="tb2j", offset=True, j=MAGNETIC_PAIRS)
    + ts.Exchange.from_table(lambda r: 1e-3 * np.cos(r), 3.5, convention="spilady", offset=False)
    + ts.Biquadratic("k/r", 3.5, offset=True, k=MAGNETIC_PAIRS)
    + ts.DMI("d/r", 3.5, d=0.003)
    + ts.DMI("d/r", 3.5, normal=(0, 1, 2), d=0.003)
    + ts.Neel("g/r", 3.5, quadrupole="q*r", g=0.003, q=0.0004)
    + ts.Dipolar(4.4)
    + ts.SpinPairPotential("c * mi*mj * si_e*sj_e * (six*sjx + ez^2) / r^2", 3.5, c=0.001)
)
DENSE_LANDAU = ts.Landau("-0.7 - k*rho", "0.3 + 0.02*rho^2", -0.008, k=0.1)
PAIRS = {("Al", "Al"): 3, ("Al", "Fe"): 5, ("Fe", "Fe"): 8}
GUPTA = ts.EAM.from_functions(
    "Cu",
    embedding="-sqrt(rho)",
    density="exp(-r) * (5 - r)^2",
    pair="900*exp(-3*r) * (5 - r)^2",
    cutoff=5,
    max_density=9,
)
ALLOY_EAM = ts.EAM.from_functions(
    ["Al", "Fe"],
    embedding={"Al": "-sqrt(rho)", "Fe": "0.01*rho^2 - 2*sqrt(rho)"},
    density={"Al": "exp(-r) * (5 - r)^2", "Fe": "exp(-r/2) * (5 - r)^3 / 9"},
    pair={pair: f"{100 * size}*exp(-3*r) * (5 - r)^2" for pair, size in PAIRS.items()},
    cutoff=5,
    max_density=20,
)
TERMS: dict[str, Callable[[], tuple[ts.Model | ts.Term, ts.System]]] = {
    "lennard_jones": lambda: (ARGON, warm_argon()),
    "eam alloy": lambda: (ALLOY_EAM, alloy()),
    "iron": lambda: (IRON, squeezed_iron()),
    "unequal moments in a field": lambda: (IRON + ts.Zeeman((3, -4, 12)), unequal_moments()),
    "pairs of spins": lambda: (SPIN_PAIRS, magnetic_alloy()),
    "single spins, and listed bonds": lambda: (
        IRON
        + DENSE_LANDAU
        + ts.Anisotropy(np.linspace(-0.1, 0.2, 128), axis=(1, 2, 3))
        + ts.CubicAnisotropy(0.2, {"Fe": -0.5}, axes=[(1, 1, 0), (-1, 1, 0), (0, 0, 1)])
        + ts.SpinTransfer((0, 1, 0), damping_like=50)
        + tensor_bonds(warm_iron()),
        unequal_moments(),
    ),
    "spins in outside fields": lambda: (
        ts.Zeeman(("b*z", 30, "40*cos(x + t)"), b=9, group=ts.select(indices=range(99)))
        + ts.SpinPotential("k * sx*sy * m^3 * sin(y)", k=0.002),
        unequal_moments(),
    ),
    "morse, force shifted": lambda: (ts.Morse(0.4, 1.4, 2.8, 6, shift="force"), alloy()),
    "buckingham, switched": lambda: (ts.Buckingham(900, 0.3, {**PAIRS, ("Al", "Al"): 20}, 6, switch=4), alloy()),
    "mie, mixed": lambda: (ts.Mie({"Al": 0.1, "Fe": 0.2}, 2.3, 6, shift=True, n=9.5, m=5, mixing="geometric"), alloy()),
    "several on one list": lambda: (
        ts.WCA(0.1, 2.6) + ts.Yukawa(PAIRS, 0.8, 5, shift=True) + ts.ZBL(4, switch=3) + ts.SoftHarmonic(2, 3.1),
        alloy(),
    ),
    "damped coulomb": lambda: (ts.DampedCoulomb(8), salt()),
    "every function": lambda: (ts.PairPotential(EVERY_FUNCTION, 5, shift=True, a=0.7), alloy()),
    "table": lambda: (ts.PairTable(lambda r: np.cos(2 * r) / r**3, 6, shift=True), alloy()),
    "eam from formulas": lambda: (GUPTA, warm_argon().replace(species="Cu")),
    "weighed chains": lambda: (
        ts.LennardJones(1, 0.9, 2.5, True)
        + ts.HarmonicBond(k=50, r0=0.9)
        + ts.FENE(k=30, r_max=1.5)
        + ts.Exclusions(lj=(0, 0.3, 0.5)),
        polymer_melt(),
    ),
    "force field": molecules.force_field,
    "multipoles in solvent": polarizable.in_solvent,
    "multipoles on a mesh": polarizable.in_a_box,
    "external": lambda: (
        ts.ExternalPotential("k*(x - 3)^2 + sin(y*z)", k=np.linspace(0, 1, 256), group=ts.select(indices=range(99)))
        + ts.ExternalForce((0.1, -0.2, 0.3))
        + ts.Wall("a/r**9", 5, point=(0, 0, -3), normal=(0, 0.1, 1), a=1e3),
        warm_argon(),
    ),
}
