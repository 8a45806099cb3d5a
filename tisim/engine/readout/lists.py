"""Shows users the neighbour lists, and checks them against a search on the host."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tisim.checks import Floats, frozen
from tisim.engine.device import Loaded
from tisim.fields import arrays
from tisim.fields.topology import Listing
from tisim.kernels.lists.export import EXPORT
from tisim.kernels.lists.topology import EXCLUDED, NO_MOLECULE
from tisim.kernels.scope import Geometry
from tisim.system import System

_EXAMPLES = 3


class Pairs(NamedTuple):
    """Atom indices, and the vectors from atom i to the image of atom j that it sees, in Å."""

    i: NDArray[np.int64]
    j: NDArray[np.int64]
    separation: Floats


@dataclass(frozen=True)
class Verification:
    """True if nothing differs. `problems` says what does."""

    pairs_checked: int
    problems: tuple[str, ...]

    def __bool__(self) -> bool:
        return not self.problems

    def __str__(self) -> str:
        return (
            "\n".join(self.problems) or f"the cells are in order, and the lists hold all {self.pairs_checked:,} pairs"
        )


@dataclass(frozen=True)
class ListStatistics:
    """The neighbour lists as they are now.

    Attributes:
        builds: since the system or the model was last assigned.
        mean_neighbors: entries an atom, within the cutoff and the skin.
        most_neighbors: those of the atom that has most.
        occupancy: the share of the room that is in use.
        memory: of the lists on the device, in bytes.
        skin: in Å.
        search: "binned" or "all pairs".
        layout: "rows" or "transposed".
        threads_per_atom: in the pair loop.
    """

    builds: int
    mean_neighbors: float
    most_neighbors: int
    occupancy: float
    memory: int
    skin: float
    search: str
    layout: str
    threads_per_atom: int


def statistics(loaded: Loaded) -> ListStatistics:
    layout, is_thin = loaded.block.layout, loaded.frame.geometry is Geometry.THIN
    lengths = np.concatenate(loaded.gathered(loaded.row_lengths().reshape(-1, layout.lanes).sum(axis=1)))
    sizes = loaded.gathered([loaded.arrays[name].shape[0] for name in ("rows", "partners", "couplings")])
    rows, partners, couplings = np.sum(sizes, axis=0).tolist()
    return ListStatistics(
        builds=loaded.status["builds"],
        mean_neighbors=float(lengths.mean()),
        most_neighbors=int(lengths.max()),
        occupancy=float(lengths.sum() * (1 + is_thin) / rows),
        memory=4 * (rows + partners) + np.dtype(loaded.block.types.real).itemsize * couplings,
        skin=loaded.frame.skin,
        search="all pairs" if loaded.searches_all_pairs else "binned",
        layout="rows" if layout.tile == 1 else "transposed",
        threads_per_atom=layout.lanes,
    )


class Export:
    """The device's cells and lists, with each pair in both directions."""

    def __init__(self, loaded: Loaded) -> None:
        self.skin = loaded.frame.skin
        atoms, pairs, separations = zip(*loaded.gathered(_exported(loaded)), strict=True)
        cells = places = 0
        for part in atoms:  # each device's cells and places are counted on from the last one's
            part[:, 1:] += cells, places
            cells, places = part[:, 1].max(initial=cells) + 1, places + len(part)
        self.ids, self.cells, self.cell_starts = np.concatenate(atoms).T
        self.i, self.j, self.classes = np.concatenate(pairs).T
        self.separation = np.concatenate(separations)


def _exported(loaded: Loaded) -> tuple[NDArray[np.int64], NDArray[np.int64], Floats]:
    """One device's rows of `kernels.lists.export`: for its atoms, for their pairs, and the separations."""
    lengths, what = loaded.row_lengths(), "the exported pairs"
    atoms, total = loaded.status["atoms"], int(lengths.sum())
    separations = arrays.device_array(loaded.block.real, 3 * total, what)
    words = np.zeros(len(lengths) + 3 * (max(atoms, 1) + total), np.int32)
    words[: len(lengths)] = np.cumsum(lengths) - lengths
    exported = arrays.copied_to_device(words, what)
    given = {"rows": loaded.arrays["rows"], "topology": loaded.arrays["topology"]}
    loaded.bound(EXPORT, lambda formula: False, given | {"exported": exported, "separations": separations})()
    triples = exported.to_numpy()[len(lengths) :].reshape(-1, 3).astype(np.int64)
    return triples[:atoms], triples[atoms:][:total], separations.to_numpy()[: 3 * total].reshape(-1, 3).astype(float)


