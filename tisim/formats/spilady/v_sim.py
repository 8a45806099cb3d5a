"""V_Sim's `.ascii` files of atoms and `.spin` files of spins, with what SPILADY adds: a count, a time and momenta."""

import dataclasses
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import cells, text
from tisim.formats.frames import Frame
from tisim.formats.sheet import text_rows
from tisim.formats.spilady import shared
from tisim.formats.spilady.shared import MOMENTUM_UNIT, SECONDS_PER_PS, Options
from tisim.system import System

_BOHR = 0.529177210903  # Å
_KEYWORDS = re.compile(r"\s*[#!]\s*keywords?\s*:(.*)", re.IGNORECASE)
_LENGTHS = {"angstroem": 1.0, "angstroemd0": 1.0, "bohr": _BOHR, "bohrd0": _BOHR, "atomic": _BOHR, "atomicd0": _BOHR}
_BOUNDARIES = {"periodic": (True, True, True), "surface": (True, False, True), "freebc": (False, False, False)}


def spin_path(path: Path) -> Path:
    """That of the spins that go with a file of atoms."""
    if text.is_compressed(path):
        return path.with_name(spin_path(path.with_suffix("")).name + path.suffix)
    return path.with_suffix(".SPIN" if path.suffix.isupper() else ".spin")


def read_v_sim(path: Path, options: Options) -> Frame:
    title, keywords, lines = _parts(path)
    head = list(itertools.islice(text.Passage(path, 2, lines).rows(), 3))
    box = shared.box_of(path, head)
    if len(head) < 3:
        raise InputError(f"{path} is empty: it holds no atoms")
    is_spiladys = len(title) == 2 and text.is_integer(title[0]) and text.is_real(title[1])
    momenta = ["px", "py", "pz"] if is_spiladys and len(head[2][1]) > 4 else []
    columns = [*((axis, float) for axis in "xyz"), ("element", str), *((name, float) for name in momenta)]
    table = text.Passage(path, head[2][0], lines[head[2][0] - 2 :]).table(columns)
    with text.blamed_on(path, 1):
        if is_spiladys and len(table) != int(title[0]):
            raise InputError(f"there should be {int(title[0]):,} atoms, but the file has {len(table):,}")
        time = text.real(title[1], "the time") / SECONDS_PER_PS if is_spiladys else None
    unit = next((_LENGTHS[word] for word in keywords if word in _LENGTHS), 1.0)
    with np.errstate(over="ignore", invalid="ignore"):  # what is not finite is refused
        box = unit * (_from_angles(path, box) if "angdeg" in keywords else box)
        positions = text.vectors(table, "x", "y", "z")
        positions = positions @ box if "reduced" in keywords else positions * unit
    if options.periodic is None:
        periodic = next((_BOUNDARIES[word] for word in keywords if word in _BOUNDARIES), None)
        options = dataclasses.replace(options, periodic=periodic)
    given = text.vectors(table, *momenta) if momenta else None
    system = shared.system_of(path, table["element"].tolist(), positions, box, given, options)
    if (spins := spin_path(path)).exists():
        scale = shared.moment_per_spin(not is_spiladys if options.magmom is None else options.magmom)
        vectors = _spins(spins, len(system))
        with text.blamed_on(spins), np.errstate(over="ignore"):
            system = system.replace(moments=scale * vectors)
    return Frame(system, None, time)


def _parts(path: Path) -> tuple[list[str], list[str], list[str]]:
    """The words of the title, the keywords, and the lines after the title, in which ! starts a comment too."""
    with text.opened(path) as file:
        title, lines = file.readline(), file.readlines()
    keywords = []
    for number, line in enumerate(lines, 2):
        for word in match[1].lower().replace(",", " ").split() if (match := _KEYWORDS.match(line)) else ():
            if word not in (*_LENGTHS, *_BOUNDARIES, "reduced", "angdeg"):
                raise text.fault(path, number, f"the keyword {text.quoted(word)} is unknown")
            keywords.append(word)
    return title.partition("#")[0].split(), keywords, [line.replace("!", "#") for line in lines]


def _from_angles(path: Path, numbers: Floats) -> Floats:
    lengths, angles = numbers[np.tril_indices(3)].reshape(2, 3)
    if (box := cells.from_angles(lengths, angles)) is None:
        raise InputError(f"{path}: the box's three lengths and three angles make no cell")
    return box


def _spins(path: Path, count: int) -> Floats:
    body = text.Passage(path, 2, _parts(path)[2])
    table = body.table([("index", str), ("length", float), ("theta", float), ("phi", float)])
    if len(table) != count:
        raise InputError(f"{path} has {len(table):,} spins for {count:,} atoms")
    body.refuse_rows(table["length"] < 0, lambda _: "a spin's length cannot be negative")
    theta, phi = np.radians(table["theta"]), np.radians(table["phi"])
    directions = np.column_stack([np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)])
    return np.asarray(table["length"][:, None] * directions)


def atom_file(system: System, mode: str, time: float) -> Iterator[bytes]:
    yield f"{len(system)} {time * SECONDS_PER_PS}\n{shared.box_lines(np.asarray(system.box))}".encode()
    momenta = [system.velocities * system.masses[:, None] * MOMENTUM_UNIT] * shared.has_momenta(mode)
    yield from text_rows([system.positions, system.species, *momenta])


def spin_file(system: System, magmom: bool) -> Iterator[bytes]:
    x, y, z = system.moments.T / shared.moment_per_spin(magmom)
    across = np.hypot(x, y)
    angles = np.degrees([np.arctan2(across, z), np.arctan2(y, x)])
    yield f"{len(system)}\n".encode()
    yield from text_rows([np.arange(len(system)) + 1, np.hypot(across, z), *angles])
