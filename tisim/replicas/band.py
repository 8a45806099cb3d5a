"""The nudged elastic band: the lowest way over a barrier."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from tisim import checks
from tisim.checks import Floats, frozen
from tisim.dynamics import Fixed
from tisim.dynamics.fixed import as_fixed
from tisim.dynamics.goal import Goal
from tisim.dynamics.plan import GATHER_PHASES
from tisim.engine import launches
from tisim.engine.descent import Descent
from tisim.engine.device import Loaded
from tisim.engine.engine import Engine
from tisim.engine.launches.queue import Parts, Queue
from tisim.engine.members import Mask
from tisim.errors import InputError, warn
from tisim.forces import Model, Term
from tisim.kernels.relaxing import band
from tisim.kernels.stages import Fault, Phase
from tisim.outputs import signals
from tisim.outputs.figures import PlotPath, stacked_panels
from tisim.outputs.progress import status_line
from tisim.replicas import arguments, lockstep, path
from tisim.replicas.berth import Quarters
from tisim.replicas.storage import check_fits
from tisim.statics.relaxation import gives_up, outcome_of, shortfall, stride_of
from tisim.system import Selection, System, as_selection, select

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LOOSE_FORCE, _LOOSE_TORQUE = 0.01, 1e-4  # in eV/Å and eV; what is left at an end below these hardly moves a barrier


@dataclass(frozen=True)
class Band:
    """Where an elastic band has come to lie.

    Attributes:
        converged: whether the tolerances are met on every image between the ends.
        steps: force calls on each image, after the first.
        fmax: the largest force of the band on a free atom, in eV/Å.
        torque: likewise on a free spin, in eV.
        energies: the potential energy of each image, ends included, in eV.
        coordinates: how far along the path each lies, from 0 to 1.
        systems: the images.
    """

    converged: bool
    steps: int
    fmax: float
    torque: float
    energies: Floats = field(compare=False)
    coordinates: Floats = field(repr=False, compare=False)
    systems: tuple[System, ...] = field(repr=False, compare=False)

    @property
    def barrier(self) -> float:
        """The highest energy less the first, in eV."""
        return float(self.energies.max() - self.energies[0])

    def plot(self, path: PlotPath = None) -> "Figure":
        """Plots the energy along the path, and returns the matplotlib figure. With a `path` it is saved there."""
        with stacked_panels(1, path) as (figure, panels):
            panels[0].plot(self.coordinates, self.energies - self.energies[0], "o-")
            panels[0].set(xlabel="reaction coordinate", ylabel="energy (eV)")
        return figure


class _Image(Descent):
    """Its engine is always sent ahead, with those of all the others."""

    @functools.cached_property
    def queues(self) -> tuple[Queue, Queue]:
        """Of a step, and of the first look."""
        loaded = self.engine.loaded
        looking = [*loaded.passes.listing, *GATHER_PHASES * loaded.gathers, *band.PHASES]
        parts = functools.partial(_launches_of, loaded, looking)
        return Queue([Phase.DRIFT, *looking], parts), Queue(looking, parts)

    def _make_ready(self, engine: Engine) -> None:
        engine.start(*self.queues)


def _launches_of(loaded: Loaded, phases: Sequence[Phase]) -> Parts:
    """Those of a relaxation, with the band's in the place of the last two."""
    plain = launches.of_descent(loaded, phases)
    evaluate = loaded.launcher("forces and energies", band.EVALUATE, lambda formula: True, "rows", "tables", "columns")
    descend = loaded.launcher("the band", band.DESCEND, lambda formula: formula.magnetic, "columns")
    return plain._replace(start=[descend], after=[*plain.after[:-2], evaluate, descend])


