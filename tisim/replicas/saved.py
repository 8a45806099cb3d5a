"""The checkpoint of replicas. It holds their states in double precision, and none of the device's own bits."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from tisim.checkpoints import codec, container
from tisim.engine.session import Session
from tisim.errors import InputError
from tisim.formats.saving import new_path
from tisim.formats.text import PathLike, as_path

_KEPT = ("seed", "step", "draws", "clock", "baths", "members", "dynamics")


def save(path: PathLike, sessions: Sequence[Session], **shared: Any) -> None:
    contents = shared | {
        "systems": [session.snapshot() for session in sessions],
        "replicas": [{name: getattr(session, name) for name in _KEPT} for session in sessions],
    }
    arrays: list[NDArray[Any]] = []
    container.write(new_path(path, overwrite=True), codec.encoded(contents, arrays), arrays)


def read(path: PathLike) -> dict[str, Any]:
    contents: dict[str, Any] = codec.decoded(*container.read(as_path(path)))
    if "replicas" not in contents:
        raise InputError(f"{path} holds one Simulation; read it with Simulation.load")
    return contents


def take_up(session: Session, state: dict[str, Any]) -> None:
    session.replace(session.base, session.model, state.pop("members"))
    session.take_up(**state)
