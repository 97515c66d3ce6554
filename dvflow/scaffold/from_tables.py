"""Proposes a source from a table, which it profiles where it is."""

from __future__ import annotations

import re
from dataclasses import replace

from dvflow.engines import Engine
from dvflow.errors import UsageError
from dvflow.manifest.resolve.settings import parse_relation
from dvflow.model.columns import DATE, TEXT, TIMESTAMP
from dvflow.operations.column_profile import ColumnProfile, profile_query, read_profile
from dvflow.operations.profiling import column_name
from dvflow.scaffold.proposal import KEY_NAME, Proposal, identifier, proposal
from dvflow.sqlgen.stored import StoredColumn

_TIME_NAMES = ("applied|updat|modif|chang|snapshot|as_of", "effective|valid|load|ingest|extract", "creat|insert")
_NOT_WHEN_TRUE = re.compile("(^|_)(until|to|end|expir[a-z]*|due|birth[a-z]*|born|dob)(_|$)")
_ROWS_SAMPLED = 100_000


def propose_table(engine: Engine, name: str) -> Proposal:
    table, dialect = parse_relation(name), engine.dialect
    if not (columns := engine.columns(table) if "." in name else []):
        raise UsageError(
            f"{engine.address} has no table {name}",
            "Write schema.table, and check --db. A name that needs quotes is not found: make a view with a plain one.",
        )
    rows = f"(SELECT * FROM {dialect.relation(table)} LIMIT {_ROWS_SAMPLED}) t"
    profiles = {column: _profile(engine, column, rows) for column in columns}
    times = [
        column for column, found in profiles.items() if found.type in (str(DATE), str(TIMESTAMP)) and not found.nulls
    ]
    if not times or len(columns) < 2:
        raise UsageError(
            f"{name} needs a key, and a date or timestamp that is never empty and says when a row was true",
            "Add such a column in a view, and start from that.",
        )
    applied = min(times, key=lambda column: _unlikeliness(column_name(column.name)))
    others = [column for column in columns if column != applied]
    usable = [one for one in others if replace(profiles[one], distinct=profiles[one].rows).is_likely_key]
    usable.sort(key=lambda one: (not KEY_NAME.search(column_name(one.name)), -profiles[one].distinct))
    # In a table of changes, a key is unique only together with the time.
    repeated = "SELECT COUNT(*) FROM (SELECT 1 AS one FROM {} GROUP BY {}, {} HAVING COUNT(*) > 1) repeated"
    unique = (
        one
        for one in usable
        if not engine.value(repeated.format(rows, *(c.value(dialect, "t") for c in (one, applied))))
    )
    key = next(unique, None)
    found = proposal(
        identifier(table.name, "items"), list(profiles.values()), (column_name((key or (usable or others)[0]).name),)
    )
    time = column_name(applied.name)
    attributes = [name for name in found.attributes if name != time]
    return replace(found, table=name, applied=f"{{column: {time}}}", is_unique=bool(key), attributes=attributes)


def _unlikeliness(time: str) -> tuple[bool, int]:
    """That a column of this name says when its row was true."""
    rank = next((n for n, pattern in enumerate(_TIME_NAMES) if re.search(pattern, time)), len(_TIME_NAMES))
    return bool(_NOT_WHEN_TRUE.search(time)), rank


def _profile(engine: Engine, column: StoredColumn, rows: str) -> ColumnProfile:
    """Text stays text, unless it holds times."""
    query = profile_query(engine.dialect, column.text(engine.dialect, "t"), rows, is_deployed=False)
    found = read_profile(column.name, engine.rows(query)[0])
    is_decimal = column.type is not None and column.type.name == "decimal"
    fits_integer = found.type == "integer" or found.nulls == found.rows
    if column.type and is_decimal and not column.type.scale and fits_integer:  # as Snowflake declares integers
        return replace(found, type="integer")
    is_inferred = column.type is None or (column.type == TEXT and found.type in (str(DATE), str(TIMESTAMP)))
    return found if is_inferred else replace(found, type=str(column.type))
