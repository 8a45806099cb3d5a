"""Puts bytes into new files."""

import os
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from tisim import checks
from tisim.errors import InputError
from tisim.formats.text import PathLike, as_path, is_compressed
from tisim.parallel.launch import world

Chunk = bytes | memoryview  # a piece of a file


def packed_for(path: Path, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Compressed, if the name says so, as one gzip member. A file may hold many."""
    if not is_compressed(path):
        yield from chunks
        return
    packer = zlib.compressobj(level=1, wbits=zlib.MAX_WBITS | 16)
    yield from map(packer.compress, chunks)
    yield packer.flush()


def new_path(path: PathLike, *, overwrite: bool) -> Path:
    """The absolute name of a file that may be written."""
    path = as_path(path)
    checks.flag("overwrite", overwrite)
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}")
    if path.is_dir():
        raise InputError(f"{path} is a folder; give the name of a file")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists; choose another name, or pass overwrite=True")
    return path.absolute()


def save(path: PathLike, chunks: Iterable[Chunk], *, overwrite: bool) -> None:
    """Writes the whole file, or leaves whatever had that name as it was. Under MPI, the first rank does."""
    world().on_first(f"writing {path}", lambda: _save(path, chunks, overwrite=overwrite))


def _save(path: PathLike, chunks: Iterable[Chunk], *, overwrite: bool) -> None:
    path = new_path(path, overwrite=overwrite)
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        try:
            with draft.open("wb") as file:
                file.writelines(packed_for(path, chunks))
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
