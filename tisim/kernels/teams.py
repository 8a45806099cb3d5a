"""An atom's lanes as a team. Where the device has no votes among threads, each lane is a team of one."""

from typing import Any

from tisim.backend.language import Template, Value, func, ti

_WARP = 32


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
        votes = ti.cast(ti.simt.warp.ballot(raised), ti.u32) >> ti.cast(row & (_WARP - team), ti.u32)
        earlier = (ti.u32(1) << ti.cast(row & (team - 1), ti.u32)) - ti.u32(1)
        whole = ti.u32(ti.static((1 << s.layout.team) - 1))
        return ti.cast(ti.math.popcnt(votes & earlier), ti.i32), ti.cast(ti.math.popcnt(votes & whole), ti.i32)
    return 0, raised
