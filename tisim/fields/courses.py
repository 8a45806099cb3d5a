"""Packs regions and schedules for `kernels.motion.updates`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tisim.checks import Floats
from tisim.kernels.motion.updates import NOT_WRAPPED, Destination
from tisim.schedules import Scaled, Table
from tisim.system import System


def pack_courses(
    regions: Sequence[Any], schedules: Mapping[tuple[str | None, int], Scaled], system: System, *, upright: bool
) -> tuple[Floats, tuple[Destination, ...]]:
    """`upright` says that the frame is, and stays, along the axes."""
    parts: list[Any] = [[]]
    for region in regions:
        center, to_unit, round_axes, bounds, wraps = region._outline(system)
        is_plain = upright and (np.count_nonzero(to_unit, axis=0) <= 1).all()  # its nearest image then decides
        parts += [center, to_unit.T.ravel(), [round_axes], np.clip(bounds, -1e30, 1e30).ravel()]
        parts.append(np.where(wraps, int(not is_plain), NOT_WRAPPED))
    destinations = []
    for (name, index), value in schedules.items():
        program, numbers = _program_and_numbers(value)
        destinations.append(Destination(name, index, program))
        parts.append([value.factor, len(numbers), *numbers])
    return np.concatenate([*parts, [0.0]]), tuple(destinations)


def _program_and_numbers(value: Scaled) -> tuple[Any, list[float]]:
    if isinstance(value.schedule, Table):
        return None, [*value.schedule.times, *value.schedule.values]
    from tisim.formulas.program import with_numbers_hoisted

    return with_numbers_hoisted(vars(value.schedule)["expression"])
