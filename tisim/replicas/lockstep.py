"""What replicas do in the same launches: steps, and reports."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeVar, cast

from tisim.engine import launches
from tisim.engine.engine import MOST_QUEUED_STEPS
from tisim.engine.session import Session
from tisim.errors import TisimError
from tisim.replicas.berth import Berth, ReplicaEngine

Kind = TypeVar("Kind", bound=Session)


def engine_of(session: Session) -> ReplicaEngine:
    return cast(ReplicaEngine, session.engine)


@contextlib.contextmanager
def naming(replica: int, noun: str = "replica") -> Iterator[None]:
    """Says in any error which one it is about."""
    try:
        yield
    except TisimError as error:
        if not hasattr(error, "replica"):
            error.args = (f"{noun} {replica}: {error}",)
            vars(error)["replica"] = replica
        raise


def naming_of(session: Session) -> contextlib.AbstractContextManager[None]:
    berth = cast(Berth, session.loader)
    return naming(berth.replica, berth.noun)


def advance(sessions: Sequence[Kind], steps: int, take: Callable[[Kind, int], None]) -> None:
    """`take(session, steps)` is what would advance one alone. If one fails, the others still take their steps."""
    errors: list[TisimError] = []

    def attempt(session: Kind, steps: int) -> bool:
        try:
            with naming_of(session):
                take(session, steps)
        except TisimError as error:
            errors.append(error)
            return False
        return True

    left = {}
    for session in sessions:  # a first step has much to set up, and is taken alone
        with naming_of(session):
            is_ready = session.engine.is_ready
        if is_ready or attempt(session, 1):
            left[session] = steps - (not is_ready)
    ahead = [session for session in left if left[session] and session.is_ready]
    try:
        for session in ahead:
            engine_of(session).send_ahead(left[session])
        for engines in _alike([engine_of(session) for session in ahead]):
            run_ahead(engines)
        for session, rest in left.items():
            attempt(session, rest)
    except BaseException:
        for session in sessions:
            session.close("these Replicas were cut off in the middle of a step, and cannot go on")
        raise
    if errors:
        raise errors[0]


def run_ahead(engines: Sequence[ReplicaEngine], *, all_or_none: bool = False) -> None:
    """Launches until each has done what it was sent ahead for, or has stopped."""
    while busy := [engine for engine in engines if engine.steps_left]:
        with busy[0].storage.together([engine.replica for engine in busy]):
            steps = min(max(engine.steps_left for engine in busy), MOST_QUEUED_STEPS)
            max(busy, key=lambda engine: engine.demand).launch(steps)
        for engine in busy:
            engine.look()
        if all_or_none and any(engine.has_stopped for engine in busy):
            return


def read(sessions: Sequence[Session]) -> None:
    """Makes the reports that those which are ready to step would otherwise make one by one."""
    unread = [one for one in sessions if one.is_ready and not (one.is_read or one.engine.loaded.passes.is_molecular)]
    engines = [engine_of(session) for session in unread]
    for alike in _alike(engines):
        for engine in alike:
            engine.listed()
        with alike[0].storage.together([engine.replica for engine in alike]):
            launches.of_report(alike[0].loaded)()
    for session, engine in zip(unread, engines, strict=True):
        engine.is_reported = True
        try:
            session.unchecked_reading()
        finally:
            engine.is_reported = False


def _alike(engines: Sequence[ReplicaEngine]) -> list[list[ReplicaEngine]]:
    """Replicas whose kernels differ, as with a thin box among wide ones, take turns."""
    groups: defaultdict[Hashable, list[ReplicaEngine]] = defaultdict(list)
    for engine in engines:
        groups[engine.kernels].append(engine)
    return list(groups.values())
