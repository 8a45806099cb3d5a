"""What a kernel is compiled for, and what its stages can see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Any, NamedTuple

TERM_CONSTANTS = 10  # each term's share of the head of the parameter table
MOST_TIERS = 3
WIDEST_TILE = 32
PADDING = 96  # words, or fields a power of two apart would compete for the same cache sets


class Geometry(Enum):
    """How much work a separation needs."""

    ORTHOGONAL = auto()
    SKEWED = auto()
    THIN = auto()  # an atom may see several images of another, so list entries name the image


class Weights(IntEnum):
    """Which of the model's two triples weighs a pair term's 1-2, 1-3 and 1-4 pairs."""

    LJ = 0
    COULOMB = 1


class Medium(IntEnum):
    """What surrounds multipoles."""

    VACUUM = 1
    SOLVENT = 2
    PERIODIC = 3


class Observing(IntEnum):
    """What a report asks for."""

    NOTHING = 0
    ALL = 1
    FAST = 2  # the forces without their slow parts
    VACUUM = 3  # from here on, without any implicit solvent
    FIELD_X = 4  # the dipoles that a uniform field alone induces
    FIELD_Y = 5
    FIELD_Z = 6


@dataclass(frozen=True)
class Features:
    """What the lists must do beyond the plain case. Each costs nothing where it is off."""

    tiers: bool = False  # species differ so much in range that they get separate cells and lengths of row
    classes: bool = False  # entries say how many bonds lie between their atoms
    ranges: bool = False  # species pairs differ in range
    exclusions: bool = False
    places: bool = False  # a term finds atoms by their ids
    pruning: bool = False  # the rows are pruned from outer ones
    checksum: bool = False  # the build counts the bonded pairs that it meets
    unbounded: bool = False  # the list holds all pairs, for as long as no atom strays far
    density: bool = False  # a magnetic term reads the EAM's density

    @property
    def of_pair_loop(self) -> "Features":
        return Features(
            self.tiers, self.classes, pruning=self.pruning, checksum=self.checksum, unbounded=self.unbounded
        )


@dataclass(frozen=True)
class Layout:
    """How work and memory are arranged. It follows from the device and the size class alone."""

    lanes: int  # threads, and so list rows, per atom
    tile: int  # this many rows are interleaved, so that neighbouring threads read neighbouring words
    partner_tile: int  # the same for the spins' short rows, which it also packs densely in their long places
    table_tile: int  # the same for the knots of a spline
    unroll: int  # list entries fetched together
    rounds_per_launch: int  # even
    ask_first: bool  # whether one thread decides that a stage is due, or each thread for itself
    batches: bool = False  # costly pairs go through `lists.batches`; needs tiles and lanes of 1
    team: int = 1  # the lanes that can vote with each other: all of an atom's, or one
    row_crew: int | None = None  # threads that are launched together on long rows, and so share a cache
    warp: int = 1  # the threads that can pass numbers to each other


class Listed(NamedTuple):
    """Exchange along bonds that are fixed by atom id. Each function takes the scope, the term, and what is listed."""

    field: Callable[..., Any]  # (i, moments)
    energy: Callable[..., Any]  # (i)
    strength: Callable[..., Any]  # (i) -> a bound on the field
    slots: Callable[..., Any]  # () -> bonds an atom
    partner: Callable[..., Any]  # (i, k)
    partner_id: Callable[..., Any]  # (i, k); negative if there is none


class Tuples(NamedTuple):
    """A term over listed tuples of atoms."""

    size: int
    energy: Callable[..., Any]  # (s, term, row, positions as rows) -> the energy, and its gradient


class Slow(NamedTuple):
    """A term with passes of its own, before the forces are summed; see `amoeba.planes`."""

    survey: Callable[..., Any]  # (s, term, i)
    pairs: Callable[..., Any] | None  # (s, term, row)
    is_listed: bool  # or it visits all pairs


class Splines(NamedTuple):
    """Where a term finds the cubics for a pair. The first is its density's."""

    place: Callable[..., Any]  # (s, term, pair) -> the first word of their line, and the place in its interval
    cubic: Callable[..., Any]  # (s, term, pair, that word, which) -> coefficients


class Drive(NamedTuple):
    """A field that has no energy."""

    field: Callable[..., Any]  # (i, direction)
    strength: Callable[..., Any]  # (i) -> a bound on it


