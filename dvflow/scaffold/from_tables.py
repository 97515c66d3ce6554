"""Proposes a source from a table, which it profiles where it is."""

from __future__ import annotations

import re
from dataclasses import replace

from dvflow.engines import Engine
from dvflow.errors import UsageError
from dvflow.manifest.resolve.settings import parse_relation
from dvflow.model.columns import DATE, TEXT, TIMESTAMP
from dvflow.operations.column_profile import ColumnProfile, profile_query, read_profile
from dvflow.operations.profiling import column_name, is_unique
from dvflow.scaffold.proposal import KEY_NAME, Proposal, identifier, proposal
from dvflow.sqlgen.stored import StoredColumn

_TIME_TYPES = (str(DATE), str(TIMESTAMP))
# Names of columns that say when a row was true, the likeliest first, and of those that say something else.
_TIME_NAMES = ("applied|updat|modif|chang|snapshot|as_of", "effective|valid|load|ingest|extract", "creat|insert")
_NOT_WHEN_TRUE = re.compile("(^|_)(until|to|end|expir[a-z]*|due|birth[a-z]*|born|dob)(_|$)")
_ROWS_SAMPLED = 100_000


def propose_table(engine: Engine, name: str) -> Proposal:
    table = parse_relation(name)
    columns = engine.columns(table) if "." in name else []
    if not columns:
        raise UsageError(
            f"{engine.address} has no table {name}",
            "Write schema.table, and check --db. A name that needs quotes is not found: make a view with a plain one.",
        )
    rows = f"(SELECT * FROM {engine.dialect.relation(table)} LIMIT {_ROWS_SAMPLED}) t"
    profiles = {column: _profile(engine, column, rows) for column in columns}
    times = [column for column, profile in profiles.items() if profile.type in _TIME_TYPES and not profile.nulls]
    if not times or len(columns) < 2:
        raise UsageError(
            f"{name} needs a key, and a date or timestamp that is never empty and says when a row was true",
            "Add such a column in a view, and start from that.",
        )
    applied = min(times, key=lambda column: _unlikeliness(column_name(column.name)))
    others = [column for column in columns if column != applied]
    candidates = [column for column in others if profiles[column].can_be_key_part]
    candidates.sort(key=lambda column: (not KEY_NAME.search(column_name(column.name)), -profiles[column].distinct))
    unique_column = _first_unique(engine, rows, candidates, applied)
    key = unique_column or (candidates or others)[0]
    proposed = proposal(identifier(table.name, "items"), list(profiles.values()), (column_name(key.name),))
    applied_name = column_name(applied.name)
    return replace(
        proposed,
        table=name,
        applied=f"{{column: {applied_name}}}",
        is_unique=unique_column is not None,
        attributes=[attribute for attribute in proposed.attributes if attribute != applied_name],
    )


def _first_unique(
    engine: Engine, rows: str, candidates: list[StoredColumn], applied: StoredColumn
) -> StoredColumn | None:
    """Returns the first candidate that is unique together with the time, as a key is in a table of changes."""
    for column in candidates:
        if is_unique(engine, rows, [column.value(engine.dialect, "t"), applied.value(engine.dialect, "t")]):
            return column
    return None


def _unlikeliness(name: str) -> tuple[bool, int]:
    """Returns a sort key that is lowest for the column name most likely to say when its row was true."""
    ranks = [rank for rank, pattern in enumerate(_TIME_NAMES) if re.search(pattern, name)]
    return bool(_NOT_WHEN_TRUE.search(name)), min(ranks, default=len(_TIME_NAMES))


def _profile(engine: Engine, column: StoredColumn, rows: str) -> ColumnProfile:
    """Profiles a column. It keeps its stored type, unless that is unknown to dvflow or hides an integer or a time."""
    query = profile_query(engine.dialect, column.text(engine.dialect, "t"), rows, is_deployed=False)
    profile = read_profile(column.name, engine.rows(query)[0])
    if column.type is None or (column.type == TEXT and profile.type in _TIME_TYPES):
        return profile
    fits_integer = profile.type == "integer" or profile.nulls == profile.rows
    if column.type.name == "decimal" and not column.type.scale and fits_integer:  # as Snowflake declares integers
        return replace(profile, type="integer")
    return replace(profile, type=str(column.type))
