"""A step on one rank: its launches, and between them the messages.

Nothing is guessed here. The host waits at each place where the ranks must agree, and so knows what is due next.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from tisim.backend import timing
from tisim.engine import launches
from tisim.engine.domains.domain import Domain
from tisim.engine.domains.halo import Halo
from tisim.engine.launches import Choices
from tisim.engine.launches.queue import Queue
from tisim.kernels import forces, report
from tisim.kernels.baths import electrons, exchange
from tisim.kernels.baths.grid import FIRST_OWNER, STOPPED, Sum
from tisim.kernels.domains import halos, lists
from tisim.kernels.domains.forces import force_stages
from tisim.kernels.magnetic import rounds
from tisim.kernels.magnetic.plan import ROUND_BITS
from tisim.kernels.motion import adaptive, control, verlet
from tisim.kernels.reduce import MOST_COLUMNS
from tisim.kernels.relaxing import fire
from tisim.kernels.scope import Formula
from tisim.kernels.stages import IDLE, Phase, Stage

Turn = Callable[[], None]

_OF_REPORTS = ("rows", "tables", "columns")


class Steps(Queue):
    """Takes the steps at once. A phase without a turn of its own is part of the launch before."""

    def __init__(self, domain: Domain, halo: Halo, phases: Sequence[Phase], choices: Choices, *, relaxes: bool) -> None:
        self.phases, self.launches = phases, 0
        self._domain, self._halo, self._choices = domain, halo, choices
        turns = self._turns_of_dynamics() | (self._turns_of_descent() if relaxes else {})
        self._turns: list[Turn] = []
        listing = Phase.DENSITY if Phase.DENSITY in phases else Phase.FORCE
        for phase in phases:
            self._turns += [self._list] * (phase is listing) + turns.get(phase, [])

    def learn(self, steps: int, builds: int) -> None:
        pass

    def launch(self, steps: int) -> None:
        status = self._domain.status
        self._domain.ranks.gathered(f"at step {status['first_step'][0]}, taking {steps} of {self.phases[0].name}", None)
        for _ in range(steps):
            for turn in self._turns:
                turn()
                if status["fault"] or status["cut_short"]:
                    return

    def _turns_of_dynamics(self) -> dict[Phase, list[Turn]]:
        close, pool, settle, deposit, book = exchange.exchange_stages(self._choices.exchanges)
        of_baths = functools.partial(self._turn, "electrons and baths", arrays=("cell_values", "tally"))
        of_sums = functools.partial(self._turn, "sums and control")
        return {
            Phase.DRIFT: [self._turn("motion", verlet.DRIFT), self._moved],
            Phase.SPINS_BEFORE: [self._turn_spins],
            Phase.SCHEDULES: [self._follow_schedules],
            Phase.DENSITY: [self._halo.update, self._gather],
            Phase.SPINS_AFTER: [self._turn_spins],
            Phase.EMBED_AGAIN: [self._embed_again],
            Phase.FORCE: [self._sum_forces, self._agree],
            Phase.CLOSE: [of_baths(close)],
            Phase.POOL: [lambda: self._share_cells(Sum.IMPULSE, Sum.END), of_baths(pool)],
            Phase.SETTLE: [of_baths(settle)],
            Phase.DEPOSIT: [lambda: self._share_cells(Sum.HEAT, Sum.IMPULSE), of_baths(deposit)],
            Phase.BOOK: [lambda: self._share_tally(STOPPED, 1, 1), of_baths(book)],
            Phase.DIFFUSE: [self._diffuse],
            Phase.PACE: [self._pace, self._agree],
            Phase.PACE_BLOCKS: [of_sums(*adaptive.ADAPT[1:3])],
            Phase.CHOOSE_STEP: [lambda: share_totals(self._domain, maxima=1), of_sums(adaptive.ADAPT[3])],
            Phase.MEASURE: [of_sums(*control.CONTROL[:3])],
            Phase.DECIDE: [lambda: share_totals(self._domain), of_sums(control.CONTROL[3]), self._agree],
        }

    def _turns_of_descent(self) -> dict[Phase, list[Turn]]:
        sum_totals, decide, move = (self._turn("FIRE", stage) for stage in fire.DESCEND)
        evaluating = fire.evaluating_stage(with_virial=bool(self._domain.status["moves_box"]))
        evaluate = self._turn("forces and energies", evaluating, uses=_every_term, arrays=_OF_REPORTS)
        return {
            Phase.DRIFT: [move, self._moved, lambda: self._halo.outdated.update(["moment"] * self._domain.magnetic)],
            Phase.FORCE: [self._halo.update, evaluate, self._agree],
            Phase.SUM_BLOCKS: [self._turn("FIRE", fire.SUMS[0]), sum_totals],
            Phase.DECIDE: [lambda: share_totals(self._domain, maxima=fire.MAXIMA), decide, self._agree],
        }

    def _turn(
        self,
        family: str,
        *stages: Stage,
        uses: Callable[..., object] | None = lambda formula: False,
        arrays: Sequence[str] = ("columns",),
    ) -> Turn:
        return functools.partial(self._launch, family, stages, uses, *arrays)

    def _launch(self, family: str, stages: tuple[Stage, ...], uses: Callable[..., object] | None, *arrays: str) -> None:
        self._domain.launcher(family, stages + (IDLE,) * (len(stages) == 1), uses, *arrays)()
        self.launches += 1

    def _agree(self) -> None:
        """Gives every rank the fault, the wish for new lists, and the plan for the spins that any of them has."""
        status = self._domain.status
        with timing.span("agreeing"):
            status.pull()
            own = [status[name] for name in ("builds_wanted", "fault", "cut_short")]
            own += [status["spin_plan"][0], -status["fault_atom"][0]]
            agreed = self._domain.ranks.stacked(np.array(own)).max(axis=0).tolist()
            if agreed != own:
                wanted, fault, cut_short, plan, atom = agreed
                status.set(builds_wanted=wanted, fault=fault, cut_short=cut_short, spin_plan=plan, fault_atom=-atom)
                status.push()

    def _moved(self) -> None:
        # Along an open axis, a bond reads the image counts.
        reads_images = any(self._domain.frame.open_axes) and any(formula.bond for formula in self._domain.formulas)
        self._halo.outdated.update(["position", *["image"] * reads_images])

    def _follow_schedules(self) -> None:
        launches.of_updates(self._domain)()

    def _list(self) -> None:
        status = self._domain.status
        self._agree()
        if status["builds_wanted"] <= status["builds"]:
            return
        self._halo.rebuild()
        if self._choices.exchanges.quantum:
            self._launch("electrons and baths", (exchange.REDRAW,), lambda formula: False, "cell_values")
        while True:
            self._launch("neighbour lists", (lists.BUILD,), None, "rows", "topology")
            status.pull()
            if status["cut_short"] or not status["overflowed"]:
                break
            self._domain.grow_rows()
            status.set(builds_wanted=status["builds"])  # the atoms are sorted, and only this rank builds again
            status.push()
        self._agree()

    def _gather(self) -> None:
        launches.of_gathering(self._domain)()
        self._halo.outdated.update(slopes_of(self._domain))
        if self._domain.magnetic:
            self._agree()

    def _embed_again(self) -> None:
        self._launch("densities and couplings", (forces.EMBED_AGAIN,), _pushes, "tables")
        self._halo.outdated.update(slopes_of(self._domain))

    def _sum_forces(self) -> None:
        stages = force_stages(with_virial=bool(self._domain.status["holds_pressure"]))
        inner, border = (self._turn("forces", stage, uses=_pushes, arrays=("rows", "tables")) for stage in stages)
        self._halo.update(meanwhile=inner)
        border()

    def _turn_spins(self) -> None:
        baths, halo = self._choices.spin_baths, self._halo
        substeps, planned = divmod(self._domain.status["spin_plan"][0], 1 << ROUND_BITS)
        stages, arrays = rounds.round_stages(2, baths), launches.arrays_of_rounds(self._domain, baths)
        later, halo.outdated = halo.outdated, set()  # the rounds read only what they write
        for number in [*range(planned)] * substeps:
            self._launch("spins", (stages[number % 2],), lambda formula: formula.turns, *arrays)
            written = [f"midpoint {number % 2}", f"midlength {number % 2}"]
            halo.outdated.update(
                (["moment", "moment_length"] if number + 1 == planned else written)[: 1 + baths.stretch]
            )
            halo.update()
        halo.outdated = later

    def _pace(self) -> None:
        self._launch("choosing the step", adaptive.ADAPT[:1], lambda formula: formula.magnetic, "columns", "tables")

    def _diffuse(self) -> None:
        """Every rank does it for the whole grid."""
        self._domain.status.pull()
        for _ in range(self._domain.status["heat_substeps"] // 2):
            stages = electrons.diffusion_stages(2)
            self._launch("electrons and baths", stages, lambda formula: False, "cell_values", "tally")

    def _share_cells(self, first: Sum, end: Sum) -> None:
        cells, slots = self._domain.block.grid["cells"], self._domain.block.grid["slots"]
        self._share_tally(FIRST_OWNER + cells + first * cells * slots, (end - first) * cells, slots)

    def _share_tally(self, first: int, count: int, slots: int) -> None:
        tally, sums = self._domain.arrays["tally"], np.empty(count, np.int64)
        with timing.span("sums over ranks"):
            halos.take_sums(tally, first, slots, sums)
            self._domain.ranks.add_up(sums)
            halos.put_sums(tally, first, slots, sums)


def fill_columns(domain: Domain, halo: Halo) -> None:
    """A report. Its first stage may work out embedding slopes, which the second reads from the ghosts."""
    domain.ranks.gathered("reading the state", None)
    domain.launcher("reports", (report.REPORT[0], IDLE), _every_term, *_OF_REPORTS)()
    halo.outdated.update(slopes_of(domain))
    halo.update()
    domain.launcher("reports", report.REPORT[1:], _every_term, *_OF_REPORTS)()
    share_totals(domain)


def share_totals(domain: Domain, maxima: int = 0) -> None:
    """Every rank adds them up in the same order, and so decides on the same bits."""
    own = np.empty(MOST_COLUMNS, domain.block.types.total)
    with timing.span("sums over ranks"), np.errstate(all="ignore"):  # columns that are not in use may hold anything
        halos.copy_totals(domain.block, own, False)
        rows = domain.ranks.stacked(own)
        halos.copy_totals(
            domain.block, np.where(np.arange(len(own)) < maxima, rows.max(axis=0), rows.sum(axis=0)), True
        )


def slopes_of(domain: Domain) -> list[str]:
    return ["embedding_slope"] * any(formula.embedding for formula in domain.formulas)


def _every_term(formula: Formula) -> bool:
    return True


def _pushes(formula: Formula) -> bool:
    return formula.pushes
