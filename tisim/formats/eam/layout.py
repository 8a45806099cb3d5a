"""Finds the tables in the body of an EAM file, where nothing but the count of values tells where one ends."""

import bisect
import itertools
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tisim.checks import Floats
from tisim.errors import InputError
from tisim.formats import text
from tisim.formats.text import Row

# What follows the header, in order: a table's name and length, or an element's name and None for its line.
Layout = list[tuple[str, int | None]]


@dataclass
class _Fit:
    """How far a layout matches the file. Spans and `end` count words from the start of the body."""

    spans: list[tuple[int, int]] = field(default_factory=list)
    element_rows: list[Row] = field(default_factory=list)
    skipped_at: list[int] = field(default_factory=list)  # rows whose last values belong to no table
    end: int = 0
    failure: InputError | None = None


class Body:
    """The rows below the header, whose last line is `header_line`."""

    def __init__(self, path: Path, header_line: int, rows: list[Row]) -> None:
        self._path = path
        self._rows = rows
        self._last_line = rows[-1][0] if rows else header_line
        self._words = [word for _, words in rows for word in words]
        self._starts = list(itertools.accumulate((len(words) for _, words in rows), initial=0))

    def read(self, layouts: list[Layout], nr: int) -> tuple[list[Floats], list[Row]]:
        """The tables and the elements' lines, by the layout that leaves the fewest values over.

        LAMMPS starts each table on a new line and drops what is left of the line before. A file that cannot be read
        so is taken with its tables running on within lines, but only if it has exactly the right number of values.
        """
        by_line = [self._fit(layout, run_on=False) for layout in layouts]
        fits = [fit for fit in by_line if fit.failure is None]
        if not fits:
            running_on = (self._fit(layout, run_on=True) for layout in layouts)
            fits = [fit for fit in running_on if fit.failure is None and fit.end == len(self._words)]
        best = max(fits or by_line, key=lambda fit: fit.end)
        tables = [self._values(*span) for span in best.spans]
        if best.failure is not None:
            raise best.failure
        self._account_for_surplus(best, nr)
        return tables, best.element_rows

    def _fit(self, layout: Layout, *, run_on: bool) -> _Fit:
        fit = _Fit()
        for name, length in layout:
            left = len(self._words) - fit.end
            if left < (length or 1):
                missing = (
                    f"before the line of {name}" if length is None else f"in {name}, after {left} of {length} values"
                )
                fit.failure = text.fault(self._path, self._last_line, f"the file ends {missing}")
                fit.end = len(self._words)
                break
            if length is None:
                row = self._row_of(fit.end)
                line, words = self._rows[row]
                if self._starts[row] != fit.end or not _describes_element(words):
                    cause = f"expected the atomic number and mass of {name}, not {text.quoted(' '.join(words))}"
                    fit.failure = text.fault(self._path, line, f"{cause}; do the tables have the header's lengths?")
                    break
                fit.element_rows.append(self._rows[row])
                fit.end += len(words)
                continue
            fit.spans.append((fit.end, fit.end + length))
            fit.end += length
            row = self._row_of(fit.end - 1)
            if not run_on and fit.end != self._starts[row + 1]:
                fit.skipped_at.append(row)
                fit.end = self._starts[row + 1]
        return fit

    def _row_of(self, word: int) -> int:
        return bisect.bisect_right(self._starts, word) - 1

    def _values(self, start: int, stop: int) -> Floats:
        values = np.empty(stop - start)
        for index in range(start, stop):
            try:
                values[index - start] = text.real(self._words[index], "a table's value")
            except InputError as error:
                raise text.fault(self._path, self._rows[self._row_of(index)][0], str(error)) from None
        return values

    def _account_for_surplus(self, fit: _Fit, nr: int) -> None:
        left = self._words[fit.end :]
        if left:
            line, last = self._rows[self._row_of(fit.end)][0], self._rows[-1][1]
            if len(left) >= nr:
                cause = f"{len(left)} values follow the last table: the header is wrong, or this is ADP and not EAM"
                raise text.fault(self._path, line, cause)
            if len(fit.element_rows) == 2 and len(last) > 2 and last[0] == str(len(last) - 2):
                cause = (
                    "a polynomial follows the tables, as in a concentration-dependent EAM (cdeam), which is not read"
                )
                raise text.fault(self._path, self._last_line, cause)
            text.warn(self._path, f"the {len(left)} values from line {line} on follow the last table and are not used")
        if fit.skipped_at:
            lines = ", ".join(str(self._rows[row][0]) for row in fit.skipped_at)
            text.warn(self._path, f"values past a table's end are not used, as in LAMMPS (line {lines})")


def _describes_element(words: list[str]) -> bool:
    """Whether a line can be "atomic-number mass [lattice-constant [lattice]]" rather than part of a table."""
    if len(words) < 2 or not text.is_integer(words[0]) or not text.is_real(words[1]):
        return False
    names_lattice = not all(map(text.is_real, words))
    return names_lattice or (len(words) <= 4 and int(words[0]) >= 1)
