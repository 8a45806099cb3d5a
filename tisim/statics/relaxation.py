"""Runs a relaxation to its end, and says how it went."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tisim.checks import frozen
from tisim.dynamics.goal import Goal
from tisim.engine.descent import LONGEST_STRIDE, Descent
from tisim.engine.readout.state import State
from tisim.engine.session import Session
from tisim.errors import InputError, warn
from tisim.outputs import Output, signals
from tisim.outputs.figures import PlotPath, stacked_panels
from tisim.outputs.output import flushed
from tisim.outputs.progress import status_line
from tisim.parallel.launch import world

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ERRORS = {"fmax": ("force", "eV/Å"), "torque": ("torque", "eV"), "stress_error": ("stress error", "GPa")}
_FIRST_STRIDE = 16


@dataclass(frozen=True)
class Relaxation:
    """How a relaxation ended.

    Attributes:
        converged: whether every tolerance is met.
        steps: force calls after the first.
        potential_energy: in eV.
        fmax: the largest force on a free atom, along its free axes, in eV/Å.
        torque: the largest |m × ∂E/∂m| on a free spin, in eV.
        stress_error: the largest departure from the given pressure in a free component of the cell, in GPa.
        history: those four, and "step", as arrays with a row for each force call.
    """

    converged: bool
    steps: int
    potential_energy: float
    fmax: float
    torque: float
    stress_error: float
    history: Mapping[str, NDArray[Any]] = field(repr=False, compare=False)

    def plot(self, path: PlotPath = None) -> "Figure":
        """Plots the history, and returns the matplotlib figure. With a `path` it is saved there."""
        shown = [name for name in _ERRORS if self.history[name].any()]
        with stacked_panels(1 + len(shown), path) as (figure, panels):
            panels[0].plot(self.history["step"], self.history["potential_energy"])
            panels[0].set_ylabel("potential energy (eV)")
            for axes, name in zip(panels[1:], shown, strict=True):
                axes.semilogy(self.history["step"], self.history[name])
                axes.set_ylabel("largest {} ({})".format(*_ERRORS[name]))
            panels[-1].set_xlabel("step")
        return figure


def relax(session: Session, goal: Goal, max_steps: int, outputs: Sequence[Output], progress: bool | None) -> Relaxation:
    """An error leaves the session as it was, and an interruption where the relaxation had got to."""
    if any(output._cadence.every is None for output in outputs):
        raise InputError("time stands still in a relaxation, so its outputs need every=, not interval=")
    world().check_same("starting a relaxation", {"max_steps": str(max_steps).encode()})
    descent = Descent(session, session.snapshot(), goal)
    try:
        with status_line("relaxing", show=progress) as show:
            stalled = descend(descent, max_steps, outputs, show)
        if not descent.converged:
            warn(shortfall(descent, stalled=stalled))
        _keep(descent, session)
    except (KeyboardInterrupt, SystemExit):
        _keep(descent, session)
        raise
    finally:
        descent.close()
    return outcome_of(descent)


def outcome_of(descent: Descent) -> Relaxation:
    history = {name: frozen(column) for name, column in descent.history.items() if name != "group_energy"}
    last = {name: float(column[-1]) for name, column in history.items()}
    history["step"] = frozen(np.arange(descent.step + 1))
    return Relaxation(descent.converged, descent.step, **last, history=MappingProxyType(history))


def descend(
    descent: Descent, max_steps: int, outputs: Sequence[Output] = (), show: Callable[[str], None] | None = None
) -> bool:
    """Returns whether it stalled. The host looks in at steps that no timing decides."""
    with flushed(outputs):
        _descend_whole_steps(descent, 0)
        while True:
            step, stalled = descent.step, gives_up(descent)
            is_over = descent.converged or stalled or step == max_steps
            for output in outputs:
                if is_over or output._wants(State(descent)):
                    output.write(State(descent))
            if is_over:
                return stalled and not descent.converged
            if show:
                show(f"step {step:,}, {_errors_of(descent)}")
            due = (output._cadence.steps_until(step, descent.clock) for output in outputs)
            _descend_whole_steps(descent, min([stride_of(descent, max_steps), *due]))


def gives_up(descent: Descent) -> bool:
    return descent.step % LONGEST_STRIDE == 0 and descent.has_stalled


def stride_of(descent: Descent, max_steps: int) -> int:
    """What is queued past the end is wasted, so a young relaxation takes short strides."""
    step = descent.step
    return min(max(_FIRST_STRIDE, step // 2), LONGEST_STRIDE - step % LONGEST_STRIDE, max_steps - step)


def _descend_whole_steps(descent: Descent, steps: int) -> None:
    with signals.held_back():
        descent.descend(steps)


def shortfall(descent: Descent, *, stalled: bool) -> str:
    if not stalled:
        return f"not relaxed after {descent.step:,} steps: {_errors_of(descent)}; go on, or raise max_steps"
    precision = descent.engine.loaded.backend.precision
    remedy = "use precision='double', " if precision == "mixed" else ""
    return (
        f"the relaxation has stalled after {descent.step:,} steps, at {_errors_of(descent)}. The tolerance is below "
        f"what {precision} precision can give here, or a force jumps at a cutoff; {remedy}loosen the tolerance, or "
        "smooth the cutoff"
    )


def _errors_of(descent: Descent) -> str:
    last = {name: column[-1] for name, column in descent.history.items()}
    return ", ".join(f"largest {what} {last[name]:.3g} {unit}" for name, (what, unit) in _ERRORS.items() if last[name])


def _keep(descent: Descent, session: Session) -> None:
    if descent.step:
        descent.finished(session)
