"""The workloads of a protein in water, and OpenMM's speed on them."""

import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tisim.backend import Backend
from tisim.benchmarks.workloads import SETTLING_STEPS, Case, Check, Workload
from tisim.dynamics import Dynamics, Langevin
from tisim.errors import InputError
from tisim.importers import read_molecules
from tisim.importers.openmm_files import Files
from tisim.importers.openmm_objects import import_openmm
from tisim.units import fs, kJ_per_mol, nm, ns

_TEMPERATURE, _FRICTION = 300.0, 1.0
_SLOW_FORCES = ("AmoebaMultipoleForce", "AmoebaVdwForce", "AmoebaGeneralizedKirkwoodForce", "AmoebaWcaDispersionForce")
_PLATFORMS = {"cpu": ("CPU",), "cuda": ("CUDA", "OpenCL"), "vulkan": ("CUDA", "HIP", "OpenCL"), "metal": ("OpenCL",)}


@dataclass(frozen=True)
class PeerTiming:
    ns_per_day: float
    setting: str
    potential_per_atom: float  # eV


@dataclass(frozen=True)
class Protein:
    """`options` are those of `read_molecules`, and `peer_options` OpenMM's words for the same."""

    structure: str
    atoms: int
    force_field: str
    options: dict[str, Any]
    peer_options: dict[str, Any]
    dt: float
    slow_every: int | None
    checks: tuple[Check, ...]

    @property
    def workload(self) -> Workload:
        return Workload(self.atoms, 1, 1, self._case, self.checks)

    def ns_per_day(self, steps_per_second: float) -> float:
        return steps_per_second * self.dt / ns * 86_400

    def time_openmm(self, folder: Path, backend: Backend, seconds: float) -> PeerTiming | None:
        """None if OpenMM has no platform for this kind of device."""
        openmm, inner_steps = import_openmm("the peer"), self.slow_every or 1
        present = [openmm.Platform.getPlatform(k).getName() for k in range(openmm.Platform.getNumPlatforms())]
        platform = next((name for name in _PLATFORMS[backend.arch] if name in present), None)
        if platform is None:
            return None
        properties = {"Threads": str(backend.threads)} if platform == "CPU" else {"Precision": backend.precision}
        context, integrator = self.in_openmm(folder, platform, properties)

        def run(steps: int) -> tuple[float, float]:
            started = time.perf_counter()
            integrator.step(steps // inner_steps)
            energy = context.getState(getEnergy=True).getPotentialEnergy().value_in_unit(openmm.unit.kilojoule_per_mole)
            return time.perf_counter() - started, energy * kJ_per_mol / self.atoms

        run(SETTLING_STEPS - 100)
        steps = 100 * max(1, round(seconds / run(100)[0]))
        elapsed, energy = run(steps)
        setting = ", ".join([platform, *(f"{name.lower()} {value}" for name, value in properties.items())])
        return PeerTiming(self.ns_per_day(steps / elapsed), setting, energy)

    def in_openmm(self, folder: Path, platform: str, properties: dict[str, str]) -> tuple[Any, Any]:
        """A context, and its integrator. A step of that is an outer one."""
        openmm, (system, positions) = import_openmm("the peer"), self._openmm_system(folder)
        integrator = openmm.LangevinMiddleIntegrator(_TEMPERATURE, _FRICTION, self.dt)
        if self.slow_every:
            for force in system.getForces():
                force.setForceGroup(int(type(force).__name__ in _SLOW_FORCES))
            integrator = openmm.MTSLangevinIntegrator(
                _TEMPERATURE, _FRICTION, self.slow_every * self.dt, [(0, self.slow_every), (1, 1)]
            )
        context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName(platform), properties)
        context.setPositions(positions)
        context.setVelocitiesToTemperature(_TEMPERATURE, 1)
        return context, integrator

    def _file_in(self, folder: Path | None) -> Path:
        assert folder is not None
        plain = folder / self.structure
        return packed if (packed := folder / f"{self.structure}.gz").exists() else plain

    def _case(self, _: int, folder: Path | None) -> Case:
        system, model = read_molecules(self._file_in(folder), force_field=self.force_field, **self.options)
        if len(system) != self.atoms:
            raise InputError(f"{self._file_in(folder)} has {len(system):,} atoms, and should have {self.atoms:,}")
        dynamics = Dynamics(self.dt, Langevin(_TEMPERATURE, friction=_FRICTION), slow_every=self.slow_every)
        return Case(system, model, dynamics, _TEMPERATURE)

    def _openmm_system(self, folder: Path) -> tuple[Any, Any]:
        with tempfile.TemporaryDirectory() as scratch:
            files, structure = Files(Path(scratch)), self._file_in(folder)
            atoms = files.coordinates(structure, for_amber=False)
            system = files.parameterized(
                structure, files.force_field([self.force_field]), atoms.topology, **self.peer_options
            )
        return system, atoms.positions / nm


_FLEXIBLE = {"constraints": None, "rigidWater": False}
# These structures are not at equilibrium for AMOEBA, and a run is too short to bring them there.
_OF_AMOEBA = (
    Check("temperature", lambda state, _: state.temperature, _TEMPERATURE, 150),
    Check("dipole residual", lambda state, _: state.dipole_residual, 5e-6, 5e-6),
)
PROTEINS = {
    "dhfr": Protein(
        "5dfr_solv-cube_equil.pdb",
        23_558,
        "amber14",
        {"cutoff": 9.0, "tolerance": 5e-4, "hydrogen_mass": 1.5},
        {"nonbondedMethod": "PME", "nonbondedCutoff": 9.0, "ewaldErrorTolerance": 5e-4}
        | {"constraints": "HBonds", "rigidWater": True, "hydrogenMass": 1.5},
        4 * fs,
        None,
        (
            Check("temperature", lambda state, _: state.temperature, _TEMPERATURE, 10),
            # OpenMM's, just after the settling.
            Check("potential/atom", lambda state, atoms: state.potential_energy / atoms, -0.1311, 0.0015),
        ),
    ),
    "amoeba-gk": Protein(
        "5dfr_minimized.pdb",
        2_489,
        "amoeba2018_gk",
        {},
        {"nonbondedMethod": "NoCutoff", **_FLEXIBLE},
        1 * fs,
        2,
        _OF_AMOEBA,
    ),
    "amoeba-pme": Protein(
        "5dfr_solv-cube_equil.pdb",
        23_558,
        "amoeba2018",
        {"cutoff": 9.0, "tolerance": 7.5e-4},
        {
            "nonbondedMethod": "PME",
            "nonbondedCutoff": 7.0,
            "vdwCutoff": 9.0,
            "ewaldErrorTolerance": 7.5e-4,
            **_FLEXIBLE,
        },
        1 * fs,
        2,
        _OF_AMOEBA,
    ),
}
