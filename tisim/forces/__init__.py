"""The terms of a model: their parameters and checks."""

from tisim.forces.bonds import FENE, HarmonicBond
from tisim.forces.eam import EAM
from tisim.forces.exchange import Exchange
from tisim.forces.exclusions import Exclusions
from tisim.forces.external import ExternalForce, ExternalPotential, Wall
from tisim.forces.model import Model, Term
from tisim.forces.pair_potential import PairPotential
from tisim.forces.pair_table import PairTable
from tisim.forces.potentials import WCA, ZBL, Buckingham, DampedCoulomb, LennardJones, Mie, Morse, SoftHarmonic, Yukawa
from tisim.forces.zeeman import Zeeman

__all__ = [
    "EAM",
    "FENE",
    "WCA",
    "ZBL",
    "Buckingham",
    "DampedCoulomb",
    "Exchange",
    "Exclusions",
    "ExternalForce",
    "ExternalPotential",
    "HarmonicBond",
    "LennardJones",
    "Mie",
    "Model",
    "Morse",
    "PairPotential",
    "PairTable",
    "SoftHarmonic",
    "Term",
    "Wall",
    "Yukawa",
    "Zeeman",
]
