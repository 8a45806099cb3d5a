"""Which pairs belong in the lists, and the array from which the device reads that."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.fields.frame import Frame
from tisim.fields.tiers import Tiers
from tisim.kernels.lists import topology
from tisim.kernels.lists.pairs import CLASS_SHIFT
from tisim.kernels.scope import Features


@dataclass(frozen=True, eq=False)
class Listing:
    """What a model asks of the lists of one system.

    Attributes:
        cutoffs: for each species pair; zero where nothing acts.
        weights: for each of `Weights`, those of ordinary, 1-2, 1-3 and 1-4 pairs.
        dropped: the classes whose pairs leave the list.
        weighs: whether any other class has a weight that is not 1.
        specials: a sparse matrix of classes, plus EXCLUDED for a pair excluded by name; None if there are none.
        headers: for each atom, bits for its groups, bits for the groups that it avoids, and its molecule; or None.
        excludes: whether `specials` or `headers` bear on the lists.
        places: whether a term finds atoms by their ids.
        joins: whether anything goes by the nearest image of an atom that it names.
        checksum: whether the build must meet every pair of `specials` that bonds join.
    """

    cutoffs: Floats
    weights: Floats
    dropped: tuple[int, ...]
    weighs: bool
    specials: Any
    headers: NDArray[np.int32] | None
    excludes: bool
    places: bool
    joins: bool
    checksum: bool


def features_of(listing: Listing, tiers: Tiers, frame: Frame) -> Features:
    return Features(
        tiers=bool(tiers.of_species.any()),
        classes=listing.weighs,
        ranges=bool((listing.cutoffs != listing.cutoffs.max()).any() or not listing.cutoffs.any()),
        exclusions=listing.excludes,
        places=listing.places,
        pruning=frame.inner_skin > 0,
        checksum=listing.checksum,
        unbounded=frame.unbounded,
    )


def widest_special(listing: Listing) -> int:
    """The largest difference of ids within a special pair, which spares the build most searches."""
    if listing.specials is None:
        return 0
    pairs = listing.specials.tocoo()
    return int(np.abs(pairs.row - pairs.col).max(initial=0))


def pack_topology(listing: Listing, tiers: Tiers, ranges: Floats) -> tuple[NDArray[np.int32], int]:
    """The species' tiers and squared ranges, the atoms' headers and special pairs; and the headers' start."""
    parts: list[NDArray[Any]] = [tiers.of_species, (ranges**2).astype(np.float32).ravel().view(np.int32)]
    first_header, atoms = sum(map(len, parts)), int(tiers.atoms.sum())
    if listing.excludes or listing.joins:
        headers = np.zeros((atoms + 1, topology.HEADER_WORDS), np.int64)
        headers[:, topology.MOLECULE] = topology.NO_MOLECULE
        if listing.headers is not None:
            headers[:-1, topology.GROUPS : topology.MOLECULE + 1] = listing.headers
        headers[:, topology.FIRST_SPECIAL] = first_header + headers.size
        parts.append(headers.ravel())
        if listing.specials is not None:
            headers[:, topology.FIRST_SPECIAL] += listing.specials.indptr
            bonded = np.concatenate([[0], np.cumsum(listing.specials.data % topology.EXCLUDED > 0)])
            headers[:-1, topology.BONDED_COUNT] = np.diff(bonded[listing.specials.indptr])
            parts.append(listing.specials.indices | listing.specials.data.astype(np.int32) << CLASS_SHIFT)
        if headers[-1, topology.FIRST_SPECIAL] >= 2**30:
            raise InputError(
                f"the bonds and exclusions of {atoms:,} atoms need over {2**30:,} words, which is the limit"
            )
    return np.concatenate(parts).astype(np.int32), first_header
