"""The text of `dvflow sql --tasks`, executed by the stand-in's interpreter, alone and in turns with runs."""

import io
import json
import random
import re

import pytest
from snowflake.connector.util_text import split_statements

from dvflow.errors import DvflowError
from tests.support import orders, snowflake, staged
from tests.support.lab import cli, day
from tests.support.snowflake_shim import fail_with, once

pytestmark = [
    pytest.mark.engines("snowflake"),
    pytest.mark.skipif(snowflake.REAL_CONNECTION is not None, reason="Needs EXECUTE TASK to wait for the graph"),
]
CAPTURE = "STAGING.STR_ERP_ORDERS_TO_LANDING"
LOADER = "STAGING.STR_ERP_ORDERS_TO_SAT_ORDER_STATUS_DV_HASHKEY_HUB_ORDER"
BATCH = orders.ORDERS.replace("    mode: kappa\n", "")
OVERWRITTEN = orders.ORDERS.replace("mode: kappa", "landing: overwrite\n    delivery: full")


def install(lab, *options, files="7_*", schedule="5 MINUTES"):
    """Writes the scripts, and runs some of them as Snowflake's own client would split them."""
    out = lab.directory / "out"
    outcome = cli("sql", lab.path, "--dialect", "snowflake", "--tasks", schedule, "--out", out, *options)
    assert outcome.code == 0, outcome.text
    for path in sorted(out.glob(f"deploy/{files}")):
        lab.sql(*(sql.rstrip(";") for sql, _ in split_statements(io.StringIO(path.read_text()))))
    return outcome


def fire(lab, source="ORDERS"):
    lab.sql(f'EXECUTE TASK "DVFLOW"."TASK_LAND_{source}"')


def assert_stops(lab, exception):
    landed = lab.count("landing.orders")
    with pytest.raises(DvflowError, match=f"'{exception.upper()}'"):
        fire(lab)
    assert lab.count("landing.orders") == landed


def with_tasks(lab, manifest=orders.ORDERS):
    orders.create(lab.manifest(manifest))
    orders.add(lab, ("o1", "new", 1))
    install(lab, files="*")
    return lab


def test_scripts_alone_load_a_kappa_source_and_a_run_finds_nothing_left(lab, account):
    orders.add(with_tasks(lab), ("o1", "paid", 2))
    fire(lab)
    assert orders.statuses(lab) == [(1, "new"), (2, "paid")]
    account.log.clear()
    fire(lab)
    assert sum("STREAM_HAS_DATA" in sql for sql in account.log) == len(account.streams) == 3
    assert not [sql for sql in account.log if sql.startswith(("BEGIN", "DESCRIBE"))]
    lab.run(ddl=False)
    assert (lab.count("landing.orders"), lab.count("dvflow.arrivals")) == (2, 2)
    account.streams[LOADER].is_stale = True
    orders.add(lab, ("o1", "paid", 2), ("o1", "sent", 3))  # the first is a second copy of a row
    fire(lab)
    assert not account.streams[LOADER].is_stale
    assert (lab.count("landing.orders"), orders.statuses(lab)[-1]) == (4, (3, "sent"))
    with lab.connection() as engine:
        for name, value in engine._arguments()["session_parameters"].items():
            if name != "ABORT_DETACHED_QUERY" and "TELEMETRY" not in name:
                assert f"\n{name} = {engine.dialect.literal(value)}" in "\n" + account.tasks["TASK_LAND_ORDERS"].options


AWKWARD = """
    columns:
      order_no: {type: text, aliases: [Order Ref]}
      status: text
      amount: "decimal(8,2)"
      placed_at: timestamp
      note: {type: text, optional: true}
    ignore: ["_sync*"]
"""
AWKWARD_TABLE = '("Order Ref" TEXT, "Status" TEXT, amount FLOAT, placed_at TIMESTAMP, extra INT, _synced TEXT)'


def history(seed, *, is_snapshots):
    """Batches with late rows, copies, contradictions and rows to trap."""
    chance = random.Random(seed)
    for number in range(4):
        rows = []
        snapshot_day = day(chance.randint(1, 3))
        for key in chance.sample(["'o1'", "'o2'", "'o3'", "NULL"], 3):
            placed = snapshot_day if is_snapshots else day(chance.randint(1, 3))
            amount, status = chance.choice(["1.5", "1.5", "NULL", "1e12"]), chance.choice(["new", "paid"])
            rows.append(f"({key}, '{status}', {amount}, '{placed}', {chance.choice(['7', 'NULL'])}, 's{number % 2}')")
        yield [*rows, rows[0], f"(NULL, 'lost', 1, '{snapshot_day}', 1, 's')"]


