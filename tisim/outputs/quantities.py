"""What a log's row holds."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tisim import checks
from tisim.dynamics.combinations import has_conserved_energy, stretches
from tisim.engine.readout.electrostatics import has_multipoles
from tisim.engine.readout.state import State
from tisim.errors import InputError

Recorders = Mapping[str, Callable[[State], Any]]

_ALWAYS = {
    "step": "",
    "time": "ps",
    "temperature": "K",
    "potential_energy": "eV",
    "kinetic_energy": "eV",
    "total_energy": "eV",
}
_WITH_A_BOX = {"pressure": "GPa", "volume": "A^3", "density": "g/cm^3", "enthalpy": "eV", "stress": "GPa", "box": "A"}
_WITH_MOMENTS = {"spin_temperature": "K", "magnetization_norm": "muB", "magnetization": "muB"}
_WITH_ELECTRONS = {"electron_temperature": "K", "electron_energy": "eV"}
_AT_TIMES = {"conserved_energy": "eV", "longitudinal_temperature": "K", "stopping_loss": "eV", "dt": "ps"}
_WITH_DIPOLES = {"dipole_iterations": "", "dipole_residual": "D"}
_UNITS = _WITH_DIPOLES | _ALWAYS | _WITH_A_BOX | _WITH_MOMENTS | _WITH_ELECTRONS | _AT_TIMES
_SHAPES = {"stress": (3, 3), "box": (3, 3), "magnetization": (3,)}
_TYPESET = {"muB": "μB", "A": "Å", "A^3": "Å³", "g/cm^3": "g/cm³"}
_OF_A_TERM = "energy_"


def checked_recorders(record: Any) -> Recorders:
    if not isinstance(record, Mapping | None) or not all(
        isinstance(name, str) and callable(function) for name, function in (record or {}).items()
    ):
        raise InputError(
            'record must be a dict of names and functions, such as {"fmax": lambda s: abs(s.forces).max()}'
        )
    for name in record or ():
        if name.startswith(_OF_A_TERM):
            raise InputError(f"names that begin with {_OF_A_TERM!r} are the terms'; record {name!r} under another")
        if unit_of(name) or name in _UNITS:
            raise InputError(f"the log has its own {name!r}; record yours under another name")
    return dict(record or {})


def row_of(state: State, recorders: Recorders | None = None, first: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Numbers, vectors and 3×3 matrices by name. What is recorded must keep its shape from the `first` row."""
    session = state._session
    magnetic = session.magnetic_atoms or session.model.magnetic
    names = [*_ALWAYS, *(_WITH_A_BOX if state.box is not None else ()), *(_WITH_MOMENTS if magnetic else ())]
    names += ["conserved_energy"] * has_conserved_energy(session.dynamics, session.model)
    names += [*_WITH_DIPOLES] * has_multipoles(session)
    if dynamics := session.dynamics:
        names += ["longitudinal_temperature"] * stretches(dynamics, session.model)
        names += [*_WITH_ELECTRONS] * bool(dynamics.electrons) + ["stopping_loss"] * bool(dynamics.stopping)
        names += ["dt"] * dynamics._adapts
    row = {name: getattr(state, name) for name in names}
    row |= {_OF_A_TERM + name: energy for name, energy in state.energies.items()}
    for name, function in (recorders or {}).items():
        value = function(state)
        shape = np.shape(first[name] if first else np.array(value, object))
        row[name] = checks.finite_array(f"the recorded {name!r}", value, shape)[()]
    return row


def components_of(name: str, shape: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
    """Names for the numbers of a value, such as "stress_xy" and "box_bx", with their indices."""
    letters = ["abc", "xyz"] if name == "box" else ["xyz"] * len(shape)
    is_spatial = set(shape) == {3}
    return {
        f"{name}_" + ("".join(letters[k][i] for k, i in enumerate(index)) if is_spatial else "_".join(map(str, index)))
        if index
        else name: index
        for index in np.ndindex(shape)
        if not (name == "stress" and index[0] > index[1])
    }


def unit_of(name: str) -> str:
    """Empty for a user's own quantity."""
    if name.startswith(_OF_A_TERM):
        return "eV"
    whole = name.rpartition("_")[0]
    is_component = whole in _SHAPES and name in components_of(whole, _SHAPES[whole])
    return _UNITS.get(whole if is_component else name, "")


def typeset_unit_of(name: str) -> str:
    unit = unit_of(name)
    return _TYPESET.get(unit, unit)


def heading_of(name: str) -> str:
    return f"{name} ({unit_of(name)})" if unit_of(name) else name
