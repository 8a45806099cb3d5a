"""The public names, arguments and flags. Programs rely on them, so the stored list may grow but never lose.

`python -m tests.test_interface` stores it anew.
"""

import argparse
import inspect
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


def interface():
    for module in (ts, ts.analysis, ts.parallel, tisim.ase):
        for name in module.__all__:
            thing = getattr(module, name)
            yield described(f"{module.__name__}.{name}", thing)
            for member in own_members(thing) if inspect.isclass(thing) else ():
                yield described(f"{module.__name__}.{name}.{member}", getattr(thing, member, None))
    for name, command in _COMMANDS.items():
        command.add_arguments(parser := argparse.ArgumentParser(add_help=False))
        yield " ".join(["tisim", name, *(flag for action in parser._actions for flag in action.option_strings)])


@pytest.mark.quick
def test_the_interface_is_the_stored_one():
    assert list(interface()) == STORED.read_text().splitlines()


if __name__ == "__main__":
    STORED.write_text("".join(f"{line}\n" for line in interface()))
