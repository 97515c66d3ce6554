"""The steps by which a landing task makes sure that it reads the source as a run would."""

from __future__ import annotations

from typing import get_args

from dvflow.intake.header import required_columns
from dvflow.landing.erased_keys import rows_of_keys
from dvflow.landing.readers.capture import Capture
from dvflow.landing.readers.old_tasks import needs_taking_over
from dvflow.model import names
from dvflow.model.columns import TEXT
from dvflow.model.entities import Hub, KeyTreatment
from dvflow.model.personal import owners
from dvflow.operations.snowflake_tasks.basis import Basis
from dvflow.operations.snowflake_tasks.block import Block, Stop
from dvflow.operations.snowflake_tasks.shared_steps import WRITE_AGAIN
from dvflow.sqlgen.key_match import KeyMatch
from dvflow.sqlgen.stored import StoredColumn
from dvflow.sqlgen.templates import render

_OTHER_COLUMNS = Stop(
    "other_columns", f"The source table has other columns or types than this task was written for. {WRITE_AGAIN}"
)
_COLUMN_GONE = Stop(
    "column_gone", "A column of the last read is renamed or gone. Use dvflow run --rescan once, and the task goes on."
)
_OLD_FINGERPRINTS = Stop(
    "old_fingerprints", "A task of version 0.1 has landed rows. Use dvflow run --rescan once, and this task goes on."
)
_STREAM_UNUSABLE = Stop(
    "stream_unusable", "The stream on the source table is stale, gone or on another table. Use dvflow recover."
)
_ERASED_KEY = Stop(
    "erased_key", "A new row has an erased key. Use dvflow run once, which lands it without the erased values."
)
_DOUBTFUL_FILE = Stop(
    "doubtful_file", "A file has no value in a required column. Use dvflow run, which loads or holds it by its header."
)
_OTHER_ERASURES = Stop("other_erasures", f"Keys were erased that are compared in another way. {WRITE_AGAIN}")


def check_columns(block: Block, basis: Basis) -> None:
    """Stops unless the table has the expected columns, in any order. Sets `header_text` to them, as JSON."""
    dialect, table = basis.dialect, basis.model.source.table
    assert table is not None
    # As `SnowflakeEngine.columns` gives it. The length of a text changes neither a value nor a fingerprint.
    native = """CASE WHEN "type" = 'FLOAT' THEN 'DOUBLE' ELSE SPLIT_PART("type", ' COLLATE', 1) END"""
    kind = """CASE WHEN "type" LIKE 'VARCHAR%COLLATE%' THEN 'collated' WHEN "type" LIKE 'VARCHAR%' THEN 'VARCHAR'"""
    found = f""""name" || ' ' || {kind} ELSE {native} END"""
    expected = [f"{column.name} {_kind_of(column)}" for column in basis.columns]
    member = f"""TO_JSON(TO_VARIANT("name")) || ': ' || TO_JSON(TO_VARIANT({native}))"""
    values = {
        "all_columns": "COUNT(*)",
        "known_columns": f"COUNT(CASE WHEN {found} IN ({', '.join(map(dialect.literal, expected))}) THEN 1 END)",
        "header_text": f"'{{' || LISTAGG({member}, ', ') || '}}'",
    }
    block.select_shown(f"DESCRIBE TABLE {dialect.relation(table)}", values)
    block.stop_if(f"all_columns <> {len(expected)} OR known_columns <> {len(expected)}", _OTHER_COLUMNS)


def check_no_column_added(block: Block, basis: Basis) -> None:
    """After the read: a pipe may have added a column since `check_columns`, together with rows that fill it."""
    dialect, table = basis.dialect, basis.model.source.table
    assert table is not None
    catalog = f"{dialect.quote(table.schema.database)}." if table.schema.database else ""
    schema, name = (dialect.literal(dialect.fold(part)) for part in (table.schema.name, table.name))
    block.ask(
        f"SELECT COUNT(*) FROM {catalog}information_schema.columns"
        f" WHERE table_schema = {schema} AND table_name = {name}",
        "all_columns",
        when="changed_rows > 0",
    )
    block.stop_if(f"all_columns > {len(basis.columns)}", _OTHER_COLUMNS)


def check_seen_rows(block: Block, basis: Basis, *, when: str | None) -> None:
    """Before a comparison: stops if a run must first move the seen rows to other fingerprints."""
    block.ask(needs_taking_over(basis.dialect, basis.model), "has_old_rows", when=when)
    block.stop_if("has_old_rows > 0", _OLD_FINGERPRINTS)


