"""SPILADY's restart files, `con-NAME_nnnn.dat`."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.frames import Frame
from tisim.formats.sheet import text_rows
from tisim.formats.spilady import shared
from tisim.formats.spilady.shared import MODES, MOMENTUM_UNIT, SECONDS_PER_PS, Options
from tisim.system import System, arguments
from tisim.units import EV_PER_U_A2_PS2

_CLEARLY = 0.5  # the cosine between all spins and their fields


def column_names(mode: str) -> list[str]:
    """Those after the index and the element."""
    names = "x y z"
    if shared.has_momenta(mode):
        names += " px py pz fx fy fz stress_xx stress_yy stress_zz stress_xy stress_yz stress_zx rho ke pe"
    if shared.has_spins(mode):
        names += " sx sy sz s Hx Hy Hz" + " Lx Ly Lz" * mode.endswith("L") + " me me0"
    return [*names.split(), "volume"]


def read_restart(path: Path, options: Options) -> Frame:
    with text.opened(path) as file:
        lines = file.readlines()
    head = list(itertools.islice(text.Passage(path, 1, lines).rows(), 3))
    if not head:
        raise InputError(f"{path} is empty: it holds no atoms")
    line, words = head[0]
    with text.blamed_on(path, line):
        if len(words) != 3 or (mode := words[2].upper()) not in MODES:
            raise InputError(f"expected the number of atoms, the time and one of {', '.join(MODES)}")
        count = arguments.atom_count(text.integer(words[0], "the number of atoms"))
        time = text.real(words[1], "the time") / SECONDS_PER_PS
    box = shared.box_of(path, head[1:])
    body = text.Passage(path, head[2][0] + 1, lines[head[2][0] :])
    table = body.table([("index", int), ("element", str), *((name, float) for name in column_names(mode))])
    if len(table) != count:
        raise text.fault(path, line, f"there should be {count:,} atoms, but the file has {len(table):,}")

    def vectors(prefix: str) -> Floats:
        return text.vectors(table, *(prefix + axis for axis in "xyz"))

    # SPILADY does not read the indices either: the rows' order is the atoms'.
    momenta = vectors("p") if shared.has_momenta(mode) else None
    system = shared.system_of(path, table["element"].tolist(), vectors(""), box, momenta, options)
    if shared.has_spins(mode):
        with text.blamed_on(path), np.errstate(over="ignore", invalid="ignore"):
            magmom = _holds_moments(vectors("s"), vectors("H")) if options.magmom is None else options.magmom
            system = system.replace(moments=vectors("s") * shared.moment_per_spin(magmom))
    return Frame(system, None, time)


def _holds_moments(spins: Floats, fields: Floats) -> bool:
    """At any positive temperature S lies along its field on the whole, and so M lies against it."""
    spins, fields = spins[:, ::2], fields[:, ::2]  # SPILADY writes Hx in the place of Hy
    return bool((spins * fields).sum() < -_CLEARLY * np.linalg.norm(spins) * np.linalg.norm(fields))


def restart_file(system: System, mode: str, time: float, magmom: bool, forces: Floats | None) -> Iterator[bytes]:
    """Zeros stand for what only a model can give."""
    count, spins = len(system), system.moments / shared.moment_per_spin(magmom)
    known: dict[str, NDArray[np.float64]] = {
        "ke": system.masses * (system.velocities**2).sum(axis=1) * EV_PER_U_A2_PS2 / 2,
        "s": np.linalg.norm(spins, axis=1),
        "volume": np.full(count, (system.volume or 0) / count),
    }
    vectors = {"": system.positions, "p": system.velocities * system.masses[:, None] * MOMENTUM_UNIT, "s": spins}
    for prefix, values in (vectors | ({} if forces is None else {"f": forces})).items():
        known |= {prefix + axis: values[:, k] for k, axis in enumerate("xyz")}
    zeros = np.zeros(count, np.int8)
    yield f"{count} {time * SECONDS_PER_PS} {mode}\n{shared.box_lines(np.asarray(system.box))}".encode()
    yield from text_rows([np.arange(count), system.species, *(known.get(name, zeros) for name in column_names(mode))])
