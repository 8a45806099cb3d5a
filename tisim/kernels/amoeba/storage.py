"""Where the multipole term keeps what.

Induced dipoles come in two sets, d and p, which differ in the pairs that polarize them (Ren and Ponder, J. Phys. Chem.
B 107, 5933 (2003)). A *couple* is six planes with a vector of each set. Fields are without Coulomb's constant.
"""

from enum import IntEnum, auto
from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.amoeba.planes import got, got_vector, keep, number, stride, word_of
from tisim.kernels.maths.voigt import symmetric
from tisim.kernels.scope import Observing

MOST_ORDERS = 8  # of an extrapolation
REMEMBERED = 6  # steps, from which the next dipoles are predicted


class Parameter(IntEnum):
    DIPOLE = 0
    QUADRUPOLE = 3  # in Voigt order
    POLARIZABILITY = 9
    THOLE = auto()  # from here to BALL, they are copied into planes
    PER_WIDTH3 = auto()
    GROUP = auto()
    START = auto()  # of the integral that gives a Born radius
    BALL = auto()
    RADIUS = auto()
    CAVITY = auto()  # the energy times the Born radius to the sixth


class Whole(IntEnum):
    AXES = 0
    FRAME_ATOMS = 1  # Z, X and Y


class Number(IntEnum):
    CUTOFF2 = 0
    TOLERANCE2 = auto()  # on the sum over atoms of the squared residual
    MOST_ROUNDS = auto()
    RELAXATION = auto()  # zero for conjugate gradients
    ORDERS = auto()  # zero for mutual dipoles
    BACKGROUND = auto()
    REACTION = 6  # Kirkwood's three factors
    TANH = REACTION + 3  # three coefficients, or zeros
    SERIES = TANH + 3  # the weight of each order
    PREDICTOR = SERIES + MOST_ORDERS  # a line of weights for each length of the memory


class Plane(IntEnum):
    DIPOLE = 3
    QUADRUPOLE = 6
    THOLE = 12
    PER_WIDTH3 = auto()
    GROUP = auto()
    START = auto()
    BALL = auto()
    RADIUS = auto()
    RADIUS_SLOPE = auto()  # by the integral; later the energy's
    RESIDUAL = 19
    DIRECTION = RESIDUAL + 6
    PRODUCT = DIRECTION + 6
    # From here to COUPLES, by atom id.
    FRAME_FORCES = PRODUCT + 6
    ERROR = FRAME_FORCES + 9
    RESULTS = ERROR + 1  # the induced dipole of the d set, and the permanent one
    MEMORY = RESULTS + 6
    MEMORY_LENGTH = MEMORY + 6 * REMEMBERED
    EFFORT = auto()  # four words: the rounds and the residual of the last step's solution, and of the last report's
    COUPLES = auto()  # the dipoles themselves first. An extrapolation adds as many as it has orders, and then its terms


@func
def couple_of(s: Template, term: Template, plane: Value, i: Value) -> Any:
    return ti.Matrix.rows([got_vector(s, term, plane, i), got_vector(s, term, plane + 3, i)])


@func
def keep_couple(s: Template, term: Template, plane: Value, i: Value, couple: Value) -> None:
    keep(s, term, plane, i, couple[0, :])
    keep(s, term, plane + 3, i, couple[1, :])


@func
def moments_of(s: Template, term: Template, i: Value) -> Any:
    first = word_of(s, term, Plane.QUADRUPOLE, i)
    quadrupole = symmetric(ti.Vector([s.scratch[first + ti.static(k * stride(s.block))] for k in ti.static(range(6))]))
    return ti.Struct(q=s.atoms.charge[i], mu=got_vector(s, term, Plane.DIPOLE, i), Q=quadrupole)


@func
def damping_of(s: Template, term: Template, i: Value) -> Any:
    return ti.Vector([got(s, term, Plane.THOLE, i), got(s, term, Plane.PER_WIDTH3, i)])


@func
def orders(s: Template, term: Template) -> Any:
    return ti.cast(number(s, term, Number.ORDERS), ti.i32)


@func
def is_probed(s: Template) -> Any:
    """A uniform field then takes the place of the permanent moments."""
    return s.status.observing[None] >= Observing.FIELD_X


@func
def wetness(s: Template) -> Any:
    return ti.select(s.status.observing[None] >= Observing.VACUUM, 0.0, 1.0)
