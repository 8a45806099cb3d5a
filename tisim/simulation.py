"""The public face of a simulation."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from tisim import checkpoints, checks, statics
from tisim.checks import Floats
from tisim.dynamics import FIRE, Dynamics, Fixed
from tisim.dynamics.goal import Goal
from tisim.engine import surgery
from tisim.engine.domains.loader import loader_for_world
from tisim.engine.readout import electrostatics, lists
from tisim.engine.readout.state import State
from tisim.engine.session import Session
from tisim.engine.velocities import drawn_velocities
from tisim.errors import InputError
from tisim.forces import Model, Term
from tisim.formats.text import PathLike
from tisim.outputs import Log, Output
from tisim.outputs.cadence import cadence_of
from tisim.outputs.output import checked_outputs
from tisim.outputs.quantities import Recorders, checked_recorders
from tisim.parallel.launch import fresh_seed
from tisim.running import Run
from tisim.system import Selection, System, as_selection
from tisim.units import EV_PER_U_A2_PS2


class Simulation:
    """A system, a model, and all the state of their motion.

    Args:
        system: the atoms to start from.
        model: a term, or a sum of terms.
        seed: for the baths and `draw_velocities`. The same seed gives the same trajectory, bit for bit, on one backend.
            Without one, a fresh seed is drawn and kept in `sim.seed`.
    """

    __slots__ = ("__weakref__", "_session")  # so that a misspelt assignment fails

    def __init__(self, system: System, model: Term | Model, seed: int | None = None) -> None:
        if not isinstance(system, System):
            raise InputError(f"system must be a System, not a {type(system).__name__}; see read and System.from_ase")
        seed = fresh_seed() if seed is None else _checked_seed(seed)
        self._session = Session(system, Model(model), seed, loader=loader_for_world())

    def __repr__(self) -> str:
        return f"<Simulation of {len(self._session.base):,} atoms with {self.model!r}, at step {self.state.step:,}>"

    def __reduce__(self) -> NoReturn:
        raise InputError("a Simulation cannot be copied or pickled; use save and load, or start anew from snapshot()")

    def __enter__(self) -> "Simulation":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def state(self) -> State:
        """Always current."""
        return State(self._session)

    @property
    def seed(self) -> int:
        return self._session.seed

    @property
    def dynamics(self) -> Dynamics | None:
        """The last one run."""
        return self._session.dynamics

    @property
    def model(self) -> Model:
        """Can be assigned between runs."""
        return self._session.model

    @model.setter
    def model(self, model: Term | Model) -> None:
        self._session.replace(self.snapshot(), Model(model))

    def snapshot(self) -> System:
        """The atoms as they are now."""
        return self._session.snapshot()

    def pairs(self) -> lists.Pairs:
        """`i, j, separation` for every listed pair within its cutoff, once each, with separation = r_j - r_i."""
        session = self._session
        return lists.pairs_within_cutoff(lists.Export(session.engine.listed()), session.base, session.binding.listing)

    def verify(self) -> lists.Verification:
        """Checks the device's cells and lists against a search on the host. The result is true if they agree."""
        session = self._session
        return lists.verify(lists.Export(session.engine.listed()), self.snapshot(), session.binding.listing)

    def list_statistics(self) -> lists.ListStatistics:
        """Builds, occupancy and memory of the neighbour lists, and the choices that tisim made for them."""
        return lists.statistics(self._session.engine.listed())

    def close(self) -> None:
        """Hands the device storage, and the kernels compiled for it, to the next Simulation. Collection does too."""
        self._session.close()

    def draw_velocities(self, temperature: float, *, axes: str = "xyz") -> None:
        """Draws Maxwell velocities with no net momentum, scaled to exactly this temperature, in K.

        They keep to any constraints. Axes that the last dynamics fixed stay at rest. So do those left out of
        `axes`, as with "xy" in two dimensions. The degrees of freedom are those of the last dynamics, or with none 3N;
        a run that conserves momentum counts three fewer, and so starts warmer by N/(N − 1).
        """
        temperature = checks.number("temperature", temperature, at_least=0)
        self.state.velocities = drawn_velocities(self._session, temperature, Fixed(axes=axes).axes)

    def knock_on(self, atom: int, energy: float, direction: ArrayLike) -> None:
        """Sends an atom, by index, along a direction with this kinetic energy in eV. Run on with `max_move`."""
        session = self._session
        atom = checks.integer("atom", atom, at_most=len(session.base) - 1)
        vector = checks.finite_array("direction", direction, (3,))
        if not vector.any():
            raise InputError("direction must not be zero")
        if session.held is not None and session.held[atom, vector != 0].any():
            raise InputError(f"atom {atom} is fixed by the last dynamics")
        if not session.base.masses[atom]:
            raise InputError(f"atom {atom} is a virtual site")
        speed = math.sqrt(2 * checks.positive("energy", energy) / (session.base.masses[atom] * EV_PER_U_A2_PS2))
        velocities = self.state.velocities.copy()
        velocities[atom] = vector * (speed / np.linalg.norm(vector))
        self.state.velocities = velocities

    def insert(self, atoms: System) -> None:
        """Adds atoms after the others, at their own positions. They get new ids, and join the regions they are in."""
        surgery.insert(self._session, atoms)

    def delete(self, group: Selection) -> None:
        """Takes out the atoms that a selection holds now, with their bonds. The others keep their order and ids."""
        surgery.delete(self._session, as_selection("group", group))

    def transmute(self, group: Selection, species: str, *, mass: float | None = None) -> None:
        """Gives another species to the atoms that a selection holds now. They keep their velocities and moments.

        Their mass, unless given in u, becomes that of the species' other atoms, or else of any element that it names.
        """
        mass = None if mass is None else checks.positive("mass", mass)
        surgery.transmute(self._session, as_selection("group", group), species, mass)

    def run(
        self,
        dynamics: Dynamics,
        steps: int | None = None,
        *,
        duration: float | None = None,
        until: Callable[[State], object] | None = None,
        every: int | None = None,
        interval: float | None = None,
        record: Recorders | None = None,
        outputs: Iterable[Output] = (),
        progress: bool | None = None,
    ) -> Log:
        """Steps the system, and returns the log.

        The log has a row at the start, at each multiple of `every` or `interval`, and at the end.

        Args:
            dynamics: how to move.
            steps: how many steps to take.
            duration: or for how long, in ps, rounded to whole steps. Adaptive ones go on until they reach it.
            until: asked with the state at each row; the run ends early when it answers true.
            every: steps between rows. By default there are about a hundred rows.
            interval: or the time between them, in ps.
            record: more columns, as functions of the state by name: `{"hot": lambda s: s.of(top).temperature}`.
            outputs: files to write on the way, such as a Trajectory.
            progress: whether to show a progress bar. By default it shows on a terminal.
        """
        files, recorders, progress = (
            checked_outputs(outputs),
            checked_recorders(record),
            checks.optional_flag("progress", progress),
        )
        run = Run([self._session], [dynamics], steps, duration, cadence_of(every, interval), until)
        return run.logged(recorders, [files], progress=progress)

    def iterate(
        self, dynamics: Dynamics, steps: int, every: int | None = None, *, interval: float | None = None
    ) -> Iterator[State]:
        """Steps like `run`, and yields a frozen copy of the state at each of its rows but the first."""
        return Run([self._session], [dynamics], steps, None, cadence_of(every, interval)).samples()

    def minimize(
        self,
        fmax: float | None = 1e-3,
        *,
        max_steps: int = 10_000,
        group: Selection | None = None,
        fixed: Selection | Fixed | Sequence[Selection | Fixed] | None = None,
        pinned: Selection | None = None,
        cell: bool | str | Sequence[str] = False,
        pressure: float | Mapping[str, float] = 0.0,
        move_atoms: bool = True,
        move_spins: bool = False,
        stress_tolerance: float = 1e-3,
        torque_tolerance: float | None = None,
        method: FIRE | None = None,
        outputs: Iterable[Output] = (),
        progress: bool | None = None,
    ) -> statics.Relaxation:
        """Relaxes to the nearest minimum of the energy. Velocities, step and time stay as they are.

        If the steps run out, or the precision cannot give the tolerance, it warns and returns `converged=False`.

        Args:
            fmax: the tolerance on the largest force on a free atom, in eV/Å.
            max_steps: the most force calls after the first.
            group: the atoms and spins that move; by default all.
            fixed: atoms or axes that do not, as in a Dynamics.
            pinned: spins that do not.
            cell: True frees every periodic component of the box, "axes" the lengths along x, y and z, "isotropic"
                one common scale, and a list such as `["xx", "xy"]` those components. Every atom follows the box.
            pressure: in GPa, positive in compression; one value, or a dict of components as for a Barostat.
            move_atoms: False keeps them in their places in the cell.
            move_spins: True turns the moments too.
            stress_tolerance: in GPa.
            torque_tolerance: on the largest |m × ∂E/∂m|, in eV. By default 1e-6, or `fmax` times 1 Å if that is less.
            method: a FIRE with other parameters than those of FIRE 2.0.
            outputs: such as a Trajectory, which counts the relaxation's steps from 0 and also gets the last.
            progress: whether to show it. By default it shows on a terminal.
        """
        goal = Goal(
            fmax=fmax,
            method=FIRE() if method is None else method,
            torque_tolerance=torque_tolerance,
            stress_tolerance=stress_tolerance,
            group=group,
            fixed=fixed,
            pinned=pinned,
            cell=cell,
            pressure=pressure,
            move_atoms=move_atoms,
            move_spins=move_spins,
        )
        max_steps = checks.integer("max_steps", max_steps, at_most=10**9)
        return statics.relax(
            self._session, goal, max_steps, checked_outputs(outputs), checks.optional_flag("progress", progress)
        )

    def elastic_constants(self, *, strain: float = 1e-3, relax: bool = True, fmax: float = 1e-4) -> Floats:
        """The 6×6 matrix ∂σ/∂ε in GPa, in Voigt order (xx, yy, zz, yz, xz, xy) with engineering shears.

        They are those of the present box at zero temperature, so relax the cell first. The state does not change.

        Args:
            strain: of the central differences.
            relax: whether the atoms relax within each strained cell. Moments never do.
            fmax: the tolerance of those relaxations, in eV/Å.
        """
        return statics.elastic_constants(self._session, strain, fmax, relax=relax)

    def equation_of_state(
        self, *, strain: float = 0.01, points: int = 9, relax: bool = True, fmax: float = 1e-3
    ) -> statics.EquationOfState:
        """Fits the energy against volume at zero temperature. The state does not change.

        Args:
            strain: every length is scaled from 1 - strain to 1 + strain.
            points: how many volumes.
            relax: whether the atoms relax at each. Moments and the shape of the cell never do.
            fmax: the tolerance of those relaxations, in eV/Å.
        """
        return statics.equation_of_state(self._session, strain, points, fmax, relax=relax)

    def show(
        self, dynamics: Dynamics | FIRE | None = None, steps: int | None = None, *, paused: bool = False, **options: Any
    ) -> None:
        """Runs in a window, until that is closed or for so many steps. The options are those of `Viewer`.

        Args:
            dynamics: by default the last one. A `FIRE()` relaxes instead.
        """
        from tisim.view import Viewer

        Viewer(self, dynamics, **options).show(steps, paused=paused)

    def polarizability(self) -> Floats:
        """The 3×3 tensor of a model with Multipoles, in Å³: its dipole in a uniform field, without any solvent."""
        return electrostatics.polarizability(self._session)

    def potential_at(self, points: ArrayLike) -> Floats:
        """The electric potential of a model's Multipoles and induced dipoles at M×3 points, in volts.

        It leaves out a solvent's reaction field. In a periodic box its mean is zero.
        """
        return electrostatics.potential_at(self._session, points)

    def save(self, path: PathLike) -> None:
        """Writes a checkpoint: the system, the model, the last dynamics and all their state, in one file.

        It replaces any file of that name, but only once the new one is whole.
        """
        self._session.check_open()
        checkpoints.save(self._session, path)

    @classmethod
    def load(cls, path: PathLike, seed: int | None = None, *, outputs: Iterable[Output] = ()) -> "Simulation":
        """Reads a checkpoint. On the backend and precision that wrote it, `run(sim.dynamics)` goes on bit for bit.

        Args:
            path: the file.
            seed: another one, for a run that branches off.
            outputs: the files that were written beside a `Checkpoint`, made anew with `overwrite=True`. They are cut
                back to where they were at the checkpoint, and further runs add to them.
        """
        sim = cls.__new__(cls)
        sim._session = checkpoints.load(path, None if seed is None else _checked_seed(seed), checked_outputs(outputs))
        return sim


def _checked_seed(seed: Any) -> int:
    return checks.integer("seed", seed, at_most=2**64 - 1)
