import platform
import runpy
import sys
from pathlib import Path

import pytest

CHECK = str(Path(__file__).parents[1] / "tools" / "check_python.py")

pytestmark = pytest.mark.quick


def test_a_python_without_a_taichi_wheel_is_told_how_to_go_on(monkeypatch):
    runpy.run_path(CHECK)
    monkeypatch.setattr(sys, "version_info", (3, 14, 0))
    with pytest.raises(SystemExit, match=r"(?s)this is CPython 3\.14.*PYTHON=python3\.1"):
        runpy.run_path(CHECK)


def test_so_is_a_platform(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    with pytest.raises(SystemExit, match=r"no wheel for .* on riscv64"):
        runpy.run_path(CHECK)
