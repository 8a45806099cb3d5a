"""Feeds CHARMM's parameter, topology and stream files to OpenMM, whose own reading depends on their names and order."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.text import Line

# CHARMM reads only the first four letters of a keyword.
_HEADINGS = ("BOND", "ANGL", "THET", "DIHE", "PHI", "IMPR", "IMPH", "CMAP", "NONB", "NBON", "NBFI")
_RESIDUES, _COMMANDS = {"RESI", "PRES"}, {"READ", "STRE", "OPEN"}


def parameter_set(app: Any, paths: Sequence[Path]) -> Any:
    """A later file overrides an earlier one. All types come first, or OpenMM would drop their NBFIX entries."""
    parameters, files = app.CharmmParameterSet(), [(path, *_contents(path)) for path in paths]
    for path, masses, _ in files:
        _feed(parameters.readTopologyFile, path, masses)
    for path, _, cards in files:
        for card in cards:
            _feed(parameters.readParameterFile, path, card)
    return parameters


def _keyword(line: str) -> str:
    return line.split(maxsplit=1)[0][:4].upper()


def _contents(path: Path) -> tuple[list[Line], list[list[Line]]]:
    """The MASS lines, and each card of parameters without them."""
    with text.opened(path) as file:
        lines = [(number, data) for number, line in enumerate(file, 1) if (data := line.partition("!")[0].strip())]
    masses = [line for line in lines if _keyword(line[1]) == "MASS"]
    others = [line for line in lines if _keyword(line[1]) != "MASS"]
    keywords = {_keyword(line) for _, line in others}
    if not masses and keywords.isdisjoint((*_HEADINGS, *_RESIDUES, *_COMMANDS)):
        raise InputError(f"{path} holds none of CHARMM's parameters; if it lists files, give those as parameters=")
    if keywords & _COMMANDS:
        return masses, _streamed_cards(path, others)
    return masses, [] if keywords & _RESIDUES else [others]


def _streamed_cards(path: Path, lines: list[Line]) -> list[list[Line]]:
    cards: list[list[Line]] = []
    card: list[Line] = []  # lines outside a card of parameters go to one that is not kept
    for number, line in lines:
        command, *words = map(_keyword, line.split())
        if command in ("STRE", "OPEN") or (command == "READ" and {"NAME", "UNIT"} & set(words)):
            cause = f"tisim does not follow {text.quoted(line)}; give the files themselves as parameters="
            raise text.fault(path, number, cause)
        if command in ("READ", "END"):
            card = []
            cards += [card] * (command == "READ" and words[:1] == ["PARA"])
        else:
            card.append((number, line))
    return cards


def _feed(read: Any, path: Path, lines: list[Line]) -> None:
    reached: int | None = None

    def counted() -> Iterator[str]:
        nonlocal reached
        for number, line in lines:
            reached = number
            yield line
        reached = None

    try:
        read(counted())
    except Exception as error:  # its readers raise whatever a wrong file leads to
        advice = "; give the file with its MASS line too, such as an .rtf" * ("not present" in str(error))
        with text.blamed_on(path, reached):
            raise InputError(f"OpenMM cannot read it ({error}){advice}") from error
