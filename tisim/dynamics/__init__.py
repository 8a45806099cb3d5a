"""Descriptions of how a system moves. The Simulation holds all state."""

from tisim.dynamics.baths import Langevin, SpinLangevin
from tisim.dynamics.dynamics import Dynamics

__all__ = ["Dynamics", "Langevin", "SpinLangevin"]