def neb(
    systems: Iterable[System],
    model: Term | Model,
    *,
    fmax: float = 1e-3,
    images: int | None = None,
    max_steps: int = 10_000,
    fixed: Selection | Fixed | Sequence[Selection | Fixed] | None = None,
    pinned: Selection | None = None,
    move_atoms: bool = True,
    move_spins: bool = False,
    torque_tolerance: float | None = None,
    progress: bool | None = None,
) -> Band:
    """Relaxes a path between two states, while its highest image climbs to the saddle point.

    If the steps run out, or the precision cannot give the tolerance, it warns and returns `converged=False`.

    Args:
        systems: along the path. The first and the last stay as they are, so relax them beforehand.
        model: a term, or a sum of terms.
        fmax: the tolerance on the largest force of the band on a free atom, in eV/Å.
        images: how many in all, if more are to be put between the given ones.
        max_steps: the most force calls on each image after the first.
        fixed: atoms or axes that do not move; a region is filled from the first system.
        pinned: spins that do not.
        move_atoms: False keeps them in their places.
        move_spins: True turns the moments too, along great circles.
        torque_tolerance: in eV. By default 1e-6, or `fmax` times 1 Å if that is less.
        progress: whether to show it. By default it shows on a terminal.
    """
    given = path.continuous(arguments.checked_systems(systems))
    count = len(given) if images is None else checks.integer("images", images, at_least=len(given))
    if count < 3 or len(given) < 2:
        raise InputError("a band needs two ends and an image between them: give three systems, or two and images=7")
    goal = Goal(
        fmax=checks.positive("fmax", fmax),
        torque_tolerance=torque_tolerance,
        fixed=fixed,
        pinned=pinned,
        move_atoms=move_atoms,
        move_spins=move_spins,
    )
    goal, free_axes, free_spins = _as_in(given[0], goal)
    if move_spins:
        path.check_spins_can_turn(given)
    is_held = any(term._is_external for term in Model(model).terms)
    loose_axes = np.asarray(free_axes.all(axis=0) & (not is_held))
    path.check_images_differ(given, free_axes, free_spins, loose_axes)
    check_fits(count, len(given[0]))
    max_steps, quarters = checks.integer("max_steps", max_steps, at_most=10**9), Quarters(count, len(given[0]))
    first_path = path.interpolated(given, count)
    if max_steps:
        first_path = path.shifted(first_path, free_axes, free_spins)
    sessions = arguments.sessions_of(first_path, [Model(model)] * count, [0] * count, quarters, "image")
    if sessions[0].binding.frame.unbounded:
        raise InputError("a band needs a cutoff on every pair term")
    try:
        chain = [_Image(session, session.base, goal) for session in sessions]
        _relax(chain, loose_axes, max_steps, checks.optional_flag("progress", progress))
        if not chain[0].converged:
            warn(shortfall(chain[0], stalled=gives_up(chain[0])))
        else:
            _doubt_ends(chain, free_axes, free_spins)
        totals = np.array([image.engine.loaded.block.totals.to_numpy() for image in chain], np.float64)
        lengths, outcome = np.cumsum([0, *totals[:-1, band.IMAGE_GAP]]), outcome_of(chain[0])
        for image, session in zip(chain[1:-1], sessions[1:-1], strict=True):
            image.finished(session)
    finally:
        quarters.release()
    return Band(
        outcome.converged,
        outcome.steps,
        outcome.fmax,
        outcome.torque,
        frozen(totals[:, band.IMAGE_ENERGY].copy()),
        frozen(lengths / lengths[-1]),
        tuple(session.snapshot() for session in sessions),
    )


def _as_in(system: System, goal: Goal) -> tuple[Goal, Mask, Mask]:
    """With selections that hold the same atoms in every image; and the axes and the spins that it leaves free."""
    free_axes, free_spins = np.full((len(system), 3), goal.move_atoms), np.full(len(system), goal.move_spins)
    fixed = []
    for one in as_fixed(goal.fixed):
        members = as_selection("fixed", one.group).mask(system)
        free_axes &= ~np.outer(members, [axis in one.axes for axis in "xyz"])
        fixed.append(Fixed(select(mask=members), axes=one.axes))
    if goal.pinned is not None:
        free_spins &= ~goal.pinned.mask(system)
        goal = replace(goal, pinned=select(mask=~free_spins))
    return replace(goal, fixed=fixed or None), free_axes, free_spins


def _relax(chain: Sequence[_Image], loose_axes: Mask, max_steps: int, progress: bool | None) -> None:
    engines, first = [lockstep.engine_of(image) for image in chain], chain[0]
    assert len({engine.kernels for engine in engines}) == 1  # as they have one box and the same species
    for image, engine in zip(chain, engines, strict=True):
        image.configure(engine)
        engine.loaded.block.fire.set(**engines[0].loaded.block.fire.as_dict())  # all must measure alike
        engine.loaded.block.fire.set(loose_axes=loose_axes)
        engine.loaded.block.fire.push()
        engine.send_ahead(1, image.queues[1])
    with status_line("relaxing the band", show=progress) as show:
        stride = 0
        while True:
            with signals.held_back():
                lockstep.run_ahead(engines, all_or_none=True)
                # One that has failed comes first, as the others were left waiting for it.
                for image in sorted(chain, key=lambda one: not _has_failed(one)):
                    with lockstep.naming_of(image):
                        image.descend(stride)
            if first.converged or gives_up(first) or first.step == max_steps:
                return
            show(f"step {first.step:,}, largest force {first.history['fmax'][-1]:.3g} eV/Å")
            stride = stride_of(first, max_steps)
            for engine in engines:
                engine.send_ahead(stride)


def _doubt_ends(chain: Sequence[_Image], free_axes: Mask, free_spins: Mask) -> None:
    for which, image in (("first", chain[0]), ("last", chain[-1])):
        forces, fields = (image.engine.loaded.columns(first, 3).T for first in (band.FORCE_COLUMN, band.FIELD_COLUMN))
        force = np.linalg.norm(forces * free_axes, axis=1).max()
        torque = np.linalg.norm(np.cross(image.base.moments, fields)[free_spins], axis=1).max(initial=0)
        tolerances = image.goal.tolerances
        if force > max(_LOOSE_FORCE, 10 * tolerances["fmax"]) or torque > max(_LOOSE_TORQUE, 10 * tolerances["torque"]):
            warn(
                f"the {which} system is no minimum, with a largest force of {force:.3g} eV/Å and torque of "
                f"{torque:.3g} eV, so the barrier is off; minimize the ends first"
            )
            return


def _has_failed(image: _Image) -> bool:
    return lockstep.engine_of(image).has_stopped and image.engine.loaded.status["fault"] != Fault.SETTLED
