"""Random numbers as a function of seed, atom, step and use, so that they depend on no order of execution."""

import math
from enum import IntEnum
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.stages import step_words


class Use(IntEnum):
    OPENING_KICK = 0
    CLOSING_KICK = 1
    EARLY_CLOSING_KICK = 2
    SPINS_BEFORE = 3
    SPINS_AFTER = 4
    RESCALING = 5
    BAROSTAT = 6
    EXCHANGE = 7
    QUANTUM = 8
    HEAT_BATH = 9
    METROPOLIS = 10
    TRIAL_STEP = 11


@func
def philox(counter: Value, key: Value) -> Any:
    """Philox-4x32-7 (Salmon et al., SC11)."""
    a, b, c, d = counter
    low_key, high_key = key
    for _ in range(7):
        p, q = ti.u64(a) * ti.u64(0xD2511F53), ti.u64(c) * ti.u64(0xCD9E8D57)
        a, b, c, d = ti.u32(q >> 32) ^ b ^ low_key, ti.u32(q), ti.u32(p >> 32) ^ d ^ high_key, ti.u32(p)
        low_key += ti.u32(0x9E3779B9)
        high_key += ti.u32(0xBB67AE85)
    return ti.Vector([a, b, c, d])


@func
def counter_of(s: Template, key: Value, step: Value, use: Value, substep: Value) -> Any:
    low, high = step_words(s.status.first_step[None], step)
    return ti.Vector([key, low, high, use + (substep << 8)])


@func
def uniform_at(s: Template, counter: Value) -> Any:
    """Four numbers between 0 and 1."""
    bits = philox(ti.cast(counter, ti.u32), ti.cast(s.status.seed[None], ti.u32))
    return (ti.cast(ti.cast(bits >> 9, ti.i32), float) + 0.5) * 2.0**-23


@func
def normals_at(s: Template, counter: Value) -> Any:
    """Three standard normal numbers, by Box and Muller."""
    uniform = uniform_at(s, counter)
    # A fast logarithm may come out just above zero.
    radius = ti.sqrt(ti.abs(2 * ti.log(ti.Vector([uniform[0], uniform[1]]))))
    angle = (ti.Vector([uniform[2], uniform[3]]) - 0.5) * math.tau
    return ti.Vector([radius[0] * ti.cos(angle[0]), radius[0] * ti.sin(angle[0]), radius[1] * ti.sin(angle[1])])


@func
def normal_vector(s: Template, i: Value, use: Value, substep: Value) -> Any:
    """For one atom, whose tag stays with it when others are inserted or deleted."""
    return normals_at(s, counter_of(s, s.atoms.tag[i], s.now.step[None], use, substep))


@func
def uniform_numbers(s: Template, i: Value, use: Value) -> Any:
    return uniform_at(s, counter_of(s, s.atoms.tag[i], s.now.step[None], use, 0))


@func
def keyed_normals(s: Template, key: Value, use: Value, draw: Value) -> Any:
    """For a bath or a component of the box, at the step that the positions have reached."""
    return normals_at(s, counter_of(s, key, s.now.step[None] + s.status.is_stepping[None], use, draw))
