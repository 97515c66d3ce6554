"""The vault on a local Spark engine, which has no transactions."""

from datetime import timedelta

import pytest

from dvflow.engines.base import Engine
from tests.raw_vault.test_endings import load
from tests.support import orders
from tests.support.feeds import FEED, PRODUCTS
from tests.support.lab import CUSTOMERS, FULL_CUSTOMERS, cli

pytestmark = pytest.mark.engines("databricks")


@pytest.mark.slow
def test_a_run_that_dies_after_any_write_is_finished_by_the_next(lab, monkeypatch):
    lab.manifest(FULL_CUSTOMERS).deliver(1, "a,A", "b,A", ",keyless")
    lab.deliver(2, "a,B")
    lab.cli("deploy")
    written, real = set(), Engine.run

    def dying(engine, sql):
        reply, table = real(engine, sql), sql.split()[2] if sql.startswith("INSERT") else "scratch"
        if "scratch" not in table and table not in written:
            written.add(table)
            raise KeyboardInterrupt
        return reply

    with monkeypatch.context() as patch:
        patch.setattr(Engine, "run", dying)
        while lab.cli("run", expect=None).code == 130:
            pass
    assert len(written) == 10
    assert lab.history() == {"A": [(1, "A"), (2, "B")], "B": [(1, "A")]}
    assert (lab.count("landing.customers"), lab.count("errors.err_customers"), lab.count("vault.sat_status")) == (
        4,
        1,
        4,
    )
    lab.assert_sound()


def test_one_writer_at_a_time_and_a_dead_ones_lease_runs_out(lab, monkeypatch):
    lab.manifest(CUSTOMERS.replace("retries: {", "timeouts: {lock: 1ms}\nretries: {attempts: 1, ")).deliver(1, "a,x")
    with lab.connection() as other, other.transaction():
        assert "Another writer" in lab.run(expect=1).failed[0].error
    with lab.connection() as dead, monkeypatch.context() as patch:
        patch.setattr("dvflow.engines.databricks.driver.LEASE", timedelta(microseconds=1))
        dead._closing.set()
        dead._lock(())
        dead._renewed_at = None
    lab.run()
    assert lab.history() == {"A": [(1, "x")]}


@pytest.mark.parametrize(
    ("manifest", "feature"),
    [
        (PRODUCTS, "'landing: upsert' (source 'products')"),
        (FEED, "a change feed with 'key' (source 'lines')"),
        (orders.ORDERS.replace("    columns:", "    cursor: {column: placed_at}\n    columns:"), "'cursor' (source"),
    ],
    ids=["upsert", "feed", "cursor"],
)
def test_what_spark_cannot_do_is_refused_by_name(duck, manifest, feature):
    outcome = cli("validate", duck.manifest(manifest).path, "--dialect", "databricks")
    assert (outcome.code, f"databricks cannot do {feature}" in outcome.err) == (2, True), outcome.text


@pytest.mark.slow
def test_a_table_is_filtered_computed_and_dated_by_its_reads(lab):
    keys = "table: raw.customers\n    landing: overwrite\n    where: name <> 'x'\n    ignore: ['_*']"
    manifest = FULL_CUSTOMERS.replace("files: customers/*", keys).replace("filename", "read")
    lab.manifest(manifest.replace("id: text", "code: text\n      id: {type: text, expression: \"'k' || code\"}"))
    lab.sql("CREATE SCHEMA raw", "CREATE TABLE `raw`.`customers` (code STRING, name STRING, _synced INT) USING DELTA")
    lab.sql("INSERT INTO raw.customers (code, name, _synced) VALUES ('a', 'Ann', 1), ('b', 'Bob', 1), ('c', 'x', 1)")
    assert [name for unit in lab.run(select="kind:landing").units for name in unit.new_columns] == []
    lab.sql("DELETE FROM raw.customers WHERE code = 'b'")
    lab.run()
    assert lab.count("vault.vc_sat_profile") == 2
    statuses = lab.history("sat_status", "dv_status")
    assert {key: [status for _, status in past] for key, past in statuses.items()} == {"KA": ["I"], "KB": ["I", "D"]}
    assert lab.rows("SELECT DISTINCT rows_read - rows_accepted, rows_trapped FROM dvflow.deliveries") == [(1, 0)]


@pytest.mark.slow
def test_files_are_filtered_and_computed_and_a_flagged_row_is_absent(lab):
    keys = "where: credit > 0\n    ignore: ['_*']\n    key: [id]\n    deleted_when: name = 'gone'\n    columns:"
    shout = "name: text\n      shout: {type: text, expression: UPPER(name)}"
    lab.manifest(FULL_CUSTOMERS.replace("columns:", keys).replace("name: text", shout).replace("[name,", "[shout,"))
    lab.deliver(1, "a,Ann,1,", "b,Bob,1,x", "c,Cat,0,", "d,Dan,junk,", header="id,name,credit,_id")
    lab.deliver(2, "a,Ann,1,", "b,gone,1,", header="id,name,credit,_id")
    assert lab.run().rows_trapped == 1
    assert lab.history(column="shout") == {"A": [(1, "ANN")], "B": [(1, "BOB")]}
    assert lab.history("sat_status", "dv_status") == {"A": [(1, "I")], "B": [(1, "I"), (2, "D")]}
    lab.assert_sound()


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        "driver_keys: [person], ends_on_absence: true",
        "start_date: began_on, end_date: ended_on",
    ],
)
def test_relationships_end_as_they_do_on_duckdb(lab, duck, options, monkeypatch):
    monkeypatch.setattr(lab, "assert_sound", lambda: None)  # Sail takes long to plan each statement
    days = {11: ["a,x,1,", "b,x,2,5", "c,x,3,20"], 12: ["a,x,1,10", "a,y,4,"], 13: ["a,y,4,", "b,x,2,"]}
    on_spark, on_duckdb = (load(one, options, days) for one in (lab, duck))
    assert on_spark == on_duckdb != []


def test_an_insert_is_counted_though_the_server_reports_nothing(lab, monkeypatch):
    with lab.connection() as engine:
        engine.execute("CREATE SCHEMA raw")
        engine.execute("CREATE TABLE `raw`.`some rows` (id INT) USING DELTA")
        send = engine._spark.sql

        def without_counts(sql):
            frame = send(sql)
            return send("SELECT 1 WHERE FALSE") if sql.startswith("INSERT") and frame.collect() else frame

        monkeypatch.setattr(engine._spark, "sql", without_counts)
        assert [engine.execute("INSERT INTO `raw`.`some rows` VALUES (1), (2)") for _ in range(2)] == [2, 2]
