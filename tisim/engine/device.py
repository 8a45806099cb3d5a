"""One system and model, loaded on the device."""

import contextlib
import dataclasses
import functools
import math
import weakref
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tisim.backend import timing
from tisim.backend.language import DeviceArray, bind
from tisim.backend.runtime import Backend, types_of
from tisim.checks import Floats
from tisim.dynamics.passes import Passes
from tisim.dynamics.roles import Roles
from tisim.engine import first_records
from tisim.fields import arrays, budget, layout
from tisim.fields.atomics import whole_atomics
from tisim.fields.courses import pack_courses
from tisim.fields.frame import Frame, frame_for
from tisim.fields.mesh import check_device_takes_mesh
from tisim.fields.pool import pool_of
from tisim.fields.tiers import Tiers
from tisim.fields.topology import features_of, pack_topology
from tisim.forces.binding import Binding
from tisim.forces.model import Prepared
from tisim.kernels import transfer
from tisim.kernels.motion.updates import Destination
from tisim.kernels.report import Column, column_count
from tisim.kernels.scope import TERM_CONSTANTS, CompiledTerm, Formula, Geometry, Layout, Medium, Variant, reads_density
from tisim.kernels.stages import Stage, run_on_four, run_on_six, run_on_two
from tisim.schedules import Scaled, value_at
from tisim.system import System

Part = TypeVar("Part")

_ROW_GROWTH = 1.2
_PRUNED_ROW = 400  # entries, as in water
_MASS_OF_A_SITE = 1e-20  # u; kernels divide by it before they see that a site is not free


def frame_on(
    backend: Backend, system: System, binding: Binding, moving: frozenset[str], *, any_box: bool, copies: int = 1
) -> Frame:
    """`moving` names the components of the box that may change. So many `copies` share the device."""
    frame, magnetic = binding.frame, any(term.formula.magnetic for term in binding.terms)
    wider = layout.skin_factor(backend.arch, copies * len(system), magnetic=magnetic)
    if (moving or wider != 1) and not frame.unbounded:
        frame = frame_for(
            system, frame.cutoff, wider * frame.skin, moving, bonded=binding.listing.joins, inner_skin=frame.inner_skin
        )
    return dataclasses.replace(frame, any_box=any_box)


def _row_length(loaded: "Loaded", frame: Frame) -> int:
    if frame.unbounded or any(formula.slow and not formula.slow.is_listed for formula in loaded.formulas):
        return loaded.count
    return _PRUNED_ROW * loaded.passes.pruning


