"""Knows the columns of replication tools, and proposes the settings that docs/replication-tools.md gives for each."""

from __future__ import annotations

import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from dvflow.model.columns import BOOLEAN, INTEGER, TEXT, TIMESTAMP, ColumnType
from dvflow.scaffold import envelopes, naming
from dvflow.scaffold.deliveries import can_upsert
from dvflow.scaffold.feeds import DEBEZIUM_MARKER, commit_time, drop_rows, make_feed, technical
from dvflow.scaffold.sample import Sample, SampleColumn, Setting

# The columns of these tools that no setting needs are ignored.
_PREFIXES = {"_fivetran_*": "Fivetran", "_airbyte_*": "Airbyte", "_dlt_*": "dlt"}


def recognise_tool(sample: Sample) -> None:
    """Set the source up for the tool whose columns it has. This comes before types and keys, which it narrows."""
    for column_names, set_up in _TOOLS:
        if all(map(sample.column, column_names)):
            set_up(sample)
            if sample.tool:
                break
    for pattern, tool in _PREFIXES.items():
        if _ignore(sample, pattern):
            sample.tool = sample.tool or tool


def finish_tool(sample: Sample) -> None:
    """Add the settings that depend on the key."""
    if not sample.tool:
        return
    if "deleted_when" in sample.settings and not sample.key:
        for key in ("deleted_when", "truncated_when"):
            sample.settings.pop(key, None)
        sample.doubts.append("A deletion needs a key. Add 'key' and 'deleted_when': see docs/replication-tools.md.")
        return
    envelopes.finish(sample)
    if sample.tool == "Debezium":
        for column in sample.own_columns:
            if column.type == TEXT and column not in sample.key and not naming.is_key_name(column.name):
                column.options["unchanged_marker"] = DEBEZIUM_MARKER
    if sample.tool == "Airbyte" and sample.is_table:
        _finish_airbyte(sample)
    if sample.tool in ("dlt", "Fivetran history") and can_upsert(sample) and not sample.versioned_by:
        sample.settings["delivery"] = Setting("full", "A deleted row vanishes, so only this notices it.")
        if "where" not in sample.settings:
            sample.settings["applied_timestamp"] = Setting("read", "dlt does not record when a row changed.")


def _ignore(sample: Sample, pattern: str) -> bool:
    """Leave out the columns that match and that no setting needs. Return whether there were any."""
    unneeded = []
    for column in sample.own_columns:
        if any(fnmatchcase(header.lower(), pattern.lower()) for header in column.headers):
            unneeded.append(column)
    if unneeded:
        sample.columns = [column for column in sample.columns if column not in unneeded]
        sample.settings.setdefault("ignore", Setting([])).value.append(pattern)
    return bool(unneeded)


def _optional(sample: Sample, name: str, type: ColumnType) -> list[SampleColumn]:
    return [technical(sample, name, type)] if sample.column(name) else []


def _added_time(sample: Sample, names: str) -> SampleColumn | None:
    """Find the time that the user added to a feed that has none. A row's own updated_at will not do."""
    found = next((column for column in sample.columns if re.search(names, column.name)), None)
    return technical(sample, found.name, TIMESTAMP) if found else None


def _debezium_flattened(sample: Sample) -> None:
    operation = next(iter(_optional(sample, "__op", TEXT)), None)
    deleted = "__op = 'd'"
    if _optional(sample, "__deleted", BOOLEAN):
        deleted = "__deleted"
    if operation:
        sample.settings["where"] = Setting("__op IS NOT NULL", "A tombstone has no values.")
    drop_rows(sample, f"{(operation or technical(sample, '__deleted', BOOLEAN)).sql} ISNULL")
    time = (
        commit_time(sample, technical(sample, "__source_ts_ms", INTEGER)) if sample.column("__source_ts_ms") else None
    )
    order_by = _optional(sample, "__lsn", INTEGER)
    make_feed(sample, "Debezium", deleted, time, order_by, operation, ["c", "u", "d", "r"])
    _ignore(sample, "__*")


def _dms(sample: Sample) -> None:
    operation = sample.column("op")
    assert operation
    codes = set(sample.some_values(operation))
    if not codes or not codes <= {"I", "U", "D"}:
        return
    technical(sample, "op", TEXT).options["optional"] = True  # a full load may lack it
    time = _added_time(sample, "commit|dms|transact_ts|^timestamp$|^cdc_")
    order_by = _optional(sample, "ar_h_change_seq", TEXT)
    for column in order_by:
        column.options["optional"] = True
    make_feed(sample, "AWS DMS", "op = 'D'", time, order_by, operation, ["I", "U", "D"])


def _fivetran(sample: Sample) -> None:
    synced = technical(sample, "_fivetran_synced", TIMESTAMP)
    sample.tool = "Fivetran"
    sample.settings["applied_timestamp"] = Setting({"column": synced.name})
    if _optional(sample, "_fivetran_deleted", BOOLEAN):
        sample.settings["deleted_when"] = Setting("_fivetran_deleted")
    if not sample.is_table:
        sample.versioned_by = (synced,)


def _fivetran_history(sample: Sample) -> None:
    active = technical(sample, "_fivetran_active", BOOLEAN)
    start = technical(sample, "_fivetran_start", TIMESTAMP)
    _follow_versions(sample, "Fivetran history", start, active.name, f"lower({active.sql}) IN ('false', 'f', '0')")


