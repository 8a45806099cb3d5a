"""Threads that work together within a warp. Where the device has no warps, each thread is a team of one."""

from typing import Any

from tisim.backend.language import Template, Value, func, ti

WARP = 32


@func
def anyone(s: Template, flag: Value) -> Any:
    """Every thread that is at work must call this, and `tally`, equally often."""
    if ti.static(s.layout.team > 1):
        return ti.simt.warp.ballot(ti.select(flag, 1, 0)) != 0
    return flag


@func
def tally(s: Template, row: Value, flag: Value) -> Any:
    """How many of the team's earlier lanes raise the flag, and how many of all."""
    team, raised = ti.static(s.layout.team), ti.select(flag, 1, 0)
    if ti.static(s.layout.team > 1):
        votes = ti.cast(ti.simt.warp.ballot(raised), ti.u32) >> ti.cast(row & (WARP - team), ti.u32)
        earlier = (ti.u32(1) << ti.cast(row & (team - 1), ti.u32)) - ti.u32(1)
        whole = ti.u32(ti.static((1 << s.layout.team) - 1))
        return ti.cast(ti.math.popcnt(votes & earlier), ti.i32), ti.cast(ti.math.popcnt(votes & whole), ti.i32)
    return 0, raised


@func
def swapped(value: Value, distance: Template) -> Any:
    """The double of the thread whose number differs in that bit. The whole warp must call this."""
    bits, everyone = ti.bit_cast(value, ti.i64), ti.u32(0xFFFFFFFF)
    high = ti.simt.warp.shfl_xor_i32(everyone, ti.cast(bits >> 32, ti.i32), distance)
    low = ti.simt.warp.shfl_xor_i32(everyone, ti.cast(bits, ti.i32), distance)
    return ti.bit_cast((ti.cast(high, ti.i64) << 32) | ti.cast(ti.cast(low, ti.u32), ti.i64), ti.f64)