def contents(lab):
    values = "order_no, status, amount, placed_at, dv_applied_timestamp, dv_delivery_id"
    queries = [
        f"SELECT {values}, dv_is_trapped, dv_unmapped, dv_zoned FROM landing.orders",
        "SELECT order_no, status, amount, placed_at, error_code FROM errors.err_orders",
        "SELECT dv_hashkey_hub_order, dv_applied_timestamp, dv_hashdiff, status FROM vault.vh_sat_order_status",
        "SELECT dv_hashkey_hub_order, order_id FROM vault.hub_order",
        "SELECT delivery_id, applied_from, applied_to, rows_read, rows_accepted, header FROM dvflow.deliveries",
        "SELECT dv_fingerprint, SUM(dv_copies) FROM dvflow.seen_orders GROUP BY 1 HAVING SUM(dv_copies) <> 0",
    ]
    return [sorted(lab.rows(query), key=repr) for query in queries]


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize("manifest", [orders.ORDERS, BATCH, OVERWRITTEN], ids=["kappa", "batch", "overwritten"])
@pytest.mark.slow_when(seed=[1, 2])
@pytest.mark.slow_when(manifest=[BATCH, OVERWRITTEN])
def test_tasks_and_runs_in_turns_leave_what_runs_alone_do(new_lab, manifest, seed):
    mixed, plain = new_lab(), new_lab()
    for lab in (mixed, plain):
        lab.manifest(re.sub(r"\n    columns: .*\n", AWKWARD, manifest))
        lab.sql("CREATE SCHEMA raw", f"CREATE TABLE raw.orders {AWKWARD_TABLE}")
    mixed.cli("deploy")
    install(mixed, "--db", mixed.db)
    for number, rows in enumerate(history(seed, is_snapshots=manifest == OVERWRITTEN)):
        for lab in (mixed, plain):
            emptying = ["DELETE FROM raw.orders"] if manifest == OVERWRITTEN else []
            lab.sql(*emptying, f"INSERT INTO raw.orders VALUES {', '.join(rows)}")
        plain.run()
        mixed.run() if number == seed + 1 else fire(mixed)
    assert contents(mixed) == contents(plain)
    mixed.run(rescan=True)
    fire(mixed)
    assert mixed.count("landing.orders") == plain.count("landing.orders")
    assert mixed.project.check(mixed.db) == []


@pytest.mark.slow
def test_a_task_stops_at_columns_that_it_was_not_written_for(lab, account):
    fire(with_tasks(lab, BATCH))
    widening = "ALTER TABLE raw.orders ADD COLUMN channel TEXT"
    row = "INSERT INTO raw.orders VALUES ('o2', 'new', '2024-01-02', 'web')"
    once(account, "BEGIN", lambda _: lab.sql(widening, row))
    assert_stops(lab, "other_columns")  # after its read
    assert_stops(lab, "other_columns")  # before it
    install(lab, "--db", lab.db)
    fire(lab)
    assert [json.loads(text) for (text,) in lab.rows("SELECT dv_unmapped FROM landing.orders") if text] == [
        {"CHANNEL": "web"}
    ]
    lab.sql("ALTER TABLE raw.orders RENAME COLUMN channel TO route")
    install(lab, "--db", lab.db)
    assert_stops(lab, "column_gone")
    lab.run(rescan=True)
    fire(lab)
    assert lab.count("landing.orders") == 2


@pytest.mark.slow
def test_every_declared_type_is_what_plain_ddl_gives(lab):
    columns = "n: integer, d: 'decimal(5,1)', f: float, b: boolean, t: date, j: json, placed_at: timestamp"
    lab.manifest(BATCH.replace("placed_at: timestamp", columns)).sql(
        "CREATE SCHEMA raw",
        "CREATE TABLE raw.orders (j VARIANT, n INT, d NUMBER(5,1), f FLOAT, b BOOLEAN, t DATE, placed_at TIMESTAMP,"
        " status VARCHAR(9), order_no TEXT)",
        "INSERT INTO raw.orders"
        """ SELECT PARSE_JSON('{"a": 1}'), 1, 0.5, 0.1, TRUE, '2024-01-01', '2024-01-01', 'x', 'o1'""",
    )
    install(lab, files="*")
    fire(lab)
    assert next(iter(json.loads(lab.value("SELECT header FROM dvflow.deliveries")))) == "J"
    lab.run()
    assert lab.count("landing.orders") == lab.count("vault.hub_order") == 1


