"""Reads a list of business keys, as people type it or save it from a spreadsheet. No message quotes a key."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Sequence

from dvflow.errors import UsageError
from dvflow.model.columns import header_key
from dvflow.model.entities import Hub
from dvflow.sqlgen.key_match import Key

_DELIMITERS = ",\t;"


def read_keys(text: str, hub: Hub, other_headers: Iterable[Sequence[str]] = ()) -> dict[int, Key]:
    """The keys by the numbers of their lines. A first line that names the key's columns gives their order."""
    headers = [list(map(header_key, names)) for names in (hub.business_key, *other_headers)]
    keys: dict[int, Key] = {}
    order = list(range(len(hub.business_key)))
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip(f' "{_DELIMITERS}'):
            continue
        parts = _parts(line.removeprefix("\ufeff"), number, hub)
        named = list(map(header_key, parts))
        header = next((names for names in headers if sorted(names) == sorted(named)), None)
        if header and not keys:
            order = [named.index(name) for name in header]
            continue
        if header and len(header) > 1:  # with its parts in another order, a key is someone else's
            raise UsageError(
                f"Line {number} names the key's columns, and is not the first line",
                "Remove any title above it, and give one list at a time.",
            )
        if all(part.strip() in ("", "-1") for part in parts):
            raise UsageError(f"Line {number} has the key -1, which stands for all rows without a key", "Remove it.")
        keys[number] = tuple(parts[place] if parts[place].strip() else None for place in order)
    if not keys:
        raise UsageError("No key was given", "Give each business key on a line of the standard input.")
    return keys


def _parts(line: str, number: int, hub: Hub) -> list[str]:
    count = len(hub.business_key)
    if count == 1 and not line.lstrip().startswith('"'):
        return [line.strip("\t")]
    readings = set()
    for delimiter in _DELIMITERS:
        try:
            (cells,) = csv.reader([line.strip(" ") if '"' in line else line], delimiter=delimiter, strict=True)
        except csv.Error:
            continue
        if len(cells) >= count and not any(cells[count:]):  # a spreadsheet may add empty cells
            readings.add(tuple(cells[:count]))
    if len(readings) != 1:
        raise UsageError(
            f"Line {number} cannot be read as a key of {hub.table}, which is ({', '.join(hub.business_key)})",
            "Separate the parts by commas, and put a part that has a comma, a semicolon or a tab in double quotes.",
        )
    return list(readings.pop())
