"""The sliders that act on a running simulation. Each changes only numbers, so that nothing is compiled again."""

import dataclasses
import functools
import numbers
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tisim import checks
from tisim.dynamics import Dynamics, NoseHoover, Quench
from tisim.dynamics.monte_carlo import MonteCarlo
from tisim.engine.session import Session
from tisim.errors import InputError
from tisim.forces import Zeeman
from tisim.schedules import Schedule, Table
from tisim.view.look import checked_range
from tisim.view.slider import Slider

Ranges = Mapping[str, tuple[float, float]]

_UNITS = {"temperature": "K", "field": "T", "pressure": "GPa"}
_NEEDS = {"temperature": "a bath with a temperature", "field": "a uniform Zeeman term", "pressure": "a barostat"}
_SPANS_FROM_ZERO = {"temperature": 1000.0, "field": 10.0, "pressure": 2.0}
_BATHS = {"thermostat": "lattice bath", "spin_bath": "spin bath"}
_COLDEST_CHAIN = 1e-3  # K


def sliders_of(session: Session, dynamics: Dynamics, ranges: Ranges) -> list[Slider]:
    """For the dynamics that the session will be running when they are used."""
    steered = [*_temperatures(session, dynamics), *_fields(session), *_pressures(session, dynamics)]
    for kind in ranges:
        if kind not in (one[0] for one in steered):
            raise InputError(f"a {kind} slider needs {_NEEDS[kind]}, and this simulation has none")
    return [
        Slider(
            label,
            *(ranges.get(kind) or _range_around(kind, first, session.time)),
            read=functools.partial(_present, session, get),
            write=functools.partial(_steer, get, put),
            unit=_UNITS[kind],
        )
        for kind, label, first, get, put in steered
    ]


def checked_ranges(given: Any) -> Ranges:
    if not isinstance(given, Mapping | None):
        raise InputError(f'sliders must be a dict of ranges, such as {{"temperature": (0, 2000)}}, not {given!r}')
    ranges = {
        checks.one_of("a key of sliders", kind, _UNITS): checked_range(f"sliders[{kind!r}]", ends)
        for kind, ends in (given or {}).items()
    }
    checks.number("the lowest temperature", ranges.get("temperature", (0,))[0], at_least=0)
    return ranges


# Its kind and label, its first value or schedule, and the functions that get and put one.
_Steered = tuple[str, str, Any, Callable[[], Any], Callable[[Any], None]]


def _temperatures(session: Session, dynamics: Dynamics) -> Iterator[_Steered]:
    """Baths at one temperature share a slider. A Quench has no temperature to set."""
    sharing: dict[Any, list[tuple[str, int]]] = {}
    for role in _BATHS:
        for index, bath in enumerate(_baths(dynamics, role)):
            if not isinstance(bath, Quench):
                sharing.setdefault(bath.temperature, []).append((role, index))

    def get(role: str, index: int) -> Any:
        return _baths(session.dynamics, role)[index].temperature

    def put(places: list[tuple[str, int]], value: Any) -> None:
        steered: Any = session.dynamics
        if isinstance(steered, MonteCarlo):  # it makes its own bath
            session.use(MonteCarlo(value, pinned=steered.pinned, vary_lengths=steered.vary_lengths))
            return
        for role, index in places:
            baths = _baths(steered, role)
            is_too_cold = isinstance(baths[index], NoseHoover) and _at(value, 0) < _COLDEST_CHAIN
            baths[index] = dataclasses.replace(
                baths[index], temperature=_like(value, _COLDEST_CHAIN) if is_too_cold else value
            )
            are_several = isinstance(getattr(steered, role), tuple)
            steered = dataclasses.replace(steered, **{role: baths if are_several else baths[0]})
        session.use(steered)

    for first, places in sharing.items():
        role, index = places[0]
        own_label = _BATHS[role] + f" {index + 1}" * (len(_baths(dynamics, role)) > 1)
        label = own_label if len(sharing) > 1 else "bath temperature"
        yield "temperature", label, first, functools.partial(get, role, index), functools.partial(put, places)


def _fields(session: Session) -> Iterator[_Steered]:
    """One for each component that is not zero, or else for z."""
    name = next((name for name in session.model.names if _is_uniform_field(session.model[name])), None)
    if name is None:
        return

    def components() -> list[Any]:
        return list(vars(session.model[name])["field"])

    def get(axis: int) -> Any:
        return components()[axis]

    def put(axis: int, value: Any) -> None:
        field = [value if other == axis else component for other, component in enumerate(components())]
        session.replace(session.snapshot(), session.model.replace(name, field=field))

    for axis in [axis for axis in range(3) if get(axis) != 0] or [2]:
        yield (
            "field",
            f"field along {'xyz'[axis]}",
            get(axis),
            functools.partial(get, axis),
            functools.partial(put, axis),
        )


def _pressures(session: Session, dynamics: Dynamics) -> Iterator[_Steered]:
    """Components at one pressure share a slider."""
    sharing: dict[Any, list[str]] = {}
    for component, pressure in dynamics.barostat.components.items() if dynamics.barostat else ():
        sharing.setdefault(pressure, []).append(component)

    def get(component: str) -> Any:
        assert session.dynamics and session.dynamics.barostat
        return session.dynamics.barostat.components[component]

    def put(components: list[str], value: Any) -> None:
        assert session.dynamics and session.dynamics.barostat
        barostat = session.dynamics.barostat
        if isinstance(barostat.pressure, Mapping):
            value = {**barostat.pressure, **dict.fromkeys(components, value)}
        session.use(dataclasses.replace(session.dynamics, barostat=dataclasses.replace(barostat, pressure=value)))

    for first, components in sharing.items():
        label = "pressure" + f" {', '.join(components)}" * (len(sharing) > 1)
        yield "pressure", label, first, functools.partial(get, components[0]), functools.partial(put, components)


def _is_uniform_field(term: Any) -> bool:
    if not isinstance(term, Zeeman) or not isinstance(term.field, tuple):
        return False
    return all(isinstance(component, numbers.Real | Schedule) for component in term.field)


def _baths(dynamics: Dynamics | None, role: str) -> list[Any]:
    given = getattr(dynamics, role)
    return [] if given is None else list(given) if isinstance(given, tuple) else [given]


def _present(session: Session, get: Callable[[], Any]) -> float:
    return _at(get(), session.time)


def _steer(get: Callable[[], Any], put: Callable[[Any], None], value: float) -> None:
    put(_like(get(), value))


def _like(old: Any, value: float) -> float | Table:
    """A schedule becomes a level table, which the same kernels serve."""
    return Table((0, 1), (value, value)) if isinstance(old, Schedule) else value


def _at(value: Any, time: float) -> float:
    return float(value.at(time) if isinstance(value, Schedule) else value)


def _range_around(kind: str, first: Any, time: float) -> tuple[float, float]:
    values = first.values if isinstance(first, Table) else [_at(first, time)]
    span = 2 * max(map(abs, values)) or _SPANS_FROM_ZERO[kind]
    return (-span if kind == "field" or min(values) < 0 else 0.0), span
