"""Unpacks the feeds that wrap each row in JSON: those of Debezium and wal2json."""

from __future__ import annotations

import json
import re

from dvflow.intake.contents import literal
from dvflow.model.columns import INTEGER, JSON, TEXT, TIMESTAMP, ColumnType
from dvflow.scaffold.feeds import DEBEZIUM_MARKER, commit_time, drop_rows, make_feed, technical
from dvflow.scaffold.headers import plain_name
from dvflow.scaffold.naming import is_key_name, unused
from dvflow.scaffold.sample import Sample, SampleColumn, Setting, names_of

_OMITTED = "__omitted"
_PLAIN_FIELD = re.compile(r"\w+", re.ASCII)


def debezium(sample: Sample) -> None:
    if "ts_ms" not in _fields(sample, f"json_keys({_document(sample, 'source')})"):
        return
    has_lsn = "lsn" in _fields(sample, f"json_keys({_document(sample, 'source')})")
    operation = technical(sample, "op", TEXT)
    wrappers = [technical(sample, name, JSON) for name in ("before", "after", "source") if sample.column(name)]
    sample.columns = [operation, *wrappers]
    if not sample.column("before"):
        sample.derive("before", "NULL")
    for name in ("before", "after"):
        technical(sample, name, JSON).options["optional"] = True
    drop_rows(sample, f"coalesce({operation.sql}, 'm') IN ('m', 't')")
    before, after = _document(sample, "before"), _document(sample, "after")
    for field in _fields(sample, f"json_keys({after})"):
        value = f"nullif(coalesce({after} ->> '{field}', {before} ->> '{field}'), '{DEBEZIUM_MARKER}')"
        _derive(sample, field, value).options["path"] = f"after.{field}"
    order_by = [_at_path(sample, "lsn", "source.lsn", INTEGER)] if has_lsn else []
    time = commit_time(sample, _at_path(sample, "source_ts_ms", "source.ts_ms", INTEGER))
    sample.settings["where"] = Setting("op <> 'm'", "This also filters out tombstones and transaction markers.")
    sample.settings["truncated_when"] = Setting("op = 't'")
    sample.settings["ignore"] = Setting(["*"], "The envelope's other fields say nothing of the row.")
    make_feed(sample, "Debezium", "op = 'd'", time, order_by, operation, ["c", "u", "d", "r", "t"])


def wal2json(sample: Sample) -> None:
    change = _document(sample, "change")
    fields = _fields(sample, f"{change} ->> '$.columns[*].name'")
    if not fields or sample.dialect is None or sample.dialect.name != "postgres":
        return
    lsn = technical(sample, "lsn", TEXT)
    sample.columns = [lsn, technical(sample, "change", JSON)]
    action = _at_path(sample, "action", "change.action", TEXT)
    drop_rows(sample, f"{action.sql} IN ('B', 'C', 'M', 'T')")
    has_time = "timestamp" in _fields(sample, f"json_keys({change})")
    time = _at_path(sample, "committed_at", "change.timestamp", TIMESTAMP) if has_time else None
    for field in fields:
        values = [
            f"({change} ->> '$.{part}[*].value')[list_position({change} ->> '$.{part}[*].name', '{field}')]"
            for part in ("columns", "identity")
        ]
        column = _derive(sample, field, f"coalesce({', '.join(values)})")
        column.stored = TEXT
        column.options["expression"] = _wal2json_value("columns", field)
    sample.settings["where"] = Setting("action NOT IN ('B', 'C', 'M')", "These are no rows.")
    sample.settings["truncated_when"] = Setting("action = 'T'")
    sample.settings["ignore"] = Setting(["*"])
    make_feed(sample, "wal2json", "action = 'D'", time, [lsn], action, ["I", "U", "D", "T"])


def finish(sample: Sample) -> None:
    """A deletion has its key in another place than other rows have it, so each part of the key reads both."""
    old_key = []
    for column in sample.key:
        if path := column.options.pop("path", None):
            new = _computed_before(sample, column, "new", path=path)
            old = _computed_before(sample, column, "old", path=path.replace("after", "before", 1))
            column.options["expression"] = f"COALESCE({new.name}, {old.name})"
        elif sample.tool == "wal2json":
            value = column.options["expression"]
            old = _computed_before(sample, column, "old", expression=value.replace("$.columns", "$.identity"))
            column.options["expression"] = f"COALESCE({value}, {old.name})"
            old_key.append(old)
    if old_key:
        sample.settings["previous_key"] = Setting(names_of(old_key))
        _mark_omitted_values(sample)


def _mark_omitted_values(sample: Sample) -> None:
    """wal2json leaves a large value out of an update that did not change it."""
    for column in sample.own_columns:
        found = column.options["expression"].removesuffix(" #>> '{}'")
        column.type = TEXT  # an expression has to cast for itself
        if column not in sample.key and not is_key_name(column.name):
            column.options["expression"] = f"COALESCE({found}, {literal(json.dumps(_OMITTED))}) #>> '{{}}'"
            column.options["unchanged_marker"] = _OMITTED


def _wal2json_value(part: str, field: str) -> str:
    return f"""jsonb_path_query_first(change::jsonb, '$.{part}[*] ? (@.name == "{field}").value') #>> '{{}}'"""


def _document(sample: Sample, name: str) -> str:
    column = sample.column(name)
    assert column
    return f"TRY_CAST({column.sql} AS JSON)"


def _fields(sample: Sample, names: str) -> list[str]:
    """Return the names in the lists that the SQL `names` gives, in their order. A path can spell only plain ones."""
    lists = f"SELECT DISTINCT {names} AS names FROM {sample.table} WHERE names NOTNULL ORDER BY len(names) DESC, names"
    found = dict.fromkeys(name for (row,) in sample.db.execute(lists).fetchall() for name in row)
    return [name for name in found if _PLAIN_FIELD.fullmatch(name)]


def _derive(sample: Sample, field: str, value: str) -> SampleColumn:
    return sample.derive(unused(plain_name(field), names_of(sample.columns)), value)


def _at_path(sample: Sample, name: str, path: str, type: ColumnType) -> SampleColumn:
    document, field = path.split(".")
    column = _derive(sample, name, f"{_document(sample, document)} ->> '{field}'")
    column.options["path"] = path
    return technical(sample, column.name, type)


def _computed_before(sample: Sample, column: SampleColumn, prefix: str, **options: str) -> SampleColumn:
    name = unused(f"{prefix}_{column.name}", names_of(sample.columns))
    added = SampleColumn(name, column.sql, options=dict(options), is_technical=True)
    sample.columns.insert(sample.columns.index(column), added)
    return added
