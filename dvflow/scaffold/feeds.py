"""What the change feeds of all replication tools have in common."""

from __future__ import annotations

from collections.abc import Sequence

from dvflow.model.columns import TIMESTAMP, ColumnType
from dvflow.scaffold.naming import unused
from dvflow.scaffold.sample import Sample, SampleColumn, Setting, names_of

DEBEZIUM_MARKER = "__debezium_unavailable_value"


def technical(sample: Sample, name: str, type: ColumnType) -> SampleColumn:
    """Mark one of the sample's columns as the tool's own, with the type that the tool gives it."""
    column = sample.column(name)
    assert column
    column.is_technical, column.type = True, type
    return column


def drop_rows(sample: Sample, condition: str) -> None:
    """Forget the rows that say nothing of a key, such as those that `where` filters out."""
    sample.db.execute(f"DELETE FROM {sample.table} WHERE {condition}")


def commit_time(sample: Sample, milliseconds: SampleColumn) -> SampleColumn:
    """Return a timestamp column for one of milliseconds since 1970. A table has no `read`, and needs SQL for that."""
    if sample.dialect is None:
        sample.read["epoch"] = Setting("milliseconds")
        return technical(sample, milliseconds.name, TIMESTAMP)
    column = sample.derive(unused("committed_at", names_of(sample.columns)), milliseconds.sql)
    start = sample.dialect.cast("'1970-01-01'", TIMESTAMP)
    column.options["expression"] = sample.dialect.add_microseconds(start, f"{milliseconds.name} * 1000")
    return technical(sample, column.name, TIMESTAMP)


def make_feed(
    sample: Sample,
    tool: str,
    deleted_when: str,
    time: SampleColumn | None,
    order_by: Sequence[SampleColumn],
    operation: SampleColumn | None = None,
    codes: Sequence[object] = (),
) -> None:
    """`codes` are the values that the column `operation` may have."""
    sample.tool = tool
    sample.versioned_by = tuple(dict.fromkeys(filter(None, (time, *order_by, operation))))
    settings = sample.settings
    settings["deleted_when"] = Setting(deleted_when)
    if sample.is_table:
        settings["landing"] = Setting("append_only")
    if time:
        settings["applied_timestamp"] = Setting({"column": time.name}, "The time of the change.")
    else:
        sample.doubts.append("The feed has no time of change, so a change counts from its delivery. Add that time.")
    if order_by:
        settings["order_by"] = Setting(names_of(order_by), "The order of the changes within one timestamp.")
    if operation:
        check = {"column": operation.name, "accepted_values": list(codes)}
        settings["checks"] = Setting([check], "A row with an unknown operation is trapped.")
