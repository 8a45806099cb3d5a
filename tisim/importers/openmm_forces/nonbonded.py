"""Readers of OpenMM's fixed-charge pair forces."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.forces import Bonds, Coulomb, TypedLennardJones
from tisim.formats import text
from tisim.formats.molecular.openmm_xml import Record, numbers
from tisim.importers.openmm_forces import custom, ewald
from tisim.importers.openmm_forces.assembly import Assembly, Reader
from tisim.importers.openmm_forces.bonded import lennard_jones_14
from tisim.system.arguments import Integers
from tisim.units import COULOMB, kJ_per_mol, nm

_ORDER = 5
_POWERS = {"a": 12, "b": 6, "c": 4}


class Method(IntEnum):
    NoCutoff = 0
    CutoffNonPeriodic = 1
    CutoffPeriodic = 2
    Ewald = 3
    PME = 4
    LJPME = 5


def _method(force: Record, assembly: Assembly, honoured: tuple[Method, ...]) -> Method:
    number = force.integer("method")
    if number not in honoured:
        name = Method(number).name if number in tuple(Method) else number
        raise InputError(f"its method is {name}, and tisim has {', '.join(one.name for one in honoured)}")
    assembly.set_periodic(number >= Method.CutoffPeriodic)
    return Method(number)


def _cutoff(force: Record, method: Method) -> float | None:
    return None if method == Method.NoCutoff else checks.positive("its cutoff", force.number("cutoff")) * nm


def _add_dispersion(
    force: Record, assembly: Assembly, method: Method, types: Integers, tables: dict[str, Floats], tail: str
) -> None:
    """`tables` are in OpenMM's units, and `tail` is the attribute that asks for the correction."""
    if not any(table.any() for table in tables.values()):
        return
    converted = {key: tables[key] * kJ_per_mol * nm ** _POWERS[key] for key in tables}
    zeros = np.zeros_like(next(iter(converted.values())))
    options: dict[str, Any] = {"c": converted["c"]} if "c" in tables else {}
    if method != Method.NoCutoff and force.integer("useSwitchingFunction", 0):
        options["switch"] = force.number("switchingDistance") * nm
    if method >= Method.CutoffPeriodic and force.integer(tail, 0):
        options["tail"] = True
    if "a" not in tables:
        options["name"] = "ion_induced_dipole"
    a, b = (converted.get(key, zeros) for key in "ab")
    assembly.parts.append(TypedLennardJones(types, a, b, _cutoff(force, method), **options))


def _nonbonded(force: Record, assembly: Assembly) -> None:
    method = _method(force, assembly, (Method.NoCutoff, Method.CutoffNonPeriodic, Method.CutoffPeriodic, Method.PME))
    if not force.integer("includeDirectSpace", 1):
        raise InputError("it leaves out its direct space, which tisim cannot do")
    custom.globals_of(force)  # they act only through offsets, which stay unread and so are refused
    charges, sigma, epsilon = numbers(assembly.particles(force), "q", "sig", "eps").T
    if epsilon.min() < 0:
        raise InputError(f"particle {epsilon.argmin()} has a negative epsilon")
    types, (sigma, epsilon) = _typed(np.where(epsilon > 0, sigma, 0), epsilon)
    size, depth = np.add.outer(sigma, sigma) / 2, 4 * np.sqrt(np.outer(epsilon, epsilon))
    tables = {"a": depth * size**12, "b": depth * size**6}
    _add_dispersion(force, assembly, method, types, tables, "dispersionCorrection")
    if charges.any():
        assembly.set_charges(charges)
        assembly.parts.append(_coulomb(force, method, assembly.box))
    _exceptions(force, assembly)


def _coulomb(force: Record, method: Method, box: Floats) -> Coulomb:
    cutoff = _cutoff(force, method)
    if cutoff is None:
        return Coulomb(None)
    if method != Method.PME:
        return Coulomb(cutoff, method="reaction-field", dielectric=force.number("rfDielectric"))
    if "alpha" in force and force.number("alpha"):
        beta, grid = force.number("alpha") / nm, [force.integer(axis) for axis in ("nx", "ny", "nz")]
    else:
        beta, grid = ewald.beta_and_grid(force.number("ewaldTolerance"), cutoff, box)
    return Coulomb(cutoff, beta=beta, grid=tuple(grid), order=_ORDER)


