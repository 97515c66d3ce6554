"""The `dvflow` command.

Each module registers a few commands, and a command's docstring is its help text. `catalogue.py` gives each its job and
its examples. Every start imports all of these modules, so a command imports what only it needs inside its function,
which keeps start-up cheap.
"""

from __future__ import annotations

import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from dvflow.cli import (
    amending,
    authoring,
    changing,
    curating,
    deduplicating,
    inspecting,
    loading,
    offline,
    showing,
    starting,
)
from dvflow.cli.command import Commands, decode_text_arguments, parse_command_line
from dvflow.cli.help import RootParser
from dvflow.cli.output import complain, start_output
from dvflow.cli.text import printable
from dvflow.errors import DvflowError, UsageError
from dvflow.version import __version__

_INTERRUPTED = 130


def parser() -> RootParser:
    root = RootParser(prog="dvflow", description="Loads a Data Vault from one manifest.", add_help=False)
    root.add_argument("--help", "-h", action="help", help="Show this help")
    root.add_argument("--version", action="version", version=f"dvflow {__version__}", help="Show the version")
    root.add_argument("--debug", action="store_true", help="Show statements and tracebacks")
    commands = Commands(root)
    for module in (
        starting,
        loading,
        changing,
        offline,
        inspecting,
        showing,
        amending,
        curating,
        deduplicating,
        authoring,
    ):
        module.register(commands)
    return root


def main(argv: Sequence[str] | None = None) -> int:
    start_output()
    arguments = parse_command_line(parser(), sys.argv[1:] if argv is None else argv)
    decode_text_arguments(arguments)
    _log_to_stderr(logging.DEBUG if arguments.debug else logging.INFO)
    try:
        with _interrupted_by_sigterm():
            return int(arguments.handler(arguments) or 0)
    except KeyboardInterrupt:
        complain("Interrupted. What was committed stays; run again to go on.")
        return _INTERRUPTED
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain when it flushes the output at exit.
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        if arguments.debug:
            raise
        if isinstance(error, DvflowError):
            text = str(error)
        else:
            text = f"Unexpected {type(error).__name__}: {error}. Run with --debug for details."
        complain(f"dvflow: {text}")
        return 2 if isinstance(error, UsageError) else 1


@contextmanager
def _interrupted_by_sigterm() -> Iterator[None]:
    """Makes a terminated command cancel its statement and roll back, as an interrupted one does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous or signal.SIG_DFL)


class _Stderr(logging.Handler):
    """Logs to the standard error. It looks the stream up each time, since a progress display replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno > logging.DEBUG:
            complain(self.format(record))
        else:  # a statement or a traceback, which must not be wrapped
            print(printable(self.format(record)), file=sys.stderr)


def _log_to_stderr(level: int) -> None:
    log = logging.getLogger("dvflow")
    log.handlers = [_Stderr()]
    log.setLevel(level)
    # A command prints its own summary, so each deployment, file, claim and commit is shown only with --debug.
    if level > logging.DEBUG:
        log.handlers[0].addFilter(lambda record: record.name != "dvflow.ledger" or record.levelno > logging.INFO)
