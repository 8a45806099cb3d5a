"""Hands atoms to their new ranks at a rebuild, and keeps the ghosts up to date between rebuilds."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tisim.backend import timing
from tisim.backend.language import DeviceArray, ti
from tisim.engine.domains.domain import Domain
from tisim.fields import arrays
from tisim.fields.atomics import whole_atomics
from tisim.kernels.domains import halos, lists
from tisim.kernels.stages import IDLE

_WIDENING = 1.25  # of the halo, when a bond reaches beyond it


class _Route(NamedTuple):
    """Which atoms go to the other ranks, and how many go to each and come from each."""

    chosen: DeviceArray
    outgoing: NDArray[np.int32]
    incoming: NDArray[np.int32]


class Halo:
    """`outdated` names the fields in which the ghosts are behind their atoms."""

    def __init__(self, domain: Domain) -> None:
        self._domain, self._width = domain, domain.frame.list_range
        self._chosen = arrays.device_array(ti.i32, 1, "the halo")
        self._route: _Route | None = None
        self.outdated: set[str] = set()

    @property
    def ghosts(self) -> int:
        return int(self._route.incoming.sum()) if self._route else 0

    def rebuild(self) -> None:
        """It leaves the atoms sorted, and the rows to be built. The host's status must be current."""
        while True:
            with timing.span("migration and new ghosts"):
                self._surround(self._migrate())
            self._domain.launcher("neighbour lists", lists.SORT, None, "rows", "topology")()
            if not self._lacks_partners():
                break
            self._width *= _WIDENING
        self.outdated.clear()

    def update(self, meanwhile: Callable[[], None] = lambda: None) -> None:
        """`meanwhile` is called while the messages are under way."""
        names, self.outdated = sorted(self.outdated), set()
        if not names:
            meanwhile()
            return
        assert self._route is not None
        with timing.span("packing halos"):
            received = self._send(names, self._route, is_sorted=True)
        meanwhile()
        with timing.span("waiting for halos"):
            words = received()
        with timing.span("packing halos"):
            self._domain.write(names, words, self._domain.block.halo["first_ghost"], is_sorted=True)

    def _migrate(self) -> int:
        """Returns how many places are in use, some of them by atoms that have gone."""
        domain, before = self._domain, self._domain.owned
        route = self._route_of(before, margin=0)
        received = self._send(domain.whole_atom, route, is_sorted=False)
        halos.dismiss(domain.block, route.chosen, int(route.outgoing.sum()))
        arrivals = received()
        self._append(arrivals, before)
        domain.own(before + len(arrivals) - int(route.outgoing.sum()))
        return before + len(arrivals)

    def _surround(self, used: int) -> None:
        domain = self._domain
        self._route = self._route_of(used, margin=self._width)
        self._append(self._send(domain.whole_atom, self._route, is_sorted=False)(), used)
        inland = domain.decomposition.regions(-self._width)[domain.ranks.rank]
        domain.block.halo.set(first_ghost=used, unsorted=used + self.ghosts, inland=inland, lacks_partner=0)
        domain.block.halo.set(system_atoms=domain.count)
        domain.block.halo.push()
        domain.status.push()

    def _append(self, words: NDArray[Any], first: int) -> None:
        self._domain.make_room(first + len(words), keep=first)
        self._domain.write(self._domain.whole_atom, words, first)

    def _route_of(self, atoms: int, *, margin: float) -> _Route:
        """To each rank whose domain is within the margin. The first pass counts, and the second lists."""
        domain, rank = self._domain, self._domain.ranks.rank
        regions = domain.decomposition.regions(margin)
        regions[rank] = domain.decomposition.regions(-margin)[rank]
        counts = np.zeros(domain.ranks.size, np.int32)
        with whole_atomics():
            halos.choose(domain.block, atoms, rank, regions, counts, self._chosen, 0)
            if (total := int(counts.sum())) > self._chosen.shape[0]:
                self._chosen = arrays.device_array(ti.i32, total + total // 4, "the halo")
            if total:
                tickets = np.cumsum(counts, dtype=np.int32) - counts
                halos.choose(domain.block, atoms, rank, regions, tickets, self._chosen, total)
        return _Route(self._chosen, counts, domain.ranks.stacked(counts)[:, rank])

    def _send(self, names: Sequence[str], route: _Route, *, is_sorted: bool) -> Callable[[], NDArray[Any]]:
        """Returns the call that waits for what the others send."""
        domain, counts = self._domain, (route.outgoing, route.incoming)
        outgoing, incoming = buffers = [domain.words_for(names, int(count.sum())) for count in counts]
        if len(outgoing):
            halos.pack(domain.block.cargo(*names), route.chosen, is_sorted, outgoing)
        wait = domain.ranks.exchange(
            *(np.split(words, np.cumsum(count)[:-1]) for words, count in zip(buffers, counts, strict=True))
        )

        def received() -> NDArray[Any]:
            wait()
            return incoming

        return received

    def _lacks_partners(self) -> bool:
        domain = self._domain
        domain.status.pull()
        if not domain.features.places:
            return False
        stages = lists.LOOK_FOR_PARTNERS, IDLE
        domain.launcher("neighbour lists", stages, lambda formula: formula.bond or formula.listed, "tables")()
        domain.block.halo.pull()
        return bool(domain.ranks.stacked(np.array(domain.block.halo["lacks_partner"])).any())
