"""A file's rows, on their way to an engine."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class RawRows:
    """`query` is a DuckDB SELECT over local files, to be run in a session whose time zone is UTC. It yields:

    - every declared column under its declared name: in the declared type if it is in `typed`, else as text;
    - `dv_row_number` (BIGINT), which tells the rows apart and lets a person find one in the file;
    - `dv_unmapped` (text), a JSON object of the values in columns that the manifest does not declare, or NULL;
    - `dv_surplus` (text), the values beyond the end of the header, or NULL.

    `is_columnar` says that running the query again is cheaper than keeping its rows. `has_unreadable` says that a
    declared column may have a value with the mark of a `Flaw`, which traps its row. `dv_unmapped` has no marks.
    `plain` names columns of numbers in which each text is known to be short, and to have no exponent.
    """

    query: str
    typed: frozenset[str] = frozenset()
    is_columnar: bool = False
    has_unreadable: bool = False
    plain: frozenset[str] = frozenset()
