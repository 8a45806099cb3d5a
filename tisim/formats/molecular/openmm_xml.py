"""Reads the XML of a serialized OpenMM System into records. Numbers keep OpenMM's units: nm, kJ/mol, e and u."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import text
from tisim.system.arguments import Integers


class Record:
    """An element. It notes which of its sections have been asked for, so that none is passed over unseen."""

    def __init__(self, element: ElementTree.Element) -> None:
        self._element = element
        self._asked: set[str] = set()

    @property
    def kind(self) -> str:
        return self._element.get("type", self._element.tag)

    def __contains__(self, attribute: str) -> bool:
        return attribute in self._element.attrib

    def text(self, attribute: str, default: str | None = None) -> str:
        value = self._element.get(attribute, default)
        if value is None:
            raise InputError(f"a <{self._element.tag}> has no {attribute}=")
        return value

    def number(self, attribute: str) -> float:
        return text.real(self.text(attribute).strip(), f"{attribute}= of a <{self._element.tag}>")

    def integer(self, attribute: str, default: int | None = None) -> int:
        """A default serves the attributes that older versions of OpenMM do not write."""
        value = self.text(attribute, None if default is None else str(default))
        return text.integer(value.strip(), f"{attribute}= of a <{self._element.tag}>")

    def children(self) -> list["Record"]:
        return [Record(child) for child in self._element]

    def rows(self, section: str, *, required: bool = True) -> list["Record"]:
        self._asked.add(section)
        found = self._element.findall(section)
        if len(found) > 1 or (required and not found):
            raise InputError(f"there must be one <{section}>, not {len(found)}")
        return [Record(row) for one in found for row in one]

    def section(self, name: str) -> "Record":
        """For one that has attributes, and no rows."""
        if len(found := self._element.findall(name)) != 1:
            raise InputError(f"a <{self._element.tag}> must have one <{name}>, not {len(found)}")
        return Record(found[0])

    def unread(self) -> list[str]:
        """The sections that hold something and were never asked for."""
        return [child.tag for child in self._element if len(child) and child.tag not in self._asked]


def numbers(rows: Sequence[Record], *attributes: str) -> Floats:
    """A column for each attribute."""
    values = [[row.number(attribute) for attribute in attributes] for row in rows]
    return np.array(values, np.float64).reshape(len(rows), len(attributes))


def indices(rows: Sequence[Record], attributes: Sequence[str], count: int, of: str = "particles") -> Integers:
    values = [[row.integer(attribute) for attribute in attributes] for row in rows]
    table = np.array(values, np.int64).reshape(len(rows), len(attributes))
    if (wrong := (table < 0) | (table >= count)).any():
        row, column = np.argwhere(wrong)[0]
        raise InputError(f"entry {row} has {attributes[column]}={table[row, column]}, but there are {count:,} {of}")
    return table


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]


@dataclass(frozen=True)
class Document:
    """`sites` holds the record of each virtual site, by its particle."""

    box: Floats
    masses: Floats
    constrained: Integers
    lengths: Floats
    sites: dict[int, Record]
    forces: list[Record]


def read_document(path: Path) -> Document:
    content = text.content_of(path)
    with text.blamed_on(path):
        return parse_document(content)


def parse_document(content: str) -> Document:
    if "<!DOCTYPE" in content:  # its entities could expand without bound
        raise InputError("OpenMM writes no DOCTYPE, and one is not read")
    try:
        element = ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"it is not well-formed XML: {error}") from None
    root = Record(element)
    if root.kind != "System":
        raise InputError(f"it holds a {root.kind}, and not the System that XmlSerializer.serialize(system) writes")
    edges, particles, constraints = (root.rows(name) for name in ("PeriodicBoxVectors", "Particles", "Constraints"))
    forces = root.rows("Forces")
    if len(edges) != 3 or not particles:
        raise InputError(f"a System needs three box vectors and a particle, not {len(edges)} and {len(particles)}")
    if root.unread():
        raise InputError(f"the System has <{root.unread()[0]}>, which tisim does not know")
    return Document(
        numbers(edges, "x", "y", "z"),
        numbers(particles, "mass")[:, 0],
        indices(constraints, numbered("p", 2), len(particles)),
        numbers(constraints, "d")[:, 0],
        {atom: site for atom, particle in enumerate(particles) for site in particle.children()},
        forces,
    )
