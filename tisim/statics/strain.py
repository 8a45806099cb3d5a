"""How a solid answers strain at zero temperature: its elastic constants, and its equation of state."""

import contextlib
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.polynomial import Polynomial

from tisim import checks
from tisim.backend.runtime import current, types_of
from tisim.checks import Floats, frozen
from tisim.dynamics.goal import Goal
from tisim.engine.descent import Descent
from tisim.engine.readout.state import State
from tisim.engine.session import Session
from tisim.errors import ConvergenceError, InputError, warn
from tisim.kernels.maths.voigt import VOIGT
from tisim.outputs.figures import PlotPath, stacked_panels
from tisim.statics.relaxation import descend, shortfall
from tisim.system import System
from tisim.units import GPA_PER_EV_A3

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_STEPS = 20_000
_ROUNDINGS = 200


@dataclass(frozen=True)
class EquationOfState:
    """A third-order Birch–Murnaghan fit to the energies of a system at several volumes.

    Attributes:
        volume: of the whole system at the minimum, in Å³.
        energy: there, in eV.
        bulk_modulus: there, in GPa.
        bulk_modulus_slope: its derivative by pressure.
        volumes, energies, pressures: the points, in Å³, eV and GPa.
    """

    volume: float
    energy: float
    bulk_modulus: float
    bulk_modulus_slope: float
    volumes: Floats = field(repr=False, compare=False)
    energies: Floats = field(repr=False, compare=False)
    pressures: Floats = field(repr=False, compare=False)

    def plot(self, path: PlotPath = None) -> "Figure":
        """Plots the points and the fit, and returns the matplotlib figure. With a `path` it is saved there."""
        volumes = np.linspace(self.volumes[0], self.volumes[-1], 200)
        with stacked_panels(1, path) as (figure, [axes]):
            fit = _birch_murnaghan(self.volumes, self.energies)
            axes.plot(volumes, fit(volumes ** (-2 / 3)), label=f"fit: B = {self.bulk_modulus:.4g} GPa")
            axes.plot(self.volumes, self.energies, "o")
            axes.set(xlabel="volume (Å³)", ylabel="energy (eV)")
            axes.legend(frameon=False)
        return figure


class _Point(NamedTuple):
    system: System
    energy: float
    stress: Floats


def elastic_constants(session: Session, strain: float, fmax: float, *, relax: bool) -> Floats:
    strain = _checked_strain(session, strain, 0.05, "elastic constants need")
    _doubt_strain(strain, order=1)
    start, columns = _point(session, session.snapshot(), fmax, relax=relax).system, []
    for a, b in VOIGT:
        shape = np.zeros((3, 3))
        shape[a, b] = shape[b, a] = 1 if a == b else 0.5
        more, less = (_point(session, start.strain(sign * strain * shape), fmax, relax=relax) for sign in (1, -1))
        columns.append((more.stress - less.stress)[tuple(zip(*VOIGT, strict=True))] / (2 * strain))
    return frozen((np.array(columns) + np.transpose(columns)) / 2)


def equation_of_state(session: Session, strain: float, points: int, fmax: float, *, relax: bool) -> EquationOfState:
    strain = _checked_strain(session, strain, 0.5, "an equation of state needs")
    _doubt_strain(strain, order=2)
    strains = np.linspace(-strain, strain, checks.integer("points", points, at_least=4, at_most=1000))
    found = [_point(session, session.snapshot().strain(one), fmax, relax=relax) for one in strains]
    volumes, energies, pressures = (
        frozen(column)
        for column in np.array([(one.system.volume, one.energy, -np.trace(one.stress) / 3) for one in found]).T
    )
    fit = _birch_murnaghan(volumes, energies)
    minima = [
        x.real for x in map(complex, fit.deriv().roots()) if not x.imag and x.real > 0 and fit.deriv(2)(x.real) > 0
    ]
    if not (minima and volumes[0] <= minima[0] ** -1.5 <= volumes[-1]):
        raise InputError(
            f"the energy has no minimum between {volumes[0]:.5g} and {volumes[-1]:.5g} Å³, where the pressure is "
            f"{pressures[0]:.3g} and {pressures[-1]:.3g} GPa; minimize(cell=True) first, or give a larger strain"
        )
    x = minima[0]
    curvature, third = fit.deriv(2)(x), fit.deriv(3)(x)
    modulus, slope = 4 / 9 * curvature * x**3.5 * GPA_PER_EV_A3, 4 + 2 / 3 * x * third / curvature
    return EquationOfState(float(x**-1.5), float(fit(x)), float(modulus), float(slope), volumes, energies, pressures)


def _birch_murnaghan(volumes: Floats, energies: Floats) -> Polynomial:
    """It is a cubic in V^(-2/3)."""
    return Polynomial.fit(volumes ** (-2 / 3), energies, 3)


def _checked_strain(session: Session, strain: float, largest: float, what_needs: str) -> float:
    if not all(session.base.periodic):
        raise InputError(f"{what_needs} a box that is periodic along every axis")
    if checks.positive("strain", strain) > largest:
        raise InputError(f"strain is a share, and can be at most {largest:g} here, not {strain:g}")
    return float(strain)


def _doubt_strain(strain: float, *, order: int) -> None:
    """What is measured changes with that power of the strain."""
    backend = current()
    least = float(_ROUNDINGS * np.finfo(types_of(backend).real).eps) ** (1 / order)
    if strain < least:
        warn(f"in {backend.precision} precision, rounding spoils the result of a strain below {least:.1g}")


def _point(session: Session, system: System, fmax: float, *, relax: bool) -> _Point:
    fmax = checks.positive("fmax", fmax)
    with contextlib.closing(Descent(session, system, Goal(fmax=fmax))) as descent:
        if checks.flag("relax", relax):
            stalled = descend(descent, _MOST_STEPS)
            if not descent.converged:
                raise ConvergenceError(f"{shortfall(descent, stalled=stalled)}. Here the tolerance is fmax={fmax:g}")
        state = State(descent)
        return _Point(state.snapshot(), state.potential_energy, state.stress)
