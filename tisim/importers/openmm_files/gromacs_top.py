"""OpenMM's reader of GROMACS topologies, kept from passing over what it does not know. This module needs OpenMM."""

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import openmm
from openmm import app

from tisim.errors import InputError
from tisim.formats import text
from tisim.importers.openmm_files import written_names
from tisim.system import System
from tisim.system.elements import NO_ELEMENT, element_with_mass
from tisim.system.topology import bond_separations, distinct_pairs

Pairs = set[tuple[int, int]]

_DIRECTIVES = ("#include", "#define", "#undef", "#ifdef", "#ifndef", "#else", "#endif")
# Those that OpenMM reads, and those that add nothing by themselves. It refuses the other virtual sites where used.
_SECTIONS = {
    *("defaults", "atomtypes", "bondtypes", "angletypes", "dihedraltypes", "pairtypes", "cmaptypes", "nonbond_params"),
    *("moleculetype", "atoms", "bonds", "pairs", "angles", "dihedrals", "cmap", "exclusions", "constraints", "settles"),
    *("molecules", "system", "constrainttypes", "implicit_genborn_params"),
}
_SITES = ("virtual_sites", "dummies")
_MASS_AND_CHARGE = re.compile(r"\S+\s+\S+(?=\s+[ABDSV]\s+\S+\s+\S+$)")
_INSTEAD = {"position_restraints": "a Restraint", "distance_restraints": "a DistanceRestraint"}


