"""Terms, and the model that is their sum."""

import copy
import functools
import inspect
import reprlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.fields.arrays import Parameter, Placed
from tisim.fields.mesh import Mesh
from tisim.kernels.report import MOST_TERMS
from tisim.kernels.scope import Formula
from tisim.schedules import Scaled
from tisim.system import Selection, System

Kind = TypeVar("Kind", bound="Part")

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 120


@dataclass(frozen=True)
class Target:
    """What a term is prepared for. `members` gives the mask of a selection.

    Only the species pairs that are `needed` must have parameters, and only those interact. Atoms of one of the
    `kinds` have the same type in every term. `takes_out` says of pairs of atoms whether Exclusions remove them, for a
    term that finds its pairs without the lists.
    """

    system: System
    members: Callable[[Selection], NDArray[np.bool_]]
    needed: bool | NDArray[np.bool_] = True
    kinds: NDArray[np.int64] | None = None
    takes_out: Callable[[NDArray[Any], NDArray[Any]], NDArray[np.bool_]] | None = None


@dataclass(frozen=True)
class Prepared:
    """A term made ready for one system. `parameters` are in the order in which its formula reads them."""

    formula: Formula
    parameters: Sequence[Parameter | Scaled | Placed]
    cutoffs: float | Floats = 0.0  # one, or for each species pair
    skin: float = 0.0  # the list's margin that suits it, in Å
    by_species: bool = False
    has_tail: bool = False
    length_offset: float = 0.0  # how much of |m_i| |m_j| its couplings take off m_i · m_j
    inner_skin: float = 0.0  # if its rows are to be pruned from outer ones
    reads_classes: bool = False  # whether it treats 1-4 pairs otherwise by itself
    mesh: Mesh | None = None


def _copied(value: Any) -> Any:
    return copy.copy(value) if isinstance(value, dict | list | np.ndarray) else value


class Part:
    """Whatever can be added into a model with `+`. It cannot be changed, but `replace` makes a changed copy."""

    # The call that makes it again, which serves `replace`, pickling and checkpoints.
    _given: tuple[tuple[Any, ...], dict[str, Any]]
    _maker = ""  # the constructor, or one of `_makers`
    _makers: ClassVar[tuple[str, ...]] = ()
    _names_atoms = False  # by index, so that none can be deleted

    def __new__(cls: type[Kind], *arguments: Any, **keywords: Any) -> Kind:
        part = super().__new__(cls)
        part._keep(_given=(tuple(map(_copied, arguments)), {name: _copied(value) for name, value in keywords.items()}))
        return part

    @classmethod
    def _blank(cls: type[Kind], maker: str, /, *arguments: Any, **keywords: Any) -> Kind:
        """For a class method that makes a part without the constructor."""
        part = cls.__new__(cls, *arguments, **keywords)
        part._keep(_maker=maker)
        return part

    @classmethod
    def _factory(cls, maker: str) -> Callable[..., Any]:
        return getattr(cls, checks.one_of("a term's maker", maker, cls._makers)) if maker else cls

    def replace(self: Kind, **changes: Any) -> Kind:
        """A copy with other values for some of its arguments."""
        if self._maker.startswith("_"):
            raise InputError(f"{self!r} has no arguments to replace; make a new one")
        (arguments, keywords), factory = self._given, self._factory(self._maker)
        names = list(inspect.signature(factory if self._maker else type(self).__init__).parameters)[not self._maker :]
        changed: Kind = factory(**(dict(zip(names, arguments, strict=False)) | keywords | changes))
        return changed

    def __reduce__(self) -> Any:
        arguments, keywords = self._given
        return functools.partial(self._factory(self._maker), **keywords), arguments

    def __repr__(self) -> str:
        arguments, keywords = self._given
        shown = [*map(_brief.repr, arguments), *(f"{name}={_brief.repr(value)}" for name, value in keywords.items())]
        return f"{type(self).__name__}{'.' * bool(self._maker)}{self._maker}({', '.join(shown)})"

    def __add__(self, other: "Part | Model") -> "Model":
        return Model(self, other)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(
            f"{type(self).__name__} cannot be changed; assign a new one to sim.model, as from replace()"
        )

    def _keep(self, **attributes: Any) -> None:
        vars(self).update(attributes)


