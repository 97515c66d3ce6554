"""Terminal output. Users' text is never markup, and cannot drive the terminal."""

from __future__ import annotations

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
    print(json.dumps(value, indent=2, default=_plain))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    from rich import box
    from rich.table import Table
    from rich.text import Text

    listed = list(rows)
    table = Table(
        box=box.SIMPLE_HEAD, title=Text(printable(title), "bold") or None, title_justify="left", pad_edge=False
    )
    for position, name in enumerate(header):
        is_numeric = any(type(row[position]) in (int, float) for row in listed)
        table.add_column(Text(printable(name)), justify="right" if is_numeric else "left", overflow="fold")
    for row in listed:
        table.add_row(*(Text(printable(shown(value))) for value in row))
    console().print(table)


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