def pairs_within_cutoff(export: Export, system: System, listing: Listing) -> Pairs:
    i, j, d = export.i, export.j, export.separation
    # An atom sees each of its own images on both sides; keep the one along a direction that no lattice has.
    once = (i < j) | ((i == j) & (d @ [1, np.e, np.pi] > 0))
    kept = np.flatnonzero(once & ((d**2).sum(axis=1) < listing.cutoffs[system.types[i], system.types[j]] ** 2))
    kept = kept[np.lexsort((j[kept], i[kept]))]
    return Pairs(frozen(i[kept]), frozen(j[kept]), frozen(d[kept]))


def verify(export: Export, system: System, listing: Listing) -> Verification:
    from tisim.system.pairs import close_pairs

    problems = _cell_problems(export)
    # Between builds a listed pair can drift one more skin apart. A pair on a cutoff could be rounded either way.
    i, j, d = close_pairs(system, listing.cutoffs.max() + 2.01 * export.skin + 1e-3)
    classes, distances = _expected_classes(system, listing, i, j, d), np.linalg.norm(d, axis=1)
    cutoffs = listing.cutoffs[system.types[i], system.types[j]]
    allowed = (classes < EXCLUDED) & (cutoffs > 0) & (distances < cutoffs + 2.01 * export.skin + 1e-3)
    needed = allowed & (distances < cutoffs * (1 - 1e-6))

    keys = np.concatenate([_keys(system, i, j, d), _keys(system, export.i, export.j, export.separation)])
    numbers = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    found, listed = numbers[: len(i)], numbers[len(i) :]
    expected = np.full(len(keys), EXCLUDED)
    expected[found[allowed]] = classes[allowed] * listing.weighs
    is_allowed = expected[listed] < EXCLUDED
    for what, wrong, (a, b, vectors) in (
        ("missing from the lists", needed & ~np.isin(found, listed), (i, j, d)),
        ("listed but excluded or out of range", ~is_allowed, (export.i, export.j, export.separation)),
        ("listed twice", np.bincount(listed)[listed] > 1, (export.i, export.j, export.separation)),
        (
            "of the wrong class",
            is_allowed & (expected[listed] != export.classes),
            (export.i, export.j, export.separation),
        ),
    ):
        if wrong.any():
            shown = [f"{a[k]}–{b[k]} at {np.linalg.norm(vectors[k]):.4g} Å" for k in np.flatnonzero(wrong)[:_EXAMPLES]]
            problems.append(f"{wrong.sum():,} entries are {what}, such as {', '.join(shown)}")
    return Verification(int(needed.sum()) // 2, tuple(problems))


def _cell_problems(export: Export) -> list[str]:
    ids, cells = export.ids, export.cells
    checks = {
        "the store has lost or doubled atoms": (np.sort(ids) != np.arange(len(ids))).any(),
        "atoms are not sorted by cell and index": (np.lexsort((ids, cells)) != np.arange(len(ids))).any(),
        "cells do not start at their first atoms": (export.cell_starts != np.searchsorted(cells, cells)).any(),
    }
    return [problem for problem, is_found in checks.items() if is_found]


def _keys(system: System, i: NDArray[Any], j: NDArray[Any], separations: Floats) -> NDArray[np.int64]:
    """The two atoms, and the image. A separation that is no image's at all gets a key of its own."""
    box = np.eye(3) if system.box is None else system.box
    rest = separations - (system.positions[j] - system.positions[i])
    images = np.rint(rest @ np.linalg.inv(box)) * system.periodic
    is_off = np.abs(rest - images @ box).max(axis=1, initial=0) > 1e-3
    return np.column_stack([i, j, images, is_off]).astype(np.int64)


def _expected_classes(system: System, listing: Listing, i: NDArray[Any], j: NDArray[Any], d: Floats) -> NDArray[Any]:
    classes = np.zeros(len(i), np.int64)
    if listing.specials is not None and listing.excludes and len(i):
        classes += listing.specials[i, j]
        # Bonds reach only the nearest image: the first of each pair, in order of distance.
        order = np.lexsort((np.linalg.norm(d, axis=1), j, i))
        is_farther = np.zeros(len(i), bool)
        is_farther[order[1:]] = (np.diff(i[order]) == 0) & (np.diff(j[order]) == 0)
        classes[is_farther & (classes < EXCLUDED)] = 0
        classes[np.isin(classes, listing.dropped)] = EXCLUDED
    if listing.headers is not None:
        groups, avoided, molecules = listing.headers.T
        in_one_molecule = (molecules[i] == molecules[j]) & (molecules[i] != NO_MOLECULE)
        classes[((avoided[i] & groups[j]) != 0) | in_one_molecule] = EXCLUDED
    return classes
