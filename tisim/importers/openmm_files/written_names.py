"""OpenMM turns names into standard ones and counts residues anew, but users select by what they see in their files."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import read, text
from tisim.system import naming
from tisim.system.arguments import Integers
from tisim.system.elements import NO_ELEMENT


def of_pdb(path: Path, positions: Floats) -> dict[str, Any]:
    """Nothing, unless tisim reads the same atoms as OpenMM did."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(no element|CONECT)")  # elements and bonds are OpenMM's
        try:
            atoms = read(path, index=0, format="pdb")
        except InputError as error:  # OpenMM is more lenient, and a run needs no more than it has read
            text.warn(path, f"its names are replaced by standard ones ({str(error).removeprefix(f'{path}, ')})")
            return {}
    is_same = atoms.positions.shape == positions.shape and np.allclose(atoms.positions, positions)
    return {name: getattr(atoms, name) for name in naming.FIELDS if is_same}


def fitting(written: Mapping[str, Any], known: Mapping[str, Any], structure: Path, topology: Path) -> dict[str, Any]:
    """Those of a structure's names that can stand for its topology's, which are `known`."""
    if not written:
        return {}
    # Programs name an atom differently, as H or HN and OW or OH2, but agree on its first letter.
    initials = (np.char.upper(np.char.lstrip(one["names"], "0123456789").astype("U1")) for one in (written, known))
    differs = np.not_equal(*initials) & (np.array(known["species"]) != NO_ELEMENT)
    if differs.any():
        atom = int(differs.argmax())
        here, there = (f"{one['names'][atom]} of {one['residue_names'][atom]}" for one in (written, known))
        text.warn(
            structure,
            f"atom {atom + 1} is {here}, but {there} in {topology}, and {differs.sum():,} differ in all; atoms must "
            "be in the topology's order, and its names are used",
        )
        return {}
    labels = {**known, **written}
    if np.array_equal(_residue_starts(labels), _residue_starts(known)):
        return dict(written)
    return {name: written[name] for name in ("names", "residue_names")}


def lettered_polymers(molecules: Integers, residues: Integers) -> Any:
    """Chains for a topology that has none: the molecules of several residues are A, B, ..."""
    members = np.unique(np.column_stack([molecules, residues]), axis=0)[:, 0]
    polymers = np.flatnonzero(np.bincount(members) > 1)
    chains = np.zeros(molecules.max() + 1, "U8")
    chains[polymers] = [ascii_uppercase[k % 26] + str(k // 26 or "") for k in range(len(polymers))]
    return chains[molecules]


def _residue_starts(labels: Mapping[str, Any]) -> Any:
    columns = [np.asarray(labels[name]) for name in naming.OF_A_RESIDUE]
    return np.any([column[1:] != column[:-1] for column in columns], axis=0)
