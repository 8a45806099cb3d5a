"""Writes pictures: one PNG, a folder of numbered ones, or a GIF."""

import io
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from PIL import Image

from tisim import checks
from tisim.errors import InputError
from tisim.formats import saving
from tisim.formats.text import PathLike, as_path
from tisim.parallel.launch import world

_NUMBERED = "frame_[0-9]*.png"
_PALETTE_SAMPLES = 8


def png_of(picture: Image.Image) -> bytes:
    packed = io.BytesIO()
    picture.save(packed, "PNG", compress_level=1)  # higher levels take longer than the drawing
    return packed.getvalue()


def save_png(path: PathLike, picture: Image.Image, *, overwrite: bool) -> None:
    saving.save(path, [png_of(picture)], overwrite=overwrite)


def save_gif(path: PathLike, pictures: Iterable[Image.Image], fps: float, *, overwrite: bool) -> None:
    """All frames share one palette, or the parts that stay would flicker."""
    frames = list(pictures)
    samples = frames[:: -(-len(frames) // _PALETTE_SAMPLES)]
    sheet = Image.new("RGB", (frames[0].width, frames[0].height * len(samples)))
    for number, sample in enumerate(samples):
        sheet.paste(sample, (0, number * sample.height))
    palette = sheet.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2_000)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    packed = io.BytesIO()
    first.save(packed, "GIF", save_all=True, append_images=rest, duration=1000 / fps, loop=0)
    saving.save(path, [packed.getvalue()], overwrite=overwrite)


def checked_folder(folder: PathLike, *, overwrite: bool) -> Path:
    folder = as_path(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; give the name of a folder")
    if not checks.flag("overwrite", overwrite) and any(folder.glob(_NUMBERED)):
        raise InputError(f"{folder} holds frames already; choose another folder, or pass overwrite=True")
    return folder


def _clear(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for old in folder.glob(_NUMBERED):  # a longer film's last frames would pass for this one's
            if old.stem.removeprefix("frame_").isdigit():
                old.unlink()
    except OSError as error:
        raise InputError(f"cannot write into {folder}: {error.strerror}") from error


def save_numbered(folder: Path, pictures: Iterable[Image.Image]) -> list[Path]:
    """Each is packed on another thread while the next is made, except under MPI, whose calls must keep their order."""
    world().on_first(f"writing into {folder}", lambda: _clear(folder))
    paths: list[Path] = []
    pending: Future[None] | None = None
    with ThreadPoolExecutor(1) as thread:
        for number, picture in enumerate(pictures):
            if pending:
                pending.result()
            paths.append(folder / f"frame_{number:05}.png")
            if world().size > 1:
                save_png(paths[-1], picture, overwrite=False)
            else:
                pending = thread.submit(save_png, paths[-1], picture, overwrite=False)
        if pending:
            pending.result()
    return paths
