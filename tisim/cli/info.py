"""Show the devices that were found, and which one is the default."""

import argparse
import platform

import tisim
from tisim.backend.devices import ARCHS, DOUBLE_ARCHS, choose_device, devices_of, usable_cores
from tisim.backend.language import ti


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def main(options: argparse.Namespace) -> None:
    print(f"tisim {tisim.__version__}, Taichi {'.'.join(map(str, ti.__version__))}, Python {platform.python_version()}")
    default = choose_device("auto", "mixed", 0)
    for arch in ARCHS:
        if not devices_of(arch):
            print(f"{arch:7} none found")
        for number, device in enumerate(devices_of(arch)):
            notes = [f"{usable_cores()} cores"] if arch == "cpu" else []
            notes.append("mixed and double precision" if arch in DOUBLE_ARCHS else "mixed precision")
            notes += ["software, never chosen by auto"] * device.software + ["the default"] * (device == default)
            print(f"{arch:7} {number}: {device.name}; {'; '.join(notes)}")
