"""The atom types of a LAMMPS data file: their numbers, labels and masses."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.lammps.data_sections import DataFile
from tisim.formats.lammps.shared import kept_apart
from tisim.formats.text import Passage, repeats
from tisim.system.arguments import Integers, Labels
from tisim.system.elements import element_of, element_with_mass, standard_mass, with_symbol_case


class AtomTypes:
    """Types are counted from 0 here, and from 1 in the file."""

    def __init__(self, data: DataFile) -> None:
        self._data = data
        self._count = data.counts["atom types"]
        self._by_label: dict[str, int] = {}
        self._labels: dict[int, str] = {}
        self._masses: dict[int, float] = {}
        self._mass_lines: dict[int, tuple[int, str]] = {}
        if "Atom Type Labels" in data.sections:
            self._read_labels(data.sections["Atom Type Labels"].body)
        if "Masses" in data.sections:
            self._read_masses(data.sections["Masses"].body)

    @property
    def column_kind(self) -> type:
        """Numbers are read faster than words, which only type labels need."""
        return str if self._labels else int

    def indices(self, body: Passage, column: NDArray[Any]) -> Integers:
        """The types in a column of numbers or type labels."""
        types: Integers
        if column.dtype == object:
            words = column.tolist()
            index_of = {
                word: int(word) - 1 if text.is_integer(word) else self._by_label.get(word, -1) for word in set(words)
            }
            types = np.fromiter(map(index_of.__getitem__, words), np.int64, len(words))
        else:
            types = column - 1
        body.refuse_rows(
            (types < 0) | (types >= self._count),
            lambda row: (
                f"atom type {text.quoted(str(column[row]))} is not a type label or a number from 1 to {self._count}"
            ),
        )
        return types

    def species_and_masses(self, types: Integers, species: tuple[str, ...] | None) -> tuple[Labels, Floats]:
        """Of each atom. A type that no atom has needs neither."""
        if species is not None and len(species) != self._count:
            cause = f"the file has {self._count} atom types, but species= names {len(species)}"
            raise text.fault(self._data.path, self._data.header_lines["atom types"], cause)
        used = np.bincount(types) > 0
        kinds, index = np.flatnonzero(used).tolist(), (np.cumsum(used) - 1)[types]
        labels = self._labels_in_file(kinds) if species is None else [species[kind] for kind in kinds]
        masses = [self._mass(kind, label) for kind, label in zip(kinds, labels, strict=True)]
        return np.array(labels)[index], np.array(masses)[index]

    def _read_labels(self, body: Passage) -> None:
        table = body.table([("type", str), ("label", str)])
        for (line, (_, label, *_)), kind in zip(body.rows(), self._each_once(body, table["type"]), strict=True):
            if label in self._by_label or label[0].isdigit():
                raise text.fault(body.path, line, f"type label {text.quoted(label)} is repeated or starts with a digit")
            self._by_label[label], self._labels[kind] = kind, label

    def _read_masses(self, body: Passage) -> None:
        table = body.table([("type", str), ("mass", float)])
        body.refuse_rows(table["mass"] <= 0, lambda row: f"a mass must be positive, not {table['mass'][row]}")
        kinds = self._each_once(body, table["type"])
        self._masses = dict(zip(kinds, table["mass"].tolist(), strict=True))
        lines = dict(enumerate(body.lines, body.first_line))
        self._mass_lines = {kind: (line, lines[line]) for kind, (line, _) in zip(kinds, body.rows(), strict=True)}

    def _each_once(self, body: Passage, column: NDArray[np.object_]) -> list[int]:
        types = self.indices(body, column)
        body.refuse_rows(repeats(types), lambda row: f"atom type {column[row]} is given twice")
        return list(types.tolist())

    def _labels_in_file(self, kinds: list[int]) -> list[str]:
        if self._labels:
            return [self._type_label(kind) for kind in kinds]
        if not self._masses:
            cause = "the file has no masses or type labels to tell the species; list the types in order, with species="
            raise text.fault(self._data.path, self._data.header_lines["atom types"], cause)
        return kept_apart([kind + 1 for kind in kinds], [self._label_from_mass_line(kind) for kind in kinds])

    def _type_label(self, kind: int) -> str:
        """Only the mass can tell that FE is iron, since CA is as often a carbon as calcium."""
        label, symbol = self._labels[kind], with_symbol_case(self._labels[kind])
        agrees = kind not in self._masses or element_with_mass(self._masses[kind]) == symbol
        if label == symbol or not agrees:
            return label
        return symbol if [*map(with_symbol_case, self._by_label)].count(symbol) == 1 else label

    def _label_from_mass_line(self, kind: int) -> str:
        path, (line, content), mass = self._data.path, self._mass_lines[kind], self._masses[kind]
        words = content.partition("#")[2].replace("#", " ").split()
        element = element_with_mass(mass)
        word = words[0] if len(words) == 1 and re.match("[A-Za-z]", words[0]) else None
        if word is not None and element is None:
            return with_symbol_case(word) if _weighs_about(with_symbol_case(word), mass) else word
        if word is not None and element_of(word):
            if element_of(word) != element:
                text.warn(path, f"line {line} calls type {kind + 1} {word}, but gives it the mass of {element}")
            return word
        element = element or next((word for word in words if _weighs_about(word, mass)), None)
        if element is None:
            cause = f"no element has the mass of type {kind + 1}, {mass:g}; list the types in order, with species="
            raise text.fault(path, line, cause)
        return element

    def _mass(self, kind: int, label: str) -> float:
        mass = self._masses.get(kind) or standard_mass(label)
        if mass is None:
            raise InputError(f"{self._data.path}: species {label!r} names no element, and there is no Masses section")
        return mass


def _weighs_about(label: str, mass: float) -> bool:
    return abs((standard_mass(label) or 0.0) - mass) < 0.05 * mass
