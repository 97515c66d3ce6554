"""Streams, pipes, stages and dynamic tables follow an edit of the manifest, or the edit is refused."""

import json

import pytest

from dvflow.engines import DIALECTS
from dvflow.errors import DvflowError
from dvflow.operations.scripts import scripts
from tests.support import orders, snowflake
from tests.support.lab import cli
from tests.support.snowflake_shim import fail_with, once
from tests.support.staged import HEADER, deploy, land, landed, manifest, objects, put

pytestmark = [
    pytest.mark.engines("snowflake"),
    pytest.mark.skipif(snowflake.REAL_CONNECTION is not None, reason="Reaches into the fake"),
    pytest.mark.usefixtures("account"),
]
PIPE = "format: csv, method: pipe"
OTHER_SOURCE = """
name: shop
badges: [{badge: erp}]
sources:
  - {name: other, badge: erp, files: other/*, applied_timestamp: filename, columns: {id: text}}
"""


def changes(lab, expect=0):
    return json.dumps(lab.cli("diff", "--json", expect=expect).json)


def warnings(result):
    return " ".join(warning for unit in result.units for warning in unit.warnings)


def forget_native_facts(lab):
    """Leaves the definitions as format 1 did."""
    for revision, text in lab.rows("SELECT revision, definition FROM dvflow.deployments"):
        with lab.connection() as engine, engine.transaction():
            stored = engine.dialect.literal(json.dumps({**json.loads(text), "native": {}}))
            engine.execute(f"UPDATE dvflow.deployments SET definition = {stored} WHERE revision = {revision}")


def test_a_stream_that_stays_goes_on_under_another_spelling_of_its_table(lab):
    orders.create(lab.manifest(orders.ORDERS))
    orders.add(lab, ("o1", "new", 1), ("o2", "new", 1))
    land(lab)
    lab.edit("raw.orders", "RAW.ORDERS")
    orders.add(lab, ("o1", "new", 1), ("o3", "new", 2))  # the first is a second copy of a row
    land(lab)
    assert landed(lab) == ["o1", "o1", "o2", "o3"]
    lab.cli("recover")
    assert landed(lab) == ["o1", "o1", "o2", "o3"]


@pytest.mark.parametrize("is_recorded", [True, False])
@pytest.mark.slow_when(is_recorded=[False])
def test_the_capture_stream_moves_to_another_table(lab, account, is_recorded):
    orders.create(lab.manifest(orders.ORDERS))
    orders.add(lab, ("o1", "new", 1), ("o2", "new", 1))
    land(lab)
    lab.sql("CREATE TABLE raw.newer AS SELECT * FROM raw.orders WHERE order_no = 'o2'")
    lab.sql("INSERT INTO raw.newer VALUES ('o3', 'new', '2024-01-02')")
    lab.edit("raw.orders", "raw.newer")
    if is_recorded:
        assert "Its table was raw.orders" in changes(lab)
    else:
        forget_native_facts(lab)
    land(lab)
    lab.sql("INSERT INTO raw.newer VALUES ('o4', 'new', '2024-01-02')")
    land(lab)
    assert landed(lab) == ["o1", "o2", "o3", "o4"]
    lab.sql("DELETE FROM raw.newer")
    assert "truncated" in land(lab, expect=1).failed[0].error


@pytest.mark.slow
def test_streams_come_and_go_with_the_mode_and_the_loaders(lab, account):
    orders.create(lab.manifest(orders.ORDERS))
    orders.add(lab, ("o1", "new", 1))
    land(lab)
    lab.edit("attributes: [status]", "attributes: [status], retired: true")
    assert "no longer needs" in changes(lab)
    land(lab)
    assert sorted(name.split("_TO_")[1][:7] for name in account.streams) == ["HUB_ORD", "LANDING"]
    lab.edit("kappa", "batch")
    orders.add(lab, ("o2", "new", 1))
    land(lab)
    assert account.streams == {}
    lab.edit("batch", "kappa")
    orders.add(lab, ("o3", "new", 1))
    land(lab)
    assert landed(lab) == ["o1", "o2", "o3"]


