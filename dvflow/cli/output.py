"""Terminal output. Users' text is never markup, and cannot drive the terminal.

The output's encoding may lack a letter. Text for people then shows its escape sequence, JSON is plain ASCII anyway, and
a script or a document is always written as UTF-8.
"""

from __future__ import annotations

import io
import json
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict, is_dataclass
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_PIPED_WIDTH = 200


def escape_missing_letters() -> None:
    """Make the standard output escape what its encoding lacks, as Python's standard error always does."""
    _reconfigure(encoding=None)


def _reconfigure(encoding: str | None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a caller may have put a buffer of text in its place
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")


def printable(text: str) -> str:
    """Replace each control character by its escape sequence."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def console() -> Console:
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else _PIPED_WIDTH)


def say(text: str, style: str = "") -> None:
    if style and sys.stdout.isatty():
        console().print(printable(text), style=style, soft_wrap=True)
    else:
        print(printable(text))


def print_json(value: object) -> None:
    # JSON has no number for NaN and the infinities, which a float column can hold, so they become text.
    plain = json.loads(json.dumps(value, default=_plain), parse_constant=str)
    print(json.dumps(plain, indent=2))


def print_document(text: str) -> None:
    """Print what is meant to be saved or run, such as SQL, in which an escaped letter would make another name."""
    _reconfigure(encoding="utf-8")
    print(text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    from rich import box
    from rich.table import Table
    from rich.text import Text

    listed = list(rows)
    output = console()

    def cell(text: str, style: str = "") -> Text:
        # Escaped here and not by the stream, so that the columns are measured with the escapes.
        return Text(printable(text).encode(output.encoding, "backslashreplace").decode(output.encoding), style)

    table = Table(box=box.SIMPLE_HEAD, title=cell(title, "bold") or None, title_justify="left", pad_edge=False)
    for position, name in enumerate(header):
        is_numeric = any(type(row[position]) in (int, float) for row in listed)
        table.add_column(cell(name), justify="right" if is_numeric else "left", overflow="fold")
    for row in listed:
        table.add_row(*(cell(shown(value)) for value in row))
    output.print(table)


def shown(value: object) -> str:
    """Return a value as the text of a table's cell."""
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if type(value) is int:
        return f"{value:,}"
    if type(value) is float:
        return f"{value:.2f}"
    return "" if value is None else str(value)


def _plain(value: Any) -> object:
    """Convert a value that JSON has no type for."""
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.hex()
    return str(value)