def test_a_rival_that_commits_between_begin_and_the_lock_is_noticed(lab, account):
    fire(with_tasks(lab))
    orders.add(lab, ("o1", "paid", 2))
    once(account, "UPDATE", lambda _: lab.run(select="land_orders") and None)
    with pytest.raises(DvflowError, match="TRY_AGAIN"):
        fire(lab)
    fire(lab)  # only the loaders' streams have data now
    assert (lab.count("landing.orders"), orders.statuses(lab)) == (2, [(1, "new"), (2, "paid")])


@pytest.mark.slow
def test_the_graph_follows_an_edit_and_stops_until_it_does(lab, account):
    fire(with_tasks(lab))
    lab.sql("ALTER TABLE raw.orders ADD COLUMN channel TEXT")
    lab.edit("status: text,", "status: text, channel: {type: text, optional: true},")
    lab.edit("name: order_status", "name: route")
    lab.edit("[status]", "[channel]")
    refusal = cli(
        "sql", lab.path, "--dialect", "snowflake", "--tasks", "1 HOUR", "--out", lab.directory, "--db", lab.db
    )
    assert (refusal.code, "dvflow deploy" in refusal.err) == (2, True)
    lab.cli("deploy")
    lab.sql(f"INSERT INTO raw.orders VALUES ('o1', 'paid', '{day(2)}', 'web')")
    install(lab)  # which cannot know from which delivery on the new column counts
    assert_stops(lab, "other_manifest")
    install(lab, "--db", lab.db)
    assert set(account.tasks) == {"TASK_LAND_ORDERS", "TASK_HUB_ORDER__ORDERS", "TASK_SAT_ROUTE"}
    fire(lab)
    assert lab.history("sat_route", "channel", "order") == {"O1": [(1, None), (2, "web")]}


@pytest.mark.slow
def test_an_edited_check_stops_the_tasks_and_a_removed_source_loses_them(lab, account):
    other = "  - {name: more, badge: erp, table: raw.more, applied_timestamp: {column: at},"
    other += " columns: {at: date, status: text}}\n"
    other_hub = ", {hub: order, source: more, bk_column: status}"
    with_tasks(lab, BATCH.replace("hubs:", f"{other}hubs:").replace("order_no}]", f"order_no}}{other_hub}]"))
    assert len(account.tasks) == 5
    lab.manifest(BATCH.replace("hubs:", "    checks: [{code: E_OLD, rule: \"status <> 'old'\", reason: Old}]\nhubs:"))
    lab.cli("deploy")
    assert_stops(lab, "other_manifest")
    install(lab)
    assert len(account.tasks) == 3
    fire(lab)
    assert orders.statuses(lab) == [(1, "new")]


@pytest.mark.slow
def test_a_task_stops_where_a_run_would(lab, account):
    fire(with_tasks(lab))
    orders.add(lab, ("o1", "paid", 2))
    once(account, 'INSERT INTO "DVFLOW"."LOADS"', fail_with(100038))
    with pytest.raises(DvflowError, match="100038"):
        fire(lab)
    lab.sql("CREATE TABLE raw.kept AS SELECT * FROM landing.orders", "DELETE FROM landing.orders")
    account.streams[LOADER].has_false_positive = True  # Snowflake's stream would still have the deleted rows
    assert_stops(lab, "rows_missing")
    lab.sql("INSERT INTO landing.orders SELECT * FROM raw.kept")
    orders.add(lab, ("o1", "sent", 3))
    lab.sql("DELETE FROM raw.orders WHERE status = 'new'")
    assert_stops(lab, "rows_lost")
    lab.cli("recover")
    orders.add(lab, ("o1", "done", 4))
    fire(lab)
    assert orders.statuses(lab) == [(1, "new"), (2, "paid"), (3, "sent"), (4, "done")]
    orders.add(lab, ("o2", "new", 5))
    lab.sql("ALTER TABLE raw.orders RENAME TO raw.old", "CREATE TABLE raw.orders AS SELECT * FROM raw.old")
    assert_stops(lab, "stream_unusable")


