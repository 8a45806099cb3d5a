"""Turns tisim's descriptions into JSON and arrays, and back. Only the classes named here can come out of a file.

A term is stored as the call that made it, and a dataclass as its fields, so a later release reads them for as long as
it keeps those names. A field that it adds needs a default.
"""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tisim import dynamics, forces, schedules
from tisim.checks import frozen
from tisim.engine.baths import BathState, ElectronState
from tisim.engine.clock import Clock
from tisim.engine.image import DeviceImage
from tisim.engine.members import Members
from tisim.errors import InputError
from tisim.fields.frame import Frame
from tisim.forces.model import Model, Part
from tisim.formats.eam import EAMTables
from tisim.system import System, naming, regions, selections
from tisim.system.bond_list import ExchangeBonds
from tisim.system.system import ARGUMENTS

_PUBLIC = [getattr(package, name) for package in (forces, dynamics) for name in package.__all__]
_PARTS = {kind.__name__: kind for kind in _PUBLIC if issubclass(kind, Part)}
_DATACLASSES: dict[str, Any] = {
    kind.__name__.strip("_"): kind
    for kind in (
        *(kind for kind in _PUBLIC if hasattr(kind, "__dataclass_fields__")),
        *(schedules.Table, schedules.Ramp, schedules.TimeFormula),
        *(regions.Block, regions.Sphere, regions.Cylinder, *selections.KINDS),
        *(BathState, Clock, DeviceImage, EAMTables, ElectronState, ExchangeBonds, Frame, Members),
    )
}
_COLLECTIONS = {"tuple": tuple, "frozenset": frozenset}


def encoded(value: Any, arrays: list[NDArray[Any]]) -> Any:
    """Appends the arrays that it meets, and refers to them by number."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, bytes) or (isinstance(value, np.ndarray) and value.dtype != object):
        arrays.append(np.frombuffer(value, np.uint8) if isinstance(value, bytes) else value)
        return {"bytes" if isinstance(value, bytes) else "array": len(arrays) - 1}
    if isinstance(value, Mapping):
        return {"dict": [[encoded(part, arrays) for part in item] for item in value.items()]}
    if isinstance(value, list | tuple | set | frozenset | range | np.ndarray):
        items = [encoded(item, arrays) for item in value]
        kind = "frozenset" if isinstance(value, set | frozenset) else "tuple"
        return items if isinstance(value, list) else {kind: items}
    kind, parts = _taken_apart(value)
    return {kind: encoded(parts, arrays)}


def decoded(value: Any, arrays: list[NDArray[Any]]) -> Any:
    if isinstance(value, list):
        return [decoded(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    [(kind, inner)] = value.items()
    if kind in ("array", "bytes"):
        return frozen(arrays[inner]) if kind == "array" else arrays[inner].tobytes()
    return _put_together(kind, decoded(inner, arrays))


def _taken_apart(value: Any) -> tuple[str, Any]:
    name = type(value).__name__.strip("_")
    if isinstance(value, System):
        blank = set(naming.FIELDS) - set(naming.in_use(value))
        return "system", {name: getattr(value, name) for name in ARGUMENTS if name not in blank}
    if isinstance(value, Model):
        return "model", list(value)
    if _PARTS.get(name) is type(value):
        return "part", [name, value._maker, *value._given]
    if _DATACLASSES.get(name) is type(value):
        fields = (field.name for field in dataclasses.fields(value) if field.init)
        return "object", [name, {field: getattr(value, field) for field in fields}]
    raise InputError(
        f"a checkpoint cannot hold a {type(value).__name__}, as it holds no code: use tisim's own classes, and give "
        "them numbers, text, lists, dicts or arrays"
    )


def _put_together(kind: str, parts: Any) -> Any:
    if kind == "dict":
        return dict(parts)
    if kind in _COLLECTIONS:
        return _COLLECTIONS[kind](parts)
    if kind in ("system", "model"):
        return System(**parts) if kind == "system" else Model(*parts)
    if kind == "part":
        name, maker, arguments, keywords = parts
        return _known(_PARTS, name)._factory(maker)(*arguments, **keywords)
    name, fields = parts
    return _dataclass_of(_known(_DATACLASSES, name), fields)


def _known(kinds: Mapping[str, Any], name: str) -> Any:
    if name not in kinds:
        raise InputError(f"the checkpoint holds a {name!r}, which this tisim does not know")
    return kinds[name]


def _dataclass_of(kind: Any, stored: dict[str, Any]) -> Any:
    fields = dataclasses.fields(kind)
    if unknown := sorted(stored.keys() - {field.name for field in fields}):
        raise InputError(f"the checkpoint's {kind.__name__} has {', '.join(unknown)}, which this tisim does not know")
    if kind.__dataclass_params__.init:
        return kind(**stored)
    values = {field.name: field.default for field in fields if field.default is not dataclasses.MISSING} | stored
    value = object.__new__(kind)  # its constructor would round again what it has already normalised
    vars(value).update({field.name: values[field.name] for field in fields})
    return value
