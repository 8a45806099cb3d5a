"""Sums that many threads feed. They are kept in integers, so the order of the threads does not matter.

A tally is two words, low and high, for each limb of a fixed-point number. Not every device has 64-bit atomics.
"""

from tisim.backend.language import Template, Value, func, ti

LIMB_BITS = 30


@func
def add_whole(words: Template, word: Value, amount: Value) -> None:
    before = ti.atomic_add(words[word], amount)
    after = before + amount
    if ((before ^ after) & (amount ^ after)) < 0:
        ti.atomic_add(words[word + 1], ti.select(amount < 0, -1, 1))


@func
def add_fraction(words: Template, word: Value, value: Value, limbs: Template) -> None:
    """Adds a number between -1 and 1."""
    rest = value
    for limb in ti.static(range(limbs)):
        rest *= 2.0**LIMB_BITS
        whole = ti.floor(rest + 0.5)
        add_whole(words, word + 2 * limb, ti.cast(whole, ti.i32))
        rest -= whole
