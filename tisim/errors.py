"""Everything that tisim raises on purpose, and its way of warning."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType
from typing import Any


class TisimError(Exception):
    """The base of all of tisim's errors.

    Attributes:
        log: the rows recorded until then, if it ended a `run`.
    """

    log: Any = None


class InputError(TisimError, ValueError):
    """An argument or a file is wrong; the message names the cause."""


class BackendError(TisimError):
    """The device that was asked for is missing, or cannot do what was asked."""


class ConvergenceError(TisimError):
    """An iteration did not reach its tolerance."""


class InstabilityError(TisimError):
    """The simulation blew up.

    Attributes:
        step: the last step that was completed.
        atoms: indices of the atoms at fault, in the System's order.
        term: the name of the term that pushed them hardest.
    """

    def __init__(self, message: str, *, step: int = 0, atoms: Iterable[int] = (), term: str = "") -> None:
        super().__init__(message)
        self.step = step
        self.atoms = tuple(atoms)
        self.term = term


def warn(message: str) -> None:
    """In the name of the first caller outside tisim."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] == "tisim":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
