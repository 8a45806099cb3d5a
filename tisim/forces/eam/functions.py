"""Samples an embedded-atom model that is given as functions into the tables of a file."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.forces.curves import Curve, curve_of
from tisim.forces.pair.parameters import by_label_pair, checked_by_pair
from tisim.formats.eam import EAMTables

_KNOTS = 5000


def sampled_tables(
    elements: tuple[str, ...],
    functions: Mapping[str, Any],
    cutoff: float,
    max_density: Any,
    parameters: Mapping[str, Any],
) -> EAMTables:
    """`functions` holds the embedding, density and pair functions."""
    _check_parameters_used(functions, parameters)
    values = {name: checks.number(name, value) for name, value in parameters.items()}

    def by_element(name: str, variable: str) -> list[Curve]:
        given = functions[name]
        missing = [element for element in elements if isinstance(given, Mapping) and element not in given]
        if missing:
            raise InputError(f"{name} has no function for {', '.join(missing)}")
        return [curve_of(name, given[e] if isinstance(given, Mapping) else given, variable, values) for e in elements]

    embeddings, densities = by_element("embedding", "rho"), by_element("density", "r")
    pairs = checked_by_pair("pair", functions["pair"], lambda name, given: curve_of(name, given, "r", values))
    if max_density is None:
        max_density = min(curve.high for curve in embeddings)
        if math.isinf(max_density):
            raise InputError("give max_density, the density up to which the embedding function is sampled")
    rho = np.linspace(0, checks.positive("max_density", max_density), _KNOTS)
    r = np.linspace(0, cutoff, _KNOTS)
    density = np.array([_on_grid(curve, r) for curve in densities])
    return EAMTables(
        elements=elements,
        masses=np.zeros(len(elements)),
        cutoff=cutoff,
        dr=float(r[1]),
        drho=float(rho[1]),
        rho_max=float(rho[-1]),
        embedding=np.array([_on_grid(curve, rho) for curve in embeddings]),
        density=np.repeat(density[:, None], len(elements), axis=1),
        r_times_pair=r
        * np.array([[_on_grid(one, r) for one in row] for row in by_label_pair("pair", pairs, elements)]),
    )


def _on_grid(curve: Curve, x: Floats) -> Floats:
    """Many functions are singular at zero, so they are sampled just above it. Before arrays begin, they go straight."""
    if x[-1] > curve.high * (1 + 1e-12):
        raise InputError(f"{curve.name} ends at {curve.high:g}, before {x[-1]:g}")
    inside = np.maximum(x, max(curve.low, 1e-9 * x[1]))
    return curve.sampled(inside) + (curve.slopes(inside) * (x - inside) if curve.slopes else 0)


def _check_parameters_used(functions: Mapping[str, Any], parameters: Mapping[str, Any]) -> None:
    from tisim.formulas.parse import check_all_used, parse

    every = [one for given in functions.values() for one in (given.values() if isinstance(given, Mapping) else [given])]
    check_all_used(parameters, *(parse(text, ["r", "rho"], parameters) for text in every if isinstance(text, str)))
