"""What processes do together, as one process does it by itself."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

Value = TypeVar("Value")


class Ranks:
    """Every rank must make the same calls in the same order. `what` names a call, so that a mismatch can be told."""

    rank, size = 0, 1
    place_on_node = 0
    sharing_cores = 1  # how many ranks may run on this one's cores

    def gathered(self, what: str, value: Value) -> list[Value]:
        """Every rank's value."""
        return [value]

    def on_first(self, what: str, action: Callable[[], Value]) -> Value:
        """Only the first rank acts. All get its result, or its error."""
        return action()

    def check_same(self, what: str, parts: dict[str, Any]) -> None:
        """Refuses ranks that differ in any of the parts. Those are buffers, by their names for a user."""

    def say_last(self, message: str, error: BaseException | None = None) -> None:
        """Prints why the program ends, once for all ranks."""
        print(message, file=sys.stderr)
