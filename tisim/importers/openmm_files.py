"""Has OpenMM read coordinates and topologies, and assign parameters. It computes nothing else."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import listings, text
from tisim.importers import force_fields, written_names
from tisim.importers.openmm_objects import import_openmm, in_angstroms
from tisim.units import nm

TOPOLOGIES = {".psf": "psf", ".prmtop": "prmtop", ".parm7": "prmtop", ".top": "top", ".xml": "xml"}
LISTINGS = {".gro": listings.read_gro, ".crd": listings.read_crd, ".cor": listings.read_crd}
_PDB, _AMBER = (".pdb", ".ent"), (".inpcrd", ".rst7", ".rst", ".restrt", ".ncrst")
STRUCTURES = (*_PDB, ".cif", ".pdbx", *_AMBER, *LISTINGS)


@dataclass(frozen=True)
class Coordinates(listings.Listing):
    """Only PDB and mmCIF files have a `topology`, which is OpenMM's."""

    topology: Any = None


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


class Files:
    """OpenMM's readers take only plain files, so they are given copies in `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self._openmm = import_openmm("reading a force field or its topology")
        self._app, self._scratch = self._openmm.app, scratch

    def coordinates(self, path: Path, *, for_amber: bool) -> Coordinates:
        if (suffix := suffix_of(path)) not in STRUCTURES:
            raise InputError(f"{path}: the name of a structure must end in {', '.join(STRUCTURES)}")
        if for_amber and suffix == ".crd":  # both programs use this suffix
            suffix = ".inpcrd"
        if suffix in LISTINGS:
            return Coordinates(**vars(LISTINGS[suffix](path)))
        with _read_by_openmm(path):
            if suffix in _AMBER:
                read = self._app.AmberInpcrdFile(self._unpacked(path))
                box, velocities, topology = read.boxVectors, read.velocities, None
            else:
                read = (self._app.PDBFile if suffix in _PDB else self._app.PDBxFile)(self._clean_text(path))
                box, velocities, topology = read.topology.getPeriodicBoxVectors(), None, read.topology
        unit, positions = self._openmm.unit, np.array(in_angstroms("positions", read.positions))
        return Coordinates(
            positions,
            None if box is None else np.array(in_angstroms("box", box)),
            None if velocities is None else np.array(velocities.value_in_unit(unit.angstrom / unit.picosecond)),
            written_names.of_pdb(path, positions) if suffix in _PDB else {},
            topology,
        )

    def topology(self, path: Path, box: Floats | None, parameters: Any = None) -> Any:
        """An object with a `topology` and a `createSystem`. A PSF's elements come from its parameters."""
        kind, vectors = TOPOLOGIES[suffix_of(path)], self.vectors(box)
        with _read_by_openmm(path):
            if kind == "top":
                from tisim.importers import gromacs_top

                return gromacs_top.Topology(path, vectors)
            reader = self._app.CharmmPsfFile if kind == "psf" else self._app.AmberPrmtopFile
            read = reader(self._clean_text(path), periodicBoxVectors=vectors)
        if parameters is not None:
            with _read_by_openmm(path, "find its parameters in the files given"):
                read.loadParameters(parameters)
        return read

    def charmm_parameters(self, paths: Sequence[Path]) -> Any:
        with _read_by_openmm(", ".join(map(str, paths))):
            return self._app.CharmmParameterSet(*map(self._clean_text, paths))

    def force_field(self, names: list[str]) -> Any:
        files = force_fields.files_of(self._app, names)
        with _read_by_openmm(", ".join(names)):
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
        with _read_by_openmm(origin, "assign parameters"), text.blamed_on(str(origin)):
            return maker.createSystem(*arguments, removeCMMotion=False, **options)

    def _clean_text(self, path: Path) -> str:
        with text.opened(path) as file:
            content = file.read()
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
        """OpenMM tells CHARMM's files apart by their names, in lower case."""
        return Path(tempfile.mkdtemp(dir=self._scratch)) / original.name.lower().removesuffix(".gz")


@contextmanager
def _read_by_openmm(origin: object, task: str = "read it") -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # its readers raise whatever a wrong file leads to
        cause = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
        raise InputError(f"{origin}: OpenMM cannot {task} ({cause})") from error