def _exceptions(force: Record, assembly: Assembly) -> None:
    """Each has parameters of its own and no cutoff, so it leaves the lists and becomes a listed pair."""
    rows = force.rows("Exceptions")
    pairs, (product, sigma, epsilon) = assembly.atoms(rows, 2), numbers(rows, "q", "sig", "eps").T
    assembly.exclude(pairs)
    if not force.integer("exceptionsUsePeriodic", 0):
        assembly.plain_tuples.append((force.kind, pairs))
    if (felt := epsilon * sigma != 0).any():
        a, b = (4 * epsilon[felt] * sigma[felt] ** power for power in (12, 6))
        assembly.parts.append(lennard_jones_14(pairs[felt], a, b))
    if (felt := product != 0).any():
        assembly.parts.append(Bonds(pairs[felt], f"{COULOMB!r} * qq/r", name="coulomb_14", qq=product[felt]))


def _typed(*parameters: Floats) -> tuple[Integers, Floats]:
    distinct, types = np.unique(np.column_stack(parameters), axis=0, return_inverse=True)
    return types.ravel(), distinct.T


def _from_tables(**powers: int) -> Callable[[Record, dict[str, Floats]], tuple[Integers, dict[str, Floats]]]:
    """Each coefficient is that power of the table named after it."""

    def read(force: Record, parameters: dict[str, Floats]) -> tuple[Integers, dict[str, Floats]]:
        functions = {function.text("name"): function for function in force.rows("Functions")}
        used, types = np.unique(np.rint(_named(parameters, "type", "parameter")), return_inverse=True)
        tables = {key: _table(_named(functions, f"{key}coef", "table"), used) ** power for key, power in powers.items()}
        return types, tables

    return read


def _table(function: Record, used: Floats) -> Floats:
    if function.kind != "Discrete2DFunction":
        raise InputError(f"its table {function.text('name')} is a {function.kind}, not a Discrete2DFunction")
    side, values = function.integer("xsize"), numbers(function.rows("Values"), "v")
    if function.integer("ysize") != side or len(values) != side**2 or used[0] < 0 or used[-1] >= side:
        raise InputError(f"its table {function.text('name')} is not a square that holds every particle's type")
    return values.reshape(side, side)[np.ix_(used.astype(np.int64), used.astype(np.int64))]


def _geometric(_: Record, parameters: dict[str, Floats]) -> tuple[Integers, dict[str, Floats]]:
    types, (a, b) = _typed(*(_named(parameters, name, "parameter") for name in "AC"))
    return types, {"a": np.outer(a, a), "b": np.outer(b, b)}


def _named(things: dict[str, Any], name: str, noun: str) -> Any:
    if name not in things:
        raise InputError(f"it has no {noun} called {name}")
    return things[name]


_A_B, _C = "a=acoef(type1,type2);b=bcoef(type1,type2)", "c=ccoef(type1,type2)"
_PAIR_EXPRESSIONS = {
    f"(a/r6)^2-b/r6;r6=r^6;{_A_B}": _from_tables(a=2, b=1),
    f"(a/r6)^2-b/r6-c/r^4;r6=r^6;{_A_B};{_C}": _from_tables(a=2, b=1, c=1),
    f"-c/r^4;{_C}": _from_tables(c=1),
    "acoef(type1,type2)/r^12-bcoef(type1,type2)/r^6": _from_tables(a=1, b=1),
    "A1*A2/r^12-C1*C2/r^6": _geometric,
}


def _custom_nonbonded(force: Record, assembly: Assembly) -> None:
    expression = force.text("energy")
    if (coefficients := _PAIR_EXPRESSIONS.get(custom.normalised(expression))) is None:
        raise InputError(
            f"{text.quoted(expression)} is none of the Lennard-Jones forms that OpenMM's readers write; leave the "
            "force out, and add a PairPotential to the model"
        )
    method = _method(force, assembly, (Method.NoCutoff, Method.CutoffNonPeriodic, Method.CutoffPeriodic))
    custom.globals_of(force)
    types, tables = coefficients(force, custom.parameters_of(force, "PerParticleParameters", assembly.particles(force)))
    assembly.exclude(assembly.atoms(force.rows("Exclusions"), 2))
    _add_dispersion(force, assembly, method, types, tables, "useLongRangeCorrection")


READERS: dict[str, Reader] = {"NonbondedForce": _nonbonded, "CustomNonbondedForce": _custom_nonbonded}