def _dlt_scd2(sample: Sample) -> None:
    end = technical(sample, "_dlt_valid_to", TIMESTAMP)
    start = technical(sample, "_dlt_valid_from", TIMESTAMP)
    _follow_versions(sample, "dlt", start, f"{end.name} IS NULL", f"{end.sql} NOTNULL")


def _follow_versions(sample: Sample, tool: str, start: SampleColumn, is_open: str, is_closed: str) -> None:
    """`is_open` is SQL for the manifest, and `is_closed` for the scratch table."""
    sample.tool = tool
    sample.settings["applied_timestamp"] = Setting({"column": start.name})
    if sample.is_table:
        why = "Only the open versions load. For the closed ones too, use the view in docs/replication-tools.md."
        sample.settings["where"] = Setting(is_open, why, is_guess=True)
        drop_rows(sample, is_closed)
        sample.is_unique_in_full = None  # the closed versions repeat the key
    else:
        sample.versioned_by = (start,)
        sample.doubts.append("Each version loads from its start. One that ends without a successor is no deletion.")


def _airbyte_cdc(sample: Sample) -> None:
    time = technical(sample, "_ab_cdc_updated_at", TIMESTAMP)
    technical(sample, "_ab_cdc_deleted_at", TIMESTAMP)
    order_by = _optional(sample, "_ab_cdc_lsn", TEXT) or _optional(sample, "_ab_cdc_cursor", TEXT)
    make_feed(sample, "Airbyte", "_ab_cdc_deleted_at IS NOT NULL", time, order_by)
    _ignore(sample, "_ab_cdc_*")


def _airbyte(sample: Sample) -> None:
    time = technical(sample, "_airbyte_extracted_at", TIMESTAMP)
    sample.tool, sample.versioned_by = "Airbyte", (time,)
    sample.settings["applied_timestamp"] = Setting({"column": time.name})


def _finish_airbyte(sample: Sample) -> None:
    """Airbyte's two modes write the same columns. Only an appended table has deletions, or a key twice."""
    deleted = sample.column("_ab_cdc_deleted_at")
    if not can_upsert(sample) or (deleted and deleted.distinct) or sample.count_conflicts(sample.key):
        return
    why = "Each key occurs once, so Airbyte seems to deduplicate. If it appends, see docs/replication-tools.md."
    sample.settings["landing"] = Setting("upsert", why, is_guess=True)
    sample.settings["delivery"] = Setting("full", "A deleted row vanishes, so only this notices it.")
    sample.settings["hold_when"] = Setting(
        {"lost_keys_share": "50%"}, "A table that is being refilled deletes nothing."
    )
    for key in ("deleted_when", "order_by"):
        sample.settings.pop(key, None)


def _sql_server(sample: Sample) -> None:
    operation = technical(sample, "__operation", INTEGER)
    order_by = [technical(sample, "__start_lsn", TEXT), *_optional(sample, "__command_id", INTEGER), operation]
    sample.settings["where"] = Setting("__operation IS DISTINCT FROM 3", "3 is the row before an update.")
    drop_rows(sample, f"{operation.sql} = '3'")
    time = _added_time(sample, "commit|tran_(end|begin)_time")
    make_feed(sample, "SQL Server CDC", "__operation = 1", time, order_by, operation, [1, 2, 4])
    _ignore(sample, "__$*")
    if time:
        sample.doubts.append(f"{time.name} is taken to be in UTC. If the server is in another zone, set 'timezone'.")


def _delta(sample: Sample) -> None:
    change = technical(sample, "_change_type", TEXT)
    is_old = "_change_type IN ('delete', 'update_preimage')"
    is_new = sample.derive("_is_new", f"CAST({change.sql} IN ('insert', 'update_postimage') AS VARCHAR)")
    is_new.options["expression"] = f"NOT ({is_old})"
    order_by = [technical(sample, "_commit_version", INTEGER), technical(sample, is_new.name, BOOLEAN)]
    time = technical(sample, "_commit_timestamp", TIMESTAMP)
    codes = ["insert", "delete", "update_preimage", "update_postimage"]
    make_feed(sample, "Delta's change data feed", is_old, time, order_by, change, codes)


def _snowflake_stream(sample: Sample) -> None:
    action = technical(sample, "metadata_action", TEXT)
    time = _added_time(sample, "^(read|captured|loaded|consumed)_(at|ts|time)$")
    make_feed(sample, "a Snowflake stream", "metadata_action = 'DELETE'", time, [action], action, ["INSERT", "DELETE"])
    _ignore(sample, "METADATA$*")


_TOOLS: tuple[tuple[tuple[str, ...], Callable[[Sample], None]], ...] = (
    (("op", "source", "after"), envelopes.debezium),
    (("lsn", "change"), envelopes.wal2json),
    (("__op",), _debezium_flattened),
    (("__deleted",), _debezium_flattened),
    (("_fivetran_start", "_fivetran_active"), _fivetran_history),
    (("_fivetran_synced",), _fivetran),
    (("_ab_cdc_updated_at", "_ab_cdc_deleted_at"), _airbyte_cdc),
    (("_airbyte_extracted_at",), _airbyte),
    (("_dlt_valid_from", "_dlt_valid_to"), _dlt_scd2),
    (("__operation", "__start_lsn"), _sql_server),
    (("_change_type", "_commit_version", "_commit_timestamp"), _delta),
    (("metadata_action",), _snowflake_stream),
    (("op",), _dms),
)
