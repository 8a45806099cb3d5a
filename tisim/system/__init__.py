"""What is simulated, in NumPy."""

from tisim.system.crystals import crystal
from tisim.system.elements import element_of
from tisim.system.regions import Block, Cylinder, Sphere
from tisim.system.selections import Selection, as_selection, select
from tisim.system.system import System

__all__ = ["Block", "Cylinder", "Selection", "Sphere", "System", "as_selection", "crystal", "element_of", "select"]
