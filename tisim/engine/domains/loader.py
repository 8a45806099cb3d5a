"""Loads a session in parts, one on each rank, and refuses what cannot be split."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from tisim.backend import Backend
from tisim.checks import Floats
from tisim.dynamics import Dynamics, MonteCarlo, QuantumLangevin, plan
from tisim.dynamics.dynamics import cells_of_dynamics, thermostats_of
from tisim.dynamics.roles import Roles
from tisim.engine.baths import BathState
from tisim.engine.clock import Clock
from tisim.engine.domains.domain import Domain
from tisim.engine.domains.halo import Halo
from tisim.engine.domains.steps import Steps, fill_columns
from tisim.engine.engine import Engine
from tisim.engine.launches import Choices
from tisim.engine.launches.queue import Queue
from tisim.engine.loader import Loader
from tisim.engine.session import Session
from tisim.errors import InputError
from tisim.fields.frame import NO_CUTOFF, Frame
from tisim.forces.binding import Binding
from tisim.forces.model import Model, Prepared
from tisim.kernels.scope import Observing
from tisim.kernels.stages import Phase
from tisim.parallel.launch import refusal, world
from tisim.system import System

if TYPE_CHECKING:
    from tisim.parallel.mpi import MPIRanks

_OF_A_SYSTEM = ("positions", "velocities", "moments", "masses", "charges", "types", "bonds")


def loader_for_world() -> Loader:
    """For all the ranks that act together now."""
    return Loader() if world().size == 1 else DomainLoader(cast("MPIRanks", world()))


class DomainLoader(Loader):
    keeps_images = False  # they are of one device

    def __init__(self, ranks: "MPIRanks") -> None:
        self._ranks = ranks

    def check_model(self, model: Model, binding: Binding) -> None:
        for name, term in zip(model.names, binding.terms, strict=True):
            if reason := _why_not_split(term):
                raise refusal(f"the {name} term, which {reason},", self._ranks.size)
        if binding.rig:
            raise refusal("a model with Constraints or VirtualSites", self._ranks.size)

    def check_dynamics(self, dynamics: Dynamics) -> None:
        if isinstance(dynamics, MonteCarlo):
            raise refusal("MonteCarlo", self._ranks.size)
        baths = thermostats_of(dynamics)
        follows = any(bath.group is not None and bath.group.follows for bath in baths)
        # The force that an atom last had in that bath would stay behind on its old rank.
        if any(isinstance(bath, QuantumLangevin) for bath in baths) and follows:
            raise refusal("QuantumLangevin, with a thermostat whose group follows the atoms,", self._ranks.size)

    def check_company(self) -> None:
        if world() is not self._ranks:
            raise InputError(
                f"this Simulation is split among {self._ranks.size} ranks, so it cannot run within "
                "`with tisim.parallel.alone():`; make one there instead"
            )

    def engine(self, session: Session, device: Backend, system: System, frame: Frame, roles: Roles) -> Engine:
        binding = session.binding
        if frame.inner_skin:  # a domain's rows are built directly, and not pruned from longer ones
            frame = dataclasses.replace(frame, skin=frame.inner_skin, inner_skin=0.0)
            listing = dataclasses.replace(binding.listing, checksum=False)
            binding = dataclasses.replace(binding, frame=frame, listing=listing)
        domain = Domain(self._ranks, device, system, binding, session.seed, session.ids, session.time, frame)
        parts = {f"the System's {name}": np.ascontiguousarray(getattr(system, name)) for name in _OF_A_SYSTEM}
        self._ranks.check_same(
            "loading a Simulation",
            {"their backend or precision": f"{device.arch} {device.precision}".encode(), **parts}
            | {"the box or the cutoff": np.append(frame.edges, frame.cutoff), "the seed": str(session.seed).encode()}
            | {"the model": domain.arrays["tables"].to_numpy()},
        )
        return DomainEngine(domain, session.step, session.clock, roles)


def _why_not_split(term: Prepared) -> str:
    formula = term.formula
    reasons = {
        "has passes of its own": formula.slow or formula.medium,
        "has an Ewald mesh": formula.mesh,
        "acts on listed tuples of atoms": formula.tuples,
        "has no cutoff": np.max(term.cutoffs) >= NO_CUTOFF,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


class DomainEngine(Engine):
    def __init__(self, domain: Domain, step: int, clock: Clock, roles: Roles) -> None:
        super().__init__(domain, step, clock, roles)
        self.domain, self.halo = domain, Halo(domain)

    def captured(self, first_box: Floats | None) -> None:
        return None

    def configured(
        self, dynamics: Dynamics, clock: Clock, roles: Roles, baths: BathState, conserved_axes: int
    ) -> tuple[Queue, Queue]:
        # Every rank keeps the whole grid, and a stage has at most a thread for each place in the block.
        self.domain.make_room(int(np.prod(cells_of_dynamics(dynamics) or 1)), keep=self.domain.owned)
        self._is_listed = False
        queues = super().configured(dynamics, clock, roles, baths, conserved_axes)
        numbers = repr([plan.status_of(dynamics), self.domain.settings.as_dict()]).encode()
        self.domain.ranks.check_same("starting a run", {"the Dynamics": numbers, "the groups": roles.words})
        return queues

    def report(self, forces: Observing = Observing.ALL) -> None:
        self.listed()
        fill_columns(self.domain, self.halo)

    def descent_queue(self, phases: Sequence[Phase], looking: Sequence[Phase]) -> Queue:
        return Steps(self.domain, self.halo, phases, Choices(), relaxes=True)

    def _queue_for(self, phases: Sequence[Phase], choices: Choices | None = None) -> Queue:
        return Steps(self.domain, self.halo, phases, choices or Choices(), relaxes=False)

    def _run(self, queue: Queue, steps: int, *, is_stepping: bool) -> None:
        """A rank cannot finish a step by itself, so an interruption within one is final."""
        self._begin(queue, steps, is_stepping=is_stepping)
        self._finish(queue)
