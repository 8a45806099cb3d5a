"""One system and model, loaded on the device."""

import weakref
from collections.abc import Callable, Sequence

import numpy as np

from tisim.backend.language import bind
from tisim.backend.runtime import Backend
from tisim.checks import Floats
from tisim.fields import layout
from tisim.fields.arrays import Arrays
from tisim.fields.block import pool_of
from tisim.fields.frame import Frame, frame_for
from tisim.forces.model import Prepared
from tisim.kernels import transfer
from tisim.kernels.scope import CompiledTerm, Formula, Variant
from tisim.kernels.stages import NO_ATOM, Stage, run_on_four, run_on_two
from tisim.system import System

_CUTOFF_WITHOUT_PAIRS, _SKIN_WITHOUT_PAIRS = 2.0, 1.0  # Å; atoms are listed all the same


def frame_of(system: System, terms: Sequence[Prepared]) -> Frame:
    cutoff, skin = max((term.cutoff, term.skin) for term in terms)
    return frame_for(system, cutoff or _CUTOFF_WITHOUT_PAIRS, skin or _SKIN_WITHOUT_PAIRS)


class Loaded:
    """Holds a block until it is released or collected."""

    def __init__(self, backend: Backend, system: System, terms: Sequence[Prepared], seed: int) -> None:
        self.backend, self.count, self.frame = backend, len(system), frame_of(system, terms)
        self.terms = tuple(CompiledTerm(place, term.formula, term.by_species) for place, term in enumerate(terms))
        capacity, pool = layout.capacity_for(self.count), pool_of(backend)
        self.block = pool.take(backend, capacity, layout.layout_for(backend.arch, capacity))
        self.release = weakref.finalize(self, pool.give_back, self.block)
        self.status, self.settings = self.block.status, self.block.settings
        self.magnetic = any(term.formula.magnetic for term in terms)
        parameters = [term.parameters for term in terms]
        self.arrays = Arrays(self.block, self.frame, self.count, parameters, coupled=self.magnetic)
        self._launches: dict[tuple[Stage, ...], Callable[[], None]] = {}
        self._write_records(system, seed)
        self._write_atoms(system)

    def launcher(
        self, stages: tuple[Stage, ...], uses: Callable[[Formula], object], *arrays: str
    ) -> Callable[[], None]:
        """A kernel is compiled only for the terms that it `uses`, so that models share what they can."""
        if stages not in self._launches:
            kernel, arguments = (run_on_two, 2) if len(arrays) <= 2 else (run_on_four, 4)
            names = (arrays * 2)[:arguments]
            variant = Variant(self.block, self.frame.geometry, tuple(t for t in self.terms if uses(t.formula)), names)
            self._launches[stages] = bind(kernel, stages, variant, *(getattr(self.arrays, name) for name in names))
        return self._launches[stages]

    def size_rows(self, length: int) -> None:
        """Makes room for so many entries a row, and asks for the build that fills them."""
        self._launches.clear()
        self.arrays.size_rows(length)
        self.status.set(row_capacity=self.arrays.row_capacity, row_needed=0, builds_wanted=self.status["builds"] + 1)

    def positions(self) -> Floats:
        fractions = np.empty((self.count, 3), self.block.types.fraction)
        images = np.empty((self.count, 3), np.int32)
        transfer.read_positions(self.block.atoms, fractions, images)
        return self.frame.decode(fractions, images)

    def columns(self, first: int, number: int) -> Floats:
        """Reported per-atom values, one column for each row of the result."""
        values = np.empty(number * self.count, self.block.types.real)
        transfer.read_columns(self.arrays.columns, first * self.count, values)
        return values.reshape(number, -1).astype(np.float64, copy=False)

    def _write_records(self, system: System, seed: int) -> None:
        frame = self.frame
        self.status.clear()
        self.status.set(
            atoms=self.count,
            species=len(system.labels),
            seed=np.random.SeedSequence(seed).generate_state(2).view(np.int32),
            row_capacity=self.arrays.row_capacity,
            images=frame.images,
            open_axes=frame.open_axes,
            builds_wanted=1,
            fault_atom=NO_ATOM,
            **frame.cell_grid(self.block.capacity),
        )
        self.settings.clear()
        self.settings.set(
            frame=frame.edges.T / self.block.turn,
            inverse_frame=np.linalg.inv(frame.edges.T) * self.block.turn,
            range2=frame.list_range**2,
            half_skin2=(frame.skin / 2) ** 2,
            longest_move2=frame.longest_move**2,
        )
        self.settings.push()

    def _write_atoms(self, system: System) -> None:
        fractions, images = self.frame.encode(system.positions, self.block.types.fraction)
        lengths = np.linalg.norm(system.moments, axis=1)
        reals = np.column_stack([system.velocities, system.moments, system.masses, lengths])
        integers = np.column_stack([images, system.types])
        transfer.write_atoms(self.block.atoms, fractions, integers, reals.astype(self.block.types.real))
