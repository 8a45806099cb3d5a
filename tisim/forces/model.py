"""Terms, and the model that is their sum."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from tisim.errors import InputError
from tisim.fields.arrays import Parameter
from tisim.kernels.report import MOST_TERMS
from tisim.kernels.scope import Formula
from tisim.system import System


@dataclass(frozen=True)
class Prepared:
    """A term made ready for one system. `parameters` are in the order in which its formula reads them."""

    formula: Formula
    parameters: Sequence[Parameter]
    cutoff: float = 0.0
    skin: float = 0.0  # the list's margin that suits it, in Å
    by_species: bool = False


class Term(ABC):
    """One part of the potential energy. Add terms with `+`."""

    name: ClassVar[str]
    magnetic: ClassVar[bool] = False

    @abstractmethod
    def _prepare(self, system: System) -> Prepared:
        """Raises InputError if the term has no parameters for this system."""

    def __add__(self, other: "Term | Model") -> "Model":
        return Model(self, other)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"{type(self).__name__} cannot be changed; make a new one, and assign it to sim.model")

    def _keep(self, **attributes: Any) -> None:
        vars(self).update(attributes)


class Model:
    """A sum of terms, as `+` makes it."""

    def __init__(self, *parts: "Term | Model") -> None:
        for part in parts:
            if not isinstance(part, Term | Model):
                raise InputError(f"a model is made of terms such as EAM.from_file(path), not of {part!r}")
        self._terms: tuple[Term, ...] = tuple(
            term for part in parts for term in (part if isinstance(part, Model) else [part])
        )
        if not 1 <= len(self._terms) <= MOST_TERMS:
            raise InputError(f"a model has 1 to {MOST_TERMS} terms, not {len(self._terms)}")
        if sum(term.name == "eam" for term in self._terms) > 1:
            raise InputError("a model can have only one EAM term; for several elements use an eam.alloy or eam.fs file")

    def __add__(self, other: "Term | Model") -> "Model":
        return Model(self, other)

    def __iter__(self) -> Iterator[Term]:
        return iter(self._terms)

    def __repr__(self) -> str:
        return " + ".join(map(repr, self))

    @property
    def names(self) -> tuple[str, ...]:
        """The keys of `state.energies`. A second term of a kind is numbered, as in "zeeman_2"."""
        seen: Counter[str] = Counter()
        names = []
        for term in self:
            seen[term.name] += 1
            names.append(term.name if seen[term.name] == 1 else f"{term.name}_{seen[term.name]}")
        return tuple(names)

    @property
    def magnetic(self) -> bool:
        return any(term.magnetic for term in self)


def prepare(model: Model, system: System) -> list[Prepared]:
    return [term._prepare(system) for term in model]
