"""OpenMM's virtual sites."""

import itertools

import numpy as np

from tisim.errors import InputError
from tisim.forces import VirtualSites
from tisim.formats.molecular.openmm_xml import Record, numbered, numbers
from tisim.importers.openmm_forces.assembly import Assembly
from tisim.system.arguments import Integers
from tisim.units import nm

_PARENTS = {"TwoParticleAverageSite": 2, "ThreeParticleAverageSite": 3, "OutOfPlaneSite": 3, "LocalCoordinatesSite": 0}


def add_sites(assembly: Assembly) -> Integers:
    """Gives each site with its first parent."""
    groups: dict[tuple[str, int], dict[int, Record]] = {}
    for atom, site in assembly.document.sites.items():
        if site.kind not in _PARENTS:
            raise InputError(f"particle {atom} is a {site.kind}, and tisim has {', '.join(_PARENTS)}")
        size = _PARENTS[site.kind] or next(n for n in itertools.count(1) if f"p{n + 1}" not in site)
        groups.setdefault((site.kind, size), {})[atom] = site
    ties = [np.empty((0, 2), np.int64)]
    for (kind, size), group in groups.items():
        atoms, rows = np.array(list(group)), list(group.values())
        parents = assembly.atoms(rows, size)
        assembly.parts.append(_made(kind, atoms, parents, rows))
        ties.append(np.column_stack([parents[:, 0], atoms]))
    return np.concatenate(ties)


def _made(kind: str, atoms: Integers, parents: Integers, rows: list[Record]) -> VirtualSites:
    size = parents.shape[1]
    if kind == "OutOfPlaneSite":
        return VirtualSites.out_of_plane(atoms, parents, numbers(rows, "w12", "w13", "wc") / [1, 1, nm])
    if kind == "LocalCoordinatesSite":
        origin, x, y = (numbers(rows, *numbered(prefix, size)) for prefix in ("wo", "wx", "wy"))
        offset = numbers(rows, *numbered("pos", 3)) * nm
        return VirtualSites.local(atoms, parents, origin=origin, x=x, y=y, offset=offset)
    return VirtualSites.average(atoms, parents, numbers(rows, *numbered("w", size)))
