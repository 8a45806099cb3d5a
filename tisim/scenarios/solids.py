"""Small solids and melts, and their usual models."""

import numpy as np

import tisim as ts
from tisim.checks import Floats

SHEAR = np.array([[1.01, 0, 0], [0.06, 0.98, 0], [-0.04, 0.05, 1.0]])
IRON = ts.EAM.builtin("Fe") + ts.Exchange.builtin("Fe")
LONG_IRON = IRON + ts.Landau.builtin("Fe")
ARGON = ts.LennardJones(0.0104, 3.4, 7.5, shift=True)
HEAT = ts.Dynamics(1 * ts.fs, ts.Langevin(900, friction=10), ts.SpinLangevin(900, alpha=0.1))


def rattled(system: ts.System, width: float = 0.08, seed: int = 0) -> ts.System:
    return system.replace(positions=system.positions + np.random.default_rng(seed).normal(0, width, (len(system), 3)))


def strained(system: ts.System, matrix: Floats) -> ts.System:
    return system.replace(positions=system.positions @ matrix, box=np.asarray(system.box) @ matrix)


def moving(system: ts.System, speed: float = 3.0, seed: int = 1) -> ts.System:
    return system.replace(velocities=np.random.default_rng(seed).normal(0, speed, (len(system), 3)))


def canted(system: ts.System, width: float = 0.3, seed: int = 2) -> ts.System:
    directions = np.random.default_rng(seed).normal((0, 0, 1), width, (len(system), 3))
    return system.replace(moments=2.2 * directions / np.linalg.norm(directions, axis=1, keepdims=True))


def mixed(system: ts.System, labels: list[str], seed: int = 3) -> ts.System:
    return system.replace(species=np.random.default_rng(seed).choice(labels, len(system)))


def warm_iron(repeat: int = 4) -> ts.System:
    return canted(moving(rattled(ts.crystal("Fe", "bcc", a=2.8665, repeat=repeat), 0.05)))


def warm_argon(repeat: int = 4) -> ts.System:
    return moving(rattled(ts.crystal("Ar", "fcc", a=5.3, repeat=repeat)), 1.5)


def polymer_melt(side: int = 8, chain: int = 16) -> ts.System:
    """Chains that snake through a rattled cubic lattice of spacing 1."""
    x, y, z = np.unravel_index(np.arange(side**3), (side,) * 3)
    sites = np.column_stack([x, y, np.where(y % 2, side - 1 - z, z)]) + 0.25
    starts = np.flatnonzero((np.arange(side**3) + 1) % chain)
    bonds, molecules = np.column_stack([starts, starts + 1]), np.arange(side**3) // chain
    return rattled(ts.System("A", sites, side, masses=1.0, bonds=bonds, molecules=molecules), 0.04)


def salt() -> ts.System:
    system = rattled(ts.crystal(["Cs", "Cl"], "B2", a=4.12, repeat=5), 0.15)
    return system.replace(charges=np.where(system.species == "Cs", 1.0, -1.0))


def squeezed_iron() -> ts.System:
    """One pair in the ZBL core, and one in the joint."""
    system = warm_iron()
    positions = system.positions.copy()
    positions[1], positions[41] = positions[0] + (0.9, 0.8, 0.9), positions[40] + (1.1, 1.1, 1.1)
    return system.replace(positions=positions)


def unequal_moments() -> ts.System:
    system = warm_iron()
    return system.replace(moments=system.moments * np.resize([1, 0.4, 0, 1.3], len(system))[:, None])


def alloy(a: float = 2.95) -> ts.System:
    return rattled(mixed(ts.crystal("Fe", "bcc", a=a, repeat=6), ["Al", "Fe"]))


def magnetic_alloy() -> ts.System:
    """Two magnetic species with random moments, after one without."""
    system = rattled(mixed(ts.crystal("Fe", "bcc", a=2.9, repeat=4), ["Al", "Fe", "Ni"]))
    lengths = np.array([0, 6.0, 3.0])[system.types, None]
    return system.replace(moments=lengths * np.random.default_rng(4).normal((0, 0, 0.5), 0.6, (len(system), 3)))
