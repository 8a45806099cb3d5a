"""Springs that tie atoms to their places in a reference structure."""

import numpy as np

from tisim import checks
from tisim.errors import InputError
from tisim.fields.arrays import Parameter, Placed, Placement
from tisim.forces.arguments import optional_group
from tisim.forces.model import Prepared, Target, Term
from tisim.kernels.terms.restraint import RESTRAINT
from tisim.system import Selection, System


class Restraint(Term):
    """k/2 (d - slack)² for each atom that is d > slack from its place in a reference, whose places follow the box.

    Between runs, `sim.model = sim.model.replace("restraint", k=...)` changes its strength.

    Args:
        reference: a System with the same atoms, such as the one that the simulation starts from.
        k: in eV/Å².
        group: the atoms that are held; by default all.
        slack: in Å.
        axes: along which the distance counts, as "z" for a plane.
    """

    name = "restraint"
    reference: System
    k: float
    group: Selection | None
    slack: float
    axes: str
    _has_group = _is_external = _names_atoms = True
    _advice = "see that the reference holds the same atoms, unwrapped alike, and check the units of k"

    def __init__(
        self, reference: System, *, k: float, group: Selection | None = None, slack: float = 0.0, axes: str = "xyz"
    ) -> None:
        if not isinstance(reference, System):
            raise InputError(f"reference must be a System, such as sim.snapshot(), not a {type(reference).__name__}")
        if not isinstance(axes, str) or not axes or set(axes) - set("xyz"):
            raise InputError(f'axes must be some of the letters of "xyz", not {axes!r}')
        group = optional_group(group)
        self._keep(reference=reference, group=group, axes=axes, _does_work=group is not None and group.follows)
        self._keep(k=checks.number("k", k, at_least=0), slack=checks.number("slack", slack, at_least=0))

    def _prepare(self, target: Target) -> Prepared:
        if len(self.reference) != len(target.system):
            raise InputError(
                f"the Restraint's reference has {len(self.reference):,} atoms, and the system {len(target.system):,}"
            )
        return Prepared(
            RESTRAINT, [self.k, self.slack, *(float(axis in self.axes) for axis in "xyz"), Placed(self._places)]
        )

    def _places(self, placement: Placement) -> list[Parameter]:
        positions, box = self.reference.positions, placement.system.box
        if box is not None and self.reference.box is not None:
            positions = positions @ np.linalg.solve(self.reference.box, box)
        return [np.hstack(placement.frame.encode(positions, placement.block.types.fraction)).ravel()]
