"""What pair and bond terms from a formula share: parameters by species pair, and the table made of them."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.forces.model import Term
from tisim.forces.pair.parameters import PairValues, checked_by_pair, pair_matrix
from tisim.system import System

if TYPE_CHECKING:
    from tisim.formulas.program import Program


class RadialTerm(Term):
    """Its parameters can be read by name, and all together as `parameters`."""

    expression: str
    parameters: Mapping[str, PairValues]
    _energy: Any
    _checks: ClassVar[Mapping[str, Callable[[str, Any], float]]] = {}

    def __getattr__(self, name: str) -> PairValues:
        if name not in vars(self).get("parameters", ()):
            raise AttributeError(f"{type(self).__name__} has no {name!r}")
        return self.parameters[name]

    @property
    def _title(self) -> str:
        """Its name in messages."""
        return type(self).__name__

    def _read(self, expression: str, parameters: Mapping[str, Any], means: Mapping[str, str]) -> None:
        from tisim.formulas import parse, radial
        from tisim.formulas.evaluate import on_host

        energy = parse.parse(expression, radial.PAIR_VARIABLES, parameters)
        parse.check_all_used(parameters, energy)
        trial = dict(
            zip([*parameters, "r"], np.random.default_rng(0).uniform(0.5, 2, (len(parameters) + 1, 8)), strict=True)
        )
        one_way, other_way = (on_host(energy, trial | {"qi": qi, "qj": qj}) for qi, qj in ((0.3, 1.1), (1.1, 0.3)))
        if not np.allclose(one_way, other_way, rtol=1e-9, atol=0, equal_nan=True):
            raise InputError(f"{expression!r} must stay the same when qi and qj change places")
        checked = {
            name: checked_by_pair(name, values, self._checks.get(name, checks.number), means.get(name))
            for name, values in parameters.items()
        }
        self._keep(expression=expression, parameters=MappingProxyType(checked), _energy=energy)

    def _matrices(self, system: System, needed: Any) -> dict[str, Floats]:
        return {
            name: pair_matrix(f"{self._title}'s {name}", values, system.labels, needed)
            for name, values in self.parameters.items()
        }

    def _table(self, program: "Program", values: Mapping[str, Any], system: System, needed: Any) -> Floats:
        """The program's constants for each species pair. They are zero where it is not `needed`, so it never acts."""
        from tisim.formulas.evaluate import on_host

        shape = (len(system.labels),) * 2
        constants = [np.where(needed, np.broadcast_to(on_host(c, values), shape), 0) for c in program.constants]
        for constant, matrix in zip(program.constants, constants, strict=True):
            if not constant.is_Symbol and not np.isfinite(matrix).all():
                pair = tuple(system.labels[k] for k in np.argwhere(~np.isfinite(matrix))[0])
                raise InputError(f"{self!r} is not finite with the parameters of the species pair {pair}")
        return np.stack(constants, axis=-1).ravel()

    def _differs_by_species(self, system: System, *others: object) -> bool:
        given = (*self.parameters.values(), *others)
        return len(system.labels) > 1 and any(isinstance(values, Mapping) for values in given)
