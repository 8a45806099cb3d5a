"""Readers of AMOEBA's nonbonded forces."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.forces import BufferedVanDerWaals, Kirkwood, Multipoles, SolventDispersion
from tisim.forces.amoeba.multipoles import FRAMES
from tisim.forces.amoeba.polarization import MAX_ITERATIONS, TOLERANCE
from tisim.formats.molecular.openmm_xml import Record, indices, numbers
from tisim.importers.openmm_forces import ewald
from tisim.importers.openmm_forces.assembly import Assembly, Reader
from tisim.system import System
from tisim.system.arguments import Integers
from tisim.system.elements import NO_ELEMENT
from tisim.system.topology import bond_separations, bonded_clusters, distinct_pairs
from tisim.units import kJ_per_mol, nm

_KIRKWOOD = "AmoebaGeneralizedKirkwoodForce"
_SIZES: dict[str, Callable[..., Floats]] = {
    "ARITHMETIC": lambda a, b: a + b,
    "GEOMETRIC": lambda a, b: 2 * np.sqrt(a * b),
    "CUBIC-MEAN": lambda a, b: 2 * (a**3 + b**3) / (a**2 + b**2),
}
_DEPTHS: dict[str, Callable[..., Floats]] = {
    "ARITHMETIC": lambda e, f, a, b: (e + f) / 2,
    "GEOMETRIC": lambda e, f, a, b: np.sqrt(e * f),
    "HARMONIC": lambda e, f, a, b: 2 * e * f / (e + f),
    "HHG": lambda e, f, a, b: 4 * e * f / (np.sqrt(e) + np.sqrt(f)) ** 2,
    "W-H": lambda e, f, a, b: 2 * np.sqrt(e * f) * (a * b) ** 3 / (a**6 + b**6),
}


def _van_der_waals(force: Record, assembly: Assembly) -> None:
    rows = assembly.particles(force, "VdwParticles")
    if force.integer("alchemicalMethod", 0) and any(row.integer("isAlchemical", 0) for row in rows):
        raise InputError("it has alchemical particles")
    types, sizes, depths = _van_der_waals_tables(force, rows)
    is_periodic, reductions = _choice(force, "method", (False, True)), numbers(rows, "reductionFactor")[:, 0]
    assembly.set_periodic(is_periodic)
    term = BufferedVanDerWaals(
        types,
        sizes * nm,
        depths * kJ_per_mol,
        force.number("VdwCutoff") * nm if is_periodic else None,
        parents=indices(rows, ["ivIndex"], assembly.count)[:, 0],
        reductions=np.where(reductions == 0, 1, reductions),
        scales=[row.number("scaleFactor") if "scaleFactor" in row else 1 for row in rows],
        excluded=_listed_pairs(rows, "ParticleExclusions", "index"),
        tail=is_periodic and bool(force.integer("useDispersionCorrection", 1)),
        potential=_choice(force, "potentialFunction", ("buffered", "lennard-jones"), 0),
    )
    assembly.parts.append(term)


def _van_der_waals_tables(force: Record, rows: list[Record]) -> tuple[Integers, Floats, Floats]:
    of_types, fixes = force.rows("ParticleTypes", required=False), force.rows("TypePairs", required=False)
    if force.integer("useTypes", 0):
        values, types = numbers(of_types, "sigma", "epsilon"), indices(rows, ["type"], len(of_types), "types")
    else:
        values, types = np.unique(numbers(rows, "sigma", "epsilon"), axis=0, return_inverse=True)
    radii, wells = values.T
    size_rule = _SIZES[checks.one_of("SigmaCombiningRule", force.text("SigmaCombiningRule"), _SIZES)]
    depth_rule = _DEPTHS[checks.one_of("EpsilonCombiningRule", force.text("EpsilonCombiningRule"), _DEPTHS)]
    sizes = np.nan_to_num(size_rule(radii[:, None], radii))
    depths = np.nan_to_num(depth_rule(wells[:, None], wells, radii[:, None], radii))
    i, j = indices(fixes, ["type1", "type2"], len(values), "types").T
    sizes[i, j], depths[i, j] = sizes[j, i], depths[j, i] = numbers(fixes, "sigma", "epsilon").T
    return types.ravel(), sizes, depths


def _multipoles(force: Record, assembly: Assembly) -> None:
    rows = assembly.particles(force, "MultipoleParticles")
    charges, thole, widths, polarizabilities = numbers(rows, "charge", "thole", "damp", "polarity").T
    assembly.set_charges(charges)
    frame_atoms = np.array([[row.integer(f"multipoleAtom{axis}") for axis in "ZXY"] for row in rows])
    kinds = indices(rows, ["axisType"], len(FRAMES), "kinds of axes")[:, 0]
    bonds, groups = _covalent_maps(rows)
    assembly.links.append((bonds, np.full(len(bonds), np.nan)))
    term = Multipoles(
        numbers([row.section("Dipole") for row in rows], "d0", "d1", "d2") * nm,
        numbers([row.section("Quadrupole") for row in rows], *(f"q{k}" for k in range(9))).reshape(-1, 3, 3) * nm**2,
        frames=np.where(frame_atoms[:, 0] < 0, "none", np.array(FRAMES)[kinds]),
        frame_atoms=frame_atoms,
        polarizabilities=polarizabilities * nm**3,
        thole=thole,
        widths=widths * nm**0.5,
        groups=groups,
        bonds=bonds,
        solvent=_solvent(assembly),
        **_polarization(force),
        **_ewald(force, assembly),
    )
    assembly.parts.append(term)


def _covalent_maps(rows: list[Record]) -> tuple[Integers, Integers]:
    """The bonds and each atom's polarization group, from which the other lists must follow."""
    listed = [_listed_pairs(rows, f"Covalent1{k}", "v") for k in (2, 3, 4, 5)]
    apart = bond_separations(System(NO_ELEMENT, np.zeros((len(rows), 3)), masses=1, bonds=listed[0]), 4).tocoo()
    for k, pairs in enumerate(listed, 1):
        if not np.array_equal(pairs, distinct_pairs(np.column_stack([apart.row, apart.col])[apart.data == k])):
            raise InputError(f"its lists Covalent1{k + 1} do not follow from its bonds")
    together = _listed_pairs(rows, "PolarizationCovalent11", "v")
    groups = bonded_clusters(together, len(rows))
    if len(together) != sum(math.comb(size, 2) for size in np.bincount(groups)):
        raise InputError("its lists PolarizationCovalent11 overlap, so they make no groups")
    return listed[0], groups


