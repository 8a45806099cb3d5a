"""Gives each replica its own share of the arguments, and refuses what replicas do not cover."""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from tisim import checks
from tisim.checkpoints import Checkpoint
from tisim.dynamics import Dynamics, MonteCarlo
from tisim.dynamics.baths import PerReplica
from tisim.dynamics.dynamics import cells_of_dynamics
from tisim.engine.session import Session
from tisim.errors import InputError
from tisim.forces import Constraints, Model, VirtualSites, Zeeman
from tisim.forces.model import Part
from tisim.outputs import Output
from tisim.outputs.output import checked_outputs
from tisim.parallel.launch import check_alone
from tisim.replicas.berth import Berth, Quarters
from tisim.replicas.lockstep import naming
from tisim.replicas.storage import capacity_of_replica, check_fits
from tisim.system import System

_ELSEWHERE = "use a Simulation for each system"


def checked_systems(systems: Any) -> list[System]:
    check_alone("Replicas and neb")
    if isinstance(systems, System | str) or not isinstance(systems, Iterable):
        raise InputError(f"systems must be a list, such as [system] * 8, not a {type(systems).__name__}")
    listed = list(systems)
    if not listed:
        raise InputError("systems is empty")
    for k, system in enumerate(listed):
        if not isinstance(system, System):
            raise InputError(f"systems[{k}] must be a System, not a {type(system).__name__}")
        if len(system) != len(listed[0]):
            raise InputError(
                f"sizes must be equal: systems[{k}] has {len(system):,} atoms, and the first {len(listed[0]):,}"
            )
        if (system.box is None) != (listed[0].box is None):
            raise InputError(f"all systems or none must have a box, and systems[{k}] differs from the first")
    check_fits(len(listed), len(listed[0]))
    return listed


def one_each(name: str, values: Sequence[Any], count: int) -> Sequence[Any]:
    if len(values) != count:
        raise InputError(f"{name} has {len(values):,} values, and there are {count:,} replicas")
    return values


def models_of(model: Any, count: int, atoms: int) -> list[Model]:
    if isinstance(model, list | tuple):
        models = [Model(one) for one in one_each("the list of models", model, count)]
        for k, one in enumerate(models):
            if one.names != models[0].names:
                raise InputError(
                    f"all models must have the same terms: model {k} has {one.names}, and the first {models[0].names}"
                )
        return models
    shares = [_shares_of(part, count, atoms) for part in Model(model)]
    return [Model(*(share[k] for share in shares)) for k in range(count)]


def _shares_of(part: Part, count: int, atoms: int) -> Sequence[Part]:
    if not isinstance(part, Zeeman) or not np.ndim(part.field[0]):
        return [part] * count
    rows = len(part.field)
    if rows == count == atoms > 1:
        raise InputError(
            f"the {rows} rows of Zeeman's field could be for the replicas or for the atoms; give a list of models"
        )
    if rows == atoms:
        return [part] * count
    return [
        part.replace(field=tuple(row)) for row in one_each("Zeeman's field", np.asarray(part.field).tolist(), count)
    ]


def sessions_of(
    systems: Sequence[System], model: Any, seeds: Sequence[int], quarters: Quarters, noun: str
) -> list[Session]:
    sessions = []
    for replica, own in enumerate(models_of(model, len(systems), len(systems[0]))):
        with naming(replica, noun):
            sessions.append(Session(systems[replica], own, seeds[replica]))
        _check_covered(sessions[-1])
        sessions[-1].loader = Berth(quarters, replica, noun)
    return sessions


def _check_covered(session: Session) -> None:
    formulas = [term.formula for term in session.binding.terms]
    refused = [name for name, one in zip(session.model.names, formulas, strict=True) if one.uses_scratch]
    refused += [type(part).__name__ for part in session.model if isinstance(part, Constraints | VirtualSites)]
    if refused:
        raise InputError(
            f"replicas do not cover {', '.join(refused)}: nothing with bonded tuples, a mesh, multipoles, constraints "
            f"or virtual sites; {_ELSEWHERE}"
        )


def dynamics_of(dynamics: Any, count: int, atoms: int) -> list[Dynamics]:
    if not isinstance(dynamics, Dynamics):
        raise InputError(
            f"expected one Dynamics for all replicas, such as Dynamics(dt=1 * ts.fs), not {dynamics!r:.80}"
        )
    for option in ("electrons", "max_move", "max_turn"):
        if getattr(dynamics, option):
            raise InputError(f"replicas do not cover a dynamics with {option}; {_ELSEWHERE}")
    if (cells := math.prod(cells_of_dynamics(dynamics) or ())) > (most := capacity_of_replica(atoms)):
        raise InputError(f"a replica of {atoms:,} atoms can have {most:,} cells, not {cells:,}")
    if isinstance(dynamics, MonteCarlo):
        options: dict[str, Any] = {"pinned": dynamics.pinned, "vary_lengths": dynamics.vary_lengths}
        return [MonteCarlo(one, **options) for one in _temperatures_in(dynamics, count)]
    lattice, spins = (_baths_of(baths, count) for baths in (dynamics.thermostat, dynamics.spin_bath))
    return [dataclasses.replace(dynamics, thermostat=a, spin_bath=b) for a, b in zip(lattice, spins, strict=True)]


def temperatures_of(name: str, temperature: Any, count: int) -> Sequence[Any]:
    return one_each(name, temperature, count) if isinstance(temperature, PerReplica) else [temperature] * count


def _temperatures_in(holder: Any, count: int) -> Sequence[Any]:
    return temperatures_of(f"the temperature of {type(holder).__name__}", holder.temperature, count)


def _baths_of(baths: Any, count: int) -> Sequence[Any]:
    if isinstance(baths, tuple):
        return list(zip(*(_baths_of(bath, count) for bath in baths), strict=True))
    if baths is None or not isinstance(baths.temperature, PerReplica):
        return [baths] * count
    return [dataclasses.replace(baths, temperature=one) for one in _temperatures_in(baths, count)]


def outputs_of(outputs: Any, count: int) -> list[list[Output]]:
    if outputs and not isinstance(outputs, Mapping):
        raise InputError("outputs must be a dict of lists by replica, such as {0: [ts.Trajectory(path, every=100)]}")
    shares: list[list[Output]] = [[] for _ in range(count)]
    for replica, files in (outputs or {}).items():
        shares[checks.integer("the replica of an output", replica, at_most=count - 1)] = checked_outputs(files)
    every = checked_outputs([file for share in shares for file in share])
    if any(isinstance(file, Checkpoint) for file in every):
        raise InputError("replicas do not cover Checkpoint; call save() between runs")
    return shares
