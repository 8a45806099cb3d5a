"""tisim: molecular and spin-lattice dynamics on CUDA, Vulkan and the CPU.

Units are Å, ps, eV, u, K, GPa, tesla and μB. Multipliers convert into them, as in `2 * tisim.fs`.
"""

from tisim.backend import Backend, init
from tisim.dynamics import Dynamics, Langevin, SpinLangevin
from tisim.engine.state import State
from tisim.errors import BackendError, ConvergenceError, InputError, InstabilityError, TisimError
from tisim.forces import EAM, Exchange, LennardJones, Model, Term, Zeeman
from tisim.formats import read, write
from tisim.outputs import Log, LogFile, Trajectory
from tisim.simulation import Simulation
from tisim.system import System, crystal
from tisim.units import bar, fs, joule, kB, kcal_per_mol, kJ_per_mol, meV, mRy, nm, ns, per_second

__version__ = "0.1.0"

__all__ = [
    "EAM",
    "Backend",
    "BackendError",
    "ConvergenceError",
    "Dynamics",
    "Exchange",
    "InputError",
    "InstabilityError",
    "Langevin",
    "LennardJones",
    "Log",
    "LogFile",
    "Model",
    "Simulation",
    "SpinLangevin",
    "State",
    "System",
    "Term",
    "TisimError",
    "Trajectory",
    "Zeeman",
    "bar",
    "crystal",
    "fs",
    "init",
    "joule",
    "kB",
    "kJ_per_mol",
    "kcal_per_mol",
    "mRy",
    "meV",
    "nm",
    "ns",
    "per_second",
    "read",
    "write",
]
