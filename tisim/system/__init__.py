"""What is simulated, in NumPy."""

from tisim.system.crystals import crystal
from tisim.system.elements import element_of
from tisim.system.system import System

__all__ = ["System", "crystal", "element_of"]
