"""What the viewer plays: a run, a relaxation, or frames that are only looked at."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence

from tisim.checkpoints import contents
from tisim.dynamics import FIRE, Dynamics
from tisim.dynamics.goal import Goal
from tisim.engine.descent import LONGEST_STRIDE, Descent
from tisim.engine.readout.state import State
from tisim.engine.session import Session
from tisim.errors import warn
from tisim.outputs import Output, signals
from tisim.outputs.cadence import Cadence
from tisim.running import Run
from tisim.statics.relaxation import shortfall
from tisim.view.moment import Moment
from tisim.view.recording import Recording
from tisim.view.slider import Slider
from tisim.view.steering import Ranges, sliders_of

_NO_ROWS = Cadence(every=2**60)
_FMAX = 1e-3


class Player(ABC):
    """A source of moments.

    Attributes:
        moment: the present one. It is another object after every change.
        note: for the panel.
        usual_stride: steps between pictures, where neither the user nor the clock decides.
    """

    moment: Moment
    sliders: Sequence[Slider] = ()
    note = ""
    usual_stride = 1
    can_reset = True

    @property
    @abstractmethod
    def is_over(self) -> bool: ...

    @abstractmethod
    def advance(self, steps: int) -> None: ...

    @abstractmethod
    def reset(self) -> None: ...

    def measured(self) -> dict[str, float]:
        """What only the player knows, for the panel."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Leaves the simulation where the playing has got to."""


class Replay(Player):
    """A step is a frame."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._seek(recording.place)
        if len(recording) > 1:
            self.sliders = [Slider("frame", 0, len(recording) - 1, lambda: recording.place, self._seek, is_whole=True)]

    @property
    def is_over(self) -> bool:
        return self._recording.place == len(self._recording) - 1

    def advance(self, steps: int) -> None:
        self._seek(min(self._recording.place + steps, len(self._recording) - 1))

    def reset(self) -> None:
        self._seek(0)

    def _seek(self, place: float) -> None:
        self.moment = self._recording.seek(int(place))


class Live(Player):
    """Takes the steps that `Simulation.run` would."""

    usual_stride = 10

    def __init__(
        self, session: Session, dynamics: Dynamics, steps: int | None, outputs: Sequence[Output], ranges: Ranges
    ) -> None:
        self._session, self._dynamics, self._outputs = session, dynamics, outputs
        self.sliders = [self._refreshing(slider) for slider in sliders_of(session, dynamics, ranges)]
        self._end = None if steps is None else session.step + steps
        self.can_reset = not outputs  # a file cannot go back
        self._start = contents.held_by(session)
        self._start["members"] = session.members.for_system(session.base)  # a copy
        session.use(dynamics, steps or 0)
        self.advance(0)

    @property
    def is_over(self) -> bool:
        return self._session.step == self._end

    def advance(self, steps: int) -> None:
        session = self._session
        assert session.dynamics is not None
        steps = steps if self._end is None else min(steps, self._end - session.step)
        Run([session], [session.dynamics], steps, None, _NO_ROWS).logged({}, [self._outputs], progress=False)
        self.moment = Moment.of(State(session))

    def reset(self) -> None:
        first = contents.session_of(self._start)
        self._session.close()
        vars(self._session).update(vars(first), origin=self._session.origin)  # the user's sim.state refers to this one
        self._session.use(self._dynamics)
        self.advance(0)

    def _refreshing(self, slider: Slider) -> Slider:
        def write(value: float) -> None:
            slider.write(value)
            self.moment = Moment.of(State(self._session))

        return dataclasses.replace(slider, write=write)


class Relaxing(Player):
    """Takes the steps that `Simulation.minimize` would."""

    def __init__(self, session: Session, method: FIRE, steps: int | None) -> None:
        self._session, self._goal, self._end = session, Goal(fmax=_FMAX, method=method), steps
        self._begin()

    @property
    def is_over(self) -> bool:
        return self._descent.converged or self._has_stalled or self._descent.step == self._end

    def advance(self, steps: int) -> None:
        descent = self._descent
        end = descent.step + steps if self._end is None else min(descent.step + steps, self._end)
        with signals.held_back():
            descent.descend(0)
            while descent.step < end and not descent.converged:
                descent.descend(min(end - descent.step, LONGEST_STRIDE))
        self._has_stalled = descent.has_stalled and not descent.converged
        self.note = "relaxed" if descent.converged else "stalled" if self._has_stalled else ""
        self.moment = Moment.of(State(descent), is_timed=False)

    def reset(self) -> None:
        self._descent.close()
        self._begin()

    def measured(self) -> dict[str, float]:
        return {"fmax": float(self._descent.history["fmax"][-1])}

    def close(self) -> None:
        if self._has_stalled:
            warn(shortfall(self._descent, stalled=True))
        if self._descent.step:
            self._descent.finished(self._session)
        self._descent.close()

    def _begin(self) -> None:
        self._descent = Descent(self._session, self._session.snapshot(), self._goal)
        self.advance(0)
