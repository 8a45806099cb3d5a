"""The terms of a model: their parameters and checks."""

from tisim.forces.eam import EAM
from tisim.forces.exchange import Exchange
from tisim.forces.lennard_jones import LennardJones
from tisim.forces.model import Model, Term
from tisim.forces.zeeman import Zeeman

__all__ = ["EAM", "Exchange", "LennardJones", "Model", "Term", "Zeeman"]
