"""Check that a device gives the right numbers.

It runs small scenarios, and compares energies, forces, fields and motion with results from a CPU in double precision.
Most of the time goes into compiling.
"""

import argparse

from tisim import checks
from tisim.cli.device_options import add_device_options, start_backend
from tisim.errors import TisimError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    chosen = parser.add_mutually_exclusive_group()
    chosen.add_argument("--all", action="store_true", help="every term, bath and minimiser; default: four scenarios")
    chosen.add_argument("--only", nargs="+", metavar="NAME", help="these scenarios")
    add_device_options(parser)


def main(options: argparse.Namespace) -> None:
    from tisim.scenarios.results import TOLERANCES, largest_error, results_of, stored_results
    from tisim.scenarios.suite import QUICK, SCENARIOS

    names = [checks.one_of("--only", name, SCENARIOS) for name in options.only or (SCENARIOS if options.all else QUICK)]
    backend, stored, failed = start_backend(options), stored_results(), []
    tolerance = TOLERANCES[backend.precision]
    print(f"{backend}; errors are relative, and may reach {tolerance:g}", flush=True)
    for name in names:
        try:
            error, quantity = largest_error(results_of(SCENARIOS[name]()), stored[name])
            passed, detail = error <= tolerance, f"{error:.1e} in {quantity}"
        except TisimError as cause:
            passed, detail = False, str(cause)
        print(f"{'ok' if passed else 'FAILED':8}{name:42}{detail}", flush=True)
        failed += [name] * (not passed)
    if failed:
        raise TisimError(f"{len(failed)} of {len(names)} scenarios failed on {backend}: {'; '.join(failed)}")
    print(f"{len(names)} of {len(names)} passed")
