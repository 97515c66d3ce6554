"""Matches a delivery's header to the declared columns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from dvflow.errors import HeldError
from dvflow.model.columns import Column, header_key, header_signs, header_spelling, leading_underscores
from dvflow.model.source import Source

MAX_COLUMNS = 2_000
_NAMES_SHOWN = 8
_CHARACTERS_SHOWN = 60
_GUESSES_SHOWN = 5
_MISSPELLED = 0.8  # a text that is this similar to a declared name is a header, and no value

_Closeness = tuple[bool, ...]
_TESTS_OF_MARKS = 2  # the first ones in a `_Closeness`


@dataclass(frozen=True)
class HeaderMatch:
    """Where each column is in a header. Positions count from 0.

    `positions` is by declared name, and leaves out absent columns. `unmapped` has the position of each undeclared
    header, under a unique JSON key. `synonyms` has the further positions of a declared column in an ingested table,
    which gains a column for each spelling of a header.
    """

    positions: dict[str, int]
    unmapped: dict[str, int]
    synonyms: dict[str, list[int]] = field(default_factory=dict)
    ignored: tuple[int, ...] = ()

    @property
    def new_columns(self) -> tuple[str, ...]:
        return tuple(self.unmapped)


def match_header(header: Sequence[str], source: Source) -> HeaderMatch:
    """Find the declared columns in `header`. Raise `HeldError` if one is missing or matches two headers."""
    if len(header) > MAX_COLUMNS:
        raise HeldError(
            f"The header has {len(header):,} columns, and the limit is {MAX_COLUMNS:,}",
            "Deliver fewer columns, or check that the rows end with line breaks.",
        )
    declared = declared_columns(header, source)
    positions: dict[str, int] = {}
    unmapped: dict[str, int] = {}
    synonyms: dict[str, list[int]] = {}
    ignored: list[int] = []
    used_keys: set[str] = set()
    for position, (text, column) in enumerate(zip(header, declared, strict=True)):
        if column is None and source.ignores(text):
            ignored.append(position)
        elif column is None:
            key = _unique_key(text.strip() or f"column_{position + 1}", used_keys)
            unmapped[key] = position
        elif column.name in positions and source.ingest:
            synonyms.setdefault(column.name, []).append(position)
        elif column.name in positions:
            raise _two_headers_error(column, header[positions[column.name]], text)
        else:
            positions[column.name] = position
    _refuse_missing_columns(source, positions, list(unmapped))
    return HeaderMatch(positions, unmapped, synonyms, tuple(ignored))


def declared_columns(header: Sequence[str], source: Source) -> list[Column | None]:
    """The declared column for each name in a header, or None.

    A name gives way to one that spells the column more closely, as `_id` does to `id`, and `Margin %` to `Margin`.
    """
    by_key: dict[str, list[tuple[str, Column]]] = {}
    for spelling, column in _spellings(source):
        by_key.setdefault(header_key(spelling), []).append((spelling, column))
    matches = []
    closest: dict[tuple[Column | None, str], _Closeness] = {}
    for text in header:
        key = header_key(text)
        closeness, match = _closest_column(text, by_key.get(key, []), source)
        if source.ingest:  # its table gains a column for each file's punctuation, and all of them count
            closeness = closeness[:_TESTS_OF_MARKS]
        matches.append((key, closeness, match))
        closest[match, key] = max(closest.get((match, key), ()), closeness)
    return [match if closeness == closest[match, key] else None for key, closeness, match in matches]


def _closest_column(
    text: str, spellings: Sequence[tuple[str, Column]], source: Source
) -> tuple[_Closeness, Column | None]:
    """Choose among the columns that have a name or an alias with the same `header_key` as `text`."""
    found: dict[Column, _Closeness] = {}
    for spelling, column in spellings:
        is_alike = header_marks(text) == header_marks(spelling)
        if is_alike or not (_is_left_out(text, spelling, source) or _has_other_signs(text, column, spellings)):
            found[column] = max(found.get(column, ()), _closeness(text, spelling, column, source))
    best = max(found.values(), default=())
    columns = [column for column, closeness in found.items() if closeness == best]
    return (best, columns[0]) if len(columns) == 1 else ((), None)


def header_marks(header: str) -> tuple[str, int]:
    """What, unlike mere punctuation, may give a header another meaning."""
    return header_signs(header), leading_underscores(header)


def _is_left_out(text: str, spelling: str, source: Source) -> bool:
    """A pattern such as `*` leaves `Order #` to the column `order`. To ignore that header, list it in full."""
    if leading_underscores(text) != leading_underscores(spelling):
        return source.ignores(text)
    return text.strip().casefold() in map(str.casefold, source.ignore)


def _has_other_signs(text: str, column: Column, spellings: Sequence[tuple[str, Column]]) -> bool:
    """A column that is declared as `Margin $` never takes the values of `Margin %`."""
    declared = {header_signs(spelling) for spelling, owner in spellings if owner == column} - {""}
    return bool(declared) and header_signs(text) not in {"", *declared}


def _closeness(text: str, spelling: str, column: Column, source: Source) -> _Closeness:
    """The tests are in the order of their weight. In a file, case says nothing. A table's columns have exact names."""
    is_exact_table = bool(source.table and not source.ingest)
    return (
        leading_underscores(text) == leading_underscores(spelling),
        header_signs(text) == header_signs(spelling),
        is_exact_table and text.casefold() == spelling.casefold(),
        is_exact_table and text == spelling,
        header_spelling(text) == header_spelling(spelling),
        not source.ignores(text),
        not column.deprecated,
    )


