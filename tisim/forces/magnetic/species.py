"""Which species have moments."""

from typing import Any

import numpy as np

from tisim.errors import InputError
from tisim.forces.model import Term
from tisim.system import System, element_of


def magnetic_pairs(system: System) -> Any:
    """For each species pair, whether both have atoms with moments."""
    has_moments = np.bincount(system.types, system.moments.any(axis=1)) > 0
    return np.outer(has_moments, has_moments)


def check_only_iron_is_magnetic(term: Term, system: System) -> None:
    for index in np.flatnonzero(magnetic_pairs(system).diagonal()):
        if element_of(system.labels[index]) != "Fe":
            raise InputError(f"{term!r} is for iron, but atoms of species {system.labels[index]!r} have moments")
