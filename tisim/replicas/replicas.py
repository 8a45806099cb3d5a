"""The public face of replicas."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.checkpoints.contents import refusing_the_unknown
from tisim.dynamics import FIRE, Dynamics, Fixed
from tisim.dynamics.baths import one_or_each
from tisim.dynamics.goal import Goal
from tisim.engine.readout.state import State
from tisim.engine.velocities import drawn_velocities
from tisim.errors import InputError
from tisim.forces import Model, Term
from tisim.formats.text import PathLike
from tisim.outputs import Output
from tisim.outputs.cadence import cadence_of
from tisim.outputs.quantities import checked_recorders
from tisim.replicas import arguments, lockstep, relaxing, saved
from tisim.replicas.berth import Quarters
from tisim.replicas.results import ReplicaLog, ReplicaState, Stack
from tisim.replicas.running import ReplicaRun
from tisim.statics import Relaxation
from tisim.system import System

Models = Term | Model | Sequence[Term | Model]


class Replicas:
    """Many systems of one size that step in the same launches, and so fill a GPU. They do not interact.

    The calls are those of a `Simulation`, and results have the replica as their first axis. The temperature of a bath
    or of `MonteCarlo` may be a list, and a `Zeeman` field may have a row, for each replica.

    Args:
        systems: one for each replica, such as `[system] * 64`. They may differ in all but their number of atoms.
        model: for all, or a list of models with the same terms.
        seed: from which each replica's own is made; see `seeds`.
    """

    __slots__ = ("__weakref__", "_dynamics", "_model", "_quarters", "_seed", "_sessions")

    def __init__(self, systems: Iterable[System], model: Models, seed: int | None = None) -> None:
        listed = arguments.checked_systems(systems)
        self._seed = secrets.randbits(32) if seed is None else checks.integer("seed", seed, at_most=2**64 - 1)
        self._quarters, self._model = Quarters(len(listed), len(listed[0])), _as_given(model)
        self._dynamics: Dynamics | None = None
        seeds = np.random.SeedSequence(self._seed).generate_state(len(listed), np.uint64).tolist()
        self._sessions = arguments.sessions_of(listed, model, seeds, self._quarters, "replica")

    def __len__(self) -> int:
        return len(self._sessions)

    def __repr__(self) -> str:
        first = self._sessions[0]
        return f"<{len(self):,} Replicas of {len(first.base):,} atoms with {first.model!r}, at step {first.step:,}>"

    def __reduce__(self) -> NoReturn:
        raise InputError("Replicas cannot be copied or pickled; use save and load, or start anew from snapshot()")

    def __enter__(self) -> "Replicas":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def state(self) -> ReplicaState:
        """Always current. `state.replicas[k]` is the `State` of one."""
        return ReplicaState(self._sessions)

    @property
    def seed(self) -> int:
        return self._seed

    @property
    def seeds(self) -> tuple[int, ...]:
        """With these, Simulations would follow the replicas to round-off."""
        return tuple(session.seed for session in self._sessions)

    @property
    def dynamics(self) -> Dynamics | None:
        """The last one run."""
        return self._dynamics

    @property
    def model(self) -> Model | tuple[Model, ...]:
        """Can be assigned between runs."""
        return self._model

    @model.setter
    def model(self, model: Models) -> None:
        systems = self.snapshot()
        # Sessions on trial find any error before the first replica is changed.
        trials = arguments.sessions_of(systems, model, self.seeds, self._quarters, "replica")
        for session, trial in zip(self._sessions, trials, strict=True):
            session.replace(trial.base, trial.model)
        self._model = _as_given(model)

    def snapshot(self) -> list[System]:
        """The atoms of each replica as they are now."""
        lockstep.read(self._sessions)
        return [session.snapshot() for session in self._sessions]

    def close(self) -> None:
        """Hands the device storage, and the kernels compiled for it, to the next Replicas. Collection does too."""
        for session in self._sessions:
            session.close("these Replicas are closed")
        self._quarters.release()

    def draw_velocities(self, temperature: ArrayLike, *, axes: str = "xyz") -> None:
        """As `Simulation.draw_velocities`, at one temperature or at one for each replica."""
        levels = arguments.temperatures_of("temperature", one_or_each(temperature, checks.number), len(self))
        lockstep.read(self._sessions)
        for session, level in zip(self._sessions, levels, strict=True):
            State(session).velocities = drawn_velocities(session, level, Fixed(axes=axes).axes)

    def run(
        self,
        dynamics: Dynamics,
        steps: int | None = None,
        *,
        duration: float | None = None,
        until: Callable[[ReplicaState], object] | None = None,
        every: int | None = None,
        interval: float | None = None,
        record: Mapping[str, Callable[[ReplicaState], Any]] | None = None,
        outputs: Mapping[int, Iterable[Output]] | None = None,
        progress: bool | None = None,
    ) -> ReplicaLog:
        """As `Simulation.run`. An error names its replica, also as the attribute `replica`.

        Args:
            until: asked with the state of all; one answer ends the run for all.
            record: functions of the state of all, which give one value for each replica.
            outputs: by replica, as in `{0: [Trajectory("first.extxyz", every=100)]}`.
        """
        files, recorders = arguments.outputs_of(outputs, len(self)), checked_recorders(record)
        progress = checks.optional_flag("progress", progress)
        return self._run(dynamics, steps, duration, cadence_of(every, interval), until).logged(
            recorders, files, progress=progress
        )

    def iterate(
        self, dynamics: Dynamics, steps: int, every: int | None = None, *, interval: float | None = None
    ) -> Iterator[ReplicaState]:
        """Steps like `run`, and yields a frozen copy of the state at each of its rows but the first."""
        return self._run(dynamics, steps, None, cadence_of(every, interval)).samples()

    def minimize(
        self,
        fmax: float | None = 1e-3,
        *,
        max_steps: int = 10_000,
        method: FIRE | None = None,
        progress: bool | None = None,
        **options: Any,
    ) -> Stack[Relaxation]:
        """As `Simulation.minimize`, with its options but for `outputs`. Each replica stops when it has converged."""
        if unknown := options.keys() - Goal.__dataclass_fields__.keys():
            raise InputError(f"the minimize of replicas has no option {', '.join(sorted(unknown))}")
        goal = Goal(fmax=fmax, method=FIRE() if method is None else method, **options)
        max_steps = checks.integer("max_steps", max_steps, at_most=10**9)
        return relaxing.relax(self._sessions, goal, max_steps, checks.optional_flag("progress", progress))

    def save(self, path: PathLike) -> None:
        """Writes all replicas, the model and the last dynamics into one file, as `Simulation.save` does."""
        lockstep.read(self._sessions)
        saved.save(path, self._sessions, seed=self._seed, model=self._model, dynamics=self._dynamics)

    @classmethod
    def load(cls, path: PathLike) -> "Replicas":
        """Reads such a file. `run(replicas.dynamics)` then goes on with the same noise, to round-off."""
        with refusing_the_unknown(path):
            contents = saved.read(path)
            replicas = cls(contents["systems"], contents["model"], contents["seed"])
            replicas._dynamics = contents["dynamics"]
            for session, state in zip(replicas._sessions, contents["replicas"], strict=True):
                saved.take_up(session, state)
        return replicas

    def _run(self, dynamics: Dynamics, *course: Any) -> ReplicaRun:
        shares = arguments.dynamics_of(dynamics, len(self), len(self._sessions[0].base))
        run = ReplicaRun(self._sessions, shares, *course)
        self._dynamics = dynamics
        return run


def _as_given(model: Any) -> Model | tuple[Model, ...]:
    return tuple(map(Model, model)) if isinstance(model, list | tuple) else Model(model)
