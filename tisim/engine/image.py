"""The device's own bits, from which a simulation goes on exactly as it would have."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tisim.backend.runtime import Backend, types_of
from tisim.checks import Floats
from tisim.engine.device import Loaded
from tisim.fields import layout
from tisim.fields.frame import Frame

# Raise it with any change to what a block's fields mean. An older image is then set aside for the system beside it.
_MEANING = 5
_RECORDS = ("status", "settings", "baths")
_OF_THE_DYNAMICS = ("cell_values",)
_OF_THE_LISTS = (
    "row_capacity",
    "first_row",
    "first_word",
    "coupling_words",
    "builds",
    "builds_wanted",
    "prunes",
    "prunes_wanted",
)


@dataclass(frozen=True, eq=False)
class DeviceImage:
    """The lists are not in it. They are built again, from the positions and the frame of their last build."""

    signature: str
    frame: Frame
    first_box: Floats | None  # the one that the frame was made for
    moved: tuple[bool, bool]  # the atoms, and the spins
    is_ready: bool
    fields: dict[str, NDArray[Any]]
    records: dict[str, dict[str, Any]]
    constants: NDArray[Any]  # the head of the model's tables, which schedules write


def signature_of(backend: Backend, atoms: int) -> str:
    arrangement = layout.layout_for(backend.arch, layout.capacity_for(atoms))
    return f"{_MEANING} {backend.arch} {backend.precision} {types_of(backend).total.__name__} {arrangement.lanes}"


def capture(loaded: Loaded, first_box: Floats | None, moved: tuple[bool, bool], *, is_ready: bool) -> DeviceImage:
    loaded.settings.pull()  # the other records are read after every step that changes them
    return DeviceImage(
        signature_of(loaded.backend, loaded.count),
        loaded.frame,
        first_box,
        moved,
        is_ready,
        {name: field.to_numpy()[:length] for name, (field, length) in _fields(loaded).items()}
        | {name: loaded.arrays[name].to_numpy() for name in _OF_THE_DYNAMICS if is_ready and name in loaded.arrays}
        | {name: loaded.arrays["scratch"].to_numpy()[words] for name, words in _kept_scratch(loaded).items()},
        {name: getattr(loaded.block, name).as_dict() for name in _RECORDS},
        loaded.arrays["tables"].to_numpy()[: loaded.constant_words],
    )


def write_last_build(loaded: Loaded, image: DeviceImage) -> None:
    """Puts the atoms where they were at the last build."""
    write_present(loaded, image)
    for name in ("position", "image"):
        _fill(getattr(loaded.block.atoms, name), image.fields[f"built.{name}"])
    loaded.settings.set(frame=loaded.settings["built_frame"])
    loaded.settings.push()


def write_last_pruning(loaded: Loaded, image: DeviceImage) -> None:
    """And then where they were when the rows were last pruned."""
    write_present(loaded, image)
    _fill(loaded.block.atoms.position, image.fields["pruned"])
    loaded.settings.set(frame=loaded.settings["pruned_frame"])
    loaded.settings.push()
    loaded.status.set(prunes_wanted=loaded.status["prunes"] + 1)


def write_present(loaded: Loaded, image: DeviceImage) -> None:
    write_records(loaded, image)
    for name, (field, _) in _fields(loaded).items():
        _fill(field, image.fields[name])
    for name in _OF_THE_DYNAMICS:
        if name in loaded.arrays:
            loaded.arrays[name].from_numpy(image.fields[name].copy())
    for name, words in _kept_scratch(loaded).items():
        scratch = loaded.arrays["scratch"].to_numpy()
        scratch[words] = image.fields[name]
        loaded.arrays["scratch"].from_numpy(scratch)
    tables = loaded.arrays["tables"].to_numpy()
    tables[: len(image.constants)] = image.constants
    loaded.arrays["tables"].from_numpy(tables)


def write_records(loaded: Loaded, image: DeviceImage) -> None:
    for name, values in image.records.items():
        record = getattr(loaded.block, name)
        record.set(**{key: value for key, value in values.items() if key not in _OF_THE_LISTS})
        record.push()


def _kept_scratch(loaded: Loaded) -> dict[str, slice]:
    rooms = (room for of_term in loaded.rooms for room in of_term if room.kept.stop > room.kept.start)
    return {f"scratch.{number}": room.kept for number, room in enumerate(rooms)}


def _fields(loaded: Loaded) -> dict[str, tuple[Any, int]]:
    block = loaded.block
    return {
        **{f"atoms.{name}": (field, loaded.count) for name, field in block.atoms.named.items()},
        **{f"built.{name}": (block.built.named[name], loaded.count) for name in ("position", "image")},
        **({"colour": (block.work.colour, loaded.count)} if loaded.status["colours"][0] else {}),
        **({"pruned": (block.work.pruned, loaded.count)} if loaded.passes.pruning else {}),
        "force": (block.work.force, loaded.count * block.layout.lanes),
    }


def _fill(field: Any, values: NDArray[Any]) -> None:
    whole = np.zeros((field.shape[0], *values.shape[1:]), values.dtype)
    whole[: len(values)] = values
    field.from_numpy(whole)
