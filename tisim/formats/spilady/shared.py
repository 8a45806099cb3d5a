"""What SPILADY's restart and V_Sim files share: their units, their box, and their spins."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.sheet import joined
from tisim.formats.text import Row
from tisim.system import System, arguments
from tisim.system.arguments import Periodic
from tisim.system.elements import standard_mass, with_symbol_case
from tisim.units import EV_PER_U_A2_PS2, G_FACTOR

SECONDS_PER_PS = 1e-12
MOMENTUM_UNIT = EV_PER_U_A2_PS2 * SECONDS_PER_PS  # eV s/Å in one u Å/ps
MODES = ("MD", "SDH", "SDHL", "SLDH", "SLDHL")


@dataclass(frozen=True)
class Options:
    """What the files do not say, as in `read_spilady`."""

    mass: float | None = None
    magmom: bool | None = None
    periodic: Periodic | None = None


def has_momenta(mode: str) -> bool:
    return not mode.startswith("SD")


def has_spins(mode: str) -> bool:
    return mode != "MD"


def moment_per_spin(magmom: bool | None) -> float:
    return 1.0 if magmom else -G_FACTOR


def box_of(path: Path, rows: list[Row]) -> Floats:
    if len(rows) < 2:
        raise InputError(f"{path} ends before its box")
    xx, yx, yy = text.reals(path, rows[0], "the box's xx, yx and yy", 3)
    zx, zy, zz = text.reals(path, rows[1], "the box's zx, zy and zz", 3)
    return np.array([[xx, 0, 0], [yx, yy, 0], [zx, zy, zz]])


def box_lines(box: Floats) -> str:
    numbers = box[np.tril_indices(3)]
    return f"{joined(numbers[:3])}\n{joined(numbers[3:])}\n"


def system_of(
    path: Path, names: list[str], positions: Floats, box: Floats, momenta: Floats | None, options: Options
) -> System:
    labels = {name: with_symbol_case(name) for name in set(names)}
    with text.blamed_on(path), np.errstate(over="ignore"):
        for label in map(arguments.label, labels.values()):
            if options.mass is None and standard_mass(label) is None:
                raise InputError(f"{text.quoted(label)} names no element; use read_spilady(path, mass=...)")
        periodic = True if options.periodic is None else options.periodic
        system = System([labels[name] for name in names], positions, box, periodic, masses=options.mass)
        if momenta is None:
            return system
        return system.replace(velocities=momenta / (MOMENTUM_UNIT * system.masses[:, None]))
