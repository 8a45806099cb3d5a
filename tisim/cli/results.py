"""A command's folder of results, and the record in it of how they were made."""

import argparse
import contextlib
import datetime
import hashlib
import itertools
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import tisim as ts
from tisim.cli import inputs
from tisim.formats import saving
from tisim.parallel.launch import world

RECORD, TRACE = "run.json", "trace.json"


def add_result_options(parser: argparse.ArgumentParser, default_folder: str) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help=f"default: {default_folder}, numbered if that exists")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier run's files in DIR")
    parser.add_argument("--profile", action="store_true", help=f"time each kernel family, and write DIR/{TRACE}")


def new_folder(options: argparse.Namespace, default: str, files: Sequence[str]) -> Path:
    """It is not made yet, so that a refused command leaves nothing."""
    if options.out is None:
        names = itertools.chain([default], (f"{default}-{number}" for number in itertools.count(2)))
        return next(path for path in map(Path, names) if options.overwrite or not path.exists())
    folder: Path = options.out
    if not (nearest := next(path for path in (folder, *folder.absolute().parents) if path.exists())).is_dir():
        raise ts.InputError(f"--out must name a folder, and {nearest} is a file")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise ts.InputError(f"cannot write in {nearest}; choose another --out")
    for name in (*files, RECORD, *[TRACE] * options.profile):
        if (folder / name).exists() and not options.overwrite:
            raise ts.InputError(f"{folder / name} exists; choose another --out, or pass --overwrite")
    return folder


def clear(folder: Path, files: Sequence[str]) -> None:
    """Makes the folder. What --overwrite gave up must never be taken for this run's, however early it ends."""

    def make() -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name in files:
            (folder / name).unlink(missing_ok=True)

    world().on_first(f"making {folder}", make)


def fingerprint(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def start_of(options: argparse.Namespace, backend: ts.Backend) -> dict[str, Any]:
    return {
        "command": options.command_line,
        "version": ts.__version__,
        "device": str(backend),
        "ranks": world().size,
        "started": datetime.datetime.now().astimezone().isoformat(timespec="seconds"),
    }


def record_of(options: argparse.Namespace, backend: ts.Backend, sim: ts.Simulation) -> dict[str, Any]:
    paths, molecular = inputs.input_files(options), inputs.are_molecular(options)
    files = {name: {"path": str(path.resolve()), "sha256": fingerprint(path)} for name, path in paths.items()}
    model = " + ".join(sim.model.names) if molecular else repr(sim.model)  # a force field's arguments are long arrays
    atoms = len(sim.snapshot())
    return start_of(options, backend) | {"inputs": files, "atoms": atoms, "model": model, "molecular": molecular}


def write_record(folder: Path, record: dict[str, Any]) -> None:
    saving.save(folder / RECORD, [json.dumps(record, indent=2).encode(), b"\n"], overwrite=True)


@contextlib.contextmanager
def profiled(options: argparse.Namespace, folder: Path) -> Iterator[None]:
    if not options.profile:
        yield
        return
    with ts.Profile() as profile:
        yield
    profile.save(folder / TRACE, overwrite=True)
    print(f"{profile}\nwrote {folder / TRACE}, which Perfetto opens")