def check_renames(block: Block, basis: Basis) -> None:
    """A fingerprint has the columns' names in it, and only a run can follow a rename. It reads `notes_text`."""
    dialect = basis.dialect
    last_header = (
        f"SELECT MAX_BY(header, delivery_id) AS header FROM {basis.of_source('deliveries')} AND kind = 'table'"
    )
    noted = dialect.json_member(dialect.json_value("CAST(:notes_text AS VARCHAR)"), ["columns"])
    earlier = f"COALESCE({noted}, TO_JSON(OBJECT_KEYS({dialect.json_value('header')})), '[]')"
    elements, name = dialect.elements("json", ["h.earlier"], "")
    present = ", ".join(dialect.literal(column.name) for column in basis.columns)
    block.ask(
        f"SELECT COUNT(*) FROM (SELECT {earlier} AS earlier FROM ({last_header}) d) h, {elements}\n"
        f"WHERE {name} NOT IN ({present})",
        "columns_gone",
    )
    block.stop_if("columns_gone > 0", _COLUMN_GONE)


def check_stream(block: Block, basis: Basis) -> None:
    """Stops unless the capture stream can be used. Sets `stream_text` to its `StreamState.identity`."""
    dialect, table, stream = basis.dialect, basis.model.source.table, names.capture_stream(basis.model)
    assert table is not None
    name = dialect.literal(dialect.fold(stream.name))
    on = "".join(f".{dialect.fold(part)}" for part in (table.schema.database, table.schema.name, table.name) if part)
    created = dialect.timestamp_text(dialect.in_utc('"created_on"'))
    block.select_shown(
        f"SHOW STREAMS LIKE {name} IN SCHEMA {dialect.schema(stream.schema)}",
        {"stream_text": f"MAX('stream ' || REPLACE(REPLACE({created}, ' ', 'T'), '.000000', '') || '+00:00')"},
        f""""name" = {name} AND LOWER("stale") = 'false' AND "mode" = 'APPEND_ONLY'"""
        f""" AND RIGHT('.' || REPLACE("table_name", '"', ''), {len(on)}) = {dialect.literal(on)}""",
    )
    block.stop_if("stream_text IS NULL", _STREAM_UNUSABLE)


def screen_files(block: Block, basis: Basis, capture: Capture) -> None:
    """Drops the rows of a file that was loaded twice, and stops at a file that a run might hold."""
    if capture.file is None:
        return
    dialect, source, rows = basis.dialect, basis.model.source, capture.pending_rows()
    block.run(render("landing/drop_repeats", dialect, basis.model.settings, flow=basis.model, raw=rows.raw))
    needed = dict.fromkeys([*required_columns(source), *source.protected_columns])
    lacks_values = " OR ".join(f"COUNT({dialect.quote(column.name)}) = 0" for column in needed) or "FALSE"
    files = f"SELECT dv_file FROM {rows.raw} WHERE {rows.condition} AND dv_file IS NOT NULL GROUP BY dv_file"
    block.ask(f"SELECT COUNT(*) FROM ({files} HAVING {lacks_values}) f", "files_in_doubt")
    block.stop_if("files_in_doubt > 0", _DOUBTFUL_FILE)


def check_erased_keys(block: Block, basis: Basis, capture: Capture) -> None:
    """Stops if a row that is about to land has an erased key, and values that belong to it."""
    dialect, model = basis.dialect, basis.model
    for hub in dict.fromkeys(feed.hub for feed in model.hub_feeds):
        at_stake = [owner for owner in owners(model, hub.name) if owner.columns or capture.unmapped]
        if not at_stake:
            continue
        erasures = f"{basis.ledger('erasures')} WHERE hub = {dialect.literal(hub.name)}"
        treatments = {feed.treatment for feed in basis.vault.hub_feeds if feed.hub.name == hub.name}
        treatments.update(*(scope.treatments for scope in basis.erased if scope.hub == hub.name))
        is_other = _is_other_scope(basis, hub, treatments)
        counts = {"erased_keys": "COUNT(*)", "other_scopes": f"COUNT(CASE WHEN {is_other} THEN 1 END)"}
        block.select(counts, erasures, when="new_rows > 0")
        block.stop_if("other_scopes > 0", _OTHER_ERASURES)
        match = KeyMatch(dialect, f"SELECT DISTINCT 0 AS dv_key_id, business_key FROM {erasures}", sorted(treatments))
        for owner in at_stake:
            rows = rows_of_keys(capture.pending_rows(), owner, match, ["dv_row_number"])
            block.ask(f"SELECT COUNT(*) FROM ({rows}) e", "erased_rows", when="new_rows > 0 AND erased_keys > 0")
            block.stop_if("erased_rows > 0", _ERASED_KEY)


def _kind_of(column: StoredColumn) -> str:
    if column.is_collated:
        return "collated"
    return "VARCHAR" if column.type == TEXT else column.native


def _is_other_scope(basis: Basis, hub: Hub, treatments: set[KeyTreatment]) -> str:
    """A condition on an erasure: its key had another number of parts, or a treatment beside these."""
    literal = basis.dialect.literal
    parts = f'"parts": {len(hub.business_key)},'
    others = [f'"{treatment}"' for treatment in get_args(KeyTreatment) if treatment not in treatments]
    conditions = [f"CONTAINS(scope, {literal(other)})" for other in others]
    return " OR ".join([f"NOT CONTAINS(scope, {literal(parts)})", *conditions])
