"""The expressions and parameters of OpenMM's custom forces."""

import keyword
import re
from collections.abc import Mapping

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.molecular import openmm_xml
from tisim.formats.molecular.openmm_xml import Record

# Numbers come first, so that the e of 1e-5 is no name; and a name before a bracket is a function.
_TOKEN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|(?P<name>[A-Za-z_]\w*)(?P<call>\()?")
_TAKEN = ("r", "r1", "r2", "r3", "theta", "theta1", "theta2", "phi", "pi", "atoms", "expression", "name", "self", "cls")
_LONGEST = 2000


def normalised(expression: str) -> str:
    return "".join(expression.split()).strip(";")


def parameters_of(force: Record, section: str, rows: list[Record]) -> dict[str, Floats]:
    """By name, since their order differs from one source to the next."""
    names = [parameter.text("name") for parameter in force.rows(section)]
    return dict(zip(names, openmm_xml.numbers(rows, *openmm_xml.numbered("param", len(names))).T, strict=True))


def globals_of(force: Record) -> dict[str, float]:
    force.rows("EnergyParameterDerivatives", required=False)  # they are only reported, and move nothing
    return {one.text("name"): one.number("default") for one in force.rows("GlobalParameters", required=False)}


def inlined(expression: str, variables: Mapping[str, str], parameters: list[str]) -> tuple[str, dict[str, str]]:
    """One formula, with the definitions after each `;` written out, and its name for each parameter that it uses.

    `variables` has what takes the place of each of OpenMM's variables.
    """
    energy, *definitions = filter(None, normalised(expression).split(";")) if normalised(expression) else [""]
    meanings = dict(variables)
    renamed: dict[str, str] = {}
    for name in parameters:
        renamed[name] = meanings[name] = _free_name(name, [*parameters, *renamed.values()])

    def meaning(token: re.Match[str]) -> str:
        if not token["name"] or token["call"]:
            return token[0]
        if token["name"] not in meanings:
            raise InputError(f"{text.quoted(expression)} uses {token['name']}, which is not defined")
        return meanings[token["name"]]

    def written_out(formula: str) -> str:
        if len(whole := _TOKEN.sub(meaning, formula)) > _LONGEST:
            raise InputError(f"{text.quoted(expression)} has over {_LONGEST} characters once it is written out")
        return f"({whole})"

    for definition in reversed(definitions):  # each may use those after it
        name, equals, formula = definition.partition("=")
        if not equals or not name.isidentifier():
            raise InputError(f"{text.quoted(definition)} follows a ';' but defines no name")
        meanings[name] = written_out(formula)
    whole = written_out(energy)
    used = {token["name"] for token in _TOKEN.finditer(whole) if not token["call"]}
    return whole, {name: ours for name, ours in renamed.items() if ours in used}


def _free_name(name: str, others: list[str]) -> str:
    """A parameter may be called lambda, which a formula cannot hold."""
    if name not in _TAKEN and not keyword.iskeyword(name) and not name.startswith("_"):
        return name
    free = f"p{name}" if name.startswith("_") else f"{name}_"
    while free in others:
        free += "_"
    return free
