"""What the pair terms of force fields share: their cutoff, and the two ways of working out their functions of r."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tisim import checks
from tisim.errors import InputError
from tisim.fields.arrays import Parameter
from tisim.fields.frame import NO_CUTOFF
from tisim.forces.arguments import optional_cutoff, term_name
from tisim.forces.model import Prepared, Target, Term
from tisim.kernels.scope import Formula

_OUTER_SKIN, _INNER_SKIN = 0.45, 0.2  # as shares of the cutoff


class NonbondedTerm(Term):
    cutoff: float | None
    evaluation: str

    def _set_up(self, cutoff: Any, evaluation: Any, name: Any) -> None:
        self._keep(cutoff=optional_cutoff(cutoff), name=term_name(name))
        self._keep(evaluation=checks.one_of("evaluation", evaluation, ("direct", "table")))
        if cutoff is None and evaluation == "table":
            raise InputError('evaluation="table" needs a cutoff')

    def _evaluated(
        self, functions: tuple[Any, ...], values: Mapping[str, float]
    ) -> tuple[Callable[..., Any], list[Parameter]]:
        """The device's function of a pair and its coefficients, and the three parameters that it reads."""
        from tisim.formulas import cutoffs
        from tisim.formulas.evaluate import on_host
        from tisim.kernels.terms import nonbonded

        cutoff = self.cutoff or NO_CUTOFF
        values = {**values, "_cutoff": cutoff}
        if self.evaluation == "table":
            table = cutoffs.hermite_table(functions, values)
            return nonbonded.tabulated, [cutoff**2, table, len(table) - 1]
        program = cutoffs.summed_program(functions)
        return nonbonded.directly(program), [cutoff**2, np.array([on_host(c, values) for c in program.constants]), 0]

    def _prepared(self, formula: Formula, parameters: Any, target: Target, **more: Any) -> Prepared:
        if self.cutoff is not None:
            return Prepared(
                formula,
                parameters,
                self.cutoff,
                _OUTER_SKIN * self.cutoff,
                inner_skin=_INNER_SKIN * self.cutoff,
                **more,
            )
        if any(target.system.periodic):
            raise InputError(f"the {self.name} term has no cutoff, so the system must not be periodic")
        return Prepared(formula, parameters, NO_CUTOFF, **more)
