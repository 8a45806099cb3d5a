"""Each workload: its system, its model, its dynamics, and the physics that a timed run must show."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from tisim.benchmarks.peer import potentials_folder
from tisim.dynamics import Barostat, Bussi, Dynamics, Electrons, Langevin, SpinLangevin
from tisim.engine.readout.state import State
from tisim.forces import EAM, Exchange, Landau, Model, PairPotential
from tisim.reduced import ReducedUnits
from tisim.system import System, crystal
from tisim.units import fs, kB

SETTLING_STEPS = 300  # before the clock starts; the checks below hold from then on


@dataclass(frozen=True)
class Case:
    system: System
    model: Model
    dynamics: Dynamics
    temperature: float  # of the velocities at the start
    potential_file: Path | None = None


@dataclass(frozen=True)
class Check:
    name: str
    measure: Callable[[State, int], float]  # of the state and the number of atoms
    expected: float
    tolerance: float  # for 16,000 atoms or more


@dataclass(frozen=True)
class Workload:
    atoms_per_cell: int
    small_cells: int
    large_cells: int
    make: Callable[[int, Path | None], Case]  # from cells along an edge, and the folder of potential files
    checks: tuple[Check, ...]


def _melt(cells: int, _: Path | None) -> Case:
    lj = ReducedUnits()
    system = lj.crystal("fcc", density=0.8442, repeat=cells)
    return Case(system, Model(lj.lennard_jones(2.5)), lj.dynamics(0.005), lj.temperature(1.44))


def _melt_from_expression(cells: int, folder: Path | None) -> Case:
    typed = PairPotential("4*e*(s/r)^6 * ((s/r)^6 - 1)", cutoff=2.5, e=1.0, s=1.0)
    return replace(_melt(cells, folder), model=Model(typed))


def _copper(cells: int, folder: Path | None) -> Case:
    path = (folder or potentials_folder()) / "Cu_u3.eam"
    system = crystal("Cu", "fcc", a=3.615, repeat=cells, mass=63.55)
    return Case(system, Model(EAM.from_file(path)), Dynamics(dt=5 * fs), 1600, path)


def _copper_in_a_bath(bath: Langevin | Bussi, barostat: Barostat | None) -> Workload:
    def make(cells: int, folder: Path | None) -> Case:
        return replace(_copper(cells, folder), dynamics=Dynamics(5 * fs, bath, barostat=barostat))

    checks = [Check("temperature", lambda state, _: state.temperature, 800, 20)]
    if barostat:
        checks.append(Check("pressure", lambda state, _: state.pressure, 0, 0.3))
    return replace(WORKLOADS["eam"], make=make, checks=tuple(checks))


def _iron(cells: int, _: Path | None) -> Case:
    system = crystal("Fe", "bcc", a=2.8665, repeat=cells, moment=(0, 0, 2.2))
    dynamics = Dynamics(1 * fs, Langevin(300, friction=10), SpinLangevin(300, alpha=0.05))
    return Case(system, EAM.builtin("Fe") + Exchange.builtin("Fe"), dynamics, 600)


def _iron_with_substeps(cells: int, folder: Path | None) -> Case:
    """So many follow the spins as closely as SPILADY's sweep does."""
    case = _iron(cells, folder)
    return replace(case, dynamics=replace(case.dynamics, spin_substeps=4))


def _iron_with_electrons(cells: int, folder: Path | None) -> Case:
    """Nothing outside holds its temperature: the electrons start with what the spins need to reach 300 K."""
    case, electrons = _iron(cells, folder), Electrons(1300, cells=(cells // 4,) * 3, friction=10)
    return replace(case, model=case.model + Landau.builtin("Fe"), dynamics=Dynamics(1 * fs, electrons=electrons))


def _energy_per_atom(state: State, atoms: int) -> float:
    return state.total_energy / atoms


# The first two workloads' values are LAMMPS's, and the third's the bath's temperature and SPILADY's exchange energy.
WORKLOADS = {
    "lj": Workload(
        4,
        20,
        64,
        _melt,
        (
            Check("energy/atom", _energy_per_atom, -4.620, 0.004),
            Check("kT", lambda state, _: state.temperature * kB, 0.72, 0.04),
        ),
    ),
    "eam": Workload(
        4,
        20,
        64,
        _copper,
        (
            Check("energy/atom", _energy_per_atom, -3.3326, 0.001),
            Check("temperature", lambda state, _: state.temperature, 800, 20),
        ),
    ),
    "spin": Workload(
        2,
        20,
        64,
        _iron,
        (
            Check("temperature", lambda state, _: state.temperature, 300, 12),
            Check("spin temperature", lambda state, _: state.spin_temperature, 300, 12),
            Check("exchange/atom", lambda state, atoms: state.energies["exchange"] / atoms, 0.0268, 0.001),
        ),
    ),
}
STANDARD_WORKLOADS = tuple(WORKLOADS)
WORKLOADS["lj-expression"] = replace(WORKLOADS["lj"], make=_melt_from_expression)
WORKLOADS["spin-fine"] = replace(WORKLOADS["spin"], make=_iron_with_substeps)
WORKLOADS["spin-electrons"] = replace(
    WORKLOADS["spin"],
    make=_iron_with_electrons,
    checks=(
        Check("energy/atom", _energy_per_atom, -4.6051, 0.0005),  # that of the start
        Check("temperature", lambda state, _: state.temperature, 300, 12),
        Check("longitudinal temperature", lambda state, _: state.longitudinal_temperature, 300, 12),
    ),
)
for _name, _bath in (("langevin", Langevin(800, friction=5)), ("bussi", Bussi(800))):
    WORKLOADS[f"eam-nvt-{_name}"] = _copper_in_a_bath(_bath, None)
    WORKLOADS[f"eam-npt-{_name}"] = _copper_in_a_bath(_bath, Barostat(pressure=0, tau=0.3))
