"""Permanent multipoles and the dipoles that they induce."""

import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.fields.arrays import Parameter, Placed, Placement, gather_table
from tisim.fields.mesh import Mesh
from tisim.forces.amoeba.polarization import Polarization
from tisim.forces.amoeba.slow_term import SlowTerm, prepared, specials_table, work_space
from tisim.forces.amoeba.solvent import Kirkwood
from tisim.forces.arguments import atom_tuples, indices, not_negative_by_atom, term_name
from tisim.forces.model import Prepared, Target
from tisim.forces.molecular.ewald import background_energy, check_periodic, ewald_mesh
from tisim.kernels.amoeba.forces import multipole_formula
from tisim.kernels.amoeba.frames import Axes
from tisim.kernels.amoeba.mesh import ORDER
from tisim.kernels.amoeba.storage import Plane
from tisim.kernels.maths.voigt import VOIGT
from tisim.kernels.scope import Medium
from tisim.system.arguments import Integers

FRAMES = tuple(axes.name.lower().replace("_", "-") for axes in Axes)
_ATOMS_NEEDED = np.array([2, 2, 3, 3, 1, 0])
_EWALD_TOLERANCE = 1e-4


class Multipoles(SlowTerm):
    """AMOEBA's electrostatics: the System's charges, dipoles and quadrupoles in local frames, and induced dipoles.

    Permanent moments that are one to four bonds apart count 0, 0, 0.4 and 0.8 times, and none polarizes its own group.

    Args:
        dipoles: N×3 in the local frames, in e Å.
        quadrupoles: N×3×3, in e Å². They are traceless, with the potential 3 d·Q·d/r⁵, as in OpenMM.
        frames: for all atoms or each: "z-then-x", "bisector", "z-bisect", "three-fold", "z-only" or "none".
        frame_atoms: N×3: the Z, X and Y atoms, or -1. With a Y atom, a "z-then-x" frame follows its chirality.
        polarizabilities: in Å³; like the next two, a number or one for each atom.
        thole: the damping's constant.
        widths: of the damping, in Å^½; by default the sixth root of the polarizability. Zero means no damping.
        groups: each atom's polarization group; by default it is alone in one.
        bonds: pairs of indices; by default the System's.
        polarization: "mutual" solves for the dipoles, "direct" leaves out their fields on each other, and
            "extrapolated" sums a few orders of those.
        solver: "cg", the default, for conjugate gradients, or "sor" for over-relaxation at 0.7.
        tolerance: on the RMS change of the dipoles, in debye; by default 1e-5.
        max_iterations: by default 60.
        coefficients: of an extrapolation; by default (-0.154, 0.017, 0.658, 0.474).
        solvent: a Kirkwood.
        cutoff: in Å, for particle-mesh Ewald in a periodic box. Without one, all pairs count.
        ewald_tolerance: from which `beta` and `grid` follow; by default 1e-4.
        beta: the splitting, in 1/Å.
        grid: the points along each edge of the box.
        name: its key in `state.energies`, which includes the solvent's part.
    """

    polarizabilities: Floats
    solvent: Kirkwood | None
    cutoff: float | None
    beta: float
    bonds: Integers | None
    _by_atom: list[Floats]
    _frames: Integers
    _polarization: Polarization
    _mesh: Mesh | None

    def __init__(
        self,
        dipoles: ArrayLike,
        quadrupoles: ArrayLike | None = None,
        *,
        frames: Any = "none",
        frame_atoms: ArrayLike | None = None,
        polarizabilities: ArrayLike = 0.0,
        thole: ArrayLike = 0.39,
        widths: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        bonds: ArrayLike | None = None,
        polarization: str = "mutual",
        solver: str | None = None,
        tolerance: float | None = None,
        max_iterations: int | None = None,
        coefficients: ArrayLike | None = None,
        solvent: Kirkwood | None = None,
        cutoff: float | None = None,
        ewald_tolerance: float | None = None,
        beta: float | None = None,
        grid: Any = None,
        name: str = "multipoles",
    ) -> None:
        local = checks.finite_array("dipoles", dipoles, (None, 3))
        count = len(local)
        alphas, constants = (
            not_negative_by_atom("polarizabilities", polarizabilities, count),
            not_negative_by_atom("thole", thole, count),
        )
        cubes = (
            np.sqrt(alphas) * (constants > 0) if widths is None else not_negative_by_atom("widths", widths, count) ** 3
        )
        labels = np.arange(count) if groups is None else indices("groups", groups, (count,))
        damping = [constants, np.divide(1, cubes, out=np.zeros(count), where=cubes > 0)]
        self._keep(
            _count=count,
            _by_atom=[
                *local.T,
                *_in_voigt_order(quadrupoles, count),
                alphas,
                *damping,
                np.unique(labels, return_inverse=True)[1],
            ],
            _frames=_frames(frames, frame_atoms, count),
            _polarization=Polarization(
                polarization,
                solver=solver,
                tolerance=tolerance,
                max_iterations=max_iterations,
                coefficients=coefficients,
            ),
            polarizabilities=alphas,
            bonds=None if bonds is None else atom_tuples("bonds", bonds, 2),
            name=term_name(name),
        )
        self._set_up_medium(solvent, cutoff, {"ewald_tolerance": ewald_tolerance, "beta": beta, "grid": grid})

    def _set_up_medium(self, solvent: Any, cutoff: Any, ewald: dict[str, Any]) -> None:
        if not isinstance(solvent, Kirkwood | None):
            raise InputError(f"solvent must be a Kirkwood or None, not {solvent!r}")
        if solvent and len(solvent.radii) != self._count:
            raise InputError(f"the solvent has {len(solvent.radii):,} radii for {self._count:,} atoms")
        self._keep(solvent=solvent, cutoff=None, beta=0.0, _mesh=None)
        if cutoff is None:
            for option in (option for option, value in ewald.items() if value is not None):
                raise InputError(f"{option} has no effect without a cutoff")
            return
        if solvent:
            raise InputError("a Kirkwood solvent is for a system without a cutoff or a periodic box")
        cutoff = checks.positive("cutoff, unless None,", cutoff)
        beta, mesh = ewald_mesh(cutoff, *ewald.values(), order=ORDER, default_tolerance=_EWALD_TOLERANCE)
        self._keep(cutoff=cutoff, beta=beta, _mesh=dataclasses.replace(mesh, for_multipoles=True))

    def _prepare(self, target: Target) -> Prepared:
        system, count, orders = target.system, self._count, len(self._polarization.series)
        if self._mesh:
            check_periodic(system, self._mesh)
        self._check_fits(system, self.cutoff)
        owners, slots = np.nonzero(np.arange(count)[:, None] != self._frames[1:].T)
        parameters: list[Parameter | Placed] = [
            work_space(Plane.COUPLES + 6 * (1 + 2 * orders), range(Plane.MEMORY, Plane.COUPLES)),
            Placed(self._numbers),
            np.concatenate(self._by_atom + (self.solvent._by_atom if self.solvent else [np.zeros(2 * count)])),
            self._frames.ravel(),
            self.beta,
            *([Placed(self._mesh.parameters)] if self._mesh else [0] * 3),
            specials_table(self.name, system, self.bonds, 4),
            gather_table(self._frames[1 + slots, owners], 4 * owners + slots, count),
        ]
        medium = Medium.PERIODIC if self._mesh else Medium.SOLVENT if self.solvent else Medium.VACUUM
        return prepared(multipole_formula(medium), parameters, self.cutoff, mesh=self._mesh)

    def _numbers(self, placement: Placement) -> list[Parameter]:
        """In the order of `kernels.amoeba.storage.Number`."""
        solver = self._polarization.solver_numbers(self._count, placement.block.fraction_bits)
        background = background_energy(placement.system, self.beta) if self._mesh else 0
        solvent = self.solvent._numbers if self.solvent else [0] * 6
        return [
            np.array([(self.cutoff or math.inf) ** 2, *solver, background, *solvent, *self._polarization.weights()])
        ]