def _listed_pairs(rows: list[Record], section: str, attribute: str) -> Integers:
    lists = [indices(row.rows(section, required=False), [attribute], len(rows))[:, 0] for row in rows]
    return distinct_pairs(
        np.column_stack([np.repeat(np.arange(len(rows)), list(map(len, lists))), np.concatenate(lists)])
    )


def _polarization(force: Record) -> dict[str, Any]:
    mode = _choice(force, "polarizationType", ("mutual", "direct", "extrapolated"))
    if mode == "mutual":
        tolerance, limit = force.number("mutualInducedTargetEpsilon"), force.integer("mutualInducedMaxIterations")
        # Defaults are left unsaid, or they would stand in the way of a change of mode.
        limits = {"tolerance": (tolerance, TOLERANCE), "max_iterations": (limit, MAX_ITERATIONS)}
        return {name: value for name, (value, default) in limits.items() if value != default}
    if mode == "direct":
        return {"polarization": mode}
    given = force.section("ExtrapolationCoefficients")
    coefficients: list[float] = []
    while (name := f"c{len(coefficients)}") in given:
        coefficients.append(given.number(name))
    return {"polarization": mode, "coefficients": coefficients}


def _ewald(force: Record, assembly: Assembly) -> dict[str, Any]:
    is_periodic = _choice(force, "nonbondedMethod", (False, True))
    assembly.set_periodic(is_periodic)
    if not is_periodic:
        return {}
    cutoff, beta = checks.positive("its cutoff", force.number("cutoffDistance")) * nm, force.number("aEwald") / nm
    grid = [force.section("MultipoleParticleGridDimension").integer(f"d{axis}") for axis in range(3)]
    if not (beta and grid[0]):
        beta, grid = ewald.beta_and_grid(force.number("ewaldErrorTolerance"), cutoff, assembly.box)
    return {"cutoff": cutoff, "beta": beta, "grid": grid}


