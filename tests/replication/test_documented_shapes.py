"""The page's other manifests, each with rows in the shape that its tool documents. None of these tools is run."""

import json
import re
from datetime import UTC
from pathlib import Path

import pytest
import yaml

from tests.support.feeds import literal, reject_codes
from tests.support.lab import day
from tests.support.replication import SECTIONS, block, manifest, names, statuses

UNAVAILABLE = "__debezium_unavailable_value"
SNAPSHOT = "A snapshot that is stamped late"


def create(lab, columns, table="customers"):
    lab.sql("CREATE SCHEMA raw", f"CREATE TABLE raw.{table} ({columns})")


def insert(lab, *rows, table="customers"):
    lab.sql(f"INSERT INTO raw.{table} VALUES " + ", ".join(f"({', '.join(map(literal, row))})" for row in rows))


def write_lines(lab, name, *records):
    lab.write(f"customers/{name}.jsonl", "".join(f"{json.dumps(record)}\n" for record in records))


def run(lab):
    """Returns the numbers of rows accepted, trapped and filtered. None of the tool's columns may be drift."""
    (landing,) = (unit for unit in lab.run().units if unit.kind == "landing")
    assert not landing.new_columns
    assert landing.rows_read == landing.rows_inserted + landing.rows_trapped + landing.rows_filtered
    return landing.rows_inserted, landing.rows_trapped, landing.rows_filtered


def milliseconds(number):
    return int(day(number).replace(tzinfo=UTC).timestamp() * 1000)


def envelope(number, lsn, op, key=None, name=None):
    row = key and {"id": key, "name": name}
    images = {"before": row, "after": None} if op == "d" else {"before": None, "after": row}
    source = {"connector": "postgresql", "ts_ms": milliseconds(number), "lsn": lsn, "table": "customers"}
    return images | {"source": source, "op": op, "ts_ms": milliseconds(31), "transaction": None}


def test_every_manifest_of_the_page_is_loaded_by_a_test():
    tests = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*.py"))
    with_sources = {heading for heading, text in SECTIONS.items() if "```yaml\nsources:" in text}
    assert set(re.findall(r'manifest\("([^"]+)"', tests)) | {SNAPSHOT} == with_sources


def test_debezium_counts_and_ignores_tombstones_and_transaction_markers(duck):
    duck.manifest(manifest("Debezium"))
    write_lines(
        duck,
        "1",
        envelope(1, 8, "r", 1, "Ann"),
        envelope(1, 8, "r", 2, "Bo"),
        {"status": "BEGIN", "id": "571:9", "event_count": None, "ts_ms": milliseconds(2)},
        envelope(2, 9, "u", 1, "Anna"),
        envelope(2, 10, "u", 1, UNAVAILABLE),
        envelope(2, 11, "d", 2, ""),
        None,
        {"status": "END", "id": "571:12", "event_count": 3, "ts_ms": milliseconds(2)},
        envelope(3, 13, "m"),
        envelope(3, 14, "x", 1, "Unknown"),
        envelope(5, 15, "t"),
        envelope(5, 16, "c", 2, "Bob"),
    )
    assert run(duck) == (7, 1, 4)
    assert names(duck) == {1: [(1, "Ann"), (2, "Anna")], 2: [(1, "Bo"), (5, "Bob")]}
    assert statuses(duck) == {1: [(1, "I"), (5, "D")], 2: [(1, "I"), (2, "D"), (5, "I")]}
    write_lines(duck, "2", None)
    assert run(duck) == (0, 0, 1)
    write_lines(duck, "3", {"schema": {}, "payload": envelope(6, 17, "d", 2)})
    assert "lacks the columns 'op'" in duck.run(expect=3).held[0].reason


def test_a_snapshot_read_that_is_stamped_late_hides_no_change(duck):
    duck.manifest(manifest("Debezium", yaml.safe_load(block(SNAPSHOT))["sources"][0]["columns"]))
    snapshot = [envelope(3, 1, "r", 1, "A"), envelope(3, 1, "r", 2, "A")]
    write_lines(duck, "1", *snapshot, envelope(2, 2, "u", 1, "B"), envelope(9, 3, "r", 2, "of a later snapshot"))
    run(duck)
    assert names(duck) == {1: [(1, "A"), (2, "B")], 2: [(1, "A"), (9, "of a later snapshot")]}


def test_debezium_flattened(duck):
    def flat(number, op, name):
        added = {"__op": op, "__lsn": number, "__source_ts_ms": milliseconds(number)}
        return {"id": 1, "name": name, "__deleted": str(op == "d").lower()} | added

    duck.manifest(manifest("Debezium flattened"))
    write_lines(duck, "1", flat(1, "c", "Ann"), flat(2, "u", UNAVAILABLE), flat(3, "d", None), None, flat(4, "c", "Bo"))
    assert run(duck) == (4, 0, 1)
    assert (names(duck), statuses(duck)) == ({1: [(1, "Ann"), (4, "Bo")]}, {1: [(1, "I"), (3, "D"), (4, "I")]})
    # Without the rewrite of deletes, a null is all that tells of one.
    write_lines(duck, "2", {key: value for key, value in flat(5, "u", "Cy").items() if key != "__deleted"}, None)
    assert "lacks the column '__deleted'" in duck.run(expect=3).held[0].reason


