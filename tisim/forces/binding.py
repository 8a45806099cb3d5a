"""A model made ready for one system: its terms' tables, what it asks of the lists, and the frame for them."""

from dataclasses import dataclass, replace

import numpy as np

from tisim.errors import InputError
from tisim.fields.frame import Frame, frame_for
from tisim.fields.rigging import Rig
from tisim.fields.topology import Listing
from tisim.forces.exclusions import Excluded, Exclusions
from tisim.forces.model import Model, Prepared, Target
from tisim.forces.molecular.rigging import rig_of
from tisim.kernels.scope import Weights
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
    terms = [term._prepare(replace(target, kinds=kinds)) for term in model.terms]
    excluded = Excluded([part for part in model if isinstance(part, Exclusions)], target)
    rig = rig_of(list(model), target.system)
    _check_combination(model, terms, excluded)
    cutoffs = np.max([term.cutoffs * excluded.species_interact for term in terms], axis=0)
    longest = max(terms, key=lambda term: (np.max(term.cutoffs), term.inner_skin, term.skin))
    bonds = any(term.formula.bond for term in terms)
    joins = (
        bonds or bool(rig) or any(term.formula.tuples or term.formula.special or term.formula.slow for term in terms)
    )
    cutoff, skin = float(cutoffs.max()) or _CUTOFF_WITHOUT_PAIRS, longest.skin or _SKIN_WITHOUT_PAIRS
    frame = frame_for(target.system, cutoff, skin, bonded=joins, inner_skin=longest.inner_skin)
    _check_mesh(terms, excluded, frame)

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


def _check_mesh(terms: list[Prepared], excluded: Excluded, frame: Frame) -> None:
    cutoffs = [float(np.max(term.cutoffs)) for term in terms if term.mesh]
    if len(cutoffs) > 1:
        raise InputError("a model can have only one term with a mesh")
    if cutoffs and (excluded.reaches_far or excluded.headers is not None):
        raise InputError(
            "PME's mesh holds every pair, so it does not combine with Exclusions by species, group or molecule; "
            "use pairs=, or the weights of bonded pairs"
        )
    if cutoffs and len(excluded.pairs) and 2 * cutoffs[0] > (1 + 1e-9) * frame.widths.min():
        raise InputError(
            f"with excluded pairs, PME's cutoff of {cutoffs[0]:g} Å can be at most half the box's width of "
            f"{frame.widths.min():.4g} Å"
        )


def _check_combination(model: Model, terms: list[Prepared], excluded: Excluded) -> None:
    slow = [name for name, term in zip(model.names, terms, strict=True) if term.formula.slow]
    if slow and any(isinstance(part, Exclusions) for part in model):
        raise InputError(
            f"the {slow[0]} term scales its bonded pairs by itself, so it does not combine with Exclusions"
        )
    if model.magnetic and any(term.formula.medium and term.mesh for term in terms):
        raise InputError("Multipoles with a cutoff do not combine with magnetic terms")
    polar = [term for term in terms if term.formula.medium or term.mesh]
    if len(polar) > 1 and any(term.formula.medium for term in polar):
        raise InputError("a model with Multipoles can have no second such term, and no Coulomb with PME")
    if any(isinstance(part, Exclusions) for part in model) and not any(term.formula.is_pairwise for term in terms):
        raise InputError(f"Exclusions act on pair terms, and {model!r} has none")
    # A force field's two triples may well be used with a part of it, but one of them must have an effect.
    given = {kind for kind in Weights if (excluded.weights[kind] != 1).any()}
    weighed = {term.formula.weights for term in terms if term.formula.is_pairwise}
    if given and None not in weighed and not given & weighed:
        raise InputError(
            f"Exclusions({given.pop().name.lower()}=...) weighs no term of {model!r}: coulomb= is for Coulomb "
            "terms, and lj= for every other pair term, also one of your own with charges"
        )
    for name, term in zip(model.names, terms, strict=True):
        if term.formula.is_pairwise and not term.formula.is_weighed and (excluded.weights != 1).any():
            raise InputError(
                f"the {name} term cannot weigh bonded pairs, so it does not combine with Exclusions(lj=, coulomb=); "
                "exclude whole pairs with pairs=, species=, groups= or molecules="
            )
        if term.has_tail and excluded.reaches_far:
            raise InputError(
                f"the tail correction of {name} would count pairs that Exclusions takes out by species or group"
            )
