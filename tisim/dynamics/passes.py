"""The phases that a molecular model adds around the pair loop."""

from dataclasses import dataclass

from tisim.forces.binding import Binding
from tisim.kernels.scope import Medium
from tisim.kernels.stages import Phase

_MESH = [Phase.SPREAD, Phase.TRANSFORM, Phase.CONVOLVE, Phase.TRANSFORM_BACK]
_MESH_VIRIAL = [Phase.MESH_BLOCKS, Phase.MESH_TOTAL]
_ROUND = [Phase.RESPOND, Phase.RESIDUAL, Phase.DIPOLE_BLOCKS, Phase.DIPOLE_TOTAL, Phase.IMPROVE]


@dataclass(frozen=True)
class Passes:
    sites: bool = False
    constraints: bool = False
    pruning: bool = False
    tuples: bool = False
    mesh: bool = False
    surveys: bool = False
    medium: Medium | None = None

    @classmethod
    def of(cls, binding: Binding) -> "Passes":
        formulas = [term.formula for term in binding.terms]
        return cls(
            sites=binding.rig.sites is not None,
            constraints=len(binding.rig.pairs) > 0,
            pruning=binding.frame.inner_skin > 0,
            tuples=any(formula.tuples for formula in formulas),
            mesh=any(formula.mesh for formula in formulas),
            surveys=any(formula.slow for formula in formulas),
            medium=next((formula.medium for formula in formulas if formula.medium), None),
        )

    @property
    def is_molecular(self) -> bool:
        return self != Passes()

    @property
    def spreads_first(self) -> bool:
        """Whether the spreading of charges follows the pruning at once. It then does the tuples' work too."""
        return self.mesh and not self.surveys

    @property
    def constraining(self) -> list[Phase]:
        return [Phase.CONSTRAIN] * self.constraints

    @property
    def placing(self) -> list[Phase]:
        return [Phase.PLACE] * self.sites

    @property
    def listing(self) -> list[Phase]:
        return [Phase.PRUNE] * (self.pruning or self.tuples or self.mesh or self.surveys)

    def before_forces(self, *, with_virial: bool) -> list[Phase]:
        """With multipoles, some stages jump back, and the mesh serves both the rounds and the forces."""
        phases = self.listing + [Phase.TUPLES] * (self.tuples and not self.spreads_first)
        phases += [Phase.SURVEY, Phase.PAIRS] * self.surveys
        if not self.medium:
            return phases + (_MESH + _MESH_VIRIAL * with_virial) * self.mesh
        is_wet = self.medium is Medium.SOLVENT
        phases += [Phase.RADII] * is_wet + [Phase.FIELDS] + _MESH * self.mesh + _ROUND + [Phase.ADOPT, Phase.INTERACT]
        return (
            phases
            + [*_MESH_VIRIAL * with_virial, Phase.READ_MESH] * self.mesh
            + [Phase.COLLECT]
            + [Phase.CHAIN] * is_wet
        )

    @property
    def after_forces(self) -> list[Phase]:
        return [Phase.HAND_OVER] * self.sites + [Phase.RATTLE] * self.constraints
