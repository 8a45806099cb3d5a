"""Loads what `kernels.baths` reads: the grid and its electrons, the quantum bath's filter, and stopping tables."""

import math
from typing import Any

import numpy as np

from tisim.checks import Floats
from tisim.dynamics import Dynamics, ElectronicStopping, Electrons, LocalLangevin, QuantumLangevin
from tisim.dynamics.dynamics import cells_of_dynamics, thermostats_of
from tisim.dynamics.plan import by_bath
from tisim.engine.baths import ElectronState
from tisim.engine.device import Loaded
from tisim.errors import warn
from tisim.fields import arrays, grid
from tisim.kernels import transfer
from tisim.kernels.baths.electrons import LARGEST_SHARE, MOST_HEAT_SUBSTEPS
from tisim.kernels.baths.exchange import Exchanges, Kind
from tisim.kernels.baths.grid import FIRST_OWNER, MOST_LINKS_A_CELL, Plane, Sum
from tisim.system import System
from tisim.units import HBAR, joule, kB

_ATOMS_A_SLOT, _MOST_SLOTS = 16, 1024
_EV_PER_PS_A_PER_W_M = joule * 1e-22


def load_medium(loaded: Loaded, dynamics: Dynamics, state: ElectronState | None) -> Exchanges:
    system, block = loaded.system, loaded.block
    shape = cells_of_dynamics(dynamics) or (1, 1, 1)
    cells, box = math.prod(shape), np.eye(3) if system.box is None else system.box
    slots = min(1 << (len(system) // (cells * _ATOMS_A_SLOT)).bit_length(), _MOST_SLOTS)
    block.grid.clear()
    block.medium.clear()
    block.grid.set(shape=shape, cells=cells, slots=slots, has_electrons=state is not None)
    block.medium.set(
        to_box=(loaded.frame.edges @ np.linalg.inv(box)).T, shift=grid.NUDGE / np.array(shape), edges=box.T
    )
    _set_baths(loaded, dynamics)

    planes, tally = np.zeros((Plane.END, cells)), np.zeros(FIRST_OWNER + cells * (1 + Sum.END * slots), np.int64)
    tally[FIRST_OWNER:][:cells] = np.arange(cells) if state is None else grid.owners_of(state.occupied, system)
    tables: dict[str, Any] = {}
    source = None
    if dynamics.electrons and state:
        planes[Plane.ENERGY], planes[Plane.KT] = state.energies.ravel(), kB * state.temperatures.ravel()
        _set_conduction(loaded, dynamics.electrons, state, box, dynamics.dt)
        if isinstance(dynamics.electrons.source, str):
            from tisim.formulas.parse import parse
            from tisim.formulas.program import with_numbers_hoisted

            source, tables["source_numbers"] = with_numbers_hoisted(parse(dynamics.electrons.source, list("xyzt")))
    for bath in thermostats_of(dynamics):
        if isinstance(bath, QuantumLangevin):
            steps = max(1, round(bath.hold / dynamics.dt))
            tables |= {"weights": _filter(bath, steps * dynamics.dt), "held_forces": np.zeros(3 * len(system))}
            block.grid.set(hold_steps=steps, weight_count=2 * bath.frequencies)
    block.medium.set(threshold=dynamics.stopping.threshold if dynamics.stopping else 1e30)
    if dynamics.stopping:
        curves = _stopping_curves(dynamics.stopping, system)
        tables["stopping_tables"] = curves.ravel()
        block.grid.set(stopping_points=curves.shape[-1])

    block.grid.set(**dict(zip(tables, np.cumsum([planes.size, *map(len, tables.values())]), strict=False)))
    block.grid.push()
    block.medium.push()
    values = np.concatenate([planes.ravel(), *tables.values()]).astype(block.types.real)
    loaded.adopt(
        cell_values=arrays.copied_to_device(values, "the baths"), tally=arrays.copied_to_device(tally, "the cells")
    )
    return Exchanges("weights" in tables, source)


def read_electrons(loaded: Loaded, state: ElectronState) -> ElectronState:
    energies = np.empty(math.prod(state.cells), loaded.block.types.real)
    transfer.read_columns(loaded.arrays["cell_values"], Plane.ENERGY, energies)
    return state.holding(energies)


def _set_baths(loaded: Loaded, dynamics: Dynamics) -> None:
    """A plain Langevin bath is not among these: it acts within the kicks."""
    baths, electrons = thermostats_of(dynamics), dynamics.electrons
    frictions = by_bath([getattr(bath, "friction", 1e20) * bath._acts_after_kick for bath in baths])
    kinds = by_bath(
        [
            Kind.DAMPS * bath._acts_after_kick
            | Kind.SPARES * isinstance(bath, LocalLangevin)
            | Kind.QUANTUM * isinstance(bath, QuantumLangevin)
            for bath in baths
        ]
    )
    if electrons and electrons.friction:
        frictions[0] = electrons.friction
        kinds[0] = Kind.DAMPS | Kind.OF_ELECTRONS | Kind.SPARES * electrons.spare_cell_motion
    loaded.block.grid.set(bath_kinds=kinds)
    loaded.block.medium.set(friction=frictions)


def _set_conduction(loaded: Loaded, electrons: Electrons, state: ElectronState, box: Floats, dt: float) -> None:
    steps, weights = grid.laplacian(box, state.cells)
    volume = abs(np.linalg.det(box)) / (math.prod(state.cells) * state.atoms_per_cell)
    conductance = 2 * weights.sum() * volume * electrons.conductivity * _EV_PER_PS_A_PER_W_M / kB
    unused = MOST_LINKS_A_CELL - len(weights)
    loaded.block.grid.set(links=len(weights), link_steps=np.pad(steps, ((0, unused), (0, 0))))
    loaded.block.medium.set(
        link_shares=np.pad(weights / (2 * weights.sum() or 1), (0, unused)),
        conductance=conductance,
        kT_scale=kB / state.beta,
        atoms_per_cell=state.atoms_per_cell,
    )
    least_capacity = dt * conductance / (3 * LARGEST_SHARE * MOST_HEAT_SUBSTEPS)
    if math.tanh(state.beta * state.temperatures.max()) < least_capacity:
        coldest = (
            f"below {math.atanh(least_capacity) / state.beta:.3g} K" if least_capacity < 1 else "at any temperature"
        )
        warn(
            f"{coldest} heat would cross more cells in one step than {MOST_HEAT_SUBSTEPS} substeps can follow, "
            "so it spreads more slowly than it should; use fewer cells or a shorter dt"
        )


def _filter(bath: QuantumLangevin, hold: float) -> Floats:
    """Barrat and Rodney, J. Stat. Phys. 144, 679 (2011). It turns normal numbers into the force on a unit mass."""
    assert isinstance(bath.temperature, float)
    turns = np.fft.rfftfreq(2 * bath.frequencies)  # of each frequency, in one hold
    zero_point, kT = HBAR * math.pi * turns[1:] / hold, kB * bath.temperature
    energies = np.concatenate([[kT], zero_point / np.tanh(zero_point / kT) if kT else zero_point])
    return np.asarray(np.fft.fftshift(np.fft.irfft(np.sqrt(2 * bath.friction / hold * energies) / np.sinc(turns))))


def _stopping_curves(stopping: ElectronicStopping, system: System) -> Floats:
    """By species, on the energies of all."""
    tables = stopping._tables(system)
    energies = np.unique(np.concatenate([table[0] for table in tables]))
    return np.array([[energies, np.interp(energies, *table)] for table in tables])
