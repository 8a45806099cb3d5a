"""Made-up polarizable models, in which every kind of frame, scale and bonded geometry occurs."""

from typing import Any

import numpy as np

import tisim as ts
from tisim.forces.amoeba.multipoles import FRAMES
from tisim.scenarios.molecules import CHAIN, along_chain, solution, types_of

CHAIN_FRAMES = [
    (1, 2, -1),
    (0, 2, -1),
    (1, 3, 4),
    (2, 4, 1),
    (5, -1, -1),
    (-1, -1, -1),
    (5, 7, 8),
    (6, 8, 5),
    (7, 6, -1),
]


def multipoles(system: ts.System, **options: Any) -> ts.Multipoles:
    """For the chain of `molecules.solution`, and any waters after it. One atom cannot be polarized."""
    count, random = len(system), np.random.default_rng(1)
    oxygens = np.arange(CHAIN, count, 3)[:, None, None]
    of_water = np.where([[1, 1, 0]], oxygens + np.array([[1, 2, 0], [0, 2, 0], [0, 1, 0]]), -1).reshape(-1, 3)
    frames = [*FRAMES, "z-then-x", "z-then-x", "z-then-x", *["bisector", "z-then-x", "z-then-x"] * len(oxygens)]
    dipoles, tensors = random.normal(0, 0.08, (count, 3)), random.normal(0, 0.01, (count, 3, 3))
    dipoles[4, :2], tensors[4] = 0, np.diag([0, 0, 0.02])  # a z-only frame needs axial moments
    tensors += tensors.transpose(0, 2, 1)
    tensors -= np.einsum("nii,ab->nab", tensors, np.eye(3) / 3)
    alphas = np.where(system.species == "H", 0.496, 0.837) * (np.arange(count) != 2)
    groups = np.concatenate([[0, 0, 0, 0, 1, 1, 2, 2, 2], np.repeat(oxygens.ravel(), 3)])
    frame_atoms = np.vstack([CHAIN_FRAMES, of_water])
    return ts.Multipoles(
        dipoles, tensors, frames=frames, frame_atoms=frame_atoms, polarizabilities=alphas, groups=groups, **options
    )


def van_der_waals(system: ts.System, cutoff: float | None, **options: Any) -> ts.BufferedVanDerWaals:
    types, own = types_of(system), np.arange(len(system))
    radii, parents = np.array([1.7, 1.3, 1.8, 1.6]), np.where(types == 1, own - (own - CHAIN) % 3, own)
    sizes, reductions = np.add.outer(radii, radii), np.where(types == 1, 0.91, 1)
    return ts.BufferedVanDerWaals(types, sizes, sizes * 3e-4, cutoff, parents=parents, reductions=reductions, **options)


def droplet() -> ts.System:
    """The chain and the waters nearest to it."""
    system = solution()
    oxygens = np.repeat(system.positions[CHAIN::3], 3, axis=0)
    is_near = np.linalg.norm(oxygens - system.positions[3], axis=1) < 5
    return system.cut(ts.select(mask=np.concatenate([[True] * CHAIN, is_near]))).replace(periodic=False)


def kirkwood(system: ts.System, **options: Any) -> ts.Kirkwood:
    """One atom has no radius, and one is swallowed by its neighbour."""
    radii = np.where(system.species == "H", 1.2, 1.6)
    radii[[1, 5, 6]] = 0, 1.1, 4.5
    return ts.Kirkwood(radii, **options)


def bonded_terms() -> ts.Model:
    chain, grid = along_chain, np.random.default_rng(2).normal(0, 0.1, (6, 6, 4))
    return (
        ts.InPlaneAngles(chain(4), k=1, theta0=2)
        + ts.OutOfPlaneBends(chain(4), "k*theta^2 - theta^3/9", k=0.5)
        + ts.PiTorsions(chain(6), k=0.1)
        + ts.Torsions(chain(4), "(r1 - r2*r3 + theta1 - 2*theta2) * cos(phi) / 9")
        + ts.TorsionTorsions(chain(5)[:4], [np.pad(grid, ((0, 1), (0, 1), (0, 0)), "wrap")], chiral=[-1, 8, 0, 0])
    )


def in_solvent(**options: Any) -> tuple[ts.Model, ts.System]:
    system = droplet()
    options.setdefault("solvent", kirkwood(system, tanh=(0.9563, 0.2578, 0.081), descreening_offset=0.2))
    if "polarization" not in options:
        options.setdefault("tolerance", 1e-9)
    dispersion = ts.SolventDispersion(options["solvent"].radii, 0.004)
    return multipoles(system, **options) + van_der_waals(system, None) + dispersion + bonded_terms(), system


def in_a_box(**options: Any) -> tuple[ts.Model, ts.System]:
    system = solution()
    if "polarization" not in options:
        options.setdefault("tolerance", 1e-9)
    options = {"cutoff": 7, "beta": 0.6, "grid": (20, 21, 23)} | options
    return multipoles(system, **options) + van_der_waals(system, 7, tail=True), system