def _spellings(source: Source) -> Iterator[tuple[str, Column]]:
    """Each declared name and alias. A later one wins: a name over an alias, and a live column over a deprecated one."""
    for deprecated in (True, False):
        columns = [column for column in source.columns if column.deprecated == deprecated and column.is_delivered]
        for column in columns:
            yield from ((alias, column) for alias in column.aliases)
        yield from ((column.name, column) for column in columns)


def columns_by_key(source: Source) -> dict[str, Column]:
    """Map the `header_key` of each declared name and alias to its column."""
    return {header_key(spelling): column for spelling, column in _spellings(source)}


def required_columns(source: Source) -> list[Column]:
    return [column for column in source.columns if not (column.optional or column.deprecated)]


def _unique_key(name: str, used_keys: set[str]) -> str:
    """Number `name` until it is unused, and add it to `used_keys`. Case is ignored, as some engines do in JSON keys."""
    key = name
    number = 1
    while key.casefold() in used_keys:
        number += 1
        key = f"{name}_{number}"
    used_keys.add(key.casefold())
    return key


def _refuse_missing_columns(source: Source, positions: dict[str, int], new_columns: Sequence[str]) -> None:
    missing = [column for column in required_columns(source) if column.name not in positions]
    if not positions and not missing:
        missing = [column for column in source.columns if not column.deprecated]
    if missing:
        raise _missing_columns_error(missing, _quotable(new_columns, missing, positions, source))
    for column in source.protected_columns:
        # Under a new header, the protected values would be kept in landing as they were delivered.
        if new_columns and column.name not in positions and not column.deprecated:
            names = _quotable(new_columns, [column], positions, source)
            new_column = f"the new column {_shown(names[0])}" if names else "one of the new columns"
            raise HeldError(
                f"The protected column '{column.name}' is missing, and may be {new_column}",
                "Add the new header to its 'aliases', or declare the new column.",
            )


def _quotable(
    new_columns: Sequence[str], missing: Sequence[Column], positions: dict[str, int], source: Source
) -> Sequence[str]:
    """Return the undeclared headers that a message may quote.

    In a file without a header they are the values of a row, and one of its values may happen to be a column's name.
    """
    if (source.table and not source.ingest) or len(positions) >= max(2, min(len(new_columns), len(missing))):
        return new_columns
    if source.has_pii or source.protected_columns:
        return []
    wanted = [header_key(column.name) for column in missing]
    return [text for text in new_columns if get_close_matches(header_key(text), wanted, cutoff=_MISSPELLED)]


def _two_headers_error(column: Column, first: str, second: str) -> HeldError:
    remedy = "Rename or remove one of them in the delivery."
    spellings = {header_spelling(first), header_spelling(second)}
    are_both_listed = len(spellings.intersection(map(header_spelling, (column.name, *column.aliases)))) == 2
    if are_both_listed or header_key(first) != header_key(second):
        name_of = header_spelling if are_both_listed else header_key
        alias = first if name_of(second) == name_of(column.name) else second
        remedy = (
            f"Did you mean {_shown(alias)} to be another column? Take it out of the 'aliases' of '{column.name}', "
            "or remove one of the two from the delivery."
        )
    elif len(spellings) == 2:
        remedy = f"Write the one that you mean, and not the other, in the 'aliases' of '{column.name}'."
    return HeldError(f"The headers {_shown(first)} and {_shown(second)} both match the column '{column.name}'", remedy)


def _missing_columns_error(missing: Sequence[Column], undeclared: Sequence[str]) -> HeldError:
    noun = "columns" if len(missing) > 1 else "column"
    cause = f"The header lacks the {noun} {_listed([column.name for column in missing])}"
    if undeclared:
        cause += f" (it has the undeclared {_listed(undeclared)})"
    by_key = {header_key(text): text for text in undeclared}
    guesses = []
    for column in missing[:_GUESSES_SHOWN]:
        if nearest := get_close_matches(header_key(column.name), by_key, n=1):
            guesses.append(f"Did you mean {_shown(by_key[nearest[0]])}? Add it to the 'aliases' of '{column.name}'.")
    advice = " ".join(guesses) or "If a column was renamed, add its new header to its 'aliases' in the manifest."
    return HeldError(cause, f"{advice} If deliveries may lack a column, set 'optional: true' on it.")


def _listed(names: Sequence[str]) -> str:
    shown = [_shown(name) for name in names[:_NAMES_SHOWN]]
    if len(names) > _NAMES_SHOWN:
        shown.append(f"and {len(names) - _NAMES_SHOWN:,} more")
    return ", ".join(shown)


def _shown(text: str) -> str:
    return repr(text if len(text) <= _CHARACTERS_SHOWN else f"{text[:_CHARACTERS_SHOWN]}…")
