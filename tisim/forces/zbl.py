"""The screened repulsion of nuclei of Ziegler, Biersack and Littmark."""

from collections.abc import Sequence

import numpy as np

from tisim.checks import Floats
from tisim.system import element_of
from tisim.units import COULOMB

SCREENING = ((0.18175, 3.19980), (0.50986, 0.94229), (0.28022, 0.40290), (0.02817, 0.20162))  # weights and rates
_LENGTH = 0.46850  # Å


def strengths_and_lengths(labels: Sequence[str]) -> tuple[Floats, Floats]:
    """For each pair, Z₁Z₂e²/4πε₀ in eV Å, and the screening length in Å. What names no element counts as hydrogen."""
    from ase.data import atomic_numbers

    z = np.array([atomic_numbers[element_of(label) or "H"] for label in labels], np.float64)
    return COULOMB * np.outer(z, z), _LENGTH / np.add.outer(z**0.23, z**0.23)
