"""TB2J's `exchange.out`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.exchange.shared import listed_bonds
from tisim.formats.text import PathLike, Row
from tisim.system import System
from tisim.system.bond_list import TIMES_COUNTED, ExchangeBonds
from tisim.units import meV

_TITLE = re.compile(r"(information|cell|atoms|orbitals used|single ion anisotropy|exchange)\b[^:]*:", re.IGNORECASE)
_RULE = re.compile(r"\s*[-=]{5,}")
_PUNCTUATION = re.compile(r"\[(?:testing|debug|experimental)!\]|[][(),]", re.IGNORECASE)
# What may follow a bond and is no part of the model: sums and decompositions of the rest, and TB2J's own trials.
_REMARKS = re.compile(r"combined j|orbital contrib|isotropic j|dmi [xyz]:|jani [xyz]{2}:|dmi2|dmi_njt|jani_njt")
_LEFT_OUT = {"jprime:": "biquadratic exchange", "dj/dx:": "dJ/dx", "d2j/dx2:": "d²J/dx²", "j_iso": "Bruno's J_iso"}
_ROUNDING = 2e-3  # Å; old versions print the cell with three decimals


@dataclass
class _Bond:
    line: int
    row: list[int]
    isotropic: float
    vector: list[float]
    parts: dict[str, list[float]] = field(default_factory=dict)

    def tensor(self, *, dmi: bool, anisotropic: bool) -> Floats:
        x, y, z = self.parts.get("dmi:", [0.0] * 3) if dmi else [0.0] * 3
        tensor = self.isotropic * np.eye(3) + [[0, z, -y], [-z, 0, x], [y, -x, 0]]
        return np.asarray(tensor + (np.reshape(self.parts.get("j_ani:", [0.0] * 9), (3, 3)) if anisotropic else 0))


def read_tb2j(
    path: PathLike, *, cutoff: float | None = None, dmi: bool = True, anisotropic: bool = True
) -> ExchangeBonds:
    """Reads TB2J's `exchange.out`, whose energy is −Σ_{i≠j} [J ŝ_i·ŝ_j + D·(ŝ_i×ŝ_j) + ŝ_i·J_ani·ŝ_j], in meV.

    The cell's species are the file's labels, such as "Fe1". Atoms with no bond in the file get no moment.

    Args:
        cutoff: in Å; longer bonds are left out.
        dmi: whether to take the Dzyaloshinskii–Moriya vectors, if the file has them.
        anisotropic: whether to take J_ani, if the file has it.
    """
    path = text.as_path(path)
    reach = np.inf if cutoff is None else checks.positive("cutoff", cutoff)
    dmi, anisotropic = checks.flag("dmi", dmi), checks.flag("anisotropic", anisotropic)
    sections = _sections(path)
    cell = _cell(path, sections["cell"], sections["atoms"])
    bonds = _bonds(path, sections["exchange"], cell.species.tolist())
    if "single ion anisotropy" in sections:
        text.warn(path, "the single-ion anisotropy is left out; add it as a term of its own")
    rows, lines = np.array([bond.row for bond in bonds]), np.array([bond.line for bond in bonds])
    with np.errstate(over="ignore", invalid="ignore"):  # absurd numbers are refused further on
        tensors = np.array([bond.tensor(dmi=dmi, anisotropic=anisotropic) for bond in bonds])
        vectors = cell.positions[rows[:, 1]] + rows[:, 2:] @ np.asarray(cell.box) - cell.positions[rows[:, 0]]
        misses = np.abs(vectors - [bond.vector for bond in bonds]).max(axis=1)
        near = ~(np.linalg.norm(vectors, axis=1) > reach)
    if (wrong := misses > _ROUNDING * (1 + np.abs(rows[:, 2:]).sum(axis=1))).any():
        text.warn(path, f"the vector on line {lines[wrong.argmax()]} is not that of its atoms and R, which are used")
    if not near.any():
        raise InputError(f"{path} has no bond within the cutoff of {reach:g} Å")
    is_magnetic = np.isin(np.arange(len(cell)), rows[:, :2])
    cell = cell.replace(moments=cell.moments * is_magnetic[:, None])
    return listed_bonds(path, cell, rows[near], TIMES_COUNTED["tb2j"] * meV * tensors[near], lines[near])


def _sections(path: Path) -> dict[str, list[Row]]:
    """The rows of each, with its title first, and without brackets and commas."""
    with text.opened(path) as file:
        lines = ["" if _RULE.match(line) else _PUNCTUATION.sub(" ", line) for line in file]
    sections: dict[str, list[Row]] = {}
    rows: list[Row] = []
    for line, words in text.Passage(path, 1, lines).rows():
        if title := _TITLE.fullmatch(" ".join(words)):
            name = title[1].lower()
            if name in sections and name in ("cell", "atoms", "exchange"):
                raise text.fault(path, line, f"a second {name.capitalize()} section")
            rows = sections[name] = []
        rows.append((line, words))
    for name in ("cell", "atoms", "exchange"):
        if name not in sections:
            raise InputError(f"{path} has no {name.capitalize()} section, so it is not a whole exchange.out of TB2J")
    return sections


def _cell(path: Path, edges: list[Row], atoms: list[Row]) -> System:
    if len(edges) != 4:
        raise text.fault(path, edges[0][0], f"the cell must have 3 rows, not {len(edges) - 1}")
    box = [text.reals(path, row, "an edge of the cell", 3) for row in edges[1:]]
    places: dict[str, list[float]] = {}
    moments = []
    for line, (label, *words) in atoms[1:]:
        if label.lower() in ("note:", "total", "atom", "atom_number", "symbol_number"):
            continue
        if label in places:
            raise text.fault(path, line, f"a second atom is called {text.quoted(label)}")
        what = "an atom's position, charge and moment"
        values = text.reals(path, (line, words), what, 7 if len(words) > 5 else 5)
        places[label] = values[:3]
        moments.append([0.0, 0.0, *values[4:]][-3:])
    with text.blamed_on(path, atoms[0][0] if not places else None):
        return System(list(places), list(places.values()), box, moments=moments)


def _bonds(path: Path, section: list[Row], labels: list[str]) -> list[_Bond]:
    index = {label: k for k, label in enumerate(labels)}
    bonds: list[_Bond] = []
    left_out: dict[str, None] = {}
    rows, in_remark = iter(section[1:]), False
    for line, given in rows:
        # The oldest versions put a number before each label.
        words = [given[1], *given[3:]] if len(given) == 12 and given[1] in index else given
        key = words[0].lower()
        if in_remark and (text.is_real(key) or key == "..."):
            continue
        in_remark = _REMARKS.match(" ".join(words).lower()) is not None
        if in_remark or key == "i":
            continue
        if key in _LEFT_OUT:
            left_out[_LEFT_OUT[key]] = None
        elif bonds and key in ("j_iso:", "dmi:", "j_ani:"):
            _add_part(path, bonds[-1], (line, words), rows)
        else:
            bonds.append(_bond(path, (line, words), index))
    if not bonds:
        raise text.fault(path, section[0][0], "the Exchange section has no bonds")
    if left_out:
        text.warn(path, f"left out: {', '.join(left_out)}")
    return bonds


def _bond(path: Path, row: Row, index: dict[str, int]) -> _Bond:
    line, words = row
    with text.blamed_on(path, line):
        if len(words) != 10:
            raise InputError(f"expected a bond (i j R J_iso vector distance), found {text.quoted(' '.join(words))}")
        for label in words[:2]:
            if label not in index:
                raise InputError(f"the Atoms section has no {text.quoted(label)}")
        offset = [text.integer(word, "each part of R") for word in words[2:5]]
        isotropic, *vector, _ = (text.real(word, "J_iso, the vector and the distance each") for word in words[5:])
    return _Bond(line, [index[words[0]], index[words[1]], *offset], isotropic, vector)


def _add_part(path: Path, bond: _Bond, row: Row, following: Iterator[Row]) -> None:
    line, (name, *words) = row
    key = name.lower()
    if key in bond.parts:
        raise text.fault(path, line, f"a second {name[:-1]} for the bond on line {bond.line}")
    count = {"j_iso:": 1, "dmi:": 3, "j_ani:": 9}[key]
    while key == "j_ani:" and len(words) < count and (more := next(following, None)):
        words += more[1]
    values = bond.parts[key] = text.reals(path, (line, words), name[:-1], count)
    # The oldest versions repeat J_iso with only two digits.
    rounding = 0.05 * abs(bond.isotropic) if "e" in words[0].lower() else 1e-3
    if key == "j_iso:" and abs(values[0] - bond.isotropic) > rounding:
        raise text.fault(path, line, f"J_iso is {values[0]:g} here, but {bond.isotropic:g} on line {bond.line}")
