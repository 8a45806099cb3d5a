"""Which kernels a step launches on one device, and the queue that launches them."""

from tisim.engine.launches.guesses import (
    Choices,
    arrays_of_rounds,
    choices_for,
    of_descent,
    of_dynamics,
    of_gathering,
    of_report,
    of_updates,
)

__all__ = [
    "Choices",
    "arrays_of_rounds",
    "choices_for",
    "of_descent",
    "of_dynamics",
    "of_gathering",
    "of_report",
    "of_updates",
]
