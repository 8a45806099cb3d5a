"""The first path of an elastic band."""

import itertools
from collections.abc import Sequence

import numpy as np

from tisim.checks import Floats
from tisim.engine.members import Mask
from tisim.errors import InputError
from tisim.system import System

_SHIFT = 0.05  # of the way to the next image
_SHORTEST_GAP = 1e-6  # in Å or in radians
_OPPOSITE = 1e-6  # radians short of half a turn


def continuous(systems: Sequence[System]) -> list[System]:
    """With each atom at the periodic image that is nearest to its place in the system before."""
    first, path = systems[0], [systems[0]]
    for k, system in enumerate(systems[1:], start=1):
        if not np.array_equal(system.species, first.species):
            raise InputError(f"all images need the same species in the same order, and systems[{k}] differs")
        if system.periodic != first.periodic or (
            first.box is not None and not np.allclose(np.asarray(system.box), first.box, rtol=0, atol=1e-6)
        ):
            raise InputError(f"all images need the same box and periodic axes, and systems[{k}] differs")
        positions = system.positions
        if first.box is not None:
            boxes = np.rint((positions - path[-1].positions) @ np.linalg.inv(first.box)) * first.periodic
            positions = positions - boxes @ first.box
        path.append(system.replace(positions=positions, box=first.box))
    return path


def check_spins_can_turn(systems: Sequence[System]) -> None:
    for k, (before, after) in enumerate(itertools.pairwise(systems)):
        if len(atoms := np.flatnonzero(before.moments.any(axis=1) != after.moments.any(axis=1))):
            raise InputError(f"atom {atoms[0]} has a moment in only one of systems[{k}] and systems[{k + 1}]")
        _angles(before.moments, after.moments, k)


def interpolated(systems: Sequence[System], images: int) -> list[System]:
    """So many, with the given ones spread evenly among them. Atoms go along lines, and spins along great circles."""
    places = np.rint(np.linspace(0, images - 1, len(systems))).astype(int)
    path = [systems[0]]
    for k, (before, after) in enumerate(itertools.pairwise(systems)):
        for share in np.linspace(0, 1, places[k + 1] - places[k] + 1)[1:-1]:
            positions = before.positions + share * (after.positions - before.positions)
            path.append(before.replace(positions=positions, moments=_turned(before.moments, after.moments, share, k)))
        path.append(after)
    return path


def check_images_differ(systems: Sequence[System], free_axes: Mask, free_spins: Mask, loose_axes: Mask) -> None:
    """Along the loose axes, a shift of all atoms is no difference."""
    for k, (before, after) in enumerate(itertools.pairwise(systems)):
        moves = after.positions - before.positions
        moves = (moves - loose_axes * moves.mean(axis=0))[free_axes]
        turns = (_directions(after.moments) - _directions(before.moments))[free_spins]
        if max(np.abs(moves).max(initial=0), np.abs(turns).max(initial=0)) < _SHORTEST_GAP:
            hint = "" if free_spins.any() else "; for a path of spins, pass move_spins=True"
            raise InputError(
                f"systems[{k}] and systems[{k + 1}] do not differ in what is free to move, or only by a shift{hint}"
            )


def shifted(systems: Sequence[System], free_axes: Mask, free_spins: Mask) -> list[System]:
    """With the inner images a little further on. One in the middle of a symmetric path could else stay in a dip."""
    path = [systems[0]]
    for k, (image, following) in enumerate(itertools.pairwise(systems[1:]), start=1):
        positions = image.positions + _SHIFT * free_axes * (following.positions - image.positions)
        moments = image.moments.copy()
        turned = _turned(moments[free_spins], following.moments[free_spins], _SHIFT, k)
        moments[free_spins] = _directions(turned) * np.linalg.norm(moments[free_spins], axis=1, keepdims=True)
        path.append(image.replace(positions=positions, moments=moments))
    return [*path, systems[-1]]


def _angles(first: Floats, last: Floats, k: int) -> Floats:
    angles = np.arctan2(np.linalg.norm(np.cross(first, last), axis=1), np.abs(dots := (first * last).sum(axis=1)))
    if len(atoms := np.flatnonzero((dots < 0) & (angles < _OPPOSITE))):
        raise InputError(
            f"the moment of atom {atoms[0]} is reversed from systems[{k}] to systems[{k + 1}], which leaves open "
            "the way round; put a system between them"
        )
    return np.asarray(np.where(dots < 0, np.pi - angles, angles))


def _turned(first: Floats, last: Floats, share: float, k: int) -> Floats:
    """Lengths change evenly on the way."""
    turns, ends = _angles(first, last, k)[:, None] / np.pi, ((1 - share, first), (share, last))
    between = np.sum([part * np.sinc(part * turns) * _directions(moments) for part, moments in ends], axis=0)
    lengths = sum(part * np.linalg.norm(moments, axis=1, keepdims=True) for part, moments in ends)
    return np.asarray(_directions(between) * lengths)


def _directions(moments: Floats) -> Floats:
    lengths = np.linalg.norm(moments, axis=1, keepdims=True)
    return np.asarray(moments / np.where(lengths > 0, lengths, 1))
