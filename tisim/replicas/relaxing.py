"""Relaxes replicas, each with a FIRE of its own."""

from collections.abc import Sequence

from tisim.dynamics.goal import Goal
from tisim.engine.descent import Descent
from tisim.engine.session import Session
from tisim.errors import warn
from tisim.outputs import signals
from tisim.outputs.progress import status_line
from tisim.replicas import lockstep
from tisim.replicas.results import Stack
from tisim.statics.relaxation import Relaxation, gives_up, outcome_of, shortfall, stride_of


def relax(sessions: Sequence[Session], goal: Goal, max_steps: int, progress: bool | None) -> Stack[Relaxation]:
    """An error or an interruption leaves the sessions as they were."""
    descents: list[Descent] = []
    lockstep.read(sessions)
    try:
        for session in sessions:
            with lockstep.naming_of(session):
                session.reload()  # the descent takes its berth
                descents.append(Descent(session, session.snapshot(), goal))
        with status_line("relaxing", show=progress) as show:
            with signals.held_back():
                lockstep.prepare(descents)
            for descent in descents:
                with signals.held_back(), lockstep.naming_of(descent):
                    descent.descend(0)
            going = descents
            while going := [one for one in going if not (one.converged or gives_up(one) or one.step == max_steps)]:
                show(f"step {going[0].step:,}, {len(going):,} of {len(descents):,} replicas to go")
                with signals.held_back():
                    lockstep.advance(going, stride_of(going[0], max_steps), Descent.descend)
        if short := [k for k, descent in enumerate(descents) if not descent.converged]:
            why = shortfall(descents[short[0]], stalled=gives_up(descents[short[0]]))
            warn(f"{len(short):,} of {len(descents):,} replicas fell short. Replica {short[0]}: {why}")
        outcomes = Stack([outcome_of(descent) for descent in descents])
        lockstep.read(descents)
        for descent, session in zip(descents, sessions, strict=True):
            if descent.step:
                descent.finished(session)
        return outcomes
    finally:
        for descent in descents:
            descent.close()
