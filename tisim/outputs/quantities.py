"""The scalars that a log holds."""

from tisim.engine.state import State

_ALWAYS = {
    "step": "",
    "time": "ps",
    "temperature": "K",
    "potential_energy": "eV",
    "kinetic_energy": "eV",
    "total_energy": "eV",
}
_WITH_A_BOX = {"pressure": "GPa", "volume": "A^3", "density": "g/cm^3"}
_WITH_MOMENTS = {"spin_temperature": "K", "magnetization_norm": "muB"}


def row_of(state: State) -> dict[str, float]:
    session = state._session
    magnetic = session.magnetic_atoms or session.model.magnetic
    names = [*_ALWAYS, *(_WITH_A_BOX if state.box is not None else ()), *(_WITH_MOMENTS if magnetic else ())]
    row = {name: getattr(state, name) for name in names}
    if magnetic:
        row |= {f"magnetization_{axis}": float(value) for axis, value in zip("xyz", state.magnetization, strict=True)}
    return row | {f"energy_{name}": energy for name, energy in state.energies.items()}


def unit_of(name: str) -> str:
    by_prefix = "muB" if name.startswith("magnetization_") else "eV"
    return (_ALWAYS | _WITH_A_BOX | _WITH_MOMENTS).get(name, by_prefix)


def heading_of(name: str) -> str:
    return f"{name} ({unit_of(name)})" if unit_of(name) else name
