"""Chooses the atoms that other ranks need, and packs values into the words that are sent, a row for each atom."""

from typing import Any

from tisim.backend.language import Array, Template, Value, func, kernel, ti
from tisim.kernels.transfer import even_out
from tisim.parallel.decomposition import TICK_BITS, TICKS

GONE = -1  # the id of an atom that has gone to another rank, until the sort drops it


@func
def lies_in(block: Template, position: Value, region: Value) -> Any:
    ticks = ti.cast(position >> (block.fraction_bits - TICK_BITS), ti.i32) + TICKS // 2
    return (((ticks - region[:3]) & (TICKS - 1)) < region[3:]).all()


@func
def region_of(regions: Template, rank: Value) -> Any:
    return ti.Vector([regions[rank, k] for k in ti.static(range(6))])


@kernel
def choose(block: Template, atoms: int, rank: int, regions: Array, tickets: Array, chosen: Array, room: int):
    """Lists the atoms in each other rank's region, from its ticket on. None of them is in this rank's own region."""
    for i in range(atoms):
        position = block.atoms.position[i]
        if (block.atoms.id[i] != GONE) & (not lies_in(block, position, region_of(regions, rank))):
            for other in range(regions.shape[0]):
                if (other != rank) & lies_in(block, position, region_of(regions, other)):
                    ticket = ti.atomic_add(tickets[other], 1)
                    if ticket < room:
                        chosen[ticket] = i


@kernel
def dismiss(block: Template, chosen: Array, count: int):
    for k in range(count):
        block.atoms.id[chosen[k]] = GONE


@func
def pack_atom(cargo: Template, i: Value, words: Template, row: Value) -> None:
    for k in ti.static(range(len(cargo.fields))):
        if ti.static(cargo.are_real[k]):
            words[row, k] = ti.bit_cast(cargo.fields[k][i], cargo.word)
        else:
            words[row, k] = ti.cast(cargo.fields[k][i], cargo.word)


@kernel
def pack(cargo: Template, chosen: Array, is_sorted: int, words: Array):
    """`is_sorted`: the atoms have been sorted since they were chosen."""
    for row in range(words.shape[0]):
        pack_atom(cargo, ti.select(is_sorted, cargo.sorted_to[chosen[row]], chosen[row]), words, row)


@kernel
def pack_first(cargo: Template, words: Array):
    for row in range(words.shape[0]):
        pack_atom(cargo, row, words, row)


@kernel
def unpack(cargo: Template, first: int, is_sorted: int, words: Array):
    for row in range(words.shape[0]):
        i = ti.select(is_sorted, cargo.sorted_to[first + row], first + row)
        for k in ti.static(range(len(cargo.fields))):
            if ti.static(cargo.are_real[k]):
                cargo.fields[k][i] = ti.bit_cast(words[row, k], cargo.fields[k].dtype)
            else:
                cargo.fields[k][i] = ti.cast(words[row, k], cargo.fields[k].dtype)


@kernel
def take_sums(tally: Array, first: int, slots: int, sums: Array):
    """Adds up, and clears, each run of so many slots of the grid's tally."""
    for k in range(sums.shape[0]):
        total = ti.cast(0, ti.i64)
        for slot in range(first + k * slots, first + (k + 1) * slots):
            total += tally[slot]
            tally[slot] = ti.cast(0, ti.i64)
        sums[k] = total


@kernel
def put_sums(tally: Array, first: int, slots: int, sums: Array):
    for k in range(sums.shape[0]):
        tally[first + k * slots] = sums[k]


@kernel
def copy_totals(block: Template, values: Array, to_device: int):
    for k in range(values.shape[0]):
        even_out(block.totals, k, values, k, to_device)
