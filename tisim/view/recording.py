"""Frames that can be visited in any order."""

import os
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tisim.engine.readout.state import State
from tisim.errors import InputError
from tisim.formats import Frame, read, read_frames
from tisim.formats.reading import count_frames
from tisim.system import System
from tisim.view.moment import Moment

_ATOMS_KEPT = 4_000_000  # over all frames of a file; about half a gigabyte


class Recording:
    """Of a file, it holds only the frames that were seen last. `reading` has the options of `read`."""

    def __init__(self, source: Any, reading: Mapping[str, Any]) -> None:
        self.place = 0
        self._path, self._reading = source, {name: value for name, value in reading.items() if value is not None}
        self._frames: Iterator[tuple[int, Frame]] = iter(())
        self._last_read = -2
        if isinstance(source, str | os.PathLike):
            self._length, self._kept = count_frames(source, **reading), OrderedDict[int, Moment]()
            if reading.get("atom_style"):  # it is for a data file, which has one frame
                self._kept[0] = Moment(read(source, **reading))
            return
        if reading:
            raise InputError(f"reading is for the path of a file, not for a {type(source).__name__}")
        given = source if isinstance(source, Iterable) and not isinstance(source, Frame) else [source]
        self._kept = OrderedDict(enumerate(map(_moment_of, given)))
        self._length = len(self._kept)
        if not self._length:
            raise InputError("there are no frames to view; an iterator such as sim.iterate(...) can be used only once")

    def __len__(self) -> int:
        return self._length

    def seek(self, place: int) -> Moment:
        if place not in self._kept:
            if place != self._last_read + 1:
                self._frames = enumerate(read_frames(self._path, start=place, **self._reading), place)
            self._last_read, frame = next(self._frames, (-2, None))
            if frame is None:
                raise InputError(f"{self._path} no longer has a frame {place}")
            self._kept[place] = _moment_of(frame)
            while len(self._kept) > 1 + _ATOMS_KEPT // len(frame.system):
                self._kept.popitem(last=False)
        self._kept.move_to_end(place)
        self.place = place
        return self._kept[place]


def _moment_of(given: Any) -> Moment:
    if isinstance(given, State):
        return Moment.of(State(given._session.frozen()))
    if isinstance(given, Frame):
        return Moment(given.system, given.step, given.time)
    if isinstance(given, System):
        return Moment(given)
    raise InputError(
        f"a Viewer shows a Simulation, a System, a state, a list of those two, or a file, not a {type(given).__name__}"
    )
