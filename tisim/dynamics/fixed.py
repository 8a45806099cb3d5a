"""Atoms, or axes of atoms, that do not move."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from tisim.errors import InputError
from tisim.system import Selection, as_selection, select


@dataclass(frozen=True)
class Fixed:
    """Holds some axes of a group still, as `Fixed(axes="z")` does for a two-dimensional system.

    Args:
        group: by default all atoms.
        axes: any of "x", "y" and "z".
    """

    group: Selection | None = None
    _: KW_ONLY
    axes: str = "xyz"

    def __post_init__(self) -> None:
        object.__setattr__(self, "group", select() if self.group is None else as_selection("group", self.group))
        if self.group is not None and self.group.follows:
            raise InputError("fixed atoms cannot be chosen by a region with follow=True, as none could ever leave it")
        if not (isinstance(self.axes, str) and self.axes and set(self.axes) <= set("xyz")):
            raise InputError(f"axes must be made of the letters x, y and z, not {self.axes!r}")


def as_fixed(given: Any) -> tuple[Fixed, ...]:
    parts = () if given is None else given if isinstance(given, tuple | list) else [given]
    return tuple(
        part if isinstance(part, Fixed) else Fixed(as_selection("fixed, unless a Fixed,", part)) for part in parts
    )
