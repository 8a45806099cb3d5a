"""A made-up chain in water, with fixed charges."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

import tisim as ts
from tisim.scenarios.solids import rattled
from tisim.system.arguments import Integers

LEG, BASE = (10 * float(np.float32(nm)) for nm in (0.09572, 0.15139))  # OpenMM rounds them so for SETTLE
ANGLE = 2 * np.arcsin(BASE / 2 / LEG)
CUTOFF, BETA, GRID = 7.0, 0.4, (20, 17, 23)
# For O, H and two kinds of chain atom.
SIGMA, EPSILON = np.array([3.15061, 1.0, 3.0, 2.6]), np.array([0.6364, 0.0, 0.4, 0.2]) * ts.kJ_per_mol
CHAIN = 9


def waters(side: int = 6, spacing: float = 3.107, seed: int = 0) -> ts.System:
    """TIP3P on a lattice, turned at random."""
    centres = spacing * (np.indices((side,) * 3).reshape(3, -1).T + 0.5)
    shape = LEG * np.array([[0, 0, 0], [1, 0, 0], [np.cos(ANGLE), np.sin(ANGLE), 0]])
    turns = Rotation.random(len(centres), random_state=seed).as_matrix()
    positions = (centres[:, None] + shape @ turns).reshape(-1, 3)
    oxygens = 3 * np.arange(len(centres))[:, None, None]
    return ts.System(
        ["O", "H", "H"] * len(centres),
        positions,
        side * spacing,
        charges=np.tile([-0.834, 0.417, 0.417], len(centres)),
        bonds=(oxygens + np.array([[0, 1], [0, 2]])).reshape(-1, 2),
    )


def rigid_water(system: ts.System) -> ts.Constraints:
    oxygens = np.flatnonzero(system.species == "O")
    pairs = oxygens[:, None, None] + np.array([[0, 1], [0, 2], [1, 2]])
    return ts.Constraints(pairs.reshape(-1, 2), np.tile([LEG, LEG, BASE], len(oxygens)))


def solution() -> ts.System:
    """A charged chain in a channel through water. It comes first."""
    water = waters()
    oxygens = np.repeat(water.positions[::3], 3, axis=0)
    water = water.cut(ts.select(mask=np.linalg.norm(oxygens[:, 1:] - 7.8, axis=1) > 1))
    turns = 2.2 * np.arange(CHAIN) + 0.1 * np.arange(CHAIN) ** 2 % 1
    positions = np.column_stack([12 + 1.25 * np.arange(CHAIN), 7.8 + 0.45 * np.cos(turns), 7.8 + 0.45 * np.sin(turns)])
    charges = np.resize([0.3, -0.2, 0.1], CHAIN)
    chain = ts.System(["C", "N"] * 4 + ["C"], positions, water.box, charges=charges, bonds=along_chain(2))
    return chain.join(water)


def along_chain(size: int) -> Integers:
    return np.arange(CHAIN - size + 1)[:, None] + np.arange(size)


def types_of(system: ts.System) -> Integers:
    return np.array([{"O": 0, "H": 1, "C": 2, "N": 3, "M": 1}[label] for label in system.species])


def lennard_jones(system: ts.System, cutoff: float | None = CUTOFF, **options: Any) -> ts.TypedLennardJones:
    return ts.TypedLennardJones.from_parameters(types_of(system), cutoff, sigma=SIGMA, epsilon=EPSILON, **options)


def solution_model(system: ts.System) -> ts.Model:
    """For dynamics."""
    lengths = np.linalg.norm(np.diff(system.positions[:CHAIN], axis=0), axis=1)
    return (
        lennard_jones(system, switch=6)
        + ts.Coulomb(CUTOFF, beta=BETA, grid=GRID)
        + ts.Exclusions(lj=(0, 0, 0.5), coulomb=(0, 0, 1 / 1.2))
        + ts.Bonds(along_chain(2)[6:], k=20, r0=1.5)
        + ts.Angles(along_chain(3), k=4, theta0=2.0)
        + rigid_water(system)
        + ts.Constraints(along_chain(2)[[0, 1, 2, 3, 5]], lengths[[0, 1, 2, 3, 5]])
        + ts.Bonds([(4, 5)], "k*(r - 1.5)^2", k=10, name="link")
    )


def with_sites(system: ts.System) -> tuple[ts.System, ts.Model]:
    """One of each kind for the chain, with a charge, after the other atoms. Returns the system and the sites."""
    first = len(system)
    sites = (
        ts.VirtualSites.average([first], [(0, 1, 2)], (0.5, 0.3, 0.2))
        + ts.VirtualSites.out_of_plane([first + 1], [(3, 4, 5)], (0.2, 0.1, 0.3))
        + ts.VirtualSites.local(
            [first + 2],
            [(8, 7, 6, 5)],
            origin=(0.6, 0.4, 0, 0),
            x=(1, -1, 0, 0),
            y=(0, -1, 0.5, 0.5),
            offset=(0.3, 0.2, 0.1),
        )
    )
    extra = ts.System("M", system.positions[[1, 3, 8]] + 0.1, system.box, masses=0, charges=(-0.2, 0.1, -0.15))
    pairs = [(first + site, atom) for site in range(3) for atom in range(CHAIN)]
    return system.join(extra), sites + ts.Exclusions(pairs=pairs)


def bonded_terms(system: ts.System) -> ts.Model:
    """For the chain of `solution`, with bonds to the last three atoms too."""
    chain, maps = along_chain, [np.random.default_rng(side).normal(0, 0.1, (side, side)) for side in (6, 9)]
    pairs = np.vstack([chain(2), [(len(system) - k, 40 * k) for k in (1, 2, 3)]])
    return (
        ts.Bonds(pairs, k=2, r0=np.linspace(1, 2, len(pairs)))
        + ts.Angles(chain(3), k=4, theta0=2.0)
        + ts.Torsions(chain(4), k=0.1, n=np.arange(1, 7), phase=0.4)
        + ts.RyckaertBellemans(chain(4), np.arange(1, 7) * 0.02)
        + ts.Impropers(chain(4), k=0.3, phi0=3)
        + ts.CMAP(np.hstack([chain(4)[:-1], chain(4)[1:]]), maps, [0, 1, 1, 0, 1])
    )


def force_field() -> tuple[ts.Model, ts.System]:
    """A strain leaves the reference of the restraint as it is, in fractions of the box."""
    system, sites = with_sites(solution())
    reference = rattled(system, 0.5)
    model = (
        lennard_jones(system, switch=5, tail=True)
        + ts.Coulomb(7, beta=0.55, grid=GRID)
        + ts.Exclusions(lj=(0, 0, 0.5), coulomb=(0, 0.1, 0.8))
        + bonded_terms(system)
        + ts.Restraint(reference, k=1, group=ts.select(species="O"), slack=0.3)
        + ts.DistanceRestraint([(0, 50), (1, 90)], k=0.1, r0=2, slack=0.5)
        + rigid_water(system)
    )
    return model + sites, system
