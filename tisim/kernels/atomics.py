"""Tries whether a driver loses atomics, for `fields.atomics`."""

from tisim.backend.language import Array, kernel, ti


@kernel
def count_turns(counts: Array):
    """Every count must come to the length of the array."""
    for _ in range(counts.shape[0]):
        for turn in range(counts.shape[0]):
            ti.atomic_add(counts[turn], 1)
