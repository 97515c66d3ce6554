"""Words that the command line, the report and `init` share."""

from __future__ import annotations


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return such as "1 row", "1,200 rows" or "2 deliveries". `plural` is for any other ending."""
    if count == 1:
        return f"1 {noun}"
    regular = f"{noun[:-1]}ies" if noun.endswith("ry") else f"{noun}s"
    return f"{count:,} {plural or regular}"
