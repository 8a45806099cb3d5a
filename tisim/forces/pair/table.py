"""A pair potential from a table."""

import math
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from tisim import checks
from tisim.checks import Floats
from tisim.errors import InputError
from tisim.forces.curves import Curve, curve_of
from tisim.forces.model import Prepared, Target, Term
from tisim.forces.pair.parameters import PairValues, by_label_pair, checked_by_pair, checked_cutoff, skin_for
from tisim.forces.splines import hermite
from tisim.kernels.terms.pair_table import INTERVALS, PAIR_TABLE

_DEFAULT_START = 0.05  # of the cutoff
_NO_SPLINE = np.zeros(3), np.zeros((INTERVALS, 4))


class PairTable(Term):
    """E = Σ_{i<j} u(r_ij), with u sampled once into a cubic spline of 4,096 intervals.

    A pair that comes closer than its table's start raises InstabilityError.

    Args:
        table: the arrays `(r, energy)` or `(r, energy, force)`, or a Python function of r; in Å and eV.
            Or a dict of those, keyed by species pair.
        cutoff: in Å; by default where the arrays end. A number, or a dict keyed by species pair.
        start: the shortest distance; by default where the arrays begin, or a twentieth of a function's cutoff.
        shift: bring the energy to zero at the cutoff.
    """

    name = "pair_table"
    _advice = "see that no pair is closer than the start of its table, and check the table's units"
    _splines: Any
    _makers = ("_of",)

    def __init__(
        self, table: Any, cutoff: PairValues | None = None, *, start: float | None = None, shift: bool = False
    ) -> None:
        curves = checked_by_pair("table", table, lambda name, given: curve_of(name, given, "r"))
        cutoffs = None if cutoff is None else checked_cutoff(cutoff)
        start = None if start is None else checks.number("start", start, at_least=0)
        shift = checks.flag("shift", shift)
        keyed = [given for given in (curves, cutoffs) if isinstance(given, Mapping)]
        if len(keyed) == 2 and curves.keys() != keyed[1].keys():
            raise InputError("table and cutoff must have the same species pairs")

        def spline_of(pair: object) -> tuple[Floats, Floats]:
            curve = curves[pair] if isinstance(curves, Mapping) else curves
            return _resampled(curve, start, cutoffs[pair] if isinstance(cutoffs, Mapping) else cutoffs, shift=shift)

        splines = {pair: spline_of(pair) for pair in keyed[0]} if keyed else spline_of(None)
        self._keep(_splines=splines, _maker="_of", _given=((splines,), {}))  # a function cannot be stored

    @classmethod
    def _of(cls, splines: Any) -> "PairTable":
        term = cls._blank("_of", splines)
        term._keep(_splines=splines)
        return term

    @classmethod
    def from_file(
        cls,
        path: str | os.PathLike[str],
        keyword: str | Mapping[tuple[str, str], str] | None = None,
        cutoff: PairValues | None = None,
        *,
        shift: bool = False,
    ) -> "PairTable":
        """Reads a LAMMPS `table` file. `keyword` names its section, or one for each species pair."""
        from tisim.formats.pair_table import read_pair_table

        def section(_: str, name: str | None) -> Curve:
            data = read_pair_table(path, name)
            return curve_of(f"{os.fspath(path)} {name or ''}".strip(), (data.r, data.energy, data.force), "r")

        sections = checked_by_pair("keyword", keyword, section)
        return cls(dict(sections) if isinstance(sections, Mapping) else sections, cutoff, shift=shift)

    def __repr__(self) -> str:
        splines = self._splines.values() if isinstance(self._splines, Mapping) else [self._splines]
        return f"<PairTable to {max(math.sqrt(header[2]) for header, _ in splines):g} Å>"

    def _prepare(self, target: Target) -> Prepared:
        system = target.system
        by_species = isinstance(self._splines, Mapping) and len(system.labels) > 1
        by_pair = by_label_pair("PairTable", self._splines, system.labels, target.needed)
        tables = [table if isinstance(table, tuple) else _NO_SPLINE for row in by_pair for table in row]
        headers = np.array([header for header, _ in tables])
        cutoffs = np.sqrt(headers[:, 2]).reshape(len(system.labels), -1) * target.needed
        splines = np.concatenate([cubics for _, cubics in tables[: None if by_species else 1]])
        skin = skin_for(cutoffs, np.bincount(system.types))
        return Prepared(PAIR_TABLE, [headers.ravel(), splines, math.inf], cutoffs, skin, by_species)


def _resampled(curve: Curve, start: float | None, cutoff: float | None, *, shift: bool) -> tuple[Floats, Floats]:
    """The header and the cubics."""
    from scipy.interpolate import CubicSpline

    if cutoff == 0:
        return _NO_SPLINE
    if cutoff is None and math.isinf(curve.high):
        raise InputError("a PairTable from a function needs a cutoff")
    end = cutoff or curve.high
    if start is None:
        start = _DEFAULT_START * end if math.isinf(curve.high) else curve.low
    if not curve.low <= start < end <= curve.high * (1 + 1e-12):
        raise InputError(f"{curve.name} covers {curve.low:g} to {curve.high:g} Å, not {start:g} to {end:g} Å")
    r, spacing = np.linspace(start, end, INTERVALS + 1, retstep=True)
    energy = curve.sampled(r)
    slope = curve.slopes(r) if curve.slopes else CubicSpline(r, energy)(r, 1)
    return np.array([start, 1 / spacing, end**2]), hermite(energy - shift * energy[-1], slope * spacing)
