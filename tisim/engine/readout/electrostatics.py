"""What users can ask of a model's charges and dipoles."""

from typing import Any

import numpy as np

from tisim import checks
from tisim.checks import Floats, frozen
from tisim.engine import dipoles
from tisim.engine.reading import Reading
from tisim.engine.session import Session
from tisim.errors import InputError
from tisim.kernels.amoeba.solver import PROBING_FIELD
from tisim.kernels.report import Column
from tisim.kernels.scope import Observing
from tisim.system import lattice, topology


def dipoles_of(session: Session, observing: Observing = Observing.ALL) -> dipoles.Dipoles:
    _check_has_multipoles(session)
    return _reading(session, observing).dipoles()


def solvation_energy(session: Session) -> float:
    _check_has_multipoles(session)
    wet, dry = (_reading(session, observing) for observing in (Observing.ALL, Observing.VACUUM))
    return float((wet.per_atom(Column.TERMS, wet.terms) - dry.per_atom(Column.TERMS, dry.terms)).sum())


def dipole_moment(session: Session) -> Floats:
    system = session.snapshot()
    positions = topology.whole_positions(system)
    moment = system.charges @ (positions - np.average(positions, axis=0, weights=system.masses))
    if has_multipoles(session):
        moment += (dipoles_of(session).induced + dipoles_of(session).permanent).sum(axis=0)
    return frozen(moment)


def polarizability(session: Session) -> Floats:
    probes = (Observing.FIELD_X, Observing.FIELD_Y, Observing.FIELD_Z)
    return frozen(np.column_stack([dipoles_of(session, probe).induced.sum(axis=0) for probe in probes]) / PROBING_FIELD)


def potential_at(session: Session, points: Any) -> Floats:
    _check_has_multipoles(session)
    system = session.snapshot()
    offsets = checks.finite_array("points", points, (None, 3)) - system.positions[0]
    offsets += lattice.nearest_image_shifts(offsets, lattice.periodic_edges(system.box, system.periodic))
    session.other_reading(Observing.ALL)  # the device may hold another's dipoles
    return frozen(dipoles.potential_at(session.engine.loaded, offsets))


def _reading(session: Session, observing: Observing) -> Reading:
    return session.reading() if observing is Observing.ALL else session.other_reading(observing)


def has_multipoles(session: Session) -> bool:
    return any(term.formula.medium for term in session.binding.terms)


def _check_has_multipoles(session: Session) -> None:
    if not has_multipoles(session):
        raise InputError(f"this needs a Multipoles term, and the model has only {', '.join(session.model.names)}")
