"""The `tisim` command."""

import argparse
import contextlib
import io
import re
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import tisim
from tisim.cli import bench, check, info, relax, run, view
from tisim.parallel.launch import world

_COMMANDS = {"run": run, "relax": relax, "view": view, "info": info, "check": check, "bench": bench}
# The remedies in a message, as Python spells them and as the command does.
_FLAGS = {
    r"(species|format|topology|parameters|box)=(?:\[\.\.\.\])?": r"--\1",
    "force_field=": "--force-field",
    "atom_style=": "--atom-style",
    r"precision='(\w+)'": r"--precision \1",
    "max_steps": "--max-steps",
    "overwrite=True": "--overwrite",
    "periodic=False": "--no-periodic",
    r"dt \(it is in ps: write \d \* ts\.fs\)": "--dt",
    "reference=,": "--reference,",
    r"color='(\w+)'": r"--color \1",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        world().say_last(f"tisim: error: {message}; see {self.prog} --help")
        self.exit(2)


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        is_quiet = world().rank > 0
    except tisim.BackendError as error:
        print(_line(f"error: {error}"), file=sys.stderr)
        return 1
    with contextlib.redirect_stdout(io.StringIO()) if is_quiet else contextlib.nullcontext():
        return _status_of(list(sys.argv[1:] if arguments is None else arguments))


def _status_of(arguments: list[str]) -> int:
    parser = _Parser(prog="tisim", description="Molecular and spin-lattice dynamics on any device.")
    parser.add_argument("--version", action="version", version=f"tisim {tisim.__version__}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        command = commands.add_parser(name, help=(module.__doc__ or "").split("\n")[0], description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(command=module.main, command_line=["tisim", *arguments])
    options = parser.parse_args(arguments)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _warn(str(message))
        try:
            options.command(options)
        except (tisim.TisimError, OSError, MemoryError) as error:
            world().say_last(_line(f"error: {str(error) or 'out of memory'}"), error)
            return 1
        except (KeyboardInterrupt, SystemExit) as stop:
            world().say_last(_line("; ".join(filter(None, ["stopped", vars(stop).get("advice")]))))
            return int(getattr(stop, "code", 130))
    return 0


def _warn(message: str) -> None:
    if world().rank == 0:
        print(_line(f"warning: {message}"), file=sys.stderr)


def _line(message: str) -> str:
    for keyword, flag in _FLAGS.items():
        message = re.sub(rf"(?<= ){keyword}(?![^\s,;])", flag, message)
    return " ".join(["tisim:", *message.splitlines()])
