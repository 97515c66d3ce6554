"""Makes text fit for a terminal or a log. Users' text is never markup, and cannot drive the terminal."""

from __future__ import annotations

import re
from datetime import datetime
from decimal import Decimal

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# A line may end only between these pieces, so that what a reader would copy stays whole.
_PIECE = r"""(?x)
    (?: `[^`]+`                                             # a command
      | (?<!\w) ' (?:[^'\ ]*\ ){0,8} [^'\ ]* ' (?!\w)       # a quoted name or setting
      | \b (?:DROP|CREATE|GRANT|ALTER) (?:\ [A-Z]+)+ \ \S+  # a short statement
      | \b pip\ install\ '[^']+'
      | \d{4}-\d\d-\d\d \ \d\d:\d\d                         # a timestamp
      | / [^\s/.,:;]+ (?:\ [^\s/.,:;]+){1,4} (?=/|\.\w)     # a folder or a file that has spaces in its name
      | (?<!\S) \d+ \ (?=[a-z])                             # a count and its noun
      | [^\ ]
    )+ \ *
"""


def printable(text: str) -> str:
    """Replace each control character by its escape sequence. Line feeds and tabs stay."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    """Escape line feeds and tabs too, so that a value or a file's name cannot pass for a line of dvflow's own."""
    return printable(text).replace("\n", r"\n").replace("\t", r"\t")


def width_of(text: str) -> int:
    """Return how many columns the text takes. A Chinese character takes two, and a combining accent none."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len  # here, to keep start-up cheap

    return cell_len(text)


def pieces(text: str) -> list[str]:
    """Split a line where it may be broken. Each piece keeps the spaces that follow it."""
    return re.findall(_PIECE, text)


def fill(parts: list[str], width: int, first_margin: str = "", margin: str = "") -> list[str]:
    """Put as many parts on each line as fit. One that is wider than a line stands alone, and is not broken."""
    lines = [first_margin + "".join(parts[:1])]
    for part in parts[1:]:
        if width_of(lines[-1] + part.rstrip()) <= width:
            lines[-1] += part
        else:
            lines.append(margin + part)
    return [line.rstrip() for line in lines]


def wrap(line: str, width: int, hang: int = 0) -> list[str]:
    """Break a line between its words. The later lines are indented as the first is, and by `hang` more."""
    if width_of(line) <= width:
        return [line.rstrip()]
    margin = " " * (len(line) - len(line.lstrip(" ")))
    return fill(pieces(line), width, margin, margin + " " * hang)


def shown(value: object) -> str:
    """Return a count, a duration in seconds, a time or a name as people read it."""
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if type(value) is int:
        return f"{value:,}"
    if type(value) is float:
        return f"{value:.2f}"
    return "" if value is None else exact(value)


def exact(value: object) -> str:
    """Return a stored value with all of its digits or bytes."""
    if isinstance(value, Decimal):
        return f"{value:f}"  # str() would give 0E-8
    if isinstance(value, bytes | bytearray | memoryview):
        return value.hex()
    return str(value)