class Term(Part, ABC):
    """One part of the potential energy."""

    name: str
    magnetic: ClassVar[bool] = False
    _has_group = False  # whether it acts on its `group`
    _is_external = False  # whether it can change the total momentum
    _does_work = False  # whether it can change the total energy
    _has_slow_part = False  # for r-RESPA
    _has_energy: ClassVar[bool] = True
    _needs_fixed_lengths = False  # of the moments
    _advice: ClassVar[str] = "remove overlapping atoms and check the units of the positions and the potential"

    @property
    def _holds_length(self) -> bool:
        """Whether its energy is curved along a moment, as it must be if lengths are to vary."""
        return False

    @property
    def _kinds(self) -> NDArray[np.int64] | None:
        """Each atom's type, if it has types of its own."""
        return None

    @abstractmethod
    def _prepare(self, target: Target) -> Prepared:
        """Raises InputError if the term has no parameters for this system."""


class Model:
    """A sum of terms, exclusions, constraints and virtual sites, as `+` makes it."""

    def __init__(self, *parts: "Part | Model") -> None:
        for part in parts:
            if not isinstance(part, Part | Model):
                raise InputError(f"a model is made of terms such as EAM.from_file(path), not of {part!r}")
        self._parts: tuple[Part, ...] = tuple(
            one for part in parts for one in (part if isinstance(part, Model) else [part])
        )
        if len(self.terms) > MOST_TERMS:
            raise InputError(f"a model can have {MOST_TERMS} terms, not {len(self.terms)}")
        if sum(term.name == "eam" for term in self.terms) > 1:
            raise InputError("a model can have only one EAM term; for several elements use an eam.alloy or eam.fs file")
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise InputError(f"two terms would be called {repeated[0]!r} in state.energies; give one another name=")

    def __add__(self, other: "Part | Model") -> "Model":
        return Model(self, other)

    def __sub__(self, other: "Part | str") -> "Model":
        """Without a part, given as itself or by its name in `state.energies`."""
        if not isinstance(other, str) and other not in self._parts:
            raise InputError(f"{other!r} is not one of the parts of {self!r}")
        place = self._place_of(other) if isinstance(other, str) else self._parts.index(other)
        return Model(*self._parts[:place], *self._parts[place + 1 :])

    def __getitem__(self, name: str) -> Term:
        """A term, by its name in `state.energies`."""
        return cast(Term, self._parts[self._place_of(name)])

    def replace(self, name: str, **changes: Any) -> "Model":
        """With other values for some arguments of one term, as in `model.replace("lennard_jones", cutoff=3)`."""
        place = self._place_of(name)
        return Model(*self._parts[:place], self[name].replace(**changes), *self._parts[place + 1 :])

    def __iter__(self) -> Iterator[Part]:
        return iter(self._parts)

    def __repr__(self) -> str:
        return " + ".join(map(repr, self))

    @property
    def terms(self) -> tuple[Term, ...]:
        return tuple(part for part in self if isinstance(part, Term))

    @property
    def names(self) -> tuple[str, ...]:
        """The keys of `state.energies`. A second term of a kind is numbered, as in "zeeman_2"."""
        seen: Counter[str] = Counter()
        names = []
        for term in self.terms:
            seen[term.name] += 1
            names.append(term.name if seen[term.name] == 1 else f"{term.name}_{seen[term.name]}")
        return tuple(names)

    @property
    def magnetic(self) -> bool:
        return any(term.magnetic for term in self.terms)

    def _place_of(self, name: str) -> int:
        """Among the parts. One term may be there twice, under two names."""
        places = [place for place, part in enumerate(self) if isinstance(part, Term)]
        return places[self.names.index(checks.one_of("the name of a term", name, self.names))]
