"""The frames of a run."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.engine.readout.state import State
from tisim.errors import InputError
from tisim.formats.dcd.header import Header
from tisim.formats.dcd.writer import dcd_frame
from tisim.formats.extxyz.writer import extxyz_frame
from tisim.formats.lammps.writers import dump_frame
from tisim.formats.names import format_of, suffixes_of
from tisim.formats.pdb.writer import check_fits, pdb_model
from tisim.formats.saving import Chunk
from tisim.formats.sheet import OF_A_STATE, OF_A_SYSTEM, Arrays, columns_in_use, own_column, requested_columns, sheet_of
from tisim.formats.text import PathLike
from tisim.formats.writing import check_options
from tisim.outputs.appended import AppendedFile
from tisim.outputs.appender import Record
from tisim.system import Selection, System, as_selection, lattice
from tisim.system.arguments import Flags, Integers

OwnColumns = Mapping[str, Callable[[State], ArrayLike]]


class Trajectory(AppendedFile):
    """Frames of the atoms, written in the background while the run goes on.

    Args:
        path: ends in .extxyz or .xyz, .dump or .lammpstrj, .pdb or .dcd. Text is compressed if .gz is added.
            DCD holds only positions and the box, and is by far the fastest.
        every: steps between frames.
        interval: or the time between them, in ps.
        group: the atoms to write; by default all. A text frame in which it is empty is left out.
        wrap: whether to put each atom at its image in the box.
        columns: what to write besides species and positions: any of "ids", "masses", "velocities", "moments",
            "charges", "molecules", "forces", "atom_energies", "atom_kinetic_energies", "atom_virials" and
            "magnetic_fields", and dicts of your own functions of the state, each with a result for every atom.
            The default is velocities, and any moments, charges and molecules.
        overwrite: allow replacing an earlier run's file.
    """

    _suffixes = suffixes_of("extxyz", "dump", "dcd", "pdb")
    _backlog = 2

    def __init__(
        self,
        path: PathLike,
        every: int | None = None,
        *,
        interval: float | None = None,
        group: Selection | None = None,
        wrap: bool = False,
        columns: Sequence[str | OwnColumns] | OwnColumns | None = None,
        overwrite: bool = False,
    ) -> None:
        super().__init__(path, every, interval=interval, overwrite=overwrite)
        self._format = format_of(self.path)
        self._group = None if group is None else as_selection("group", group)
        self._wrap = checks.flag("wrap", wrap)
        self._columns = None if columns is None else requested_columns(columns, OF_A_SYSTEM + OF_A_STATE)
        self._kept_members: tuple[System, Flags] | None = None
        self._member_ids: dict[Selection, Integers] = {}
        for name, function in (self._columns or {}).items():
            if function is not None and not callable(function):
                raise InputError(f"column {name!r} must be a function of the state, not a {type(function).__name__}")
        check_options(self.path, self._format, self._columns)

    def _record(self, state: State) -> Record:
        members = self._members(state)
        if self._format == "dcd":
            return self._dcd_record(state, members)
        if members is not None and not members.any():
            return lambda: []
        if self._format == "pdb":
            return self._pdb_record(state, members)
        system, ids, wrap, is_dump = state.snapshot(), state.ids, self._wrap, self._format == "dump"
        columns, info = self._arrays(state), {"step": state.step, "time": state.time}
        # A species keeps its type number when others come and go.
        labels = self._layout["labels"] = list(dict.fromkeys([*self._layout.get("labels", ()), *system.labels]))

        def frame() -> Iterator[Chunk]:
            sheet = sheet_of(system, ids, columns, members=members, wrap=wrap, info=info)
            return dump_frame(sheet, labels) if is_dump else extxyz_frame(sheet)

        return frame

    def _header(self) -> bytes:
        return Header(**self._layout).packed() if self._format == "dcd" and self._layout else b""

    def _members(self, state: State) -> Flags | None:
        """Finding them reads the whole state, so they are kept until the simulation is edited."""
        if self._group is None:
            return None
        base = state._session.base
        if self._group.follows or self._kept_members is None or self._kept_members[0] is not base:
            self._kept_members = base, self._group._combined(lambda leaf: self._members_of(leaf, state))
        return self._kept_members[1]

    def _members_of(self, leaf: Selection, state: State) -> Flags:
        """Indices and masks stay with the atoms of the first frame, through insertions and deletions."""
        session = state._session
        if leaf._is_region or leaf._is_by_species:
            return session.members.for_reading(leaf, session.snapshot)
        if leaf not in self._member_ids:
            self._member_ids[leaf] = state.ids[state.of(leaf).indices]
        return np.isin(state.ids, self._member_ids[leaf])

    def _arrays(self, state: State) -> Arrays:
        system = state.snapshot()
        if self._columns is None:
            return {"velocities": system.velocities} | columns_in_use(system)
        return {
            name: getattr(state if name in ("ids", *OF_A_STATE) else system, name)
            if function is None
            else own_column(name, function(state), len(system))
            for name, function in self._columns.items()
        }

    def _pdb_record(self, state: State, members: Flags | None) -> Record:
        system, ids, wrap, info = state.snapshot(), state.ids, self._wrap, {"step": state.step, "time": state.time}
        check_fits(system)
        number = self._layout["models"] = self._layout.get("models", 0) + 1
        return lambda: pdb_model(sheet_of(system, ids, {}, members=members, wrap=wrap, info=info), number)

    def _dcd_record(self, state: State, members: Flags | None) -> Record:
        base, box, wrap = state._session.base, state.box, self._wrap
        count = len(base) if members is None else int(np.count_nonzero(members))
        if self._layout:
            header = Header(**self._layout).with_frame(state.step, state.time)
        else:
            stride = self._cadence.every or 1
            interval = stride * state._session.clock.dt
            header = Header(count, box is not None, 1, 1, state.step, stride, state.time, interval)
        if not count or (count, box is not None) != (header.atoms, header.has_cell):
            raise InputError(
                f"{self.path}: every frame of a DCD file needs as many atoms as the first, at least one, and a box "
                f"only if the first has one; step {state.step} has {count:,} atoms. Write a dump or extxyz instead"
            )
        decode, periodic = state._deferred_positions(), base.periodic
        self._layout = dataclasses.asdict(header)

        def frame() -> Iterator[Chunk]:
            positions = decode() if members is None else decode()[members]
            return dcd_frame(lattice.wrapped(positions, box, periodic) if wrap else positions, box)

        return frame
