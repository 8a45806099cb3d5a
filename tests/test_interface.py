"""The public names, arguments and flags. Programs rely on them, so the stored list may grow but never lose.

`python -m tests.test_interface` stores it anew.
"""

import argparse
import inspect
import typing
from pathlib import Path

import pytest

import tisim as ts
import tisim.ase
from tisim.cli import _COMMANDS

STORED = Path(__file__).parent / "data" / "interface.txt"
MADE_BY_TISIM = (ts.TisimError, ts.Backend, ts.State, ts.Log)


def described(name, thing):
    if not callable(thing) or (inspect.isclass(thing) and issubclass(thing, MADE_BY_TISIM)):
        return name
    signature = inspect.signature(thing)
    bare = [
        one.replace(annotation=one.empty, default=one.empty if one.default is one.empty else ...)
        for one in signature.parameters.values()
        if one.name != "self"
    ]
    return name + str(inspect.Signature(bare)).replace("Ellipsis", "")


def own_members(kind):
    owners = [base for base in kind.__mro__ if base.__module__.startswith("tisim")]
    return sorted({name for base in owners for name in vars(base) if not name.startswith("_")})


def results_of(thing):
    """The classes of tisim's in what it returns."""
    hints = [getattr(getattr(thing, "fget", thing), "__annotations__", {}).get("return")]
    while hints:
        hints += typing.get_args(hint := hints.pop())
        if inspect.isclass(kind := typing.get_origin(hint) or hint) and kind.__module__.startswith("tisim"):
            yield kind


def interface():
    named, results = set(), set()
    for module in (ts, ts.analysis, ts.parallel, tisim.ase):
        for name in module.__all__:
            parts = {"": (thing := getattr(module, name))}
            if inspect.isclass(thing):
                named.add(thing)
                parts |= {f".{member}": getattr(thing, member, None) for member in own_members(thing)}
            for member, part in parts.items():
                yield described(f"{module.__name__}.{name}{member}", part)
                results.update(results_of(part))
    for kind in sorted(results - named, key=lambda kind: kind.__name__):
        fields = {name for base in kind.__mro__ for name in inspect.get_annotations(base) if not name.startswith("_")}
        for member in sorted(fields.union(own_members(kind))):
            yield described(f"a result's {kind.__name__}.{member}", getattr(kind, member, None))
    for name, command in _COMMANDS.items():
        command.add_arguments(parser := argparse.ArgumentParser(add_help=False))
        yield " ".join(["tisim", name, *(flag for action in parser._actions for flag in action.option_strings)])


@pytest.mark.quick
def test_the_interface_is_the_stored_one():
    assert list(interface()) == STORED.read_text().splitlines()


if __name__ == "__main__":
    STORED.write_text("".join(f"{line}\n" for line in interface()))