def test_a_pipe_takes_the_files_before_it_and_is_replaced_without_loading_one_twice(lab):
    manifest(lab, f"{PIPE}, pattern: 'a.*'").sql("CREATE STAGE raw.inbox")
    put(lab, "a1.csv", HEADER, "o1,new,2024-01-01", days_old=90)
    # A file from the very second in which the old pipe is paused would reach the table twice, and still land once.
    put(lab, "b1.csv", HEADER, "o2,new,2024-01-01", days_old=1)
    lab.cli("deploy")
    put(lab, "a2.csv", HEADER, "o3,new,2024-01-01", days_old=1)
    assert lab.count("raw.orders") == 2
    lab.edit("'a.*'", "'[ab].*'")
    assert "'ingest.pattern' was a.*" in changes(lab)
    lab.cli("deploy")
    put(lab, "b2.csv", HEADER, "o4,new,2024-01-01")
    land(lab)
    assert (landed(lab), lab.count("raw.orders")) == (["o1", "o2", "o3", "o4"], 4)


@pytest.mark.slow
@pytest.mark.parametrize("statement", ["CREATE OR REPLACE PIPE", 'ALTER PIPE "RAW"."PIPE_ORDERS" REFRESH'])
def test_a_killed_change_of_format_is_finished(lab, account, statement):
    deploy(lab, PIPE)
    put(lab, "a.csv", HEADER, "o1,new,2024-01-01")
    lab.edit("format: csv", "format: json")
    once(account, statement, fail_with(604))
    land(lab, expect=1)
    land(lab)
    put(lab, "b.json", json.dumps({"order_no": "o2", "status": "new", "placed_at": "2024-01-01"}))
    land(lab)
    assert (landed(lab), lab.count("raw.orders")) == (["o1", "o2"], 2)


@pytest.mark.slow
@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_source_goes_from_a_pipe_to_copy_and_back(lab, is_recorded):
    deploy(lab, PIPE)
    for number, method in enumerate(["copy", "pipe"]):
        put(lab, f"{number}.csv", HEADER, f"o{number},new,2024-01-01")
        lab.edit(f"method: {'pipe' if method == 'copy' else 'copy'}", f"method: {method}")
        if not is_recorded:
            forget_native_facts(lab)
        land(lab)
        assert bool(objects(lab).pipes) == (method == "pipe")
    assert (landed(lab), lab.count("raw.orders")) == (["o0", "o1"], 2)


@pytest.mark.slow
def test_a_pipe_of_format_1_stays_unless_it_differs(lab):
    deploy(lab, PIPE)
    (pipe,) = objects(lab).pipes.values()
    forget_native_facts(lab)
    lab.cli("deploy")
    assert objects(lab).pipes["RAW.PIPE_ORDERS"] is pipe
    lab.edit(PIPE, f"{PIPE}, pattern: 'a.*'")
    lab.cli("deploy")
    assert "a.*" in objects(lab).pipes["RAW.PIPE_ORDERS"].definition


@pytest.mark.parametrize("how", ["retired", "removed"])
@pytest.mark.slow
def test_the_pipe_of_a_source_without_units_does_not_go_on_in_silence(lab, account, how):
    manifest(lab, PIPE).edit("sources:\n", "sources:\n" + OTHER_SOURCE.splitlines(keepends=True)[-1])
    original = lab.path.read_text()
    lab.cli("deploy")
    if how == "retired":
        lab.edit("mode: kappa", "mode: kappa\n    retired: true")
        assert "no longer has the pipe" in changes(lab)
        land(lab)
    else:
        lab.manifest(OTHER_SOURCE)
        assert "goes on loading" in " ".join(lab.cli("diff").out.split())
        assert "pipe_orders goes on loading" in warnings(land(lab))
        lab.cli("deploy")
        assert "pipe" not in warnings(land(lab))
    assert (objects(lab).pipes, account.streams) == ({}, {})
    put(lab, "a.csv", HEADER, "o1,new,2024-01-01")
    land(lab.manifest(original))
    assert (landed(lab), list(objects(lab).pipes)) == (["o1"], ["RAW.PIPE_ORDERS"])


