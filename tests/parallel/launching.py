"""Starts ranks on this machine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
_LONGEST_SECONDS = 900  # so that a hang fails


def started(ranks, *arguments, folder=ROOT):
    """Python with these arguments, on so many ranks."""
    pytest.importorskip("mpi4py")
    launcher = shutil.which("mpirun", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    path = os.pathsep.join([str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])])
    return subprocess.Popen(
        [launcher, "-n", str(ranks), sys.executable, *map(str, arguments)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": path, "MPIEXEC_TIMEOUT": str(_LONGEST_SECONDS), "OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def ended(process):
    """Its status, and all that it printed."""
    try:
        printed = process.communicate(timeout=_LONGEST_SECONDS + 10)[0]
    finally:
        process.terminate()
    return process.returncode, printed


def printed_by(process):
    status, printed = ended(process)
    assert status == 0, printed
    return printed
