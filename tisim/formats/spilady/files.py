"""`read_spilady` and `write_spilady`, and what `read` and `write` call with their options at the defaults."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import cells, saving, text
from tisim.formats.frames import FoundFrame, Hints
from tisim.formats.sheet import Sheet
from tisim.formats.spilady import v_sim
from tisim.formats.spilady.restart import read_restart, restart_file
from tisim.formats.spilady.shared import MODES, Options, has_momenta, has_spins
from tisim.formats.spilady.v_sim import read_v_sim
from tisim.formats.text import PathLike
from tisim.system import System

_SAME_LENGTH = 1e-4  # relative; single precision lets fixed lengths stray a little


def read_spilady(path: PathLike, *, mass: float | None = None, magmom: bool | None = None) -> System:
    """Reads a restart file, or a V_Sim file if the name ends in .ascii, with the .spin file beside it if there is one.

    Args:
        mass: SPILADY's `atmass`, in u, which turns momenta into velocities. The default is the element's.
        magmom: whether the file holds moments M, as a build with `magmom` writes, and not spins S = −M/g. By default
            a restart file's own fields tell, where they can, and otherwise SPILADY's files hold S.
    """
    path = text.as_path(path)
    options = Options(
        None if mass is None else checks.positive("mass", mass),
        checks.optional_flag("magmom", magmom),
    )
    return (read_v_sim if is_v_sim(path) else read_restart)(path, options).system


def write_spilady(
    path: PathLike,
    system: System,
    *,
    mode: str | None = None,
    magmom: bool = False,
    time: float = 0.0,
    forces: ArrayLike | None = None,
    overwrite: bool = False,
) -> None:
    """Writes a restart file, or if the name ends in .ascii a V_Sim file, and for spins a .spin file beside it.

    Atoms are wrapped into the box, and the whole system is turned if its box is not lower triangular.

    Args:
        mode: that of the SPILADY that will read it: "MD", "SDH", "SDHL", "SLDH" or "SLDHL". The default is MD without
            moments, SLDH if all have one length, and else SLDHL.
        magmom: write moments M, for a build with `magmom`, and not spins S = −M/g.
        time: in ps.
        forces: in eV/Å, for a restart file. SPILADY takes its first half kick with them; the default is zero.
        overwrite: allow replacing files.
    """
    path = text.as_path(path)
    if not isinstance(system, System):
        raise InputError(f"write_spilady takes a System, not a {type(system).__name__}")
    given = None if forces is None else checks.finite_array("forces", forces, (len(system), 3))
    mode = None if mode is None else checks.one_of("mode", mode, MODES)
    magmom, time = checks.flag("magmom", magmom), checks.number("time", time)
    _write(path, is_v_sim(path), system, mode, magmom, time, given, overwrite)


def is_v_sim(path: Path) -> bool:
    return text.plain_name(path).endswith(".ascii")


def restart_frames(path: Path, hints: Hints) -> Iterator[FoundFrame]:
    yield lambda: read_restart(path, Options(periodic=hints.periodic))


def v_sim_frames(path: Path, hints: Hints) -> Iterator[FoundFrame]:
    yield lambda: read_v_sim(path, Options(periodic=hints.periodic))


def write_sheet(path: Path, format: str, sheet: Sheet, *, overwrite: bool) -> None:
    """For `write`, which has chosen the atoms and their columns."""
    if unknown := [name for name in sheet.columns if name not in ("velocities", "moments", "forces")]:
        text.warn(path, f"the format has no place for {', '.join(unknown)}")
    system = sheet.system.replace(velocities=sheet.columns.get("velocities"), moments=sheet.columns.get("moments"))
    system = system.replace(charges=None, molecules=None)
    _write(path, format == "v_sim", system, None, False, 0.0, sheet.columns.get("forces"), overwrite)


def _write(
    path: Path,
    as_v_sim: bool,
    system: System,
    mode: str | None,
    magmom: bool,
    time: float,
    forces: Floats | None,
    overwrite: bool,
) -> None:
    if system.box is None:
        raise InputError(f"cannot write {path}: the format needs a box; give one with system.replace(box=...)")
    mode = mode or _mode_of(system)
    if forces is not None and (as_v_sim or not has_momenta(mode)):
        raise InputError(f"cannot write {path}: only a restart file of moving atoms holds forces")
    if has_spins(mode) and not system.moments.any():
        raise InputError(f"cannot write {path} as {mode}: the system has no moments")
    _warn_of_losses(path, system, mode)
    upright, rotation = _upright(system, system.box)
    if not as_v_sim:
        turned = None if forces is None else forces @ rotation
        saving.save(path, restart_file(upright, mode, time, magmom, turned), overwrite=overwrite)
        return
    # Both names are checked first, since spins from one system beside the atoms of another would be read as a pair.
    path, spins = (saving.new_path(one, overwrite=overwrite) for one in (path, v_sim.spin_path(path)))
    saving.save(path, v_sim.atom_file(upright, mode, time), overwrite=overwrite)
    if has_spins(mode):
        saving.save(spins, v_sim.spin_file(upright, magmom), overwrite=overwrite)
    else:
        spins.unlink(missing_ok=True)


def _mode_of(system: System) -> str:
    lengths = np.linalg.norm(system.moments, axis=1)
    if not lengths.any():
        return "MD"
    return "SLDH" if np.ptp(lengths) <= _SAME_LENGTH * lengths.max() else "SLDHL"


def _warn_of_losses(path: Path, system: System, mode: str) -> None:
    lost = [name for name in ("charges", "molecules", "bonds") if getattr(system, name).any()]
    lost += ["velocities"] * bool(system.velocities.any() and not has_momenta(mode))
    lost += ["moments"] * bool(system.moments.any() and not has_spins(mode))
    lost += ["open axes"] * (not all(system.periodic))
    lost += ["the masses of single atoms"] * any(
        np.ptp(system.masses[system.types == k]) for k in np.unique(system.types)
    )
    if lost:
        text.warn(path, f"SPILADY's {mode} has no place for {', '.join(lost)}")


def _upright(system: System, box: Floats) -> tuple[System, Floats]:
    """Wrapped, in a lower-triangular box with a positive diagonal; and the rotation that leads there."""
    edges, rotation = cells.upright(box)
    turned = {name: getattr(system, name) @ rotation for name in ("positions", "velocities", "moments")}
    return system.replace(box=edges, **turned).wrap(), rotation
