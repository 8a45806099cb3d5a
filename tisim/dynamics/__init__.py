"""Descriptions of how a system moves. The Simulation holds all state."""

from tisim.dynamics.baths import Langevin, SpinLangevin
from tisim.dynamics.dynamics import Dynamics
from tisim.dynamics.fixed import Fixed

__all__ = ["Dynamics", "Fixed", "Langevin", "SpinLangevin"]
