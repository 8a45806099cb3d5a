"""The `tisim` command."""

import argparse
import sys
import warnings
from collections.abc import Sequence

import tisim
from tisim.cli import bench, info, run


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="tisim", description="Molecular and spin-lattice dynamics on any device.")
    parser.add_argument("--version", action="version", version=f"tisim {tisim.__version__}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for name, module in (("run", run), ("info", info), ("bench", bench)):
        command = commands.add_parser(name, help=(module.__doc__ or "").split("\n")[0], description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(command=module.main)
    options = parser.parse_args(arguments)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f"tisim: warning: {message}", file=sys.stderr)
        try:
            options.command(options)
        except (tisim.TisimError, OSError) as error:
            print(f"tisim: error: {error}", file=sys.stderr)
            return 1
        except KeyboardInterrupt:
            print("tisim: interrupted", file=sys.stderr)
            return 130
    return 0
