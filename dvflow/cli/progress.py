"""Shows on the standard error that long work is going on, and where it has got to. Short work shows nothing."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from dvflow.cli.output import as_written
from dvflow.cli.text import one_line
from dvflow.progress import current_steps

# In seconds. The first wait spares a short command the import of rich.
TERMINAL_WAIT = 0.5
TERMINAL_INTERVAL = 0.2
LOG_WAIT = 10.0
LOG_INTERVAL = 30.0


@contextmanager
def progress(activity: str) -> Iterator[None]:
    """Show the steps of the block, under a word such as "Loading". The block must not print to the standard output."""
    display = _Display(activity)
    can_redraw = sys.stderr.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")
    # A thread, so that the clock goes on during one long statement.
    thread = threading.Thread(target=display.redraw if can_redraw else display.log, daemon=True)
    thread.start()
    try:
        yield
    finally:
        display.ended.set()
        thread.join()


class _Display:
    def __init__(self, activity: str) -> None:
        self.ended = threading.Event()
        self._activity = activity
        self._stream = sys.stderr  # rich replaces sys.stderr while it redraws
        self._started = time.monotonic()

    def log(self) -> None:
        """Write a plain line now and then."""
        wait = LOG_WAIT
        while not self.ended.wait(wait):
            with suppress(OSError):  # the log's reader has gone, which is no reason to stop the work
                self._stream.write("; ".join(self._lines()) + "\n")
            wait = LOG_INTERVAL

    def redraw(self) -> None:
        """Keep a few lines up to date, and erase them at the end. Meanwhile rich puts any message above them."""
        if self.ended.wait(TERMINAL_WAIT):
            return
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        terminal = Console(file=self._stream, markup=False, highlight=False, emoji=False, soft_wrap=True)
        live = Live(console=terminal, transient=True, auto_refresh=False, redirect_stdout=False)
        with suppress(OSError), live:
            while not self.ended.is_set():
                live.update(Text("\n  ".join(self._lines()), no_wrap=False, overflow="fold"), refresh=True)
                self.ended.wait(TERMINAL_INTERVAL)

    def _lines(self) -> list[str]:
        elapsed = timedelta(seconds=int(time.monotonic() - self._started))
        steps = [as_written(one_line(step), self._stream) for step in current_steps()]
        return [f"{self._activity} for {elapsed}", *steps]
