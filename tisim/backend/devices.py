"""Which devices this machine has, and which of them a request means."""

import functools
import json
import os
import platform
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tisim.errors import BackendError

ARCHS = ("cuda", "vulkan", "metal", "cpu")  # in the order that "auto" prefers
DOUBLE_ARCHS = ("cuda", "cpu")


@dataclass(frozen=True)
class Device:
    arch: str
    index: int
    name: str
    software: bool = False  # a Vulkan driver that runs on the CPU, slower than the CPU backend
    memory: int = 0  # in bytes; none means that it shares the host's


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def devices_of(arch: str) -> tuple[Device, ...]:
    if arch == "cpu":
        return (Device(arch, 0, f"{platform.machine()} processor"),)
    if arch == "metal":
        return (Device(arch, 0, "Apple GPU"),) if platform.system() == "Darwin" else ()
    script = Path(__file__).with_name("probe.py")
    probe = subprocess.run([sys.executable, "-I", "-S", script, arch], capture_output=True, text=True, check=False)
    found = json.loads(probe.stdout.splitlines()[-1]) if probe.returncode == 0 else []
    devices = [Device(arch, index, *facts) for index, facts in enumerate(found)]
    return tuple(sorted(devices, key=lambda device: device.software))


def choose_device(arch: str, precision: str, index: int, later: int = 0) -> Device:
    """`index` counts the devices of one backend, hardware first. `later` goes so many on from there, and round."""
    if arch == "auto":
        able = DOUBLE_ARCHS if precision == "double" else ARCHS
        arch = next(name for name in able if any(not device.software for device in devices_of(name)))
        candidates = [device for device in devices_of(arch) if not device.software]
    else:
        candidates = list(devices_of(arch))
    if not candidates:
        raise BackendError(
            f"no {arch} device was found. Check its driver, or use arch='auto' or 'cpu'; `tisim info` lists the devices"
        )
    if index >= len(candidates):
        listed = ", ".join(f"{number}: {device.name}" for number, device in enumerate(candidates))
        raise BackendError(f"there is no {arch} device {index}; the choices are {listed}")
    alike = [device for device in candidates if device.software == candidates[index].software]
    return alike[(alike.index(candidates[index]) + later) % len(alike)]
