"""What `dvflow sql` does not write, it names."""

import pytest

from dvflow.engines import DIALECTS
from dvflow.operations.scripts import scripts
from tests.support import orders
from tests.support.lab import CUSTOMERS, cli

EVERYTHING = """
name: v
badges: [{badge: x}]
dedup: [{name: trades, table: raw.trades_raw, key: [trade_id]}]
sources:
  - {name: ev, badge: x, table: raw.ev, applied_timestamp: {column: ts},
     columns: {who: text, body: json, ts: timestamp}}
  - {name: staff, badge: x, files: staff/*, applied_timestamp: filename, columns: {who: text}}
hubs: [{name: person, business_key: who}]
hub_sources: [{hub: person, source: ev, bk_column: who}, {hub: person, source: staff, bk_column: who}]
activity_streams:
  - {entity: person, source: ev, payload: body, event_id: id, event_code: code, activities: [{code: "1", name: entry}]}
marts: [{name: volume, sql: volume.sql, description: Volume}]
"""
WAREHOUSE = "warehouses: {default: small}\n"


def everything(lab, more=""):
    lab.write("volume.sql", "SELECT COUNT(*) AS trades FROM raw.trades")
    return lab.manifest(EVERYTHING + more)


def write(lab, dialect, *options):
    return cli("sql", lab.path, "--dialect", dialect, "--out", lab.directory / "out", *options)


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "snowflake"])
def test_a_dedup_entry_is_named_with_what_reads_it(duck, dialect):
    said = write(everything(duck), dialect).out
    assert "No script creates raw.trades." in said
    assert "No script creates marts.volume. It reads raw.trades." in said
    assert ("dt_person_stream_entry" in said) == (dialect == "snowflake")


@pytest.mark.slow_when(engine=["postgres", "snowflake"])
def test_a_run_without_ddl_takes_over_all_that_is_not_named(lab):
    everything(lab, WAREHOUSE).sql("CREATE SCHEMA raw", "CREATE TABLE raw.ev (who TEXT, body TEXT, ts TIMESTAMP)")
    vault = lab.workspace.vault
    files = dict(scripts(vault, DIALECTS[lab.engine](vault.settings.schemas.ledger)))
    lab.sql(*(sql for path in sorted(files) if path.startswith("deploy/") for sql in files[path]))
    lab.sql("""INSERT INTO raw.ev VALUES ('ann', '{"id": "e1", "code": "1"}', '2024-01-01')""")
    lab.run(ddl=False, exclude=["dedup_trades", "volume", "source:staff"])
    (activity,) = [unit for unit in lab.workspace.units if unit.id == "dt_person_stream_entry"]
    assert lab.count(activity.target) == 1


def test_each_unit_has_a_task_or_is_named(duck):
    said = write(everything(duck, WAREHOUSE), "snowflake", "--tasks", "5 MINUTES").out
    named = "".join(line for line in said.splitlines() if line.startswith("No task will run"))
    script = (duck.directory / "out/deploy/7_tasks.sql").read_text()
    for unit in duck.workspace.units:
        has_task = f'TASK "DVFLOW"."TASK_{unit.id.upper()}"' in script
        assert unit.is_only_a_view or has_task != (unit.id in named), unit.id
    assert "has 'files', which a task cannot serve" in named


def test_the_time_limits_are_the_manifests(duck):
    write(duck.manifest(orders.ORDERS + "timeouts: {statement: 2h, lock: 1m}"), "snowflake", "--tasks", "triggered")
    script = (duck.directory / "out/deploy/7_tasks.sql").read_text()
    assert script.count("USER_TASK_TIMEOUT_MS = 7200000\n") == script.count("LOCK_TIMEOUT = 60,") == 3


@pytest.mark.parametrize(
    ("manifest", "options", "cause"),
    [
        (CUSTOMERS, ["--tasks", "1 HOUR"], "has 'files'"),
        (orders.ORDERS.replace("kappa", "batch"), ["--tasks", "triggered"], "No stream can trigger"),
        (orders.ORDERS.replace("mode: kappa", "ingest: {stage: raw.a, format: csv}"), ["--tasks", "1 HOUR"], "ingest"),
        (orders.ORDERS, ["--tasks", "hourly"], "cannot take 'hourly'"),
        (orders.ORDERS, ["--db", "snowflake://prod"], "--db serves only --tasks"),
        (orders.ORDERS, ["--tasks", "triggered", "--db", "shop.duckdb"], "--db serves only --tasks"),
    ],
    ids=["files", "no stream", "copy", "schedule", "no tasks", "other engine"],
)
def test_refusals(duck, manifest, options, cause):
    outcome = write(duck.manifest(manifest), "snowflake", *options)
    assert (outcome.code, cause in outcome.err) == (2, True), outcome.text
    assert not (duck.directory / "out").exists()