@pytest.mark.slow
def test_only_a_stage_that_dvflow_made_is_altered_and_none_is_moved(lab):
    deploy(lab, "format: csv, url: 's3://bucket/in/', storage_integration: one")
    stage = objects(lab).stages["RAW.INBOX"]
    lab.edit("integration: one", "integration: two")
    lab.cli("deploy")
    assert stage.storage_integration == "TWO"
    stage.comment = "The platform team's"
    lab.edit("integration: two", "integration: three")
    assert "refused" in changes(lab, expect=1)
    assert "only a stage that it has made" in lab.cli("deploy", expect=1).text
    lab.edit("in/', storage_integration: three", "out/'")
    assert "moves no stage" in land(lab, expect=1).failed[0].error
    assert (stage.url, stage.storage_integration) == ("s3://bucket/in/", "TWO")
    lab.sql("ALTER STAGE raw.inbox SET URL = 's3://bucket/out/'")
    put(lab, "a.csv", HEADER, "o1,new,2024-01-01")
    land(lab)
    assert landed(lab) == ["o1"]


@pytest.mark.slow
def test_an_ingested_table_can_be_renamed_but_not_left_behind(lab):
    deploy(lab, PIPE)
    put(lab, "a.csv", HEADER, "o1,new,2024-01-01")
    land(lab)
    put(lab, "b.csv", HEADER, "o2,new,2024-01-01")
    lab.edit("raw.orders", "raw.newer")
    assert "Rename the table in Snowflake first" in land(lab, expect=1).failed[0].error
    lab.sql("ALTER TABLE raw.orders RENAME TO raw.newer")
    land(lab)
    assert (landed(lab), list(objects(lab).pipes)) == (["o1", "o2"], ["RAW.PIPE_NEWER"])


@pytest.mark.slow
def test_a_table_that_is_named_anew_before_any_load_gets_the_files(lab):
    manifest(lab, PIPE).sql("CREATE STAGE raw.inbox")
    put(lab, "a.csv", HEADER, "o1,new,2024-01-01", days_old=1)
    lab.cli("deploy")
    lab.edit("raw.orders", "raw.newer")
    land(lab)
    assert landed(lab) == ["o1"]


@pytest.mark.slow
def test_an_external_table_follows_its_pattern_and_keeps_a_column_that_has_left(lab):
    deploy(lab, "format: json, method: external_table, url: 's3://bucket/in/', pattern: '.*a.json'", "batch")
    lab.edit("status: text", "status: text, note: text")
    for name in "ab":
        put(lab, f"{name}.json", json.dumps({"order_no": name, "status": "s", "note": "n", "placed_at": "2024-01-01"}))
    land(lab)
    lab.edit(", note: text", "")
    lab.edit(".*a.json", ".*json")
    lab.cli("deploy")
    land(lab)
    assert landed(lab) == ["a", "b"]


@pytest.mark.parametrize(
    ("old", "new", "effect"),
    [
        ("method: pipe", "method: copy", "safe"),
        ("method: pipe", "method: external_table", "refused"),
        ("s3://one/", "s3://two/", "refused"),
        ("inbox, url: 's3://one/'", "outbox, url: 's3://two/'", "safe"),
        ("raw.orders", "raw.newer", "refused"),
    ],
)
def test_two_manifests_tell_the_same(tmp_path, old, new, effect):
    ingest = "batch\n    ingest: {stage: raw.inbox, url: 's3://one/', format: json, method: pipe}"
    text = orders.ORDERS.replace("kappa", ingest)
    (tmp_path / "old.yaml").write_text(text)
    (tmp_path / "new.yaml").write_text(text.replace(old, new))
    found = cli("diff", tmp_path / "new.yaml", "--against", tmp_path / "old.yaml", "--json").json["changes"]
    assert min(change["effect"] for change in found) == effect


