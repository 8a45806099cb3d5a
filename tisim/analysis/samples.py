"""Whatever an analysis is given, as one series of samples."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.engine.readout.state import State
from tisim.errors import InputError
from tisim.formats import Frame, read_frames
from tisim.system import Selection, System, as_selection
from tisim.system.arguments import Flags

Source: TypeAlias = System | State | Frame | Iterable[System | State | Frame] | str | os.PathLike[str]

_UNEVEN = 1e-3  # of the interval; files round their times


@dataclass(frozen=True)
class Sample:
    system: System
    time: float | None
    given: Any  # the System or State, for a function of the user's


def sample_of(given: Any, name: str = "a frame") -> Sample:
    if isinstance(given, System):
        return Sample(given, None, given)
    if isinstance(given, State):
        return Sample(given.snapshot(), given.time, given)
    if isinstance(given, Frame):
        return Sample(given.system, given.time, given.system)
    raise InputError(f"{name} must be a System, a sim.state or a frame of read_frames, not a {type(given).__name__}")


def samples_of(source: Source) -> Iterator[Sample]:
    """One at a time, and at least one."""
    if isinstance(source, str | os.PathLike):
        source = read_frames(source)
    is_empty = True
    for given in source if isinstance(source, Iterable) and not isinstance(source, Frame) else [source]:
        is_empty = False
        yield sample_of(given, "what is analysed")
    if is_empty:
        raise InputError("there are no frames to analyse; an iterator such as sim.iterate(...) can be used only once")


def of_the_same_atoms(samples: Iterable[Sample]) -> Iterator[Sample]:
    count, ids = 0, None
    for number, sample in enumerate(samples):
        if number and len(sample.system) != count:
            raise InputError(f"frame {number} has {len(sample.system):,} atoms, but those before it have {count:,}")
        own_ids = sample.given.ids if isinstance(sample.given, State) else ids
        if ids is not None and own_ids is not ids and not np.array_equal(np.asarray(own_ids), ids):
            raise InputError(f"atoms were inserted and deleted before frame {number}, so they cannot be followed")
        count, ids = len(sample.system), own_ids
        yield sample


class EvenSeries:
    """Two or more samples of the same atoms at even times. `interval` is known once the second has been yielded."""

    def __init__(self, source: Source, interval: float | None) -> None:
        self._source, self._is_timed = source, interval is None
        self.interval = 0.0 if interval is None else checks.positive("interval", interval)

    def __iter__(self) -> Iterator[Sample]:
        number, times = 0, []
        for number, sample in enumerate(of_the_same_atoms(samples_of(self._source))):
            if sample.time is not None:
                times.append(sample.time)
                if len(times) > 1:
                    self._check_gap(number, times)
            elif self._is_timed:
                raise InputError(f"frame {number} has no time; give interval=, the time between frames in ps")
            yield sample
        if not number:
            raise InputError("a correlation in time needs two frames or more, such as sim.iterate(...) yields")

    def with_members(self, group: Selection | None, *, magnetic: bool = False) -> Iterator[tuple[Sample, Flags]]:
        """Each sample, with the mask that the group has in the first."""
        if group is not None and as_selection("group", group).follows:
            raise InputError(
                "a correlation in time keeps the atoms of its first frame, so its group cannot follow=True"
            )
        chosen = None
        for sample in self:
            if chosen is None:
                chosen = members(group, sample.system, magnetic=magnetic)
            yield sample, chosen

    def _check_gap(self, number: int, times: list[float]) -> None:
        gap = times[-1] - times[-2]
        if gap <= 0:
            raise InputError(f"frame {number}, at {times[-1]:g} ps, is not later than the one before it")
        if self.interval and abs(gap - self.interval) > _UNEVEN * self.interval:
            raise InputError(
                f"frames must be evenly spaced, but frame {number} comes after {gap:g} ps, not {self.interval:g}; "
                "a run's last frame does unless it ends on a multiple of `every`"
            )
        if self._is_timed:
            self.interval = (times[-1] - times[0]) / (len(times) - 1)


def times_of(times: list[float | None]) -> Floats | None:
    return None if None in times else np.array(times, np.float64)


def members(group: Selection | None, system: System, name: str = "group", *, magnetic: bool = False) -> Flags:
    """The mask of a group, or of its magnetic atoms. It is never empty."""
    mask = np.ones(len(system), bool) if group is None else as_selection(name, group).mask(system)
    if not mask.any():
        raise InputError(f"{name}={group!r} selects no atoms")
    if magnetic:
        mask = mask & system.moments.any(axis=1)
        if not mask.any():
            raise InputError(f"no atom {'' if group is None else f'of {group!r} '}has a moment")
    return mask


def directions(moments: Floats) -> Floats:
    """Unit vectors; zero stays zero."""
    lengths = np.linalg.norm(moments, axis=1, keepdims=True)
    return np.asarray(moments / np.where(lengths > 0, lengths, 1))
