"""VAMPIRE's unit-cell files."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.exchange.shared import listed_bonds
from tisim.formats.text import PathLike, Row
from tisim.system import System, arguments
from tisim.system.arguments import Integers
from tisim.system.bond_list import TIMES_COUNTED, ExchangeBonds
from tisim.system.elements import standard_mass
from tisim.units import joule

_VALUES = {"isotropic": 1, "vectorial": 3, "tensorial": 9}
_OLD_NAMES = {"0": "isotropic", "1": "vectorial", "2": "tensorial"}
_MOST_MATERIALS = 2**16


def read_vampire(
    path: PathLike,
    *,
    species: str | Sequence[str] | None = None,
    moments: ArrayLike | None = None,
    exchange: ArrayLike | None = None,
) -> ExchangeBonds:
    """Reads a unit-cell file (`.ucf`) of VAMPIRE, whose energy is −Σ_{i<j} ŝ_i·J·ŝ_j, with J in joules.

    The arguments take the place of the material file. Lists are in the order of the materials, from 0.

    Args:
        species: one label, or one for each material. The default is "M0", "M1", ..., of 1 u.
        moments: in μB; a number along z, or for each material a number or a vector. The default is 1, with a warning.
        exchange: for the normalised kinds, the material file's `exchange-matrix` in eV, as in `7e-21 * ts.joule`:
            a number, a matrix by material, or such a matrix of (Jxx, Jyy, Jzz).
    """
    path = text.as_path(path)
    with text.opened(path) as file:
        rows = text.Passage(path, 1, file.readlines()).rows()
    box = _box(path, rows)
    fractions, materials = _atoms(path, rows)
    header = _next(path, rows, "the number of interactions")
    bonds, tensors, lines, is_normalised = _interactions(path, header, rows, len(materials))
    if biquadratic := next(rows, None):
        if len(biquadratic[1]) > 2:
            raise text.fault(path, biquadratic[0], f"more interactions than the {len(bonds)} of line {header[0]}")
        if _interactions(path, biquadratic, rows, len(materials))[1].any():
            text.warn(path, f"the biquadratic interactions from line {biquadratic[0]} are left out")
    if surplus := next(rows, None):
        raise text.fault(path, surplus[0], "the file goes on after its last interaction")
    with text.blamed_on(path), np.errstate(over="ignore", invalid="ignore"):  # what is not finite is refused
        if is_normalised:
            tensors = _scaled(path, tensors, materials[bonds[:, :2]], int(materials.max()) + 1, exchange)
        elif exchange is not None:
            raise InputError(f"exchange= is for normalised files, and line {header[0]} says that these are in joules")
        tensors = tensors * TIMES_COUNTED["vampire"] * (1 if is_normalised else joule)
        cell = _cell(fractions @ box, box, materials, species, moments)
    found = listed_bonds(path, cell, bonds, tensors, lines)
    if moments is None:
        text.warn(path, "the file has no moments, so each is 1 μB along z; dynamics needs the real moments=")
    return found


def _next(path: Path, rows: Iterator[Row], what: str) -> Row:
    if (row := next(rows, None)) is None:
        raise InputError(f"{path} ends before {what}")
    return row


def _counted(path: Path, header: Row, rows: Iterator[Row], what: str, fewest: int) -> list[Row]:
    line, words = header
    with text.blamed_on(path, line):
        name = f"the number of {what}"
        count = checks.integer(name, text.integer(words[0], name), at_least=fewest, at_most=arguments.MAX_ATOMS)
        if len(words) > 2:
            raise InputError(f"expected {name}, found {text.quoted(' '.join(words))}")
        found = list(itertools.islice(rows, count))
        if len(found) < count:
            raise InputError(f"there should be {count:,} {what}, but the file ends after {len(found):,} rows")
    return found


def _box(path: Path, rows: Iterator[Row]) -> Floats:
    first = _next(path, rows, "the size of the unit cell")
    size = np.array(text.reals(path, first, "the size of the unit cell", 3))
    shape = np.array([text.reals(path, _next(path, rows, "the cell's vectors"), "a cell vector", 3) for _ in range(3)])
    with text.blamed_on(path, first[0]), np.errstate(over="ignore"):
        if size.min() <= 0:
            raise InputError("the size of the unit cell must be positive")
        # People give the edges' lengths and directions; TB2J gives a scale for each Cartesian axis.
        are_directions = np.allclose(np.linalg.norm(shape, axis=1), 1, rtol=0, atol=1e-3)
        return np.asarray(arguments.box(shape * (size[:, None] if are_directions else size)))


def _atoms(path: Path, rows: Iterator[Row]) -> tuple[Floats, Integers]:
    fractions, materials = [], []
    for index, (line, words) in enumerate(_counted(path, _next(path, rows, "the number of atoms"), rows, "atoms", 1)):
        with text.blamed_on(path, line):
            if not 4 <= len(words) <= 7:
                raise InputError(f"expected an atom (id x y z material lc hc), found {text.quoted(' '.join(words))}")
            # VAMPIRE's interactions count rows, whatever the ids say, and the author may have meant the ids.
            if text.integer(words[0], "an atom's id") != index:
                raise InputError(f"atoms must be numbered in order from 0, so this is {index}, not {words[0]}")
            fractions.append([text.real(word, "a coordinate") for word in words[1:4]])
            if max(map(abs, fractions[-1])) > 2:
                raise InputError("coordinates must be fractions of the unit cell")
            material = text.integer([*words, "0"][4], "the material")
            materials.append(checks.integer("the material", material, at_most=_MOST_MATERIALS))
    return np.array(fractions), np.array(materials)


def _interactions(path: Path, header: Row, rows: Iterator[Row], atoms: int) -> tuple[Integers, Floats, list[int], bool]:
    """The bonds, their tensors as written, their lines, and whether they are normalised."""
    listed = _counted(path, header, rows, "interactions", 0)
    given = [*header[1], "-1"][1].lower()
    kind = given.removeprefix("normalised-").removeprefix("normalized-")
    has_values = given != "-1"  # old files without a kind take all from the materials
    if has_values and _OLD_NAMES.get(given, kind) not in _VALUES:
        kinds = "isotropic, vectorial or tensorial, or one of those after 'normalised-'"
        raise text.fault(path, header[0], f"the kind of exchange must be {kinds}, not {text.quoted(given)}")
    count = _VALUES[_OLD_NAMES.get(given, kind)] if has_values else 0
    bonds, values = np.empty((len(listed), 5), np.int64), np.empty((len(listed), count))
    for k, (line, words) in enumerate(listed):
        with text.blamed_on(path, line):
            if len(words) != 6 + count:
                raise InputError(f"expected {6 + count} values (id i j dx dy dz, and {count} of J), found {len(words)}")
            bonds[k] = [text.integer(word, "each id and offset") for word in words[:6]][1:]
            values[k] = [text.real(word, "J") for word in words[6:]]
            if not all(0 <= atom < atoms for atom in bonds[k, :2]):
                raise InputError(f"the interaction names an atom outside the cell's 0 to {atoms - 1}")
    diagonals = values if count else np.ones((len(listed), 1))
    tensors = values.reshape(-1, 3, 3) if count == 9 else diagonals[:, None] * np.eye(3)
    return bonds, tensors, [line for line, _ in listed], kind != given or not has_values


def _scaled(path: Path, tensors: Floats, pairs: Integers, materials: int, exchange: Any) -> Floats:
    if exchange is None:
        raise InputError(
            "its interactions are normalised, so give the material file's exchange-matrix, as in "
            "exchange=7e-21 * ts.joule"
        )
    given = arguments.as_array("exchange", exchange)
    values = checks.finite_array("exchange", given, (materials, materials, 3)[: given.ndim and max(given.ndim, 2)])
    if 0 < np.abs(values).max() < 1e-15:
        raise InputError("exchange is in eV; multiply joules by ts.joule")
    if values.ndim and (values != values.swapaxes(0, 1)).any():
        raise InputError("exchange must be the same for two materials in either order")
    if (tensors * (1 - np.eye(3))).any():
        text.warn(path, "as in VAMPIRE, only the diagonals of normalised tensors are used")
    factors = values[pairs[:, 0], pairs[:, 1]].reshape(len(pairs), 1, values[0, 0].size) if values.ndim else values
    return np.asarray(tensors * np.eye(3) * factors)


def _cell(positions: Floats, box: Floats, materials: Integers, species: Any, moments: Any) -> System:
    count = int(materials.max()) + 1
    if species is None:
        species = [f"M{k}" for k in range(count)]
    labels = [species] * count if isinstance(species, str) else species
    if not isinstance(labels, list | tuple | np.ndarray) or len(labels) != count:
        raise InputError(f"species must be one label, or one for each of the {count} materials, not {species!r}")
    given = arguments.as_array("moments", 1.0 if moments is None else moments)
    sizes = checks.finite_array("moments, by material,", given, (count, 3)[: given.ndim])
    vectors = sizes if sizes.ndim == 2 else np.outer(np.broadcast_to(sizes, count), [0, 0, 1])
    used = [arguments.label(labels[k]) for k in materials]
    masses = {label: standard_mass(label) or 1.0 for label in set(used)}
    return System(used, positions, box, masses=masses, moments=vectors[materials])
