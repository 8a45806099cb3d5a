"""Time as a function of the step."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Clock:
    """Counts from an epoch, the step at which `dt` last changed. Multiplying keeps rounding out of the time."""

    step: int = 0
    time: float = 0.0
    dt: float = 0.0

    def time_at(self, step: int) -> float:
        return self.time + (step - self.step) * self.dt

    def with_dt(self, dt: float, step: int) -> "Clock":
        return self if dt == self.dt else Clock(step, self.time_at(step), dt)
