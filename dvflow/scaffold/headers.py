"""Turns the headers of a source's samples into columns that `run` will match to them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from dvflow.intake.header import header_marks
from dvflow.model.columns import header_key, header_spelling, leading_underscores
from dvflow.operations.profiling import column_name
from dvflow.scaffold.naming import unused
from dvflow.scaffold.sample import SampleColumn

_NAME_BYTES = 56  # PostgreSQL keeps 63
_SIGN_WORDS = str.maketrans({"%": " pct ", "#": " no "})


def columns_of(
    header_rows: Sequence[Sequence[str]], *, are_json_keys: bool = False
) -> tuple[list[SampleColumn], list[str]]:
    """Return the columns, and a sentence about each header that cannot be declared.

    A column that some of the rows lack is optional. JSON may spell one key in several ways within a file.
    """
    doubts = []
    repeated: set[str] = set()
    crowded_keys: set[str] = set()  # those under which one file has several headers, so that punctuation matters
    for row in header_rows:
        spellings = Counter(header_spelling(header) for header in row)
        keys = Counter(map(header_key, spellings))
        crowded_keys |= {key for key, count in keys.items() if count > 1}
        if not are_json_keys:
            repeated |= {spelling for spelling, count in spellings.items() if count > 1}
    groups: dict[object, list[str]] = {}
    for row in header_rows:
        for place, header in enumerate(row, 1):
            key, spelling = header_key(header), header_spelling(header)
            if not header.strip():
                doubts.append(f"Column {place} has no header, so it is not declared. Landing keeps its values.")
            elif spelling in repeated or not " ".join(header.split()).isprintable():
                fault = "Several columns have" if spelling in repeated else "No manifest can name"
                doubts.append(f"{fault} the header {header!r}, so it is not declared. Landing keeps the values.")
            else:
                groups.setdefault(spelling if key in crowded_keys else (key, header_marks(header)), []).append(header)
    columns = _named([list(dict.fromkeys(headers)) for headers in groups.values()])
    for column in columns:
        if any(set(column.headers).isdisjoint(row) for row in header_rows):
            column.options["optional"] = True
    return columns, list(dict.fromkeys(doubts))


def plain_name(header: str) -> str:
    name = "_" * leading_underscores(header) + column_name(header.translate(_SIGN_WORDS))
    return name.encode()[:_NAME_BYTES].decode(errors="ignore")


def _named(groups: list[list[str]]) -> list[SampleColumn]:
    """Give each group of headers a name that spells no header of another group."""
    owners = {header_spelling(header): place for place, headers in enumerate(groups) for header in headers}
    columns = []
    for place, headers in enumerate(groups):
        refused: list[str] = []
        name = plain_name(headers[0])
        while owners.setdefault(header_spelling(name), place) != place:
            refused.append(name)
            name = unused(refused[0], refused)
        columns.append(SampleColumn(name, f"c{place}", headers))
    return columns
