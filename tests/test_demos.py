"""Runs each demo as a user would, with no display: `make test-demos`."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tisim as ts
from tests.view.pixels import drawn

DEMOS = [path for path in sorted((Path(__file__).parents[1] / "demos").glob("*.py")) if path.stem != "common"]

pytestmark = [
    pytest.mark.full,
    pytest.mark.portable,
    pytest.mark.parametrize("demo", DEMOS, ids=lambda path: path.stem),
]


def test_it_writes_its_frames(demo, backend, tmp_path):
    if backend.precision == "double" or "llvmpipe" in backend.name:
        pytest.skip("the demos run in mixed precision, and software Vulkan is too slow for them")
    command = [sys.executable, demo, "--arch", backend.arch, "--headless", "--frames", "6", "--out", tmp_path / "out"]
    no_display = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    # Taichi warns if another process holds the lock of its cache, as a second pytest does when it ends.
    own_cache = {"TI_OFFLINE_CACHE_FILE_PATH": str(tmp_path / "cache")}
    done = subprocess.run(command, env=no_display | own_cache, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    paths = sorted((tmp_path / "out").iterdir())
    assert [path.name for path in paths] == [f"frame_{number:05}.png" for number in range(6)]
    first, last = (np.array(Image.open(paths[place]))[:, :820] for place in (0, -1))
    assert drawn(last).mean() > 0.005
    assert (first != last).any(axis=2).mean() > 0.001


def test_it_uses_only_the_public_interface(demo):
    for node in ast.walk(ast.parse(demo.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")
            assert ast.unparse(node.value) != "ts" or node.attr in ts.__all__
        assert not (isinstance(node, ast.ImportFrom) and node.module.startswith("tisim"))
