"""Prints messages, JSON and documents.

In a terminal, a message is wrapped between its words. In a log it stays on one line, so that grep finds all of it.

The output's encoding may lack a letter. Text for people then shows its escape sequence, JSON is plain ASCII anyway, and
a script or a document is always written as UTF-8.
"""

from __future__ import annotations

import io
import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, is_dataclass
from datetime import date, timedelta
from typing import Any, TextIO

from dvflow.cli.text import exact, printable, wrap

_TERMINAL_WIDTH = 80  # of one that does not tell its own
_LOG_WIDTH = 120


@dataclass
class _Spacing:
    """Keeps one blank line between paragraphs, and none before the first or after the last."""

    has_text: bool = False
    is_gap_due: bool = False


_spacing = _Spacing()


def start_output() -> None:
    """Prepare the standard output for a command.

    Like the standard error, it then escapes what its encoding lacks and writes each line at once. So a log that gets
    both has their lines in the right order.
    """
    _spacing.has_text = _spacing.is_gap_due = False
    _reconfigure(encoding=None)


def _reconfigure(encoding: str | None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a caller may have put a buffer of text in its place
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace", line_buffering=True)


def line_width(stream: TextIO) -> int:
    """Return `$COLUMNS`, or else the width of the stream's terminal, or else the width for a log."""
    columns = os.environ.get("COLUMNS", "")
    if columns.isdecimal() and int(columns):
        return int(columns)
    if not stream.isatty():
        return _LOG_WIDTH
    with suppress(OSError):
        return os.get_terminal_size(stream.fileno()).columns or _TERMINAL_WIDTH
    return _TERMINAL_WIDTH


def as_written(text: str, stream: TextIO) -> str:
    """Escape the letters that the stream lacks, as it would itself, so that the text can be measured."""
    encoding = stream.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def paragraph() -> None:
    """Set what is printed next apart from what came before."""
    _spacing.is_gap_due = _spacing.has_text


def say(text: str, style: str = "") -> None:
    """Print a message. `style` is one of rich's, and is used only in a terminal."""
    print_lines(_message_lines(text, sys.stdout), style)


def complain(text: str) -> None:
    """Print a message on the standard error."""
    print("\n".join(_message_lines(text, sys.stderr)), file=sys.stderr)


def _message_lines(text: str, stream: TextIO) -> list[str]:
    lines = [line.rstrip() for line in as_written(printable(text), stream).rstrip().split("\n")]
    if not stream.isatty():
        return lines
    width = line_width(stream)
    return [part for line in lines for part in wrap(line, width, hang=2)]


def print_lines(lines: Iterable[str], style: str = "") -> None:
    """Print lines without wrapping them: those that are laid out already, or are meant to be copied."""
    text = "\n".join(printable(line).rstrip() for line in lines)
    if _spacing.is_gap_due:
        print()
    _spacing.has_text, _spacing.is_gap_due = True, False
    if style and sys.stdout.isatty():
        from rich.console import Console  # here, to keep start-up cheap

        Console(markup=False, highlight=False, emoji=False).print(text, style=style, soft_wrap=True)
    else:
        print(text)


def suggest(purpose: str, *commands: str) -> None:
    """Print what to do next. Each command has a line of its own, so that it can be copied."""
    paragraph()
    say(f"{purpose}:")
    print_lines(f"  {command}" for command in commands)


def print_json(value: object) -> None:
    # JSON has no number for NaN and the infinities, which a float column can hold, so they become text.
    plain = json.loads(json.dumps(value, default=_plain), parse_constant=str)
    print(json.dumps(plain, indent=2))


def print_document(text: str) -> None:
    """Print what is meant to be saved or run, such as SQL, in which an escaped letter would make another name."""
    _reconfigure(encoding="utf-8")
    print(text)


def _plain(value: Any) -> object:
    """Convert a value that JSON has no type for."""
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, date):
        return value.isoformat()
    return exact(value)