@pytest.mark.slow
def test_the_deploy_script_can_be_repeated_and_refuses_an_edit(lab):
    def run_scripts():
        vault = lab.workspace.vault
        written = dict(scripts(vault, DIALECTS["snowflake"](vault.settings.schemas.ledger)))
        lab.sql(*written["deploy/1_ledger.sql"], *written["deploy/2_orders.sql"])

    manifest(lab, PIPE).sql("CREATE STAGE raw.inbox")
    put(lab, "a.csv", HEADER, "o1,new,2024-01-01", days_old=90)
    run_scripts()
    put(lab, "b.csv", HEADER, "o2,new,2024-01-01")
    run_scripts()
    assert lab.count("raw.orders") == 2
    lab.edit(PIPE, f"{PIPE}, pattern: 'a.*'")
    with pytest.raises(DvflowError, match="Run dvflow deploy"):
        run_scripts()


@pytest.mark.slow
def test_no_dynamic_table_goes_on_refreshing_without_its_dedup_entry(lab, account):
    entry = "dedup: [{name: trades, table: raw.trades_raw, key: [id], version: v2}]\n"
    lab.manifest(OTHER_SOURCE + entry)
    lab.sql("CREATE SCHEMA raw", "CREATE TABLE raw.trades_raw (id TEXT, _id INTEGER, _ingested_at TIMESTAMP)")
    lab.cli("deploy")
    lab.edit("v2}", "v3, lag: 1h}")
    lab.cli("deploy")
    assert any("'3600 seconds'" in sql for sql in account.log)
    with lab.connection() as engine:
        assert engine.columns(lab.workspace.vault.dedups[0].part("dedup")) == []
    with_entry = lab.path.read_text()
    assert "goes on refreshing" in warnings(lab.manifest(OTHER_SOURCE).run())
    lab.cli("deploy")
    assert account.dynamic["RAW.TRADES_SEEN"].state == "SUSPENDED"
    lab.manifest(with_entry).run()
    assert account.dynamic["RAW.TRADES_SEEN"].state == "RUNNING"


@pytest.mark.slow
def test_an_activity_follows_its_warehouse(lab, account):
    lab.manifest("""
        name: shop
        badges: [{badge: erp}]
        sources: [{name: events, badge: erp, files: e/*, applied_timestamp: filename, columns: {body: json, who: text}}]
        hubs: [{name: customer, business_key: customer_id}]
        hub_sources: [{hub: customer, source: events, bk_column: who}]
        activity_streams:
          - {entity: customer, source: events, payload: body, event_id: id, event_code: kind,
             activities: [{code: v, name: visit}]}
        warehouses: {activity: small}
    """)
    before = lab.path.read_text()
    lab.cli("deploy")
    lab.edit("small", "large")
    assert "The warehouse of" in cli("diff", lab.path, "--against", lab.write("old.yaml", before)).out
    assert "has changed" in changes(lab)
    account.log.clear()
    lab.cli("deploy")
    assert any('WAREHOUSE = "LARGE"' in sql for sql in account.log)


@pytest.mark.slow
def test_a_rebuild_applies_an_edit_of_the_pipe_too(lab):
    deploy(lab, f"{PIPE}, pattern: 'a.*'")
    put(lab, "a.csv", HEADER, "o1,new,2024-01-01")
    lab.run()
    lab.edit("'a.*'", "'.*'")
    lab.edit("[status]", "[placed_at, status]")
    lab.cli("rebuild")
    put(lab, "b.csv", HEADER, "o2,new,2024-01-01")
    land(lab)
    assert landed(lab) == ["o1", "o2"]