def test_in_dms_files_a_blank_operation_is_an_insert_only_in_a_full_load(duck):
    def line(op, number, sequence, values):
        return f"{op},{day(number)}.000000,202401{number:02}{sequence:027},{values}\n"

    duck.manifest(manifest("AWS DMS"))
    duck.write("customers/LOAD00000001.csv", f"committed_at,AR_H_CHANGE_SEQ,id,name\n{day(1)},,1,Ann\n{day(1)},,2,Bo\n")
    changes = [line("U", 2, 10, "1,Anna"), line("U", 2, 9, "1,An"), line("D", 3, 11, "2,")]
    bad = [line("", 4, 12, "1,Blank"), line("X", 5, 13, "1,Unknown")]
    duck.write("customers/20240105-000000000.csv", "Op,committed_at,AR_H_CHANGE_SEQ,id,name\n" + "".join(changes + bad))
    assert run(duck) == (5, 2, 0)
    assert reject_codes(duck, "customers") == ["E_ACCEPTED_VALUES", "E_NO_OP"]
    assert names(duck) == {1: [(1, "Ann"), (2, "Anna")], 2: [(1, "Bo")]}
    assert statuses(duck) == {1: [(1, "I")], 2: [(1, "I"), (3, "D")]}


def test_fivetran_flags_a_deletion_with_or_without_a_new_sync_time(duck):
    duck.manifest(manifest("Fivetran"))
    create(duck, "id INTEGER, name TEXT, _fivetran_deleted BOOLEAN, _fivetran_synced TIMESTAMPTZ")
    insert(duck, *((key, "Ann", False, f"{day(1)}Z") for key in (1, 2, 3, 4)))
    run(duck)
    duck.sql(
        f"UPDATE raw.customers SET _fivetran_synced = '{day(2)}Z' WHERE id IN (1, 2)",
        "UPDATE raw.customers SET _fivetran_deleted = TRUE WHERE id IN (2, 3)",
        "DELETE FROM raw.customers WHERE id = 4",  # without `delivery: full`, no read is complete
    )
    run(duck)
    assert names(duck) == {key: [(1, "Ann")] for key in (1, 2, 3, 4)}
    assert statuses(duck) == {1: [(1, "I")], 2: [(1, "I"), (2, "D")], 3: [(1, "I"), ("read", "D")], 4: [(1, "I")]}


def test_a_history_version_that_closes_without_a_successor_is_deleted_at_its_end(duck):
    def version(key, name, first, last=None):
        last_day = day(last).date() if last else "9999-12-31"
        return key, name, f"{day(first)}Z", f"{last_day} 23:59:59.999Z", not last

    duck.manifest(manifest("Fivetran history"))
    columns = "id INTEGER, name TEXT, _fivetran_start TIMESTAMPTZ, _fivetran_end TIMESTAMPTZ, _fivetran_active BOOLEAN"
    create(duck, columns, "customer_versions")
    duck.sql(block("Fivetran history", "sql"))
    insert(duck, version(1, "Ann", 1, 1), version(1, "Anna", 2), version(2, "Bo", 1), table="customer_versions")
    run(duck)
    duck.sql("DELETE FROM raw.customer_versions WHERE _fivetran_active OR name = 'Ann'")
    closed = [version(1, "Anna", 2, 3), version(2, "Bo", 1, 2), version(2, "Bob", 5)]
    insert(duck, *closed, table="customer_versions")
    run(duck)
    assert names(duck) == {1: [(1, "Ann"), (2, "Anna")], 2: [(1, "Bo"), (5, "Bob")]}
    assert statuses(duck) == {1: [(1, "I"), (4, "D")], 2: [(1, "I"), (3, "D"), (5, "I")]}
    assert duck.value("SELECT MAX(dv_applied_timestamp) FROM vault.sat_status WHERE dv_status = 'D'") == day(4)


AIRBYTE = (
    "id BIGINT, name TEXT, _ab_cdc_updated_at TEXT, _ab_cdc_deleted_at TEXT, _ab_cdc_lsn DOUBLE,"
    " _airbyte_extracted_at TIMESTAMP"
)


def airbyte(number, lsn, key, name, extracted=20):
    moment = f"{day(number).isoformat()}Z"
    return key, name, moment, None if name else moment, lsn, day(extracted)


def test_airbyte_append_with_a_refresh(duck):
    duck.manifest(manifest("Airbyte append"))
    create(duck, AIRBYTE)
    insert(duck, airbyte(1, 9, 1, "An"), airbyte(1, 10, 1, "Ann"), airbyte(1, 11, 2, "Bo"), airbyte(2, 12, 2, None))
    insert(duck, airbyte(1, 10, 1, "Ann", extracted=21), airbyte(22, 13, 1, "Ann", extracted=22))
    assert run(duck) == (6, 0, 0)
    assert names(duck) == {1: [(1, "Ann")], 2: [(1, "Bo")]}
    assert statuses(duck) == {1: [(1, "I")], 2: [(1, "I"), (2, "D")]}