@dataclass(frozen=True)
class Formula:
    """A term's physics, as Taichi functions. Each takes the scope, the term, and then what is listed here.

    Attributes:
        pair: (pair) -> the pair's energy, and its derivative by distance over the distance.
        density: (pair) -> what atom j adds to the density at atom i.
        embedding: (i, density) -> the atom's energy, and its derivative by density.
        coupling: (pair) -> c, such that c m_j is part of the field -dE/dm_i.
        longitudinal: (pair) -> the rest of that field, as its length along m_i; it exerts no torque.
        site: (i, moment, length) -> the energy of one moment, and those two parts of the field on it.
        site_curvature: (i) -> the trace of the energy's Hessian across the spin's direction, and d²E/d|m|². None if
            the energy is linear in the moment.
        density_slope: (i) -> the derivative of `site`'s energy by the EAM's density.
        spin_pair: (pair, spins) -> the energy of a pair with two spins, and the force on atom i.
        pair_field: (pair, spins) -> the two parts of its field on spin i, and whether it reaches the pair.
        pair_curvature: (pair, spins) -> as `site_curvature`.
        bond: (pair) -> as `pair`, for each bond.
        special: (pair, weight) -> as `pair`, for each pair that is excluded or weighed, however far apart.
        share: (i, lane) -> that lane's share of an atom's energy, force and virial.
        mesh: the order of its splines, if it has a mesh.
        medium: if it is the term of multipoles.
        external: (i) -> the atom's energy in an outside field, and the force on it.
        own: (i) -> an energy that exerts no force, and its virial along each axis.
        weights: those that apply to `pair`, if it can be weighed.
        splines: where `pair` and `density` find their cubics.
        is_plain: whether those two have no branch. They vectorise if they read atom j through `pairs.of_partner`.
        holds_length: whether `site` is curved along the moment, so that its length may vary.
        follows_time: whether `site` reads the time.
    """

    pair: Callable[..., Any] | None = None
    density: Callable[..., Any] | None = None
    embedding: Callable[..., Any] | None = None
    coupling: Callable[..., Any] | None = None
    longitudinal: Callable[..., Any] | None = None
    site: Callable[..., Any] | None = None
    site_curvature: Callable[..., Any] | None = None
    density_slope: Callable[..., Any] | None = None
    spin_pair: Callable[..., Any] | None = None
    pair_field: Callable[..., Any] | None = None
    pair_curvature: Callable[..., Any] | None = None
    listed: Listed | None = None
    drive: Drive | None = None
    bond: Callable[..., Any] | None = None
    special: Callable[..., Any] | None = None
    tuples: Tuples | None = None
    share: Callable[..., Any] | None = None
    mesh: int = 0
    slow: Slow | None = None
    medium: Medium | None = None
    external: Callable[..., Any] | None = None
    own: Callable[..., Any] | None = None
    weights: Weights | None = None
    splines: Splines | None = None
    is_plain: bool = False
    holds_length: bool = False
    follows_time: bool = False

    @property
    def is_pairwise(self) -> bool:
        return bool(self.pair or self.spin_pair)

    @property
    def uses_scratch(self) -> bool:
        return bool(self.tuples or self.mesh or self.slow)

    @property
    def meshes(self) -> int:
        return 2 if self.medium else 1

    @property
    def is_weighed(self) -> bool:
        return self.weights is not None

    @property
    def pushes(self) -> bool:
        return self.is_pairwise or bool(self.bond or self.share or self.external or self.density_slope)

    @property
    def turns(self) -> bool:
        """Whether it gives a spin more of a field than the stored couplings do."""
        return bool(self.site or self.pair_field or self.listed or self.drive)

    @property
    def magnetic(self) -> bool:
        return bool(self.coupling) or self.turns

    @property
    def gathers(self) -> bool:
        """Whether it needs the pass that comes before the forces."""
        return bool(self.density) or self.magnetic


def reads_density(formulas: Sequence[Formula]) -> bool:
    """Whether a magnetic term depends on the density of an EAM term among these."""
    return any(formula.density_slope for formula in formulas) and any(formula.density for formula in formulas)


class CompiledTerm(NamedTuple):
    """A formula, and its place in the model."""

    place: int
    formula: Formula
    by_species: bool  # whether its parameters differ among the species present


@dataclass(frozen=True)
class Variant:
    """Everything that a kernel is compiled for. Values that can change are in the block's records instead."""

    block: Any
    geometry: Geometry
    features: Features
    terms: tuple[CompiledTerm, ...]
    arrays: tuple[str, ...]  # which of the scope's arrays its arguments are

    @property
    def is_batched(self) -> bool:
        fits = self.block.layout.batches and self.geometry is not Geometry.THIN and not self.features.unbounded
        return fits and any(term.formula.gathers for term in self.terms)

    @property
    def splined(self) -> CompiledTerm | None:
        if self.is_batched and all(term.formula.is_plain for term in self.terms if term.formula.is_pairwise):
            return next((term for term in self.terms if term.formula.splines), None)
        return None


class Scope(NamedTuple):
    """The storage that a stage works on, called `s` in every kernel. It exists only while compiling."""

    block: Any
    layout: Layout
    atoms: Any  # the particle store
    built: Any  # its copy from the last list build
    work: Any  # per-atom values that are recomputed after a sort, but for FIRE's
    cells: Any
    settings: Any
    status: Any
    fire: Any
    grid: Any
    medium: Any
    now: Any  # the baton, as this stage received it
    then: Any  # and as it hands it on
    skewed: bool
    thin: bool
    has: Features
    terms: tuple[CompiledTerm, ...]
    magnetic: bool
    bonded: bool
    specials: bool
    spin_pairs: bool
    batched: bool
    splined: CompiledTerm | None  # the one with splines, if it and all the others are batched and plain
    rows: Any = None
    outer_rows: Any = None
    partners: Any = None
    couplings: Any = None
    tables: Any = None
    columns: Any = None
    topology: Any = None
    exported: Any = None
    separations: Any = None
    courses: Any = None
    role_table: Any = None
    cell_values: Any = None
    tally: Any = None
    scratch: Any = None
    mesh_charges: Any = None
    integers: Any = None  # these two are for whatever an analysis reads and writes
    reals: Any = None


def scope_of(variant: Variant, position: int, stages: int, arrays: tuple[Any, ...]) -> Scope:
    block = variant.block
    return Scope(
        block,
        block.layout,
        block.atoms,
        block.built,
        block.work,
        block.cells,
        block.settings,
        block.status,
        block.fire,
        block.grid,
        block.medium,
        block.batons[position],
        block.batons[(position + 1) % stages],
        variant.geometry is not Geometry.ORTHOGONAL,
        variant.geometry is Geometry.THIN,
        variant.features,
        variant.terms,
        any(term.formula.magnetic for term in variant.terms),
        any(term.formula.bond for term in variant.terms),
        any(term.formula.special for term in variant.terms),
        any(term.formula.spin_pair for term in variant.terms),
        variant.is_batched,
        variant.splined,
        **dict(zip(variant.arrays, arrays, strict=True)),
    )