def _solvent(assembly: Assembly) -> Kirkwood | None:
    forces = [force for force in assembly.document.forces if force.kind == _KIRKWOOD]
    if not forces:
        return None
    force, rows = forces[0], assembly.particles(forces[0], "GeneralizedKirkwoodParticles")

    def option(name: str, default: float | None = None) -> float:
        attribute = f"GeneralizedKirkwood{name}"
        return force.number(attribute) if default is None or attribute in force else default

    for is_refused, cause in (
        (len(forces) > 1, "there are two of them"),
        (any(row.number("neckFactor") for row in rows if "neckFactor" in row), "it has neck factors"),
        (option("SoluteDielectric") != 1, "its solute's dielectric is not 1"),
        (
            not np.allclose(numbers(rows, "charge")[:, 0], np.asarray(assembly.charges), atol=1e-6),
            "it has other charges",
        ),
    ):
        if is_refused:
            raise InputError(f"cannot honour {_KIRKWOOD}, as {cause}")
    return Kirkwood(
        numbers(rows, "radius")[:, 0] * nm,
        scales=numbers(rows, "scaleFactor")[:, 0],
        descreening_radii=[nm * row.number("descreenRadius" if "descreenRadius" in row else "radius") for row in rows],
        descreening_offset=option("DescreenOffset", 0) * nm,
        tanh=[option(f"TanhB{k}") for k in range(3)] if option("TanhRescaling", 0) else None,
        dielectric=option("SolventDielectric"),
        cavity=-option("SurfaceAreaFactor") / 6 * kJ_per_mol / nm**2 * bool(option("IncludeCavityTerm")),
        cavity_offset=option("DielectricOffset", 0.009) * nm,
        probe=option("ProbeRadius") * nm,
    )


def _kirkwood(force: Record, assembly: Assembly) -> None:
    """The multipoles take it up."""
    force.rows("GeneralizedKirkwoodParticles")
    if not any(other.kind == "AmoebaMultipoleForce" for other in assembly.document.forces):
        raise InputError("it needs an AmoebaMultipoleForce")


def _dispersion(force: Record, assembly: Assembly) -> None:
    radii, depths = (
        numbers(assembly.particles(force, "WcaDispersionParticles"), "radius", "epsilon") * (nm, kJ_per_mol)
    ).T
    assembly.set_periodic(False)
    term = SolventDispersion(
        radii,
        depths,
        oxygen=(force.number("Rmino") * nm, force.number("Epso") * kJ_per_mol),
        hydrogen=(force.number("Rminh") * nm, force.number("Epsh") * kJ_per_mol),
        density=force.number("Slevy") * force.number("Awater") / nm**3,
        offset=force.number("Dispoff") * nm,
        overlap=force.number("Shctd"),
    )
    assembly.parts.append(term)


def _choice(force: Record, attribute: str, choices: tuple[Any, ...], default: int | None = None) -> Any:
    if not 0 <= (number := force.integer(attribute, default)) < len(choices):
        raise InputError(f"tisim does not know {attribute}={number}")
    return choices[number]


READERS: dict[str, Reader] = {
    "AmoebaVdwForce": _van_der_waals,
    "AmoebaMultipoleForce": _multipoles,
    _KIRKWOOD: _kirkwood,
    "AmoebaWcaDispersionForce": _dispersion,
}
