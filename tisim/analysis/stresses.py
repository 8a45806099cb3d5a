"""The stress at each atom, over a volume of its own."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tisim import checks
from tisim.analysis import storage
from tisim.analysis.neighbours import run_on_lists
from tisim.analysis.results import Result
from tisim.analysis.samples import Source, of_the_same_atoms, samples_of
from tisim.backend.language import ti
from tisim.checks import Floats
from tisim.engine.readout.state import State
from tisim.errors import InputError
from tisim.fields.arrays import device_array
from tisim.kernels.analysis.local_volumes import HEAD, RADII
from tisim.system import System
from tisim.units import EV_PER_U_A2_PS2, GPA_PER_EV_A3

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class AtomicStress(Result):
    """What `atomic_stress` gives.

    Attributes:
        values: N×3×3, in GPa, with the kinetic part, and positive in tension. Their mean, weighted by `volumes`, is
            that of `state.stress`.
        volumes: in Å³.
    """

    values: Floats
    volumes: Floats

    @property
    def pressures(self) -> Floats:
        """Minus a third of each trace, in GPa."""
        return checks.frozen(-np.trace(self.values, axis1=1, axis2=2) / 3)

    @property
    def von_mises(self) -> Floats:
        """In GPa."""
        shear = self.values + self.pressures[:, None, None] * np.eye(3)
        return checks.frozen(np.sqrt(1.5 * (shear**2).sum(axis=(1, 2))))

    def _draw(self, axes: "Axes") -> None:
        lowest, highest = self.pressures.min(), self.pressures.max()
        axes.hist(self.pressures, bins=100, range=(lowest - 1e-3, highest + 1e-3), log=True)
        axes.set(xlabel="pressure (GPa)", ylabel="atoms")


def atomic_stress(state: Source, *, cutoff: float, volume: float | None = None) -> AtomicStress:
    """Each atom's virial and kinetic stress, over a volume in proportion to (Σ r⁻¹ / Σ r⁻²)³, as SPILADY's `localvol`.

    Args:
        state: `sim.state`, or several states as from `sim.iterate(...)`, whose virials and volumes are averaged.
        cutoff: of the sums, in Å. Choose one between two shells of neighbours.
        volume: what the atoms fill together, in Å³. By default the box, so give it if there is a vacuum.
    """
    cutoff = checks.positive("cutoff", cutoff)
    volume = None if volume is None else checks.positive("volume", volume)
    virials, volumes, frames = np.zeros(1), np.zeros(1), 0
    for sample in of_the_same_atoms(samples_of(state)):
        if not isinstance(sample.given, State):
            raise InputError("a stress needs a model, so give a sim.state, as of Simulation(system, model)")
        atoms = sample.system
        if volume is None and not all(atoms.periodic):
            raise InputError("with an open axis the atoms need not fill a box; give volume=, what they fill in Å³")
        cubes = _radii(atoms, cutoff) ** 3
        flux = np.einsum("n,na,nb->nab", atoms.masses * EV_PER_U_A2_PS2, atoms.velocities, atoms.velocities)
        virials = virials + (sample.given.atom_virials - flux)
        volumes, frames = volumes + cubes * ((volume or sample.given.volume) / cubes.sum()), frames + 1
    return AtomicStress(virials / volumes[:, None, None] * GPA_PER_EV_A3, volumes / frames)


def _radii(system: System, cutoff: float) -> Floats:
    what, real = "the local volumes", storage.types().real
    reals = storage.reals_on_device(np.full(HEAD + len(system), cutoff), what)
    radii = run_on_lists(
        system,
        cutoff,
        RADII,
        device_array(ti.i32, 1, what),
        reals,
        lambda: storage.part_of(reals, real, HEAD, len(system)),
    )
    if (radii == real(cutoff)).all():
        raise InputError(f"no atom has a neighbour within the cutoff of {cutoff:g} Å")
    return radii.astype(np.float64)
