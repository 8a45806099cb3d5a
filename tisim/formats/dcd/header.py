"""The header of a DCD file, in CHARMM's layout."""

import math
import re
import struct
from dataclasses import dataclass, replace

TITLE_WIDTH = 80
# The first record: "CORD", frames, first step, steps between frames, last step, 4 unused, fixed atoms, time step,
# whether there is a cell, whether there is a fourth dimension, 7 unused, and CHARMM's version.
CONTROLS = "i4s4i16xifii28xii"
CONTROLS_SIZE = 84

_CHARMM_VERSION = 24
_AKMA_TIME = 0.04888821  # ps
_LARGEST_INTEGER = 2**31 - 1
_TITLE = re.compile(r"tisim: the first (\d+) frames are evenly spaced +step (\d+) \+ (\d+) +time (\S+) \+ (\S+) ps")


@dataclass(frozen=True)
class Header:
    """A frame has no step or time of its own, so they are known only for the first `evenly_spaced` frames."""

    atoms: int
    has_cell: bool
    frames: int
    evenly_spaced: int = 0
    first_step: int = 0
    stride: int = 1
    first_time: float | None = None  # ps
    interval: float = 0.0

    def step_and_time(self, frame: int) -> tuple[int | None, float | None]:
        if frame >= self.evenly_spaced:
            return None, None
        time = None if self.first_time is None else self.first_time + frame * self.interval
        return self.first_step + frame * self.stride, time

    def with_frame(self, step: int, time: float) -> "Header":
        spaced = self
        if self.frames == 1 and step > self.first_step and self.first_time is not None:
            spaced = replace(self, stride=step - self.first_step, interval=time - self.first_time)
        due_step, due_time = replace(spaced, evenly_spaced=self.evenly_spaced + 1).step_and_time(self.frames)
        is_due = step == due_step and due_time is not None and math.isclose(time, due_time, rel_tol=1e-8)
        return replace(spaced, frames=self.frames + 1, evenly_spaced=self.evenly_spaced + is_due)

    def with_title(self, title: str) -> "Header":
        """tisim's own titles hold the spacing exactly. Other programs differ on the unit of the time step."""
        match = _TITLE.match(title)
        if match is None:
            return self
        count, step, stride = map(int, match.groups()[:3])
        time, interval = map(float, match.groups()[3:])
        return replace(self, evenly_spaced=count, first_step=step, stride=stride, first_time=time, interval=interval)

    def packed(self) -> bytes:
        steps = (self.first_step, self.stride, self.first_step + (self.frames - 1) * self.stride)
        controls = struct.pack(
            f"<{CONTROLS}",
            CONTROLS_SIZE,
            b"CORD",
            self.frames,
            *(min(step, _LARGEST_INTEGER) for step in steps),
            0,
            self.interval / self.stride / _AKMA_TIME,
            self.has_cell,
            0,
            _CHARMM_VERSION,
            CONTROLS_SIZE,
        )
        titles = (
            f"tisim: the first {self.evenly_spaced} frames are evenly spaced",
            f"step {self.first_step} + {self.stride}",
            f"time {self.first_time or 0.0!r} + {self.interval!r} ps",
        )
        title = struct.pack("<i", len(titles)) + "".join(line.ljust(TITLE_WIDTH) for line in titles).encode()
        return controls + record(title) + record(struct.pack("<i", self.atoms))


def record(content: bytes) -> bytes:
    """Fortran puts a record's length before and after it."""
    length = struct.pack("<i", len(content))
    return length + content + length
