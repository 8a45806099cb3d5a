"""Stops the set-up, with a way forward, where Taichi has no wheel. It must run on any Python 3."""

import platform
import shutil
import sys

VERSIONS = ("3.13", "3.12", "3.11", "3.10")
PLATFORMS = (("Linux", "x86_64"), ("Darwin", "arm64"), ("Windows", "AMD64"))

version = ".".join(map(str, sys.version_info[:2]))
if (platform.system(), platform.machine()) not in PLATFORMS:
    sys.exit(
        "tisim needs Taichi 1.7.4, which has no wheel for " + platform.system() + " on " + platform.machine() + ".\n"
        "It has them for Linux and Windows on x86-64, and for macOS on Apple silicon. Use such a machine or container."
    )
if version not in VERSIONS or platform.python_implementation() != "CPython":
    found = ["python" + other for other in VERSIONS if shutil.which("python" + other)]
    remedy = "Run" if found else "Install one, with `uv python install 3.13` or your package manager, and run"
    sys.exit(
        "tisim needs CPython 3.10 to 3.13, for which Taichi 1.7.4 has wheels; this is "
        + (platform.python_implementation() + " " + version + ".\n")
        + (remedy + " make again with PYTHON=" + (found or ["python3.13"])[0] + ".")
    )
