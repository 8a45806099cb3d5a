"""The tables of a formula whose parameters are numbers, or arrays with a value for each atom or tuple."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from tisim import checks
from tisim.errors import InputError
from tisim.forces.model import Term

if TYPE_CHECKING:
    from tisim.formulas.program import Program


def per_atom_tables(
    term: Term, program: "Program", values: Mapping[str, Any], count: int
) -> tuple[list[checks.Floats], tuple[bool, ...]]:
    """The program's constants that all atoms share, and those that differ; and for each, whether it differs."""
    from tisim.formulas.evaluate import on_host

    for name, value in values.items():
        if np.ndim(value) and len(value) != count:
            raise InputError(
                f"{type(term).__name__} has {len(value):,} values of {name.strip('_')} for {count:,} atoms"
            )
    constants = [on_host(constant, values) for constant in program.constants]
    if any(np.isnan(constant).any() for constant in constants):
        raise InputError(f"{term!r} is undefined with these parameters")
    tables = [np.array([one for one in constants if one.ndim == ndim], np.float64).T.ravel() for ndim in (0, 1)]
    return tables, tuple(bool(one.ndim) for one in constants)
