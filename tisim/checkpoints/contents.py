"""What a checkpoint holds.

The system, in double precision, serves any backend. The device's own bits go with it, for the one that wrote them.
"""

import contextlib
import os
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from tisim.checkpoints import codec, container
from tisim.engine.domains.loader import loader_for_world
from tisim.engine.session import Session
from tisim.errors import InputError, TisimError
from tisim.formats.saving import new_path
from tisim.formats.text import PathLike, as_path
from tisim.outputs import Output
from tisim.parallel.launch import world

_KEPT = ("seed", "step", "draws", "clock", "baths", "ids", "next_id", "members", "model", "dynamics")


def held_by(session: Session) -> dict[str, Any]:
    """All that `session_of` needs to make it again."""
    return {name: getattr(session, name) for name in _KEPT} | {"system": session.snapshot(), "image": session.image()}


def session_of(contents: dict[str, Any], seed: int | None = None) -> Session:
    session = Session(
        contents["system"], contents["model"], contents["seed"], contents["members"], loader=loader_for_world()
    )
    session.take_up(**{name: contents[name] for name in _KEPT if name not in ("model", "members")})
    if seed is None or seed == session.seed:
        session.park(contents["image"])
    else:
        session.seed = seed
    return session


def save(session: Session, path: PathLike, outputs: Iterable[Output] = ()) -> None:
    """It also notes how far the outputs have got, once that much of them is on the disk."""
    target, contents = new_path(path, overwrite=True), held_by(session)

    def write() -> None:
        marks = {_name_of(output.path, target): output._mark() for output in outputs if output.path}
        arrays: list[NDArray[Any]] = []
        container.write(target, codec.encoded(contents | {"outputs": marks}, arrays), arrays)

    world().on_first(f"writing {target}", write)


def load(path: PathLike, seed: int | None, outputs: Iterable[Output] = ()) -> Session:
    path = as_path(path)
    with refusing_the_unknown(path):
        contents = codec.decoded(*container.read(path))
        if "replicas" in contents:
            raise InputError(f"{path} holds replicas; read it with Replicas.load")
        session = session_of(contents, seed)
    session.origin = path.resolve()
    marks = [(output, _name_of(output.path, path)) for output in outputs if output.path]
    for output, name in marks:
        if name not in contents["outputs"]:
            known = ", ".join(contents["outputs"])
            reason = f"its run was writing {known}" if known else "only a Checkpoint notes the outputs beside it"
            raise InputError(f"{path} has no note of {output.path}; {reason}")
    for output, name in marks:
        output._rewind(contents["outputs"][name])
    return session


@contextlib.contextmanager
def refusing_the_unknown(path: PathLike) -> Iterator[None]:
    """Around the reading of a checkpoint, and the use of its contents."""
    try:
        yield
    except TisimError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} holds something that this tisim does not know: {error!r}") from error


def _name_of(output: Path, checkpoint: Path) -> str:
    """Relative, so that a run's folder can be moved."""
    return Path(os.path.relpath(output, checkpoint.absolute().parent)).as_posix()
