"""The terms of a model: their parameters and checks."""

from tisim.forces.amoeba.bonded import InPlaneAngles, OutOfPlaneBends, PiTorsions, TorsionTorsions
from tisim.forces.amoeba.multipoles import Multipoles
from tisim.forces.amoeba.solvent import Kirkwood, SolventDispersion
from tisim.forces.amoeba.van_der_waals import BufferedVanDerWaals
from tisim.forces.eam.term import EAM
from tisim.forces.exclusions import Exclusions
from tisim.forces.external import ExternalForce, ExternalPotential, Wall
from tisim.forces.magnetic.exchange import Exchange
from tisim.forces.magnetic.listed import BondExchange
from tisim.forces.magnetic.pairs import DMI, Biquadratic, Dipolar, Neel, SpinPairPotential
from tisim.forces.magnetic.sites import Anisotropy, CubicAnisotropy, Landau, SpinPotential
from tisim.forces.magnetic.zeeman import SpinTransfer, Zeeman
from tisim.forces.model import Model, Term
from tisim.forces.molecular.bonded import CMAP, Angles, Bonds, DistanceRestraint, Impropers, RyckaertBellemans, Torsions
from tisim.forces.molecular.coulomb import Coulomb
from tisim.forces.molecular.lennard_jones import TypedLennardJones
from tisim.forces.molecular.restraint import Restraint
from tisim.forces.molecular.rigging import Constraints, VirtualSites
from tisim.forces.pair.bonds import FENE, HarmonicBond
from tisim.forces.pair.named import WCA, ZBL, Buckingham, DampedCoulomb, LennardJones, Mie, Morse, SoftHarmonic, Yukawa
from tisim.forces.pair.potential import PairPotential
from tisim.forces.pair.table import PairTable

__all__ = [
    "CMAP",
    "DMI",
    "EAM",
    "FENE",
    "WCA",
    "ZBL",
    "Angles",
    "Anisotropy",
    "Biquadratic",
    "BondExchange",
    "Bonds",
    "Buckingham",
    "BufferedVanDerWaals",
    "Constraints",
    "Coulomb",
    "CubicAnisotropy",
    "DampedCoulomb",
    "Dipolar",
    "DistanceRestraint",
    "Exchange",
    "Exclusions",
    "ExternalForce",
    "ExternalPotential",
    "HarmonicBond",
    "Impropers",
    "InPlaneAngles",
    "Kirkwood",
    "Landau",
    "LennardJones",
    "Mie",
    "Model",
    "Morse",
    "Multipoles",
    "Neel",
    "OutOfPlaneBends",
    "PairPotential",
    "PairTable",
    "PiTorsions",
    "Restraint",
    "RyckaertBellemans",
    "SoftHarmonic",
    "SolventDispersion",
    "SpinPairPotential",
    "SpinPotential",
    "SpinTransfer",
    "Term",
    "TorsionTorsions",
    "Torsions",
    "TypedLennardJones",
    "VirtualSites",
    "Wall",
    "Yukawa",
    "Zeeman",
]
