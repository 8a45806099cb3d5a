"""Text files as people save them, and errors that name the file and the line."""

import codecs
import gzip
import itertools
import math
import os
import re
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from tisim import errors
from tisim.checks import Floats
from tisim.errors import InputError

PathLike = str | os.PathLike[str]
Line = tuple[int, str]  # a line's number and its text
Row = tuple[int, list[str]]  # a line's number and its words
Column = tuple[str, type]  # a name, and int, float or str
Table = NDArray[np.void]  # a record for each row, with a field for each column

_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
_REAL = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eEdD][+-]?[0-9]+)?")
_LONGEST_QUOTE = 60


class TruncatedError(InputError):
    """The file ends within a frame."""


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be the name of a file, not {path!r}")
    return Path(path).expanduser()


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def plain_name(path: Path) -> str:
    """What tells a file's kind: its name in lower case, without .gz."""
    return path.name.lower().removesuffix(".gz")


def suffix_of(path: Path) -> str:
    return Path(plain_name(path)).suffix


@contextmanager
def opened(path: Path) -> Iterator[TextIO]:
    opener: Callable[..., TextIO] = gzip.open if is_compressed(path) else open
    try:
        # Old files have Latin-1 in their comments, which must not stop the numbers from being read.
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            if file.buffer.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):  # type: ignore[attr-defined]
                raise InputError(f"{path} is UTF-16 text, as Windows PowerShell writes it; save it as UTF-8")
            yield file
    except EOFError as error:
        raise TruncatedError(f"cannot read {path}: {error}") from error
    except (OSError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def content_of(path: Path) -> str:
    with opened(path) as file:
        return file.read()


def fault(path: Path | str, line: int, cause: str) -> InputError:
    return InputError(f"{path}, line {line}: {cause}")


@contextmanager
def blamed_on(path: Path | str, line: int | None = None) -> Iterator[None]:
    """Puts the file and line in front of the errors of code that knows neither."""
    try:
        yield
    except InputError as error:
        raise (InputError(f"{path}: {error}") if line is None else fault(path, line, str(error))) from None


def warn(path: Path, message: str) -> None:
    errors.warn(f"{path}: {message}")


def quoted(text: str) -> str:
    text = text.strip()
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def is_integer(word: str) -> bool:
    return _INTEGER.fullmatch(word) is not None


def is_real(word: str) -> bool:
    return _REAL.fullmatch(word) is not None


def integer(word: str, name: str) -> int:
    if not is_integer(word):
        raise InputError(f"{name} must be a whole number of at most 18 digits, not {quoted(word)}")
    return int(word)


def real(word: str, name: str) -> float:
    """Takes Fortran's D exponents too."""
    if not is_real(word) or not math.isfinite(value := float(word.lower().replace("d", "e"))):
        raise InputError(f"{name} must be a finite number, not {quoted(word)}")
    return value


def reals(path: Path, row: Row, name: str, count: int) -> list[float]:
    """The words of a row that must be so many numbers."""
    line, words = row
    with blamed_on(path, line):
        if len(words) != count:
            raise InputError(f"expected {count} number{'s' * (count > 1)} for {name}, found {quoted(' '.join(words))}")
        return [real(word, f"each value of {name}") for word in words]


def vectors(table: Table, *names: str) -> Floats:
    return np.stack([table[name] for name in names], axis=1, dtype=np.float64)


def repeats(values: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Which values have occurred before."""
    if np.diff(np.sort(values)).all():  # the usual case, for which a plain sort is much faster
        return np.zeros(len(values), np.bool_)
    repeated = np.ones(len(values), np.bool_)
    repeated[np.unique(values, return_index=True)[1]] = False
    return repeated


@dataclass(frozen=True)
class Passage:
    """Consecutive lines of a file. Its rows are those that are neither blank nor only a comment.

    With `hash_in_words`, a # may be part of a value, and starts a comment only before or after all of a row's values.
    """

    path: Path
    first_line: int
    lines: Iterable[str]  # read more than once
    hash_in_words: bool = False

    def rows(self) -> Iterator[Row]:
        for number, line in enumerate(self.lines, self.first_line):
            words = (line if self.hash_in_words else line.partition("#")[0]).split()
            if words and words[0][0] != "#":
                yield number, words

    def line_of(self, row: int) -> int:
        return next(itertools.islice(self.rows(), row, None))[0]

    def refuse_rows(self, wrong: NDArray[np.bool_], cause: Callable[[int], str]) -> None:
        """Raises for the first row that is `wrong`, with the cause for that row."""
        if wrong.any():
            row = int(wrong.argmax())
            raise fault(self.path, self.line_of(row), cause(row))

    def table(self, columns: Sequence[Column]) -> Table:
        """All rows, as a record array with finite numbers."""
        storage = {int: np.int64, float: np.float64, str: object}
        dtype = np.dtype([(name, storage[kind]) for name, kind in columns])
        try:
            # NumPy 1 only warns as it truncates 0.5 to an integer.
            with warnings.catch_warnings():
                warnings.simplefilter("error")
                table = np.loadtxt(iter(self.lines), dtype, comments=None if self.hash_in_words else "#", ndmin=1)
            all_finite = all(np.isfinite(table[name]).all() for name, kind in columns if kind is float)
            if all_finite and not (self.hash_in_words and any(line.lstrip()[:1] == "#" for line in self.lines)):
                return table
        except (ValueError, Warning):
            pass
        # Several times slower, but it reads D exponents and finds the line at fault.
        return np.array([self._record(row, columns) for row in self.rows()], dtype)

    def _record(self, row: Row, columns: Sequence[Column]) -> tuple[Any, ...]:
        line, words = row
        if len(words) < len(columns) or (len(words) > len(columns) and words[len(columns)][0] != "#"):
            names = " ".join(name for name, _ in columns)
            raise fault(self.path, line, f"expected {len(columns)} values ({names}), found {len(words)}")
        try:
            return tuple(
                word if kind is str else (integer if kind is int else real)(word, name)
                for word, (name, kind) in zip(words, columns, strict=False)
            )
        except InputError as error:
            raise fault(self.path, line, str(error)) from None
