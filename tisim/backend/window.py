"""A GGUI window that shows pictures and reports keys and the mouse.

It lives in a process of its own. GGUI ends its process when a display is missing or goes away, writes a file into the
working folder, and cannot answer the desktop while a kernel compiles.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

from tisim.backend.devices import devices_of
from tisim.errors import BackendError
from tisim.parallel.launch import check_alone

_OFF_SCREEN = (
    'Or draw to a file, which needs no window: Viewer(...).save("picture.png"), `tisim view FILE --out picture.png`, '
    "or a demo's --headless"
)
_OPENING_SECONDS, _CLOSING_SECONDS = 60, 5


class Event(NamedTuple):
    """`kind` is key, repeat, press, move, release, resized or closed. x and y go from 0 to 1, from the top left."""

    kind: str
    name: str = ""
    x: float = 0.0
    y: float = 0.0
    shift: bool = False


class Window:
    def __init__(self, title: str, size: tuple[int, int]) -> None:
        check_window_needs()
        self.size, self._is_open, self._was_closed = size, False, False
        self._events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self._folder = tempfile.TemporaryDirectory(prefix="tisim-window-")
        self._log = Path(self._folder.name, "log")
        # The window must not take the simulation's choices of backend and device.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("TI_")}
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, Path(__file__).with_name("window_process.py"), self._folder.name],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=environment | {"ENABLE_TAICHI_HEADER_PRINT": "0", "TI_SKIP_VERSION_CHECK": "ON"},
                start_new_session=True,  # Ctrl-C is for the simulation, which then closes it
            )
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        try:
            self._send((title, size))
            if not self.events(_OPENING_SECONDS):
                raise self._failure(f"there was no answer in {_OPENING_SECONDS} s")
        except BaseException:
            self.close()
            raise
        self._is_open = True

    def __enter__(self) -> "Window":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def show(self, size: tuple[int, int], pixels: bytes) -> None:
        """`pixels` are RGB, row by row from the top."""
        self._send((size, pixels))

    def events(self, seconds: float) -> list[Event]:
        """All that have come, after waiting at most so long for the first."""
        events: list[Event] = []
        with contextlib.suppress(queue.Empty):
            while True:
                events.append(self._events.get(timeout=0 if events else seconds))
        for event in events:
            if event.kind == "resized":
                self.size = int(event.x), int(event.y)
            self._was_closed |= event.kind == "closed"
            if event.kind == "ended" and not self._was_closed:
                raise self._failure(self._last_words())
        return events

    def close(self) -> None:
        assert self._process.stdin and self._process.stdout
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        try:
            self._process.wait(_CLOSING_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._listener.join()
        self._process.stdout.close()
        self._folder.cleanup()

    def _send(self, message: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):  # `events` tells why it has gone
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def _listen(self) -> None:
        assert self._process.stdout
        with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._events.put(Event(*pickle.load(self._process.stdout)))
        self._events.put(Event("ended"))

    def _last_words(self) -> str:
        status = self._process.wait()
        said = [line.strip() for line in self._log.read_text(errors="replace").splitlines() if line.strip()]
        return "; ".join(said[-2:])[-300:] or f"its process ended with status {status}"

    def _failure(self, cause: str) -> BackendError:
        display = f"the display {os.environ['DISPLAY']}" if os.environ.get("DISPLAY") else "this display"
        if self._is_open:
            return BackendError(f"the window on {display} was lost ({cause}). The simulation is whole, and can go on")
        return BackendError(
            f"no window could be opened on {display} ({cause}). Check that it is alive, that you may use it, "
            f"and that Vulkan can draw on it (try vkcube). {_OFF_SCREEN}"
        )


def check_window_needs() -> None:
    check_alone("the viewer's window")
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise BackendError(
            f"a window needs a display, and DISPLAY is not set. Use a desktop or `ssh -X`. {_OFF_SCREEN}"
        )
    if sys.platform != "darwin" and not devices_of("vulkan"):  # on macOS Taichi brings its own
        raise BackendError(
            "a window needs a Vulkan driver, and none was found. Install your GPU's, or Mesa's software one "
            f"(Debian's mesa-vulkan-drivers and libvulkan1). {_OFF_SCREEN}"
        )