class Topology(app.GromacsTopFile):  # type: ignore[misc]
    _includeDirs: tuple[str, ...]

    def __init__(self, path: Path, vectors: Any) -> None:
        self._open_files: list[Path] = []
        self._settled: set[str] = set()
        super().__init__(str(path), periodicBoxVectors=vectors)
        if self._ifStack:
            raise InputError(f"{path}: an #ifdef or #ifndef has no #endif")
        if not self.topology.getNumAtoms():
            raise InputError(f"{path} lists no [ molecules ]")
        atoms = list(self.topology.atoms())
        for kind, starts in self._kinds():
            self._choose_maps(kind)
            self._complete(kind, [atoms[start : start + len(kind.atoms)] for start in starts])
        molecules, residues = np.array([(atom.residue.chain.index, atom.residue.index) for atom in atoms]).T
        self.names = {"chains": written_names.lettered_polymers(molecules, residues)}

    def createSystem(self, **options: Any) -> Any:
        if not options["rigidWater"] and (rigid := self._settled & {kind.name for kind, _ in self._kinds()}):
            raise InputError(f"{min(rigid)} has [ settles ] and no flexible form, so rigid_water=False cannot be had")
        for kind, _ in self._kinds():
            if len(_pairs(kind.pairs)) < len(kind.pairs):
                raise InputError(f"{kind.name} repeats one of its [ pairs ], which OpenMM would count only once")
        expected = [(kind, starts[0], _exclude_as_gromacs(kind)) for kind, starts in self._kinds()]
        made = super().createSystem(**options)
        [force] = (force for force in made.getForces() if isinstance(force, openmm.NonbondedForce))
        found = np.array([force.getExceptionParameters(k)[:2] for k in range(force.getNumExceptions())]).reshape(-1, 2)
        for kind, start, pairs in expected:
            own = found[(found[:, 0] >= start) & (found[:, 0] < start + len(kind.atoms))] - start
            if wrong := pairs ^ set(map(tuple, np.sort(own, axis=1).tolist())):
                first, second = min(wrong)
                raise InputError(
                    f"OpenMM does not exclude the pairs that {kind.name} asks for with nrexcl = {kind.nrexcl}: they "
                    f"differ for its atoms {first + 1} and {second + 1}"
                )
        return made

    def _processFile(self, file: str) -> None:
        path, start = Path(file), ""
        if path.resolve() in self._open_files:
            raise InputError(f"{path} includes itself")
        self._open_files.append(path.resolve())
        outer = self._includeDirs
        libraries = filter(None, os.environ.get("GMXLIB", "").split(os.pathsep))
        self._includeDirs = (str(path.parent), outer[0], *libraries, *outer[1:])  # GROMACS's order
        with text.opened(path) as lines:
            for number, line in enumerate(lines, 1):
                if line.rstrip().endswith("\\"):
                    start += f"{line.rstrip()[:-1]} "
                    continue
                with text.blamed_on(path, number):
                    self._read_line((start + line).partition(";")[0].strip(), file)
                start = ""
        self._open_files.pop()
        self._includeDirs = outer

    def _read_line(self, line: str, file: str) -> None:
        section, is_active = self._currentCategory, all(self._ifStack)
        if line.startswith("#"):
            line = f"#{line[1:].lstrip()}"
            if is_active and line.split()[0] not in _DIRECTIVES:
                raise InputError(f"{text.quoted(line)} is none of {', '.join(_DIRECTIVES)}")
        elif line.startswith("["):
            line = line.lower().replace("-", "_")
            if is_active and line.strip("[] \t") == "intermolecular_interactions":  # its own sections follow at once
                raise InputError("tisim cannot honour [ intermolecular_interactions ]; add such terms to the model")
        elif is_active and line[:1] not in ("", "*"):
            if section is None:  # GROMACS skips a force field's banner
                return
            if section not in _SECTIONS and not section.startswith(_SITES):
                advice = f"; leave it out, and add {_INSTEAD[section]} to the model" if section in _INSTEAD else ""
                raise InputError(f"tisim cannot honour [ {section} ]{advice}")
            if section == "atomtypes":  # OpenMM takes a mass or a charge of one digit for the particle's type
                line = _MASS_AND_CHARGE.sub(lambda found: " ".join(map(_with_point, found[0].split())), line, count=1)
            if section == "settles" and self._currentMoleculeType is not None:
                self._settled.add(self._currentMoleculeType.name)
        if not is_active and line.startswith("#undef"):  # OpenMM would obey it
            return
        try:
            self._processLine(line, file)
        except InputError:
            raise
        except (ValueError, IndexError, AttributeError) as error:
            advice = "; put it beside the topology, or name its folder in GMXLIB" * ("#include" in str(error))
            raise InputError(f"OpenMM cannot read it ({error}){advice}") from error

    def _kinds(self) -> Iterator[tuple[Any, range]]:
        """Each run of like molecules: their type, and the first atom of each."""
        start = 0
        for name, count in self._molecules:
            kind = self._moleculeTypes[name]
            if end := count * len(kind.atoms):
                yield kind, range(start, start + end, len(kind.atoms))
            start += end

    def _choose_maps(self, kind: Any) -> None:
        """ff19SB's maps depend on the residue, and name their atoms as in XC-ALA or N-*."""
        for row in kind.cmaps:
            atoms = [kind.atoms[int(index) - 1] for index in row[:5]]
            spellings = [(f"{atom[1]}-{atom[3]}", f"{atom[1]}-*") for atom in atoms]
            if key := next(filter(self._cmapTypes.__contains__, itertools.product(*spellings)), None):
                row[5:] = self._cmapTypes[key][5:]

    def _complete(self, kind: Any, molecules: list[list[Any]]) -> None:
        """Adds the bonds that are constraints, and the elements that OpenMM misses or guesses from an ion's name."""
        masses = [float(row[7] if len(row) > 7 else self._atomTypes[row[1]][3]) for row in kind.atoms]
        doubtful = [k for k, atom in enumerate(molecules[0]) if atom.element is None or len(masses) == 1]
        symbols = {k: symbol for k in doubtful if (symbol := element_with_mass(masses[k]))}
        fixed = _pairs(row for row in kind.constraints if row[2] == "1")
        for atoms in molecules:
            for k, symbol in symbols.items():
                atoms[k].element = app.element.get_by_symbol(symbol)
            for first, second in fixed:
                self.topology.addBond(atoms[first], atoms[second])


def _with_point(number: str) -> str:
    return number + "." * number.isdigit()


def _pairs(rows: Any) -> Pairs:
    """Of the first two numbers of each row, from 0."""
    ends = ((int(row[0]) - 1, int(row[1]) - 1) for row in rows)
    return {(min(pair), max(pair)) for pair in ends if pair[0] != pair[1]}


def _exclude_as_gromacs(kind: Any) -> Pairs:
    """The pairs that GROMACS excludes. OpenMM is told of them, or it would make 1-4 pairs that [ pairs ] lacks."""
    excluded = _pairs((row[0], other) for row in kind.exclusions for other in row[1:])
    bonds = _pairs([*kind.bonds, *(row for row in kind.constraints if row[2] == "1")])
    if bonds and kind.nrexcl:
        graph = System(NO_ELEMENT, np.zeros((len(kind.atoms), 3)), masses=1.0, bonds=sorted(bonds))
        near = distinct_pairs(np.column_stack(bond_separations(graph, kind.nrexcl).nonzero()))
        excluded |= set(map(tuple, near.tolist()))
    kind.exclusions += [[first + 1, second + 1] for first, second in sorted(excluded - _pairs(kind.pairs))]
    return excluded
