"""The state of the baths, which outlives each loading of the device."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class BathState:
    """Another dynamics begins a new one, and keeps only the heat.

    Attributes:
        start: the time at which the dynamics began, from which engineering strain counts.
        heat: what the rescaling thermostats have added to the system, in eV.
        chain: the rates of the Nosé–Hoover links, by bath.
        modulus: the barostat's, in GPa, once it is known.
    """

    start: float = 0.0
    heat: float = 0.0
    chain: Any = 0.0
    modulus: float | None = None
