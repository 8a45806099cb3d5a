"""A model made ready for one system: its terms' tables, what it asks of the lists, and the frame for them."""

from dataclasses import dataclass, replace

import numpy as np

from tisim.errors import InputError
from tisim.fields.frame import Frame, frame_for
from tisim.fields.rigging import Rig
from tisim.fields.topology import Listing
from tisim.forces.combinations import check_combination, check_mesh_fits
from tisim.forces.exclusions import Excluded, Exclusions
from tisim.forces.model import Model, Prepared, Target
from tisim.forces.molecular.rigging import rig_of
from tisim.system.arguments import Integers

_CUTOFF_WITHOUT_PAIRS, _SKIN_WITHOUT_PAIRS = 2.0, 1.0  # Å; they size the frame, and limit a step


@dataclass(frozen=True)
class Binding:
    terms: list[Prepared]
    listing: Listing
    frame: Frame
    rig: Rig
    kinds: Integers


def bind_model(model: Model, target: Target) -> Binding:
    """Raises InputError for whatever the model lacks or cannot combine."""
    if not model.terms:
        raise InputError("a model needs at least one term with an energy")
    kinds = _joint_kinds(model, len(target.system))
    exclusions = [part for part in model if isinstance(part, Exclusions)]
    excluded = Excluded(exclusions, target)
    target = replace(target, kinds=kinds, takes_out=excluded.takes_out if exclusions else None)
    terms = [term._prepare(target) for term in model.terms]
    rig = rig_of(list(model), target.system)
    check_combination(model, terms, excluded, target.system)
    cutoffs = np.max([term.cutoffs * excluded.species_interact for term in terms], axis=0)
    longest = max(terms, key=lambda term: (np.max(term.cutoffs), term.inner_skin, term.skin))
    bonds = any(term.formula.bond for term in terms)
    joins = (
        bonds or bool(rig) or any(term.formula.tuples or term.formula.special or term.formula.slow for term in terms)
    )
    cutoff, skin = float(cutoffs.max()) or _CUTOFF_WITHOUT_PAIRS, longest.skin or _SKIN_WITHOUT_PAIRS
    frame = frame_for(target.system, cutoff, skin, bonded=joins, inner_skin=longest.inner_skin)
    check_mesh_fits(terms, excluded, frame)

    used = excluded.weights[sorted({term.formula.weights for term in terms if term.formula.weights is not None})]
    reads_classes = any(term.reads_classes for term in terms)
    changed = [apart for apart in (1, 2, 3) if (used[:, apart] != 1).any() or (reads_classes and apart == 3)]
    dropped = tuple(apart for apart in changed if not used[:, apart].any())
    excludes = bool(changed or len(excluded.pairs) or excluded.headers is not None)
    checksum = bool(excludes and frame.inner_skin and len(target.system.bonds) and (cutoffs == cutoff).all())
    listing = Listing(
        cutoffs,
        excluded.weights,
        dropped,
        weighs=len(dropped) < len(changed),
        specials=excluded.specials(depth=3 if checksum else max(changed, default=int(bonds))),
        headers=excluded.headers,
        excludes=excludes,
        places=joins or any(term.formula.listed for term in terms),
        joins=joins,
        checksum=checksum,
    )
    return Binding(terms, listing, frame, rig, kinds)


def _joint_kinds(model: Model, atoms: int) -> Integers:
    kinds = np.zeros(atoms, np.int64)
    for name, term in zip(model.names, model.terms, strict=True):
        if (types := term._kinds) is not None:
            if len(types) != atoms:
                raise InputError(f"the {name} term has types for {len(types):,} atoms, and the system has {atoms:,}")
            kinds = np.unique(kinds * (types.max() + 1) + types, return_inverse=True)[1]
    return kinds