@pytest.mark.slow
def test_a_task_leaves_a_bad_snapshot_and_a_row_behind_a_gap_to_a_run(lab):
    fire(with_tasks(lab, OVERWRITTEN))
    orders.add(lab, ("o2", "new", 2))
    assert_stops(lab, "bad_snapshot")
    lab.sql("DELETE FROM raw.orders")
    assert_stops(lab, "bad_snapshot")
    lab.run(expect=3)
    orders.add(lab, ("o1", "paid", 3))
    fire(lab)
    assert lab.value("SELECT MAX_BY(status, arrival_id) FROM dvflow.arrivals") == "landed"
    lab.sql("DELETE FROM landing.orders", "DELETE FROM raw.orders")
    orders.add(lab, ("o1", "late", 2))
    assert_stops(lab, "rows_missing")
    lab.run(expect=3)  # which records the gap
    assert_stops(lab, "too_late")


@pytest.mark.slow
def test_a_task_skips_the_id_that_a_held_file_has_reserved(lab):
    with_tasks(lab, BATCH).sql(
        "INSERT INTO dvflow.arrivals (source, arrival_id, path, status, run_id, seen_at, delivery_id)"
        f" VALUES ('orders', 1, 'old.csv', 'held', 'r', '{day(1)}', 4)"
    )
    fire(lab)
    assert lab.value("SELECT dv_delivery_id FROM landing.orders") == 5


@pytest.mark.slow
def test_a_task_leaves_the_row_of_an_erased_key_to_a_run(lab, monkeypatch):
    fire(with_tasks(lab, BATCH.replace("status: text", "status: {type: text, pii: true}")))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"O1\n")))
    lab.cli("erase", "--hub", "order")
    orders.add(lab, ("o2", "new", 2))
    fire(lab)
    orders.add(lab, (" o1", "secret", 3))
    assert_stops(lab, "erased_key")
    lab.run()
    fire(lab)
    assert lab.rows("SELECT status FROM landing.orders ORDER BY placed_at") == [(None,), ("new",), (None,)]


@pytest.mark.slow
def test_rows_that_a_task_of_format_1_has_seen_do_not_land_again(lab):
    with_tasks(lab, BATCH).sql(
        "INSERT INTO dvflow.seen_orders (dv_fingerprint, dv_copies, dv_arrival_id) SELECT"
        " MD5_BINARY('order_no=o1||placed_at=2024-01-01 00:00:00.000000||status=new||'), 1, 0"
    )
    assert_stops(lab, "old_fingerprints")
    lab.run(select="land_orders", rescan=True)
    orders.add(lab, ("o2", "new", 2))
    fire(lab)
    assert lab.rows("SELECT order_no FROM landing.orders") == [("o2",)]


@pytest.mark.slow
def test_a_source_that_is_a_view_gets_a_stream_on_the_view(lab):
    orders.create(lab.manifest(orders.ORDERS.replace("raw.orders", "raw.recent")))
    lab.sql("CREATE VIEW raw.recent AS SELECT order_no, status, placed_at FROM raw.orders")
    orders.add(lab, ("o1", "new", 1))
    install(lab, files="*", schedule="triggered")
    fire(lab)
    assert orders.statuses(lab) == [(1, "new")]


@pytest.mark.slow
def test_a_task_lands_a_piped_file_once_and_leaves_a_doubtful_one_to_a_run(lab):
    staged.deploy(lab, "format: csv, method: pipe")
    install(lab, schedule="triggered")
    staged.put(lab, "a.csv", staged.HEADER, "o1,new,2024-01-01")
    fire(lab)
    lab.sql("INSERT INTO raw.orders SELECT * FROM raw.orders")  # as if the file was loaded again
    fire(lab)
    staged.put(lab, "b.csv", "order_no,placed_at", "o2,2024-01-02")
    assert_stops(lab, "doubtful_file")
    assert staged.held(staged.land(lab, expect=3)) == ["b.csv"]
    staged.put(lab, "c.csv", staged.HEADER, "o3,new,2024-01-03")
    fire(lab)
    assert staged.landed(lab) == ["o1", "o3"]
