"""Refuses the parts of a model that cannot work together, or in a system's box."""

from collections.abc import Mapping, Sequence

import numpy as np

from tisim.errors import InputError
from tisim.fields.frame import Frame
from tisim.forces.exclusions import Excluded, Exclusions
from tisim.forces.model import Model, Prepared
from tisim.kernels.scope import Weights
from tisim.system import System


def check_combination(model: Model, terms: Sequence[Prepared], excluded: Excluded, system: System) -> None:
    named = dict(zip(model.names, terms, strict=True))
    _check_long_range(model, named)
    for name, term in named.items():
        if term.has_tail and not all(system.periodic):
            raise InputError(f"the tail correction of {name} needs a box that is periodic along every axis")
    if any(isinstance(part, Exclusions) for part in model):
        _check_exclusions(model, named, excluded)
        _check_weights(model, named, excluded)


def check_mesh_fits(terms: Sequence[Prepared], excluded: Excluded, frame: Frame) -> None:
    for cutoff in (float(np.max(term.cutoffs)) for term in terms if term.mesh):
        if len(excluded.pairs) and 2 * cutoff > (1 + 1e-9) * frame.widths.min():
            raise InputError(
                f"with excluded pairs, PME's cutoff of {cutoff:g} Å can be at most half the box's width of "
                f"{frame.widths.min():.4g} Å; use a shorter cutoff or a larger system"
            )


def _check_long_range(model: Model, terms: Mapping[str, Prepared]) -> None:
    if model.magnetic and any(term.formula.medium and term.mesh for term in terms.values()):
        raise InputError("Multipoles with a cutoff do not combine with magnetic terms")
    polar = [name for name, term in terms.items() if term.formula.medium or term.mesh]
    if len(polar) > 1:
        raise InputError(f"a model can have only one term with a mesh or multipoles, not {' and '.join(polar)}")


def _check_exclusions(model: Model, terms: Mapping[str, Prepared], excluded: Excluded) -> None:
    for name, term in terms.items():
        if term.formula.slow:
            raise InputError(
                f"the {name} term scales its bonded pairs by itself, so it does not combine with Exclusions"
            )
        if term.has_tail and excluded.reaches_far:
            raise InputError(
                f"the tail correction of {name} would count pairs that Exclusions takes out by species or group"
            )
        if term.mesh and (excluded.reaches_far or excluded.headers is not None):
            raise InputError(
                "PME's mesh holds every pair, so it does not combine with Exclusions by species, group or molecule; "
                "use pairs=, or the weights of bonded pairs"
            )
    if not any(map(_acts_on_pairs, terms.values())):
        raise InputError(f"Exclusions act on pair terms, and {model!r} has none")


def _check_weights(model: Model, terms: Mapping[str, Prepared], excluded: Excluded) -> None:
    given = {kind for kind in Weights if (excluded.weights[kind] != 1).any()}
    if not given:
        return
    for name, term in terms.items():
        if _acts_on_pairs(term) and not term.formula.is_weighed:
            raise InputError(
                f"the {name} term cannot weigh bonded pairs, so it does not combine with Exclusions(lj=, coulomb=); "
                "exclude whole pairs with pairs=, species=, groups= or molecules="
            )
    # A force field's two triples may well be used with a part of it, but one of them must have an effect.
    if not given & {term.formula.weights for term in terms.values()}:
        raise InputError(
            f"Exclusions({given.pop().name.lower()}=...) weighs no term of {model!r}: coulomb= is for Coulomb "
            "terms, and lj= for every other pair term, also one of your own with charges"
        )


def _acts_on_pairs(term: Prepared) -> bool:
    return term.formula.is_pairwise or bool(term.formula.listed)
