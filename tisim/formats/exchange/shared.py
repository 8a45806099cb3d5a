"""What the readers of exchange bond lists share."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import text
from tisim.system import System
from tisim.system.arguments import Integers
from tisim.system.bond_list import ExchangeBonds, completed

# Of the strongest bond. First-principles codes compute the two directions apart, and they never agree exactly.
_AGREEMENT = 0.01
_STRONGEST = 1e3  # eV


def listed_bonds(
    path: Path, cell: System, bonds: Integers, tensors: Floats, lines: Sequence[int] | Integers
) -> ExchangeBonds:
    """Both programs sum over both directions of each bond, so the mean of the two gives their energy."""
    sizes = np.abs(tensors).max(axis=(1, 2), initial=0)
    if not (sizes <= _STRONGEST).all():
        row = int(np.argmin(sizes <= _STRONGEST))
        raise text.fault(path, int(lines[row]), f"an exchange of {sizes[row]:.3g} eV is absurd; check the unit")
    on_site = (bonds[:, 0] == bonds[:, 1]) & ~bonds[:, 2:].any(axis=1) & (bonds[:, 0] >= 0) & (bonds[:, 0] < len(cell))
    # The isotropic part of an atom's bond with itself is a constant.
    if (tensors[on_site] != tensors[on_site, :1, :1] * np.eye(3)).any():
        text.warn(path, "the anisotropy of atoms' bonds with themselves is left out")
    bonds, tensors, kept = bonds[~on_site], tensors[~on_site], np.asarray(lines)[~on_site]

    def name(row: int) -> str:
        return f"the bond on line {kept[row]}"

    with text.blamed_on(path):
        found = completed(cell, bonds, tensors, name, math.inf)
    try:
        completed(cell, bonds, tensors, name, _AGREEMENT * float(sizes[~on_site].max()))
    except InputError as error:
        text.warn(path, f"{error}. Their mean is used")
    if added := len(found.bonds) - len(bonds):
        text.warn(path, f"{added:,} of the bonds are listed in one direction only, and have been given their reverses")
    return found