def test_airbyte_dedup_deletes_only_on_a_complete_read(duck):
    duck.manifest(manifest("Airbyte dedup"))
    create(duck, AIRBYTE)
    insert(duck, *(airbyte(1, key, key, "Ann") for key in (1, 2, 3)))
    run(duck)
    duck.sql("DELETE FROM raw.customers WHERE id > 1")
    assert "lost 2 of the 3 keys" in duck.run(expect=3).held[0].reason
    insert(duck, airbyte(2, 4, 2, "Bo"))
    duck.run()
    assert names(duck) == {1: [(1, "Ann")], 2: [(1, "Ann"), (2, "Bo")], 3: [(1, "Ann")]}
    assert statuses(duck) == {1: [(1, "I")], 2: [(1, "I")], 3: [(1, "I"), ("read", "D")]}


def test_sql_servers_before_and_after_images(duck):
    def change(number, lsn, command, operation, key, name):
        return f"{lsn:020X}", "00", operation, command, f"2024-01-{number:02} 01:00", key, name

    duck.manifest(manifest("SQL Server CDC"))
    own = '"__$start_lsn" TEXT, "__$seqval" TEXT, "__$operation" INTEGER, "__$command_id" INTEGER'
    create(duck, f"{own}, committed_at TIMESTAMP, id INTEGER, name TEXT")
    insert(duck, change(1, 15, 1, 2, 1, "first"), change(1, 16, 1, 3, 1, "first"), change(1, 16, 1, 4, 1, "A"))
    insert(duck, change(2, 17, 1, 3, 1, "A"), change(2, 17, 1, 4, 1, "B"))
    insert(duck, change(3, 18, 1, 3, 1, None), change(3, 18, 1, 4, 1, "B"))
    insert(duck, change(4, 19, 1, 1, 1, None), change(4, 19, 1, 2, 2, "B"), change(5, 20, 1, None, 2, "Blank"))
    assert run(duck) == (6, 1, 3)
    assert names(duck) == {1: [(1, "A"), (2, "B")], 2: [(4, "B")]}
    assert statuses(duck) == {1: [(1, "I"), (4, "D")], 2: [(4, "I")]}
    assert duck.value("SELECT MAX(dv_applied_timestamp) FROM vault.sat_status") == day(4)


@pytest.mark.parametrize("is_split", [False, True], ids=["together", "new rows first"])
def test_in_one_delta_version_the_new_row_wins(duck, is_split):
    duck.manifest(manifest("Delta"))
    create(duck, "id INTEGER, name TEXT, _change_type TEXT, _commit_version BIGINT, _commit_timestamp TIMESTAMP")
    new = [(1, "A", "insert", 1), (1, "B", "update_postimage", 2), (1, "B", "update_postimage", 3)]
    new += [(1, "C", "insert", 4), (2, "C", "update_postimage", 5)]
    old = [(1, "A", "update_preimage", 2), (1, "B", "update_preimage", 3), (1, "B", "delete", 4)]
    old += [(1, "C", "update_preimage", 5), (2, "C", "delete", 6)]
    for batch in [new, old] if is_split else [new + old]:
        insert(duck, *((*row, day(row[-1])) for row in batch))
        assert run(duck) == (len(batch), 0, 0)
    assert names(duck) == {1: [(1, "A"), (2, "B"), (4, "C")], 2: [(5, "C")]}
    assert statuses(duck) == {1: [(1, "I"), (5, "D")], 2: [(5, "I"), (6, "D")]}


def test_in_one_read_of_a_snowflake_stream_the_insert_wins(duck):
    duck.manifest(manifest("Snowflake stream"))
    own = '"METADATA$ACTION" TEXT, "METADATA$ISUPDATE" BOOLEAN, "METADATA$ROW_ID" TEXT'
    create(duck, f"ID INTEGER, NAME TEXT, {own}, READ_AT TIMESTAMP")
    insert(duck, (1, "A", "INSERT", False, "r1", day(1)))
    insert(duck, (1, "B", "INSERT", True, "r1", day(2)), (1, "A", "DELETE", True, "r1", day(2)))
    insert(duck, (1, "C", "INSERT", False, "r2", day(3)), (1, "B", "DELETE", False, "r1", day(3)))
    insert(duck, (2, "C", "INSERT", True, "r2", day(4)), (1, "C", "DELETE", True, "r2", day(4)))
    assert run(duck) == (7, 0, 0)
    assert names(duck) == {1: [(1, "A"), (2, "B"), (3, "C")], 2: [(4, "C")]}
    assert statuses(duck) == {1: [(1, "I"), (4, "D")], 2: [(4, "I")]}
