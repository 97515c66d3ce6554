"""Matches a delivery's header to the declared columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from dvflow.errors import HeldError
from dvflow.model.columns import Column, header_key
from dvflow.model.source import Source

MAX_COLUMNS = 2_000


@dataclass(frozen=True)
class HeaderMatch:
    """Positions count from 0.

    `positions` is by declared name, without absent columns. `unmapped` holds every other position, each under a
    unique JSON key. `synonyms` are a declared column's further positions, in a table that gains a column for each spelling.
    """

    positions: dict[str, int]
    unmapped: dict[str, int]
    synonyms: dict[str, list[int]] = field(default_factory=dict)

    @property
    def new_columns(self) -> tuple[str, ...]:
        return tuple(self.unmapped)


def match_header(header: Sequence[str], source: Source) -> HeaderMatch:
    if len(header) > MAX_COLUMNS:
        raise HeldError(
            f"The header has {len(header):,} columns, and the limit is {MAX_COLUMNS:,}",
            "Deliver fewer columns, or check that the rows end with line breaks.",
        )
    declared = columns_by_key(source)
    positions: dict[str, int] = {}
    unmapped: dict[str, int] = {}
    synonyms: dict[str, list[int]] = {}
    taken: set[str] = set()
    for position, text in enumerate(header):
        column = declared.get(header_key(text))
        if column is None:
            unmapped[_unique(text.strip() or f"column_{position + 1}", taken)] = position
        elif column.name in positions and source.ingest:
            synonyms.setdefault(column.name, []).append(position)
        elif column.name in positions:
            raise _two_headers(column, header[positions[column.name]], text)
        else:
            positions[column.name] = position
    new_columns = list(unmapped)
    if missing := [column for column in required_columns(source) if column.name not in positions]:
        # A file without a header starts with a row of values, which may be personal.
        is_shown = positions or not (source.has_pii or source.protected_columns)
        raise _missing(missing, new_columns if is_shown else ())
    if not positions:
        raise _missing([column for column in source.columns if not column.deprecated], new_columns)
    absent = [one for one in source.protected_columns if one.name not in positions and not one.deprecated]
    if absent and new_columns:  # under a new header, it would be kept in landing as it was delivered
        raise HeldError(
            f"The protected column '{absent[0].name}' is missing, and may be the new column {_shown(new_columns[0])}",
            "Add the new header to its 'aliases', or declare the new column.",
        )
    return HeaderMatch(positions, unmapped, synonyms)


def columns_by_key(source: Source) -> dict[str, Column]:
    """A column's own name wins over another's alias, and a live column over a deprecated one."""
    by_key: dict[str, Column] = {}
    for deprecated in (True, False):
        columns = [column for column in source.columns if column.deprecated == deprecated and not column.path]
        by_key |= {header_key(alias): column for column in columns for alias in column.aliases}
        by_key |= {header_key(column.name): column for column in columns}
    return by_key


def required_columns(source: Source) -> list[Column]:
    return [column for column in source.columns if not (column.optional or column.deprecated)]


def _unique(name: str, taken: set[str]) -> str:
    """Unique in any case, since some engines look JSON keys up without it."""
    key, copy = name, 1
    while key.casefold() in taken:
        copy += 1
        key = f"{name}_{copy}"
    taken.add(key.casefold())
    return key


def _two_headers(column: Column, first: str, second: str) -> HeldError:
    remedy = "Rename or remove one of them in the delivery."
    if header_key(first) != header_key(second):
        alias = first if header_key(second) == header_key(column.name) else second
        remedy = (
            f"Did you mean {_shown(alias)} to be another column? Take it out of the 'aliases' of '{column.name}', "
            "or remove one of the two from the delivery."
        )
    return HeldError(f"The headers {_shown(first)} and {_shown(second)} both match the column '{column.name}'", remedy)


def _missing(missing: Sequence[Column], undeclared: Sequence[str]) -> HeldError:
    cause = f"The header lacks the column{'s' * (len(missing) > 1)} {_listed([column.name for column in missing])}"
    if undeclared:
        cause += f" (it has the undeclared {_listed(undeclared)})"
    by_key = {header_key(text): text for text in undeclared}
    guesses = [
        f"Did you mean {_shown(by_key[nearest[0]])}? Add it to the 'aliases' of '{column.name}'."
        for column in missing[:5]
        if (nearest := get_close_matches(header_key(column.name), by_key, n=1))
    ]
    renamed = " ".join(guesses) or "If a column was renamed, add its new header to its 'aliases' in the manifest."
    return HeldError(cause, f"{renamed} If deliveries may lack a column, set 'optional: true' on it.")


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(_shown, names[:8])) + (", …" if len(names) > 8 else "")


def _shown(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:60]}…")
