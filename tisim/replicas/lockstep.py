"""What replicas do in the same launches: set-up, steps, and reports."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeVar, cast

from tisim.engine import launches
from tisim.engine.engine import MOST_QUEUED_STEPS
from tisim.engine.faults import Halted
from tisim.engine.session import Session
from tisim.errors import TisimError
from tisim.outputs import signals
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

    prepare(sessions)
    left = {}
    for session in sessions:  # one that could not be prepared takes its first step alone
        is_ready = session.is_ready
        if is_ready or attempt(session, 1):
            left[session] = steps - (not is_ready)
    ahead = [session for session in left if left[session] and session.is_ready]
    with _closed_if_cut_off(sessions):
        for session in ahead:
            engine_of(session).send_ahead(left[session])
        for engines in _alike([engine_of(session) for session in ahead]):
            run_ahead(engines)
        for session, rest in left.items():
            attempt(session, rest)
    if errors:
        raise errors[0]


def prepare(sessions: Sequence[Session]) -> None:
    """Makes them ready to step. Any that fails is left to do so again alone."""
    unready = [session for session in sessions if not session.is_ready]
    engines = _loaded(unready)
    with _closed_if_cut_off(sessions):
        for session, engine in zip(unready, engines, strict=True):
            engine.starts_ahead = True
            with contextlib.suppress(Halted, TisimError):
                session.prepare()
            engine.starts_ahead = False
        _set_up(engines)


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


def read(sessions: Sequence[Session], *, load: bool = False) -> None:
    """Makes together the reports of those that are ready to step, or with `load`, of all."""
    unread = [one for one in sessions if (load or one.is_ready) and not one.is_read]
    if unlisted := [engine for engine in _loaded(unread) if not engine.is_listed]:
        with signals.held_back(), _closed_if_cut_off(sessions):
            for engine in unlisted:
                engine.list_ahead()
            _set_up(unlisted)
    unread = [one for one in unread if engine_of(one).is_listed and not one.engine.loaded.passes.is_molecular]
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


def _loaded(sessions: Sequence[Session]) -> list[ReplicaEngine]:
    engines = []
    for session in sessions:
        with naming_of(session):
            engines.append(engine_of(session))
    return engines


def _set_up(engines: Sequence[ReplicaEngine]) -> None:
    sent = [engine for engine in engines if engine.is_setting_up]
    for alike in _alike(sent):
        run_ahead(alike)
    for engine in sent:
        engine.finish_set_up()


@contextlib.contextmanager
def _closed_if_cut_off(sessions: Sequence[Session]) -> Iterator[None]:
    try:
        yield
    except BaseException:
        for session in sessions:
            session.close("these Replicas were cut off in the middle of a step, and cannot go on")
        raise


def _alike(engines: Sequence[ReplicaEngine]) -> list[list[ReplicaEngine]]:
    """Replicas whose kernels differ, as with a thin box among wide ones, take turns."""
    groups: defaultdict[Hashable, list[ReplicaEngine]] = defaultdict(list)
    for engine in engines:
        groups[engine.kernels].append(engine)
    return list(groups.values())