def _in_voigt_order(given: Any, count: int) -> list[Floats]:
    tensors = np.zeros((count, 3, 3)) if given is None else checks.finite_array("quadrupoles", given, (count, 3, 3))
    limits = 1e-3 * np.abs(tensors).max(axis=(1, 2)) + 2e-5  # parameter files have five decimals
    flaws = np.maximum(
        np.abs(tensors - tensors.transpose(0, 2, 1)).max(axis=(1, 2)), np.abs(np.einsum("nii->n", tensors))
    )
    if (flaws > limits).any():
        raise InputError(
            f"quadrupoles must be symmetric and traceless, and that of atom {(flaws > limits).argmax()} is not"
        )
    return [(tensors[:, a, b] + tensors[:, b, a]) / 2 for a, b in VOIGT]


def _frames(frames: Any, frame_atoms: Any, count: int) -> Integers:
    """Rows of each atom's kind of axes, and of its three frame atoms. It stands in itself for an absent one."""
    names = [frames] * count if isinstance(frames, str) or not np.iterable(frames) else list(frames)
    if len(names) != count:
        raise InputError(f"there are {len(names):,} frames for {count:,} atoms")
    kinds = np.array([FRAMES.index(checks.one_of("each of frames", name, FRAMES)) for name in names], np.int64)
    given = (
        np.full((count, 3), -1) if frame_atoms is None else checks.finite_array("frame_atoms", frame_atoms, (count, 3))
    )
    own = np.arange(count)[:, None]
    atoms = indices("frame_atoms, unless -1,", np.where(given == -1, own, given), (count, 3))
    needed = np.arange(3) < _ATOMS_NEEDED[kinds, None]
    for wrong, what in (
        (atoms >= count, "names an atom that does not exist"),
        (needed & (atoms == own), "needs more atoms, other than itself"),
        (needed & (atoms == np.roll(atoms, 1, axis=1)), "names an atom twice"),
    ):
        if wrong.any():
            atom = wrong.any(axis=1).argmax()
            raise InputError(
                f"the {FRAMES[kinds[atom]]} frame of atom {atom} {what}: {given[atom].astype(int).tolist()}"
            )
    return np.vstack([kinds, atoms.T])
