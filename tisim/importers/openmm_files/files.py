"""Has OpenMM read coordinates and topologies, and assign parameters. It computes nothing else."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.molecular import listings
from tisim.importers.openmm_files import charmm_parameters, force_fields, written_names
from tisim.importers.openmm_objects import import_openmm, in_angstroms
from tisim.units import nm

_PRMTOP = (".prmtop", ".parm7", ".prm7", ".parm")
_TOPOLOGIES = {".psf": "psf", **dict.fromkeys(_PRMTOP, "prmtop"), ".top": "top", ".xml": "xml"}
LISTINGS = {".gro": listings.read_gro, ".crd": listings.read_crd, ".cor": listings.read_crd}
_PDB, _AMBER = (".pdb", ".ent"), (".inpcrd", ".rst7", ".rst", ".restrt", ".ncrst")
STRUCTURES = (*_PDB, ".cif", ".pdbx", *_AMBER, *LISTINGS)
_SPACE_GROUP = re.compile(
    r"^(?:CRYST1.{49}|_symmetry.space_group_name_H-M\s+['\"])([A-Z][ \d/a-z-]{1,10})", re.MULTILINE
)


@dataclass(frozen=True)
class Coordinates(listings.Listing):
    """Only PDB and mmCIF files have a `topology`, which is OpenMM's, and a `space_group`."""

    topology: Any = None
    space_group: str = "P 1"


def kind_of_topology(path: Path) -> str:
    if (kind := _TOPOLOGIES.get(text.suffix_of(path))) is None:
        raise InputError(f"{path}: the name of a topology must end in {', '.join(_TOPOLOGIES)}")
    if kind == "top":  # both AMBER and GROMACS use this suffix
        with text.opened(path) as file:
            return "prmtop" if file.readline().startswith("%") else kind
    return kind


class Files:
    """OpenMM's readers take only plain files, so they are given copies in `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self._openmm = import_openmm("reading a force field or its topology")
        self._app, self._scratch = self._openmm.app, scratch

    def coordinates(self, path: Path, *, for_amber: bool) -> Coordinates:
        if (suffix := text.suffix_of(path)) not in STRUCTURES:
            raise InputError(f"{path}: the name of a structure must end in {', '.join(STRUCTURES)}")
        if for_amber and suffix == ".crd":  # both programs use this suffix
            suffix = ".inpcrd"
        if suffix in LISTINGS:
            return Coordinates(**vars(LISTINGS[suffix](path)))
        symmetry = None
        with self._read_by_openmm(path):
            if suffix in _AMBER:
                read = self._app.AmberInpcrdFile(self._unpacked(path))
                box, velocities, topology = read.boxVectors, read.velocities, None
            else:
                read = (self._app.PDBFile if suffix in _PDB else self._app.PDBxFile)(copy := self._clean_text(path))
                symmetry = _SPACE_GROUP.search(Path(copy).read_text())
                box, velocities, topology = read.topology.getPeriodicBoxVectors(), None, read.topology
        unit, positions = self._openmm.unit, np.array(in_angstroms("positions", read.positions))
        if not (placed := np.isfinite(positions).all(axis=-1)).all():
            raise InputError(f"{path}: the position of atom {placed.argmin() + 1} is not finite")
        return Coordinates(
            positions,
            None if box is None else np.array(in_angstroms("box", box)),
            None if velocities is None else np.array(velocities.value_in_unit(unit.angstrom / unit.picosecond)),
            written_names.of_pdb(path, positions) if suffix in _PDB else {},
            topology,
            symmetry[1].strip() if symmetry else "P 1",
        )

    def topology(self, kind: str, path: Path, box: Floats | None, parameters: Sequence[Path]) -> tuple[Any, list[Any]]:
        """An object with a `topology`, the file's own `names` and a `createSystem`; and the arguments of that."""
        from tisim.importers.openmm_files import amber_prmtop, charmm_psf, gromacs_top

        vectors = self.vectors(box)
        with self._read_by_openmm(path):
            if kind == "top":
                return gromacs_top.Topology(path, vectors), []
            if kind == "prmtop":
                return amber_prmtop.Topology(path, Path(self._clean_text(path)), vectors), []
            known = charmm_parameters.parameter_set(self._app, parameters)
            read = charmm_psf.Topology(path, self._new_file(path), vectors, known)
        with self._read_by_openmm(path, "find its parameters in the files given"):
            read.loadParameters(known)  # the elements come from them
        return read, [known]

    def force_field(self, names: list[str]) -> Any:
        files = force_fields.files_of(self._app, names)
        with self._read_by_openmm(", ".join(names)):
            return self._app.ForceField(*files)

    def vectors(self, box: Floats | None) -> Any:
        if box is None:
            return None
        if np.triu(box, 1).any() or (box.diagonal() <= 0).any():
            raise InputError(f"the box must have a along x, b in the xy plane and c upwards, unlike {box.tolist()}")
        from openmm.app.internal.unitcell import reducePeriodicBoxVectors

        return reducePeriodicBoxVectors([self._openmm.Vec3(*edge) for edge in (box / nm).tolist()])

    def parameterized(self, origin: object, maker: Any, *arguments: Any, **options: Any) -> Any:
        """Options that name OpenMM's constants are text, and lengths are in Å."""
        for name in ("nonbondedMethod", "constraints"):
            options[name] = options[name] and getattr(self._app, options[name])
        for name in set(options) & {"nonbondedCutoff", "vdwCutoff", "switchDistance"}:
            options[name] = options[name] / nm * self._openmm.unit.nanometer
        with self._read_by_openmm(origin, "assign parameters"), text.blamed_on(str(origin)):
            return maker.createSystem(*arguments, removeCMMotion=False, **options)

    def _clean_text(self, path: Path) -> str:
        content = text.content_of(path)
        if not content.strip():
            raise InputError(f"{path} is empty")
        (copy := self._new_file(path)).write_text(content, errors="replace")  # in the encoding that OpenMM will assume
        return str(copy)

    def _unpacked(self, path: Path) -> str:
        """For a file that may be NetCDF."""
        with text.opened(path) as file:
            content = file.buffer.read()
        if not content.strip():
            raise InputError(f"{path} is empty")
        (copy := self._new_file(path)).write_bytes(content)
        return str(copy)

    def _new_file(self, original: Path) -> Path:
        return self._scratch / text.plain_name(original)

    @contextmanager
    def _read_by_openmm(self, origin: object, task: str = "read it") -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # its readers raise whatever a wrong file leads to
            cause = f"{type(error).__name__}: {error}".replace(f"{self._scratch}{os.sep}", "")
            raise InputError(f"{origin}: OpenMM cannot {task} ({' '.join(cause.split()).removesuffix(':')})") from error