def compiled(
    stages: tuple[Stage, ...], variant: Variant, given: Mapping[str, DeviceArray], *, is_large: bool
) -> Callable[[], None]:
    kernel, block = (run_on_two, run_on_four, run_on_six)[len(variant.arrays) // 2 - 1], variant.block
    bounds = [stage.threads.bound(block) for stage in stages if stage.scatters]
    threads = max(bounds + [block.capacity] * ("tally" in variant.arrays), default=0) * max(block.slots, 1)
    with timing.span("compiling"), whole_atomics(threads) if threads else contextlib.nullcontext():
        return bind(kernel, stages, variant, *(given[name] for name in variant.arrays), is_large=is_large)


class Loaded:
    """Holds a block until it is released or collected."""

    def __init__(
        self,
        backend: Backend,
        system: System,
        binding: Binding,
        seed: int,
        ids: NDArray[Any],
        time: float,
        frame: Frame,
    ) -> None:
        self.system, self.rig, self.passes = system, binding.rig, Passes.of(binding)
        self.backend, self.count, self.frame = backend, len(system), frame
        self.terms = tuple(CompiledTerm(k, term.formula, term.by_species) for k, term in enumerate(binding.terms))
        self.formulas = [term.formula for term in self.terms]
        self.magnetic = any(term.formula.magnetic for term in self.terms)
        self.gathers = any(term.formula.gathers for term in self.terms)
        self.constant_words = len(self.terms) * TERM_CONSTANTS
        self.frame.check_resolution(types_of(backend).fraction)
        self.room = self.count  # the atoms that rows and columns are made for
        listing = binding.listing
        ranges = np.where(listing.cutoffs > 0, np.minimum(listing.cutoffs, frame.cutoff) + frame.skin, 0)
        self._tiers = self._tiers_for(ranges)
        self.features = features_of(listing, self._tiers, frame)
        self._take_block()
        self.status, self.settings = self.block.status, self.block.settings
        self._launches: dict[tuple[Stage, ...], Callable[[], None]] = {}
        self.recent_rounds: deque[int] = deque(maxlen=8)  # of the spins, when the host last queued launches
        self._spare_copies: list[list[NDArray[Any]]] = []

        first_records.set_status(self.block, system, binding, frame, seed)
        first_records.set_settings(self.block, system, binding, frame, self._tiers)
        topology, first_header = pack_topology(listing, self._tiers, ranges)
        most_cells = 1 if self.searches_all_pairs else self.block.capacity - 8
        self.status.set(first_header=first_header, rigging=self.constant_words, **self._tiers.grids(most_cells))
        self.destinations: tuple[Destination, ...] = ()
        self._load_model(binding, time)
        self.adopt(topology=arrays.copied_to_device(topology, "the bonds and exclusions"))
        self._allocate_columns()
        self.size_rows(self._tiers.expected_row_lengths(self.block.layout.lanes))
        self._write_atoms(system, ids, binding.kinds)

    @property
    def memory(self) -> int:
        """In bytes."""
        return budget.size_of(self.backend, [self.block, *self.arrays.values()])

    def launcher(
        self, family: str, stages: tuple[Stage, ...], uses: Callable[[Formula], object] | None, *names: str
    ) -> Callable[[], None]:
        """Binds stages to the named arrays. `family` is their name in a profile.

        A kernel is compiled only for the terms that it `uses`, so that models share what they can. None means that it
        uses no term, but works on the lists themselves.
        """
        if stages not in self._launches:
            given = {name: self.arrays[name] for name in names}
            if uses is None and self.features.pruning:
                given["rows"] = self.arrays["outer_rows"]
            self._launches[stages] = self.bound(stages, uses, given, family)
        return self._launches[stages]

    def bound(
        self,
        stages: tuple[Stage, ...],
        uses: Callable[[Formula], object] | None,
        given: dict[str, DeviceArray],
        family: str = "analysis",
    ) -> Callable[[], None]:
        terms = tuple(term for term in self.terms if uses and uses(term.formula))
        if any(term.formula.bond or term.formula.special for term in terms):
            given = given | {"topology": self.arrays["topology"]}
        if any(term.formula.uses_scratch for term in terms):
            given = given | {"scratch": self.arrays["scratch"]}
        names = (tuple(given) * 2)[: len(given) + len(given) % 2]
        features = self.features.of_pair_loop if uses else self.features
        if reads_density(self.formulas) and any(term.formula.density_slope for term in terms):
            features = dataclasses.replace(features, density=True)
        variant = Variant(self.block, self.frame.geometry, features, terms, names)
        return timing.timed(family, self._bind(stages, variant, given))

    def adopt(self, **named: DeviceArray) -> None:
        """Replaces arrays, and so what was bound to the old ones."""
        self._launches.clear()
        self.arrays |= named

    def size_rows(self, lengths: Sequence[int]) -> None:
        """Makes room for so many entries in each row of each tier, and asks for the build that fills them."""
        places, entries = arrays.row_places(self.block.layout, self._room_by_tier(), lengths)
        self._discard("rows", "outer_rows", "partners", "couplings")  # frees the old ones first
        with_images = self.frame.geometry is Geometry.THIN
        lists = arrays.lists_of(self.block, entries, with_images=with_images, coupling_words=self._coupling_words())
        if self.passes.listing:
            outer = lists["rows"].length * self.features.pruning
            lists["outer_rows"] = arrays.Zeros(lists["rows"].dtype, outer, "the outer lists")
        self._allocate(**lists)
        self.status.set(coupling_words=entries)
        self.status.set(**places, overflowed=0, row_needed=0, builds_wanted=self.status["builds"] + 1)

    def grow_rows(self) -> None:
        """After an overflow."""
        grown = (_ROW_GROWTH * np.array(self.status["row_needed"])).astype(int)
        self.size_rows(np.maximum(grown, self.status["row_capacity"]).tolist())

    def adopt_velocities(self) -> None:
        """Those of the last report."""
        first, by_id = self.column_start(Column.VELOCITY), not self.block.has_ghosts
        transfer.adopt_velocities(self.block.atoms, by_id, self.arrays["columns"], first, self.status["atoms"])

    def assign_roles(self, words: NDArray[np.int32]) -> None:
        differ = bool((words != words[0]).any())
        self.status.set(roles_differ=differ, common_roles=words[0])
        if differ:
            self._write_roles(words)

    def follow(self, roles: Roles, schedules: Mapping[tuple[str, int], Scaled]) -> bool:
        """Sets up what each step must bring up to date, and says whether there is any such thing."""
        every = dict([*self._model_schedules.items(), *schedules.items()])
        self.status.set(regions=len(roles.regions))
        if not (every or roles.regions):
            return False
        if roles.regions:
            self.status.set(roles_differ=1)
            self._write_roles(roles.words)
        upright = self.frame.geometry is Geometry.ORTHOGONAL
        courses, self.destinations = pack_courses(roles.regions, every, self.system, upright=upright)
        self.adopt(
            courses=arrays.copied_to_device(courses.astype(self.block.types.real), "the schedules"),
            role_table=arrays.copied_to_device(roles.table, "the regions"),
        )
        return True

    def clear_descent(self) -> None:
        for field in (self.block.work.last_force, self.block.work.spin_rate, self.block.work.spin_force):
            transfer.clear_vectors(field, self.count)

    def deformation(self) -> Floats:
        """The matrix that takes rows of loaded positions to where the moving box has put them."""
        if not self.frame.moving:
            return np.eye(3)
        edges = np.array(self.block.baths["frame"]).T * self.block.turn
        return np.eye(3) + np.linalg.solve(self.frame.edges, edges - self.frame.edges)

    def deferred_positions(self) -> Callable[[], Floats]:
        """Copies the device's integers now. The call that decodes them may be made later, and on any thread."""
        if not self._spare_copies:
            self._spare_copies.append([np.empty((self.count, 3), kind) for kind in (self.block.types.fraction, "i4")])
        fractions, images = copy = self._spare_copies.pop()
        transfer.read_positions(self.block.atoms, fractions, images)
        decode = functools.partial(self.frame.decode, fractions, images, self.deformation())
        weakref.finalize(decode, self._spare_copies.append, copy)  # touching fresh pages takes longer than the copy
        return decode

    def column_start(self, column: int) -> int:
        return column * self.count

    def columns(self, first: int, number: int) -> Floats:
        """Reported per-atom values, one column for each row of the result."""
        values = np.empty(number * self.count, self.block.types.real)
        transfer.read_columns(self.arrays["columns"], self.column_start(first), values)
        return values.reshape(number, -1).astype(np.float64, copy=False)

    def row_lengths(self) -> NDArray[Any]:
        return np.asarray(self.block.work.row_length.to_numpy()[: self.status["atoms"] * self.block.layout.lanes])

    def gathered(self, value: Part) -> list[Part]:
        """That of each device which holds a part of the system."""
        return [value]

    def _take_block(self) -> None:
        arch, capacity, pool = self.backend.arch, layout.capacity_for(self.count), pool_of(self.backend)
        self.searches_all_pairs = layout.searches_all_pairs(arch, self.count)
        arrangement = layout.layout_for(arch, capacity, _row_length(self, self.frame))
        self._check_room(capacity, arrangement)
        self.block = pool.take(self.backend, capacity, arrangement)
        self.release: Callable[[], object] = weakref.finalize(self, pool.give_back, self.block)
        self.arrays: dict[str, DeviceArray] = {}

    def _check_room(self, places: int, arrangement: Layout, copies: int = 1) -> None:
        """For what grows with the atoms of so many copies of the system, in a block with these places in all."""
        lengths = self._tiers.expected_row_lengths(arrangement.lanes)
        entries = copies * arrays.row_places(arrangement, self._room_by_tier(), lengths)[1]
        rows, words = entries * (1 + (self.frame.geometry is Geometry.THIN)), self._coupling_words()
        real, extent = np.dtype(types_of(self.backend).real).itemsize, budget.Extent.of
        parts = {
            "neighbour lists": extent(rows, 4),
            "outer lists": extent(rows * self.features.pruning, 4),
            "coupled partners": extent(entries * bool(words), 4),
            "couplings": extent(entries * words, real),
            "reports": extent(copies * self.room * column_count(len(self.terms)), real),
            "fields": budget.extent_of_fields(self.backend, places, arrangement.lanes),
        }
        budget.check_room(self.backend, f"{copies:,} replicas of " * (copies > 1) + f"{self.room:,} atoms", parts)

    def _coupling_words(self) -> int:
        """For each entry of a list."""
        words = self.magnetic + 3 * any(formula.spin_pair for formula in self.formulas)  # a coupling and a separation
        return words + 2 * (self.passes.medium is Medium.PERIODIC)

    def _tiers_for(self, ranges: Floats) -> Tiers:
        return Tiers(self.frame, ranges, np.bincount(self.system.types))

    def _room_by_tier(self) -> NDArray[Any]:
        return self._tiers.atoms

    def _write_roles(self, words: NDArray[np.int32]) -> None:
        transfer.write_by_id(self.block.atoms, self.block.atoms.roles, words)

    def _load_model(self, binding: Binding, time: float) -> None:
        """Its tables, and the working space of its terms."""
        parameters = [self._parameters(term, time) for term in binding.terms] + self.rig.parameters() * bool(self.rig)
        self.rooms, scratch = arrays.scratch_rooms(parameters)
        self.mesh_shape, self.mesh_start = (0, 0, 0, 0), 0  # the shape begins with the number of meshes
        for term, rooms in zip(binding.terms, self.rooms, strict=False):
            if term.mesh:
                self.mesh_shape = (term.mesh.count, *term.mesh.shape_in(np.asarray(self.system.box)))
                self.mesh_start = rooms[-1].start
                check_device_takes_mesh(self.backend, self.mesh_shape, self.count)
        self._model_schedules: dict[tuple[str | None, int], Scaled] = {
            (None, place * TERM_CONSTANTS + which): parameter
            for place, term in enumerate(binding.terms)
            for which, parameter in enumerate(term.parameters)
            if isinstance(parameter, Scaled)
        }
        self._load_tables(parameters)
        if self.passes.is_molecular:
            self.adopt(
                scratch=arrays.device_array(self.block.real, scratch, "the terms' working values"),
                mesh_charges=arrays.device_array(self.block.fraction, math.prod(self.mesh_shape), "the mesh"),
            )

    def _load_tables(self, parameters: Sequence[Sequence[arrays.Parameter]]) -> None:
        self.adopt(tables=arrays.copied_to_device(arrays.pack_tables(self.block, parameters), "the model's tables"))

    def _bind(self, stages: tuple[Stage, ...], variant: Variant, given: dict[str, DeviceArray]) -> Callable[[], None]:
        return compiled(stages, variant, given, is_large=self.passes.is_molecular)

    def _allocate(self, **named: arrays.Zeros) -> None:
        self.adopt(**{name: arrays.device_array(*zeros) for name, zeros in named.items()})

    def _allocate_columns(self) -> None:
        self._allocate(columns=arrays.Zeros(self.block.real, self.room * column_count(len(self.terms)), "the reports"))

    def _discard(self, *names: str) -> None:
        self._launches.clear()
        for name in names:
            self.arrays.pop(name, None)

    def _parameters(self, term: Prepared, time: float) -> list[arrays.Parameter]:
        placement = arrays.Placement(self.system, self.frame, self.block)
        return [
            parameter
            for one in term.parameters
            for parameter in (one.parameters(placement) if isinstance(one, arrays.Placed) else [value_at(one, time)])
        ]

    def _write_atoms(self, system: System, ids: NDArray[Any], kinds: NDArray[Any]) -> None:
        transfer.write_atoms(self.block.atoms, self.block.cells.place_of_id, *self._atom_arrays(system, ids, kinds))

    def _atom_arrays(self, system: System, ids: NDArray[Any], kinds: NDArray[Any]) -> tuple[NDArray[Any], ...]:
        fractions, images = self.frame.encode(system.positions, self.block.types.fraction)
        lengths = np.linalg.norm(system.moments, axis=1)
        velocities, masses = (
            system.velocities * (system.masses > 0)[:, None],
            np.maximum(system.masses, _MASS_OF_A_SITE),
        )
        reals = np.column_stack([velocities, system.moments, masses, lengths, system.charges])
        integers = np.column_stack([images, system.types, ids, kinds]).astype(np.int32)
        return fractions, integers, reals.astype(self.block.types.real)
